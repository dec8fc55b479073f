//! `read`: lines of a file, or the entries of a folder.

use std::collections::BTreeSet;

use ralph_guard::Call;

use super::output::lines_that_fit;
use super::workbench::OUTPUT_PATH;
use super::{CallError, Shell, Spec, Tool, Workbench, outside, require};
use crate::text::file_name;
use crate::workspace::{IgnoreRules, Snapshot};

pub(super) struct Read;

impl Tool for Read {
    fn spec(&self) -> Spec {
        Spec {
            name: "read",
            aliases: &[
                "read_file",
                "view",
                "open_file",
                "cat",
                "ls",
                "list_files",
                "list_dir",
                "list_directory",
            ],
            description: "Show a file's lines from line `offset`, or a folder's entries",
            required: &[("path", "string")],
            optional: &[("offset", "integer"), ("limit", "integer")],
        }
    }

    fn call(
        &self,
        call: &Call,
        workbench: &mut Workbench,
        shell: &mut dyn Shell,
    ) -> Result<String, CallError> {
        let given = require(call.path(), "path")?;
        let Selection { path, first, limit } = Selection::from_call(call, &given);
        let text = if path == OUTPUT_PATH {
            workbench.long_output.clone()
        } else if let Some(text) = read_from_candidate(&workbench.tree, path) {
            text
        } else {
            outside::read(path, workbench, shell)?
                .ok_or_else(|| no_such_file(&workbench.tree, path))?
        };
        let count = text.lines().count();
        if first > count {
            return Ok(format!("`{path}` has {count} lines."));
        }
        let wanted = text
            .lines()
            .skip(first - 1)
            .take(limit.unwrap_or(usize::MAX));
        let lines = lines_that_fit(wanted, workbench.result_allowance());
        let next = first + lines.len();
        let mut result = format!(
            "{path} (lines {first}-{} of {count})\n{}",
            next - 1,
            lines.join("\n")
        );
        if next <= count {
            result += &format!("\n[For the rest, read it with offset {next}.]");
        }
        Ok(result)
    }
}

/// The lines that a call asks for.
struct Selection<'a> {
    path: &'a str,
    /// The number of the first line, from 1.
    first: usize,
    /// The most lines to show.
    limit: Option<usize>,
}

impl<'a> Selection<'a> {
    /// The call's arguments override a line range at the end of `given_path`.
    fn from_call(call: &Call, given_path: &'a str) -> Self {
        let given_path = given_path.trim_start_matches("./");
        let mut path = given_path;
        let mut first = call.number_argument(&["offset", "startline", "linestart", "start"]);
        let mut last = call.number_argument(&["endline", "lineend", "end"]);
        // `path:10-60` is how a model without tools asks for lines.
        if let Some((file, range)) = given_path.rsplit_once(':') {
            let (start, end) = range.split_once('-').unwrap_or((range, ""));
            if let Ok(start) = start.parse() {
                path = file;
                first = first.or(Some(start));
                last = last.or(end.parse().ok());
            }
        }
        let first = first.unwrap_or(1).max(1);
        let limit = match call.number_argument(&["limit"]) {
            Some(limit) if limit > 0 => Some(limit),
            _ => last.map(|last| last.saturating_sub(first) + 1),
        };
        Self { path, first, limit }
    }
}

/// A file's text, or a line for each entry of a folder.
fn read_from_candidate(tree: &Snapshot, path: &str) -> Option<String> {
    if tree.has(path) {
        return tree.text(path);
    }
    if outside::is_temporary(&format!("{path}/")) {
        return None;
    }
    let prefix = match path.trim_matches('/') {
        "" | "." => String::new(),
        folder if tree.has_folder(folder) => format!("{folder}/"),
        _ => return None,
    };
    let inside = tree.paths().filter_map(|path| path.strip_prefix(&prefix));
    let entries: BTreeSet<&str> = inside
        .filter_map(|rest| rest.split_inclusive('/').next())
        .collect();
    Some(Vec::from_iter(entries).join("\n"))
}

/// Tells the model that `path` is not there, and what it may have meant.
pub(super) fn no_such_file(tree: &Snapshot, path: &str) -> String {
    let same_name: Vec<&str> = tree
        .paths()
        .filter(|other| file_name(other) == file_name(path))
        .take(3)
        .collect();
    if !path.starts_with('/') && !path.contains("..") && IgnoreRules::in_tree(tree).is_ignored(path)
    {
        format!("Git ignores `{path}`, and this copy of the project does not have it.")
    } else if same_name.is_empty() {
        format!("There is no `{path}`. Paths start at the project's folder.")
    } else {
        format!("There is no `{path}`. There is: {}.", same_name.join(", "))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::agent::tools::testing::Bench;

    #[test]
    fn offset_and_limit_choose_the_lines() {
        let mut workbench = Bench::with(&[("a.txt", "one\ntwo\nthree\nfour\n")]);
        let expected = "a.txt (lines 2-3 of 4)\ntwo\nthree\n[For the rest, read it with offset 4.]";
        for arguments in [
            json!({ "path": "a.txt", "offset": 2, "limit": "2" }),
            json!({ "path": "./a.txt:2-3" }),
        ] {
            assert_eq!(workbench.call("read", arguments).unwrap(), expected);
        }
    }

    #[test]
    fn a_long_file_says_how_to_get_the_rest() {
        let mut workbench = Bench::with(&[("a.txt", &"a line of text\n".repeat(5000))]);
        let result = workbench.call("read", json!({ "path": "a.txt" })).unwrap();
        assert!(
            result.len() < 4000 && result.contains("read it with offset"),
            "{result}"
        );
    }

    #[test]
    fn a_folder_is_listed_and_a_wrong_path_names_its_namesake() {
        let mut workbench = Bench::with(&[("src/a/b.py", ""), ("src/c.py", "")]);
        assert!(
            workbench
                .call("read", json!({ "path": "src" }))
                .unwrap()
                .ends_with("\na/\nc.py")
        );
        assert!(
            workbench
                .call("read", json!({ "path": "c.py" }))
                .unwrap_err()
                .contains("src/c.py")
        );
    }
}
