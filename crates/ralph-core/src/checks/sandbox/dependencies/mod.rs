//! Gives checks the packages that a project depends on.
//!
//! Packages that the user has installed are lent read-only. Ralph installs the rest in the run's own folder.
//! An install has network access, so it reads only the user's version of each manifest. From a candidate it takes
//! only plain package names and versions.
//!
//! Each package manager has a file that adds one `provide_*` method to `Provider`.

mod cargo;
mod go;
mod gradle;
mod install;
mod node;
mod package_json;
mod python;

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use git2::Oid;
use ralph_sandbox::Access;

use super::confine::Confinement;
use super::site::Site;
use crate::code::python_packages;
use crate::workspace::Snapshot;
use crate::{Error, Result};
pub(super) use node::NPM_LOCK;

/// When one of these files or a Python manifest changes, the dependencies are provided again.
const MANIFESTS: [&str; 5] = [
    "package.json",
    "Cargo.toml",
    "Cargo.lock",
    "go.mod",
    "go.sum",
];

/// What has been provided so far in a run.
#[derive(Default)]
pub(crate) struct Dependencies {
    /// The blob of each manifest when the dependencies were last provided.
    manifest_blobs: Option<Vec<Option<Oid>>>,
    /// Whether Ralph has made a `node_modules` in the scratch copy.
    has_node_modules: bool,
    /// The folder in which Ralph installed the current `package.json`, if it did.
    node_folder: Option<PathBuf>,
    /// The folders of the installs that failed. They are not tried again.
    failed_installs: HashSet<PathBuf>,
}

impl Dependencies {
    /// Whether `tree`, which is checked out in `folder`, needs its dependencies provided again.
    pub(crate) fn are_stale(&self, tree: &Snapshot, folder: &Path) -> bool {
        let has_lost_node_modules = self.has_node_modules && !folder.join("node_modules").is_dir();
        has_lost_node_modules || self.manifest_blobs != Some(manifest_blobs(tree))
    }

    pub(crate) fn mark_stale(&mut self) {
        self.manifest_blobs = None;
    }

    pub(crate) fn installed_node_folder(&self) -> Option<&Path> {
        self.node_folder.as_deref()
    }

    /// Adds to `confinement` the packages that `tree` needs. `tree` is checked out in `folder`.
    /// Installs run under `base_confinement`.
    pub(crate) fn provide(
        &mut self,
        site: &Site,
        tree: &Snapshot,
        folder: &Path,
        base_confinement: &Confinement,
        confinement: &mut Confinement,
    ) -> Result<()> {
        let store = site.folder.join("dependencies");
        fs::create_dir_all(&store).map_err(Error::at_path(&store))?;
        confinement.policy.set(&store, Access::Read);
        let mut provider = Provider {
            site,
            tree,
            folder,
            store,
            confinement,
            install_confinement: base_confinement.clone(),
            state: self,
        };
        provider.provide_python()?;
        provider.provide_node()?;
        provider.provide_cargo()?;
        provider.provide_go()?;
        provider.provide_gradle();
        self.manifest_blobs = Some(manifest_blobs(tree));
        Ok(())
    }
}

fn manifest_blobs(tree: &Snapshot) -> Vec<Option<Oid>> {
    MANIFESTS
        .iter()
        .chain(&python_packages::MANIFESTS)
        .map(|path| tree.entry(path).map(|entry| entry.id))
        .collect()
}

/// Provides the dependencies of one tree.
struct Provider<'a> {
    site: &'a Site,
    /// The tree to be checked. The model may have written its manifests.
    tree: &'a Snapshot,
    /// The project's folder in the scratch copy.
    folder: &'a Path,
    /// Where Ralph installs packages. Checks can read it, and only installs can write it.
    store: PathBuf,
    /// The rules for checks.
    confinement: &'a mut Confinement,
    /// The rules for installs. Neither the project's settings nor the model can influence them.
    install_confinement: Confinement,
    state: &'a mut Dependencies,
}

impl Provider<'_> {
    /// Whether `script` succeeds under the rules for checks.
    fn succeeds_as_check(&self, script: &str) -> Result<bool> {
        let time = self.site.settings.test_time;
        let outcome = self.site.run(self.confinement, self.folder, script, time)?;
        Ok(outcome.ending.is_success())
    }

    /// Chooses the download cache for a tool that finds its cache through `variable`.
    /// `offline_fetch` is a command that succeeds if the cache has every package.
    ///
    /// Checks use the user's cache if that is complete, and otherwise a cache of the run's own.
    /// Returns the run's cache if the caller must download into it.
    fn cache_to_fill(&mut self, variable: &str, offline_fetch: &str) -> Result<Option<PathBuf>> {
        if self.succeeds_as_check(offline_fetch)? {
            return Ok(None);
        }
        let run_cache = self.store.join(variable.to_lowercase());
        fs::create_dir_all(&run_cache)?;
        if let Some(users_cache) = self.confinement.value(variable) {
            // Cargo's settings may name a mirror.
            let settings = Path::new(users_cache).join("config.toml");
            let _ = fs::copy(settings, run_cache.join("config.toml"));
        }
        self.confinement.set(variable, &run_cache);
        if self.succeeds_as_check(offline_fetch)? {
            return Ok(None);
        }
        Ok(Some(run_cache))
    }
}
