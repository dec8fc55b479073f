//! Writes the files of a working folder, and keeps its git index in sync.

use std::fs;
use std::path::Path;

use git2::build::CheckoutBuilder;
use git2::{ObjectType, Oid, Repository};

use crate::{Error, Result};

/// libgit2 holds a whole blob in memory. So a file above this size is copied from the checkout, if possible.
pub(super) const LARGE_FILE_BYTES: u32 = 4 << 20;

/// The working folder of `repository`. For a bare repository, this is its git folder.
pub(super) fn working_folder(repository: &Repository) -> &Path {
    repository.workdir().unwrap_or(repository.path())
}

pub(super) fn write_line(path: &Path, text: &str) -> Result<()> {
    fs::write(path, format!("{text}\n")).map_err(Error::at_path(path))
}

pub(super) fn create_parent_folders(file: &Path) -> Result<()> {
    match file.parent() {
        Some(parent) => fs::create_dir_all(parent).map_err(Error::at_path(file)),
        None => Ok(()),
    }
}

/// Copies the checkout's file at `path` to `target`, if that file is large and its content is `blob`.
/// Returns whether it was copied.
pub(super) fn try_copy_large_file(
    checkout: &Repository,
    path: &Path,
    blob: Oid,
    target: &Path,
) -> bool {
    let Some(root) = checkout.workdir() else {
        return false;
    };
    let source = root.join(path);
    let is_large = source
        .symlink_metadata()
        .is_ok_and(|metadata| metadata.is_file() && metadata.len() > LARGE_FILE_BYTES.into());
    if !is_large {
        return false;
    }
    // Hash the copy and not the source, since the user may be editing the source.
    let is_copied =
        fs::copy(source, target).is_ok() && Oid::hash_file(ObjectType::Blob, target) == Ok(blob);
    if !is_copied {
        let _ = fs::remove_file(target);
    }
    is_copied
}

/// Options for a checkout that overwrites exactly `paths`. An empty list stands for all paths.
pub(super) fn checkout_options(paths: &[&str]) -> Result<CheckoutBuilder<'static>> {
    let mut options = CheckoutBuilder::new();
    options.force().disable_pathspec_match(true);
    for path in paths {
        options.path(*path)?;
    }
    Ok(options)
}

/// Stages each of `paths` as it is on disk. A path that `tree` lacks is removed from the index and the disk.
pub(super) fn stage_or_remove(
    repository: &Repository,
    tree: &git2::Tree,
    paths: &[&str],
) -> Result<()> {
    let mut index = repository.index()?;
    // Reloads the index if another program has changed it.
    index.read(false)?;
    for path in paths.iter().map(Path::new) {
        match tree.get_path(path).ok().and_then(|entry| entry.kind()) {
            Some(ObjectType::Blob) => index.add_path(path)?,
            // A submodule is left as it is.
            Some(ObjectType::Commit) => {}
            _ => {
                index.remove_path(path)?;
                remove_with_empty_parents(working_folder(repository), path);
            }
        }
    }
    Ok(index.write()?)
}

/// Removes the file at `path` under `root`, and each folder that this leaves empty.
fn remove_with_empty_parents(root: &Path, path: &Path) {
    let _ = fs::remove_file(root.join(path));
    for folder in path.ancestors().skip(1) {
        if folder != Path::new("") {
            let _ = fs::remove_dir(root.join(folder));
        }
    }
}
