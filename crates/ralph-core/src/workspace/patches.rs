//! The difference between two trees, as git shows and applies it.

use std::collections::BTreeMap;
use std::path::Path;

use git2::{Oid, Repository};

use super::Snapshot;
use crate::Result;

impl Snapshot {
    /// The files that git would show as renamed: each new path, with the old one.
    pub(crate) fn moved(&self, older: &Self) -> BTreeMap<String, String> {
        let own = |file: git2::DiffFile| {
            Some(
                file.path()?
                    .to_str()?
                    .strip_prefix(self.prefix())?
                    .to_owned(),
            )
        };
        if self
            .changed_from_root(older)
            .iter()
            .all(|path| self.entry_from_root(path).is_some())
        {
            return BTreeMap::new();
        }
        let Ok(diff) = diff(&self.repository, Some(older.id()), self.id()) else {
            return BTreeMap::new();
        };
        let renamed = diff
            .deltas()
            .filter(|delta| delta.status() == git2::Delta::Renamed);
        renamed
            .filter_map(|delta| own(delta.new_file()).zip(own(delta.old_file())))
            .collect()
    }

    pub(crate) fn patch(&self, older: &Self) -> Result<String> {
        patch(&self.repository, Some(older.id()), self.id())
    }

    /// A patch that `git apply` takes. It holds binary files too.
    pub(crate) fn whole_patch(&self, older: &Self) -> Result<String> {
        let diff = self.repository.diff_tree_to_tree(
            Some(&self.repository.find_tree(older.id())?),
            Some(&self.repository.find_tree(self.id())?),
            Some(git2::DiffOptions::new().show_binary(true)),
        )?;
        printed(&diff)
    }

    pub(crate) fn patched(&self, patch: &[u8]) -> Result<Self> {
        let repository = &self.repository;
        let old = repository.find_tree(self.id())?;
        let mut index = repository.apply_to_tree(&old, &git2::Diff::from_buffer(patch)?, None)?;
        self.at_tree(index.write_tree_to(repository)?)
    }
}

fn diff(repository: &Repository, old: Option<Oid>, new: Oid) -> Result<git2::Diff<'_>> {
    let old = old.map(|old| repository.find_tree(old)).transpose()?;
    let mut diff =
        repository.diff_tree_to_tree(old.as_ref(), Some(&repository.find_tree(new)?), None)?;
    diff.find_similar(Some(git2::DiffFindOptions::new().renames(true)))?;
    Ok(diff)
}

/// A line for each file that differs between two trees, and their sum.
pub(crate) fn stat(repository: &Repository, old: Option<Oid>, new: Oid) -> Result<String> {
    stat_of(&diff(repository, old, new)?)
}

/// The same for a patch.
pub(crate) fn stat_of_patch(patch: &[u8]) -> Result<String> {
    stat_of(&git2::Diff::from_buffer(patch)?)
}

fn stat_of(diff: &git2::Diff) -> Result<String> {
    let lines = diff.stats()?.to_buf(git2::DiffStatsFormat::FULL, 80)?;
    Ok(String::from_utf8_lossy(&lines).into_owned())
}

pub(crate) fn patch(repository: &Repository, old: Option<Oid>, new: Oid) -> Result<String> {
    printed(&diff(repository, old, new)?)
}

fn printed(diff: &git2::Diff) -> Result<String> {
    let mut bytes = Vec::new();
    diff.print(git2::DiffFormat::Patch, |delta, _, line| {
        if line.origin() == 'F' {
            bytes.extend(with_quotes(&String::from_utf8_lossy(line.content()), &delta).bytes());
            return true;
        }
        bytes.extend(
            u8::try_from(line.origin())
                .ok()
                .filter(|sign| b"+- ".contains(sign)),
        );
        bytes.extend(line.content());
        true
    })?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// libgit2 cannot read back the header that it writes for a path with a space. Git reads both forms.
fn with_quotes(header: &str, delta: &git2::DiffDelta) -> String {
    let mut header = header.to_owned();
    for (side, file) in [("a", delta.old_file()), ("b", delta.new_file())] {
        if let Some(path) = file
            .path()
            .and_then(Path::to_str)
            .filter(|path| path.contains(' '))
        {
            header = header.replace(&format!(" {side}/{path}"), &format!(" \"{side}/{path}\""));
        }
    }
    header
}
