//! Lists, empties and removes the folders that jobs work in.

use std::fs::{self, DirEntry};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::{Error, Result};

/// The entries of `folder`. A folder that is missing or unreadable has none.
pub(super) fn entries_in(folder: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    folder.read_dir().into_iter().flatten().flatten()
}

/// Whether `path` is a folder, and not a link to one.
pub(super) fn is_real_folder(path: &Path) -> bool {
    path.symlink_metadata()
        .is_ok_and(|metadata| metadata.is_dir())
}

/// `path` as one word of a shell script.
pub(super) fn quote_path(path: &Path) -> String {
    shell_words::quote(&path.to_string_lossy()).into_owned()
}

/// Removes `folder`, even if a job has made parts of it read-only.
pub(crate) fn remove_folder(folder: &Path) -> Result<()> {
    if !folder.exists() || fs::remove_dir_all(folder).is_ok() {
        return Ok(());
    }
    let mut pending = vec![folder.to_owned()];
    while let Some(next) = pending.pop() {
        let _ = fs::set_permissions(&next, fs::Permissions::from_mode(0o700));
        for entry in entries_in(&next) {
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                pending.push(entry.path());
            }
        }
    }
    fs::remove_dir_all(folder).map_err(Error::at_path(folder))
}

/// Makes `folder` an empty folder, whether or not it exists.
pub(crate) fn empty_folder(folder: &Path) -> Result<()> {
    remove_folder(folder)?;
    fs::create_dir_all(folder).map_err(Error::at_path(folder))
}
