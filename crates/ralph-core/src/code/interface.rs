//! A changed file with its new names in place, and none of its new behaviour.

use std::ops::Range;

use super::outline::{self, Item, Kind, MAIN_GUARD, flatten};
use super::{Language, public_names, syntax};
use crate::text::{has_word, one_line};

/// `new` with each changed function as `old` has it, and each new one doing nothing. New statements,
/// comments and values go too, except for exports and the values that `asked` names. Tests stay.
pub(crate) fn without_work(
    language: &'static Language,
    old: &str,
    new: &str,
    asked: &str,
) -> String {
    let old_items = outline::items(language, old);
    let old_functions = flatten(&old_items);
    let items = outline::items(language, new);
    let mut edits: Vec<(Range<usize>, &str)> = Vec::new();
    for (name, item) in flatten(&items) {
        let Some(body) = item
            .body
            .clone()
            .filter(|_| item.kind == Kind::Function && !item.is_test_case(new))
        else {
            continue;
        };
        let before = old_functions.iter().find(|(known, _)| *known == name);
        let old_body = before.and_then(|(_, known)| known.body.clone());
        edits.push((
            body,
            old_body.map_or(language.hollow_body, |body| &old[body]),
        ));
    }
    for item in items.iter().filter(|item| is_loose_work(item, old, new)) {
        let before = old_items
            .iter()
            .find(|known| !known.name.is_empty() && known.name == item.name);
        match before {
            Some(known) => edits.push((item.range.clone(), known.text(old))),
            None if item.name != MAIN_GUARD && has_word(asked, &item.name) => {}
            None => edits.push((item.range.clone(), "")),
        }
    }
    let comments = syntax::marked_in(language, new, &["comment"]).into_iter();
    let is_remark =
        |text: &str| text.starts_with(['#', '/']) && !text.starts_with("#!") && !old.contains(text);
    edits.extend(
        comments
            .filter(|range| is_remark(&new[range.clone()]))
            .map(|range| (range, "")),
    );
    edits.sort_by_key(|(range, _)| (range.start, std::cmp::Reverse(range.end)));
    edits.dedup_by(|(inner, _), (outer, _)| inner.start < outer.end);
    let mut text = new.to_owned();
    for (range, replacement) in edits.into_iter().rev() {
        text.replace_range(range, replacement);
    }
    text
}

/// `source` with `...` for the body of each function. A docstring stays.
pub(crate) fn without_bodies(path: &str, source: &str) -> String {
    let items = outline::of_file(path, source);
    let mut text = source.to_owned();
    for (_, item) in flatten(&items).into_iter().rev() {
        if let Some(body) = item.body.clone().filter(|_| item.kind == Kind::Function) {
            let kept = match item.docstring(source) {
                Some(docstring) => &source[docstring],
                None if source[body.clone()].starts_with('{') => "{ ... }",
                None => "...",
            };
            text.replace_range(body, kept);
        }
    }
    text
}

/// The first line of each public definition that `new` has and `old` lacks.
pub(crate) fn new_signatures(path: &str, old: &str, new: &str) -> Vec<String> {
    let known = public_names(path, old);
    let public = public_names(path, new);
    let items = outline::of_file(path, new);
    let mut signatures = Vec::new();
    for (name, item) in flatten(&items) {
        if public.contains(&name) && !known.contains(&name) {
            let end = item.body.as_ref().map_or(item.range.end, |body| body.start);
            signatures.push(one_line(&new[item.code_start..end], 200));
        }
    }
    signatures
}

/// Changed code outside any function.
fn is_loose_work(item: &Item, old: &str, new: &str) -> bool {
    let code = item.code(new);
    // A type is interface, and the outline has it as a value.
    let is_interface = [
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
    matches!(item.kind, Kind::Statement | Kind::Value)
        && !old.contains(code)
        && !is_interface.iter().any(|start| code.starts_with(start))
}

#[cfg(test)]
mod tests {
    fn without_work(path: &str, old: &str, new: &str) -> String {
        super::without_work(
            crate::code::of_path(path).unwrap(),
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
