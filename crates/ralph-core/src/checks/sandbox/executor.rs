//! Runs scripts on a tree, in the sandbox.
//! Each script is either Ralph's own, or a command of the model's that the guard has approved.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use ralph_sandbox::{Access, Ending, Outcome};

use super::base_rules::base_confinement;
use super::borrowed::BorrowedFiles;
use super::confine::Confinement;
use super::dependencies::Dependencies;
use super::folders::empty_folder;
use super::own_files::CONVERSATIONS_FOLDER;
use super::runner::JobRunner;
use super::scratch::Scratch;
use super::services::{self, PREPARED_FOLDER, Services};
use super::site::Site;
use super::withheld::Withheld;
use crate::code::secrets::Secrets;
use crate::workspace::Snapshot;
use crate::{Error, ProjectSettings, Result};

/// The subfolder of the run's folder in which build tools keep their caches.
const CACHE_FOLDER: &str = "cache";
const MAX_COLLECTED_BYTES: u64 = 64 << 20;

/// A caller first enters a tree, which writes it into the scratch copy, and then runs scripts there.
pub(crate) struct Executor {
    pub site: Site,
    pub scratch: Scratch,
    /// The rules before the project's settings and dependencies are added.
    base_confinement: Confinement,
    /// The rules for a job in the entered tree.
    pub confinement: Confinement,
    pub withheld: Withheld,
    pub(super) dependencies: Dependencies,
    services: Services,
    entered_tree: Option<Snapshot>,
    /// The project's folder in the scratch copy.
    pub folder: PathBuf,
}

impl Executor {
    pub(crate) fn new(mut site: Site) -> Result<Self> {
        let cache = site.folder.join(CACHE_FOLDER);
        std::fs::create_dir_all(&cache).map_err(Error::at_path(&cache))?;
        empty_folder(&site.temporary_folder())?;
        empty_folder(&site.jobs.join(CONVERSATIONS_FOLDER))?;

        let borrowed = BorrowedFiles::find(&site)?;
        let mut secrets = Secrets::default();
        secrets.add_external(
            &borrowed.secret_files(),
            passed_variables(&site),
            &site.users_tree,
        );
        site.secrets = secrets;
        let scratch = Scratch::new(site.jobs.join("checks"), borrowed)?;

        let mut confinement = base_confinement(&site);
        confinement.policy.set(&cache, Access::Write);
        confinement.set("GOCACHE", cache.join("go"));
        confinement.set("GRADLE_USER_HOME", cache.join("gradle"));
        Ok(Self {
            folder: scratch.root().to_owned(),
            scratch,
            base_confinement: confinement.clone(),
            confinement,
            withheld: Withheld::new(&site),
            dependencies: Dependencies::default(),
            services: Services::default(),
            entered_tree: None,
            site,
        })
    }

    /// Empties the scratch copy, so that nothing of an earlier job is left in it.
    pub(crate) fn clear_scratch(&mut self) -> Result<()> {
        self.scratch.clear()?;
        self.dependencies.mark_stale();
        Ok(())
    }

    /// Switches to `settings`, which may have another `env`, `setup` and `services`. Returns the old settings.
    pub(crate) fn replace_settings(
        &mut self,
        settings: ProjectSettings,
    ) -> Result<ProjectSettings> {
        self.services = Services::default();
        self.clear_scratch()?;
        Ok(std::mem::replace(&mut self.site.settings, settings))
    }

    /// Writes `tree` into the scratch copy, provides its dependencies, and empties the temporary folder.
    pub(crate) fn enter(&mut self, tree: &Snapshot) -> Result<()> {
        self.scratch.reset(tree)?;
        self.entered_tree = Some(tree.clone());
        empty_folder(&self.site.temporary_folder())?;
        // Collecting the components removes the `/` at the end of the prefix.
        let folder = self.scratch.root().join(tree.prefix());
        self.folder = folder.components().collect();
        if self.dependencies.are_stale(tree, &self.folder) {
            self.confinement = self.confinement_with_settings();
            self.dependencies.provide(
                &self.site,
                tree,
                &self.folder,
                &self.base_confinement,
                &mut self.confinement,
            )?;
        }
        Ok(())
    }

    /// The base rules, plus the scratch copy and what the project's settings give each job.
    fn confinement_with_settings(&self) -> Confinement {
        let settings = &self.site.settings;
        let mut confinement = self.base_confinement.clone();
        let policy = &mut confinement.policy;
        policy.set(self.scratch.root(), Access::Write);
        policy.set(&self.site.jobs.join(PREPARED_FOLDER), Access::Read);
        policy.host_ports.clone_from(&settings.host_ports);
        policy.root_appears_as_nobody = !settings.services.is_empty();
        for (name, value) in &settings.env {
            confinement.export(name, value);
        }
        for (name, value) in passed_variables(&self.site) {
            confinement.set(name, value);
        }
        confinement
    }

