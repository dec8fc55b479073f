//! Runs the project's own linters. Only a complaint that the parent commit did not get counts.

use super::{CheckResult, Checker, build};
use crate::Result;
use crate::code::suites::fill_file_placeholders;
use crate::code::{self, Language, Linter, LinterRole};
use crate::text::{plural, regex};
use crate::workspace::Snapshot;

const MAX_COMPLAINTS: usize = 8;

/// A line of a linter's output that names a place in a file.
struct Complaint {
    text: String,
    /// The text without spaces and digits, since line numbers move with every edit.
    key: String,
}

impl Complaint {
    fn new(text: String) -> Self {
        let is_ignored = |letter: char| letter.is_ascii_digit() || letter.is_whitespace();
        Self {
            key: text.replace(is_ignored, ""),
            text,
        }
    }

    /// Whether this is the `old` complaint again. A moved file takes its complaints with it.
    fn repeats(&self, old: &Self, deleted_paths: &[&String]) -> bool {
        let was_moved = deleted_paths
            .iter()
            .any(|path| old.key.starts_with(path.as_str()));
        self.key == old.key || was_moved && self.key_without_path() == old.key_without_path()
    }

    fn key_without_path(&self) -> Option<&str> {
        self.key.split_once(':').map(|(_path, rest)| rest)
    }
}

pub(super) fn is_written_in(language: &Language, path: &str) -> bool {
    code::language_of(path).is_some_and(|found| found.extensions == language.extensions)
}

/// What one linter says of the files that a change touches.
struct Finding {
    file_count: usize,
    /// `None` if the linter is not installed, or failed without naming a place.
    new_complaints: Option<Vec<Complaint>>,
}

/// What a linter says of `tree` and did not say of `parent`, as text for the model.
pub(crate) fn new_complaints(
    checker: &mut Checker,
    parent: &Snapshot,
    tree: &Snapshot,
) -> Result<Option<String>> {
    for (language, linter) in checker.toolchain.linters.clone() {
        if let Some(finding) = compare(checker, language, linter, parent, tree)?
            && let Some(complaints) = finding.new_complaints
            && !complaints.is_empty()
        {
            let shown = complaints.iter().take(MAX_COMPLAINTS);
            let lines: Vec<&str> = shown.map(|found| found.text.as_str()).collect();
            return Ok(Some(format!(
                "The project's {} has a new complaint:\n{}",
                linter.name,
                lines.join("\n")
            )));
        }
    }
    Ok(None)
}

/// A line for each linter that ran on the changes since `base`, for the reports. The user is warned of any other.
pub(crate) fn describe_results(
    checker: &mut Checker,
    base: &Snapshot,
    head: &Snapshot,
) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    for (language, linter) in checker.toolchain.linters.clone() {
        let Some(finding) = compare(checker, language, linter, base, head)? else {
            continue;
        };
        let files = plural(finding.file_count, "changed file");
        let result = match finding.new_complaints.map(|complaints| complaints.len()) {
            None => {
                let name = linter.name;
                let warning = format!(
                    "{name} did not check the work, since it is not installed or does not start"
                );
                checker.events().warn_once(warning);
                continue;
            }
            Some(0) => format!("no new complaint on {files}"),
            Some(count) => format!("{} on {files}", plural(count, "new complaint")),
        };
        lines.push(format!("{}: {result}", linter.name));
    }
    Ok(lines)
}

/// `None` for a formatter, and if no file in the linter's language has changed.
fn compare(
    checker: &mut Checker,
    language: &Language,
    linter: &Linter,
    parent: &Snapshot,
    tree: &Snapshot,
) -> Result<Option<Finding>> {
    let mut paths = tree.changed_since(parent);
    paths.retain(|path| is_written_in(language, path));
    if linter.role == LinterRole::Formats || paths.is_empty() {
        return Ok(None);
    }
    let mut new_complaints = run(checker, linter, tree, &paths)?;
    if let Some(complaints) = &mut new_complaints
        && !complaints.is_empty()
    {
        let old_complaints = run(checker, linter, parent, &paths)?.unwrap_or_default();
        let deleted: Vec<&String> = paths.iter().filter(|path| !tree.has(path)).collect();
        remove_repeats(complaints, &old_complaints, &deleted);
    }
    Ok(Some(Finding {
        file_count: paths.len(),
        new_complaints,
    }))
}

