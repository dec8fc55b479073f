//! What the tests share: a scripted model server, its replies, a folder to run Ralph in, and small projects.

mod answers;
mod models;
mod projects;
mod server;
mod site;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub(crate) use answers::*;
pub(crate) use models::*;
pub(crate) use projects::*;
use rustix::process::{Pid, Signal};
pub(crate) use server::{Answer, Feature, Flavour, Purpose, Request, Server};
pub(crate) use site::{Outcome, Site};

/// The path of a tool or a model that `scripts/test` installed.
pub(crate) fn cached_tool(path: &str) -> PathBuf {
    let cache = std::env::var("RALPH_DEV_CACHE").expect("scripts/test sets RALPH_DEV_CACHE");
    Path::new(&cache).join(path)
}

/// Polls until `has_happened`. The time limit only keeps a broken test from hanging.
pub(crate) fn wait_until(what: &str, mut has_happened: impl FnMut() -> bool) {
    let began = Instant::now();
    while !has_happened() {
        assert!(
            began.elapsed() < Duration::from_secs(120),
            "never happened: {what}"
        );
        // Many conditions start a process, so a long wait polls less often.
        let pause = began.elapsed() / 10;
        std::thread::sleep(pause.clamp(Duration::from_millis(10), Duration::from_millis(200)));
    }
}

/// Sends a signal to a process, which may have ended already.
pub(crate) fn kill(process: u64, signal: Signal) {
    let process = Pid::from_raw(process.try_into().unwrap()).unwrap();
    let _ = rustix::process::kill_process(process, signal);
}

/// A port of the loopback that nothing listens on.
pub(crate) fn free_port() -> u16 {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.local_addr().unwrap().port()
}
