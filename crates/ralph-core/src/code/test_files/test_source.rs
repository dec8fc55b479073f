//! Works on a file of tests that the model wrote: reads the comments of its cases, renames them, and keeps some.

use std::ops::Range;

use super::cases::{TestCase, cases_in_outline, list_test_cases, without_cases};
pub(crate) use super::statements::{assertion_on, input_of, without_assertion};
use crate::code::source::new_syntax_error;
use crate::code::source::outline::{self, Item, flatten};
use crate::code::source::syntax::{blanked, find_marks, without_comments};
use crate::text::called_names;

/// What may be needed to close a file that was cut off inside a group of cases.
const CLOSERS: [&str; 4] = ["", "});\n", "}\n", "end\n"];

/// A test case with what its comments and its body say.
pub(crate) struct CommentedCase {
    pub name: String,
    pub range: Range<usize>,
    /// The comments in the case, right above it, and right above its class or group.
    pub comments: Vec<String>,
    /// Whether the case asserts or calls anything.
    pub does_something: bool,
}

/// The cases of [`list_test_cases`], with their comments. This costs several more passes over the file.
pub(crate) fn commented_cases(path: &str, source: &str) -> Vec<CommentedCase> {
    let items = outline::file_items(path, source);
    let code = without_comments(path, source);
    let assertions = find_marks(path, source, &["assertion"]);
    let comments = comments_with_owners(path, source, &items, &code);
    let mut commented = Vec::new();
    for case in cases_in_outline(&items, source) {
        let own_comments = comments
            .iter()
            .filter(|comment| comment.owner.contains(&case.code.start));
        let body = case.body.unwrap_or_default();
        let has_assertion = assertions
            .iter()
            .any(|assertion| body.contains(&assertion.start));
        commented.push(CommentedCase {
            name: case.name,
            range: case.range,
            comments: own_comments
                .map(|comment| comment.text.to_owned())
                .collect(),
            does_something: has_assertion || called_names(&code[body]).next().is_some(),
        });
    }
    commented
}

struct Comment<'a> {
    text: &'a str,
    /// The range of the innermost item that the comment is about.
    owner: Range<usize>,
}

/// `code` is `source` with its comments blanked.
fn comments_with_owners<'a>(
    path: &str,
    source: &'a str,
    items: &[Item],
    code: &str,
) -> Vec<Comment<'a>> {
    let all_items = flatten(items);
    let mut comments = Vec::new();
    for range in find_marks(path, source, &["comment"]) {
        let subject = start_of_commented_code(code, &range);
        if let Some((_, owner)) = all_items
            .iter()
            .rfind(|(_, item)| item.range.contains(&subject))
        {
            comments.push(Comment {
                text: &source[range],
                owner: owner.range.clone(),
            });
        }
    }
    comments
}

/// A comment is about the code before it on its line. If there is none, it is about the code that follows.
fn start_of_commented_code(code: &str, comment: &Range<usize>) -> usize {
    let line_start = code[..comment.start].rfind('\n').map_or(0, |at| at + 1);
    code.len() - code[line_start..].trim_start().len()
}

/// `source` with every case blanked but the one called `name`. Line numbers stay as they are.
pub(crate) fn with_one_case(path: &str, source: &str, name: Option<&str>) -> String {
    let mut others = list_test_cases(path, source);
    others.retain(|case| Some(case.name.as_str()) != name);
    blanked(source, others.into_iter().map(|case| case.range))
}

/// `source` with a number appended to the name of each case, counting from `first`. No two cases then share a name.
pub(crate) fn with_numbered_cases(path: &str, source: &str, first: usize) -> String {
    let mut text = source.to_owned();
    for (position, case) in list_test_cases(path, source).iter().enumerate().rev() {
        if let Some(end) = end_of_name(case, source) {
            text.insert_str(end, &format!("_{}", first + position));
        }
    }
    text
}

fn end_of_name(case: &TestCase, source: &str) -> Option<usize> {
    let head = &source[case.code.start..case.body.as_ref()?.start];
    let mut ends = head
        .rmatch_indices(&case.name)
        .map(|(at, name)| at + name.len());
    let end = ends.find(|end| head[*end..].starts_with(['(', '\'', '"', '`', '\n', ' ']))?;
    Some(case.code.start + end)
}

/// Makes a valid file out of the complete cases in a text that was cut off. `None` if no case is complete.
pub(crate) fn keep_complete_cases(path: &str, cut_text: &str) -> Option<String> {
    for (line_end, _) in cut_text.rmatch_indices('\n') {
        let (kept, dropped) = cut_text.split_at(line_end + 1);
        let Some(text) = close_file(path, kept) else {
            continue;
        };
        let last = list_test_cases(path, &text).pop()?;
        if is_complete(&last, kept, dropped) {
            return Some(text);
        }
        let rest = without_cases(path, &text, &|name| name == last.name);
        if list_test_cases(path, &rest).is_empty() {
            return None;
        }
        return Some(rest);
    }
    None
}

/// `start` with the closer that makes it parse, if there is one.
fn close_file(path: &str, start: &str) -> Option<String> {
    CLOSERS
        .iter()
        .map(|closer| format!("{start}{closer}"))
        .find(|text| new_syntax_error(path, "", text).is_none())
}

/// Whether `case` ended within the text `kept`, and does not go on in the text `dropped` that followed.
fn is_complete(case: &TestCase, kept: &str, dropped: &str) -> bool {
    // Otherwise the added closer is what ends the case.
    let Some(case_text) = kept.get(case.range.clone()) else {
        return false;
    };
    match dropped.lines().find(|line| !line.trim().is_empty()) {
        Some(next_line) => indent(next_line) <= case_text.lines().next().map_or(0, indent),
        None => {
            let kept = kept.trim_end();
            case.range.end < kept.len() || kept.ends_with(['}', ';'])
        }
    }
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

#[cfg(test)]
mod tests {
    use crate::code::test_case_names;
    use proptest::prelude::*;

    use super::*;

    const PYTHON: &str = "class T:\n    # one\n    def test_a(self):\n        assert f(1) == 1  # two\n\n    # three\n    def test_a(self):\n        pass\n# four\n";
    const GROUP: &str = "describe('f', () => {\n  it('a', () => {\n    assert(f(1));\n  });\n  it('b', () => {\n    assert(f(2));\n  });\n});\n";

    #[test]
    fn a_comment_belongs_to_the_case_that_it_stands_in_or_above() {
        let found = commented_cases("test_a.py", &with_numbered_cases("test_a.py", PYTHON, 1));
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
            test_case_names("a.test.js", &with_numbered_cases("a.test.js", GROUP, 4)),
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
            let kept = keep_complete_cases(path, &whole[..end]).unwrap_or_default();
            assert_eq!(test_case_names(path, &kept), expected, "{last_words}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, ..crate::seeded(33) })]

        #[test]
        fn whatever_is_kept_of_a_cut_file_parses_and_has_no_part_of_a_case(end in 0..GROUP.len()) {
            if let Some(kept) = keep_complete_cases("a.test.js", &GROUP[..end]) {
                prop_assert_eq!(new_syntax_error("a.test.js", "", &kept), None);
                for case in commented_cases("a.test.js", &kept) {
                    prop_assert!(GROUP.contains(&kept[case.range]));
                }
            }
        }
    }

    #[test]
    fn one_case_stays_on_its_own_lines() {
        let text = with_one_case("a.test.js", GROUP, Some("b"));
        assert_eq!(test_case_names("a.test.js", &text), ["b"]);
        assert_eq!(text.find("it('b'"), GROUP.find("it('b'"));
    }
}
