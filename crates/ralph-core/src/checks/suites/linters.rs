//! The project's own formatters and linters. Only changed lines are formatted, and only a new complaint counts.

use similar::{DiffTag, TextDiff};

use crate::Result;
use crate::checks::{Checker, Ran};
use crate::code::suites::for_file;
use crate::code::{self, Language, Linter, LinterRole};
use crate::text::{identifiers, regex};
use crate::workspace::Snapshot;

/// A formatter that would change more of a file than this is not the one that the file is kept with.
const LEAST_LIKENESS: f32 = 0.9;

/// `text` with those of the formatter's changes that touch a line which `parent` lacks.
fn only_changed_lines(parent: &str, text: &str, formatted: &str) -> String {
    let (written, wanted) = (
        TextDiff::from_lines(parent, text),
        TextDiff::from_lines(text, formatted),
    );
    let own: Vec<_> = written
        .ops()
        .iter()
        .filter(|change| change.tag() != DiffTag::Equal)
        .map(|change| change.new_range())
        .collect();
    let is_own = |lines: std::ops::Range<usize>| {
        own.iter()
            .any(|own| own.start <= lines.end && lines.start <= own.end)
    };
    let changes: Vec<_> = wanted
        .ops()
        .iter()
        .filter(|change| change.tag() != DiffTag::Equal)
        .collect();
    // A line that is moved is two changes, and taking one without the other would lose or double it.
    let moves = |slices: &[&str]| {
        slices
            .iter()
            .any(|line| line.contains("import ") || line.starts_with("use "))
    };
    let moves_imports = changes.iter().any(|change| {
        is_own(change.old_range())
            && (moves(&wanted.old_slices()[change.old_range()])
                || moves(&wanted.new_slices()[change.new_range()]))
    });
    let lines = wanted.ops().iter().flat_map(|change| {
        let (old, new) = (
            &wanted.old_slices()[change.old_range()],
            &wanted.new_slices()[change.new_range()],
        );
        if is_own(change.old_range()) || moves_imports && (moves(old) || moves(new)) {
            new
        } else {
            old
        }
    });
    let partly: String = lines.copied().collect();
    if has_the_same_code(text, &partly) {
        partly
    } else {
        text.to_owned()
    }
}

/// Whether both have the same words, in any order, and leave as many brackets open. Half of a change that
/// moves a line, or wraps a block, does not.
fn has_the_same_code(one: &str, other: &str) -> bool {
    let summary = |text| {
        let mut words: Vec<&str> = identifiers(text).collect();
        words.sort_unstable();
        let closing = text.matches([')', ']', '}']).count();
        (
            words,
            text.matches(['(', '[', '{'])
                .count()
                .checked_signed_diff(closing),
        )
    };
    summary(one) == summary(other)
}

/// Each line that names a place, and that line without its numbers, which move with every edit.
fn complaints(output: &str) -> Vec<(String, String)> {
    let (mut found, mut file) = (Vec::new(), "");
    for line in output.lines().filter(|line| !line.contains(": note:")) {
        if regex!(r"^\S+:\d+(:\d+)?: |^\s+\d+:\d+\s").is_match(line) {
            let whole = if line.starts_with(' ') {
                format!("{file} {}", line.trim())
            } else {
                line.to_owned()
            };
            found.push((
                whole.replace(
                    |letter: char| letter.is_ascii_digit() || letter.is_whitespace(),
                    "",
                ),
                whole,
            ));
        } else if !line.trim().is_empty() {
            file = line;
        }
    }
    found
}

fn speaks(language: &Language, path: &str) -> bool {
    code::of_path(path).is_some_and(|own| own.extensions == language.extensions)
}

impl Checker {
    fn run_linter(
        &mut self,
        tree: &Snapshot,
        linter: &Linter,
        command: &str,
    ) -> Result<std::rc::Rc<Ran>> {
        self.once(tree, command, |this| {
            this.enter_set_up(tree)?;
            let script = format!(
                "set -o pipefail; command -v {} >/dev/null || exit 0\n{command}",
                linter.name
            );
            Ok(Ran::plain(
                linter.name,
                this.executor.run(&script, this.test_time())?,
            ))
        })
    }

