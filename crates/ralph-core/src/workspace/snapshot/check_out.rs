//! Writes one file of a snapshot to the disk, as a checkout by git would.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use super::Snapshot;
use crate::workspace::Entry;
use crate::workspace::disk::{create_parent_folders, try_copy_large_file};
use crate::{Error, Result};

impl Snapshot {
    /// Writes `entry` to `file`. `path` is the entry's path from the root.
    pub(crate) fn check_out(&self, path: &str, entry: Entry, file: &Path) -> Result<()> {
        create_parent_folders(file)?;
        // On a case-insensitive disk, `file` may be another entry's symlink. A write would follow that link.
        let _ = fs::remove_file(file);
        if entry.is_link() {
            let target = self.bytes(entry)?;
            return symlink(OsStr::from_bytes(&target), file).map_err(Error::at_path(file));
        }
        self.write_content(path, entry, file)?;
        let mode = if entry.is_executable() { 0o755 } else { 0o644 };
        fs::set_permissions(file, fs::Permissions::from_mode(mode)).map_err(Error::at_path(file))
    }

    fn write_content(&self, path: &str, entry: Entry, file: &Path) -> Result<()> {
        if self.is_filtered(path) {
            return fs::write(file, self.smudged(path, entry)?).map_err(Error::at_path(file));
        }
        if try_copy_large_file(&self.repository, Path::new(path), entry.id, file) {
            return Ok(());
        }
        let bytes = self.bytes(entry)?;
        // If the user has not fetched an LFS object, its pointer is written instead.
        if bytes.starts_with(b"version ")
            && let Some(lfs_object) = self.lfs_object_path(entry)
            && fs::copy(lfs_object, file).is_ok()
        {
            return Ok(());
        }
        fs::write(file, bytes).map_err(Error::at_path(file))
    }
}
