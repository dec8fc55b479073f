//! Runs that share a server take turns at its slots, a conversation at a time, so that none evicts
//! another's cache at every turn.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::stop::StopSignal;
use crate::text::fingerprint;
use crate::{Error, Result};

const PULSE: Duration = Duration::from_millis(25);
const MOST_SLOTS: usize = 64;
/// After this long, the server may have been started in another way.
const SHARING_IS_REMEMBERED: Duration = Duration::from_secs(12 * 3600);

/// The default is a server whose slots are not known, and nothing waits for that.
#[derive(Default)]
pub(crate) struct Slots {
    /// A lock file for each.
    files: Vec<PathBuf>,
    /// With its number.
    held: Option<(usize, File)>,
}

impl Slots {
    pub(crate) fn of(data: &Path, server: &str, count: usize) -> Result<Self> {
        let folder = data.join("slots");
        fs::create_dir_all(&folder).map_err(Error::at_path(&folder))?;
        let file = |number| folder.join(format!("{}-{number}", fingerprint(server)));
        Ok(Self {
            files: (0..count.min(MOST_SLOTS)).map(file).collect(),
            held: None,
        })
    }

    /// Waits until this run has one.
    pub(crate) fn take(&mut self, stop: &StopSignal) -> Result<()> {
        let usable = self.usable();
        self.held.take_if(|(number, _)| *number >= usable);
        while self.held.is_none() && !self.files.is_empty() {
            stop.check()?;
            for (number, path) in self.files.iter().enumerate().take(self.usable()) {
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
            std::thread::sleep(PULSE);
        }
        Ok(())
    }

    /// Tells every run that the slots share one cache, which holds only one of their conversations.
    pub(crate) fn note_shared_cache(&self) -> Result<()> {
        match self.sign_of_sharing() {
            Some(path) => fs::write(&path, "shared").map_err(Error::at_path(&path)),
            None => Ok(()),
        }
    }

    fn sign_of_sharing(&self) -> Option<PathBuf> {
        Some(self.files.first()?.with_extension("shared"))
    }

    fn usable(&self) -> usize {
        let age = self
            .sign_of_sharing()
            .and_then(|path| path.metadata().ok()?.modified().ok()?.elapsed().ok());
        if age.is_some_and(|age| age < SHARING_IS_REMEMBERED) {
            1
        } else {
            self.files.len()
        }
    }

    pub(crate) fn release(&mut self) {
        self.held = None;
    }
}
