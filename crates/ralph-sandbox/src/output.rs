//! Collects a job's output on a thread, so that a full pipe never stalls the job.

use std::io::{PipeReader, Read};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// How long to wait for the pipe to close once the job is dead.
const CLOSE_TIMEOUT: Duration = Duration::from_millis(500);

pub(crate) struct Output {
    bytes: Arc<Mutex<Vec<u8>>>,
    /// Never gets a message. It disconnects when the thread has stopped reading.
    reader_done: Receiver<()>,
}

impl Output {
    /// Starts to read `pipe`, until it closes or more than `limit` bytes have come.
    pub(crate) fn collect(pipe: PipeReader, limit: usize) -> Self {
        let bytes = Arc::new(Mutex::new(Vec::new()));
        let (done_sender, reader_done) = channel::<()>();
        let shared_bytes = Arc::clone(&bytes);
        std::thread::spawn(move || {
            // Reading one byte more than the limit shows whether the limit was exceeded.
            let mut pipe = pipe.take(limit as u64 + 1);
            let mut chunk = [0; 16 * 1024];
            while let Ok(length @ 1..) = pipe.read(&mut chunk) {
                lock(&shared_bytes).extend(&chunk[..length]);
            }
            drop(done_sender);
        });
        Self { bytes, reader_done }
    }

    /// How many bytes have come so far.
    pub(crate) fn length(&self) -> usize {
        lock(&self.bytes).len()
    }

    /// Waits briefly for the last bytes, and returns the whole output.
    pub(crate) fn finish(&self) -> String {
        let _ = self.reader_done.recv_timeout(CLOSE_TIMEOUT);
        String::from_utf8_lossy(&lock(&self.bytes)).into_owned()
    }
}

fn lock(bytes: &Mutex<Vec<u8>>) -> MutexGuard<'_, Vec<u8>> {
    bytes.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    #[test]
    fn reading_stops_one_byte_after_the_limit() {
        for (limit, expected) in [(2, "abc"), (5, "abcde"), (9, "abcde")] {
            let (reader, mut writer) = std::io::pipe().unwrap();
            writer.write_all(b"abcde").unwrap();
            drop(writer);
            assert_eq!(super::Output::collect(reader, limit).finish(), expected);
        }
    }
}
