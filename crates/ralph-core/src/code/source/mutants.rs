//! Mutants: small wrong edits to changed code. A good test fails on them. `verdict` runs them.

use std::ops::Range;

use tree_sitter::Node;

pub(crate) use super::changes::{ChangedCode, find_changes};
use super::syntax::Parsed;
use crate::code::languages::language_of;
use crate::text::one_line;

/// An operator or literal, and what a mutant has in its place. Each swap clearly changes the program, so that a mutant
/// that passes the tests is seldom just another way to write the same code.
#[rustfmt::skip]
const SWAPS: &[(&str, &str)] = &[
    ("+", "-"), ("-", "+"), ("*", "+"), ("/", "*"), ("//", "*"), ("%", "*"), ("**", "*"),
    ("<", ">="), (">", "<="), ("<=", ">"), (">=", "<"),
    ("==", "!="), ("!=", "=="), ("===", "!=="), ("!==", "==="),
    ("and", "or"), ("or", "and"), ("&&", "||"), ("||", "&&"),
    ("+=", "-="), ("-=", "+="), ("*=", "+="),
    ("&", "|"), ("|", "&"), ("^", "&"), ("<<", ">>"), (">>", "<<"),
    ("-eq", "-ne"), ("-ne", "-eq"), ("-lt", "-ge"), ("-gt", "-le"), ("-le", "-gt"), ("-ge", "-lt"),
    ("true", "false"), ("false", "true"), ("True", "False"), ("False", "True"),
];

/// One edit to a source text.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Mutant {
    pub range: Range<usize>,
    pub replacement: String,
}

impl Mutant {
    pub(crate) fn apply_to(&self, source: &str) -> String {
        let mut mutated = source.to_owned();
        mutated.replace_range(self.range.clone(), &self.replacement);
        mutated
    }

    /// The mutated line, in backticks.
    pub(crate) fn describe(&self, source: &str) -> String {
        let line_start = source[..self.range.start]
            .rfind('\n')
            .map_or(0, |at| at + 1);
        let mutated = self.apply_to(source);
        let line = mutated[line_start..].lines().next().unwrap_or_default();
        format!("`{}`", one_line(line, 80))
    }
}

impl ChangedCode {
    /// The mutant that gives this function a body that does nothing.
    pub(crate) fn with_empty_body(&self, path: &str) -> Option<Mutant> {
        Some(Mutant {
            range: self.body.clone()?,
            replacement: language_of(path)?.empty_body.to_owned(),
        })
    }
}

/// The mutants of these ranges of `source`, in the file's order. Strings are mutated only if nothing else can be.
pub(crate) fn find_mutants(path: &str, source: &str, lines: &[Range<usize>]) -> Vec<Mutant> {
    let Some(parsed) = Parsed::from_file(path, source) else {
        return Vec::new();
    };
    let marks = parsed.marks();
    let comments: Vec<Range<usize>> = marks
        .iter()
        .filter(|mark| mark.name == "comment")
        .map(|mark| mark.node.byte_range())
        .collect();
    let mut mutants = Vec::new();
    let mut string_mutants = Vec::new();
    for mark in &marks {
        let range = mark.node.byte_range();
        if !matches!(mark.name, "operator" | "literal")
            || !is_inside_any(&range, lines)
            || is_inside_any(&range, &comments)
            || is_in_a_type(mark.node)
        {
            continue;
        }
        let text = parsed.text(mark.node);
        if let Some(replacement) = wrong_operator_or_value(text) {
            mutants.push(Mutant { range, replacement });
        } else if text.ends_with(['"', '\'', '`']) && !is_error_message(mark.node, text) {
            let closing_quote = range.end - 1;
            string_mutants.push(Mutant {
                range: closing_quote..closing_quote,
                replacement: "~".to_owned(),
            });
        }
    }
    if mutants.is_empty() {
        mutants = string_mutants;
    }
    mutants.sort_by_key(|mutant| mutant.range.start);
    mutants.dedup();
    mutants
}

