//! One git tree, seen from the project's folder.
//!
//! A snapshot is immutable: an edit returns a new one. So a candidate is rolled back by dropping it.
//!
//! The project may be a subfolder of its repository. Paths are relative to the project's folder, unless a
//! name or a comment says "from the root", which means the repository's root.

mod check_out;
mod edit;
mod filters;
mod linked;
mod load;
mod objects;
pub(super) mod patches;
mod writable;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::rc::Rc;

use git2::{Oid, Repository};

use super::{Change, Entry};
use crate::Result;
use crate::paths::{is_build_artifact, is_dependency};

/// A larger file is data or generated code. The model never sees or edits it.
pub(crate) const MAX_TEXT_BYTES: usize = 1 << 20;

/// A git tree with a list of its files. It is cheap to clone.
#[derive(Clone)]
pub(crate) struct Snapshot {
    repository: Rc<Repository>,
    tree: Oid,
    /// The project's folder from the root. It is empty or ends in `/`.
    prefix: Rc<str>,
    /// Every file of the tree, by its path from the root.
    files: Rc<BTreeMap<Rc<str>, Entry>>,
    /// The paths, from the root, that stay in the tree but that neither the model nor a check may see.
    hidden: Rc<BTreeSet<String>>,
    /// The names of the user's git filters.
    filters: Rc<[String]>,
    /// The folder that new objects are written to, if that is not the repository's own.
    private_objects: Option<Rc<Path>>,
}

/// Identifies what a check sees of a snapshot. One tree has several views, with more or fewer files hidden.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct View {
    tree: Oid,
    pub hidden_count: usize,
}

impl Snapshot {
    /// The id of the git tree.
    pub(crate) fn id(&self) -> Oid {
        self.tree
    }

    pub(crate) fn view(&self) -> View {
        View {
            tree: self.tree,
            hidden_count: self.hidden.len(),
        }
    }

    pub(crate) fn repository(&self) -> &Repository {
        &self.repository
    }

    /// The repository's main git folder, which all its worktrees share.
    pub(crate) fn git_folder(&self) -> &Path {
        self.repository.commondir()
    }

    /// The project's folder from the root. It is empty or ends in `/`.
    pub(crate) fn prefix(&self) -> &str {
        &self.prefix
    }

    pub(crate) fn path_from_root(&self, path: &str) -> String {
        format!("{}{path}", self.prefix)
    }

    /// This snapshot with exactly these paths, from the root, hidden from the model and the checks.
    pub(crate) fn with_hidden(self, hidden: BTreeSet<String>) -> Self {
        Self {
            hidden: Rc::new(hidden),
            ..self
        }
    }

    /// This snapshot with `paths` no longer hidden.
    pub(crate) fn with_revealed(&self, paths: &[String]) -> Self {
        let mut hidden = (*self.hidden).clone();
        for path in paths {
            hidden.remove(&self.path_from_root(path));
        }
        self.clone().with_hidden(hidden)
    }

    /// Every visible file of the repository, by its path from the root.
    pub(crate) fn entries(&self) -> impl Iterator<Item = (&str, &Entry)> {
        self.files
            .iter()
            .map(|(path, entry)| (&**path, entry))
            .filter(|(path, _)| !self.hidden.contains(*path))
    }

