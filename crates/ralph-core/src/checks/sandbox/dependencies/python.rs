//! Python: checks use the checkout's virtual environment. If that lacks a package, Ralph runs pip or uv.
//!
//! Each install goes to a folder of its own, which is then put on `PYTHONPATH`. Only wheels are installed, because
//! to build a package would run its code with network access.

use std::path::{Path, PathBuf};

use ralph_sandbox::Access;

use super::Provider;
use super::install::{HelperFile, Install};
use crate::Result;
use crate::checks::sandbox::folders::quote_path;
use crate::checks::sandbox::programs;
use crate::code::python_packages::{self, MANIFESTS, PYPROJECT, PackageList, Pyproject};
use crate::workspace::Snapshot;

const PIP_WRAPPER: HelperFile = HelperFile {
    name: "run_pip.py",
    text: include_str!("pip_without_builds.py"),
};
const HASH_CHECKER: HelperFile = HelperFile {
    name: "check_hashes.py",
    text: include_str!("check_hashes.py"),
};
/// `-I` stops Python from importing the project's modules, which must not run with network access.
const PIP: &str = "python3 -I \"$TMPDIR/run_pip.py\" -q --no-input";
const WHEELS_ONLY: &str = "--only-binary :all:";
const UV_OPTIONS: &str = "-q --no-build --no-python-downloads --python \"$(command -v python3)\"";
const LOCK_FILES: [&str; 2] = ["uv.lock", "poetry.lock"];
/// Fails unless every package in its arguments is installed.
const REQUIRE_PACKAGES: &str =
    "python3 -c 'import sys, importlib.metadata as m; [m.version(name) for name in sys.argv[1:]]'";
/// Used in place of a manifest's name when installing the packages that a candidate adds.
const NEW_REQUIREMENTS: &str = "the new Python requirements";

