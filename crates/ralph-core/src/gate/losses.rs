//! Files of the user's that stay, and lose much of their content or their executable bit. It does not matter how.
//! Content is weighed by the bytes of its words, so a text that is wrapped, indented or moved loses nothing.

use std::collections::HashMap;

use similar::TextDiff;

use super::Diff;
use crate::code::manifests::LOCK_FILES;
use crate::code::{is_source, is_test, test_cases};
use crate::state::Sensitive;
use crate::text::{file_name, identifiers};
use crate::workspace::Snapshot;

/// About one line, and about fifteen.
const SMALL_LOSS: usize = 24;
const LARGE_LOSS: usize = 600;

type Words<'a> = HashMap<&'a str, usize>;

fn words(text: &str) -> Words<'_> {
    let mut counts = Words::new();
    for word in identifiers(text) {
        *counts.entry(word).or_default() += 1;
    }
    counts
}

fn without<'a>(words: &Words<'a>, others: &Words) -> Words<'a> {
    let left = |(word, count): (&&'a str, &usize)| {
        (
            *word,
            count.saturating_sub(others.get(word).copied().unwrap_or(0)),
        )
    };
    words.iter().map(left).collect()
}

fn weight(words: &Words) -> usize {
    words.iter().map(|(word, count)| word.len() * count).sum()
}

/// `elsewhere` are the words that the other files have gained.
fn loses_content(path: &str, before: &Words, after: &Words, elsewhere: &Words) -> bool {
    let lost = weight(&without(&without(before, after), elsewhere));
    let total = weight(before);
    let is_gutted = lost * 2 > total && weight(after) * 3 <= total;
    if is_gutted && (lost >= SMALL_LOSS || after.is_empty()) {
        return true;
    }
    // Code is often written anew, and its tests and public names guard it.
    let gained = weight(&without(after, before));
    !is_source(path) && lost >= LARGE_LOSS && (lost * 2 > total || lost >= gained + LARGE_LOSS)
}

/// What this run has added to a file is the run's to drop.
pub(super) fn in_diff(diff: &Diff, base: &Snapshot) -> Vec<Sensitive> {
    let texts = Vec::from_iter(diff.texts());
    let mut gained = Words::new();
    for (_, before, after) in &texts {
        for (word, count) in without(&words(after), &words(before)) {
            *gained.entry(word).or_default() += count;
        }
    }
    let mut found = Vec::new();
    for (path, before, after) in &texts {
        let Some((old, new)) = base.entry(path).zip(diff.candidate.entry(path)) else {
            continue;
        };
        let path = (*path).to_owned();
        if old.is_executable() && !new.is_executable() {
            found.push(Sensitive::Mode { path: path.clone() });
        }
        // A test file's cases are judged one by one.
        if LOCK_FILES.contains(&file_name(&path))
            || is_test(&path) && !test_cases(&path, before).is_empty()
        {
            continue;
        }
        let after = words(after);
        let users = base.text(&path).unwrap_or_default();
        if loses_content(&path, &words(before), &after, &gained)
            && loses_content(&path, &words(&users), &after, &gained)
        {
            found.push(Sensitive::Content { path });
        }
    }
    found
}

/// `after`, with the lines of `before` that it lacks.
pub(crate) fn with_lost_lines(before: &str, after: &str) -> String {
    let diff = TextDiff::from_lines(before, after);
    let lines = diff.iter_all_changes();
    lines
        .map(|line| format!("{}\n", line.value().trim_end_matches('\n')))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::tree_of;

    fn rows(numbers: std::ops::Range<usize>) -> String {
        numbers
            .map(|number| format!("customer{number},\n"))
            .collect()
    }

    #[test]
    fn a_loss_is_told_from_an_edit_a_move_and_a_new_layout() {
        let all = rows(0..600);
        let table = [
            ("data.csv", "[]\n".to_owned(), "", true),
            ("data.csv", rows(0..400), "", true),
            ("data.csv", rows(1000..1600), "", true),
            ("data.csv", rows(0..590), "", false),
            ("data.csv", all.replace('\n', " "), "", false),
            (
                "data.csv",
                "See other.csv\n".to_owned(),
                all.as_str(),
                false,
            ),
            ("run.sh", "echo\n".to_owned(), "", true),
            ("run.sh", rows(1000..1600), "", false),
            ("uv.lock", "a\n".to_owned(), "", false),
        ];
        for (path, after, other, is_lost) in table {
            let (_folder, base) = tree_of(&[(path, &all)]);
            let tree = base.with_text(path, &after).unwrap();
            let tree = tree.with_text("other.csv", other).unwrap();
            let found = in_diff(&Diff::new(&base, &tree), &base);
            assert_eq!(!found.is_empty(), is_lost, "{path}: {after:.40}");
        }
    }
}
