//! Reads the history of commits, and makes merged or replayed commits. Nothing here moves a branch.

use git2::{Oid, Repository};

use super::Identity;
use crate::{Error, ErrorKind, Result};

/// Whether `commit` is `tip` or one of its ancestors.
pub(crate) fn contains(repository: &Repository, tip: Oid, commit: Oid) -> bool {
    tip == commit || repository.graph_descendant_of(tip, commit).unwrap_or(false)
}

/// The commits that `git log --first-parent --reverse base..tip` lists.
pub(crate) fn commits_between(repository: &Repository, base: Oid, tip: Oid) -> Result<Vec<Oid>> {
    let mut walk = repository.revwalk()?;
    walk.simplify_first_parent()?;
    walk.set_sorting(git2::Sort::TOPOLOGICAL | git2::Sort::REVERSE)?;
    walk.push(tip)?;
    walk.hide(base)?;
    Ok(walk.collect::<Result<_, _>>()?)
}

pub(crate) fn has_a_merge(repository: &Repository, commits: &[Oid]) -> bool {
    commits
        .iter()
        .filter_map(|id| repository.find_commit(*id).ok())
        .any(|commit| commit.parent_count() > 1)
}

/// Whether `commit` already has every change from `base` to `tip`, so that to apply them would change nothing.
pub(super) fn has_changes(
    repository: &Repository,
    commit: Oid,
    base: Oid,
    tip: Oid,
) -> Result<bool> {
    // A merge reads all three trees whole, and most commits can be ruled out without one.
    if has_a_file_as_it_was(repository, commit, base, tip)? {
        return Ok(false);
    }
    let applied = apply_changes(repository, base, tip, commit)?;
    Ok(applied == MergeResult::Tree(repository.find_commit(commit)?.tree_id()))
}

/// Whether a file whose content changes from `base` to `tip` is in `commit` just as it is in `base`.
fn has_a_file_as_it_was(repository: &Repository, commit: Oid, base: Oid, tip: Oid) -> Result<bool> {
    let tree = repository.find_commit(commit)?.tree()?;
    let old = repository.find_commit(base)?.tree()?;
    let new = repository.find_commit(tip)?.tree()?;
    if tree.id() == old.id() {
        return Ok(old.id() != new.id());
    }
    let diff = repository.diff_tree_to_tree(Some(&old), Some(&new), None)?;
    Ok(diff.deltas().any(|delta| {
        let file = delta.old_file();
        let entry = file.path().and_then(|path| tree.get_path(path).ok());
        let blob = entry.map_or(Oid::ZERO_SHA1, |entry| entry.id());
        blob == file.id() && blob != delta.new_file().id()
    }))
}

/// The first line of the commit's message.
pub(crate) fn subject(repository: &Repository, commit: Oid) -> Result<String> {
    let commit = repository.find_commit(commit)?;
    let message = String::from_utf8_lossy(commit.message_bytes());
    Ok(message.lines().next().unwrap_or_default().to_owned())
}

/// The subjects of at most `limit` commits, from `tip` backwards. Merge commits are skipped.
pub(crate) fn latest_subjects(
    repository: &Repository,
    tip: Oid,
    limit: usize,
) -> Result<Vec<String>> {
    let mut walk = repository.revwalk()?;
    walk.push(tip)?;
    walk.flatten()
        .filter_map(|id| repository.find_commit(id).ok())
        .filter(|commit| commit.parent_count() < 2)
        .take(limit)
        .map(|commit| subject(repository, commit.id()))
        .collect()
}

/// The result of a three-way merge.
#[derive(PartialEq, Eq)]
pub(super) enum MergeResult {
    Tree(Oid),
    /// The paths that conflict.
    Conflicts(Vec<String>),
}

impl MergeResult {
    /// Writes the merged tree to `repository`, unless there are conflicts.
    fn from_index(repository: &Repository, mut merged: git2::Index) -> Result<Self> {
        if !merged.has_conflicts() {
            return Ok(Self::Tree(merged.write_tree_to(repository)?));
        }
        let paths = merged
            .conflicts()?
            .flatten()
            .filter_map(|conflict| conflict.our.or(conflict.their))
            .map(|entry| String::from_utf8_lossy(&entry.path).into_owned());
        Ok(Self::Conflicts(paths.collect()))
    }

    /// The merged tree, or an error whose `hint` tells the user how to resolve the conflicts.
    pub(super) fn into_tree(self, hint: &str) -> Result<Oid> {
        match self {
            Self::Tree(tree) => Ok(tree),
            Self::Conflicts(paths) => {
                let paths = paths.join(", ");
                let message = format!("the run conflicts with newer commits in {paths}");
                Err(conflict_error(message, hint))
            }
        }
    }
}

fn conflict_error(message: String, hint: &str) -> Error {
    let hint = format!("Nothing was changed. {hint}");
    Error::new(ErrorKind::Checks, message, hint)
}

/// Applies the changes between the commits `old` and `new` to the tree of the commit `onto`.
pub(super) fn apply_changes(
    repository: &Repository,
    old: Oid,
    new: Oid,
    onto: Oid,
) -> Result<MergeResult> {
    let ancestor = repository.find_commit(old)?.tree()?;
    let ours = repository.find_commit(onto)?.tree()?;
    let theirs = repository.find_commit(new)?.tree()?;
    let merged = repository.merge_trees(&ancestor, &ours, &theirs, None)?;
    MergeResult::from_index(repository, merged)
}

/// Makes a merge commit of `parents`. On a conflict, `hint` tells the user what to do.
pub(crate) fn merge(
    repository: &Repository,
    identity: &Identity,
    parents: [Oid; 2],
    message: &str,
    hint: &str,
) -> Result<Oid> {
    let ours = repository.find_commit(parents[0])?;
    let theirs = repository.find_commit(parents[1])?;
    let merged = repository.merge_commits(&ours, &theirs, None)?;
    let tree = MergeResult::from_index(repository, merged)?.into_tree(hint)?;
    identity.commit(repository, tree, &parents, message)
}

/// Copies `commits` on top of `onto`, as a rebase does, and returns the last copy.
/// On a conflict, `hint` tells the user what to do.
pub(crate) fn replay(
    repository: &Repository,
    identity: &Identity,
    commits: &[Oid],
    onto: Oid,
    hint: &str,
) -> Result<Oid> {
    let mut tip = onto;
    for &id in commits {
        let commit = repository.find_commit(id)?;
        match apply_changes(repository, commit.parent_id(0)?, id, tip)? {
            MergeResult::Tree(tree) => {
                let message = String::from_utf8_lossy(commit.message_bytes());
                tip = identity.commit(repository, tree, &[tip], &message)?;
            }
            MergeResult::Conflicts(paths) => {
                let subject = subject(repository, id)?;
                let paths = paths.join(", ");
                let message = format!("the commit {id:.7} ({subject}) conflicts in {paths}");
                return Err(conflict_error(message, hint));
            }
        }
    }
    Ok(tip)
}
