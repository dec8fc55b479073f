//! A project's dependencies: the checkout's own, read-only, or else installed by the harness.
//!
//! An install reads the user's own files, as they are. Only plain names and versions come from a candidate.

mod cargo;
mod go;
mod gradle;
mod install;
mod node;
mod python;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use git2::Oid;
use ralph_sandbox::{Access, Ending};

use super::confine::Confinement;
use super::site::Site;
use crate::code::python_packages;
use crate::workspace::Snapshot;
use crate::{Error, Result};
pub(super) use node::NPM_LOCK;

const MANIFESTS: [&str; 5] = [
    "package.json",
    "Cargo.toml",
    "Cargo.lock",
    "go.mod",
    "go.sum",
];

#[derive(Default)]
pub(crate) struct Dependencies {
    /// The manifests that were last provided for.
    manifests: Option<Vec<Option<Oid>>>,
    has_node_modules: bool,
    /// Where Ralph installed the packages of that `package.json`, if it did.
    node_folder: Option<PathBuf>,
    /// The folders of the installs that failed. None is tried twice.
    failed: HashSet<PathBuf>,
}

struct Provider<'a> {
    site: &'a Site,
    tree: &'a Snapshot,
    /// The project's folder in the copy.
    folder: &'a Path,
    store: PathBuf,
    /// What checks get.
    confinement: &'a mut Confinement,
    /// What an install gets: nothing that the project or the model has a say in.
    installer: Confinement,
    known: &'a mut Dependencies,
}

fn manifests(tree: &Snapshot) -> Vec<Option<Oid>> {
    MANIFESTS
        .iter()
        .chain(&python_packages::MANIFESTS)
        .map(|path| tree.entry(path).map(|entry| entry.id))
        .collect()
}

impl Dependencies {
    pub(crate) fn are_stale(&self, tree: &Snapshot, folder: &Path) -> bool {
        self.manifests != Some(manifests(tree))
            || self.has_node_modules && !folder.join("node_modules").is_dir()
    }

    pub(crate) fn provide_again(&mut self) {
        self.manifests = None;
    }

    pub(crate) fn installed_node_folder(&self) -> Option<&Path> {
        self.node_folder.as_deref()
    }

    /// Gives `confinement` what `tree` needs. It is laid out in `folder`.
    pub(crate) fn provide(
        &mut self,
        site: &Site,
        tree: &Snapshot,
        folder: &Path,
        bare: &Confinement,
        confinement: &mut Confinement,
    ) -> Result<()> {
        let store = site.folder.join("dependencies");
        std::fs::create_dir_all(&store).map_err(Error::at(&store))?;
        confinement.policy.set(&store, Access::Read);
        let mut provider = Provider {
            site,
            tree,
            folder,
            store,
            confinement,
            installer: bare.clone(),
            known: self,
        };
        provider.python()?;
        provider.node()?;
        provider.cargo()?;
        provider.go()?;
        provider.gradle();
        self.manifests = Some(manifests(tree));
        Ok(())
    }
}

impl Provider<'_> {
    /// Runs `script` as a check would run.
    fn succeeds(&self, script: &str) -> Result<bool> {
        let time = self.site.settings.test_time;
        let outcome = self.site.run(self.confinement, self.folder, script, time)?;
        Ok(outcome.ending == Ending::Exited(0))
    }

    /// For a tool whose download cache `variable` names. If the user's cache lacks something, checks get one of the
    /// run's own. Gives that cache if it lacks something too.
    fn cache_to_fill(&mut self, variable: &str, offline: &str) -> Result<Option<PathBuf>> {
        if self.succeeds(offline)? {
            return Ok(None);
        }
        let own = self.store.join(variable.to_lowercase());
        std::fs::create_dir_all(&own)?;
        if let Some(users) = self.confinement.value(variable) {
            // It may name a mirror.
            let _ = std::fs::copy(
                Path::new(users).join("config.toml"),
                own.join("config.toml"),
            );
        }
        self.confinement.set(variable, &own);
        Ok((!self.succeeds(offline)?).then_some(own))
    }
}
