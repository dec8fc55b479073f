//! Forwards chosen ports from a job's private network to the same ports on the machine's loopback.
//!
//! Ralph listens on each port inside the job's network, and copies every connection to the real server.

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

/// The limit for each listener. A connection costs Ralph two file descriptors and two threads.
const MAX_CONNECTIONS: usize = 128;
/// How long to wait for the job to report that its network exists.
const START_TIMEOUT: Duration = Duration::from_secs(30);

/// The ports stay open in the job's network until this is dropped.
#[derive(Default)]
pub(crate) struct HostPorts {
    listeners: Vec<Arc<TcpListener>>,
}

impl HostPorts {
    /// Makes the kernel attach the sender's process id to what the job writes to `lifeline`.
    /// Call this before the job starts.
    pub(crate) fn prepare(lifeline: &UnixStream) -> io::Result<()> {
        lifeline.set_read_timeout(Some(START_TIMEOUT))?;
        Ok(rustix::net::sockopt::set_socket_passcred(lifeline, true)?)
    }

    /// Opens `ports` in the job's network. The job's launcher writes a line to `lifeline`, and the sender's process id
    /// identifies that network namespace. The launcher then waits for a line in return.
    pub(crate) fn open(mut lifeline: &UnixStream, ports: &[u16]) -> io::Result<Self> {
        let Received::Sender(pid) = receive(lifeline)? else {
            // The sandbox did not start, and its output says why.
            return Ok(Self::default());
        };
        let network = File::open(format!("/proc/{pid}/ns/net"))?;
        let mut opened = Self::default();
        for &port in ports {
            let [ipv4, ipv6] = loopback_addresses(port);
            opened.listeners.push(start_forwarding(&network, ipv4)?);
            // A machine may have no IPv6.
            opened
                .listeners
                .extend(start_forwarding(&network, ipv6).ok());
        }
        lifeline.write_all(b"\n")?;
        Ok(opened)
    }
}

impl Drop for HostPorts {
    fn drop(&mut self) {
        for listener in &self.listeners {
            // This wakes the listener's thread, which is blocked in `accept`.
            let _ = rustix::net::shutdown(listener, rustix::net::Shutdown::Both);
        }
    }
}

fn loopback_addresses(port: u16) -> [SocketAddr; 2] {
    [
        (Ipv4Addr::LOCALHOST, port).into(),
        (Ipv6Addr::LOCALHOST, port).into(),
    ]
}

/// Listens on `address` inside `network`, and forwards its connections on a new thread.
fn start_forwarding(network: &File, address: SocketAddr) -> io::Result<Arc<TcpListener>> {
    let family = match address {
        SocketAddr::V4(_) => AddressFamily::INET,
        SocketAddr::V6(_) => AddressFamily::INET6,
    };
    let socket = create_socket_in(network, family)?;
    rustix::net::bind(&socket, &address)?;
    rustix::net::listen(&socket, 128)?;
    let listener = Arc::new(TcpListener::from(socket));
    let shared = Arc::clone(&listener);
    std::thread::spawn(move || forward_connections(&shared, address.port()));
    Ok(listener)
}

/// Creates a socket in the namespace `network`. The socket stays in that network, whichever process uses it.
///
/// Only a process with one thread may enter another user namespace. So a child process creates the socket,
/// and sends it back.
#[expect(unsafe_code, reason = "std has no namespaces")]
fn create_socket_in(network: &File, family: AddressFamily) -> io::Result<OwnedFd> {
    // SAFETY: the call takes no pointer, and gives a new descriptor or an error.
    let user_namespace = match unsafe { libc::ioctl(network.as_raw_fd(), libc::NS_GET_USERNS) } {
        ..0 => return Err(io::Error::last_os_error()),
        // SAFETY: nothing else owns the new descriptor.
        descriptor => unsafe { OwnedFd::from_raw_fd(descriptor) },
    };
    let network = network.try_clone()?;
    let (parent_end, child_end) = UnixStream::pair()?;
    let create_and_send = move || {
        // This fails if the child is already in that user namespace. Any other failure shows in the next call.
        let _ = move_into_link_name_space(user_namespace.as_fd(), Some(LinkNameSpaceType::User));
        move_into_link_name_space(network.as_fd(), Some(LinkNameSpaceType::Network))?;
        let socket = rustix::net::socket(family, SocketType::STREAM, None)?;
        send_socket(&child_end, &socket)
    };
    #[expect(clippy::disallowed_methods, reason = "it runs an empty script")]
    let mut child = Command::new("/bin/sh");
    // SAFETY: the closure only makes system calls.
    unsafe {
        child
            .args(["-c", ":"])
            .env_clear()
            .pre_exec(create_and_send)
    }
    .status()?;
    // This closes `child_end`, so that `receive` cannot wait forever.
    drop(child);
    match receive(&parent_end)? {
        Received::Socket(socket) => Ok(socket),
        _ => Err(io::ErrorKind::UnexpectedEof.into()),
    }
}

/// Passes `socket` to the process at the other end of `channel`.
fn send_socket(channel: &UnixStream, socket: &OwnedFd) -> io::Result<()> {
    let descriptors = [socket.as_fd()];
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(&descriptors));
    let line = [IoSlice::new(b"\n")];
    rustix::net::sendmsg(channel, &line, &mut control, SendFlags::empty())?;
    Ok(())
}

/// The ancillary data that came with a byte on a Unix socket.
enum Received {
    /// The sender's process id.
    Sender(i32),
    Socket(OwnedFd),
    Nothing,
}

/// Reads one byte from `channel`, and returns its ancillary data.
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

/// Connects each client of `listener` to the machine's `port`. When the listener is shut down, this closes
/// the connections that are still open.
fn forward_connections(listener: &TcpListener, port: u16) {
    let mut connections: Vec<Weak<TcpStream>> = Vec::new();
    while let Ok((client, _)) = listener.accept() {
        connections.retain(|stream| stream.strong_count() > 0);
        if connections.len() >= MAX_CONNECTIONS {
            continue;
        }
        let Ok(server) = TcpStream::connect(&loopback_addresses(port)[..]) else {
            continue;
        };
        let client = Arc::new(client);
        let server = Arc::new(server);
        connections.push(Arc::downgrade(&server));
        copy_in_background(Arc::clone(&client), Arc::clone(&server));
        copy_in_background(server, client);
    }
    for stream in connections.iter().filter_map(Weak::upgrade) {
        let _ = stream.shutdown(Shutdown::Both);
    }
}

fn copy_in_background(from: Arc<TcpStream>, to: Arc<TcpStream>) {
    let _ = to.set_nodelay(true);
    std::thread::spawn(move || {
        let _ = io::copy(&mut &*from, &mut &*to);
        let _ = to.shutdown(Shutdown::Write);
    });
}
