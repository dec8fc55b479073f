//! Makes a snapshot from a commit, a tree or a folder on disk.

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use git2::{Oid, Repository, TreeWalkMode, TreeWalkResult};

use super::{Snapshot, filters};
use crate::paths::{is_build_artifact, is_key_file};
use crate::workspace::Entry;
use crate::{Error, Result};

const MAX_FOLDER_FILES: usize = 200_000;
const MAX_FOLDER_BYTES: u64 = 1 << 30;
const SKIPPED_FOLDERS: [&str; 3] = [".git", "node_modules", ".venv"];

impl Snapshot {
    /// `prefix` is the project's folder from the root.
    pub(crate) fn from_commit(
        repository: &Rc<Repository>,
        commit: Oid,
        prefix: &str,
    ) -> Result<Self> {
        let tree = repository.find_commit(commit)?.tree_id();
        Self::from_tree(repository, tree, prefix)
    }

    pub(crate) fn from_tree(repository: &Rc<Repository>, tree: Oid, prefix: &str) -> Result<Self> {
        Ok(Self {
            repository: Rc::clone(repository),
            tree,
            prefix: prefix.into(),
            files: Rc::new(list_tree(&repository.find_tree(tree)?)?),
            hidden: Rc::default(),
            filters: filters::configured_filters(repository)?.into(),
            private_objects: None,
        })
    }

    pub(in crate::workspace) fn empty(repository: &Rc<Repository>) -> Result<Self> {
        Self::from_tree(repository, repository.treebuilder(None)?.write()?, "")
    }

    /// The files under `root` that git would not ignore.
    /// Build output and secrets are left out too, unless `is_tracked` accepts their path.
    pub(crate) fn from_folder(
        repository: &Rc<Repository>,
        root: &Path,
        prefix: &str,
        is_tracked: &dyn Fn(&str) -> bool,
    ) -> Result<Self> {
        let paths = list_folder(root, is_tracked)?;
        Ok(Self {
            prefix: prefix.into(),
            ..Self::empty(repository)?.with_files_from_disk(root, paths)?
        })
    }

    /// The tree of another commit, with the same project folder and the same hidden paths.
    pub(crate) fn at_commit(&self, commit: Oid) -> Result<Self> {
        self.at_tree(self.repository.find_commit(commit)?.tree_id())
    }

    pub(super) fn at_tree(&self, tree: Oid) -> Result<Self> {
        if tree == self.tree {
            return Ok(self.clone());
        }
        Ok(Self {
            hidden: Rc::clone(&self.hidden),
            private_objects: self.private_objects.clone(),
            ..Self::from_tree(&self.repository, tree, &self.prefix)?
        })
    }
}

fn list_tree(tree: &git2::Tree) -> Result<BTreeMap<Rc<str>, Entry>> {
    let mut files = BTreeMap::new();
    tree.walk(TreeWalkMode::PreOrder, |folder, tree_entry| {
        // A crafted tree can have an entry named `..`, which would be written outside the project.
        if let Some(entry) = Entry::from_tree_entry(tree_entry)
            && let Ok(name) = tree_entry.name()
            && name != ".."
            && !folder.contains("../")
        {
            files.insert(format!("{folder}{name}").into(), entry);
        }
        TreeWalkResult::Ok
    })?;
    Ok(files)
}

fn list_folder(root: &Path, is_tracked: &dyn Fn(&str) -> bool) -> Result<Vec<String>> {
    let walk = ignore::WalkBuilder::new(root)
        .hidden(false)
        .ignore(false)
        .require_git(false)
        .parents(false)
        .filter_entry(|entry| {
            SKIPPED_FOLDERS
                .iter()
                .all(|name| entry.file_name() != *name)
        })
        .build();
    let mut paths = Vec::new();
    let mut bytes = 0;
    for entry in walk.flatten() {
        if entry.file_type().is_none_or(|kind| kind.is_dir()) {
            continue;
        }
        let Some(path) = entry.path().strip_prefix(root).ok().and_then(Path::to_str) else {
            continue;
        };
        if is_tracked(path) || !(is_build_artifact(path) || is_key_file(path)) {
            bytes += entry.metadata().map_or(0, |metadata| metadata.len());
            paths.push(path.to_owned());
        }
        if paths.len() > MAX_FOLDER_FILES || bytes > MAX_FOLDER_BYTES {
            let root = root.display();
            return Err(Error::setup(
                format!("{root} holds more than {MAX_FOLDER_FILES} files or 1 GiB"),
                "Give the project a folder of its own, or list the large parts in .gitignore.",
            ));
        }
    }
    Ok(paths)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_folder_is_listed_without_ignored_files_build_output_or_secrets() {
        let folder = tempfile::tempdir().unwrap();
        let files = [
            (".gitignore", "*.made-up\n"),
            ("app.py", ""),
            ("notes.made-up", ""),
            ("server.pem", ""),
            ("build/new.py", ""),
            ("build/tracked.py", ""),
        ];
        std::fs::create_dir(folder.path().join("build")).unwrap();
        for (path, text) in files {
            std::fs::write(folder.path().join(path), text).unwrap();
        }
        let mut paths =
            super::list_folder(folder.path(), &|path| path == "build/tracked.py").unwrap();
        paths.sort();
        assert_eq!(paths, [".gitignore", "app.py", "build/tracked.py"]);
    }
}
