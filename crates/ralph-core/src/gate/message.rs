//! A commit's message: the model's summary, the change, and the evidence.

use unicode_segmentation::UnicodeSegmentation;

use super::Diff;
use crate::code;
use crate::intent::clauses;
use crate::text::one_line;
use crate::work::{Check, Step};

const LONGEST_SUBJECT: usize = 72;
const LONGEST_BODY: usize = 800;
const MOST_FILES: usize = 20;
const MOST_CHECKS: usize = 12;

pub(super) fn write(step: &Step, summary: &str, diff: &Diff, tests: &[Check]) -> String {
    let (subject, body) = subject_and_body(summary, &step.title);
    let mut paragraphs = vec![subject];
    paragraphs.extend(body);
    paragraphs.push(list(changes(diff).into_iter().take(MOST_FILES)));
    let evidence = list(
        step.checks
            .iter()
            .chain(tests)
            .take(MOST_CHECKS)
            .map(Check::name),
    );
    paragraphs.push(if evidence.is_empty() {
        "No check shows this step; it builds, and breaks nothing.".to_owned()
    } else {
        format!("Now passing:\n{evidence}")
    });
    paragraphs.join("\n\n") + "\n"
}

/// The summary's first line is the subject. A summary such as "Done." or "Here is the fix:" says nothing, and `title` is used.
fn subject_and_body(summary: &str, title: &str) -> (String, Option<String>) {
    let summary = summary.trim();
    let (first, rest) = summary.split_once('\n').unwrap_or((summary, ""));
    if first.unicode_words().nth(1).is_none() || first.ends_with(':') {
        return (one_line(title, LONGEST_SUBJECT), None);
    }
    let sentence = clauses(first).into_iter().next().unwrap_or_default();
    let is_short = first.chars().count() <= LONGEST_SUBJECT;
    let (subject, body) = if is_short {
        (first, rest)
    } else {
        (sentence.as_str(), summary)
    };
    let subject = one_line(subject.trim_end_matches(['.', ';']), LONGEST_SUBJECT);
    let body = one_line(body, LONGEST_BODY);
    (
        subject,
        Some(body).filter(|body| !body.is_empty() && !body.ends_with(':')),
    )
}

fn list(items: impl Iterator<Item = String>) -> String {
    items
        .map(|item| format!("- {}", one_line(&item, 200)))
        .collect::<Vec<_>>()
        .join("\n")
}

fn changes(diff: &Diff) -> Vec<String> {
    let moved = diff.candidate.moved(diff.parent);
    let mut lines = Vec::new();
    for (path, _, new) in diff
        .texts()
        .filter(|(path, ..)| moved.values().all(|from| from != path))
    {
        let old = diff
            .parent
            .text(moved.get(path).map_or(path, String::as_str));
        let verb = match moved.get(path) {
            Some(from) => &format!("Move {from} to"),
            None if !diff.candidate.has(path) => "Remove",
            None if diff.parent.has(path) => "Change",
            None => "Add",
        };
        let changed = code::mutants::changed(path, &old.unwrap_or_default(), &new);
        let names: Vec<String> = changed
            .into_iter()
            .map(|piece| piece.name)
            .filter(|name| !name.is_empty())
            .collect();
        let colon = if names.is_empty() { "" } else { ": " };
        lines.push(format!("{verb} {path}{colon}{}", names.join(", ")));
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::subject_and_body;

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
}
