//! A file of a git tree, and a change to such a file.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use git2::{FileMode, Oid};

use crate::{Error, Result};

/// A file, link or submodule in a tree. Two entries are equal if their content and mode are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Entry {
    pub id: Oid,
    pub(super) mode: FileMode,
}

impl Hash for Entry {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.id, i32::from(self.mode)).hash(hasher);
    }
}

impl Entry {
    /// Returns `None` for a folder.
    pub(super) fn from_tree_entry(entry: &git2::TreeEntry) -> Option<Self> {
        const MODES: [FileMode; 4] = [
            FileMode::Blob,
            FileMode::BlobExecutable,
            FileMode::Link,
            FileMode::Commit,
        ];
        let mode = MODES
            .into_iter()
            .find(|mode| i32::from(*mode) == entry.filemode())?;
        Some(Self {
            id: entry.id(),
            mode,
        })
    }

    pub(crate) fn is_link(self) -> bool {
        self.mode == FileMode::Link
    }

    pub(crate) fn is_executable(self) -> bool {
        self.mode == FileMode::BlobExecutable
    }

    pub(crate) fn is_submodule(self) -> bool {
        self.mode == FileMode::Commit
    }

    /// Whether this is neither a link nor a submodule.
    pub(crate) fn is_regular_file(self) -> bool {
        !self.is_link() && !self.is_submodule()
    }
}

/// What a path of a tree is to become.
#[derive(Debug, Clone)]
pub(crate) enum Change {
    /// An existing file keeps its mode. A new file is executable if it is a script.
    Text(String),
    /// Exact content and mode. The content of a link is its target.
    File(Vec<u8>, FileMode),
    Delete,
}

/// Changes by their path in the project.
pub(crate) type Changes = BTreeMap<String, Change>;

impl Change {
    /// The change that copies `path` from the disk. A link is not followed, and a missing file is a deletion.
    pub(crate) fn from_disk(path: &Path) -> Result<Self> {
        let Ok(metadata) = path.symlink_metadata() else {
            return Ok(Self::Delete);
        };
        if metadata.is_symlink() {
            let target = path.read_link().map_err(Error::at_path(path))?;
            let bytes = target.into_os_string().into_vec();
            return Ok(Self::File(bytes, FileMode::Link));
        }
        if !metadata.is_file() {
            return Ok(Self::Delete);
        }
        let owner_can_execute = metadata.permissions().mode() & 0o100 != 0;
        let mode = if owner_can_execute {
            FileMode::BlobExecutable
        } else {
            FileMode::Blob
        };
        let bytes = std::fs::read(path).map_err(Error::at_path(path))?;
        Ok(Self::File(bytes, mode))
    }

    pub(crate) fn into_executable(self) -> Self {
        match self {
            Self::File(bytes, FileMode::Blob) => Self::File(bytes, FileMode::BlobExecutable),
            other => other,
        }
    }
}
