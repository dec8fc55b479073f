//! Finds installed copies of the project itself, for `ralph bench`.
//! They hold the solution to a past task, so they must be hidden from the run.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::Environment;
use crate::text::stem;
use crate::workspace::Snapshot;

/// The paths in `folder`. Empty if it cannot be read.
fn entries(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries.map(|entry| entry.path())
}

/// The package folders of the checkout's virtual environment, of the user, and of each Python on the path.
fn python_folders(checkout: &Path, environment: &Environment) -> Vec<PathBuf> {
    let mut prefixes = vec![
        checkout.join(".venv"),
        checkout.join("venv"),
        environment.home.join(".local"),
    ];
    prefixes.extend(environment.variable("VIRTUAL_ENV").map(PathBuf::from));
    let pyenv = environment
        .variable("PYENV_ROOT")
        .map_or(environment.home.join(".pyenv"), PathBuf::from);
    prefixes.extend(entries(pyenv.join("versions")));
    let programs = std::env::split_paths(environment.variable("PATH").unwrap_or_default());
    prefixes.extend(programs.filter_map(|folder| folder.parent().map(Path::to_owned)));
    let versions = prefixes
        .into_iter()
        .flat_map(|prefix| entries(prefix.join("lib")));
    versions
        .flat_map(|version| ["site-packages", "dist-packages"].map(|name| version.join(name)))
        .filter(|folder| folder.is_dir())
        .collect()
}

/// The top-level Python modules and packages of `tree`.
fn python_modules(tree: &Snapshot) -> BTreeSet<&str> {
    let paths = tree.paths().map(|path| path.trim_start_matches("src/"));
    paths
        .filter_map(|path| {
            path.strip_suffix("/__init__.py")
                .or(path.strip_suffix(".py"))
        })
        .filter(|module| !module.contains('/'))
        .collect()
}

/// The installed Python modules and the npm package that have the names of the project's own in `tree`.
pub(super) fn installed_copies(
    tree: &Snapshot,
    checkout: &Path,
    environment: &Environment,
) -> Vec<PathBuf> {
    let modules = python_modules(tree);
    let mut copies = Vec::new();
    for folder in python_folders(checkout, environment) {
        copies.extend(entries(folder.join("__pycache__")).chain(entries(folder)));
    }
    copies.retain(|path| {
        path.to_str()
            .is_some_and(|path| modules.contains(stem(path)))
    });
    let manifest: serde_json::Value =
        serde_json::from_str(&tree.text("package.json").unwrap_or_default()).unwrap_or_default();
    if let Some(name) = manifest["name"].as_str() {
        copies.push(checkout.join("node_modules").join(name));
    }
    // A symlink leads to the checkout, which is hidden anyway.
    copies.retain(|path| !path.is_symlink());
    copies
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_top_level_modules_can_be_installed() {
        let paths = [
            "calc.py",
            "src/shapes/__init__.py",
            "src/shapes/square.py",
            "README.md",
        ];
        let (_folder, tree) = crate::tree_of(&paths.map(|path| (path, "x = 1\n")));
        assert_eq!(python_modules(&tree), ["calc", "shapes"].into());
    }
}