    /// `tree` with what it changes of `parent` in the project's own format.
    pub(crate) fn formatted(&mut self, parent: &Snapshot, tree: &Snapshot) -> Result<Snapshot> {
        let mut result = tree.clone();
        for (language, linter) in self
            .toolchain
            .linters
            .clone()
            .into_iter()
            .filter(|(_, linter)| linter.role == LinterRole::Formats)
        {
            for path in tree
                .changed(parent)
                .into_iter()
                .filter(|path| speaks(language, path))
            {
                let Some(text) = result.text(&path) else {
                    continue;
                };
                self.executor.enter(&result)?;
                let script = format!(
                    "set -o pipefail; ({}) > \"$TMPDIR/formatted\"",
                    for_file(linter.command, &path)
                );
                let has_run = self.executor.run(&script, self.test_time())?.ending
                    == ralph_sandbox::Ending::Exited(0);
                let formatted = self
                    .executor
                    .collect("formatted")
                    .and_then(|bytes| String::from_utf8(bytes).ok());
                let Some(formatted) =
                    formatted.filter(|formatted| has_run && !formatted.trim().is_empty())
                else {
                    continue;
                };
                let old = parent.text(&path).unwrap_or_default();
                let tidy = only_changed_lines(&old, &text, &formatted);
                if TextDiff::from_lines(&tidy, &formatted).ratio() >= LEAST_LIKENESS {
                    result = result.with_text(&path, &tidy)?;
                }
            }
        }
        Ok(result)
    }

    /// What a linter says of `tree` and did not say of `parent`.
    pub(crate) fn new_complaints(
        &mut self,
        parent: &Snapshot,
        tree: &Snapshot,
    ) -> Result<Option<String>> {
        let changed = tree.changed(parent);
        for (language, linter) in self
            .toolchain
            .linters
            .clone()
            .into_iter()
            .filter(|(_, linter)| linter.role != LinterRole::Formats)
        {
            let mut of = |tree: &Snapshot| {
                let files: Vec<&String> = changed
                    .iter()
                    .filter(|path| speaks(language, path) && tree.has(path))
                    .collect();
                let is_idle = files.is_empty()
                    && (linter.role == LinterRole::ChecksFiles
                        || !changed.iter().any(|path| speaks(language, path)));
                let command = linter.command.replace(
                    "{files}",
                    &files
                        .iter()
                        .map(|path| for_file("{file}", path))
                        .collect::<Vec<_>>()
                        .join(" "),
                );
                Ok::<_, crate::Error>(if is_idle {
                    Vec::new()
                } else {
                    complaints(&self.run_linter(tree, linter, &command)?.output)
                })
            };
            let mut new = of(tree)?;
            if new.is_empty() {
                continue;
            }
            // A file that was moved takes its complaints with it.
            let is_moved = |key: &str, old: &str| {
                changed
                    .iter()
                    .any(|path| !tree.has(path) && old.starts_with(path.as_str()))
                    && key.split_once(':').map(|(_, said)| said)
                        == old.split_once(':').map(|(_, said)| said)
            };
            for (old, _) in of(parent)? {
                new.iter()
                    .position(|(key, _)| *key == old || is_moved(key, &old))
                    .map(|at| new.remove(at));
            }
            if !new.is_empty() {
                let lines: Vec<String> = new.into_iter().take(8).map(|(_, line)| line).collect();
                return Ok(Some(format!(
                    "The project's {} has a new complaint:\n{}",
                    linter.name,
                    lines.join("\n")
                )));
            }
        }
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use super::only_changed_lines;

    #[test]
    fn half_of_a_moved_line_is_never_taken() {
        let parent = "mod d;\nmod b;\nmod c;\nmod a;\n";
        let text = format!("{parent}mod e ;\n");
        let formatted = "mod a;\nmod b;\nmod c;\nmod d;\nmod e;\n";
        assert_eq!(only_changed_lines(parent, &text, formatted), text);
        assert_eq!(
            only_changed_lines("a ;\nb;\n", "a ;\nb;\nc ;\n", "a;\nb;\nc;\n"),
            "a ;\nb;\nc;\n"
        );
    }
}
