//! Carries connections from a job's private network to the same ports of this machine.

use std::fs::File;
use std::io::{self, IoSlice, IoSliceMut, Write};
use std::mem::MaybeUninit;
use std::net::{Ipv4Addr, Ipv6Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::{Arc, Weak};
use std::time::Duration;

use rustix::net::{
    AddressFamily, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, SocketType,
};
use rustix::thread::{LinkNameSpaceType, move_into_link_name_space};

/// Each takes two of this process's file descriptors, and two threads.
const MOST_CONNECTIONS: usize = 128;
const LONGEST_START: Duration = Duration::from_secs(30);

/// The ports stay open in the job's network until this is dropped.
pub(crate) struct HostPorts(Vec<Arc<TcpListener>>);

impl HostPorts {
    /// Before the job starts: its first line will then come with its process's number.
    pub(crate) fn prepare(lifeline: &UnixStream) -> io::Result<()> {
        lifeline.set_read_timeout(Some(LONGEST_START))?;
        Ok(rustix::net::sockopt::set_socket_passcred(lifeline, true)?)
    }

    /// The job writes a line to `lifeline` from inside its network, and waits for the answer.
    pub(crate) fn open(mut lifeline: &UnixStream, ports: &[u16]) -> io::Result<Self> {
        let Received::Sender(process) = receive(lifeline)? else {
            // The sandbox did not start, and its output says why.
            return Ok(Self(Vec::new()));
        };
        let network = File::open(format!("/proc/{process}/ns/net"))?;
        let mut opened = Self(Vec::new());
        for &port in ports {
            let [version_4, version_6] = loopback(port);
            opened.0.push(listen(&network, version_4)?);
            // A machine may have no IPv6.
            opened.0.extend(listen(&network, version_6).ok());
        }
        lifeline.write_all(b"\n")?;
        Ok(opened)
    }
}

impl Drop for HostPorts {
    fn drop(&mut self) {
        for listener in &self.0 {
            // This wakes the thread that accepts.
            let _ = rustix::net::shutdown(listener, rustix::net::Shutdown::Both);
        }
    }
}

fn loopback(port: u16) -> [SocketAddr; 2] {
    [
        (Ipv4Addr::LOCALHOST, port).into(),
        (Ipv6Addr::LOCALHOST, port).into(),
    ]
}

fn listen(network: &File, address: SocketAddr) -> io::Result<Arc<TcpListener>> {
    let family = match address {
        SocketAddr::V4(_) => AddressFamily::INET,
        SocketAddr::V6(_) => AddressFamily::INET6,
    };
    let socket = socket_in(network, family)?;
    rustix::net::bind(&socket, &address)?;
    rustix::net::listen(&socket, 128)?;
    let listener = Arc::new(TcpListener::from(socket));
    let shared = Arc::clone(&listener);
    std::thread::spawn(move || forward(&shared, address.port()));
    Ok(listener)
}

/// A socket stays in the network that it was made in. Only a process with one thread may enter another user
/// namespace, so a child makes the socket and hands it over.
#[expect(unsafe_code, reason = "std has no namespaces")]
fn socket_in(network: &File, family: AddressFamily) -> io::Result<OwnedFd> {
    // SAFETY: the call takes no pointer, and gives a new descriptor or an error.
    let owner = match unsafe { libc::ioctl(network.as_raw_fd(), libc::NS_GET_USERNS) } {
        ..0 => return Err(io::Error::last_os_error()),
        // SAFETY: nothing else owns the new descriptor.
        descriptor => unsafe { OwnedFd::from_raw_fd(descriptor) },
    };
    let network = network.try_clone()?;
    let (ours, theirs) = UnixStream::pair()?;
    let hand_over = move || {
        // This fails where the namespace is already ours. Any other failure shows in the next call.
        let _ = move_into_link_name_space(owner.as_fd(), Some(LinkNameSpaceType::User));
        move_into_link_name_space(network.as_fd(), Some(LinkNameSpaceType::Network))?;
        let socket = rustix::net::socket(family, SocketType::STREAM, None)?;
        send(&theirs, &socket)
    };
    #[expect(clippy::disallowed_methods, reason = "it runs an empty script")]
    let mut child = Command::new("/bin/sh");
    // SAFETY: the closure only makes system calls.
    unsafe { child.args(["-c", ":"]).env_clear().pre_exec(hand_over) }.status()?;
    drop(child);
    match receive(&ours)? {
        Received::Socket(socket) => Ok(socket),
        _ => Err(io::ErrorKind::UnexpectedEof.into()),
    }
}

fn send(channel: &UnixStream, socket: &OwnedFd) -> io::Result<()> {
    let descriptors = [socket.as_fd()];
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(&descriptors));
    let line = [IoSlice::new(b"\n")];
    rustix::net::sendmsg(channel, &line, &mut control, SendFlags::empty())?;
    Ok(())
}

/// What came beside one byte.
enum Received {
    Sender(i32),
    Socket(OwnedFd),
    Nothing,
}

fn receive(channel: &UnixStream) -> io::Result<Received> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1), ScmCredentials(1))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let mut byte = [0];
    let mut buffers = [IoSliceMut::new(&mut byte)];
    let message = rustix::io::retry_on_intr(|| {
        rustix::net::recvmsg(channel, &mut buffers, &mut control, RecvFlags::CMSG_CLOEXEC)
    })?;
    if message.bytes == 0 {
        return Ok(Received::Nothing);
    }
    Ok(match control.drain().next() {
        Some(RecvAncillaryMessage::ScmCredentials(sender)) => {
            Received::Sender(sender.pid.as_raw_pid())
        }
        Some(RecvAncillaryMessage::ScmRights(mut sockets)) => {
            sockets.next().map_or(Received::Nothing, Received::Socket)
        }
        _ => Received::Nothing,
    })
}

/// Serves `listener` until it is shut down, and then ends the connections that are left.
fn forward(listener: &TcpListener, port: u16) {
    let mut open: Vec<Weak<TcpStream>> = Vec::new();
    while let Ok((inside, _)) = listener.accept() {
        open.retain(|stream| stream.strong_count() > 0);
        if open.len() >= MOST_CONNECTIONS {
            continue;
        }
        let Ok(outside) = TcpStream::connect(&loopback(port)[..]) else {
            continue;
        };
        let inside = Arc::new(inside);
        let outside = Arc::new(outside);
        open.push(Arc::downgrade(&outside));
        carry(Arc::clone(&inside), Arc::clone(&outside));
        carry(outside, inside);
    }
    for stream in open.iter().filter_map(Weak::upgrade) {
        let _ = stream.shutdown(Shutdown::Both);
    }
}

fn carry(from: Arc<TcpStream>, to: Arc<TcpStream>) {
    let _ = to.set_nodelay(true);
    std::thread::spawn(move || {
        let _ = io::copy(&mut &*from, &mut &*to);
        let _ = to.shutdown(Shutdown::Write);
    });
}
