//! Rust: the user's cargo cache, and `cargo fetch` if that lacks something.

use std::collections::BTreeSet;

use super::Provider;
use super::install::Install;
use crate::Result;
use crate::text::{extension, file_name};
use crate::workspace::Snapshot;

const MANIFEST: &str = "Cargo.toml";
const FILES: [&str; 2] = [MANIFEST, "Cargo.lock"];
/// The keys that say where a package comes from.
const SOURCE_KEYS: [&str; 4] = ["git", "registry", "registry-index", "source"];
/// How a lock file names cargo's default source.
const DEFAULT_SOURCE: &str = "registry+https://github.com/rust-lang/crates.io-index";

impl Provider<'_> {
    pub(super) fn cargo(&mut self) -> Result<()> {
        if !lists_packages(&self.tree.text(MANIFEST).unwrap_or_default()) {
            return Ok(());
        }
        let Some(cache) = self.cache_to_fill("CARGO_HOME", "cargo fetch --offline")? else {
            return Ok(());
        };
        let users = &self.site.users_tree;
        // Cargo reads a manifest only if its targets exist.
        let mut taken = self.tree.changed(users);
        taken.retain(|path| FILES.contains(&file_name(path)) || extension(path) == "rs");
        let tree = users.taking(self.tree, taken.iter().map(String::as_str))?;
        if has_a_new_source(users, &tree) {
            self.refuse(MANIFEST, "it names a new source.", "cargo fetch");
            return Ok(());
        }
        let script = format!(
            "CARGO_HOME={} RUSTC=rustc RUSTC_WRAPPER= RUSTC_WORKSPACE_WRAPPER= cargo fetch",
            shell_words::quote(&cache.to_string_lossy())
        );
        let install = Install {
            manifest: MANIFEST,
            by_hand: "cargo fetch",
            tool: "cargo",
            script: &script,
            helpers: &[],
        };
        self.install_in_a_copy(&tree, &install).map(drop)
    }
}

fn lists_packages(manifest: &str) -> bool {
    let table: toml::Table = manifest.parse().unwrap_or_default();
    table.iter().any(|(key, value)| {
        (key.ends_with("dependencies") || key == "workspace" || key == "target")
            && value.as_table().is_some_and(|listed| !listed.is_empty())
    })
}

/// A changed file that cannot be read could name any source.
fn has_a_new_source(users: &Snapshot, tree: &Snapshot) -> bool {
    let is_cargos = |path: &&str| FILES.contains(&file_name(path));
    let mut known = BTreeSet::from([DEFAULT_SOURCE.to_owned()]);
    for path in users.paths().filter(is_cargos) {
        known.extend(sources_in(users, path).unwrap_or_default());
    }
    tree.paths()
        .filter(is_cargos)
        .filter(|path| tree.entry(path) != users.entry(path))
        .any(|path| sources_in(tree, path).is_none_or(|sources| !sources.is_subset(&known)))
}

fn sources_in(tree: &Snapshot, path: &str) -> Option<BTreeSet<String>> {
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
            toml::Value::Array(list) => {
                pending.extend(list.into_iter().map(|one| (key.clone(), one)))
            }
            toml::Value::String(text) if SOURCE_KEYS.contains(&key.as_str()) => {
                sources.insert(text);
            }
            _ => {}
        }
    }
    Some(sources)
}

#[cfg(test)]
mod tests {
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
