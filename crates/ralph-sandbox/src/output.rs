//! Collects a job's output on a thread, so that a full pipe never stalls it.

use std::io::{PipeReader, Read};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

/// How long to wait for the pipe to close once the job is dead.
const DRAIN: Duration = Duration::from_millis(500);

pub(crate) struct Output {
    bytes: Arc<Mutex<Vec<u8>>>,
    closed: Receiver<()>,
}

impl Output {
    /// Reads until the pipe closes or more than `limit` bytes have come.
    pub(crate) fn collect(pipe: PipeReader, limit: usize) -> Self {
        let bytes = Arc::new(Mutex::new(Vec::new()));
        let (on_close, closed) = channel::<()>();
        let shared = Arc::clone(&bytes);
        std::thread::spawn(move || {
            let (mut pipe, mut chunk) = (pipe.take(limit as u64 + 1), [0; 16 * 1024]);
            while let Ok(length @ 1..) = pipe.read(&mut chunk) {
                shared
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .extend(&chunk[..length]);
            }
            drop(on_close);
        });
        Self { bytes, closed }
    }

    pub(crate) fn length(&self) -> usize {
        self.bytes
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .len()
    }

    pub(crate) fn finish(&self) -> String {
        let _ = self.closed.recv_timeout(DRAIN);
        String::from_utf8_lossy(&self.bytes.lock().unwrap_or_else(PoisonError::into_inner))
            .into_owned()
    }
}
