//! Runs that share a server take turns at its slots, a conversation at a time, so that none evicts
//! another's cache at every turn.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::stop::Stop;
use crate::text::fingerprint;
use crate::{Error, Result};

const PULSE: Duration = Duration::from_millis(25);
const MOST_SLOTS: usize = 64;

/// The default is a server whose slots are not known, and nothing waits for that.
#[derive(Default)]
pub(crate) struct Slots {
    /// A lock file for each.
    files: Vec<PathBuf>,
    held: Option<File>,
}

impl Slots {
    pub(super) fn of(data: &Path, server: &str, count: usize) -> Result<Self> {
        let folder = data.join("slots");
        fs::create_dir_all(&folder).map_err(Error::at(&folder))?;
        let file = |number| folder.join(format!("{}-{number}", fingerprint(server)));
        Ok(Self {
            files: (0..count.min(MOST_SLOTS)).map(file).collect(),
            held: None,
        })
    }

    /// Waits until this run has one.
    pub(super) fn take(&mut self, stop: &Stop) -> Result<()> {
        while self.held.is_none() && !self.files.is_empty() {
            stop.check()?;
            for path in &self.files {
                let file = File::create(path).map_err(Error::at(path))?;
                match file.try_lock() {
                    Ok(()) => {
                        self.held = Some(file);
                        return Ok(());
                    }
                    Err(fs::TryLockError::WouldBlock) => {}
                    Err(fs::TryLockError::Error(error)) => return Err(Error::at(path)(error)),
                }
            }
            std::thread::sleep(PULSE);
        }
        Ok(())
    }

    pub(super) fn release(&mut self) {
        self.held = None;
    }
}
