//! `ralph locate`: where an intent points in the folder as it is.

use std::path::PathBuf;

use git2::{ObjectType, Oid};

use crate::code::index::{Files, Index};
use crate::code::rank::{places, rank};
use crate::{Intent, Place, Project, read_text};

/// Read in place: storing it as a tree first would cost more than the search.
struct Folder {
    root: PathBuf,
    paths: Vec<String>,
}

impl Files for Folder {
    fn list(&self) -> Vec<(&str, Oid)> {
        self.paths
            .iter()
            .filter_map(|path| {
                Some((
                    path.as_str(),
                    Oid::hash_object(ObjectType::Blob, path.as_bytes()).ok()?,
                ))
            })
            .collect()
    }

    fn read(&self, path: &str) -> Option<String> {
        read_text(&self.root.join(path)).ok()
    }
}

impl Project {
    /// The places that `intent` is likeliest to be about, the likeliest first.
    pub fn locate(&self, intent: &Intent) -> Vec<Place> {
        self.locate_text(&intent.text())
    }

    pub fn locate_text(&self, text: &str) -> Vec<Place> {
        let mut walk = ignore::WalkBuilder::new(&self.folder);
        walk.require_git(false)
            .sort_by_file_path(Ord::cmp)
            .filter_entry(|entry| entry.file_name() != "node_modules");
        let files = walk
            .build()
            .flatten()
            .filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
        let paths = files.filter_map(|entry| {
            Some(
                entry
                    .path()
                    .strip_prefix(&self.folder)
                    .ok()?
                    .to_str()?
                    .to_owned(),
            )
        });
        places(&rank(
            &Index::default(),
            &Folder {
                root: self.folder.clone(),
                paths: paths.collect(),
            },
            text,
            &[],
        ))
    }
}
