//! Just enough HTTP for one request on each connection.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use serde_json::Value;

/// What the client sent.
pub(super) struct Message {
    pub path: String,
    /// The request line and the headers.
    pub headers: String,
    /// Null unless the body is JSON.
    pub body: Value,
}

pub(super) fn read_message(stream: &TcpStream) -> io::Result<Message> {
    let mut reader = BufReader::new(stream);
    let mut headers = String::new();
    while !headers.ends_with("\r\n\r\n") && reader.read_line(&mut headers)? > 0 {}
    let length = headers
        .to_lowercase()
        .lines()
        .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body)?;
    let path = headers.split([' ', '?']).nth(1).unwrap_or_default();
    Ok(Message {
        path: path.to_owned(),
        body: serde_json::from_slice(&body).unwrap_or_default(),
        headers,
    })
}

/// Sends a complete response.
pub(super) fn respond(stream: &mut TcpStream, status: u16, body: &str) -> io::Result<()> {
    let length = body.len();
    write!(
        stream,
        "HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n{body}"
    )
}

pub(super) fn wait_for_hang_up(stream: &mut TcpStream) {
    let _ = stream.read(&mut [0]);
}
