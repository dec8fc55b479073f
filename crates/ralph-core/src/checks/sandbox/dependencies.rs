//! A project's dependencies: the checkout's own, read-only, or else installed by the harness from the manifest.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use git2::Oid;
use ralph_sandbox::{Access, Ending, Network};

use super::confine::Confinement;
use super::executor::Site;
use super::scratch::empty_folder;
use crate::text::{clip, holds_any, regex};
use crate::workspace::Snapshot;
use crate::{Error, Result};

pub(super) const NPM_LOCK: &str = "package-lock.json";
const NODE_FILES: [&str; 4] = ["package.json", NPM_LOCK, "pnpm-lock.yaml", "yarn.lock"];
const PYTHON_FILES: [&str; 3] = ["requirements.txt", "requirements-dev.txt", "pyproject.toml"];
const OTHER_FILES: [&str; 4] = ["Cargo.toml", "Cargo.lock", "go.mod", "go.sum"];
/// Given only to an install, in which none of the project's code runs.
const REGISTRY_FILES: [&str; 4] = [
    ".npmrc",
    ".config/pip/pip.conf",
    ".pip/pip.conf",
    ".config/go/env",
];

/// How a lock file that cargo wrote names its default source.
const CRATES_INDEX: &str = "https://github.com/rust-lang/crates.io-index";

#[derive(Default)]
pub(crate) struct Dependencies {
    /// The manifests that were last provided for.
    manifests: Option<Vec<Option<Oid>>>,
    has_node_modules: bool,
}

struct Provider<'a> {
    site: &'a Site,
    tree: &'a Snapshot,
    folder: &'a Path,
    store: PathBuf,
    confinement: &'a mut Confinement,
}

fn manifests(tree: &Snapshot) -> Vec<Option<Oid>> {
    NODE_FILES
        .iter()
        .chain(&PYTHON_FILES)
        .chain(&OTHER_FILES)
        .map(|path| tree.entry(path).map(|entry| entry.id))
        .collect()
}

impl Dependencies {
    pub(crate) fn are_stale(&self, tree: &Snapshot, folder: &Path) -> bool {
        self.manifests != Some(manifests(tree))
            || self.has_node_modules && !folder.join("node_modules").is_dir()
    }

    pub(crate) fn provide(
        &mut self,
        site: &Site,
        tree: &Snapshot,
        folder: &Path,
        confinement: &mut Confinement,
    ) -> Result<()> {
        let store = site.folder.join("dependencies");
        fs::create_dir_all(&store).map_err(Error::at(&store))?;
        confinement.policy.set(&store, Access::Read);
        let mut provider = Provider {
            site,
            tree,
            folder,
            store,
            confinement,
        };
        provider.python()?;
        self.has_node_modules = provider.node()?;
        provider.fetched(
            "Cargo.toml",
            "cargo fetch --offline",
            "cargo fetch",
            "CARGO_HOME",
        )?;
        provider.fetched("go.mod", "go mod download", "go mod download", "GOMODCACHE")?;
        self.manifests = Some(manifests(tree));
        Ok(())
    }
}

