//! Runs a package manager. This is the only kind of job with network access, so it runs no code of the project or
//! of a package.

use std::cmp::Reverse;
use std::fs;
use std::path::{Path, PathBuf};

use ralph_sandbox::{Access, Network, Outcome};

use super::Provider;
use crate::Result;
use crate::checks::sandbox::borrowed::BorrowedFiles;
use crate::checks::sandbox::confine::Confinement;
use crate::checks::sandbox::folders::{empty_folder, entries_in, remove_folder};
use crate::checks::sandbox::scratch::Scratch;
use crate::text::{clip_middle, contains_any, fingerprint, one_line, regex};
use crate::workspace::Snapshot;

/// Files in the home folder that name registries. They may hold tokens, so only installs get them.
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
/// The lower-case prefixes of the variables that configure registries.
const REGISTRY_VARIABLE_PREFIXES: [&str; 9] = [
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
/// Parts of the names of the variables that configure proxies and certificates.
const NETWORK_VARIABLE_PARTS: [&str; 4] = ["_proxy", "ssl_cert", "ca_bundle", "ca_certs"];
/// This file marks an install's folder as complete. Its modification time is when the install was last used.
const COMPLETE_MARKER: &str = ".installed";
/// How many older installs of one manifest are kept when a new one is made.
const KEPT_INSTALLS: usize = 2;

/// One run of a package manager.
pub(super) struct Install<'a> {
    /// What is being installed, as messages name it.
    pub manifest: &'a str,
    /// The package manager, as messages name it.
    pub tool: &'a str,
    /// What the user can run in the checkout if this install fails.
    pub manual_command: &'a str,
    pub script: &'a str,
    pub helper_files: &'a [HelperFile<'a>],
}

/// A file that an install's script finds in `$TMPDIR`.
pub(super) struct HelperFile<'a> {
    pub name: &'a str,
    pub text: &'a str,
}

impl Provider<'_> {
    /// Tells the user why nothing was installed, and what to run. The run goes on, and checks show what is missing.
    pub(super) fn warn_not_installed(&self, manifest: &str, reason: &str, manual_command: &str) {
        self.site.events.warn_once(format!(
            "the dependencies in {manifest} were not installed: {reason}\nTo install them yourself, run this in your checkout: {manual_command}"
        ));
    }

    /// Warns that the model has asked for `package` from a source of its own choice.
    pub(super) fn warn_not_plain(&self, manifest: &str, package: &str, manual_command: &str) {
        let reason = format!(
            "`{}` is more than a name and a version. The model may add only packages from your registry.",
            one_line(package, 80)
        );
        self.warn_not_installed(manifest, &reason, manual_command);
    }

    /// Returns the folder of the install that `key` identifies, or `None` if that install has failed.
    /// The first time, `try_fill` is called to fill the folder. It returns whether it succeeded.
    pub(super) fn cached_install(
        &mut self,
        manifest: &str,
        key: &str,
        try_fill: impl FnOnce(&Self, &Path) -> Result<bool>,
    ) -> Result<Option<PathBuf>> {
        // A package manager would mistake a folder named `package.json` for that file.
        let installs = self.store.join(manifest.replace(['/', '.', ' '], "-"));
        let folder = installs.join(fingerprint(key));
        if self.state.failed_installs.contains(&folder) {
            return Ok(None);
        }
        if !folder.join(COMPLETE_MARKER).exists() {
            remove_old_installs(&installs)?;
            empty_folder(&folder)?;
            if !try_fill(self, &folder)? {
                remove_folder(&folder)?;
                self.state.failed_installs.insert(folder);
                return Ok(None);
            }
        }
        fs::write(folder.join(COMPLETE_MARKER), manifest)?;
        Ok(Some(folder))
    }

    /// Runs `install` in a temporary copy of `tree`. Returns whether it succeeded.
    pub(super) fn try_install_in_copy(&self, tree: &Snapshot, install: &Install) -> Result<bool> {
        let root = self.store.join("copy");
        if self.site.settings.install {
            Scratch::new(root.clone(), BorrowedFiles::default())?.reset(tree)?;
        }
        let result = self.try_install(&root.join(tree.prefix()), install);
        remove_folder(&root)?;
        result
    }

    /// Runs `install` in `folder`. Returns whether it succeeded. If it did not, the user gets a warning.
    pub(super) fn try_install(&self, folder: &Path, install: &Install) -> Result<bool> {
        let site = self.site;
        if !site.settings.install {
            self.warn_not_installed(
                install.manifest,
                "installs are off.",
                install.manual_command,
            );
            return Ok(false);
        }
        self.fill_temporary_folder(install)?;
        site.events.note(format!(
            "Installing the dependencies in {} with {}",
            install.manifest, install.tool
        ));
        let confinement = self.confinement_with_network();
        let outcome = site.run(
            &confinement,
            folder,
            install.script,
            site.settings.test_time,
        );
        // The copies of the registry files must be gone before any check runs.
        empty_folder(&site.temporary_folder())?;
        let outcome = outcome?;
        if !outcome.ending.is_success() {
            let reason = describe_failure(install.tool, &outcome);
            self.warn_not_installed(install.manifest, &reason, install.manual_command);
        }
        Ok(outcome.ending.is_success())
    }

    /// The temporary folder is the install's home folder. It gets the user's registry files and the helper files.
    fn fill_temporary_folder(&self, install: &Install) -> Result<()> {
        let temporary = self.site.temporary_folder();
        // A check may have planted a settings file there.
        empty_folder(&temporary)?;
        for name in REGISTRY_FILES {
            let copy = temporary.join(name);
            if let Some(parent) = copy.parent() {
                fs::create_dir_all(parent)?;
            }
            let _ = fs::copy(self.site.environment.home.join(name), &copy);
        }
        for file in install.helper_files {
            fs::write(temporary.join(file.name), file.text)?;
        }
        Ok(())
    }

    fn confinement_with_network(&self) -> Confinement {
        let mut confinement = self.install_confinement.clone();
        confinement.policy.network = Network::Open;
        confinement.policy.set(&self.store, Access::Write);
        confinement.unset("CARGO_NET_OFFLINE");
        confinement.unset("GOPROXY");
        for (name, value) in &self.site.environment.variables {
            if !is_needed_by_installs(name) {
                continue;
            }
            confinement.set(name, value);
            // The value may name a certificate or a settings file.
            let path = Path::new(value);
            if path.is_absolute() && path.is_file() {
                confinement.policy.set(path, Access::Read);
            }
        }
        confinement
    }
}

