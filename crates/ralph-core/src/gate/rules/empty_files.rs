//! No file may be empty, and no working function may become a placeholder.

use crate::code::outline::{self, flatten};
use crate::code::{find_stubs, is_source, syntax};
use crate::gate::Gate;
use crate::gate::diff::ChangedFile;
use crate::text::file_name;
use crate::work::Rejection;
use crate::{Checkpoint, Result};

/// Such a file may be made empty. It still may not lose the content that it had.
const MAY_BE_EMPTY: [&str; 6] = [
    "__init__.py",
    "py.typed",
    ".gitkeep",
    ".keep",
    ".nojekyll",
    "requirements.txt",
];

pub(crate) fn check(gate: &mut Gate) -> Result<Option<Rejection>> {
    let diff = &gate.diff;
    let reason = diff
        .files()
        .filter(|file| diff.candidate.text(file.path).is_some())
        .find_map(|file| find_fault(&file));
    Ok(reason.map(|reason| Rejection::for_broken_rule(Checkpoint::EmptyFiles, reason)))
}

fn find_fault(file: &ChangedFile) -> Option<String> {
    let path = file.path;
    let may_be_empty = MAY_BE_EMPTY.contains(&file_name(path)) && !has_content(path, &file.before);
    if !may_be_empty && !has_content(path, &file.after) {
        return Some(format!("`{path}` is empty. Write its real content."));
    }
    let name = emptied_function(file)?;
    Some(format!(
        "Working code in `{name}` gave way to a placeholder. Keep it whole."
    ))
}

/// The name of a function that had a body before, and has only a placeholder after.
fn emptied_function(file: &ChangedFile) -> Option<String> {
    let old_items = outline::file_items(file.path, &file.before);
    let old_definitions = flatten(&old_items);
    let old_placeholders = find_stubs(file.path, &file.before);
    for stub in find_stubs(file.path, &file.after) {
        let name = stub.name;
        let existed = old_definitions.iter().any(|(old, _)| *old == name);
        if existed && old_placeholders.iter().all(|old| old.name != name) {
            return Some(name);
        }
    }
    None
}

fn has_content(path: &str, text: &str) -> bool {
    // A docstring is content. It may be all that an `__init__.py` is for.
    let comments = syntax::find_marks(path, text, &["comment"])
        .into_iter()
        .filter(|range| text[range.clone()].starts_with(['#', '/']));
    let code = syntax::blanked(text, comments);
    let mut lines = code.lines().map(str::trim).filter(|line| !line.is_empty());
    lines.any(|line| !is_source(path) || !is_filler(line))
}

fn is_filler(line: &str) -> bool {
    matches!(line, "pass" | "...")
        || line.starts_with("/*") && line.ends_with("*/")
        || line.starts_with("<!--") && line.ends_with("-->")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_empty_file_and_an_emptied_function_are_faults() {
        let working = "def f():\n    return 1\n";
        let placeholder = "def f():\n    pass\n";
        let table = [
            ("a.py", "", working, false),
            ("a.py", "", "# Later.\npass\n", true),
            ("a.py", "", "\"\"\"The package.\"\"\"\n", false),
            ("a.txt", "", "pass\n", false),
            ("__init__.py", "", "", false),
            ("__init__.py", working, "", true),
            ("a.py", working, placeholder, true),
            ("a.py", "", placeholder, false),
        ];
        for (path, before, after, is_fault) in table {
            let file = ChangedFile {
                path,
                before: before.to_owned(),
                after: after.to_owned(),
            };
            assert_eq!(find_fault(&file).is_some(), is_fault, "{path}: {after}");
        }
    }
}
