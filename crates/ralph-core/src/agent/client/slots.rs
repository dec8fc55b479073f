//! Runs that share a server take turns at its slots. A slot is the server's cache for one conversation.
//!
//! A run keeps its slot for a whole conversation. Otherwise, runs would evict each other's cache at every turn.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::stop::StopSignal;
use crate::text::fingerprint;
use crate::{Error, Result};

const PAUSE_BETWEEN_TRIES: Duration = Duration::from_millis(25);
const MAX_SLOTS: usize = 64;
/// An older marker of a shared cache is ignored, since the server may have been restarted with other flags.
const MARKER_LIFETIME: Duration = Duration::from_secs(12 * 3600);

/// The locks on one server's slots. The default has no locks, and never waits.
#[derive(Default)]
pub(crate) struct Slots {
    /// A lock file for each slot.
    files: Vec<PathBuf>,
    /// The number of the slot that this run holds, and its locked file.
    held: Option<(usize, File)>,
}

impl Slots {
    pub(crate) fn for_server(data: &Path, server: &str, count: usize) -> Result<Self> {
        let folder = data.join("slots");
        fs::create_dir_all(&folder).map_err(Error::at_path(&folder))?;
        let file = |number| folder.join(format!("{}-{number}", fingerprint(server)));
        Ok(Self {
            files: (0..count.min(MAX_SLOTS)).map(file).collect(),
            held: None,
        })
    }

    /// Waits until this run holds a slot.
    pub(crate) fn acquire(&mut self, stop: &StopSignal) -> Result<()> {
        let usable = self.usable_count();
        self.held.take_if(|(number, _)| *number >= usable);
        while self.held.is_none() && !self.files.is_empty() {
            stop.check()?;
            for (number, path) in self.files.iter().enumerate().take(self.usable_count()) {
                let file = File::create(path).map_err(Error::at_path(path))?;
                match file.try_lock() {
                    Ok(()) => {
                        self.held = Some((number, file));
                        return Ok(());
                    }
                    Err(fs::TryLockError::WouldBlock) => {}
                    Err(fs::TryLockError::Error(error)) => return Err(Error::at_path(path)(error)),
                }
            }
            std::thread::sleep(PAUSE_BETWEEN_TRIES);
        }
        Ok(())
    }

    /// Tells every run that the slots share one cache, which holds only one of their conversations.
    pub(crate) fn mark_cache_as_shared(&self) -> Result<()> {
        match self.shared_cache_marker() {
            Some(path) => fs::write(&path, "shared").map_err(Error::at_path(&path)),
            None => Ok(()),
        }
    }

    fn shared_cache_marker(&self) -> Option<PathBuf> {
        Some(self.files.first()?.with_extension("shared"))
    }

    /// How many slots may be in use at once.
    fn usable_count(&self) -> usize {
        let age = self
            .shared_cache_marker()
            .and_then(|path| path.metadata().ok()?.modified().ok()?.elapsed().ok());
        if age.is_some_and(|age| age < MARKER_LIFETIME) {
            1
        } else {
            self.files.len()
        }
    }

    pub(crate) fn release(&mut self) {
        self.held = None;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shared_cache_leaves_every_run_one_slot_on_that_server() {
        let data = tempfile::tempdir().unwrap();
        let open = |server| Slots::for_server(data.path(), server, 4).unwrap();
        open("one").mark_cache_as_shared().unwrap();
        assert_eq!(open("one").usable_count(), 1);
        assert_eq!(open("other").usable_count(), 4);
    }
}
