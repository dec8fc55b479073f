//! `edit`: replaces one place in a file.

use ralph_guard::Call;

use super::read::no_such_file;
use super::{CallError, Shell, Spec, Tool, Workbench, outside, require};
use crate::edit::replace_text;

/// The names that models give to the arguments `old` and `new`.
const NAMES_FOR_OLD: [&str; 6] = [
    "old",
    "oldstr",
    "oldstring",
    "oldtext",
    "oldcontent",
    "search",
];
const NAMES_FOR_NEW: [&str; 7] = [
    "new",
    "newstr",
    "newstring",
    "newtext",
    "newcontent",
    "replace",
    "replacement",
];

pub(super) struct Edit;

impl Tool for Edit {
    fn spec(&self) -> Spec {
        Spec {
            name: "edit",
            aliases: &[
                "edit_file",
                "str_replace",
                "replace",
                "replace_in_file",
                "multiedit",
                "multi_edit",
                "str_replace_editor",
            ],
            description: "Replace the one place in a file where `old` stands with `new`",
            required: &[("path", "string"), ("old", "string"), ("new", "string")],
            optional: &[],
        }
    }

    /// A call may hold a list of edits. If one of them fails, none is made.
    fn call(
        &self,
        call: &Call,
        workbench: &mut Workbench,
        shell: &mut dyn Shell,
    ) -> Result<String, CallError> {
        let mut path = require(call.path(), "path")?;
        let text = if outside::is_temporary(&path) {
            outside::read(&path, workbench, shell)?
        } else {
            path = workbench.tree.writable_path(&path)?;
            workbench.tree.text(&path)
        };
        let mut text = text.ok_or_else(|| no_such_file(&workbench.tree, &path))?;
        let mut new_texts = Vec::new();
        let edits = call
            .list_argument(&["edits"])
            .unwrap_or_else(|| vec![call.clone()]);
        for edit in edits {
            let old = require(edit.text_argument(&NAMES_FOR_OLD), "old")?;
            let new = require(edit.text_argument(&NAMES_FOR_NEW), "new")?;
            text = replace_text(&text, &old, &new)
                .map_err(|fault| format!("`{path}` was not changed. {fault}"))?;
            new_texts.push(new);
        }
        if outside::is_temporary(&path) {
            return outside::write(&path, &text, workbench, shell);
        }
        workbench.save(&path, &text, &new_texts)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::agent::tools::testing::Bench;

    #[test]
    fn the_result_shows_the_lines_and_a_new_syntax_error() {
        let mut workbench = Bench::with(&[("a.py", "x = 1\ny = 2\n")]);
        let result = workbench
            .call("edit", json!({ "path": "a.py", "old": "1", "new": "(1" }))
            .unwrap();
        assert!(
            result.contains("x = (1\ny = 2") && result.contains("no longer parses"),
            "{result}"
        );
    }

    #[test]
    fn the_result_of_a_long_edit_shows_its_ends() {
        let mut workbench = Bench::with(&[("a.txt", "first\nold\nlast\n")]);
        let new = "1\n2\n3\n4\n5\n6\n7\n8";
        let result = workbench.call("edit", json!({ "path": "a.txt", "old": "old", "new": new }));
        assert_eq!(
            result.unwrap(),
            "Changed `a.txt`.\nLines 1-10 are now:\nfirst\n1\n2\n[4 lines not shown]\n7\n8\nlast"
        );
    }

    #[test]
    fn a_list_of_edits_in_a_string_is_made_whole_or_not_at_all() {
        let mut workbench = Bench::with(&[("a.py", "x = 1\ny = 2\n")]);
        let edits = |last| {
            json!([{ "oldText": "1", "newText": "3" }, { "oldText": last, "newText": "4" }])
                .to_string()
        };
        assert!(
            workbench
                .call("edit", json!({ "path": "a.py", "edits": edits("9") }))
                .is_err()
        );
        workbench
            .call("edit", json!({ "path": "a.py", "edits": edits("2") }))
            .unwrap();
        assert_eq!(workbench.text("a.py"), "x = 3\ny = 4\n");
    }

    #[test]
    fn escaped_line_ends_are_refused() {
        let mut workbench = Bench::with(&[("a.py", "x = 1\n")]);
        let refusal = workbench.call(
            "edit",
            json!({ "path": "a.py", "old": "x = 1", "new": "x = 1\\ny = 2" }),
        );
        assert!(refusal.unwrap_err().contains("backslash"));
    }
}