impl Provider<'_> {
    fn succeeds(&self, script: &str) -> Result<bool> {
        Ok(self
            .site
            .run(
                self.confinement,
                self.folder,
                script,
                self.site.settings.test_time,
            )?
            .ending
            == Ending::Exited(0))
    }

    /// The lock that Ralph gave a new project follows its manifest, so an install does not read it.
    fn is_read(&self, file: &str) -> bool {
        file != NPM_LOCK || self.site.checkout.join(file).exists()
    }

    /// Whether the model has put an address in a manifest: an install must not carry anything to a host of its choice.
    fn has_new_address(&self, manifest: &str) -> bool {
        let with_locks = match manifest {
            "package.json" => &NODE_FILES[..],
            "Cargo.toml" => &OTHER_FILES[..2],
            _ => &[manifest],
        };
        with_locks
            .iter()
            .filter(|file| self.is_read(file))
            .any(|file| {
                let address = regex!(r#"(\w+://|git@|github:|file:)[^\s"']*"#);
                let own = fs::read_to_string(self.site.checkout.join(file)).unwrap_or_default();
                let known: HashSet<&str> = address
                    .find_iter(&own)
                    .map(|found| found.as_str())
                    .collect();
                let is_new = |found: &str| !known.contains(found) && found != CRATES_INDEX;
                address
                    .find_iter(&self.tree.text(file).unwrap_or_default())
                    .any(|found| is_new(found.as_str()))
            })
    }

    /// The checkout's folders from the project's own up to the repository's root.
    fn upwards(&self) -> impl Iterator<Item = &Path> {
        self.site
            .checkout
            .ancestors()
            .take(self.tree.prefix().matches('/').count() + 1)
    }

    /// The only job that has a network. A failure is left for the checks to show.
    fn install(&self, manifest: &str, folder: &Path, script: &str) -> Result<()> {
        let (site, mut open) = (self.site, self.confinement.clone());
        if !site.settings.install || self.has_new_address(manifest) {
            site.events.warn(format!("the dependencies in {manifest} are missing and were not installed: installs are off, or it names a new address"));
            return Ok(());
        }
        open.policy.network = Network::Open;
        open.policy.set(&self.store, Access::Write);
        ["CARGO_NET_OFFLINE", "GOPROXY"]
            .iter()
            .for_each(|name| open.unset(name));
        let is_for_registries = |name: &str| {
            let starts = [
                "pip_",
                "uv_",
                "npm_config_",
                "cargo_http",
                "cargo_registr",
                "goproxy",
                "gosumdb",
                "goprivate",
            ];
            starts
                .iter()
                .any(|start| name.to_lowercase().starts_with(start))
                || holds_any(name, &["_proxy", "ssl_cert", "ca_bundle", "ca_certs"])
        };
        for (name, value) in site
            .environment
            .variables
            .iter()
            .filter(|(name, _)| is_for_registries(name))
        {
            open.set(name, value);
            Some(Path::new(value))
                .filter(|path| path.is_absolute() && path.is_file())
                .inspect(|path| open.policy.set(path, Access::Read));
        }
        for name in REGISTRY_FILES {
            let copy = site.temporary().join(name);
            let _ = copy
                .parent()
                .map(fs::create_dir_all)
                .map(|_| fs::copy(site.environment.home.join(name), &copy));
        }
        site.events.note(format!(
            "Installing the dependencies in {manifest}: {script}"
        ));
        let outcome = site.run(&open, folder, script, site.settings.test_time);
        empty_folder(&site.temporary())?;
        if let outcome = outcome?
            && outcome.ending != Ending::Exited(0)
        {
            let output = regex!(r"://[^/\s@]+@").replace_all(&outcome.output, "://");
            site.events.warn(format!(
                "the install failed ({}): {}",
                outcome.ending,
                clip(output.trim(), 800)
            ));
        }
        Ok(())
    }

    fn python(&mut self) -> Result<()> {
        let activated = self
            .site
            .environment
            .variable("VIRTUAL_ENV")
            .map(PathBuf::from);
        let environments = self
            .upwards()
            .flat_map(|folder| [".venv", "venv"].map(|name| folder.join(name)))
            .chain(activated);
        // The checkout is hidden, and with it any link that leads out of it.
        let found = Vec::from_iter(environments)
            .into_iter()
            .find(|folder| folder.join("pyvenv.cfg").exists());
        if let Some(environment) = found.and_then(|folder| folder.canonicalize().ok()) {
            for path in
                super::programs::needs(&environment.join("bin"), &self.site.environment.home)
            {
                self.confinement.policy.set(&path, Access::Read);
            }
            self.confinement.prepend("PATH", &environment.join("bin"));
        }
        let packages = self.store.join("python");
        self.confinement.prepend("PATH", &packages.join("bin"));
        // These come before an editable install, which points at the checkout.
        for folder in [&packages, &self.folder.join("src"), self.folder] {
            self.confinement.prepend("PYTHONPATH", folder);
        }
        for manifest in PYTHON_FILES {
            let wanted = self
                .tree
                .text(manifest)
                .map(|text| python_requirements(manifest, &text))
                .unwrap_or_default();
            let needed_here = wanted.iter().filter(|line| !line.contains(';'));
            let names = needed_here.filter_map(|line| crate::code::manifests::python_name(line));
            let present = "python3 -c 'import sys, importlib.metadata as m; [m.version(name) for name in sys.argv[1:]]'";
            if !wanted.is_empty()
                && !self.succeeds(&format!("{present} {}", shell_words::join(names)))?
            {
                let lock = ["uv.lock", "poetry.lock"]
                    .into_iter()
                    .find_map(|name| self.tree.text(name));
                let locked =
                    crate::code::manifests::locked_python_versions(&lock.unwrap_or_default());
                fs::write(self.store.join("locked.txt"), locked.join("\n"))?;
                let arguments = format!(
                    "install -q --only-binary :all: --target python --constraint locked.txt {}",
                    shell_words::join(&wanted)
                );
                let uses_uv =
                    self.tree.has("uv.lock") && self.site.environment.find_program("uv").is_some();
                // `-I` keeps the project's own modules out of a job that has a network.
                self.install(
                    manifest,
                    &self.store,
                    &format!(
                        "{} {arguments}",
                        if uses_uv {
                            "uv pip"
                        } else {
                            "python3 -I -m pip"
                        }
                    ),
                )?;
            }
        }
        Ok(())
    }

    fn node(&mut self) -> Result<bool> {
        let manifest: serde_json::Value = self
            .tree
            .text("package.json")
            .and_then(|text| serde_json::from_str(&text).ok())
            .unwrap_or_default();
        let names: Vec<&String> = ["dependencies", "devDependencies"]
            .iter()
            .filter_map(|key| manifest[key].as_object())
            .flat_map(|listed| listed.keys())
            .collect();
        let has_all = |modules: &PathBuf| {
            modules.is_dir() && names.iter().all(|name| modules.join(name).exists())
        };
        let own = self.store.join("node");
        let mut modules = self
            .upwards()
            .map(|folder| folder.join("node_modules"))
            .find(has_all);
        self.workspace_packages()?;
        if modules.is_none() && !names.is_empty() {
            if !has_all(&own.join("node_modules")) {
                empty_folder(&own)?;
                NODE_FILES
                    .iter()
                    .filter(|name| self.is_read(name))
                    .filter_map(|name| Some((name, self.tree.text(name)?)))
                    .try_for_each(|(name, text)| fs::write(own.join(name), text))?;
                let uses = |lock, tool| {
                    self.tree.has(lock) && self.site.environment.find_program(tool).is_some()
                };
                let is_new_yarn = self
                    .tree
                    .text("yarn.lock")
                    .is_some_and(|lock| lock.contains("\n__metadata:"));
                // Under `CI`, pnpm and Yarn 2 and later refuse a lock file that lacks a new dependency.
                let command = match () {
                    () if uses("pnpm-lock.yaml", "pnpm") => {
                        "pnpm install --ignore-scripts --no-frozen-lockfile"
                    }
                    () if uses("yarn.lock", "yarn") && is_new_yarn => {
                        "YARN_NODE_LINKER=node-modules yarn install --mode=skip-build --no-immutable"
                    }
                    () if uses("yarn.lock", "yarn") => "yarn install --ignore-scripts",
                    () => "npm install --ignore-scripts --omit-lockfile-registry-resolved",
                };
                self.install("package.json", &own, command)?;
            }
            // Where the install failed, the checkout's packages may still be enough.
            modules = [own.as_path()]
                .into_iter()
                .chain(self.upwards())
                .map(|folder| folder.join("node_modules"))
                .find(|modules| modules.is_dir());
        }
        let Some(modules) = modules
            .filter(|_| !self.tree.has_folder("node_modules") && !self.tree.has("node_modules"))
        else {
            return Ok(false);
        };
        let modules = modules.canonicalize().map_err(Error::at(&modules))?;
        self.confinement.policy.set(&modules, Access::Read);
        self.confinement.prepend("PATH", &modules.join(".bin"));
        self.link_packages(&modules, &self.folder.join("node_modules"))?;
        Ok(true)
    }

    /// In a workspace each package may have dependencies of its own, which pnpm links to a store at the root.
    fn workspace_packages(&mut self) -> Result<()> {
        let stores: Vec<PathBuf> = self
            .upwards()
            .filter_map(|folder| folder.join("node_modules").canonicalize().ok())
            .collect();
        stores
            .iter()
            .for_each(|store| self.confinement.policy.set(store, Access::Read));
        for package in self
            .tree
            .paths()
            .filter_map(|path| path.strip_suffix("/package.json"))
        {
            let modules = format!("{package}/node_modules");
            if let Ok(real) = self.site.checkout.join(&modules).canonicalize()
                && !self.tree.has_folder(&modules)
                && !self.tree.has(&modules)
            {
                self.confinement.policy.set(&real, Access::Read);
                self.link_packages(&real, &self.folder.join(modules))?;
            }
        }
        Ok(())
    }

    /// Links package by package: tools can then write their caches, and a workspace's own packages are the tree's.
    fn link_packages(&self, from: &Path, to: &Path) -> Result<()> {
        empty_folder(to)?;
        let (checkout, copy) = self
            .upwards()
            .zip(self.folder.ancestors())
            .last()
            .unwrap_or((&self.site.checkout, self.folder));
        for entry in from.read_dir()?.flatten() {
            let (name, real) = (
                entry.file_name().to_string_lossy().into_owned(),
                entry.path().canonicalize().unwrap_or(entry.path()),
            );
            let of_workspace = real
                .strip_prefix(checkout)
                .ok()
                .filter(|path| !path.iter().any(|part| part == "node_modules"));
            if name.starts_with('@') {
                self.link_packages(&entry.path(), &to.join(name))?;
            } else if !name.starts_with('.') || name == ".bin" {
                std::os::unix::fs::symlink(
                    of_workspace.map_or(real.clone(), |path| copy.join(path)),
                    to.join(name),
                )?;
            }
        }
        Ok(())
    }

    /// For tools with a download cache that `variable` names. The user's is never written to.
    fn fetched(
        &mut self,
        manifest: &str,
        offline: &str,
        online: &str,
        variable: &str,
    ) -> Result<()> {
        let text = self.tree.text(manifest).unwrap_or_default();
        let lists_any = match text.parse::<toml::Table>() {
            Ok(table) => table.iter().any(|(key, value)| {
                (key.ends_with("dependencies") || key == "workspace" || key == "target")
                    && value.as_table().is_some_and(|listed| !listed.is_empty())
            }),
            Err(_) => text.lines().any(|line| line.starts_with("require")),
        };
        if !lists_any || self.succeeds(offline)? {
            return Ok(());
        }
        let own = self.store.join(variable.to_lowercase());
        fs::create_dir_all(&own)?;
        let usual = self
            .site
            .environment
            .variable(variable)
            .map_or_else(|| self.site.environment.home.join(".cargo"), PathBuf::from);
        let _ = fs::copy(usual.join("config.toml"), own.join("config.toml"));
        self.confinement.set(variable, own);
        if self.succeeds(offline)? {
            Ok(())
        } else {
            self.install(manifest, self.folder, online)
        }
    }
}

