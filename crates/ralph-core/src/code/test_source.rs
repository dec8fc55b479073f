//! The source of a file of tests: its cases, their comments, and the parts of a case.

use std::collections::BTreeSet;
use std::ops::Range;

use super::outline::{self, Item, flatten};
use super::syntax::{Parsed, blanked, marked, without_comments};
use super::{new_syntax_error, test_cases, without_cases};
use crate::text::{called_names, has_word, identifiers};

/// What may have to close a file that was cut off inside a group of cases.
const CLOSERS: [&str; 4] = ["", "});\n", "}\n", "end\n"];

pub(crate) struct TestCase {
    pub name: String,
    pub range: Range<usize>,
    /// Those in it, right above it, and right above its class or group.
    pub comments: Vec<String>,
    /// It asserts or calls something.
    pub does_something: bool,
}

/// `source` with all cases blanked but the one of this `name`. Blanks keep the line numbers.
pub(crate) fn with_one_case(path: &str, source: &str, name: Option<&str>) -> String {
    let others = cases(path, source)
        .into_iter()
        .filter(|case| Some(case.name.as_str()) != name);
    blanked(source, others.map(|case| case.range))
}

pub(crate) fn cases(path: &str, source: &str) -> Vec<TestCase> {
    let items = outline::of_file(path, source);
    let all = flatten(&items);
    let code = without_comments(path, source);
    let assertions = marked(path, source, &["assertion"]);
    let comments = marked(path, source, &["comment"]);
    let mut cases = Vec::new();
    for (_, item) in all.iter().filter(|(_, item)| item.is_test_case(source)) {
        let is_its = |comment: &&Range<usize>| {
            let at = code_of_comment(&code, comment);
            let owner = all.iter().rfind(|(_, owner)| owner.range.contains(&at));
            owner.is_some_and(|(_, owner)| owner.range.contains(&item.code_start))
        };
        let body = item.body.clone().unwrap_or_default();
        cases.push(TestCase {
            name: item.case_name().to_owned(),
            range: item.range.clone(),
            comments: comments
                .iter()
                .filter(is_its)
                .map(|comment| source[comment.clone()].to_owned())
                .collect(),
            does_something: assertions
                .iter()
                .any(|assertion| body.contains(&assertion.start))
                || called_names(&code[body]).next().is_some(),
        });
    }
    cases
}

/// Where the code is that a comment speaks of: before it on its line, or else after it.
fn code_of_comment(code: &str, comment: &Range<usize>) -> usize {
    let line_start = code[..comment.start].rfind('\n').map_or(0, |at| at + 1);
    let first = code[line_start..].find(|letter: char| !letter.is_whitespace());
    first.map_or(code.len(), |offset| line_start + offset)
}

/// `source` with a number behind the name of each case, counting from `first`. No two cases then share a name.
pub(crate) fn numbered(path: &str, source: &str, first: usize) -> String {
    let items = outline::of_file(path, source);
    let mut found = flatten(&items);
    found.retain(|(_, item)| item.is_test_case(source));
    let mut text = source.to_owned();
    for (position, (_, item)) in found.iter().enumerate().rev() {
        if let Some(end) = end_of_name(item, source) {
            text.insert_str(end, &format!("_{}", first + position));
        }
    }
    text
}

fn end_of_name(case: &Item, source: &str) -> Option<usize> {
    let head = &source[case.code_start..case.body.as_ref()?.start];
    let name = case.case_name();
    let is_whole =
        |at: &usize| head[at + name.len()..].starts_with(['(', '\'', '"', '`', '\n', ' ']);
    let mut places = head.rmatch_indices(name).map(|(at, _)| at);
    Some(case.code_start + places.find(is_whole)? + name.len())
}

/// What is whole of a file that was cut off. `None` if no case is.
pub(crate) fn whole_cases(path: &str, cut: &str) -> Option<String> {
    let indent = |line: &str| line.len() - line.trim_start().len();
    for (end, _) in cut.rmatch_indices('\n') {
        let (start, rest) = cut.split_at(end + 1);
        let mut closed = CLOSERS.iter().map(|closer| format!("{start}{closer}"));
        let Some(text) = closed.find(|text| new_syntax_error(path, "", text).is_none()) else {
            continue;
        };
        let last = cases(path, &text).pop()?;
        let own_indent = text[last.range.clone()].lines().next().map_or(0, indent);
        let next_line = rest.lines().find(|line| !line.trim().is_empty());
        let has_ended = match next_line {
            Some(line) => indent(line) <= own_indent,
            None => {
                last.range.end < start.trim_end().len() || start.trim_end().ends_with(['}', ';'])
            }
        };
        if has_ended && last.range.end <= start.len() {
            return Some(text);
        }
        let without = without_cases(path, &text, &|name| name == last.name);
        return (!test_cases(path, &without).is_empty()).then_some(without);
    }
    None
}

/// The statements of a case, and whether each asserts something.
fn statements(path: &str, source: &str, case: &str) -> Option<Vec<(Range<usize>, bool)>> {
    let items = outline::of_file(path, source);
    let (_, item) = flatten(&items)
        .into_iter()
        .find(|(_, item)| item.case_name() == case)?;
    let body = item.body.clone()?;
    let parsed = Parsed::of_file(path, source)?;
    let mut block = parsed
        .tree
        .root_node()
        .named_descendant_for_byte_range(body.start, body.end)?;
    // A body of one statement has the same range as that statement.
    while let Some(parent) = block.parent().filter(|parent| parent.byte_range() == body) {
        block = parent;
    }
    if let Some(list) = block
        .named_child(0)
        .filter(|child| child.kind() == "statement_list")
    {
        block = list;
    }
    let assertions = marked(path, source, &["assertion"]);
    let code = without_comments(path, source);
    let mut found = Vec::new();
    for statement in block.named_children(&mut block.walk()) {
        let range = statement.byte_range();
        if !code[range.clone()].trim().is_empty() {
            let asserts = assertions
                .iter()
                .any(|assertion| range.contains(&assertion.start));
            found.push((range, asserts));
        }
    }
    Some(found)
}

