//! Runs scripts on a tree, in the sandbox. Only this module's own commands and the guard's `Approved` reach it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use ralph_sandbox::{Access, Backend, Ending, Job, Limits, Network, Outcome};

use super::confine::Confinement;
use super::dependencies::Dependencies;
use super::scratch::{Scratch, empty_folder};
use crate::code::secrets::Secrets;
use crate::event::Events;
use crate::stop::Stop;
use crate::workspace::Snapshot;
use crate::{Environment, Error, ProjectSettings, Result};

const MOST_PATHS_TRIED: usize = 200;

/// Where and how a project's checks run.
#[derive(Clone)]
pub(crate) struct Site {
    pub environment: Environment,
    pub settings: ProjectSettings,
    pub backend: Backend,
    /// The user's project folder, for its installed dependencies.
    pub checkout: PathBuf,
    /// A folder of the run's own.
    pub folder: PathBuf,
    pub hidden: Vec<PathBuf>,
    pub secrets: Secrets,
    pub events: Events,
    pub stop: Stop,
}

pub(crate) struct Executor {
    pub site: Site,
    pub scratch: Scratch,
    /// The rules without any dependencies.
    bare: Confinement,
    pub confinement: Confinement,
    dependencies: Dependencies,
    entered: Option<Snapshot>,
    /// The project's folder inside the scratch one.
    pub folder: PathBuf,
}

impl Site {
    pub(crate) fn temporary(&self) -> PathBuf {
        self.folder.join("tmp")
    }

    pub(crate) fn run(
        &self,
        confinement: &Confinement,
        folder: &Path,
        script: &str,
        time: Duration,
    ) -> Result<Outcome> {
        Place {
            backend: self.backend,
            stop: &self.stop,
            confinement,
            folder,
        }
        .run(script, time)
    }
}

/// All that a job needs, in a form that threads can share.
pub(crate) struct Place<'a> {
    pub backend: Backend,
    pub stop: &'a Stop,
    pub confinement: &'a Confinement,
    pub folder: &'a Path,
}

impl Place<'_> {
    fn run(&self, script: &str, time: Duration) -> Result<Outcome> {
        let (variables, limits) = (
            self.confinement.variables(),
            Limits {
                time,
                ..Limits::default()
            },
        );
        let job = Job {
            script,
            folder: self.folder,
            variables,
            limits,
        };
        let mut outcome = self
            .backend
            .run(&self.confinement.policy, &job, &|| self.stop.ends_checks())?;
        self.confinement.secrets.mask(&mut outcome.output);
        if outcome.ending == Ending::Cancelled {
            Err(self.stop.reason())
        } else {
            Ok(outcome)
        }
    }

    /// Paths in the output are made relative.
    pub(crate) fn check(&self, script: &str, time: Duration) -> Result<Outcome> {
        let mut outcome = self.run(script, time)?;
        outcome.output = outcome
            .output
            .replace(&format!("{}/", self.folder.display()), "");
        if outcome.ending != Ending::Exited(0) {
            outcome.output += &self.missing_access(&outcome.output).unwrap_or_default();
        }
        Ok(outcome)
    }

    /// The setting that a job seems to have failed for.
    fn missing_access(&self, output: &str) -> Option<String> {
        let policy = &self.confinement.policy;
        let says = |words: &[&str]| words.iter().any(|word| output.contains(word));
        let has_no_loopback = matches!(self.backend, Backend::Landlock | Backend::Seatbelt)
            && policy.network == Network::Closed;
        if has_no_loopback
            && says(&["socket", "listen", "bind", "connect"])
            && says(&["not permitted", "EPERM"])
        {
            return Some("\n(This sandbox has no network. For a loopback, set `loopback = true` in ralph.toml, and run `ralph trust`.)".to_owned());
        }
        let words =
            output.split(|letter: char| letter.is_whitespace() || "'\"`:,()".contains(letter));
        let mut paths = words
            .filter(|word| word.starts_with('/'))
            .take(MOST_PATHS_TRIED)
            .map(Path::new);
        let path = paths.find(|path| {
            path.canonicalize().is_ok_and(|real| {
                policy.hides(&real) && !real.starts_with("/dev") && !real.starts_with("/proc")
            })
        })?;
        let note = "is hidden from the sandbox. To show it, list it under `readable` in ralph.toml, and run `ralph trust`.";
        (self.backend != Backend::Unconfined).then(|| format!("\n({} {note})", path.display()))
    }
}

impl Executor {
    pub(crate) fn new(mut site: Site) -> Result<Self> {
        let cache = site.folder.join("cache");
        std::fs::create_dir_all(&cache).map_err(Error::at(&cache))?;
        site.folder = site.folder.canonicalize()?;
        empty_folder(&site.temporary())?;
        let scratch = Scratch::new(site.folder.join("checks"), site.checkout.clone())?;
        let mut bare = Confinement::new(
            &site.environment,
            &site.settings,
            &site.temporary(),
            &site.hidden,
        );
        bare.secrets = site.secrets.clone();
        bare.policy.set(&cache, Access::Write);
        bare.set("GOCACHE", cache.join("go"));
        Ok(Self {
            folder: scratch.root().to_owned(),
            scratch,
            confinement: bare.clone(),
            bare,
            dependencies: Dependencies::default(),
            entered: None,
            site,
        })
    }

    /// Forgets all that earlier checks left behind.
    pub(crate) fn start_afresh(&mut self) -> Result<()> {
        self.scratch = Scratch::new(self.scratch.root().to_owned(), self.site.checkout.clone())?;
        self.dependencies = Dependencies::default();
        Ok(())
    }

    /// Lays out `tree` with its dependencies, and an empty temporary folder.
    pub(crate) fn enter(&mut self, tree: &Snapshot) -> Result<()> {
        self.scratch.reset(tree)?;
        self.entered = Some(tree.clone());
        empty_folder(&self.site.temporary())?;
        self.folder = self
            .scratch
            .root()
            .join(tree.prefix())
            .components()
            .collect();
        if self.dependencies.are_stale(tree, &self.folder) {
            self.confinement = self.bare.clone();
            self.confinement
                .policy
                .set(self.scratch.root(), Access::Write);
            self.dependencies
                .provide(&self.site, tree, &self.folder, &mut self.confinement)?;
        }
        Ok(())
    }

    /// Runs in the tree last entered.
    pub(crate) fn run(&mut self, script: &str, time: Duration) -> Result<Outcome> {
        self.scratch.touch();
        let Self {
            site,
            confinement,
            folder,
            ..
        } = self;
        let outcome = Place {
            backend: site.backend,
            stop: &site.stop,
            confinement,
            folder,
        }
        .check(script, time)?;
        if outcome.ending == Ending::TooMuchDisk {
            self.give_space_back()?;
        }
        Ok(outcome)
    }

    /// Removes all that jobs have written.
    fn give_space_back(&mut self) -> Result<()> {
        empty_folder(&self.site.temporary())?;
        empty_folder(&self.site.folder.join("cache"))?;
        self.start_afresh()?;
        self.entered.take().map_or(Ok(()), |tree| self.enter(&tree))
    }

    /// A file that a job left in its temporary folder. A link there could lead anywhere, and is not followed.
    pub(crate) fn collect(&self, name: &str) -> Option<Vec<u8>> {
        let path = self.site.temporary().join(name);
        path.symlink_metadata()
            .ok()
            .filter(|found| found.is_file() && found.len() < 64 << 20)
            .and_then(|_| std::fs::read(path).ok())
    }
}