/// Each old complaint cancels one new complaint, so a second of the same kind is new.
fn remove_repeats(complaints: &mut Vec<Complaint>, old: &[Complaint], deleted_paths: &[&String]) {
    for old in old {
        let repeat = complaints
            .iter()
            .position(|complaint| complaint.repeats(old, deleted_paths));
        if let Some(index) = repeat {
            complaints.remove(index);
        }
    }
}

/// Runs `linter` on those of `paths` that `tree` has. `None` if it could not run.
fn run(
    checker: &mut Checker,
    linter: &Linter,
    tree: &Snapshot,
    paths: &[String],
) -> Result<Option<Vec<Complaint>>> {
    let files: Vec<String> = paths
        .iter()
        .filter(|path| tree.has(path))
        .map(|path| fill_file_placeholders("{file}", path))
        .collect();
    if files.is_empty() && linter.role == LinterRole::ChecksFiles {
        return Ok(Some(Vec::new()));
    }
    let command = linter.command.replace("{files}", &files.join(" "));
    let result = checker.cached(tree, &command, |checker| {
        build::enter_set_up(checker, tree)?;
        // A job's own output is cut if it is long. The cut would move, and so make old complaints look new.
        let script = format!("set -o pipefail; ({command}) > \"$TMPDIR/complaints\" 2>&1");
        let time = checker.settings().test_time;
        let outcome = checker.executor.run(&script, time)?;
        let output = checker.executor.read_temporary_file("complaints");
        Ok(CheckResult {
            output: String::from_utf8_lossy(&output.unwrap_or_default()).into_owned(),
            ..CheckResult::from_outcome(linter.name, outcome)
        })
    })?;
    let complaints = parse_complaints(&result.output);
    if !result.passed && complaints.is_empty() {
        return Ok(None);
    }
    Ok(Some(complaints))
}

/// Reads `path:1:2: text` lines, and indented `1:2 text` lines below the name of their file.
fn parse_complaints(output: &str) -> Vec<Complaint> {
    let names_a_place = regex!(r"^\S+:\d+(:\d+)?: |^\s+\d+:\d+\s");
    let mut complaints = Vec::new();
    let mut file = "";
    for line in output.lines() {
        if line.contains(": note:") || line.trim().is_empty() {
            continue;
        }
        if !names_a_place.is_match(line) {
            file = line;
        } else if line.starts_with(' ') {
            complaints.push(Complaint::new(format!("{file} {}", line.trim())));
        } else {
            complaints.push(Complaint::new(line.to_owned()));
        }
    }
    complaints
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_complaint_that_the_parent_lacks_is_new() {
        let table: [(&str, &str, &[&str]); 6] = [
            ("a.py:1: unused", "a.py:9: unused", &[]),
            ("", "a.py:1: note: see here", &[]),
            ("gone.py:1: unused", "b.py:1: unused", &[]),
            ("a.py:1: unused", "b.py:1: unused", &["b.py:1: unused"]),
            (
                "a.py:1: unused",
                "a.py:1: unused\na.py:2: unused",
                &["a.py:2: unused"],
            ),
            ("", "a.js\n  1:2  error  semi", &["a.js 1:2  error  semi"]),
        ];
        for (before, after, expected) in table {
            let mut complaints = parse_complaints(after);
            let deleted = "gone.py".to_owned();
            remove_repeats(&mut complaints, &parse_complaints(before), &[&deleted]);
            let texts = Vec::from_iter(complaints.iter().map(|found| found.text.as_str()));
            assert_eq!(texts, expected, "{after}");
        }
    }
}