/// Requirements by name and version; options, paths and addresses are left out.
fn python_requirements(manifest: &str, text: &str) -> Vec<String> {
    let mut lines: Vec<String> = text
        .lines()
        .map(|line| line.split('#').next().unwrap_or_default().trim().to_owned())
        .collect();
    if manifest.ends_with(".toml") {
        let table: serde_json::Value = toml::from_str(text).unwrap_or_default();
        let groups = [
            &table["project"]["optional-dependencies"],
            &table["dependency-groups"],
        ];
        let for_tests = groups.into_iter().filter_map(|group| {
            ["test", "tests", "testing", "dev"]
                .iter()
                .find_map(|name| group.get(name))
        });
        let lists = [&table["project"]["dependencies"]]
            .into_iter()
            .chain(for_tests)
            .filter_map(|list| list.as_array());
        lines = lists
            .flatten()
            .filter_map(|line| line.as_str())
            .map(str::to_owned)
            .collect();
        lines.extend(poetry_requirements(&table["tool"]["poetry"]));
    }
    // A pinned line may go on with its hashes.
    for line in &mut lines {
        line.truncate(
            line.find(" --hash")
                .or(line.find('\\'))
                .unwrap_or(line.len()),
        );
        line.truncate(line.trim_end().len());
    }
    lines.retain(|line| {
        line.starts_with(|letter: char| letter.is_ascii_alphanumeric())
            && !line.contains(['/', '@'])
    });
    lines
}

