//! From an entry of a tree to a file on disk.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use git2::{ObjectType, Oid};

use super::{Entry, Snapshot};
use crate::{Error, Result};

/// libgit2 holds a whole blob in memory, so a larger one is copied from the checkout if it is the same there.
pub(super) const LARGE_BYTES: u32 = 4 << 20;

impl Snapshot {
    /// Writes what a check finds at `path`, which starts at the repository's root, to `file`.
    pub(crate) fn check_out(&self, path: &str, entry: Entry, file: &Path) -> Result<()> {
        file.parent()
            .map(fs::create_dir_all)
            .transpose()
            .map_err(Error::at(file))?;
        // Where letter case is ignored, two entries can be one file, and the first may be a link.
        let _ = fs::remove_file(file);
        if entry.is_link() {
            return std::os::unix::fs::symlink(OsStr::from_bytes(&self.bytes(entry)?), file)
                .map_err(Error::at(file));
        }
        if self.is_filtered(path) {
            fs::write(file, self.smudged(path, entry)?).map_err(Error::at(file))?;
        } else if !self
            .repository
            .workdir()
            .is_some_and(|root| copy_large(&root.join(path), entry.id, file))
        {
            let bytes = self.bytes(entry)?;
            let stored = bytes
                .starts_with(b"version ")
                .then(|| self.large_file(entry))
                .flatten();
            if stored.is_none_or(|stored| fs::copy(stored, file).is_err()) {
                fs::write(file, bytes).map_err(Error::at(file))?;
            }
        }
        let mode = if entry.is_executable() { 0o755 } else { 0o644 };
        fs::set_permissions(file, fs::Permissions::from_mode(mode)).map_err(Error::at(file))
    }
}

/// True if `source` is large, and `copy` now holds the blob `id`.
pub(super) fn copy_large(source: &Path, id: Oid, copy: &Path) -> bool {
    if !source
        .symlink_metadata()
        .is_ok_and(|found| found.is_file() && found.len() > LARGE_BYTES.into())
    {
        return false;
    }
    let is_copied =
        fs::copy(source, copy).is_ok() && Oid::hash_file(ObjectType::Blob, copy) == Ok(id);
    if !is_copied {
        let _ = fs::remove_file(copy);
    }
    is_copied
}
