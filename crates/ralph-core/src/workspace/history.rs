//! Lines of commits: which there are, and making them again on another parent.

use git2::{Oid, Repository};

use super::Identity;
use crate::{Error, ErrorKind, Result};

pub(crate) fn contains(repository: &Repository, tip: Oid, commit: Oid) -> bool {
    tip == commit || repository.graph_descendant_of(tip, commit).unwrap_or(false)
}

/// The commits after `base` up to `tip`, by first parents, the oldest first.
pub(crate) fn between(repository: &Repository, base: Oid, tip: Oid) -> Result<Vec<Oid>> {
    let mut walk = repository.revwalk()?;
    walk.simplify_first_parent()?;
    walk.set_sorting(git2::Sort::TOPOLOGICAL | git2::Sort::REVERSE)?;
    walk.push(tip)?;
    walk.hide(base)?;
    Ok(walk.collect::<Result<_, _>>()?)
}

pub(crate) fn has_a_merge(repository: &Repository, commits: &[Oid]) -> bool {
    let mut commits = commits.iter().flat_map(|id| repository.find_commit(*id));
    commits.any(|commit| commit.parent_count() > 1)
}

/// Whether `commit` has all that changed from `base` to `tip`, however it came there.
pub(crate) fn has_changes(
    repository: &Repository,
    commit: Oid,
    base: Oid,
    tip: Oid,
) -> Result<bool> {
    Ok(apply(repository, base, tip, commit)? == Ok(repository.find_commit(commit)?.tree_id()))
}

pub(crate) fn subject(repository: &Repository, commit: Oid) -> Result<String> {
    let commit = repository.find_commit(commit)?;
    Ok(String::from_utf8_lossy(commit.message_bytes())
        .lines()
        .next()
        .unwrap_or_default()
        .to_owned())
}

/// The subjects of the latest commits up to `tip`, merges aside.
pub(crate) fn latest_subjects(
    repository: &Repository,
    tip: Oid,
    most: usize,
) -> Result<Vec<String>> {
    let mut walk = repository.revwalk()?;
    walk.push(tip)?;
    let is_plain = |id: &Oid| {
        repository
            .find_commit(*id)
            .is_ok_and(|commit| commit.parent_count() < 2)
    };
    walk.flatten()
        .filter(is_plain)
        .take(most)
        .map(|id| subject(repository, id))
        .collect()
}

/// The tree of `onto` with the change from `old` to `new`, or the paths in which they conflict.
pub(super) fn apply(
    repository: &Repository,
    old: Oid,
    new: Oid,
    onto: Oid,
) -> Result<Result<Oid, String>> {
    let tree = |commit| repository.find_commit(commit)?.tree();
    written(
        repository,
        repository.merge_trees(&tree(old)?, &tree(onto)?, &tree(new)?, None)?,
    )
}

fn written(repository: &Repository, mut merged: git2::Index) -> Result<Result<Oid, String>> {
    if !merged.has_conflicts() {
        return Ok(Ok(merged.write_tree_to(repository)?));
    }
    let entries = merged
        .conflicts()?
        .flatten()
        .filter_map(|conflict| conflict.our.or(conflict.their));
    Ok(Err(entries
        .map(|entry| String::from_utf8_lossy(&entry.path).into_owned())
        .collect::<Vec<_>>()
        .join(", ")))
}

/// The error for work that conflicts in `paths`.
pub(super) fn conflict(paths: &str, hint: &str) -> Error {
    Error::new(
        ErrorKind::Checks,
        format!("the run conflicts with newer commits in {paths}"),
        format!("Nothing was changed. {hint}"),
    )
}

/// Makes a merge commit. No branch moves.
pub(crate) fn merge(
    repository: &Repository,
    identity: &Identity,
    parents: [Oid; 2],
    message: &str,
    hint: &str,
) -> Result<Oid> {
    let merged = repository.merge_commits(
        &repository.find_commit(parents[0])?,
        &repository.find_commit(parents[1])?,
        None,
    )?;
    let tree = written(repository, merged)?.map_err(|paths| conflict(&paths, hint))?;
    identity.commit(repository, tree, &parents, message)
}

/// Makes `commits` again on `onto`, and gives the last. No branch moves.
pub(crate) fn replay(
    repository: &Repository,
    identity: &Identity,
    commits: &[Oid],
    onto: Oid,
    hint: &str,
) -> Result<Oid> {
    commits.iter().try_fold(onto, |parent, id| {
        let commit = repository.find_commit(*id)?;
        match apply(repository, commit.parent_id(0)?, *id, parent)? {
            Ok(tree) => identity.commit(
                repository,
                tree,
                &[parent],
                &String::from_utf8_lossy(commit.message_bytes()),
            ),
            Err(paths) => {
                let message = format!(
                    "the commit {id:.7} ({}) conflicts in {paths}",
                    subject(repository, *id)?
                );
                Err(Error::new(
                    ErrorKind::Checks,
                    message,
                    format!("Nothing was changed. {hint}"),
                ))
            }
        }
    })
}
