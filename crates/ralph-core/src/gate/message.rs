//! Writes a commit's message: the model's summary, and the checks that now pass.

use unicode_segmentation::UnicodeSegmentation;

use super::Diff;
use crate::intent::split_sentences;
use crate::text::{clip_middle, one_line, printable};
use crate::work::{Check, Step};
use crate::{Intent, code, forge_text};

const LONGEST_SUBJECT: usize = 72;
const LINE_WIDTH: usize = 72;
const MAX_BODY_BYTES: usize = 2000;
const LONGEST_ITEM: usize = 200;
const MAX_FILES: usize = 20;
const MAX_CHECKS: usize = 12;
/// These begin the paragraph that Ralph adds to each message.
const NOW_PASSING: &str = "Now passing:";
const NO_CHECK: &str = "No check shows this step; it builds, and breaks nothing.";

pub(super) fn write(
    intent: &Intent,
    step: &Step,
    summary: &str,
    diff: &Diff,
    new_tests: &[Check],
) -> String {
    let mut paragraphs = vec![if has_a_subject(summary) {
        tidy_summary(summary)
    } else {
        one_line(&step.title, LONGEST_SUBJECT)
    }];
    // The changed files stand in for an explanation.
    if paragraphs[0].lines().count() == 1 {
        paragraphs.push(bullet_list(&describe_changes(diff), MAX_FILES));
    }
    let checks: Vec<String> = step
        .checks
        .iter()
        .chain(new_tests)
        .map(Check::name)
        .collect();
    if checks.is_empty() {
        paragraphs.push(NO_CHECK.to_owned());
    } else {
        let list = bullet_list(&checks, MAX_CHECKS);
        paragraphs.push(format!("{NOW_PASSING}\n{list}"));
    }
    let message = paragraphs.join("\n\n") + "\n";
    if !intent.has_outside_text() {
        return message;
    }
    let own_issue = intent.thread.as_ref().and_then(|it| it.thread.number);
    forge_text::without_pings(&forge_text::without_closing(&message, own_issue))
}

/// What a commit's message says between its subject and its checks.
pub fn explanation_in(message: &str) -> String {
    let paragraphs = message.trim().split("\n\n").skip(1);
    let explanation: Vec<&str> = paragraphs
        .take_while(|text| !text.starts_with(NOW_PASSING) && !text.starts_with(NO_CHECK))
        .collect();
    explanation.join("\n\n")
}

/// False if the summary's first line says nothing, like "Done." or "Here is the fix:".
pub(crate) fn has_a_subject(summary: &str) -> bool {
    let first_line = summary.trim().lines().next().unwrap_or_default();
    first_line.unicode_words().count() >= 2 && !first_line.trim_end().ends_with(':')
}

/// A subject of one short line, and then the rest of `summary` in wrapped lines.
pub(crate) fn tidy_summary(summary: &str) -> String {
    let summary = printable(summary.trim());
    let (first_line, other_lines) = summary.split_once('\n').unwrap_or((&summary, ""));
    let mut subject = first_line.to_owned();
    let mut body = other_lines.trim();
    if first_line.chars().count() > LONGEST_SUBJECT {
        subject = split_sentences(first_line)
            .into_iter()
            .next()
            .unwrap_or_default();
        // A subject that is cut short is repeated whole.
        body = match summary.strip_prefix(&subject) {
            Some(rest) if subject.chars().count() <= LONGEST_SUBJECT => rest.trim(),
            _ => &summary,
        };
    }
    let subject = one_line(subject.trim_end_matches(['.', ';']), LONGEST_SUBJECT);
    // Such a last line introduces code that is not part of the summary.
    if body.ends_with(':') {
        body = body
            .rsplit_once('\n')
            .map_or("", |(rest, _)| rest.trim_end());
    }
    if body.is_empty() {
        return subject;
    }
    let options = textwrap::Options::new(LINE_WIDTH)
        .break_words(false)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    let body = textwrap::fill(&clip_middle(body, MAX_BODY_BYTES), options);
    format!("{subject}\n\n{body}")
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
        let reason = "It was lost for each negative number that was given to it, since the sum";
        let table = [
            (
                "Add triple(n).".to_owned(),
                Some("Add triple(n)".to_owned()),
            ),
            (
                format!("fix: keep the sign\n\n{reason} was wrong."),
                Some(format!("fix: keep the sign\n\n{reason}\nwas wrong.")),
            ),
            (
                format!("Fix the sign of `triple`. {reason}"),
                Some(format!("Fix the sign of `triple`\n\n{reason}")),
            ),
            ("符号を保つ".to_owned(), Some("符号を保つ".to_owned())),
            (
                "Add it\n\nWhy.\nLike so:".to_owned(),
                Some("Add it\n\nWhy.".to_owned()),
            ),
            ("Done.".to_owned(), None),
            ("Here is the fix:".to_owned(), None),
            (String::new(), None),
        ];
        for (summary, expected) in table {
            let message = has_a_subject(&summary).then(|| tidy_summary(&summary));
            assert_eq!(message, expected);
        }
    }

    #[test]
    fn the_explanation_is_what_stands_between_the_subject_and_the_checks() {
        let table = [
            (
                "Greet\n\nWhy.\n\nHow.\n\nNow passing:\n- a\n",
                "Why.\n\nHow.",
            ),
            (&format!("Greet\n\n{NO_CHECK}\n\nSigned-off-by: A"), ""),
            ("Greet\n", ""),
        ];
        for (message, expected) in table {
            assert_eq!(explanation_in(message), expected);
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
            write(
                &Intent::default(),
                &Step::default(),
                "Fix half.",
                &diff,
                &tests
            ),
            "Fix half\n\n- Change calc.py: half\n- Add notes.txt\n\nNow passing:\n- test_half\n"
        );
    }
}
