//! `write`: makes a file, or replaces one.

use ralph_guard::Call;
use unicode_normalization::UnicodeNormalization;

use super::{CallError, Shell, Spec, Tool, Workbench, outside, require};
use crate::edit::{find_leak, replace_whole_file};
use crate::text::extension;

const NAMES_FOR_CONTENT: [&str; 4] = ["content", "contents", "filetext", "text"];

pub(super) struct Write;

impl Tool for Write {
    fn spec(&self) -> Spec {
        Spec {
            name: "write",
            aliases: &["write_file", "write_to_file", "create", "create_file"],
            description: "Make a file, or replace all of one",
            required: &[("path", "string"), ("content", "string")],
            optional: &[],
        }
    }

    fn call(
        &self,
        call: &Call,
        workbench: &mut Workbench,
        shell: &mut dyn Shell,
    ) -> Result<String, CallError> {
        let path = require(call.path(), "path")?;
        let content = require(content_argument(call, &path), "content")?;
        if outside::is_temporary(&path) {
            return outside::write(&path, &content, workbench, shell);
        }
        let path = workbench.tree.writable_path(&path)?;
        refuse_near_duplicate_once(&path, workbench)?;
        let old = workbench.tree.text(&path).unwrap_or_default();
        let new = match find_leak(&path, &old, &content, &content) {
            // `save` refuses this text, and its reason helps more than a list of the lines that would be lost.
            Some(_) => content.clone(),
            None => replace_whole_file(&path, &old, &content, &workbench.seen)?,
        };
        let mut result = workbench.save(&path, &new, std::slice::from_ref(&content))?;
        let saved_lines = new.trim_start_matches('\u{feff}').lines();
        if !saved_lines.eq(content.lines()) {
            result += "\nThe lines that your text left out were kept. Use an edit to remove them.";
        }
        Ok(result)
    }
}

fn content_argument(call: &Call, path: &str) -> Option<String> {
    if let Some(text) = call.text_argument(&NAMES_FOR_CONTENT) {
        return Some(text);
    }
    // A server may have parsed the content of a JSON file along with the call.
    let value = call.argument(&NAMES_FOR_CONTENT)?;
    holds_json(path).then(|| format!("{value:#}\n"))
}

/// A new path that is nearly the same as an existing one is likely a typo. It is accepted on the second try.
fn refuse_near_duplicate_once(path: &str, workbench: &mut Workbench) -> Result<(), String> {
    if !workbench.tree.has(path)
        && let Some(existing) = workbench
            .tree
            .paths()
            .find(|other| is_near_duplicate(path, other))
        && workbench.refused_paths.insert(path.to_owned())
    {
        return Err(format!(
            "`{path}` was not made, since there is `{existing}`. If you mean a new file, send it again."
        ));
    }
    Ok(())
}

fn holds_json(path: &str) -> bool {
    let ending = extension(path);
    ending.contains("json") || ending.ends_with("rc") || matches!(ending, "ipynb" | "webmanifest")
}

/// Whether two paths differ only in spaces, case, dashes or the encoding of a letter.
fn is_near_duplicate(path: &str, other: &str) -> bool {
    normalized_letters(path).eq(normalized_letters(other))
}

fn normalized_letters(path: &str) -> impl Iterator<Item = char> {
    path.nfkc()
        .filter(|letter| !letter.is_whitespace())
        .flat_map(char::to_lowercase)
        .map(|letter| {
            if "_‐–—".contains(letter) {
                '-'
            } else {
                letter
            }
        })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::agent::tools::testing::Bench;

    #[test]
    fn a_near_duplicate_of_a_path_is_refused_once() {
        for (existing, similar) in [
            ("说明-v2.md", "说明 -v2.md"),
            ("caf\u{e9}.md", "cafe\u{301}.md"),
            ("a_b.md", "A-b.md"),
        ] {
            let mut workbench = Bench::with(&[(existing, "x\n")]);
            let arguments = json!({ "path": similar, "content": "y\n" });
            assert!(
                workbench
                    .call("write", arguments.clone())
                    .unwrap_err()
                    .contains(existing)
            );
            assert!(workbench.call("write", arguments).is_ok());
        }
    }

    #[test]
    fn an_object_is_the_content_of_a_json_file_only() {
        let mut workbench = Bench::with(&[]);
        workbench
            .call(
                "write",
                json!({ "path": "app.json", "content": { "a": 1 } }),
            )
            .unwrap();
        assert_eq!(workbench.text("app.json"), "{\n  \"a\": 1\n}\n");
        assert!(
            workbench
                .call("write", json!({ "path": "a.py", "content": { "a": 1 } }))
                .is_err()
        );
    }

    #[test]
    fn lines_go_only_once_the_model_has_seen_them() {
        let old = "[server]\nport = 80\n\n[mail]\nhost = relay\n";
        let mut workbench = Bench::with(&[("app.ini", old)]);
        let short =
            |port| json!({ "path": "app.ini", "content": format!("[server]\nport = {port}\n") });
        assert!(
            workbench
                .call("write", short(81))
                .unwrap()
                .contains("were kept")
        );
        assert_eq!(workbench.text("app.ini"), old.replace("80", "81"));
        workbench.workbench.seen.add(old);
        workbench.call("write", short(82)).unwrap();
        assert_eq!(workbench.text("app.ini"), "[server]\nport = 82\n");
    }
}
