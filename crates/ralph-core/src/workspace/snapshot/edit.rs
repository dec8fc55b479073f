//! Makes a new snapshot from an old one and some changes.

use std::path::Path;
use std::rc::Rc;

use git2::FileMode;
use git2::build::TreeUpdateBuilder;

use super::Snapshot;
use crate::Result;
use crate::workspace::{Change, Changes, Entry};

impl Snapshot {
    pub(crate) fn with_changes(&self, changes: Changes) -> Result<Self> {
        if changes.is_empty() {
            return Ok(self.clone());
        }
        let changes_from_root = changes
            .into_iter()
            .map(|(path, change)| Ok((self.path_from_root(&path), change)));
        self.with_changes_from_root(changes_from_root)
    }

    pub(crate) fn with_text(&self, path: &str, text: &str) -> Result<Self> {
        self.with_changes([(path.to_owned(), Change::Text(text.to_owned()))].into())
    }

    /// This tree with `paths` as they are in `other`. A path that `other` lacks is deleted.
    pub(crate) fn with_files_from<'a>(
        &self,
        other: &Self,
        paths: impl IntoIterator<Item = &'a str>,
    ) -> Result<Self> {
        let mut changes = Changes::new();
        for path in paths {
            changes.insert(path.to_owned(), other.copy_of(path)?);
        }
        self.with_changes(changes)
    }

    /// This tree with `paths`, from the root, as they are in the folder `root`.
    pub(in crate::workspace) fn with_files_from_disk(
        &self,
        root: &Path,
        paths: Vec<String>,
    ) -> Result<Self> {
        self.with_changes_from_root(paths.into_iter().map(|path| {
            let change = Change::from_disk(&root.join(&path))?;
            Ok((path, change))
        }))
    }

    /// Takes an iterator, so that only one file at a time needs to be in memory.
    fn with_changes_from_root(
        &self,
        changes: impl Iterator<Item = Result<(String, Change)>>,
    ) -> Result<Self> {
        let mut files = (*self.files).clone();
        let mut update = TreeUpdateBuilder::new();
        for change in changes {
            let (path, change) = change?;
            let (bytes, mode) = match change {
                Change::Delete => {
                    if files.remove(path.as_str()).is_some() {
                        update.remove(&path)?;
                    }
                    continue;
                }
                Change::File(bytes, mode) => (bytes, mode),
                Change::Text(text) => {
                    let mode = match files.get(path.as_str()) {
                        Some(old) => old.mode,
                        None => mode_of_new_file(&path, &text),
                    };
                    (text.into_bytes(), mode)
                }
            };
            let id = self.repository.blob(&bytes)?;
            update.upsert(&path, id, mode)?;
            files.insert(path.into(), Entry { id, mode });
        }
        let old_tree = self.repository.find_tree(self.tree)?;
        Ok(Self {
            tree: update.create_updated(&self.repository, &old_tree)?,
            files: Rc::new(files),
            ..self.clone()
        })
    }
}

fn mode_of_new_file(path: &str, text: &str) -> FileMode {
    if text.starts_with("#!") || path.ends_with(".sh") {
        FileMode::BlobExecutable
    } else {
        FileMode::Blob
    }
}

#[cfg(test)]
mod tests {
    use crate::workspace::tree_of;

    #[test]
    fn a_new_script_is_executable_and_an_old_file_keeps_its_mode() {
        let (_folder, tree) = tree_of(&[("old.py", "pass"), ("old-script", "#!/bin/sh")]);
        let table = [
            ("new.py", "pass", false),
            ("new.py", "#!/usr/bin/env python3", true),
            ("new.sh", "true", true),
            ("old.py", "#!/usr/bin/env python3", false),
            ("old-script", "true", true),
        ];
        for (path, text, expected) in table {
            let entry = tree.with_text(path, text).unwrap().entry(path).unwrap();
            assert_eq!(entry.is_executable(), expected, "{path}: {text}");
        }
    }
}