    /// What runs a job in the entered tree.
    pub(crate) fn job_runner(&self) -> JobRunner<'_> {
        JobRunner {
            backend: self.site.sandbox.backend,
            stop: &self.site.stop,
            confinement: &self.confinement,
            folder: &self.folder,
        }
    }

    /// Runs `script` in the entered tree, and masks secrets in its output.
    pub(crate) fn run(&mut self, script: &str, time: Duration) -> Result<Outcome> {
        let outcome = self.run_unmasked(script, time)?;
        Ok(self.site.mask_output(outcome))
    }

    /// For a check whose result depends on the exact output. The caller must mask whatever it shows or stores.
    pub(crate) fn run_unmasked(&mut self, script: &str, time: Duration) -> Result<Outcome> {
        self.scratch.record_job();
        let outcome = self
            .job_runner()
            .run_with_hint(script, time, &self.withheld)?;
        if outcome.ending == Ending::TooMuchDisk {
            self.free_disk_space()?;
        }
        Ok(outcome)
    }

    /// Runs a script that runs the project's code, and so needs the project's services. The output is masked.
    pub(crate) fn run_with_services(&mut self, script: &str, time: Duration) -> Result<Outcome> {
        let outcome = self.run_unmasked_with_services(script, time)?;
        Ok(self.site.mask_output(outcome))
    }

    pub(crate) fn run_unmasked_with_services(
        &mut self,
        script: &str,
        time: Duration,
    ) -> Result<Outcome> {
        let services = self.services()?.clone();
        services.run_beside(script, time, &mut |script, time| {
            self.run_unmasked(script, time)
        })
    }

    /// Whether the project's `setup` command runs after each start of the services.
    pub(crate) fn runs_setup_with_services(&self) -> bool {
        self.services.has_setup
    }

    /// Removes everything that jobs have written, and enters the tree again.
    fn free_disk_space(&mut self) -> Result<()> {
        empty_folder(&self.site.temporary_folder())?;
        empty_folder(&self.site.jobs.join(CONVERSATIONS_FOLDER))?;
        empty_folder(&self.site.folder.join(CACHE_FOLDER))?;
        self.clear_scratch()?;
        if let Some(tree) = self.entered_tree.take() {
            self.enter(&tree)?;
        }
        Ok(())
    }

    /// Reads the file `name` that a job left in its temporary folder. A link is refused: it could lead anywhere.
    pub(crate) fn read_temporary_file(&self, name: &str) -> Option<Vec<u8>> {
        let path = self.site.temporary_folder().join(name);
        let metadata = path.symlink_metadata().ok()?;
        if !metadata.is_file() || metadata.len() >= MAX_COLLECTED_BYTES {
            return None;
        }
        std::fs::read(path).ok()
    }

    /// The project's services. The first call prepares them and starts them once in the entered tree.
    /// It fails if one does not come up.
    pub(crate) fn services(&mut self) -> Result<&mut Services> {
        if self.services.is_empty()
            && !self.site.settings.services.is_empty()
            && let Some(tree) = self.entered_tree.clone()
        {
            self.prepare_services()?;
            self.services = self.start_services_on_trial(&tree)?;
            self.enter(&tree)?;
        }
        Ok(&mut self.services)
    }

    /// Runs each service's `prepare` command, and keeps the folder that the command fills.
    fn prepare_services(&mut self) -> Result<()> {
        let prepared = self.site.jobs.join(PREPARED_FOLDER);
        empty_folder(&prepared)?;
        self.confinement.policy.set(&prepared, Access::Read);
        for (number, service) in self.site.settings.services.clone().iter().enumerate() {
            let Some(script) = services::prepare_script(number, service) else {
                continue;
            };
            let outcome = self.run(&script, self.site.settings.test_time)?;
            services::require_success(&outcome)?;
            let filled = self
                .site
                .temporary_folder()
                .join(format!("service-{number}"));
            // The job may have replaced the folder with a link. A rename does not follow it.
            std::fs::rename(&filled, prepared.join(number.to_string()))
                .map_err(Error::at_path(&filled))?;
        }
        Ok(())
    }

    /// Starts the services with an empty script, to learn how long they take and which files they make.
    fn start_services_on_trial(&mut self, tree: &Snapshot) -> Result<Services> {
        let mut services = Services::new(&self.site);
        let time = self.site.settings.test_time;
        let began = Instant::now();
        let outcome =
            services.run_beside("true", time, &mut |script, time| self.run(script, time))?;
        services::require_success(&outcome)?;
        let took = began.elapsed();
        services.record_trial(took, self.scratch.read_changes(tree)?, tree);
        Ok(services)
    }
}

/// The user's variables that the setting `pass_env` lists, with their values.
fn passed_variables(site: &Site) -> impl Iterator<Item = (&str, &str)> {
    let names = site.settings.pass_env.iter();
    names.filter_map(|name| Some((name.as_str(), site.environment.variable(name)?)))
}
