//! What an editable install builds inside a Python package: its version file and compiled modules. Git ignores them,
//! and the package does not import without them.

use std::path::{Path, PathBuf};

use crate::workspace::Snapshot;

/// Each one's path from the repository's root, and the checkout's file. Other ignored files may hold secrets.
pub(crate) fn in_packages(checkout: &Path, tree: &Snapshot) -> Vec<(String, PathBuf)> {
    let is_built = |name: &str| name.ends_with(".so") || name.replace('_', "") == "version.py";
    let mut found = Vec::new();
    for package in tree
        .paths()
        .filter_map(|path| path.strip_suffix("/__init__.py"))
    {
        for entry in checkout
            .join(package)
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
        {
            let Some(name) = entry
                .file_name()
                .into_string()
                .ok()
                .filter(|name| is_built(name))
            else {
                continue;
            };
            let path = format!("{package}/{name}");
            if entry.file_type().is_ok_and(|kind| kind.is_file())
                && !tree.has(&path)
                && tree.is_ignored(&path)
            {
                found.push((format!("{}{path}", tree.prefix()), entry.path()));
            }
        }
    }
    found
}
