//! A project as a person meets it: its folder, its runs, and what can be done with them.

mod check;
mod clean;
mod handover;
mod installed;
mod locate;
mod merge;
mod merge_check;
mod past;
mod runs;
mod survey;

use std::path::{Path, PathBuf};
use std::rc::Rc;

use git2::Repository;

pub use check::{FolderReport, check_folder};
pub use past::PastTask;
pub use survey::Survey;

use crate::checks::{JobsFolder, Site, choose_sandbox};
use crate::event::Events;
use crate::intent::Reading;
use crate::state::Store;
use crate::stop::Stop;
use crate::text::{fingerprint, slug};
use crate::workspace::Snapshot;
use crate::{Environment, Error, ProjectSettings, Result, Run};

const USUAL_NAMES: [&str; 3] = ["intent.md", "INTENT.md", "Intent.md"];

#[derive(Clone)]
pub struct Project {
    pub(crate) environment: Environment,
    /// `None` in a plain folder.
    pub(crate) repository: Option<Rc<Repository>>,
    pub(crate) root: PathBuf,
    /// Where examples and tests run: the root, or the folder of a project inside it.
    pub folder: PathBuf,
    pub intents: Vec<PathBuf>,
    /// The run that commands are aimed at, if not the latest.
    pub(crate) feature: Option<String>,
    /// Where a new run begins, if not at HEAD.
    pub(crate) start: Option<git2::Oid>,
    /// What its checks must not see, beside the checkout.
    hidden: Vec<PathBuf>,
}

impl Project {
    /// The project around the current folder. With no `intents`, it has the nearest `intent.md` at or above that folder.
    pub fn open(environment: Environment, intents: &[PathBuf]) -> Result<Self> {
        let here = environment
            .folder
            .canonicalize()
            .map_err(Error::at(&environment.folder))?;
        let repository = match Repository::discover(&here) {
            Err(error) if error.code() == git2::ErrorCode::NotFound => None,
            found => Some(Rc::new(found?)),
        };
        if repository
            .as_ref()
            .is_some_and(|repository| repository.commondir().join("reftable").is_dir())
        {
            let hint = "Convert it with `git refs migrate --ref-format=files`, or work in a clone made with `--ref-format=files`.";
            return Err(Error::setup(
                "this repository keeps its branches in a reftable, which Ralph cannot read",
                hint,
            ));
        }
        let root = match repository.as_ref().map(|repository| repository.workdir()) {
            Some(Some(root)) => root.canonicalize()?,
            Some(None) => {
                return Err(Error::setup(
                    "this is a bare repository",
                    "Run Ralph in a checkout of it.",
                ));
            }
            None => here.clone(),
        };
        let above = || {
            here.ancestors()
                .take_while(|folder| folder.starts_with(&root))
        };
        let nearest = || {
            above()
                .flat_map(|folder| USUAL_NAMES.map(|name| folder.join(name)))
                .find(|path| path.exists())
        };
        // The file itself may be a link to somewhere else, and still belongs to the folder that it is in.
        let absolute = |path: &PathBuf| {
            let path = here.join(path);
            path.parent()
                .and_then(|folder| folder.canonicalize().ok())
                .zip(path.file_name())
                .map_or(path.clone(), |(folder, name)| folder.join(name))
        };
        let mut intents: Vec<PathBuf> = intents.iter().map(absolute).collect();
        if intents.is_empty() {
            intents.push(nearest().unwrap_or_else(|| here.join(USUAL_NAMES[0])));
        }
        let folder = above()
            .find(|folder| intents[0].starts_with(folder))
            .unwrap_or(&here)
            .to_owned();
        Ok(Self {
            environment,
            repository,
            root,
            folder,
            intents,
            feature: None,
            start: None,
            hidden: Vec::new(),
        })
    }

    /// The project that `run` works on.
    pub fn of_run(&self, run: &Run) -> Self {
        Self {
            folder: self.root.join(&run.prefix).components().collect(),
            intents: run.intents.clone(),
            feature: Some(run.feature.clone()),
            ..self.clone()
        }
    }

    /// The same project, in which a new run builds on the work of `run`.
    pub fn stacked_on(self, run: &Run) -> Result<Self> {
        let is_taken = !self.has_unmerged_commits(run)?;
        Ok(Self {
            start: if is_taken {
                None
            } else {
                Some(run.head.parse()?)
            },
            ..self
        })
    }

    /// The commit that a new run begins from; `None` in a repository with no commit.
    pub(crate) fn starting_point(&self) -> Result<Option<git2::Oid>> {
        Ok(self.start.or(crate::workspace::head_commit(self.git()?)?))
    }

    /// The repository's top folder.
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

