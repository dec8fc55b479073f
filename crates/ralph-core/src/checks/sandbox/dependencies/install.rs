//! The only job that has a network. It runs a package manager, and no code of a project or a package.

use std::fs;
use std::path::{Path, PathBuf};

use ralph_sandbox::{Access, Ending, Network};

use super::Provider;
use crate::Result;
use crate::checks::sandbox::borrowed::Borrowed;
use crate::checks::sandbox::confine::Confinement;
use crate::checks::sandbox::scratch::{Scratch, empty_folder, remove_folder};
use crate::text::{clip, fingerprint, holds_any, regex};
use crate::workspace::Snapshot;

/// In the home folder. They name registries and may hold tokens, so no other job gets them.
const REGISTRY_FILES: [&str; 9] = [
    ".npmrc",
    ".yarnrc",
    ".yarnrc.yml",
    ".netrc",
    ".config/pip/pip.conf",
    ".pip/pip.conf",
    "Library/Application Support/pip/pip.conf",
    ".config/uv/uv.toml",
    ".config/go/env",
];
const REGISTRY_VARIABLES: [&str; 9] = [
    "pip_",
    "uv_",
    "npm_config_",
    "npm_token",
    "cargo_http",
    "cargo_registr",
    "goproxy",
    "gosumdb",
    "goprivate",
];
/// Is in an install's folder once that is whole.
const FINISHED: &str = ".installed";
/// For one manifest, beside the one that is being made.
const KEPT_INSTALLS: usize = 2;

pub(super) struct Install<'a> {
    pub manifest: &'a str,
    /// What the user can run in the checkout, if this does not work.
    pub by_hand: &'a str,
    /// As the log shows it.
    pub tool: &'a str,
    pub script: &'a str,
    /// Files for the job's temporary folder, each with its name.
    pub helpers: &'a [(&'a str, &'a str)],
}

impl Provider<'_> {
    /// Tells the user why nothing was installed, and what to run. The checks will show what is missing.
    pub(super) fn refuse(&self, manifest: &str, reason: &str, by_hand: &str) {
        self.site.events.warn_once(format!(
            "the dependencies in {manifest} were not installed: {reason}\nTo install them yourself, run this in your checkout: {by_hand}"
        ));
    }

    /// The folder of the install that `key` describes. `fill` makes it, unless that was done before.
    pub(super) fn installed_once(
        &mut self,
        manifest: &str,
        key: &str,
        fill: impl FnOnce(&Self, &Path) -> Result<bool>,
    ) -> Result<Option<PathBuf>> {
        // A package manager would take a folder with a manifest's own name for that file.
        let all = self.store.join(manifest.replace(['/', '.', ' '], "-"));
        let folder = all.join(fingerprint(key));
        if self.known.failed.contains(&folder) {
            return Ok(None);
        }
        if !folder.join(FINISHED).exists() {
            forget_old_installs(&all)?;
            empty_folder(&folder)?;
            if !fill(self, &folder)? {
                remove_folder(&folder)?;
                self.known.failed.insert(folder);
                return Ok(None);
            }
        }
        // Its time says when the install was last used.
        fs::write(folder.join(FINISHED), manifest)?;
        Ok(Some(folder))
    }

    /// Runs `install` in a copy of `tree`.
    pub(super) fn install_in_a_copy(&self, tree: &Snapshot, install: &Install) -> Result<bool> {
        let root = self.store.join("copy");
        if self.site.settings.install {
            Scratch::new(root.clone(), Borrowed::default())?.reset(tree)?;
        }
        let has_worked = self.install(&root.join(tree.prefix()), install);
        remove_folder(&root)?;
        has_worked
    }

    /// False if it did not work, which the user is told.
    pub(super) fn install(&self, folder: &Path, install: &Install) -> Result<bool> {
        let site = self.site;
        if !site.settings.install {
            self.refuse(install.manifest, "installs are off.", install.by_hand);
            return Ok(false);
        }
        // A check may have left a settings file there.
        empty_folder(&site.temporary())?;
        for name in REGISTRY_FILES {
            let copy = site.temporary().join(name);
            copy.parent().map(fs::create_dir_all).transpose()?;
            let _ = fs::copy(site.environment.home.join(name), &copy);
        }
        for (name, text) in install.helpers {
            fs::write(site.temporary().join(name), text)?;
        }
        site.events.note(format!(
            "Installing the dependencies in {} with {}",
            install.manifest, install.tool
        ));
        let open = self.with_a_network();
        let outcome = site.run(&open, folder, install.script, site.settings.test_time);
        empty_folder(&site.temporary())?;
        let outcome = outcome?;
        if outcome.ending != Ending::Exited(0) {
            let output = regex!(r"://[^/\s@]+@").replace_all(&outcome.output, "://");
            let reason = format!(
                "{} failed ({}).\n{}",
                install.tool,
                outcome.ending,
                clip(output.trim(), 1200)
            );
            self.refuse(install.manifest, &reason, install.by_hand);
        }
        Ok(outcome.ending == Ending::Exited(0))
    }

    fn with_a_network(&self) -> Confinement {
        let mut open = self.installer.clone();
        open.policy.network = Network::Open;
        open.policy.set(&self.store, Access::Write);
        open.unset("CARGO_NET_OFFLINE");
        open.unset("GOPROXY");
        let variables = self.site.environment.variables.iter();
        for (name, value) in variables.filter(|(name, _)| is_for_registries(name)) {
            open.set(name, value);
            let path = Path::new(value);
            if path.is_absolute() && path.is_file() {
                open.policy.set(path, Access::Read);
            }
        }
        open
    }
}

fn is_for_registries(variable: &str) -> bool {
    let name = variable.to_lowercase();
    REGISTRY_VARIABLES
        .iter()
        .any(|start| name.starts_with(start))
        || holds_any(&name, &["_proxy", "ssl_cert", "ca_bundle", "ca_certs"])
}

fn forget_old_installs(all: &Path) -> Result<()> {
    let entries = all.read_dir().into_iter().flatten().flatten();
    let mut folders = Vec::from_iter(entries.map(|entry| entry.path()));
    folders.sort_by_cached_key(|folder| {
        let used = folder.join(FINISHED).metadata();
        std::cmp::Reverse(used.and_then(|found| found.modified()).ok())
    });
    let mut old = folders.iter().skip(KEPT_INSTALLS);
    old.try_for_each(|folder| remove_folder(folder))
}
