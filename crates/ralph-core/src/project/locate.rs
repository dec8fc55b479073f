//! `ralph locate`: the places in the folder that a text is about.

use std::path::{Path, PathBuf};

use git2::{ObjectType, Oid};

use crate::code::index::{Files, Index};
use crate::code::rank::{best_places, rank};
use crate::{Place, read_text};

/// The places under `folder` that `text` is likeliest to be about, the likeliest first.
pub fn locate(folder: &Path, text: &str) -> Vec<Place> {
    best_places(&rank(&Index::default(), &Folder::list(folder), text, &[]))
}

/// The files are read where they are. Storing them as a git tree first would cost more than the search.
struct Folder {
    root: PathBuf,
    paths: Vec<String>,
}

impl Folder {
    fn list(root: &Path) -> Self {
        let mut walk = ignore::WalkBuilder::new(root);
        walk.require_git(false)
            .sort_by_file_path(Ord::cmp)
            .filter_entry(|entry| entry.file_name() != "node_modules");
        let mut paths = Vec::new();
        for entry in walk.build().flatten() {
            if entry.file_type().is_some_and(|kind| kind.is_file())
                && let Ok(path) = entry.path().strip_prefix(root)
            {
                paths.extend(path.to_str().map(str::to_owned));
            }
        }
        Self {
            root: root.to_owned(),
            paths,
        }
    }
}

impl Files for Folder {
    /// The index needs an id for each file's content. This index is used only once, so a hash of the path is enough.
    fn list(&self) -> Vec<(&str, Oid)> {
        let mut files = Vec::new();
        for path in &self.paths {
            if let Ok(id) = Oid::hash_object(ObjectType::Blob, path.as_bytes()) {
                files.push((path.as_str(), id));
            }
        }
        files
    }

    fn read(&self, path: &str) -> Option<String> {
        read_text(&self.root.join(path)).ok()
    }
}
