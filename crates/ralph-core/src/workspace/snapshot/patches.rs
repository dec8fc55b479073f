//! The difference between two trees, as git shows and applies it.

use std::collections::BTreeMap;
use std::path::Path;

use git2::{Diff, DiffDelta, DiffFile, Oid, Repository};

use super::Snapshot;
use crate::Result;

impl Snapshot {
    /// The files that git would show as renamed since `older`. Maps each new path to the old path.
    pub(crate) fn renames_since(&self, older: &Self) -> BTreeMap<String, String> {
        let mut renames = BTreeMap::new();
        // The search for renames is slow, and finds none unless a file was deleted.
        let changed = self.changed_from_root_since(older);
        if changed
            .iter()
            .all(|path| self.entry_from_root(path).is_some())
        {
            return renames;
        }
        let Ok(diff) = diff_with_renames(&self.repository, older.id(), self.id()) else {
            return renames;
        };
        for delta in diff.deltas() {
            if delta.status() == git2::Delta::Renamed
                && let Some(new_path) = self.path_in_project(&delta.new_file())
                && let Some(old_path) = self.path_in_project(&delta.old_file())
            {
                renames.insert(new_path, old_path);
            }
        }
        renames
    }

    fn path_in_project(&self, file: &DiffFile) -> Option<String> {
        let path = file.path()?.to_str()?.strip_prefix(self.prefix())?;
        Some(path.to_owned())
    }

    /// The changes since `older`, as a patch for reading. It shows renames, and leaves out binary content.
    pub(crate) fn patch_since(&self, older: &Self) -> Result<String> {
        format_patch(&diff_with_renames(&self.repository, older.id(), self.id())?)
    }

    /// The changes since `older`, as a patch for `git apply`. It includes binary content.
    pub(crate) fn binary_patch_since(&self, older: &Self) -> Result<String> {
        let diff = self.repository.diff_tree_to_tree(
            Some(&self.repository.find_tree(older.id())?),
            Some(&self.repository.find_tree(self.id())?),
            Some(git2::DiffOptions::new().show_binary(true)),
        )?;
        format_patch(&diff)
    }

    /// This tree with `patch` applied.
    pub(crate) fn with_patch(&self, patch: &[u8]) -> Result<Self> {
        let repository = &self.repository;
        let old = repository.find_tree(self.id())?;
        let mut index = repository.apply_to_tree(&old, &Diff::from_buffer(patch)?, None)?;
        self.at_tree(index.write_tree_to(repository)?)
    }
}

pub(crate) fn diff_with_renames(repository: &Repository, old: Oid, new: Oid) -> Result<Diff<'_>> {
    let old = repository.find_tree(old)?;
    let new = repository.find_tree(new)?;
    let mut diff = repository.diff_tree_to_tree(Some(&old), Some(&new), None)?;
    diff.find_similar(Some(git2::DiffFindOptions::new().renames(true)))?;
    Ok(diff)
}

/// What `git diff` prints.
pub(crate) fn format_patch(diff: &Diff) -> Result<String> {
    const FILE_HEADER: char = 'F';
    let mut bytes = Vec::new();
    diff.print(git2::DiffFormat::Patch, |delta, _hunk, line| {
        match line.origin() {
            FILE_HEADER => {
                let header = String::from_utf8_lossy(line.content());
                bytes.extend(quote_paths_with_spaces(&header, &delta).bytes());
            }
            sign @ ('+' | '-' | ' ') => {
                bytes.push(sign as u8);
                bytes.extend(line.content());
            }
            _ => bytes.extend(line.content()),
        }
        // Go on to the next line.
        true
    })?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// libgit2 writes a path with a space without quotes, and then cannot read it back. Git reads both forms.
fn quote_paths_with_spaces(header: &str, delta: &DiffDelta) -> String {
    let mut header = header.to_owned();
    for (side, file) in [("a", delta.old_file()), ("b", delta.new_file())] {
        if let Some(path) = file.path().and_then(Path::to_str)
            && path.contains(' ')
        {
            header = header.replace(&format!(" {side}/{path}"), &format!(" \"{side}/{path}\""));
        }
    }
    header
}

#[cfg(test)]
mod tests {
    use crate::workspace::{Change, tree_of};

    #[test]
    fn a_patch_applied_to_the_old_tree_gives_the_new_tree() {
        let (_folder, old) = tree_of(&[("a.txt", "one\ntwo\n"), ("with space.txt", "one\n")]);
        let table = [
            ("a.txt", "one\nthree\n"),
            ("with space.txt", "two\n"),
            ("new.bin", "\0\u{1}"),
        ];
        for (path, text) in table {
            let new = old.with_text(path, text).unwrap();
            let patch = new.binary_patch_since(&old).unwrap();
            let patched = old.with_patch(patch.as_bytes()).unwrap();
            assert_eq!(patched.id(), new.id(), "{patch}");
        }
    }

    #[test]
    fn a_copy_is_a_rename_only_once_the_original_is_deleted() {
        let (_folder, old) = tree_of(&[("old.py", "print(1)\n")]);
        let copied = old.with_text("new.py", "print(1)\n").unwrap();
        assert!(copied.renames_since(&old).is_empty());

        let deletion = [("old.py".to_owned(), Change::Delete)];
        let renamed = copied.with_changes(deletion.into()).unwrap();
        assert_eq!(renamed.renames_since(&old)["new.py"], "old.py");
    }
}