impl Provider<'_> {
    pub(super) fn provide_python(&mut self) -> Result<()> {
        self.lend_virtual_environment();
        // If two installs have a package, the earlier one in this list wins.
        let mut installs = self.install_users_manifests()?;
        if let Some(added) = self.install_added_packages(&installs)? {
            installs.insert(0, added);
        }
        for folder in installs.iter().rev() {
            self.confinement.prepend("PATH", &folder.join("bin"));
            self.confinement.prepend("PYTHONPATH", folder);
        }
        // The scratch copy comes first, because an editable install would import the project from the checkout.
        self.confinement
            .prepend("PYTHONPATH", &self.folder.join("src"));
        self.confinement.prepend("PYTHONPATH", self.folder);
        Ok(())
    }

    /// Lets checks and installs use the checkout's virtual environment, or else the activated one.
    fn lend_virtual_environment(&mut self) {
        let site = self.site;
        let activated = site.environment.variable("VIRTUAL_ENV").map(PathBuf::from);
        let found = site
            .checkout_and_parents()
            .flat_map(|folder| [folder.join(".venv"), folder.join("venv")])
            .chain(activated)
            .find(|folder| folder.join("pyvenv.cfg").exists());
        // `.venv` may be a link. A job could not follow it, since the checkout is hidden.
        let Some(environment) = found.and_then(|folder| folder.canonicalize().ok()) else {
            return;
        };
        let bin = environment.join("bin");
        let needed_paths = programs::paths_needed_by(&bin, &site.environment.home);
        for confinement in [&mut *self.confinement, &mut self.install_confinement] {
            for path in &needed_paths {
                confinement.policy.set(path, Access::Read);
            }
            confinement.prepend("PATH", &bin);
        }
    }

    /// Installs each of the user's manifests that lists a missing package. Returns the folders of the installs.
    fn install_users_manifests(&mut self) -> Result<Vec<PathBuf>> {
        let users_tree = &self.site.users_tree;
        let key = users_tree.id().to_string();
        let mut installs = Vec::new();
        // A package may have failed for a wrong hash. It must not then be installed through another manifest.
        let mut failed_names = Vec::new();
        for manifest in MANIFESTS {
            let names = PackageList::in_file(users_tree, manifest).names();
            let has_failed_before = names.iter().any(|name| failed_names.contains(name));
            if has_failed_before || self.are_installed(&names, &installs)? {
                continue;
            }
            let installed = self.cached_install(manifest, &key, |provider, folder| {
                provider.try_install_users_manifest(manifest, folder)
            })?;
            match installed {
                Some(folder) => installs.push(folder),
                None => failed_names.extend(names),
            }
        }
        Ok(installs)
    }

    /// Whether a check would find all of `names`, given the folders in `installs`.
    fn are_installed(&self, names: &[String], installs: &[PathBuf]) -> Result<bool> {
        if names.is_empty() {
            return Ok(true);
        }
        let mut script = String::new();
        for folder in installs {
            let bin = quote_path(&folder.join("bin"));
            let packages = quote_path(folder);
            script += &format!("export PATH={bin}:$PATH PYTHONPATH={packages}:$PYTHONPATH; ");
        }
        script += &format!("{REQUIRE_PACKAGES} {}", shell_words::join(names));
        self.succeeds_as_check(&script)
    }

    fn try_install_users_manifest(&self, manifest: &str, folder: &Path) -> Result<bool> {
        let target = quote_path(folder);
        if manifest != PYPROJECT {
            let script = format!("{} --target {target} -r {manifest}", self.install_command());
            return self.try_install_python(manifest, &script, "");
        }
        let users_tree = &self.site.users_tree;
        let mut requirements = PackageList::in_all(users_tree).index_options;
        requirements.extend(PackageList::in_file(users_tree, manifest).requirements);
        let script = self.pyproject_script(&target);
        self.try_install_python(manifest, &script, &requirements.join("\n"))
    }

    /// The script that installs the dependencies of the user's `pyproject.toml` in the quoted folder `target`.
    fn pyproject_script(&self, target: &str) -> String {
        let users_tree = &self.site.users_tree;
        if self.uses_uv() {
            let mut options = Pyproject::from_tree(users_tree).options_for_tests();
            if users_tree.has("uv.lock") {
                options.push("--frozen".to_owned());
            }
            let options = options.join(" ");
            return format!(
                "UV_PROJECT_ENVIRONMENT={target} uv sync {UV_OPTIONS} --no-install-workspace {options}"
            );
        }
        let Some(LockFile { name: lock, .. }) = read_lock_file(users_tree) else {
            return format!(
                "{PIP} install {WHEELS_ONLY} --target {target} -r \"$TMPDIR/listed.txt\""
            );
        };
        // pip cannot read the lock file. So it downloads the locked versions, and Ralph checks their hashes.
        format!(
            "{PIP} download {WHEELS_ONLY} -d \"$TMPDIR/wheels\" -c \"$TMPDIR/locked.txt\" -r \"$TMPDIR/listed.txt\" && \
             python3 -I \"$TMPDIR/check_hashes.py\" {lock} \"$TMPDIR\"/wheels/* && \
             {PIP} install --no-index --no-deps --target {target} \"$TMPDIR\"/wheels/*.whl"
        )
    }

    /// Installs the packages that the candidate lists and the user does not. They come from the user's indexes.
    fn install_added_packages(&mut self, installs: &[PathBuf]) -> Result<Option<PathBuf>> {
        let users = PackageList::in_all(&self.site.users_tree);
        let added = PackageList::in_all(self.tree).added_to(&users);
        for line in &added.refused {
            let manual_command = ".venv/bin/pip install, with that package";
            self.warn_not_plain(NEW_REQUIREMENTS, line, manual_command);
        }
        if added.listed.requirements.is_empty() {
            return Ok(None);
        }
        let names = added.listed.names();
        let changes_a_version = users.names().iter().any(|name| names.contains(name));
        if !changes_a_version && self.are_installed(&names, installs)? {
            return Ok(None);
        }
        let mut lines = users.index_options.clone();
        lines.extend(added.listed.requirements);
        let requirements = lines.join("\n");
        // A new package must not pull in another version of a package that the user has pinned.
        let pins = shell_words::join(users.constraints_except(&names));
        let key = format!("{requirements} {pins}");
        self.cached_install(NEW_REQUIREMENTS, &key, |provider, folder| {
            let script = format!(
                "printf '%s\\n' {pins} > \"$TMPDIR/pins.txt\" && {} --target {} -c \"$TMPDIR/pins.txt\" -r \"$TMPDIR/listed.txt\"",
                provider.install_command(),
                quote_path(folder)
            );
            provider.try_install_python(NEW_REQUIREMENTS, &script, &requirements)
        })
    }

    /// Runs the install `script` in a copy of the user's tree. Returns whether it succeeded.
    /// The script finds `requirements` in `$TMPDIR/listed.txt`, and the locked versions in `$TMPDIR/locked.txt`.
    fn try_install_python(&self, manifest: &str, script: &str, requirements: &str) -> Result<bool> {
        if !is_requirements_file(manifest)
            && let Some(manual_command) = self.command_for_private_sources()
        {
            let reason = "the project names sources of its own, which pip does not read.";
            self.warn_not_installed(manifest, reason, manual_command);
            return Ok(false);
        }
        let users_tree = &self.site.users_tree;
        let locked_versions = match read_lock_file(users_tree) {
            Some(lock) => python_packages::locked_versions(&lock.text).join("\n"),
            None => String::new(),
        };
        let install = Install {
            manifest,
            tool: if self.uses_uv() { "uv" } else { "pip" },
            manual_command: &self.manual_python_command(manifest),
            script,
            helper_files: &[
                PIP_WRAPPER,
                HASH_CHECKER,
                HelperFile {
                    name: "locked.txt",
                    text: &locked_versions,
                },
                HelperFile {
                    name: "listed.txt",
                    text: requirements,
                },
            ],
        };
        self.try_install_in_copy(
            &python_packages::without_self_install(users_tree)?,
            &install,
        )
    }

    fn uses_uv(&self) -> bool {
        let users_tree = &self.site.users_tree;
        let is_a_uv_project =
            users_tree.has("uv.lock") || Pyproject::from_tree(users_tree).has_sources_for("uv");
        is_a_uv_project && self.site.environment.find_program("uv").is_some()
    }

    fn install_command(&self) -> String {
        if self.uses_uv() {
            format!("uv pip install {UV_OPTIONS}")
        } else {
            format!("{PIP} install {WHEELS_ONLY}")
        }
    }

    /// What the user can run to install `manifest` in the checkout.
    fn manual_python_command(&self, manifest: &str) -> String {
        if self.uses_uv() {
            "uv sync".to_owned()
        } else if is_requirements_file(manifest) {
            format!("python3 -m venv .venv && .venv/bin/pip install -r {manifest}")
        } else {
            "python3 -m venv .venv && .venv/bin/pip install -e .".to_owned()
        }
    }

    /// What the user must run if the project names package sources that only Poetry, or a missing uv, can read.
    fn command_for_private_sources(&self) -> Option<&'static str> {
        let pyproject = Pyproject::from_tree(&self.site.users_tree);
        if pyproject.has_sources_for("poetry") {
            Some("POETRY_VIRTUALENVS_IN_PROJECT=true poetry install")
        } else if pyproject.has_sources_for("uv") && !self.uses_uv() {
            Some("uv sync")
        } else {
            None
        }
    }
}

fn is_requirements_file(manifest: &str) -> bool {
    manifest.ends_with(".txt")
}

struct LockFile {
    name: &'static str,
    text: String,
}

fn read_lock_file(tree: &Snapshot) -> Option<LockFile> {
    LOCK_FILES.into_iter().find_map(|name| {
        // A lock file can be larger than `Snapshot::text` allows.
        let bytes = tree.bytes(tree.entry(name)?).ok()?;
        let text = String::from_utf8(bytes).ok()?;
        Some(LockFile { name, text })
    })
}
