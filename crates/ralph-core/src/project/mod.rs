//! A project's folder, and the commands that work on it or on its runs without a model.
//!
//! [`Project`] says where things are. [`Runs`] reads the stored runs, and [`RunWork`] asks git about one of them.
//! Each other file is one command.

mod accept;
mod check;
mod clean;
mod guidance;
mod installed;
mod locate;
mod merge;
mod merge_check;
mod open;
mod past;
mod pasted;
mod patch;
mod run_work;
mod runs;
pub(crate) mod site;
mod survey;

use std::path::{Path, PathBuf};
use std::rc::Rc;

use git2::{Oid, Repository};

pub use accept::accept;
pub use check::{FolderReport, check_folder};
pub use clean::{clean_runs, how_to_undo_cleaning, what_cleaning_would_lose};
pub use guidance::{Revised, revise, revise_from_input, steer};
pub use locate::locate;
pub(crate) use merge::merge_loaded_runs;
pub use merge::{MergeStyle, merge_runs};
pub use past::{PastTask, past_commits};
pub use pasted::{SavedIntent, save_pasted, save_typed};
pub use patch::{FileChange, Patch, PatchLine};
pub use run_work::{RunWork, commit_message};
pub use runs::Runs;
pub use survey::{Survey, check_git, check_last_commit, check_tools};

use crate::state::Store;
use crate::text::{fingerprint, slug};
use crate::{Environment, Error, Result, Run};

#[derive(Clone)]
pub struct Project {
    pub(crate) environment: Environment,
    /// `None` outside a git repository.
    pub(crate) repository: Option<Rc<Repository>>,
    /// The repository's top folder.
    pub(crate) root: PathBuf,
    /// Where examples and tests run: the root, or the folder of a project inside it.
    pub folder: PathBuf,
    pub intents: Vec<PathBuf>,
    /// The name of the run that commands work on. `None` stands for the latest run.
    pub(crate) feature: Option<String>,
    /// The commit that a new run begins from. `None` stands for HEAD.
    pub(crate) start: Option<Oid>,
    /// Paths that checks must not see. The checkout is always hidden too.
    hidden: Vec<PathBuf>,
}

impl Project {
    pub fn runs(&self) -> Runs<'_> {
        Runs { project: self }
    }

    pub fn work_of<'a>(&'a self, run: &'a Run) -> RunWork<'a> {
        RunWork { project: self, run }
    }

    /// The project that `run` works on.
    pub fn for_run(&self, run: &Run) -> Self {
        Self {
            folder: self.root.join(&run.git.prefix).components().collect(),
            intents: run.input.intents.clone(),
            feature: Some(run.feature.clone()),
            ..self.clone()
        }
    }

    /// The same project, in which commands work on the run named `feature`.
    pub fn with_run(self, feature: Option<String>) -> Self {
        Self {
            feature: feature.map(|name| name.trim_start_matches("ralph/").to_owned()),
            ..self
        }
    }

    /// The same project, in which a new run builds on the work of `run`.
    pub fn stacked_on(mut self, run: &Run) -> Result<Self> {
        self.start = None;
        if self.work_of(run).has_unmerged_commits()? {
            self.start = Some(run.git.head.parse()?);
        }
        Ok(self)
    }

    /// The commit that a new run begins from. `None` in a repository with no commit.
    pub(crate) fn starting_point(&self) -> Result<Option<Oid>> {
        Ok(self.start.or(crate::workspace::head_commit(self.git()?)?))
    }

    pub(crate) fn git(&self) -> Result<&Rc<Repository>> {
        self.repository.as_ref().ok_or_else(|| {
            Error::setup(
                "this folder is not a git repository",
                "Run `ralph start` first.",
            )
        })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn environment(&self) -> &Environment {
        &self.environment
    }

    /// Where `ralph.toml` may be, the nearest first.
    pub fn settings_files(&self) -> [PathBuf; 2] {
        [self.folder.join("ralph.toml"), self.root.join("ralph.toml")]
    }

    /// The path from the root to the project's folder. It is empty, or ends in `/`.
    pub(crate) fn prefix(&self) -> String {
        let inside = self
            .folder
            .strip_prefix(&self.root)
            .unwrap_or(Path::new(""));
        inside
            .iter()
            .map(|part| format!("{}/", part.to_string_lossy()))
            .collect()
    }

    pub(crate) fn store(&self) -> Store {
        match &self.repository {
            Some(repository) => Store::new(repository.commondir()),
            None => Store::new(&self.root.join(".git")),
        }
    }

    pub fn state_file(&self) -> PathBuf {
        self.store().state_file()
    }

    /// One of a run's own files, such as `events.jsonl`.
    pub fn run_file(&self, run: &Run, name: &str) -> PathBuf {
        self.file_of_named_run(&run.feature, name)
    }

    pub fn file_of_named_run(&self, feature: &str, name: &str) -> PathBuf {
        self.store().run_file(feature, name)
    }

    /// Where an unfinished interview's answers are kept.
    pub fn answers_file(&self) -> PathBuf {
        let name = fingerprint(&self.environment.folder.to_string_lossy());
        let folder = self.environment.data.join("interviews");
        folder.join(format!("{name}.json"))
    }

    /// Where the results of `ralph bench` are kept.
    pub fn bench_folder(&self) -> PathBuf {
        self.environment.data.join("bench").join(self.id())
    }

    /// Where `ralph ui` keeps the address of its page.
    pub fn page_address_file(&self) -> PathBuf {
        self.environment.data.join("ui").join(self.id())
    }

    /// Where the intents that came on standard input or with `-m` are kept.
    pub fn pasted_folder(&self) -> PathBuf {
        self.environment.data.join("pasted").join(self.id())
    }

    /// Where a run's worktree and caches go, outside the checkout.
    pub(crate) fn run_folder(&self, feature: &str) -> PathBuf {
        let root_name = self.root.file_name().unwrap_or_default().to_string_lossy();
        let name = format!("{}-{}", slug(&root_name, "-", 4), self.id());
        self.environment.data.join(name).join(feature)
    }

    /// A name that differs for each repository on this machine.
    fn id(&self) -> String {
        fingerprint(&self.state_file().to_string_lossy())
    }
}
