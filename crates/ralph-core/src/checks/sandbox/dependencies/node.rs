//! Node: the checkout's `node_modules`, and npm, pnpm or Yarn if that lacks something.

use std::fs;
use std::path::{Path, PathBuf};

use ralph_sandbox::Access;
use serde_json::{Value, json};

use super::Provider;
use super::install::Install;
use crate::checks::sandbox::scratch::empty_folder;
use crate::text::regex;
use crate::workspace::Snapshot;
use crate::{Error, Result};

pub(crate) const NPM_LOCK: &str = "package-lock.json";
const MANIFEST: &str = "package.json";
const LOCKS: [&str; 4] = [
    NPM_LOCK,
    "npm-shrinkwrap.json",
    "pnpm-lock.yaml",
    "yarn.lock",
];
/// They name registries. One with a token is often not committed.
const SETTINGS: [&str; 3] = [".npmrc", ".yarnrc", ".yarnrc.yml"];
const SECTIONS: [&str; 3] = ["dependencies", "devDependencies", "optionalDependencies"];
const GUARD: (&str, &str) = ("guard.cjs", include_str!("node_without_scripts.cjs"));

fn manifest_of(tree: &Snapshot) -> Option<Value> {
    serde_json::from_str(tree.text(MANIFEST)?.trim_start_matches('\u{feff}'))
        .ok()
        .filter(Value::is_object)
}

impl Provider<'_> {
    pub(super) fn node(&mut self) -> Result<()> {
        let manifest = manifest_of(self.tree).unwrap_or_default();
        let names: Vec<&String> = SECTIONS[..2]
            .iter()
            .filter_map(|key| manifest[key].as_object())
            .flat_map(|listed| listed.keys())
            .collect();
        let mut checkouts = Vec::from_iter(
            self.site
                .upwards()
                .map(|folder| folder.join("node_modules")),
        );
        checkouts.retain(|modules| modules.is_dir());
        let mut modules = checkouts
            .iter()
            .find(|modules| names.iter().all(|name| modules.join(name).exists()))
            .cloned();
        self.workspace_packages()?;
        self.known.node_folder = None;
        if modules.is_none() && !names.is_empty() {
            self.known.node_folder = self.installed_packages(&manifest)?;
            let own = self
                .known
                .node_folder
                .as_ref()
                .map(|folder| folder.join("node_modules"));
            // Where the install failed, the checkout's packages may still be enough.
            modules = own
                .into_iter()
                .chain(checkouts)
                .find(|modules| modules.is_dir());
        }
        self.known.has_node_modules = false;
        if let Some(modules) = modules
            && !self.tree.has_folder("node_modules")
            && !self.tree.has("node_modules")
        {
            let modules = modules.canonicalize().map_err(Error::at(&modules))?;
            self.confinement.policy.set(&modules, Access::Read);
            self.confinement.prepend("PATH", &modules.join(".bin"));
            self.link_packages(&modules, &self.folder.join("node_modules"))?;
            self.known.has_node_modules = true;
        }
        Ok(())
    }

    /// The folder in which the user's packages are installed, with those that `candidate` adds.
    fn installed_packages(&mut self, candidate: &Value) -> Result<Option<PathBuf>> {
        let users = &self.site.users_tree;
        let (tool, options) = self.package_manager();
        let by_hand = format!("{tool} install");
        let (manifest, refused) = with_plain_packages(manifest_of(users), candidate);
        for name in refused {
            let reason = format!(
                "`{}` is more than a name and a version.",
                crate::one_line(&name, 80)
            );
            self.refuse(MANIFEST, &reason, &by_hand);
        }
        if let Some(name) = local_package(&manifest, users) {
            let reason = format!(
                "`{}` is a folder of the project's own.",
                crate::one_line(name, 80)
            );
            self.refuse(MANIFEST, &reason, &by_hand);
            return Ok(None);
        }
        let manifest = format!("{manifest:#}\n");
        let locks = LOCKS.map(|name| users.entry(name));
        let script = format!(
            "export NODE_OPTIONS=\"--require \\\"$TMPDIR/{}\\\"\" YARN_IGNORE_PATH=1 YARN_NODE_LINKER=node-modules\n{tool} install {options}",
            GUARD.0
        );
        let key = format!("{manifest} {locks:?}");
        let installed = self.installed_once(MANIFEST, &key, |this, folder| {
            // A lock file takes the name of its folder, if the manifest has none.
            let folder = &folder.join("node");
            fs::create_dir(folder)?;
            fs::write(folder.join(MANIFEST), &manifest)?;
            for (name, entry) in LOCKS.iter().zip(locks) {
                if let Some(entry) = entry {
                    fs::write(folder.join(name), users.bytes(entry)?)?;
                }
            }
            for name in SETTINGS {
                let _ = fs::copy(this.site.checkout.join(name), folder.join(name));
            }
            let install = Install {
                manifest: MANIFEST,
                by_hand: &by_hand,
                tool,
                script: &script,
                helpers: &[GUARD],
            };
            let has_worked = this.install(folder, &install);
            // Checks can read this folder.
            for name in SETTINGS {
                let _ = fs::remove_file(folder.join(name));
            }
            has_worked
        })?;
        Ok(installed.map(|folder| folder.join("node")))
    }

    /// Its name, and the options of its `install`.
    fn package_manager(&self) -> (&'static str, &'static str) {
        let users = &self.site.users_tree;
        let uses =
            |lock, tool| users.has(lock) && self.site.environment.find_program(tool).is_some();
        let is_new_yarn = users
            .text("yarn.lock")
            .is_some_and(|lock| lock.contains("\n__metadata:"));
        // Under `CI`, pnpm and Yarn 2 and later refuse a lock file that lacks a new dependency.
        if uses("pnpm-lock.yaml", "pnpm") {
            (
                "pnpm",
                "--ignore-scripts --ignore-pnpmfile --no-frozen-lockfile",
            )
        } else if !uses("yarn.lock", "yarn") {
            (
                "npm",
                "--ignore-scripts --omit-lockfile-registry-resolved --no-audit --no-fund",
            )
        } else if is_new_yarn {
            ("yarn", "--mode=skip-build --no-immutable")
        } else {
            ("yarn", "--ignore-scripts")
        }
    }

    /// In a workspace each package may have dependencies of its own, which pnpm links to a store at the root.
    fn workspace_packages(&mut self) -> Result<()> {
        for folder in self.site.upwards() {
            self.confinement
                .policy
                .set(&folder.join("node_modules"), Access::Read);
        }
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
            .site
            .upwards()
            .zip(self.folder.ancestors())
            .last()
            .unwrap_or((&self.site.checkout, self.folder));
        for entry in from.read_dir()?.flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let real = entry.path().canonicalize().unwrap_or(entry.path());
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
}

