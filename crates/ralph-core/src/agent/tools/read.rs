//! `read`: lines of a file, or the entries of a folder.

use std::collections::BTreeSet;

use ralph_guard::Call;

use super::workbench::OUTPUT;
use super::{Fault, Shell, Spec, Tool, Workbench, need, outside};
use crate::text::file_name;
use crate::workspace::{IgnoreRules, Snapshot};

pub(super) struct Read;

impl Tool for Read {
    fn spec(&self) -> Spec {
        Spec {
            name: "read",
            other_names: &[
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
        bench: &mut Workbench,
        shell: &mut dyn Shell,
    ) -> Result<String, Fault> {
        let given = need(call.path(), "path")?;
        let (path, written_range) = split_range(given.trim_start_matches("./"));
        let first = call
            .number_argument(&["offset", "startline", "linestart", "start"])
            .or(written_range.0)
            .unwrap_or(1)
            .max(1);
        let last = call
            .number_argument(&["endline", "lineend", "end"])
            .or(written_range.1);
        let limit = call
            .number_argument(&["limit"])
            .filter(|limit| *limit > 0)
            .or(last.map(|last| last.saturating_sub(first) + 1));
        let text = if path == OUTPUT {
            bench.long_output.clone()
        } else if let Some(text) = in_the_candidate(&bench.tree, path) {
            text
        } else {
            outside::read(path, bench, shell)?.ok_or_else(|| no_such_file(&bench.tree, path))?
        };
        let count = text.lines().count();
        if first > count {
            return Ok(format!("`{path}` has {count} lines."));
        }
        let wanted = text
            .lines()
            .skip(first - 1)
            .take(limit.unwrap_or(usize::MAX));
        let lines = Workbench::fitting(wanted, bench.room());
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

/// `path:10-60` is how a model without tools asks for lines.
fn split_range(given: &str) -> (&str, (Option<usize>, Option<usize>)) {
    let range = || {
        let (path, lines) = given.rsplit_once(':')?;
        let (first, last) = lines.split_once('-').unwrap_or((lines, ""));
        Some((path, (Some(first.parse().ok()?), last.parse().ok())))
    };
    range().unwrap_or((given, (None, None)))
}

/// A file's text, or a line for each entry of a folder.
fn in_the_candidate(tree: &Snapshot, path: &str) -> Option<String> {
    if tree.has(path) {
        return tree.text(path);
    }
    let folder = path.trim_matches('/');
    let is_temporary = outside::is_temporary(&format!("{path}/"));
    if is_temporary || !matches!(folder, "" | ".") && !tree.has_folder(folder) {
        return None;
    }
    let prefix = if matches!(folder, "" | ".") {
        String::new()
    } else {
        format!("{folder}/")
    };
    let inside = tree.paths().filter_map(|path| path.strip_prefix(&prefix));
    let entries: BTreeSet<&str> = inside
        .filter_map(|rest| rest.split_inclusive('/').next())
        .collect();
    Some(Vec::from_iter(entries).join("\n"))
}

pub(super) fn no_such_file(tree: &Snapshot, path: &str) -> String {
    let namesakes: Vec<&str> = tree
        .paths()
        .filter(|other| file_name(other) == file_name(path))
        .take(3)
        .collect();
    if !path.starts_with('/') && !path.contains("..") && IgnoreRules::in_tree(tree).is_ignored(path)
    {
        format!("Git ignores `{path}`, and this copy of the project does not have it.")
    } else if namesakes.is_empty() {
        format!("There is no `{path}`. Paths start at the project's folder.")
    } else {
        format!("There is no `{path}`. There is: {}.", namesakes.join(", "))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::agent::tools::testing::Bench;

    #[test]
    fn offset_and_limit_choose_the_lines() {
        let mut bench = Bench::with(&[("a.txt", "one\ntwo\nthree\nfour\n")]);
        let expected = "a.txt (lines 2-3 of 4)\ntwo\nthree\n[For the rest, read it with offset 4.]";
        for arguments in [
            json!({ "path": "a.txt", "offset": 2, "limit": "2" }),
            json!({ "path": "./a.txt:2-3" }),
        ] {
            assert_eq!(bench.call("read", arguments).unwrap(), expected);
        }
    }

    #[test]
    fn a_long_file_says_how_to_get_the_rest() {
        let mut bench = Bench::with(&[("a.txt", &"a line of text\n".repeat(5000))]);
        let result = bench.call("read", json!({ "path": "a.txt" })).unwrap();
        assert!(
            result.len() < 4000 && result.contains("read it with offset"),
            "{result}"
        );
    }

    #[test]
    fn a_folder_is_listed_and_a_wrong_path_names_its_namesake() {
        let mut bench = Bench::with(&[("src/a/b.py", ""), ("src/c.py", "")]);
        assert!(
            bench
                .call("read", json!({ "path": "src" }))
                .unwrap()
                .ends_with("\na/\nc.py")
        );
        assert!(
            bench
                .call("read", json!({ "path": "c.py" }))
                .unwrap_err()
                .contains("src/c.py")
        );
    }
}
