//! Node: checks use the checkout's `node_modules`. If that lacks a package, Ralph runs npm, pnpm or Yarn.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use ralph_sandbox::Access;
use serde_json::Value;

use super::Provider;
use super::install::{HelperFile, Install};
use super::package_json::{self, MANIFEST};
use crate::checks::sandbox::folders::empty_folder;
use crate::text::one_line;
use crate::{Error, Result};

pub(crate) const NPM_LOCK: &str = "package-lock.json";
const LOCK_FILES: [&str; 4] = [
    NPM_LOCK,
    "npm-shrinkwrap.json",
    "pnpm-lock.yaml",
    "yarn.lock",
];
/// These files name registries. They are read from the checkout, since one with a token is often not committed.
const SETTINGS_FILES: [&str; 3] = [".npmrc", ".yarnrc", ".yarnrc.yml"];
/// Node loads this file before the package manager. It forbids every program but git.
const SCRIPT_GUARD: HelperFile = HelperFile {
    name: "guard.cjs",
    text: include_str!("node_without_scripts.cjs"),
};
/// The subfolder of an install in which the package manager runs. Its name is fixed, because a lock file takes
/// its folder's name if the manifest has none.
const PROJECT_FOLDER: &str = "node";

struct PackageManager {
    name: &'static str,
    /// The options of its `install` command.
    options: &'static str,
}

const NPM: PackageManager = PackageManager {
    name: "npm",
    options: "--ignore-scripts --omit-lockfile-registry-resolved --no-audit --no-fund",
};
// With `CI` set, pnpm and modern Yarn refuse by default to add a new dependency to the lock file.
const PNPM: PackageManager = PackageManager {
    name: "pnpm",
    options: "--ignore-scripts --ignore-pnpmfile --no-frozen-lockfile",
};
const MODERN_YARN: PackageManager = PackageManager {
    name: "yarn",
    options: "--mode=skip-build --no-immutable",
};
const CLASSIC_YARN: PackageManager = PackageManager {
    name: "yarn",
    options: "--ignore-scripts",
};

impl PackageManager {
    fn manual_command(&self) -> String {
        format!("{} install", self.name)
    }

    fn script(&self) -> String {
        format!(
            "export NODE_OPTIONS=\"--require \\\"$TMPDIR/{}\\\"\" YARN_IGNORE_PATH=1 YARN_NODE_LINKER=node-modules\n{} install {}",
            SCRIPT_GUARD.name, self.name, self.options
        )
    }
}

