//! Runs the project's own formatters, and takes their changes only for the lines that a candidate wrote.

use std::ops::Range;

use ralph_sandbox::Ending;
use similar::{DiffOp, DiffTag, TextDiff};

use super::Checker;
use super::linters::is_written_in;
use super::sandbox::executor::Executor;
use crate::Result;
use crate::code::suites::fill_file_placeholders;
use crate::code::{Linter, LinterRole};
use crate::text::identifiers;
use crate::workspace::Snapshot;

/// If a file is less like the formatter's output than this, the project does not keep the file in that format.
const LEAST_SIMILARITY: f32 = 0.9;

/// `tree`, with the lines that differ from `parent` in the project's format.
pub(crate) fn format_changes(
    checker: &mut Checker,
    parent: &Snapshot,
    tree: &Snapshot,
) -> Result<Snapshot> {
    let mut result = tree.clone();
    for (language, formatter) in &checker.toolchain.linters {
        if formatter.role != LinterRole::Formats {
            continue;
        }
        for path in tree.changed_since(parent) {
            if is_written_in(language, &path)
                && let Some(text) = result.text(&path)
                && let Some(formatted) = run(&mut checker.executor, formatter, &result, &path)?
            {
                let old_text = parent.text(&path).unwrap_or_default();
                let new_text = format_changed_lines(&old_text, &text, &formatted);
                if TextDiff::from_lines(&new_text, &formatted).ratio() >= LEAST_SIMILARITY {
                    result = result.with_text(&path, &new_text)?;
                }
            }
        }
    }
    Ok(result)
}

/// The whole file as `formatter` would have it. `None` if the formatter fails or prints nothing.
fn run(
    executor: &mut Executor,
    formatter: &Linter,
    tree: &Snapshot,
    path: &str,
) -> Result<Option<String>> {
    executor.enter(tree)?;
    let script = format!(
        "set -o pipefail; ({}) > \"$TMPDIR/formatted\"",
        fill_file_placeholders(formatter.command, path)
    );
    let time = executor.site.settings.test_time;
    if executor.run(&script, time)?.ending != Ending::Exited(0) {
        return Ok(None);
    }
    let bytes = executor
        .read_temporary_file("formatted")
        .unwrap_or_default();
    let formatted = String::from_utf8(bytes).ok();
    Ok(formatted.filter(|text| !text.trim().is_empty()))
}

/// `text` with those of the formatter's edits that touch a line which differs from `old_text`.
fn format_changed_lines(old_text: &str, text: &str, formatted: &str) -> String {
    let changed_lines: Vec<Range<usize>> = TextDiff::from_lines(old_text, text)
        .ops()
        .iter()
        .filter(|edit| edit.tag() != DiffTag::Equal)
        .map(DiffOp::new_range)
        .collect();
    let formatting = TextDiff::from_lines(text, formatted);
    let edits: Vec<Edit> = formatting
        .ops()
        .iter()
        .map(|edit| Edit {
            before: &formatting.old_slices()[edit.old_range()],
            after: &formatting.new_slices()[edit.new_range()],
            touches_a_change: touches_any(&edit.old_range(), &changed_lines),
        })
        .collect();
    // Moving an import takes two edits. One without the other would lose the line or double it.
    let takes_all_imports = edits
        .iter()
        .any(|edit| edit.touches_a_change && edit.changes_imports());
    let mut result = String::new();
    for edit in &edits {
        let is_taken = edit.touches_a_change || takes_all_imports && edit.changes_imports();
        let lines = if is_taken { edit.after } else { edit.before };
        result.extend(lines.iter().copied());
    }
    if has_the_same_code(text, &result) {
        result
    } else {
        text.to_owned()
    }
}

/// Some lines before and after formatting. They may be the same.
struct Edit<'a> {
    before: &'a [&'a str],
    after: &'a [&'a str],
    /// The candidate changed one of these lines, or a line beside them.
    touches_a_change: bool,
}

impl Edit<'_> {
    fn changes_imports(&self) -> bool {
        let mut lines = self.before.iter().chain(self.after);
        self.before != self.after
            && lines.any(|line| line.contains("import ") || line.starts_with("use "))
    }
}

fn touches_any(lines: &Range<usize>, others: &[Range<usize>]) -> bool {
    others
        .iter()
        .any(|other| other.start <= lines.end && lines.start <= other.end)
}

/// Whether both texts have the same words, in any order, and leave as many brackets open.
/// This is false if only half of an edit that moves a line or wraps a block was applied.
fn has_the_same_code(one: &str, other: &str) -> bool {
    sorted_words(one) == sorted_words(other) && open_brackets(one) == open_brackets(other)
}

fn sorted_words(text: &str) -> Vec<&str> {
    let mut words: Vec<&str> = identifiers(text).collect();
    words.sort_unstable();
    words
}

fn open_brackets(text: &str) -> Option<isize> {
    let opening = text.matches(['(', '[', '{']).count();
    let closing = text.matches([')', ']', '}']).count();
    opening.checked_signed_diff(closing)
}

#[cfg(test)]
mod tests {
    use super::format_changed_lines;

    #[test]
    fn an_old_line_keeps_its_format() {
        assert_eq!(
            format_changed_lines("a ;\nb;\n", "a ;\nb;\nc ;\n", "a;\nb;\nc;\n"),
            "a ;\nb;\nc;\n"
        );
    }

    #[test]
    fn half_of_a_moved_line_is_never_taken() {
        let old_text = "mod d;\nmod b;\nmod c;\nmod a;\n";
        let text = format!("{old_text}mod e ;\n");
        let formatted = "mod a;\nmod b;\nmod c;\nmod d;\nmod e;\n";
        assert_eq!(format_changed_lines(old_text, &text, formatted), text);
    }

    #[test]
    fn a_new_import_is_moved_to_its_place() {
        let old_text = "import b\nimport c\nimport d\n";
        let text = format!("{old_text}import a\n");
        let formatted = format!("import a\n{old_text}");
        assert_eq!(format_changed_lines(old_text, &text, &formatted), formatted);
    }
}
