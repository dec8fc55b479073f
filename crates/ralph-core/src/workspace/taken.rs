//! Whether a run's work is in a history, whatever brought it there.

use std::collections::HashSet;
use std::path::Path;

use git2::{Oid, Repository};

use super::history::{between, contains, has_changes};
use crate::Result;

/// How far after a run's base its squashed or rebased copy is looked for.
const COMMITS_SEARCHED: usize = 2000;

/// Whether the work from `base` to `tip` came into the history of `head`: merged, squashed or rebased.
/// A reviewer may have changed it a little, and a later commit at will.
pub(crate) fn has_taken(repository: &Repository, head: Oid, base: Oid, tip: Oid) -> Result<bool> {
    if contains(repository, head, tip) {
        return Ok(true);
    }
    let tree = |commit| repository.find_commit(commit)?.tree();
    let diff = repository.diff_tree_to_tree(Some(&tree(base)?), Some(&tree(tip)?), None)?;
    let paths = Vec::from_iter(diff.deltas().filter_map(|delta| delta.new_file().path()));
    let files = |commit| -> Result<Vec<Option<Oid>>> {
        let tree = tree(commit)?;
        let id_of = |path: &&Path| Some(tree.get_path(path).ok()?.id());
        Ok(paths.iter().map(id_of).collect())
    };
    let mut before = files(base)?;
    let added = added_lines(repository, &before, &files(tip)?);
    for commit in between(repository, base, head)?
        .into_iter()
        .take(COMMITS_SEARCHED)
    {
        let now = files(commit)?;
        if now != before
            && (has_most(repository, &added, &now) || has_changes(repository, commit, base, tip)?)
        {
            return Ok(true);
        }
        before = now;
    }
    Ok(false)
}

fn text_of(repository: &Repository, file: Option<Oid>) -> String {
    let blob = file.and_then(|id| repository.find_blob(id).ok());
    blob.map(|blob| String::from_utf8_lossy(blob.content()).into_owned())
        .unwrap_or_default()
}

/// For each file, the lines with words that only its `new` version has.
fn added_lines(
    repository: &Repository,
    old: &[Option<Oid>],
    new: &[Option<Oid>],
) -> Vec<Vec<String>> {
    let in_file = |(old, new): (&Option<Oid>, &Option<Oid>)| {
        let old = text_of(repository, *old);
        let old: HashSet<&str> = old.lines().map(str::trim).collect();
        let new = text_of(repository, *new);
        let lines = new.lines().map(str::trim);
        lines
            .filter(|line| line.contains(char::is_alphanumeric) && !old.contains(line))
            .map(str::to_owned)
            .collect()
    };
    old.iter().zip(new).map(in_file).collect()
}

/// Whether `files` hold half of the `added` lines.
fn has_most(repository: &Repository, added: &[Vec<String>], files: &[Option<Oid>]) -> bool {
    let mut found = 0;
    for (lines, file) in added.iter().zip(files) {
        let text = text_of(repository, *file);
        let held: HashSet<&str> = text.lines().map(str::trim).collect();
        found += lines
            .iter()
            .filter(|line| held.contains(line.as_str()))
            .count();
    }
    found > 0 && found * 2 >= added.iter().map(Vec::len).sum()
}