impl Provider<'_> {
    pub(super) fn provide_node(&mut self) -> Result<()> {
        self.lend_workspace_modules()?;
        let modules = self.find_or_install_modules()?;
        self.state.has_node_modules = false;
        if let Some(modules) = modules
            && !self.tree.has_file_or_folder("node_modules")
        {
            let modules = modules.canonicalize().map_err(Error::at_path(&modules))?;
            self.confinement.policy.set(&modules, Access::Read);
            self.confinement.prepend("PATH", &modules.join(".bin"));
            self.link_packages(&modules, &self.folder.join("node_modules"))?;
            self.state.has_node_modules = true;
        }
        Ok(())
    }

    /// The `node_modules` that checks should use: the checkout's if that has every package, or else a new one.
    fn find_or_install_modules(&mut self) -> Result<Option<PathBuf>> {
        self.state.node_folder = None;
        let manifest = package_json::read(self.tree).unwrap_or_default();
        let required = package_json::required_names(&manifest);
        let in_checkout: Vec<PathBuf> = self
            .site
            .checkout_and_parents()
            .map(|folder| folder.join("node_modules"))
            .filter(|modules| modules.is_dir())
            .collect();
        for modules in &in_checkout {
            if required.iter().all(|name| modules.join(name).exists()) {
                return Ok(Some(modules.clone()));
            }
        }
        if required.is_empty() {
            return Ok(None);
        }
        self.state.node_folder = self.install_node_packages(&manifest)?;
        if let Some(folder) = &self.state.node_folder
            && folder.join("node_modules").is_dir()
        {
            return Ok(Some(folder.join("node_modules")));
        }
        // The install has failed. The checkout's packages may still be enough for the tests.
        Ok(in_checkout.into_iter().next())
    }

    /// Installs the user's packages and those that the `candidate` manifest adds. Returns the install's folder.
    fn install_node_packages(&mut self, candidate: &Value) -> Result<Option<PathBuf>> {
        let users_tree = &self.site.users_tree;
        let manager = self.choose_package_manager();
        let merged = package_json::add_plain_packages(package_json::read(users_tree), candidate);
        for name in &merged.refused {
            self.warn_not_plain(MANIFEST, name, &manager.manual_command());
        }
        if let Some(name) = package_json::find_local_package(&merged.manifest, users_tree) {
            let reason = format!("`{}` is a folder of the project's own.", one_line(name, 80));
            self.warn_not_installed(MANIFEST, &reason, &manager.manual_command());
            return Ok(None);
        }
        let manifest = format!("{:#}\n", merged.manifest);
        let lock_entries = LOCK_FILES.map(|name| users_tree.entry(name));
        let key = format!("{manifest} {lock_entries:?}");
        let installed = self.cached_install(MANIFEST, &key, |provider, folder| {
            provider.try_install_node(&manager, &manifest, &folder.join(PROJECT_FOLDER))
        })?;
        Ok(installed.map(|folder| folder.join(PROJECT_FOLDER)))
    }

    /// Runs `manager` in a new `folder` that holds only `manifest` and the user's lock and settings files.
    fn try_install_node(
        &self,
        manager: &PackageManager,
        manifest: &str,
        folder: &Path,
    ) -> Result<bool> {
        let users_tree = &self.site.users_tree;
        fs::create_dir(folder)?;
        fs::write(folder.join(MANIFEST), manifest)?;
        for name in LOCK_FILES {
            if let Some(entry) = users_tree.entry(name) {
                fs::write(folder.join(name), users_tree.bytes(entry)?)?;
            }
        }
        for name in SETTINGS_FILES {
            let _ = fs::copy(self.site.checkout.join(name), folder.join(name));
        }
        let install = Install {
            manifest: MANIFEST,
            tool: manager.name,
            manual_command: &manager.manual_command(),
            script: &manager.script(),
            helper_files: &[SCRIPT_GUARD],
        };
        let result = self.try_install(folder, &install);
        // The settings may hold a token, and checks can read this folder.
        for name in SETTINGS_FILES {
            let _ = fs::remove_file(folder.join(name));
        }
        result
    }

    /// The package manager whose lock file the user has, if it is installed. Otherwise npm.
    fn choose_package_manager(&self) -> PackageManager {
        let users_tree = &self.site.users_tree;
        let environment = &self.site.environment;
        if users_tree.has("pnpm-lock.yaml") && environment.find_program("pnpm").is_some() {
            return PNPM;
        }
        if !users_tree.has("yarn.lock") || environment.find_program("yarn").is_none() {
            return NPM;
        }
        let lock = users_tree.text("yarn.lock").unwrap_or_default();
        if lock.contains("\n__metadata:") {
            MODERN_YARN
        } else {
            CLASSIC_YARN
        }
    }

    /// In a workspace, each member may have a `node_modules` of its own. pnpm links those to a store at the root.
    fn lend_workspace_modules(&mut self) -> Result<()> {
        for folder in self.site.checkout_and_parents() {
            let modules = folder.join("node_modules");
            self.confinement.policy.set(&modules, Access::Read);
        }
        for path in self.tree.paths() {
            let Some(member) = path.strip_suffix("/package.json") else {
                continue;
            };
            let modules = format!("{member}/node_modules");
            if let Ok(in_checkout) = self.site.checkout.join(&modules).canonicalize()
                && !self.tree.has_file_or_folder(&modules)
            {
                self.confinement.policy.set(&in_checkout, Access::Read);
                self.link_packages(&in_checkout, &self.folder.join(modules))?;
            }
        }
        Ok(())
    }

    /// Fills the folder `to` with a link to each package in `from`.
    /// One link to the whole folder would not do, because tools write their caches in `node_modules`.
    fn link_packages(&self, from: &Path, to: &Path) -> Result<()> {
        empty_folder(to)?;
        for entry in from.read_dir()?.flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let is_scope = name.starts_with('@');
            let is_cache = name.starts_with('.') && name != ".bin";
            if is_scope {
                self.link_packages(&entry.path(), &to.join(name))?;
            } else if !is_cache {
                let package = entry.path().canonicalize().unwrap_or(entry.path());
                let target = self.workspace_member_in_scratch(&package);
                symlink(target.unwrap_or(package), to.join(name))?;
            }
        }
        Ok(())
    }

    /// If `package` is a source folder of the checkout, returns that folder in the scratch copy.
    /// Checks must see the candidate's version of a workspace member, and not the user's.
    fn workspace_member_in_scratch(&self, package: &Path) -> Option<PathBuf> {
        let parents = self
            .site
            .checkout_and_parents()
            .zip(self.folder.ancestors());
        let (checkout_root, scratch_root) = parents.last()?;
        let path = package.strip_prefix(checkout_root).ok()?;
        let is_installed = path.iter().any(|part| part == "node_modules");
        (!is_installed).then(|| scratch_root.join(path))
    }
}