fn is_inside_any(inner: &Range<usize>, ranges: &[Range<usize>]) -> bool {
    ranges
        .iter()
        .any(|outer| outer.start <= inner.start && inner.end <= outer.end)
}

/// A type annotation does not run, so no test can notice a change to it.
fn is_in_a_type(node: Node) -> bool {
    let mut ancestors = std::iter::successors(node.parent(), Node::parent);
    ancestors.any(|node| matches!(node.kind(), "type" | "type_annotation"))
}

/// The swap of an operator or a truth value, or the next integer.
fn wrong_operator_or_value(text: &str) -> Option<String> {
    if let Some((_, swapped)) = SWAPS.iter().find(|(original, _)| *original == text) {
        return Some((*swapped).to_owned());
    }
    let number: i64 = text.parse().ok()?;
    Some(number.saturating_add(1).to_string())
}

/// An intent seldom states the wording of an error, so no test can be expected to notice a change to it.
fn is_error_message(literal: Node, text: &str) -> bool {
    let mut ancestors = std::iter::successors(literal.parent(), Node::parent);
    text.contains(' ')
        && ancestors.any(|node| matches!(node.kind(), "raise_statement" | "throw_statement"))
}

#[cfg(test)]
mod tests {
    use super::{find_changes, find_mutants};

    #[test]
    fn neither_a_type_nor_the_wording_of_an_error_is_mutated() {
        let table = [
            ("a.py", "raise ValueError('no dots here')\n", 0),
            ("a.js", "throw new Error('no dots here');\n", 0),
            ("a.py", "print('no dots here')\n", 1),
            ("a.py", "def f(a: int | None): return a | b\n", 1),
            ("a.ts", "let a: 1 | 2 = b;\n", 0),
        ];
        for (path, source, count) in table {
            let whole = 0..source.len();
            assert_eq!(
                find_mutants(path, source, &[whole]).len(),
                count,
                "{source}"
            );
        }
    }

    #[test]
    fn only_changed_lines_are_mutated_in_each_language() {
        let cases = [
            (
                "a.py",
                "def f(n):\n    return n + 1\n",
                "def g(n):\n    \"\"\"n - 1\"\"\"\n    return n * 3\n",
            ),
            (
                "a.js",
                "function f(n) { return n + 1; }\n",
                "function g(n) { return n * 3; }\n",
            ),
            (
                "a.ts",
                "function f(n: number) { return n + 1; }\n",
                "function g(n: number) { return n * 3; }\n",
            ),
            (
                "a.rs",
                "fn f(n: u8) -> u8 { n + 1 }\n",
                "fn g(n: u8) -> u8 { n * 3 }\n",
            ),
            (
                "a.go",
                "package a\nfunc f(n int) int { return n + 1 }\n",
                "func g(n int) int { return n * 3 }\n",
            ),
            (
                "a.sh",
                "f() { echo $((n + 1)); }\n",
                "g() { echo $((n * 3)); }\n",
            ),
        ];
        for (path, old, added) in cases {
            let new = format!("{old}{added}");
            let found = find_changes(path, old, &new);
            let mutated: Vec<String> = find_mutants(path, &new, &found[0].lines)
                .iter()
                .map(|mutant| mutant.apply_to(&new))
                .collect();
            assert_eq!(
                mutated,
                [new.replace("* 3", "+ 3"), new.replace("* 3", "* 4")],
                "{path}"
            );
            assert!(found.len() == 1 && found[0].has_new_body && found[0].name == "g");
        }
    }

    #[test]
    fn a_string_is_mutated_only_if_nothing_else_can_be() {
        let table = [
            ("f('a')", vec!["`f('a~')`"]),
            ("f('a', True)", vec!["`f('a', False)`"]),
            ("f(a <= 9)", vec!["`f(a > 9)`", "`f(a <= 10)`"]),
            ("f(1.5)", vec![]),
        ];
        for (source, expected) in table {
            let whole = 0..source.len();
            let mutants = find_mutants("a.py", source, &[whole]);
            let lines: Vec<String> = mutants
                .iter()
                .map(|mutant| mutant.describe(source))
                .collect();
            assert_eq!(lines, expected);
        }
    }
}
