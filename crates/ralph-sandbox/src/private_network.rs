//! Gives a Landlock job a network namespace of its own, with a loopback and nothing else.

use std::ffi::CStr;
use std::io;

use rustix::fs::{Mode, OFlags};
use rustix::process::{getegid, geteuid};

/// The id maps of the new user namespace. They are formatted before the fork, since the child may not allocate.
pub(crate) struct PrivateNetwork {
    user_map: String,
    group_map: String,
}

impl PrivateNetwork {
    /// `apparent_user` is the user and group id that the job sees in place of the real ones.
    pub(crate) fn prepare(apparent_user: Option<u32>) -> Self {
        Self {
            user_map: id_map(apparent_user, geteuid().as_raw()),
            group_map: id_map(apparent_user, getegid().as_raw()),
        }
    }

    /// Moves the calling process into a new network. The child calls this between fork and exec.
    #[expect(unsafe_code, reason = "std has no namespaces")]
    pub(crate) fn enter(&self) -> io::Result<()> {
        // SAFETY: a plain system call, in a process with one thread.
        check_result(unsafe { libc::unshare(libc::CLONE_NEWUSER | libc::CLONE_NEWNET) })?;
        write_file(c"/proc/self/setgroups", "deny")?;
        write_file(c"/proc/self/uid_map", &self.user_map)?;
        write_file(c"/proc/self/gid_map", &self.group_map)?;
        bring_up_loopback()
    }
}

/// A line of `uid_map` or `gid_map` that maps one id.
fn id_map(apparent: Option<u32>, real: u32) -> String {
    format!("{} {real} 1", apparent.unwrap_or(real))
}

/// Does what `ip link set lo up` does. In a new network namespace, the loopback is down.
#[expect(unsafe_code, reason = "std cannot configure a network interface")]
fn bring_up_loopback() -> io::Result<()> {
    // SAFETY: all zeros is a valid `ifreq`, which outlives the call that reads it.
    unsafe {
        let mut request: libc::ifreq = std::mem::zeroed();
        request.ifr_name[0] = b'l' as libc::c_char;
        request.ifr_name[1] = b'o' as libc::c_char;
        request.ifr_ifru.ifru_flags = libc::IFF_UP as libc::c_short;
        let kind = libc::SOCK_DGRAM | libc::SOCK_CLOEXEC;
        let socket = check_result(libc::socket(libc::AF_INET, kind, 0))?;
        check_result(libc::ioctl(
            socket,
            libc::SIOCSIFFLAGS as _,
            &raw const request,
        ))?;
    }
    Ok(())
}

/// Turns the negative result of a failed C call into an error.
fn check_result(result: libc::c_int) -> io::Result<libc::c_int> {
    if result < 0 {
        Err(io::Error::last_os_error())
    } else {
        Ok(result)
    }
}

/// Writes to an existing file without allocating.
fn write_file(path: &CStr, text: &str) -> io::Result<()> {
    let file = rustix::fs::open(path, OFlags::WRONLY | OFlags::CLOEXEC, Mode::empty())?;
    rustix::io::write(file, text.as_bytes())?;
    Ok(())
}
