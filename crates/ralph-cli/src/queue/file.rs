//! The queue as it is stored, in `queue.json` beside the state file.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};

use ralph_core::{Environment, Error, Project, Result, Run, Status};
use serde::{Deserialize, Serialize};

const FORMAT_VERSION: u32 = 1;
/// The extension of the file that is locked during each change.
const EDIT_LOCK: &str = "edit";
/// The extension of the file that the supervisor keeps locked. It holds the supervisor's process id.
const SUPERVISOR_LOCK: &str = "lock";

/// One intent in the queue.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Entry {
    /// Relative to the repository's root, if the file is inside the repository.
    pub intent: PathBuf,
    /// The project's folder, relative to the repository's root.
    pub folder: PathBuf,
    /// `None` until its run has ended.
    pub outcome: Option<Outcome>,
    /// It is an issue that has not changed since its run ended. The outcome is that run's, and no work is done.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_no_news: bool,
}

/// How an entry's run ended.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Outcome {
    pub status: Status,
    /// The run's name. `None` if the run failed or died.
    pub feature: Option<String>,
    /// The run's headline, or why it failed.
    pub note: String,
}

impl Outcome {
    pub(crate) fn of_run(run: &Run) -> Self {
        Self {
            status: run.status,
            feature: Some(run.feature.clone()),
            note: run.headline(),
        }
    }
}

impl Entry {
    pub(crate) fn has_ended(&self) -> bool {
        self.outcome.is_some()
    }

    pub(crate) fn is_done(&self) -> bool {
        self.outcome
            .as_ref()
            .is_some_and(|outcome| outcome.status == Status::Done)
    }

    pub(crate) fn run_name(&self) -> Option<&str> {
        self.outcome.as_ref()?.feature.as_deref()
    }

    /// Opens this entry's project. `repository` is any project in the same repository.
    pub(super) fn open_project(&self, repository: &Project) -> Result<Project> {
        let environment = Environment {
            folder: repository.root().join(&self.folder),
            ..repository.environment().clone()
        };
        Project::open(environment, &[repository.root().join(&self.intent)])
    }
}

/// For example "2 of 3 done".
pub(crate) fn count_done(entries: &[Entry]) -> String {
    let done = entries.iter().filter(|entry| entry.is_done()).count();
    format!("{done} of {} done", entries.len())
}

#[derive(Serialize, Deserialize)]
struct StoredQueue {
    version: u32,
    entries: Vec<Entry>,
}

pub(crate) struct Queue {
    repository_root: PathBuf,
    path: PathBuf,
}

impl Queue {
    pub(crate) fn for_project(project: &Project) -> Self {
        Self {
            repository_root: project.root().to_owned(),
            path: project.state_file().with_file_name("queue.json"),
        }
    }

    pub(crate) fn entries(&self) -> Result<Vec<Entry>> {
        self.fail_if_repository_is_gone()?;
        if !self.path.exists() {
            return Ok(Vec::new());
        }
        let bytes = fs::read(&self.path).map_err(Error::at_path(&self.path))?;
        match serde_json::from_slice::<StoredQueue>(&bytes) {
            Ok(stored) if stored.version == FORMAT_VERSION => Ok(stored.entries),
            _ => Err(Error::setup(
                format!("{} is damaged, or from a newer Ralph", self.path.display()),
                "Update Ralph, or move that file away and add the intents again.",
            )),
        }
    }

    /// A text that changes when the queue is saved, and when its supervisor starts or ends.
    pub(crate) fn change_stamp(&self) -> String {
        let saved = fs::metadata(&self.path).and_then(|file| file.modified());
        format!("{saved:?} {:?}", self.supervisor_pid())
    }

    /// Reads, changes and writes the entries under a lock. Nothing is written if `change` fails.
    pub(crate) fn update(&self, change: impl FnOnce(&mut Vec<Entry>) -> Result<()>) -> Result<()> {
        let _lock = self.lock(EDIT_LOCK)?;
        let mut entries = self.entries()?;
        change(&mut entries)?;
        let stored = StoredQueue {
            version: FORMAT_VERSION,
            entries,
        };
        let bytes = serde_json::to_vec_pretty(&stored).map_err(std::io::Error::other)?;
        ralph_core::write_atomically(&self.path, &bytes)
    }

    pub(super) fn record_outcome(&self, intent: &Path, outcome: &Outcome) -> Result<()> {
        self.update(|entries| {
            for entry in entries {
                if entry.intent == intent {
                    entry.outcome = Some(outcome.clone());
                }
            }
            Ok(())
        })
    }

    /// Makes this process the only supervisor, until the file is dropped or the process ends.
    pub(super) fn lock_as_supervisor(&self) -> Result<File> {
        let mut file = self.lock(SUPERVISOR_LOCK)?;
        file.set_len(0)?;
        write!(file, "{}", std::process::id())?;
        Ok(file)
    }

    /// The process that is working through the queue, if there is one.
    pub(crate) fn supervisor_pid(&self) -> Option<u32> {
        let path = self.path.with_extension(SUPERVISOR_LOCK);
        let attempt = File::open(&path).ok()?.try_lock_shared();
        if !matches!(attempt, Err(TryLockError::WouldBlock)) {
            return None;
        }
        fs::read_to_string(path).ok()?.parse().ok()
    }

    /// Waits for the lock on the file with this extension.
    fn lock(&self, extension: &str) -> Result<File> {
        self.fail_if_repository_is_gone()?;
        let path = self.path.with_extension(extension);
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder).map_err(Error::at_path(&path))?;
        }
        let file = File::options()
            .create(true)
            .append(true)
            .open(&path)
            .map_err(Error::at_path(&path))?;
        file.lock()?;
        Ok(file)
    }

    /// The user may move the repository while the queue works. Its old folder must not be made again.
    fn fail_if_repository_is_gone(&self) -> Result<()> {
        if self.repository_root.exists() {
            return Ok(());
        }
        Err(Error::setup(
            format!(
                "the project's folder {} is gone",
                self.repository_root.display()
            ),
            "If you moved it, nothing is lost. Run `ralph queue start` in its new place.",
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn queue_in(folder: &Path) -> Queue {
        Queue {
            repository_root: folder.to_owned(),
            path: folder.join("queue.json"),
        }
    }

    #[test]
    fn only_a_whole_file_of_this_version_opens() {
        let entry = r#"{"intent": "a.md", "folder": "", "outcome": {"status": "done", "feature": "a", "note": ""}}"#;
        let table = [
            (
                format!(r#"{{"version": 1, "entries": [{entry}]}}"#),
                Some("1 of 1 done"),
            ),
            (format!(r#"{{"version": 2, "entries": [{entry}]}}"#), None),
            (r#"{"version": 1, "entr"#.to_owned(), None),
        ];
        let folder = tempfile::tempdir().unwrap();
        let queue = queue_in(folder.path());
        for (text, expected) in table {
            fs::write(&queue.path, &text).unwrap();
            let counted = queue.entries().ok().map(|entries| count_done(&entries));
            assert_eq!(counted.as_deref(), expected, "{text}");
        }
    }

    #[test]
    fn there_is_a_supervisor_only_while_its_lock_is_held() {
        let folder = tempfile::tempdir().unwrap();
        let queue = queue_in(folder.path());
        let lock = queue.lock_as_supervisor().unwrap();
        assert_eq!(queue.supervisor_pid(), Some(std::process::id()));
        drop(lock);
        assert_eq!(queue.supervisor_pid(), None);
    }
}