    /// Every visible file of the project.
    pub(crate) fn files(&self) -> impl Iterator<Item = (&str, &Entry)> {
        self.entries()
            .filter_map(|(path, entry)| Some((path.strip_prefix(self.prefix())?, entry)))
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &str> {
        self.files().map(|(path, _)| path)
    }

    pub(crate) fn entry(&self, path: &str) -> Option<Entry> {
        self.entry_from_root(&self.path_from_root(path))
    }

    pub(crate) fn entry_from_root(&self, path: &str) -> Option<Entry> {
        if self.hidden.contains(path) {
            return None;
        }
        self.files.get(path).copied()
    }

    /// Whether there is a visible file, link or submodule at `path`.
    pub(crate) fn has(&self, path: &str) -> bool {
        self.entry(path).is_some()
    }

    pub(crate) fn has_folder(&self, path: &str) -> bool {
        self.has_folder_from_root(&self.path_from_root(path))
    }

    pub(crate) fn has_folder_from_root(&self, path: &str) -> bool {
        let folder: Rc<str> = format!("{path}/").into();
        // The paths are sorted, so a file in the folder would come right after the folder's name.
        let next_file = self.files.range(Rc::clone(&folder)..).next();
        next_file.is_some_and(|(path, _)| path.starts_with(&*folder))
    }

    pub(crate) fn has_file_or_folder(&self, path: &str) -> bool {
        self.has(path) || self.has_folder(path)
    }

    /// Whether `path` is an installed dependency or build output. A `build` folder in the tree is source.
    pub(crate) fn is_build_output(&self, path: &str) -> bool {
        let top_folder = path.split('/').next().unwrap_or(path);
        is_dependency(path) || (is_build_artifact(path) && !self.has_folder(top_folder))
    }

    pub(crate) fn bytes(&self, entry: Entry) -> Result<Vec<u8>> {
        Ok(self.repository.find_blob(entry.id)?.content().to_owned())
    }

    /// The size of `entry` in bytes, found without loading its content.
    fn size(&self, entry: Entry) -> Option<usize> {
        let objects = self.repository.odb().ok()?;
        let (size, _kind) = objects.read_header(entry.id).ok()?;
        Some(size)
    }

    /// The text of the file at `path`. Returns `None` for a link, a binary file or a very large file.
    pub(crate) fn text(&self, path: &str) -> Option<String> {
        let entry = self.entry(path)?;
        if entry.is_link() || self.size(entry)? > MAX_TEXT_BYTES {
            return None;
        }
        let text = String::from_utf8(self.bytes(entry).ok()?).ok()?;
        (!text.contains('\0')).then_some(text)
    }

    /// The change that gives another tree the file at `path`. It is a deletion if this tree has no such file.
    pub(crate) fn copy_of(&self, path: &str) -> Result<Change> {
        match self.entry(path) {
            Some(entry) => Ok(Change::File(self.bytes(entry)?, entry.mode)),
            None => Ok(Change::Delete),
        }
    }

    /// The visible paths of the project that were added, deleted or modified since `older`, in sorted order.
    pub(crate) fn changed_since(&self, older: &Self) -> Vec<String> {
        self.changed_from_root_since(older)
            .into_iter()
            .filter(|path| !self.hidden.contains(*path))
            .filter_map(|path| path.strip_prefix(self.prefix()))
            .map(str::to_owned)
            .collect()
    }

    /// The paths, from the root, that were added, deleted or modified since `older`. Hidden paths count.
    pub(crate) fn changed_from_root_since<'a>(&'a self, older: &'a Self) -> Vec<&'a str> {
        let mut changed: Vec<&str> = Vec::new();
        if self.tree == older.tree {
            return changed;
        }
        // Both lists are sorted, so one pass over each is enough.
        let mut old_files = older.files.iter().peekable();
        for (path, entry) in self.files.iter() {
            while let Some((deleted, _)) = old_files.next_if(|(old_path, _)| *old_path < path) {
                changed.push(deleted);
            }
            let old_file = old_files.next_if(|(old_path, _)| *old_path == path);
            if old_file.is_none_or(|(_, old_entry)| old_entry != entry) {
                changed.push(path);
            }
        }
        for (deleted, _) in old_files {
            changed.push(deleted);
        }
        changed
    }
}

#[cfg(test)]
mod tests {
    use crate::workspace::tree_of;

    #[test]
    fn added_deleted_and_modified_paths_are_listed_in_order() {
        let (_folder, old) = tree_of(&[("b", "1"), ("d", "1")]);
        let table = [
            (vec![("b", "1"), ("d", "1")], vec![]),
            (vec![("b", "2"), ("d", "1")], vec!["b"]),
            (vec![("d", "1")], vec!["b"]),
            (vec![("a", "1"), ("b", "1")], vec!["a", "d"]),
            (vec![("c", "1"), ("e", "1")], vec!["b", "c", "d", "e"]),
        ];
        for (files, expected) in table {
            let (_folder, new) = tree_of(&files);
            assert_eq!(new.changed_since(&old), expected, "{files:?}");
        }
    }

    #[test]
    fn a_folder_is_found_by_its_whole_name() {
        let (_folder, tree) = tree_of(&[("src/a/b.py", ""), ("src.txt", ""), ("srcs/c.py", "")]);
        let table = [
            ("src", true),
            ("src/a", true),
            ("sr", false),
            ("src.txt", false),
        ];
        for (path, expected) in table {
            assert_eq!(tree.has_folder(path), expected, "{path}");
        }
    }

    #[test]
    fn a_hidden_file_stays_in_the_tree_and_can_be_revealed() {
        let (_folder, tree) = tree_of(&[("a", "1"), ("holdout", "2")]);
        let hidden = tree.clone().with_hidden(["holdout".to_owned()].into());
        assert_eq!(Vec::from_iter(hidden.paths()), ["a"]);
        assert_eq!(hidden.text("holdout"), None);
        assert_eq!(hidden.id(), tree.id());
        assert_ne!(hidden.view(), tree.view());

        let revealed = hidden.with_revealed(&["holdout".to_owned()]);
        assert_eq!(revealed.text("holdout").as_deref(), Some("2"));
    }
}
