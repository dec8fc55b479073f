//! The state file, the locks, and the files of each run, under the repository's git directory.

use std::fmt::Display;
use std::fs::{self, File, TryLockError};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::inbox::Inbox;
use super::{Run, State, Status, VERSION, migrate};
use crate::{Error, Result, write_atomically};

/// `ralph status` holds a lock for an instant when it looks, so a taken lock is tried again.
const LOCK_TRIES: u32 = 20;

#[derive(Debug, Clone)]
pub(crate) struct Store {
    folder: PathBuf,
}

/// The right to change one run. The system releases it however the process ends.
#[derive(Debug)]
pub(crate) struct Lock(Vec<File>);

impl Lock {
    /// One value that holds both locks.
    pub(crate) fn combined_with(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }
}

impl Store {
    pub(crate) fn new(git_directory: &Path) -> Self {
        Self {
            folder: git_directory.join("ralph"),
        }
    }

    pub(crate) fn state_file(&self) -> PathBuf {
        self.folder.join("state.json")
    }

    pub(crate) fn run_file(&self, feature: &str, name: &str) -> PathBuf {
        self.folder.join("runs").join(feature).join(name)
    }

    fn locks_folder(&self) -> PathBuf {
        self.folder.join("locks")
    }

    fn open_lock(&self, name: &str) -> Result<File> {
        let path = self.locks_folder().join(name);
        // If the project was moved away, its folder must not be made again.
        if let Some(project) = self.folder.ancestors().nth(2) {
            fs::metadata(project).map_err(Error::at_path(&path))?;
        }
        fs::create_dir_all(self.locks_folder()).map_err(Error::at_path(&path))?;
        let file = File::options().create(true).append(true).open(&path);
        file.map_err(Error::at_path(&path))
    }

    /// Waits for a lock that is never held for long.
    pub(crate) fn wait_for_lock(&self, name: &str) -> Result<File> {
        let file = self.open_lock(name)?;
        file.lock()?;
        Ok(file)
    }

    pub(crate) fn lock_run(&self, feature: &str) -> Result<Lock> {
        self.lock(&format!("run-{feature}"))
    }

    /// Takes a lock, and writes this process's id into it. Fails if another process holds it.
    pub(crate) fn lock(&self, name: &str) -> Result<Lock> {
        let mut file = self.open_lock(name)?;
        for _ in 0..LOCK_TRIES {
            match file.try_lock() {
                Ok(()) => {
                    file.set_len(0)?;
                    write!(file, "{}", std::process::id())?;
                    return Ok(Lock(vec![file]));
                }
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(10)),
                Err(TryLockError::Error(error)) => return Err(error.into()),
            }
        }
        Err(Error::setup(
            "a run of this intent is alive",
            "Follow it with `ralph logs -f`, or end it with `ralph stop`.",
        ))
    }

    /// The process that holds the lock `name`.
    pub(crate) fn holder(&self, name: &str) -> Option<u32> {
        let path = self.locks_folder().join(name);
        match File::open(&path).ok()?.try_lock_shared() {
            Err(TryLockError::WouldBlock) => fs::read_to_string(path).ok()?.parse().ok(),
            _ => None,
        }
    }

    /// The processes that hold a lock whose name starts with `prefix`.
    pub(crate) fn holders(&self, prefix: &str) -> Vec<u32> {
        let entries = self
            .locks_folder()
            .read_dir()
            .into_iter()
            .flatten()
            .flatten();
        let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
        names
            .filter(|name| name.starts_with(prefix))
            .filter_map(|name| self.holder(&name))
            .collect()
    }

    /// The state, with a run whose process is gone shown as interrupted.
    pub(crate) fn load(&self) -> Result<State> {
        // The locks are read before and after the state, so that a run which
        // starts or ends meanwhile is not taken for dead.
        let mut alive = self.holders("run-");
        let mut state = self.read()?;
        alive.extend(self.holders("run-"));
        for run in &mut state.runs {
            // If this process has the run's id, the id was reused.
            let is_alive = run
                .pid
                .is_some_and(|pid| alive.contains(&pid) && pid != std::process::id());
            if run.status == Status::Running && !is_alive {
                run.status = Status::Interrupted;
                run.pid = None;
            }
        }
        Ok(state)
    }

    fn read(&self) -> Result<State> {
        let path = self.state_file();
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(State::default()),
            read => read.map_err(Error::at_path(&path))?,
        };
        parse_state(&bytes, &path)
    }

    /// Reads, changes and writes the state under a lock, since other runs save theirs meanwhile.
    pub(crate) fn update(&self, change: impl FnOnce(&mut State)) -> Result<()> {
        let _state_lock = self.wait_for_lock("state")?;
        let mut state = self.read()?;
        change(&mut state);
        let json = serde_json::to_vec_pretty(&state).map_err(std::io::Error::other)?;
        write_atomically(&self.state_file(), &json)
    }

    /// Saves `run`. The lock is only asked for to prove that the caller holds it.
    pub(crate) fn save(&self, run: &Run, _proof: &Lock) -> Result<()> {
        self.update(|state| {
            match state
                .runs
                .iter_mut()
                .find(|stored| stored.feature == run.feature)
            {
                Some(stored) => stored.clone_from(run),
                None => state.runs.push(run.clone()),
            }
        })
    }

    /// Saves `run` as the latest run, which commands work on by default.
    pub(crate) fn save_as_latest(&self, run: &Run, _proof: &Lock) -> Result<()> {
        self.update(|state| {
            state.runs.retain(|stored| stored.feature != run.feature);
            state.runs.push(run.clone());
        })
    }

    pub(crate) fn inbox(&self, feature: &str) -> Inbox {
        Inbox {
            folder: self.run_file(feature, "inbox"),
        }
    }
}

