//! A commit's message: its subject, why, the change, and the evidence.

use super::Diff;
use crate::code;
use crate::text::one_line;
use crate::work::{Check, Step};

const MOST_FILES: usize = 20;
const MOST_CHECKS: usize = 12;

pub(super) fn write(step: &Step, summary: &str, diff: &Diff, tests: &[Check]) -> String {
    let mut paragraphs = vec![
        one_line(&step.title, 72),
        format!("For: {}", one_line(&step.goal.text, 400)),
    ];
    // "Here is the fix:" says nothing.
    if summary.len() > 20 && !summary.ends_with(':') {
        paragraphs.push(one_line(summary, 400));
    }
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
