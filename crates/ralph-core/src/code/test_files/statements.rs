//! Takes one test case apart into its statements, to remove an assertion or to show the case's input.

use std::collections::BTreeSet;
use std::ops::Range;

use tree_sitter::Node;

use crate::code::source::outline::{self, flatten};
use crate::code::source::syntax::{Parsed, blanked, find_marks, without_comments};
use crate::text::{has_word, identifiers};

struct Statement {
    range: Range<usize>,
    has_assertion: bool,
}

impl Statement {
    /// `lines` has line numbers, counted from 1.
    fn is_on_any_line(&self, source: &str, lines: &[usize]) -> bool {
        let first = source[..self.range.start].matches('\n').count() + 1;
        let last = first + source[self.range.clone()].matches('\n').count();
        lines.iter().any(|line| (first..=last).contains(line))
    }
}

/// The statements in the body of the test called `case`.
fn statements_of(path: &str, source: &str, case: &str) -> Option<Vec<Statement>> {
    let items = outline::file_items(path, source);
    let (_, item) = flatten(&items)
        .into_iter()
        .find(|(_, item)| item.case_name() == case)?;
    let parsed = Parsed::from_file(path, source)?;
    let block = find_block(&parsed, item.body.clone()?)?;
    let assertions = find_marks(path, source, &["assertion"]);
    let code = without_comments(path, source);
    let mut statements = Vec::new();
    for node in block.named_children(&mut block.walk()) {
        let range = node.byte_range();
        let is_a_comment = code[range.clone()].trim().is_empty();
        if !is_a_comment {
            let has_assertion = assertions
                .iter()
                .any(|assertion| range.contains(&assertion.start));
            statements.push(Statement {
                range,
                has_assertion,
            });
        }
    }
    Some(statements)
}

/// The node whose children are the statements of `body`.
fn find_block<'tree>(parsed: &'tree Parsed, body: Range<usize>) -> Option<Node<'tree>> {
    let mut block = parsed
        .root()
        .named_descendant_for_byte_range(body.start, body.end)?;
    // A body of one statement has the same range as that statement.
    while let Some(parent) = block.parent()
        && parent.byte_range() == body
    {
        block = parent;
    }
    // Go's grammar has one more level inside a block.
    match block.named_child(0) {
        Some(child) if child.kind() == "statement_list" => Some(child),
        _ => Some(block),
    }
}

/// Blanks the assertion of `case` that is on one of `lines`, and returns the new source.
/// `None` if there is no such assertion, or if the case has no other.
pub(crate) fn without_assertion(
    path: &str,
    source: &str,
    case: &str,
    lines: &[usize],
) -> Option<String> {
    let mut assertions = statements_of(path, source, case)?;
    assertions.retain(|statement| statement.has_assertion);
    if assertions.len() < 2 {
        return None;
    }
    let assertion = assertions
        .into_iter()
        .find(|assertion| assertion.is_on_any_line(source, lines))?;
    Some(blanked(source, [assertion.range]))
}

/// The assertion of `case` that is on one of `lines`.
pub(crate) fn assertion_on<'a>(
    path: &str,
    source: &'a str,
    case: &str,
    lines: &[usize],
) -> Option<&'a str> {
    let mut statements = statements_of(path, source, case)?.into_iter();
    let found = statements.find(|it| it.has_assertion && it.is_on_any_line(source, lines))?;
    Some(&source[found.range])
}

