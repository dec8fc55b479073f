//! A network of one process's own, with a loopback and nothing else.

use std::ffi::CStr;
use std::io;

use rustix::fs::{Mode, OFlags};
use rustix::process::{getegid, geteuid};

/// All that must be allocated before the fork.
pub(crate) struct PrivateNetwork {
    user_map: String,
    group_map: String,
}

impl PrivateNetwork {
    pub(crate) fn prepare(stand_in_user: Option<u32>) -> Self {
        let map = |real: u32| format!("{} {real} 1", stand_in_user.unwrap_or(real));
        Self {
            user_map: map(geteuid().as_raw()),
            group_map: map(getegid().as_raw()),
        }
    }

    /// For the child, between fork and exec.
    #[expect(unsafe_code, reason = "std has no namespaces")]
    pub(crate) fn enter(&self) -> io::Result<()> {
        // SAFETY: a plain system call, in a process with one thread.
        checked(unsafe { libc::unshare(libc::CLONE_NEWUSER | libc::CLONE_NEWNET) })?;
        write(c"/proc/self/setgroups", "deny")?;
        write(c"/proc/self/uid_map", &self.user_map)?;
        write(c"/proc/self/gid_map", &self.group_map)?;
        // SAFETY: all zeros is a valid `ifreq`, which outlives the call that reads it.
        unsafe {
            let mut request: libc::ifreq = std::mem::zeroed();
            request.ifr_name[0] = b'l' as libc::c_char;
            request.ifr_name[1] = b'o' as libc::c_char;
            request.ifr_ifru.ifru_flags = libc::IFF_UP as libc::c_short;
            let socket = checked(libc::socket(
                libc::AF_INET,
                libc::SOCK_DGRAM | libc::SOCK_CLOEXEC,
                0,
            ))?;
            checked(libc::ioctl(
                socket,
                libc::SIOCSIFFLAGS as _,
                &raw const request,
            ))
            .map(drop)
        }
    }
}

fn checked(result: libc::c_int) -> io::Result<libc::c_int> {
    if result < 0 {
        Err(io::Error::last_os_error())
    } else {
        Ok(result)
    }
}

fn write(path: &CStr, text: &str) -> io::Result<()> {
    let file = rustix::fs::open(path, OFlags::WRONLY | OFlags::CLOEXEC, Mode::empty())?;
    Ok(rustix::io::write(file, text.as_bytes()).map(drop)?)
}
