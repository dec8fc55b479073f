//! The end of preflight: the run is saved, and the user is told that it has started and what it cannot do.

use std::path::Path;
use std::thread::JoinHandle;

use git2::Repository;

use crate::code::pages;
use crate::run::{Journal, commit};
use crate::workspace::{self, Workspace};
use crate::{Error, Event, Intent, Project, Result, plural};

const MAX_FILES_NAMED: usize = 4;

/// Saves the run as the latest one, opens its log, and brings its branch and worktree to what the state says.
pub(super) fn save_and_start_log(workspace: &Workspace, journal: &mut Journal) -> Result<()> {
    let log = journal.file("events.jsonl");
    if let Some(folder) = log.parent() {
        std::fs::create_dir_all(folder).map_err(Error::at_path(&log))?;
    }
    let store = journal.project.store();
    store.save_as_latest(&journal.run, &journal.lock)?;
    journal.save()?;
    journal.events.log_to(&log)?;
    commit::recover(workspace, journal)
}

pub(super) fn announce(journal: &Journal, resumed: bool) {
    let run = &journal.run;
    let sandboxes = &journal.settings.project.sandboxes;
    journal.events.emit(Event::Started {
        feature: run.feature.clone(),
        branch: run.git.branch.clone(),
        worktree: run.git.worktree.clone(),
        sandbox: sandboxes.iter().map(|backend| backend.name()).collect(),
        resumed,
    });
}

/// Warns of what may keep the run from finishing: a missing browser, or too few iterations.
pub(super) fn warn_of_limits(workspace: &Workspace, journal: &Journal, intent: &Intent) {
    if pages::may_use_playwright(&workspace.head, intent)
        && let Some(warning) = journal.project.environment.missing_browser_warning()
    {
        journal.events.warn(warning);
    }
    let requirements = intent.requirements.len();
    let limit = journal.settings.max_iterations;
    if requirements > limit as usize {
        journal.events.warn(format!(
            "there are {requirements} requirements and only {limit} iterations; raise --max-iterations, or resume when the run stops"
        ));
    }
}

/// The checkout's uncommitted files. They are listed on a thread, since in a large project that takes as long as
/// the rest of preflight.
pub(super) struct UncommittedFiles(JoinHandle<Result<Vec<String>>>);

impl UncommittedFiles {
    /// `None` in a repository with no commit, where the run starts from the files as they are.
    pub(super) fn start_listing(project: &Project) -> Result<Option<Self>> {
        if workspace::head_commit(project.git()?)?.is_none() {
            return Ok(None);
        }
        let root = project.root.clone();
        let thread =
            std::thread::spawn(move || workspace::uncommitted_paths(&Repository::open(root)?));
        Ok(Some(Self(thread)))
    }

    /// Waits for the list, and warns that the run does not see those files.
    pub(super) fn warn(self, journal: &Journal) -> Result<()> {
        let mut paths = workspace::join_thread(self.0)?;
        paths.retain(|path| !is_read_from_checkout(&journal.project.root.join(path), journal));
        if !paths.is_empty() {
            let count = plural(paths.len(), "uncommitted file");
            paths.truncate(MAX_FILES_NAMED);
            let names = paths.join(", ");
            journal.events.warn(format!(
                "the run starts from your last commit, and does not see {count} ({names})"
            ));
        }
        Ok(())
    }
}

/// The intent, the hidden examples and the settings need no commit.
fn is_read_from_checkout(path: &Path, journal: &Journal) -> bool {
    let options = &journal.run.input.options;
    let intents = journal.project.intents.iter();
    let mut inputs = intents.chain(&options.holdout).chain(&options.probe);
    inputs.any(|input| input == path) || path.ends_with("ralph.toml")
}
