//! Recognizes a run's work in the user's history, even after a squash, a rebase or a reviewer's edits.

use std::collections::HashSet;
use std::path::Path;

use git2::{Oid, Repository};

use super::history;
use crate::Result;

/// How many commits after a run's base are searched for a copy of its work.
const COMMITS_SEARCHED: usize = 2000;

/// Whether the work from `base` to `tip` was merged, squashed or rebased into the history of `head`.
/// It is enough that one commit has the work, whatever later commits did to it.
pub(crate) fn contains_work(
    repository: &Repository,
    head: Oid,
    base: Oid,
    tip: Oid,
) -> Result<bool> {
    if history::contains(repository, head, tip) {
        return Ok(true);
    }
    let base_tree = repository.find_commit(base)?.tree()?;
    let tip_tree = repository.find_commit(tip)?.tree()?;
    let diff = repository.diff_tree_to_tree(Some(&base_tree), Some(&tip_tree), None)?;
    let paths = Vec::from_iter(diff.deltas().filter_map(|delta| delta.new_file().path()));

    let mut previous_blobs = blobs_at(&base_tree, &paths);
    let added = AddedLines::between(
        &read_texts(repository, &previous_blobs),
        &read_texts(repository, &blobs_at(&tip_tree, &paths)),
    );
    let commits = history::commits_between(repository, base, head)?;
    for commit in commits.into_iter().take(COMMITS_SEARCHED) {
        let blobs = blobs_at(&repository.find_commit(commit)?.tree()?, &paths);
        if blobs == previous_blobs {
            continue;
        }
        if added.are_mostly_in(&read_texts(repository, &blobs))
            || history::has_changes(repository, commit, base, tip)?
        {
            return Ok(true);
        }
        previous_blobs = blobs;
    }
    Ok(false)
}

/// The blob at each of `paths`, or `None` where `tree` has no such file.
fn blobs_at(tree: &git2::Tree, paths: &[&Path]) -> Vec<Option<Oid>> {
    paths
        .iter()
        .map(|path| Some(tree.get_path(path).ok()?.id()))
        .collect()
}

/// The text of each blob. A missing file is empty.
fn read_texts(repository: &Repository, blobs: &[Option<Oid>]) -> Vec<String> {
    blobs
        .iter()
        .map(|id| match id.and_then(|id| repository.find_blob(id).ok()) {
            Some(blob) => String::from_utf8_lossy(blob.content()).into_owned(),
            None => String::new(),
        })
        .collect()
}

/// The lines that a run added, trimmed. A line without a letter or digit, such as `}`, is left out.
struct AddedLines {
    by_file: Vec<Vec<String>>,
}

impl AddedLines {
    /// Both lists have the same files in the same order.
    fn between(old_texts: &[String], new_texts: &[String]) -> Self {
        let mut by_file = Vec::new();
        for (old, new) in old_texts.iter().zip(new_texts) {
            let old_lines = trimmed_lines(old);
            let added = new
                .lines()
                .map(str::trim)
                .filter(|line| line.contains(char::is_alphanumeric) && !old_lines.contains(line));
            by_file.push(added.map(str::to_owned).collect());
        }
        Self { by_file }
    }

    /// Whether `texts`, which are other versions of the same files, have at least half of these lines.
    fn are_mostly_in(&self, texts: &[String]) -> bool {
        let mut found = 0;
        let mut total = 0;
        for (added, text) in self.by_file.iter().zip(texts) {
            let lines = trimmed_lines(text);
            found += added
                .iter()
                .filter(|line| lines.contains(line.as_str()))
                .count();
            total += added.len();
        }
        found > 0 && found * 2 >= total
    }
}

fn trimmed_lines(text: &str) -> HashSet<&str> {
    text.lines().map(str::trim).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn half_of_the_added_lines_are_enough() {
        let old = ["old\n".to_owned()];
        let new = ["old\na\nb\nc\nd\n}\n".to_owned()];
        let added = super::AddedLines::between(&old, &new);
        let table = [
            ("a\nb\nc\nd\n", true),
            ("  a\nedited\n  d\n", true),
            ("old\na\n}\n", false),
            ("", false),
        ];
        for (text, expected) in table {
            assert_eq!(added.are_mostly_in(&[text.to_owned()]), expected, "{text}");
        }
    }
}