/// The user's manifest with the candidate's packages from a registry, and the names of its other new packages.
fn with_plain_packages(users: Option<Value>, candidate: &Value) -> (Value, Vec<String>) {
    let mut manifest = users.unwrap_or_else(|| {
        let mut new = json!({});
        for key in ["name", "version"] {
            if candidate[key].is_string() {
                new[key] = candidate[key].clone();
            }
        }
        new
    });
    let mut refused = Vec::new();
    for section in SECTIONS {
        for (name, version) in candidate[section].as_object().into_iter().flatten() {
            if manifest[section].get(name) == Some(version) {
                continue;
            }
            if !is_plain(name, version.as_str().unwrap_or("/")) {
                refused.push(name.clone());
                continue;
            }
            if !manifest[section].is_object() {
                manifest[section] = json!({});
            }
            manifest[section][name] = version.clone();
        }
    }
    (manifest, refused)
}

/// A dependency that is in the repository. An install would not find it, or would take a stranger's package of its name.
fn local_package<'a>(manifest: &'a Value, tree: &Snapshot) -> Option<&'a str> {
    let is_a_workspace = !manifest["workspaces"].is_null() || tree.has("pnpm-workspace.yaml");
    let mut members = Vec::new();
    for path in tree
        .paths()
        .filter(|path| is_a_workspace && path.ends_with("/package.json"))
    {
        let member: Value =
            serde_json::from_str(&tree.text(path).unwrap_or_default()).unwrap_or_default();
        members.extend(member["name"].as_str().map(str::to_owned));
    }
    let is_a_path = |version: &str| {
        ["file:", "link:", "workspace:", "."]
            .iter()
            .any(|start| version.starts_with(start))
    };
    let mut all = SECTIONS
        .iter()
        .filter_map(|section| manifest[section].as_object())
        .flatten();
    let (name, _) = all.find(|(name, version)| {
        members.contains(name) || version.as_str().is_some_and(is_a_path)
    })?;
    Some(name)
}

/// Whether this asks the registry for a range or a tag. `owner/name` is on a forge, and `a.tgz` is a file.
fn is_plain(name: &str, version: &str) -> bool {
    regex!(r"(?-u)^(@\w[\w.-]*/)?\w[\w.-]*$").is_match(name)
        && regex!(r"(?-u)^([\w ^~<>=*][\w .^~<>=|*+-]*)?$").is_match(version)
        && !regex!(r"(?i)\.(tgz|tar|tar\.gz) *$").is_match(version)
        && !version.trim_start().starts_with('.')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_range_or_a_tag_is_plain() {
        for version in ["1", "^1.2.3", ">=1 <2 || 3.x", "latest", "*", ""] {
            assert!(is_plain("@a/b", version), "{version}");
        }
        let others = [
            "owner/name",
            "github:a/b",
            "http://a/b",
            "a.tgz",
            "..",
            " ..",
            "npm:a@1",
            "a@b:c",
        ];
        for version in others {
            assert!(!is_plain("a", version), "{version}");
        }
        assert!(!is_plain("http://a/b", "1") && !is_plain("../a", "1"));
    }

    #[test]
    fn a_package_of_the_projects_own_is_not_asked_of_a_registry() {
        let (_folder, tree) =
            crate::workspace::tree_of(&[("own/package.json", r#"{"name": "own"}"#)]);
        let table = [
            (
                json!({ "dependencies": { "own": "*" }, "workspaces": ["own"] }),
                Some("own"),
            ),
            (json!({ "devDependencies": { "a": "file:own" } }), Some("a")),
            (
                json!({ "dependencies": { "a": "1" }, "workspaces": ["own"] }),
                None,
            ),
        ];
        for (manifest, name) in table {
            assert_eq!(local_package(&manifest, &tree), name);
        }
    }

    #[test]
    fn a_candidate_gives_the_manifest_nothing_but_names_and_versions() {
        let users = json!({ "dependencies": { "own": "git+https://host.example/own" } });
        let candidate = json!({
            "dependencies": { "own": "git+https://host.example/own", "new": "2", "far": "a/b" },
            "overrides": { "new": "http://host.example/new.tgz" },
        });
        let expected =
            json!({ "dependencies": { "own": "git+https://host.example/own", "new": "2" } });
        assert_eq!(
            with_plain_packages(Some(users), &candidate),
            (expected, vec!["far".to_owned()])
        );
    }
}
