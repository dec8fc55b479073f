//! Rust: checks use the user's cargo cache. If that lacks a package, Ralph runs `cargo fetch`.

use std::collections::BTreeSet;

use super::Provider;
use super::install::Install;
use crate::Result;
use crate::checks::sandbox::folders::quote_path;
use crate::text::{extension, file_name};
use crate::workspace::Snapshot;

const MANIFEST: &str = "Cargo.toml";
const FETCH: &str = "cargo fetch";
/// The keys that say where a package comes from.
const SOURCE_KEYS: [&str; 4] = ["git", "registry", "registry-index", "source"];
/// How a lock file names cargo's default source.
const DEFAULT_SOURCE: &str = "registry+https://github.com/rust-lang/crates.io-index";

impl Provider<'_> {
    pub(super) fn provide_cargo(&mut self) -> Result<()> {
        if !may_have_dependencies(&self.tree.text(MANIFEST).unwrap_or_default()) {
            return Ok(());
        }
        let Some(cache) = self.cache_to_fill("CARGO_HOME", "cargo fetch --offline")? else {
            return Ok(());
        };
        // The fetch sees the user's tree with the candidate's manifests. It needs the candidate's sources too,
        // since cargo refuses a manifest whose targets do not exist.
        let users_tree = &self.site.users_tree;
        let mut paths = self.tree.changed_since(users_tree);
        paths.retain(|path| is_manifest_or_lock(path) || extension(path) == "rs");
        let tree = users_tree.with_files_from(self.tree, paths.iter().map(String::as_str))?;
        if has_a_new_source(users_tree, &tree) {
            let reason = "it names a new source. The model may add only packages from sources that you already use.";
            self.warn_not_installed(MANIFEST, reason, FETCH);
            return Ok(());
        }
        // The `RUSTC` variables stop the project's cargo settings from naming a program to run.
        let script = format!(
            "CARGO_HOME={} RUSTC=rustc RUSTC_WRAPPER= RUSTC_WORKSPACE_WRAPPER= {FETCH}",
            quote_path(&cache)
        );
        let install = Install {
            manifest: MANIFEST,
            tool: "cargo",
            manual_command: FETCH,
            script: &script,
            helper_files: &[],
        };
        self.try_install_in_copy(&tree, &install)?;
        Ok(())
    }
}

fn is_manifest_or_lock(path: &str) -> bool {
    matches!(file_name(path), MANIFEST | "Cargo.lock")
}

fn may_have_dependencies(manifest: &str) -> bool {
    let table: toml::Table = manifest.parse().unwrap_or_default();
    table.iter().any(|(key, value)| {
        let can_list_packages =
            key.ends_with("dependencies") || key == "workspace" || key == "target";
        can_list_packages && value.as_table().is_some_and(|section| !section.is_empty())
    })
}

/// Whether `tree` names a git repository or a registry that `users_tree` does not.
fn has_a_new_source(users_tree: &Snapshot, tree: &Snapshot) -> bool {
    let mut known = BTreeSet::from([DEFAULT_SOURCE.to_owned()]);
    for path in users_tree.paths().filter(|path| is_manifest_or_lock(path)) {
        known.extend(read_sources(users_tree, path).unwrap_or_default());
    }
    let mut changed = tree
        .paths()
        .filter(|path| is_manifest_or_lock(path) && tree.entry(path) != users_tree.entry(path));
    // A file that cannot be parsed could name any source.
    changed.any(|path| read_sources(tree, path).is_none_or(|sources| !sources.is_subset(&known)))
}

/// Every source that the manifest or lock file at `path` names, at any depth.
fn read_sources(tree: &Snapshot, path: &str) -> Option<BTreeSet<String>> {
    let table: toml::Table = tree.text(path)?.parse().ok()?;
    let mut sources = BTreeSet::new();
    let mut pending = Vec::from_iter(table);
    while let Some((key, value)) = pending.pop() {
        // `[patch."URL"]` and `[replace]` name a source in a key.
        if key.contains("://") {
            sources.insert(key.clone());
        }
        match value {
            toml::Value::Table(inner) => pending.extend(inner),
            toml::Value::Array(items) => {
                pending.extend(items.into_iter().map(|item| (key.clone(), item)));
            }
            toml::Value::String(source) if SOURCE_KEYS.contains(&key.as_str()) => {
                sources.insert(source);
            }
            _ => {}
        }
    }
    Some(sources)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_manifest_without_packages_needs_no_fetch() {
        let table = [
            ("[package]\nname = 'a'\n[dependencies]\n", false),
            ("[dev-dependencies]\nitoa = '1'\n", true),
            ("[workspace]\nmembers = ['a']\n", true),
            ("not toml", false),
        ];
        for (manifest, expected) in table {
            assert_eq!(
                super::may_have_dependencies(manifest),
                expected,
                "{manifest}"
            );
        }
    }

    #[test]
    fn a_source_that_the_user_does_not_name_is_new_in_any_spelling() {
        let own = "[dependencies]\nown = { git = 'https://host.example/own' }\n";
        let (_folder, users) = crate::workspace::tree_of(&[("Cargo.toml", own)]);
        let table = [
            ("Cargo.toml", format!("{own}itoa = '1'\n"), false),
            ("a/Cargo.toml", own.to_owned(), false),
            (
                "Cargo.toml",
                format!("{own}b.git = \"http\\u003a//b.example\"\n"),
                true,
            ),
            (
                "a/Cargo.toml",
                "[dependencies]\nb = { registry = 'other' }".to_owned(),
                true,
            ),
            (
                "Cargo.lock",
                "[[package]]\nsource = 'sparse+http://b.example/'".to_owned(),
                true,
            ),
            ("Cargo.lock", "not = toml".to_owned(), true),
        ];
        for (path, text, is_new) in table {
            let tree = users.with_text(path, &text).unwrap();
            assert_eq!(super::has_a_new_source(&users, &tree), is_new, "{text}");
        }
    }
}