/// The code by which `case` calls any of `names`, without the results that it expects.
/// If the case failed on one of `failing_lines`, the code ends there.
pub(crate) fn input_of(
    path: &str,
    source: &str,
    case: &str,
    failing_lines: &[usize],
    names: &[String],
) -> Option<String> {
    let mut statements = statements_of(path, source, case)?;
    let failing = statements
        .iter()
        .position(|statement| statement.is_on_any_line(source, failing_lines));
    if let Some(position) = failing {
        statements.truncate(position + 1);
    }
    let mut kept: Vec<String> = Vec::new();
    let mut used_names = BTreeSet::new();
    // Going backwards shows which variables the input needs. The others may hold the expected result.
    for (position, statement) in statements.iter().enumerate().rev() {
        let text = &source[statement.range.clone()];
        let calls = calls_of(text, names);
        let part = if statement.has_assertion {
            let has_passed = failing.is_some_and(|failing| position < failing);
            if has_passed {
                continue;
            }
            calls.join("\n")
        } else {
            let sets_unused_name =
                assigned_name(text).is_some_and(|name| !used_names.contains(name));
            if sets_unused_name && calls.is_empty() {
                continue;
            }
            text.to_owned()
        };
        used_names.extend(identifiers(&part).map(str::to_owned));
        kept.insert(0, part);
    }
    let input = kept.join("\n").trim().to_owned();
    if input.is_empty() { None } else { Some(input) }
}

/// The variable that a statement such as `let wanted = 3` sets.
fn assigned_name(statement: &str) -> Option<&str> {
    let (target, _) = statement.split_once('=')?;
    if target.contains(['(', '[', '.']) {
        return None;
    }
    identifiers(target).last()
}

/// Each outermost call in `text` of one of `names`, with the object that it is called on.
fn calls_of<'a>(text: &'a str, names: &[String]) -> Vec<&'a str> {
    let mut calls = Vec::new();
    let mut end_of_last_call = 0;
    for (open, _) in text.match_indices('(') {
        let start = text[..open].trim_end_matches(is_part_of_a_path).len();
        let callee = &text[start..open];
        if start >= end_of_last_call && names.iter().any(|name| has_word(callee, name)) {
            end_of_last_call = open + length_of_brackets(&text[open..]);
            calls.push(&text[start..end_of_last_call]);
        }
    }
    calls
}

/// A path is a name such as `shop.total` or `Cart::new`.
fn is_part_of_a_path(letter: char) -> bool {
    letter.is_alphanumeric() || "_.:".contains(letter)
}

/// The length of `text` up to the `)` that closes its first `(`, or its whole length if none does.
fn length_of_brackets(text: &str) -> usize {
    let mut depth = 0;
    for (at, letter) in text.char_indices() {
        match letter {
            '(' => depth += 1,
            ')' if depth == 1 => return at + 1,
            ')' => depth -= 1,
            _ => {}
        }
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_input_of_a_case_holds_no_answer() {
        let names = ["f".to_owned()];
        let table = [
            (
                "test_a.py",
                "test_a",
                "def test_a():\n    assert f(-5) == 15\n",
                2,
                "f(-5)",
            ),
            (
                "test_a.py",
                "test_a",
                "def test_a():\n    assert f(1) == 3\n    assert m.f((2)) == 6\n    assert f(3) == 9\n",
                3,
                "m.f((2))",
            ),
            (
                "test_a.py",
                "test_a",
                "def test_a():\n    xs = [1]\n    wanted = 7\n    got = f(xs)\n    assert got == wanted\n",
                5,
                "xs = [1]\ngot = f(xs)",
            ),
            (
                "a.test.js",
                "a",
                "test('a', () => {\n  expect(f(1)).toBe(3);\n});\n",
                2,
                "f(1)",
            ),
            (
                "a_test.go",
                "TestA",
                "package a\nfunc TestA(t *testing.T) {\n\twant := 3\n\tif got := f(1); got != want {\n\t\tt.Error(got)\n\t}\n}\n",
                5,
                "f(1)",
            ),
        ];
        for (path, case, source, line, expected) in table {
            assert_eq!(
                input_of(path, source, case, &[line], &names).as_deref(),
                Some(expected)
            );
        }
    }

    #[test]
    fn one_assertion_goes_and_the_others_stay() {
        let source = "def test_a():\n    assert f(1) == 3\n    assert f(2) == 6\n";
        let rest = without_assertion("test_a.py", source, "test_a", &[2]).unwrap();
        assert!(!rest.contains("f(1)") && rest.lines().nth(2) == Some("    assert f(2) == 6"));
        assert_eq!(without_assertion("test_a.py", &rest, "test_a", &[3]), None);
    }
}
