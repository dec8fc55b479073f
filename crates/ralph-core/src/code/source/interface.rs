//! Shows the interface of a file without its behaviour, so that tests can be written without sight of the code.

use std::cmp::Reverse;
use std::ops::Range;

use super::names::public_names;
use super::outline::{self, Item, ItemKind, MAIN_GUARD, flatten};
use super::syntax::mark_ranges;
use crate::code::languages::Language;
use crate::text::{has_word, one_line};

/// Code that begins with one of these is an export or a type. The outline lists it as a value or a statement.
const INTERFACE_STARTS: [&str; 9] = [
    "export",
    "module.exports",
    "pub ",
    "package ",
    "type ",
    "struct ",
    "enum ",
    "mod ",
    "#[",
];

/// A range of the new text, and what to put there.
type Edit<'a> = (Range<usize>, &'a str);

/// `new` with its new names, and none of its new behaviour.
///
/// A changed function gets its old body back, and a new function gets an empty one. New statements, comments and
/// values are removed. Tests, exports, types and the values that the text `asked` names all stay.
pub(crate) fn without_new_behaviour(
    language: &'static Language,
    old: &str,
    new: &str,
    asked: &str,
) -> String {
    let old_items = outline::items(language, old);
    let new_items = outline::items(language, new);
    let mut edits: Vec<Edit> = Vec::new();

    let old_definitions = flatten(&old_items);
    for (name, item) in flatten(&new_items) {
        if item.is_plain_function(new)
            && let Some(body) = item.body.clone()
        {
            let old_item = old_definitions.iter().find(|(known, _)| *known == name);
            let old_body = old_item.and_then(|(_, item)| item.body.clone());
            edits.push((
                body,
                old_body.map_or(language.empty_body, |body| &old[body]),
            ));
        }
    }

    for item in new_items
        .iter()
        .filter(|item| is_new_top_level_code(item, old, new))
    {
        let old_item = old_items
            .iter()
            .find(|known| !known.name.is_empty() && known.name == item.name);
        let is_asked_for = item.name != MAIN_GUARD && has_word(asked, &item.name);
        if let Some(old_item) = old_item {
            edits.push((item.range.clone(), old_item.text(old)));
        } else if !is_asked_for {
            edits.push((item.range.clone(), ""));
        }
    }

    for range in mark_ranges(language, new, &["comment"]) {
        let comment = &new[range.clone()];
        // Docstrings are marked as comments too. They stay, and so does a `#!` line.
        if comment.starts_with(['#', '/']) && !comment.starts_with("#!") && !old.contains(comment) {
            edits.push((range, ""));
        }
    }
    apply_edits(new, edits)
}

/// Whether `item` is a new or changed statement or value that is not part of the interface.
fn is_new_top_level_code(item: &Item, old: &str, new: &str) -> bool {
    let code = item.code(new);
    matches!(item.kind, ItemKind::Statement | ItemKind::Value)
        && !old.contains(code)
        && !INTERFACE_STARTS.iter().any(|start| code.starts_with(start))
}

/// An edit that lies inside another is ignored.
fn apply_edits(source: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|(range, _)| (range.start, Reverse(range.end)));
    edits.dedup_by(|(inner, _), (outer, _)| inner.start < outer.end);
    let mut text = source.to_owned();
    for (range, replacement) in edits.into_iter().rev() {
        text.replace_range(range, replacement);
    }
    text
}

/// `source` with `...` for the body of each function. A docstring stays.
pub(crate) fn without_bodies(path: &str, source: &str) -> String {
    let items = outline::file_items(path, source);
    let mut text = source.to_owned();
    for (_, item) in flatten(&items).into_iter().rev() {
        if item.kind == ItemKind::Function
            && let Some(body) = item.body.clone()
        {
            let replacement = match item.docstring(source) {
                Some(docstring) => &source[docstring],
                None if source[body.clone()].starts_with('{') => "{ ... }",
                None => "...",
            };
            text.replace_range(body, replacement);
        }
    }
    text
}

/// The signature of each public definition that `new` has and `old` lacks, on one line.
pub(crate) fn new_signatures(path: &str, old: &str, new: &str) -> Vec<String> {
    let old_names = public_names(path, old);
    let new_names = public_names(path, new);
    let items = outline::file_items(path, new);
    let mut signatures = Vec::new();
    for (name, item) in flatten(&items) {
        if new_names.contains(&name) && !old_names.contains(&name) {
            let end = item.body.as_ref().map_or(item.range.end, |body| body.start);
            signatures.push(one_line(&new[item.code_start..end], 200));
        }
    }
    signatures
}

#[cfg(test)]
mod tests {
    fn without_work(path: &str, old: &str, new: &str) -> String {
        super::without_new_behaviour(
            crate::code::language_of(path).unwrap(),
            old,
            new,
            "Add `LIMIT`.",
        )
    }

    #[test]
    fn new_names_stay_and_new_behaviour_goes() {
        let old = "def half(n):\n    return n // 3\n";
        let new = "LIMIT = 9\nTABLE = [1, 2]\n# Doubles.\ndef double(n):\n    return n * 2\n\
            def half(n):\n    return n // 2\nprint(half(4))\n";
        let lines = [
            "LIMIT = 9",
            "def double(n):",
            "    return None",
            "def half(n):",
            "    return n // 3",
        ];
        let text = without_work("a.py", old, new);
        assert_eq!(
            text.lines()
                .filter(|line| !line.is_empty())
                .collect::<Vec<_>>(),
            lines
        );
    }

    #[test]
    fn a_signature_and_a_docstring_are_shown_without_the_body() {
        let python = "def f(n):\n    \"\"\"Doubles.\"\"\"\n    return n * 2\ndef _g(): return 1\n";
        assert_eq!(
            super::without_bodies("a.py", python),
            "def f(n):\n    \"\"\"Doubles.\"\"\"\ndef _g(): ...\n"
        );
        assert_eq!(super::new_signatures("a.py", "", python), ["def f(n):"]);
        assert_eq!(
            super::new_signatures("a.js", "", "function f(n) { return 2; }"),
            ["function f(n)"]
        );
    }

    #[test]
    fn exports_stay_and_a_script_is_emptied() {
        let module = without_work(
            "a.js",
            "",
            "function f() { return 1; }\nmodule.exports = { f };\n",
        );
        assert_eq!(module, "function f() {}\nmodule.exports = { f };\n");
        assert_eq!(without_work("a.sh", "", "echo secret\n").trim(), "");
    }
}