#[derive(serde::Deserialize)]
struct Versioned {
    version: u64,
}

/// Parses a state file of this or an earlier format version. `path` is only for errors.
fn parse_state(bytes: &[u8], path: &Path) -> Result<State> {
    let Versioned { version } =
        serde_json::from_slice(bytes).map_err(|error| damaged(path, error))?;
    if version > VERSION.into() {
        return Err(Error::setup(
            format!(
                "{} has format version {version}, from a newer Ralph",
                path.display()
            ),
            "Update Ralph.",
        ));
    }
    // A `Value` takes many times the memory of its text, so only a state that needs a migration becomes one.
    let parsed = if version == u64::from(VERSION) {
        serde_json::from_slice(bytes)
    } else {
        serde_json::from_slice(bytes).and_then(|mut value| {
            migrate::to_current_version(&mut value);
            serde_json::from_value(value)
        })
    };
    let state: State = parsed.map_err(|error| damaged(path, error))?;
    if !state.runs.iter().all(names_agree) {
        return Err(damaged(path, "a run's name, branch and worktree disagree"));
    }
    Ok(state)
}

fn damaged(path: &Path, reason: impl Display) -> Error {
    Error::setup(
        format!("the state file {} is damaged: {reason}", path.display()),
        "Move it away and start again. The commits of earlier runs are safe on their ralph/ branches.",
    )
}

/// `clean` deletes the branch and the worktree that a run names, so they must be the run's own.
fn names_agree(run: &Run) -> bool {
    let worktree = Path::new(&run.feature).join("worktree");
    !run.feature.is_empty()
        && !run.feature.contains(['/', '.'])
        && run.git.branch == format!("ralph/{}", run.feature)
        && run.git.worktree.ends_with(worktree)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_may_name_only_its_own_branch_and_worktree() {
        let table = [
            ("calc", "ralph/calc", "/data/calc/worktree", true),
            ("calc", "main", "/data/calc/worktree", false),
            ("calc", "ralph/calc", "/home/project", false),
            ("..", "ralph/..", "/data/../worktree", false),
            ("", "ralph/", "/data/worktree", false),
        ];
        for (feature, branch, worktree, agree) in table {
            let mut run = Run {
                feature: feature.to_owned(),
                ..Run::default()
            };
            run.git.branch = branch.to_owned();
            run.git.worktree = worktree.into();
            assert_eq!(names_agree(&run), agree, "{feature} {branch} {worktree}");
        }
    }

    #[test]
    fn a_state_that_cannot_be_read_is_refused_with_the_reason() {
        let table = [
            ("{", "is damaged"),
            (r#"{"version": 2}"#, "is damaged"),
            (r#"{"version": 99, "runs": []}"#, "from a newer Ralph"),
        ];
        for (text, reason) in table {
            let error = parse_state(text.as_bytes(), Path::new("state.json")).unwrap_err();
            assert!(error.message.contains(reason), "{text}: {error}");
        }
    }
}