/// `^1.2` and `~1.2` become the compatible releases that pip knows.
fn poetry_requirements(poetry: &serde_json::Value) -> Vec<String> {
    let groups = ["test", "dev"].map(|name| &poetry["group"][name]["dependencies"]);
    let tables = [&poetry["dependencies"], &poetry["dev-dependencies"]]
        .into_iter()
        .chain(groups);
    let line = |(name, entry): (&String, &serde_json::Value)| {
        let version = entry
            .as_str()
            .or(entry["version"].as_str())
            .filter(|_| name != "python" && entry["optional"] != true)?;
        let least = version.trim_start_matches(['^', '~']);
        let fixed = |parts| least.split('.').take(parts).collect::<Vec<_>>().join(".");
        Some(match version.chars().next()? {
            '*' => name.clone(),
            '^' if !least.starts_with("0.") => format!("{name}>={least},=={}.*", fixed(1)),
            '^' | '~' if !least.starts_with('=') => format!("{name}>={least},=={}.*", fixed(2)),
            '0'..='9' => format!("{name}=={version}"),
            _ => format!("{name}{version}"),
        })
    };
    tables
        .filter_map(|table| table.as_object())
        .flatten()
        .filter_map(line)
        .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_requirement_with_hashes_is_kept() {
        let text = "a==1.2 \\\n    --hash=sha256:00\nb==3 --hash=sha256:11\n";
        assert_eq!(
            super::python_requirements("requirements.txt", text),
            ["a==1.2", "b==3"]
        );
    }

    #[test]
    fn poetrys_tables_are_read() {
        let text = "[tool.poetry.dependencies]\npython = '^3.11'\na = '^1.2'\nb = { version = '~2.3.1' }\nc = { git = 'x' }\n[tool.poetry.group.dev.dependencies]\nd = '*'\n";
        assert_eq!(
            super::python_requirements("pyproject.toml", text),
            ["a>=1.2,==1.*", "b>=2.3.1,==2.3.*", "d"]
        );
    }
}
