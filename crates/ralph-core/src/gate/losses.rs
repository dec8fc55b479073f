//! Files of the user's that stay, and lose much of their content or their executable bit. It does not matter how.
//! Content is weighed by the bytes of its words, so a text that is wrapped, indented or moved loses nothing.

use std::collections::{HashMap, HashSet};

use super::Diff;
use crate::code::manifests::LOCK_FILES;
use crate::code::{is_source, is_test, public_names, test_cases};
use crate::state::Sensitive;
use crate::text::{file_name, identifiers};

/// About one line, and about fifteen.
const SMALL_LOSS: usize = 24;
const LARGE_LOSS: usize = 600;
/// Pairing old lines with new ones costs their product.
const MOST_PAIRS: usize = 4_000_000;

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
    // Code is often written anew.
    let gained = weight(&without(after, before));
    !is_source(path) && lost >= LARGE_LOSS && (lost * 2 > total || lost >= gained + LARGE_LOSS)
}

/// `diff` begins at the user's tree. Text that went into one of the `unused` files, such as a backup, has not moved.
pub(super) fn in_diff(diff: &Diff, unused: &[String]) -> Vec<Sensitive> {
    let texts = Vec::from_iter(diff.texts());
    let mut gained = Words::new();
    for (_, before, after) in texts
        .iter()
        .filter(|(path, ..)| !unused.iter().any(|file| file == path))
    {
        for (word, count) in without(&words(after), &words(before)) {
            *gained.entry(word).or_default() += count;
        }
    }
    let mut found = Vec::new();
    for (path, before, after) in &texts {
        let Some((old, new)) = diff.parent.entry(path).zip(diff.candidate.entry(path)) else {
            continue;
        };
        let path = (*path).to_owned();
        if old.is_executable() && !new.is_executable() {
            found.push(Sensitive::Mode { path: path.clone() });
        }
        let is_binary = !old.is_link() && diff.parent.text(&path).is_none();
        let is_lost = if is_binary {
            old.id != new.id
        } else {
            !has_another_guard(&path, before)
                && loses_content(&path, &words(before), &words(after), &gained)
        };
        if is_lost {
            found.push(Sensitive::Content { path });
        }
    }
    found
}

/// Test cases and public names are judged one by one, and a tool writes a lock file.
fn has_another_guard(path: &str, text: &str) -> bool {
    LOCK_FILES.contains(&file_name(path))
        || is_test(path) && !test_cases(path, text).is_empty()
        || !public_names(path, text).is_empty()
}

/// The ways to have what is new in `after` and still lose nothing of `before`. A check demands the loss only if it
/// fails on each of them. There are none if the lines are too many to pair.
pub(crate) fn without_the_loss(before: &str, after: &str) -> Vec<String> {
    if weight(&without(&words(after), &words(before))) == 0 {
        return vec![before.to_owned()];
    }
    let mut lines = Vec::from_iter(before.lines());
    let known: HashSet<&str> = before.lines().collect();
    let new = Vec::from_iter(after.lines().filter(|line| !known.contains(line)));
    if new.len() * lines.len() > MOST_PAIRS {
        return Vec::new();
    }
    let first = [new.as_slice(), &lines].concat();
    let last = [lines.as_slice(), &new].concat();
    // Each new line takes the place of the old one that begins most like it.
    let mut taken = HashSet::new();
    for line in new {
        let likeness = |at: &usize| {
            lines[*at]
                .bytes()
                .zip(line.bytes())
                .take_while(|(a, b)| a == b)
                .count()
        };
        match (0..lines.len())
            .rev()
            .filter(|at| !taken.contains(at))
            .max_by_key(likeness)
        {
            Some(at) => {
                taken.insert(at);
                lines[at] = line;
            }
            None => break,
        }
    }
    Vec::from([first, last, lines].map(|lines| lines.join("\n") + "\n"))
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
    fn one_way_without_the_loss_has_a_changed_line_in_its_place() {
        let ways = without_the_loss("a = 1\nport = 80\nb = 2\n", "port = 81\n");
        assert!(
            ways.contains(&"a = 1\nport = 81\nb = 2\n".to_owned()),
            "{ways:?}"
        );
        assert_eq!(without_the_loss("[1,\n2]", "[]"), ["[1,\n2]"]);
    }

    #[test]
    fn thousands_of_replaced_lines_are_not_paired() {
        assert!(without_the_loss(&rows(0..3000), &rows(3000..6000)).is_empty());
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
            let found = in_diff(&Diff::new(&base, &tree), &[]);
            assert_eq!(!found.is_empty(), is_lost, "{path}: {after:.40}");
        }
    }
}