fn holds_line(source: &str, range: &Range<usize>, line: usize) -> bool {
    let line_of = |at: usize| source[..at].matches('\n').count() + 1;
    (line_of(range.start)..=line_of(range.end)).contains(&line)
}

/// `source` without the assertion of `case` that stands on one of `lines`. `None` unless the case has another.
/// The other lines keep their numbers.
pub(crate) fn without_assertion(
    path: &str,
    source: &str,
    case: &str,
    lines: &[usize],
) -> Option<String> {
    let mut assertions = statements(path, source, case)?;
    assertions.retain(|(_, asserts)| *asserts);
    let (range, _) = assertions
        .iter()
        .find(|(range, _)| lines.iter().any(|line| holds_line(source, range, *line)))?;
    (assertions.len() > 1).then(|| super::syntax::blanked(source, [range.clone()]))
}

/// What `case` does to the code of `names` as far as its first assertion on `lines`, without what it expects.
pub(crate) fn input_of(
    path: &str,
    source: &str,
    case: &str,
    lines: &[usize],
    names: &[String],
) -> Option<String> {
    let mut all = statements(path, source, case)?;
    let failing = all
        .iter()
        .position(|(range, _)| lines.iter().any(|line| holds_line(source, range, *line)));
    all.truncate(failing.map_or(all.len(), |at| at + 1));
    let last = all.len().checked_sub(1)?;
    let mut kept: Vec<String> = Vec::new();
    let mut used = BTreeSet::new();
    for (position, (range, asserts)) in all.iter().enumerate().rev() {
        let text = &source[range.clone()];
        let calls = calls_of(text, names);
        let part = match (asserts, assigned_name(text)) {
            (true, _) if position == last || failing.is_none() => calls.join("\n"),
            (true, _) => continue,
            (false, Some(name)) if calls.is_empty() && !used.contains(name) => continue,
            (false, _) => text.to_owned(),
        };
        used.extend(identifiers(&part).map(str::to_owned));
        kept.insert(0, part);
    }
    let input = kept.join("\n");
    Some(input.trim().to_owned()).filter(|input| !input.is_empty())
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
    let mut taken_to = 0;
    for (open, _) in text.match_indices('(') {
        let is_in_a_path = |letter: char| letter.is_alphanumeric() || "_.:".contains(letter);
        let start = text[..open].trim_end_matches(is_in_a_path).len();
        if start < taken_to || !names.iter().any(|name| has_word(&text[start..open], name)) {
            continue;
        }
        let mut depth = 0;
        let close = text[open..].find(|letter| {
            depth += i32::from(letter == '(') - i32::from(letter == ')');
            depth == 0
        });
        taken_to = close.map_or(text.len(), |close| open + close + 1);
        calls.push(&text[start..taken_to]);
    }
    calls
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const PYTHON: &str = "class T:\n    # one\n    def test_a(self):\n        assert f(1) == 1  # two\n\n    # three\n    def test_a(self):\n        pass\n# four\n";
    const GROUP: &str = "describe('f', () => {\n  it('a', () => {\n    assert(f(1));\n  });\n  it('b', () => {\n    assert(f(2));\n  });\n});\n";

    #[test]
    fn a_comment_belongs_to_the_case_that_it_stands_in_or_above() {
        let found = cases("test_a.py", &numbered("test_a.py", PYTHON, 1));
        let summary: Vec<_> = found
            .iter()
            .map(|case| {
                (
                    case.name.as_str(),
                    case.comments.concat(),
                    case.does_something,
                )
            })
            .collect();
        assert_eq!(
            summary,
            [
                ("test_a_1", "# one# two".to_owned(), true),
                ("test_a_2", "# three".to_owned(), false)
            ]
        );
        assert_eq!(
            test_cases("a.test.js", &numbered("a.test.js", GROUP, 4)),
            ["a_4", "b_5"]
        );
    }

    #[test]
    fn a_cut_file_keeps_its_whole_cases() {
        let python =
            "def test_a():\n    assert f(1)\n\ndef test_b():\n    assert f(2)\n    assert f(3)\n";
        let table: [(&str, &str, &str, &[&str]); 6] = [
            ("test_a.py", python, "f(3", &["test_a"]),
            ("test_a.py", python, "def test_b(", &["test_a"]),
            ("test_a.py", python, "f(1", &[]),
            ("a.test.js", GROUP, "f(2", &["a"]),
            ("a.test.js", GROUP, "f(2));\n", &["a"]),
            ("a.test.js", GROUP, "f(2));\n  });\n", &["a", "b"]),
        ];
        for (path, whole, last_words, expected) in table {
            let end = whole.find(last_words).unwrap() + last_words.len();
            let kept = whole_cases(path, &whole[..end]).unwrap_or_default();
            assert_eq!(test_cases(path, &kept), expected, "{last_words}");
        }
    }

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

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, ..crate::seeded(33) })]

        #[test]
        fn whatever_is_kept_of_a_cut_file_parses_and_has_no_part_of_a_case(end in 0..GROUP.len()) {
            if let Some(kept) = whole_cases("a.test.js", &GROUP[..end]) {
                prop_assert_eq!(new_syntax_error("a.test.js", "", &kept), None);
                for case in cases("a.test.js", &kept) {
                    prop_assert!(GROUP.contains(&kept[case.range]));
                }
            }
        }
    }
}
