//! Finds files of the user's that are still there, but have lost much of their content or their executable bit.
//! Content is weighed by the bytes of its words, so text that is wrapped, indented or moved loses nothing.

use std::collections::{HashMap, HashSet};

use crate::code::manifests::LOCK_FILES;
use crate::code::{is_source, is_test, public_names, test_case_names};
use crate::gate::diff::{ChangedFile, Diff};
use crate::state::NotableChange;
use crate::text::{file_name, identifiers};

/// The weight of about one line.
const SMALL_LOSS: usize = 24;
/// The weight of about fifteen lines.
const LARGE_LOSS: usize = 600;
/// Pairing old lines with new ones takes time in proportion to the product of their counts.
const MAX_PAIRS: usize = 4_000_000;

/// How often each word occurs.
#[derive(Default)]
struct Words<'a>(HashMap<&'a str, usize>);

impl<'a> Words<'a> {
    fn count(text: &'a str) -> Self {
        let mut counts = HashMap::new();
        for word in identifiers(text) {
            *counts.entry(word).or_default() += 1;
        }
        Self(counts)
    }

    fn minus(&self, other: &Words) -> Self {
        let mut counts = self.0.clone();
        for (word, count) in &mut counts {
            *count = count.saturating_sub(other.0.get(*word).copied().unwrap_or(0));
        }
        Self(counts)
    }

    fn add(&mut self, other: Self) {
        for (word, count) in other.0 {
            *self.0.entry(word).or_default() += count;
        }
    }

    fn weight(&self) -> usize {
        self.0.iter().map(|(word, count)| word.len() * count).sum()
    }
}

/// `diff` begins at the user's tree. Text moved into one of the `unused` files, such as a backup, counts as lost.
pub(super) fn find(diff: &Diff, unused: &[String]) -> Vec<NotableChange> {
    let files: Vec<ChangedFile> = diff.files().collect();
    let mut gained_anywhere = Words::default();
    for file in &files {
        if !unused.iter().any(|path| path == file.path) {
            gained_anywhere.add(Words::count(&file.after).minus(&Words::count(&file.before)));
        }
    }
    let mut losses = Vec::new();
    for file in &files {
        let path = file.path;
        let Some((old, new)) = diff.parent.entry(path).zip(diff.candidate.entry(path)) else {
            continue;
        };
        if old.is_executable() && !new.is_executable() {
            losses.push(NotableChange::Mode {
                path: path.to_owned(),
            });
        }
        let is_binary = !old.is_link() && diff.parent.text(path).is_none();
        let has_lost_content = if is_binary {
            old.id != new.id
        } else {
            !is_guarded_elsewhere(path, &file.before) && has_lost_text(file, &gained_anywhere)
        };
        if has_lost_content {
            losses.push(NotableChange::Content {
                path: path.to_owned(),
            });
        }
    }
    losses
}

/// The gate's rules judge test cases and public names one by one, and a tool writes a lock file.
fn is_guarded_elsewhere(path: &str, text: &str) -> bool {
    LOCK_FILES.contains(&file_name(path))
        || is_test(path) && !test_case_names(path, text).is_empty()
        || !public_names(path, text).is_empty()
}

fn has_lost_text(file: &ChangedFile, gained_anywhere: &Words) -> bool {
    let before = Words::count(&file.before);
    let after = Words::count(&file.after);
    let lost = before.minus(&after).minus(gained_anywhere).weight();
    let has_lost_most = lost * 2 > before.weight();
    let has_shrunk_to_a_third = after.weight() * 3 <= before.weight();
    if has_lost_most && has_shrunk_to_a_third && (lost >= SMALL_LOSS || after.weight() == 0) {
        return true;
    }
    // Code is often rewritten.
    if is_source(file.path) {
        return false;
    }
    let gained = after.minus(&before).weight();
    lost >= LARGE_LOSS && (has_lost_most || lost >= gained + LARGE_LOSS)
}

/// Versions of a file that have what is new in `after`, and lose nothing of `before`. A check demands the loss
/// only if it fails on each of them. There are none if the lines are too many to pair.
pub(crate) fn without_the_loss(before: &str, after: &str) -> Vec<String> {
    if Words::count(after).minus(&Words::count(before)).weight() == 0 {
        return vec![before.to_owned()];
    }
    let old_lines: Vec<&str> = before.lines().collect();
    let known: HashSet<&str> = before.lines().collect();
    let new_lines: Vec<&str> = after.lines().filter(|line| !known.contains(line)).collect();
    if new_lines.len() * old_lines.len() > MAX_PAIRS {
        return Vec::new();
    }
    let versions = [
        [new_lines.as_slice(), &old_lines].concat(),
        [old_lines.as_slice(), &new_lines].concat(),
        replace_similar_lines(&old_lines, &new_lines),
    ];
    versions
        .iter()
        .map(|lines| lines.join("\n") + "\n")
        .collect()
}

/// Each new line takes the place of the first old line that begins most like it.
fn replace_similar_lines<'a>(old_lines: &[&'a str], new_lines: &[&'a str]) -> Vec<&'a str> {
    let mut lines = old_lines.to_vec();
    let mut replaced = HashSet::new();
    for new_line in new_lines {
        let free = (0..lines.len()).filter(|index| !replaced.contains(index));
        let best = free
            .rev()
            .max_by_key(|index| common_prefix_length(old_lines[*index], new_line));
        let Some(index) = best else {
            break;
        };
        replaced.insert(index);
        lines[index] = new_line;
    }
    lines
}

fn common_prefix_length(one: &str, other: &str) -> usize {
    let pairs = one.bytes().zip(other.bytes());
    pairs.take_while(|(left, right)| left == right).count()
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
            let found = find(&Diff::new(&base, &tree), &[]);
            assert_eq!(!found.is_empty(), is_lost, "{path}: {after:.40}");
        }
    }
}
