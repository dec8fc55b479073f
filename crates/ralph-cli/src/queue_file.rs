//! Tonight's work as it is stored, beside the state file. Every change is one atomic write under a lock.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::PathBuf;

use ralph_core::{Error, Project, Result};
use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Entry {
    /// From the repository's root, if it is inside.
    pub intent: PathBuf,
    /// The project's folder, from the repository's root.
    pub folder: PathBuf,
    /// `None` while it waits.
    pub outcome: Option<Outcome>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Outcome {
    pub status: ralph_core::Status,
    /// `None` if no run began.
    pub feature: Option<String>,
    /// The run's headline, or why it failed.
    pub note: String,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    entries: Vec<Entry>,
}

pub(crate) struct Queue {
    root: PathBuf,
    file: PathBuf,
}

impl Queue {
    pub(crate) fn of(project: &Project) -> Self {
        Self {
            root: project.root().to_owned(),
            file: project.state_file().with_file_name("queue.json"),
        }
    }

    fn refuse_if_moved(&self) -> Result<()> {
        if self.root.exists() {
            return Ok(());
        }
        let hint = "Nothing is lost. Run `ralph queue start` in its new place.";
        Err(Error::setup(
            format!("the project's folder {} is gone", self.root.display()),
            hint,
        ))
    }

    pub(crate) fn entries(&self) -> Result<Vec<Entry>> {
        self.refuse_if_moved()?;
        if !self.file.exists() {
            return Ok(Vec::new());
        }
        let stored =
            serde_json::from_slice::<Stored>(&fs::read(&self.file).map_err(Error::at(&self.file))?)
                .ok();
        stored
            .filter(|stored| stored.version == VERSION)
            .map(|stored| stored.entries)
            .ok_or_else(|| {
                let message = format!("{} is damaged, or from a newer Ralph", self.file.display());
                Error::setup(
                    message,
                    "Update Ralph, or move it away and add the intents again.",
                )
            })
    }

    fn open(&self, extension: &str) -> Result<File> {
        self.refuse_if_moved()?;
        let path = self.file.with_extension(extension);
        path.parent()
            .map(fs::create_dir_all)
            .transpose()
            .map_err(Error::at(&path))?;
        File::options()
            .create(true)
            .append(true)
            .open(&path)
            .map_err(Error::at(&path))
    }

    pub(crate) fn change(&self, change: impl FnOnce(&mut Vec<Entry>) -> Result<()>) -> Result<()> {
        let turn = self.open("edit")?;
        turn.lock()?;
        let mut entries = self.entries()?;
        change(&mut entries)?;
        let bytes = serde_json::to_vec_pretty(&Stored {
            version: VERSION,
            entries,
        })
        .map_err(std::io::Error::other)?;
        ralph_core::write_atomically(&self.file, &bytes)
    }

    /// The right to work through the queue, which the system takes back however the process ends.
    pub(crate) fn hold(&self) -> Result<File> {
        let mut file = self.open("lock")?;
        file.lock()?;
        file.set_len(0)?;
        write!(file, "{}", std::process::id())?;
        Ok(file)
    }

    /// The process that is working through the queue.
    pub(crate) fn holder(&self) -> Option<u32> {
        let path = self.file.with_extension("lock");
        let is_held = matches!(
            File::open(&path).ok()?.try_lock_shared(),
            Err(TryLockError::WouldBlock)
        );
        fs::read_to_string(path)
            .ok()
            .filter(|_| is_held)?
            .parse()
            .ok()
    }
}