    pub(crate) fn prefix(&self) -> String {
        self.folder
            .strip_prefix(&self.root)
            .into_iter()
            .flatten()
            .map(|part| format!("{}/", part.to_string_lossy()))
            .collect()
    }

    pub(crate) fn store(&self) -> Store {
        Store::new(
            self.repository
                .as_ref()
                .map_or(&self.root.join(".git"), |repository| repository.commondir()),
        )
    }

    pub fn state_file(&self) -> PathBuf {
        self.store().state_file()
    }

    /// The name of the lock that a run of this project's intent holds.
    pub(crate) fn intent_lock(&self) -> String {
        let inside: Vec<&Path> = self
            .intents
            .iter()
            .map(|path| path.strip_prefix(&self.root).unwrap_or(path))
            .collect();
        format!(
            "intent-{}",
            fingerprint(&format!("{} {inside:?}", self.prefix()))
        )
    }

    /// The process that works on this project's intent.
    pub fn daemon(&self) -> Option<u32> {
        self.store().holder(&self.intent_lock())
    }

    /// The process of every run that is alive in the repository.
    pub fn daemons(&self) -> Vec<u32> {
        self.store().holders("intent-")
    }

    /// One of a run's own files, such as `events.jsonl`.
    pub fn run_file(&self, run: &Run, name: &str) -> PathBuf {
        self.store().run_file(&run.feature, name)
    }

    pub(crate) fn reading(&self, run: &Run) -> Reading {
        Reading::parse(&crate::read_text(&self.run_file(run, Reading::FILE)).unwrap_or_default())
    }

    /// The intent as `run` last read it, with its labels and its feedback.
    pub fn intent_of(&self, run: &Run) -> Result<crate::Intent> {
        run.intent_as(&self.reading(run))
    }

    /// Where an unfinished interview's answers are kept.
    pub fn answers_file(&self) -> PathBuf {
        self.environment.data.join("interviews").join(format!(
            "{}.json",
            fingerprint(&self.environment.folder.to_string_lossy())
        ))
    }

    /// Where the results of `ralph bench` are kept.
    pub fn bench_folder(&self) -> PathBuf {
        self.environment
            .data
            .join("bench")
            .join(fingerprint(&self.state_file().to_string_lossy()))
    }

    /// Where the intents that came on standard input are kept.
    pub fn pasted_folder(&self) -> PathBuf {
        self.environment
            .data
            .join("pasted")
            .join(fingerprint(&self.state_file().to_string_lossy()))
    }

    /// Where a run's worktree and caches go, outside the checkout.
    pub(crate) fn run_folder(&self, feature: &str) -> PathBuf {
        let name = slug(
            &self.root.file_name().unwrap_or_default().to_string_lossy(),
            "-",
            4,
        );
        self.environment
            .data
            .join(format!(
                "{name}-{}",
                fingerprint(&self.state_file().to_string_lossy())
            ))
            .join(feature)
    }

    /// `users_tree` must hold nothing of the model's. `folder` is for the site alone.
    pub(crate) fn site(
        &self,
        settings: &ProjectSettings,
        users_tree: &Snapshot,
        folder: PathBuf,
        events: &Events,
    ) -> Result<Site> {
        let git = self
            .repository
            .as_ref()
            .map(|repository| repository.commondir().to_owned());
        let sandbox = choose_sandbox(settings, &self.environment)?;
        std::fs::create_dir_all(&folder).map_err(Error::at(&folder))?;
        let folder = folder.canonicalize()?;
        Ok(Site {
            environment: self.environment.clone(),
            settings: settings.clone(),
            jobs: JobsFolder::new(&folder, sandbox.backend)?,
            sandbox,
            checkout: self.folder.clone(),
            users_tree: users_tree.clone(),
            folder,
            hidden: [self.root.clone()]
                .into_iter()
                .chain(git)
                .chain(self.hidden.clone())
                .collect(),
            secrets: crate::code::secrets::Secrets::default(),
            events: events.clone(),
            stop: Stop::default(),
        })
    }

    /// The folder as it is now, stored under `temporary` so that the user's repository gains nothing.
    pub(crate) fn working_tree(&self, temporary: &Path) -> Result<Snapshot> {
        let index = self
            .repository
            .as_ref()
            .map(|repository| repository.index())
            .transpose()?;
        let is_tracked = |path: &str| {
            index
                .as_ref()
                .is_some_and(|index| index.get_path(Path::new(path), 0).is_some())
        };
        Snapshot::of_folder(
            &Rc::new(Repository::init_bare(temporary.join("objects.git"))?),
            &self.root,
            &self.prefix(),
            &is_tracked,
        )
    }
}
