//! Python: the checkout's virtual environment, and pip or uv for what that lacks.

use std::path::{Path, PathBuf};

use ralph_sandbox::Access;

use super::Provider;
use super::install::Install;
use crate::Result;
use crate::checks::sandbox::programs;
use crate::code::python_packages::{self, Listed, MANIFESTS, PYPROJECT, Pyproject};
use crate::workspace::Snapshot;

const HELPERS: [(&str, &str); 2] = [
    ("run_pip.py", include_str!("pip_without_builds.py")),
    ("check_hashes.py", include_str!("check_hashes.py")),
];
/// `-I` keeps the project's own modules out of a job that has a network.
const PIP: &str = "python3 -I \"$TMPDIR/run_pip.py\" -q --no-input";
const WHEELS_ONLY: &str = "--only-binary :all:";
const UV_OPTIONS: &str = "-q --no-build --no-python-downloads --python \"$(command -v python3)\"";
const LOCKS: [&str; 2] = ["uv.lock", "poetry.lock"];
const HAS_ALL: &str =
    "python3 -c 'import sys, importlib.metadata as m; [m.version(name) for name in sys.argv[1:]]'";

impl Provider<'_> {
    pub(super) fn python(&mut self) -> Result<()> {
        self.lend_virtual_environment();
        let users = &self.site.users_tree;
        // Of two installs that have a package, the earlier wins.
        let mut folders = Vec::new();
        // What one manifest could not install, perhaps for its hash, must not come in through another.
        let mut refused = Vec::new();
        for manifest in MANIFESTS {
            let names = Listed::in_file(users, manifest).names();
            if names.iter().any(|name| refused.contains(name)) || self.has_all(&names, &folders)? {
                continue;
            }
            let installed =
                self.installed_once(manifest, &users.id().to_string(), |this, folder| {
                    this.install_users_packages(manifest, folder)
                })?;
            match installed {
                Some(folder) => folders.push(folder),
                None => refused.extend(names),
            }
        }
        if let Some(folder) = self.added_packages(&folders)? {
            folders.insert(0, folder);
        }
        for folder in folders.iter().rev() {
            self.confinement.prepend("PATH", &folder.join("bin"));
            self.confinement.prepend("PYTHONPATH", folder);
        }
        // These come before an editable install, which points at the checkout.
        self.confinement
            .prepend("PYTHONPATH", &self.folder.join("src"));
        self.confinement.prepend("PYTHONPATH", self.folder);
        Ok(())
    }

    fn lend_virtual_environment(&mut self) {
        let site = self.site;
        let activated = site.environment.variable("VIRTUAL_ENV").map(PathBuf::from);
        let found = site
            .upwards()
            .flat_map(|folder| [".venv", "venv"].map(|name| folder.join(name)))
            .chain(activated)
            .find(|folder| folder.join("pyvenv.cfg").exists());
        // The checkout is hidden, and with it any link that leads out of it.
        let Some(environment) = found.and_then(|folder| folder.canonicalize().ok()) else {
            return;
        };
        let programs = environment.join("bin");
        let needs = programs::needs(&programs, &site.environment.home);
        for confinement in [&mut *self.confinement, &mut self.installer] {
            for path in &needs {
                confinement.policy.set(path, Access::Read);
            }
            confinement.prepend("PATH", &programs);
        }
    }

    fn has_all(&self, names: &[String], folders: &[PathBuf]) -> Result<bool> {
        if names.is_empty() {
            return Ok(true);
        }
        let mut script = String::new();
        for folder in folders {
            let programs = quoted(&folder.join("bin"));
            script += &format!(
                "export PATH={programs}:$PATH PYTHONPATH={}:$PYTHONPATH; ",
                quoted(folder)
            );
        }
        self.succeeds(&format!("{script}{HAS_ALL} {}", shell_words::join(names)))
    }

    fn uses_uv(&self) -> bool {
        let users = &self.site.users_tree;
        (users.has("uv.lock") || Pyproject::of(users).has_sources_for("uv"))
            && self.site.environment.find_program("uv").is_some()
    }

    /// The command for the user, if the project takes packages from places that only another tool knows of.
    fn needs_another_tool(&self) -> Option<&'static str> {
        let pyproject = Pyproject::of(&self.site.users_tree);
        if pyproject.has_sources_for("poetry") {
            return Some("POETRY_VIRTUALENVS_IN_PROJECT=true poetry install");
        }
        (pyproject.has_sources_for("uv") && !self.uses_uv()).then_some("uv sync")
    }

    /// Runs `script` on the user's files, or says why not.
    fn install_python(&self, manifest: &str, script: &str, listed: &str) -> Result<bool> {
        let is_for_pyproject = !manifest.ends_with(".txt");
        if is_for_pyproject && let Some(by_hand) = self.needs_another_tool() {
            let reason = "the project names sources of its own, which pip does not read.";
            self.refuse(manifest, reason, by_hand);
            return Ok(false);
        }
        let by_hand = match manifest {
            _ if self.uses_uv() => "uv sync".to_owned(),
            _ if is_for_pyproject => {
                "python3 -m venv .venv && .venv/bin/pip install -e .".to_owned()
            }
            _ => format!("python3 -m venv .venv && .venv/bin/pip install -r {manifest}"),
        };
        let users = &self.site.users_tree;
        let constraints = lock_of(users)
            .map(|(_, text)| python_packages::locked_versions(&text))
            .unwrap_or_default();
        let constraints = constraints.join("\n");
        let install = Install {
            manifest,
            by_hand: &by_hand,
            tool: if self.uses_uv() { "uv" } else { "pip" },
            script,
            helpers: &[
                HELPERS[0],
                HELPERS[1],
                ("locked.txt", &constraints),
                ("listed.txt", listed),
            ],
        };
        self.install_in_a_copy(&python_packages::without_itself(users)?, &install)
    }

    fn install_users_packages(&self, manifest: &str, folder: &Path) -> Result<bool> {
        let users = &self.site.users_tree;
        let target = quoted(folder);
        if manifest != PYPROJECT {
            let script = format!("{} --target {target} -r {manifest}", self.pip_install());
            return self.install_python(manifest, &script, "");
        }
        let lock = lock_of(users).map(|(name, _)| name);
        let script = match lock {
            _ if self.uses_uv() => {
                let mut options = Pyproject::of(users).options_for_tests();
                options.extend(users.has("uv.lock").then(|| "--frozen".to_owned()));
                format!(
                    "UV_PROJECT_ENVIRONMENT={target} uv sync {UV_OPTIONS} --no-install-workspace {}",
                    options.join(" ")
                )
            }
            Some(lock) => format!(
                "{PIP} download {WHEELS_ONLY} -d \"$TMPDIR/wheels\" -c \"$TMPDIR/locked.txt\" -r \"$TMPDIR/listed.txt\" && \
                 python3 -I \"$TMPDIR/check_hashes.py\" {lock} \"$TMPDIR\"/wheels/* && \
                 {PIP} install --no-index --no-deps --target {target} \"$TMPDIR\"/wheels/*.whl"
            ),
            None => {
                format!("{PIP} install {WHEELS_ONLY} --target {target} -r \"$TMPDIR/listed.txt\"")
            }
        };
        let mut listed = Listed::in_all(users).index_options;
        listed.extend(Listed::in_file(users, manifest).requirements);
        self.install_python(manifest, &script, &listed.join("\n"))
    }

    fn pip_install(&self) -> String {
        if self.uses_uv() {
            format!("uv pip install {UV_OPTIONS}")
        } else {
            format!("{PIP} install {WHEELS_ONLY}")
        }
    }

    /// Installs what the candidate lists and the user does not, from the user's indexes.
    fn added_packages(&mut self, folders: &[PathBuf]) -> Result<Option<PathBuf>> {
        const NAME: &str = "the new Python requirements";
        let users = Listed::in_all(&self.site.users_tree);
        let added = Listed::in_all(self.tree).beyond(&users);
        for line in &added.refused {
            let reason = format!(
                "`{}` is more than a name and a version.",
                crate::one_line(line, 80)
            );
            self.refuse(NAME, &reason, ".venv/bin/pip install, with that package");
        }
        let names = added.listed.names();
        let changes_a_version = users.names().iter().any(|name| names.contains(name));
        if added.listed.requirements.is_empty()
            || !changes_a_version && self.has_all(&names, folders)?
        {
            return Ok(None);
        }
        let listed = [users.index_options.clone(), added.listed.requirements]
            .concat()
            .join("\n");
        let pins = shell_words::join(users.pins_but(&names));
        let key = format!("{listed} {pins}");
        self.installed_once(NAME, &key, |this, folder| {
            let script = format!(
                "printf '%s\\n' {pins} > \"$TMPDIR/pins.txt\" && {} --target {} -c \"$TMPDIR/pins.txt\" -r \"$TMPDIR/listed.txt\"",
                this.pip_install(),
                quoted(folder)
            );
            this.install_python(NAME, &script, &listed)
        })
    }
}

fn lock_of(tree: &Snapshot) -> Option<(&'static str, String)> {
    LOCKS.into_iter().find_map(|name| {
        let bytes = tree.bytes(tree.entry(name)?).ok()?;
        Some((name, String::from_utf8(bytes).ok()?))
    })
}

fn quoted(path: &Path) -> String {
    shell_words::quote(&path.to_string_lossy()).into_owned()
}
