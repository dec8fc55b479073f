//! The tree must agree with itself: each file's code is in the language of its
//! extension, and each file that is referred to exists.

use crate::code::{self, Language, outline, references};
use crate::gate::Gate;
use crate::gate::diff::{ChangedFile, Diff};
use crate::text::{extension, stem};
use crate::work::Rejection;
use crate::workspace::Snapshot;
use crate::{Checkpoint, Result};

pub(crate) fn check(gate: &mut Gate) -> Result<Option<Rejection>> {
    let reason = find_fault(&gate.diff);
    Ok(reason.map(|reason| Rejection::new(Checkpoint::Architecture, reason)))
}

fn find_fault(diff: &Diff) -> Option<String> {
    for file in diff.files() {
        let fault =
            introduced_wrong_language(&file).or_else(|| missing_target(diff.candidate, &file));
        if fault.is_some() {
            return fault;
        }
    }
    let mut deleted_sources = diff
        .paths
        .iter()
        .filter(|path| !diff.candidate.has(path) && code::is_source(path));
    deleted_sources.find_map(|deleted| remaining_reference(diff.candidate, deleted))
}

/// Like `foreign_language`, but `None` if the file had the same fault
/// before the change, since Ralph's parser may be wrong.
fn introduced_wrong_language(file: &ChangedFile) -> Option<String> {
    let reason = foreign_language(file.path, &file.after)?;
    let is_new = foreign_language(file.path, &file.before).as_ref() != Some(&reason);
    is_new.then_some(reason)
}

/// A sentence for the model, if `source` is clearly in another language than `path` promises.
pub(super) fn foreign_language(path: &str, source: &str) -> Option<String> {
    if source.is_empty() || may_be_in_its_own_language(path, source) {
        return None;
    }
    let own_tool = code::language_of(path).map(|language| language.tool.0);
    let other = code::languages::ALL.iter().copied().find(|other| {
        own_tool != Some(other.tool.0)
            && has_distinctive_line_of(other, source)
            && outline::first_error_line(other, source).is_none()
    });
    let name = match other {
        Some(language) => language.name,
        None if is_html_page(source) => "HTML",
        None => return None,
    };
    Some(format!("`{path}` holds {name}, which is not its language."))
}

fn may_be_in_its_own_language(path: &str, source: &str) -> bool {
    match code::language_of(path) {
        // Bash's grammar reads almost anything, so parsing proves nothing. And a script may embed another language.
        Some(shell) if shell.name == "shell" => {
            let embeds_code = ["<<", " -c ", " -e "]
                .iter()
                .any(|sign| source.contains(sign));
            embeds_code || has_distinctive_line_of(shell, source)
        }
        Some(language) => outline::first_error_line(language, source).is_none(),
        None => match extension(path) {
            "html" => source.contains('<'),
            "css" => source.contains('<') && !is_html_page(source),
            _ => true,
        },
    }
}

fn has_distinctive_line_of(language: &Language, source: &str) -> bool {
    regex::Regex::new(language.distinctive_line)
        .is_ok_and(|telltale| source.lines().any(|line| telltale.is_match(line)))
}

fn is_html_page(source: &str) -> bool {
    let start: String = source.trim_start().chars().take(9).collect();
    let start = start.to_lowercase();
    start == "<!doctype" || start.starts_with("<html")
}

/// A sentence for the model, if `file` gains a reference to a local file that `tree` lacks.
fn missing_target(tree: &Snapshot, file: &ChangedFile) -> Option<String> {
    let old_references = references::in_file(file.path, &file.before);
    let missing = references::in_file(file.path, &file.after)
        .into_iter()
        .filter(|reference| reference.is_local && !old_references.contains(reference))
        .find(|reference| {
            !reference
                .candidates
                .iter()
                .any(|path| may_exist(tree, path))
        })?;
    Some(format!(
        "`{}` refers to `{}`, which does not exist. Write `{}` too, or do without it.",
        file.path,
        missing.target,
        missing.candidates.first()?
    ))
}

fn may_exist(tree: &Snapshot, path: &str) -> bool {
    tree.has(path)
        || path.starts_with("..")
        || tree.is_build_output(path)
        || tree.has_folder(path.trim_end_matches("/__init__.py"))
}

/// A sentence for the model, if a source file in `tree` still refers to the `deleted` one.
fn remaining_reference(tree: &Snapshot, deleted: &str) -> Option<String> {
    for path in tree.paths().filter(|path| code::is_source(path)) {
        let source = tree.text(path).unwrap_or_default();
        // Searching is much cheaper than parsing.
        if !source.contains(stem(deleted)) {
            continue;
        }
        for reference in references::in_file(path, &source) {
            let targets = &reference.candidates;
            if targets.iter().any(|target| target == deleted)
                && !targets.iter().any(|target| tree.has(target))
            {
                return Some(format!(
                    "`{path}` still refers to `{deleted}`, which was deleted."
                ));
            }
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::tree_of;

    #[test]
    fn a_file_must_hold_its_own_language() {
        let python = "import sys\n\ndef main():\n    print(sys.argv)\n";
        let embedded = format!("python3 - <<END\n{python}END\n");
        let table = [
            ("a.py", python, false),
            ("a.sh", python, true),
            ("a.sh", &embedded, false),
            ("a.html", python, true),
            ("a.css", "<!DOCTYPE html><p>", true),
            ("a.css", "p { color: red }", false),
            ("a.md", python, false),
        ];
        for (path, source, is_foreign) in table {
            assert_eq!(
                foreign_language(path, source).is_some(),
                is_foreign,
                "{path}"
            );
        }
    }

    #[test]
    fn a_reference_must_not_lose_its_file() {
        let user = ("a.js", "require('./b.js');\n");
        let (_folder, whole) = tree_of(&[user, ("b.js", "let b;\n")]);
        let (_other_folder, without_b) = tree_of(&[user]);
        assert_eq!(remaining_reference(&whole, "b.js"), None);
        assert_eq!(
            remaining_reference(&without_b, "b.js").unwrap(),
            "`a.js` still refers to `b.js`, which was deleted."
        );
        let with_c = whole.with_text("a.js", "require('./c.js');\n").unwrap();
        let fault = find_fault(&Diff::new(&whole, &with_c)).unwrap();
        assert!(fault.starts_with("`a.js` refers to `./c.js`"), "{fault}");
    }
}