fn is_needed_by_installs(variable: &str) -> bool {
    let name = variable.to_lowercase();
    let mut prefixes = REGISTRY_VARIABLE_PREFIXES.iter();
    prefixes.any(|prefix| name.starts_with(prefix)) || contains_any(&name, &NETWORK_VARIABLE_PARTS)
}

/// The `user:password@` of each address in the output is left out.
fn describe_failure(tool: &str, outcome: &Outcome) -> String {
    let output = regex!(r"://[^/\s@]+@").replace_all(&outcome.output, "://");
    let output = clip_middle(output.trim(), 1200);
    format!("{tool} failed ({}).\n{output}", outcome.ending)
}

/// Removes the installs in the folder `installs`, except for the most recently used.
fn remove_old_installs(installs: &Path) -> Result<()> {
    let mut folders = Vec::from_iter(entries_in(installs).map(|entry| entry.path()));
    folders.sort_by_cached_key(|folder| {
        let marker = folder.join(COMPLETE_MARKER).metadata();
        Reverse(marker.and_then(|metadata| metadata.modified()).ok())
    });
    for folder in folders.iter().skip(KEPT_INSTALLS) {
        remove_folder(folder)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_install_gets_only_the_variables_for_registries_and_proxies() {
        let table = [
            ("PIP_INDEX_URL", true),
            ("npm_config_registry", true),
            ("CARGO_REGISTRIES_OWN_TOKEN", true),
            ("HTTPS_PROXY", true),
            ("NODE_EXTRA_CA_CERTS", true),
            ("DATABASE_URL", false),
            ("GITHUB_TOKEN", false),
        ];
        for (name, expected) in table {
            assert_eq!(is_needed_by_installs(name), expected, "{name}");
        }
    }

    #[test]
    fn a_failure_is_shown_without_the_registrys_password() {
        let outcome = Outcome {
            ending: ralph_sandbox::Ending::Exited(1),
            output: "401 from https://me:made-up@host.example/a\n".to_owned(),
        };
        let expected = "pip failed (exit 1).\n401 from https://host.example/a";
        assert_eq!(describe_failure("pip", &outcome), expected);
    }
}
