//! Runs scripts on a tree, in the sandbox. Only this module's own commands and the guard's `Approved` reach it.

use std::path::PathBuf;
use std::time::Duration;

use ralph_sandbox::{Access, Ending, Outcome};

use super::borrowed::Borrowed;
use super::confine::Confinement;
use super::dependencies::Dependencies;
use super::own_files::CONVERSATIONS;
use super::scratch::{Scratch, empty_folder};
use super::services::{PREPARED, Services};
use super::site::{Place, Site};
use super::withheld::Withheld;
use crate::code::secrets::Secrets;
use crate::workspace::Snapshot;
use crate::{Error, ProjectSettings, Result};

pub(crate) struct Executor {
    pub site: Site,
    pub scratch: Scratch,
    /// The rules without any dependencies, and without the project's settings.
    bare: Confinement,
    pub confinement: Confinement,
    pub withheld: Withheld,
    pub(super) dependencies: Dependencies,
    pub(super) services: Services,
    pub(super) entered: Option<Snapshot>,
    /// The project's folder inside the scratch one.
    pub folder: PathBuf,
}

impl Executor {
    pub(crate) fn new(mut site: Site) -> Result<Self> {
        let cache = site.folder.join("cache");
        std::fs::create_dir_all(&cache).map_err(Error::at(&cache))?;
        empty_folder(&site.temporary())?;
        empty_folder(&site.jobs.join(CONVERSATIONS))?;
        let borrowed = Borrowed::find(&site)?;
        let mut secrets = Secrets::default();
        secrets.add_lent(&borrowed.key_files(), passed_on(&site), &site.users_tree);
        site.secrets = secrets;
        let scratch = Scratch::new(site.jobs.join("checks"), borrowed)?;
        let mut bare = Confinement::new(&site);
        bare.policy.set(&cache, Access::Write);
        bare.set("GOCACHE", cache.join("go"));
        bare.set("GRADLE_USER_HOME", cache.join("gradle"));
        Ok(Self {
            folder: scratch.root().to_owned(),
            scratch,
            confinement: bare.clone(),
            bare,
            withheld: Withheld::at(&site),
            dependencies: Dependencies::default(),
            services: Services::default(),
            entered: None,
            site,
        })
    }

    /// Forgets all that earlier checks left behind.
    pub(crate) fn start_afresh(&mut self) -> Result<()> {
        self.scratch.clear()?;
        self.dependencies.provide_again();
        Ok(())
    }

    /// Takes another `env`, `setup` and `services`. Gives the settings as they were.
    pub(crate) fn configure(&mut self, settings: ProjectSettings) -> Result<ProjectSettings> {
        self.services = Services::default();
        self.start_afresh()?;
        Ok(std::mem::replace(&mut self.site.settings, settings))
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
            self.confinement = self.configured();
            self.dependencies.provide(
                &self.site,
                tree,
                &self.folder,
                &self.bare,
                &mut self.confinement,
            )?;
        }
        Ok(())
    }

    /// The bare rules, with the copy and with what the project's settings give each check.
    fn configured(&self) -> Confinement {
        let settings = &self.site.settings;
        let mut confinement = self.bare.clone();
        let policy = &mut confinement.policy;
        policy.set(self.scratch.root(), Access::Write);
        policy.set(&self.site.jobs.join(PREPARED), Access::Read);
        policy.host_ports.clone_from(&settings.host_ports);
        policy.root_appears_as_nobody = !settings.services.is_empty();
        for (name, value) in &settings.env {
            confinement.export(name, value);
        }
        for (name, value) in passed_on(&self.site) {
            confinement.set(name, value);
        }
        confinement
    }

    pub(crate) fn place(&self) -> Place<'_> {
        Place {
            backend: self.site.sandbox.backend,
            stop: &self.site.stop,
            confinement: &self.confinement,
            folder: &self.folder,
        }
    }

    /// Runs in the tree last entered.
    pub(crate) fn run(&mut self, script: &str, time: Duration) -> Result<Outcome> {
        let outcome = self.run_unmasked(script, time)?;
        Ok(self.site.masked(outcome))
    }

    /// A verdict rests on what was really printed. The caller masks what it keeps of that.
    pub(crate) fn run_unmasked(&mut self, script: &str, time: Duration) -> Result<Outcome> {
        self.scratch.touch();
        let outcome = self.place().check(script, time, &self.withheld)?;
        if outcome.ending == Ending::TooMuchDisk {
            self.give_space_back()?;
        }
        Ok(outcome)
    }

    /// As `run`, for a script that runs the project's code.
    pub(crate) fn run_with_services(&mut self, script: &str, time: Duration) -> Result<Outcome> {
        let outcome = self.run_unmasked_with_services(script, time)?;
        Ok(self.site.masked(outcome))
    }

    pub(crate) fn run_unmasked_with_services(
        &mut self,
        script: &str,
        time: Duration,
    ) -> Result<Outcome> {
        let services = self.services()?.clone();
        services.around(script, time, &mut |script, time| {
            self.run_unmasked(script, time)
        })
    }

    pub(crate) fn runs_setup_with_services(&self) -> bool {
        self.services.has_setup
    }

    /// Removes all that jobs have written.
    fn give_space_back(&mut self) -> Result<()> {
        empty_folder(&self.site.temporary())?;
        empty_folder(&self.site.jobs.join(CONVERSATIONS))?;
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

/// The user's variables that `pass_env` lists.
fn passed_on(site: &Site) -> impl Iterator<Item = (&str, &str)> {
    let names = site.settings.pass_env.iter();
    names.filter_map(|name| Some((name.as_str(), site.environment.variable(name)?)))
}
