//! Writes a commit's message: the model's summary, the changed files, and the checks that now pass.

use unicode_segmentation::UnicodeSegmentation;

use super::Diff;
use crate::code;
use crate::intent::split_sentences;
use crate::text::one_line;
use crate::work::{Check, Step};

const LONGEST_SUBJECT: usize = 72;
const LONGEST_BODY: usize = 800;
const LONGEST_ITEM: usize = 200;
const MAX_FILES: usize = 20;
const MAX_CHECKS: usize = 12;

pub(super) fn write(step: &Step, summary: &str, diff: &Diff, new_tests: &[Check]) -> String {
    let (subject, body) = subject_and_body(summary, &step.title);
    let mut paragraphs = vec![subject];
    paragraphs.extend(body);
    paragraphs.push(bullet_list(&describe_changes(diff), MAX_FILES));
    let checks: Vec<String> = step
        .checks
        .iter()
        .chain(new_tests)
        .map(Check::name)
        .collect();
    if checks.is_empty() {
        paragraphs.push("No check shows this step; it builds, and breaks nothing.".to_owned());
    } else {
        paragraphs.push(format!(
            "Now passing:\n{}",
            bullet_list(&checks, MAX_CHECKS)
        ));
    }
    paragraphs.join("\n\n") + "\n"
}

/// The subject is the summary's first line, or `title` if that line says nothing, like "Done." or "Here is the fix:".
fn subject_and_body(summary: &str, title: &str) -> (String, Option<String>) {
    let summary = summary.trim();
    let (first_line, other_lines) = summary.split_once('\n').unwrap_or((summary, ""));
    if first_line.unicode_words().count() < 2 || first_line.ends_with(':') {
        return (one_line(title, LONGEST_SUBJECT), None);
    }
    let mut subject = first_line.to_owned();
    let mut body = other_lines;
    if first_line.chars().count() > LONGEST_SUBJECT {
        subject = split_sentences(first_line)
            .into_iter()
            .next()
            .unwrap_or_default();
        body = summary;
    }
    let subject = one_line(subject.trim_end_matches(['.', ';']), LONGEST_SUBJECT);
    let body = one_line(body, LONGEST_BODY);
    let says_something = !body.is_empty() && !body.ends_with(':');
    (subject, says_something.then_some(body))
}

fn bullet_list(items: &[String], most: usize) -> String {
    let lines: Vec<String> = items
        .iter()
        .take(most)
        .map(|item| format!("- {}", one_line(item, LONGEST_ITEM)))
        .collect();
    lines.join("\n")
}

/// A line for each changed file, with the names of the definitions that changed in it.
fn describe_changes(diff: &Diff) -> Vec<String> {
    let old_paths = diff.candidate.renames_since(diff.parent);
    let mut lines = Vec::new();
    for file in diff.files() {
        let path = file.path;
        if old_paths.values().any(|old_path| old_path == path) {
            continue;
        }
        let old_path = old_paths.get(path).map(String::as_str);
        let mut line = match old_path {
            Some(old_path) => format!("Move {old_path} to {path}"),
            None if !diff.candidate.has(path) => format!("Remove {path}"),
            None if diff.parent.has(path) => format!("Change {path}"),
            None => format!("Add {path}"),
        };
        let before = diff
            .parent
            .text(old_path.unwrap_or(path))
            .unwrap_or_default();
        let names: Vec<String> = code::mutants::find_changes(path, &before, &file.after)
            .into_iter()
            .map(|piece| piece.name)
            .filter(|name| !name.is_empty())
            .collect();
        if !names.is_empty() {
            line += &format!(": {}", names.join(", "));
        }
        lines.push(line);
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::tree_of;

    #[test]
    fn the_summary_is_the_message_if_it_says_something() {
        let long =
            "Fix the sign of `triple`. It was lost for each negative number that was given to it.";
        let table = [
            ("Add triple(n).", "Add triple(n)", None),
            (
                "fix: keep the sign\n\nIt was\nlost.",
                "fix: keep the sign",
                Some("It was lost."),
            ),
            (long, "Fix the sign of `triple`", Some(long)),
            ("符号を保つ", "符号を保つ", None),
            ("Done.", "The title", None),
            ("Here is the fix:", "The title", None),
            ("", "The title", None),
        ];
        for (summary, subject, body) in table {
            let found = subject_and_body(summary, "The title");
            assert_eq!((found.0.as_str(), found.1.as_deref()), (subject, body));
        }
    }

    #[test]
    fn the_message_lists_the_changes_and_the_checks() {
        let (_folder, parent) = tree_of(&[("calc.py", "def half(n):\n    return n\n")]);
        let tree = parent
            .with_text("calc.py", "def half(n):\n    return n // 2\n")
            .unwrap()
            .with_text("notes.txt", "Halves.\n")
            .unwrap();
        let tests = [Check::SuiteTest("test_half".to_owned())];
        let diff = Diff::new(&parent, &tree);
        assert_eq!(
            write(&Step::default(), "Fix half.", &diff, &tests),
            "Fix half\n\n- Change calc.py: half\n- Add notes.txt\n\nNow passing:\n- test_half\n"
        );
    }
}
