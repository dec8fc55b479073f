//! Finds the two values that a failed assertion has compared, in what a test runner printed.

use crate::text::regex;

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct ComparedValues<'a> {
    pub expected: &'a str,
    pub actual: &'a str,
}

/// `None` unless it is certain which value the test expects. `assertion` is the code that failed.
pub(crate) fn find_compared_values<'a>(
    failure: &'a str,
    assertion: &str,
) -> Option<ComparedValues<'a>> {
    let assertion = without_style(assertion);
    // Many runners print the two sides without saying which is which. The side that the test spells out is expected.
    for (left, right) in sides_in(failure) {
        if is_last_operand(&without_style(right), &assertion) {
            return Some(ComparedValues {
                expected: right,
                actual: left,
            });
        }
        if is_first_operand(&without_style(left), &assertion) {
            return Some(ComparedValues {
                expected: left,
                actual: right,
            });
        }
    }
    Some(ComparedValues {
        expected: labelled_value(failure, &["expected"])?,
        actual: labelled_value(failure, &["received", "actual", "got"])?,
    })
}

/// Each way to read a line of `failure` as the left and the right side of a comparison.
fn sides_in(failure: &str) -> Vec<(&str, &str)> {
    let comparison = regex!(
        r"^\s*(?:(?:E\s+)?(?:AssertionError: )?assert |AssertionError: (?:\w+ differ: )?)?(.*)$"
    );
    let mut pairs = Vec::new();
    // The traceback quotes the assertion before the error, and the quote has no values.
    for line in failure.lines().rev().filter(|line| !line.starts_with('>')) {
        let Some(sides) = comparison.captures(line).and_then(|found| found.get(1)) else {
            continue;
        };
        let sides = sides.as_str();
        let is_an_error = line.trim_start().starts_with(['E', 'A']);
        for operator in regex!(" (!==|!=|==) ").find_iter(sides) {
            if is_an_error || operator.as_str() == " !== " {
                pairs.push((&sides[..operator.start()], &sides[operator.end()..]));
            }
        }
    }
    pairs.extend(labelled_value(failure, &["left"]).zip(labelled_value(failure, &["right"])));
    pairs
}

/// The value on the first line such as `Expected: 3` or `Expected string: "a"`.
fn labelled_value<'a>(failure: &'a str, labels: &[&str]) -> Option<&'a str> {
    failure.lines().find_map(|line| {
        let (label, value) = line.trim().split_once(':')?;
        let label = label.trim_end_matches(" string").to_lowercase();
        let value = value.trim();
        // In a TAP report, a bar says that the value follows on the next lines.
        let is_whole = !value.is_empty() && !value.starts_with('|');
        (labels.contains(&label.as_str()) && is_whole).then_some(value)
    })
}

fn is_last_operand(value: &str, assertion: &str) -> bool {
    let assertion = assertion.trim_end_matches(';');
    assertion.ends_with(&format!(",{value})")) || assertion.ends_with(&format!("=={value}"))
}

fn is_first_operand(value: &str, assertion: &str) -> bool {
    let arguments = assertion.split_once('(').unwrap_or_default().1;
    arguments.starts_with(&format!("{value},")) && !assertion.contains("==")
        || assertion.starts_with(&format!("assert{value}=="))
}

/// A runner prints a value with its own spaces and quotes.
fn without_style(code: &str) -> String {
    code.replace(char::is_whitespace, "").replace('\'', "\"")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_expected_value_is_named_only_where_that_is_certain() {
        // The assertion, what the runner printed, and the expected and the actual value.
        let table = [
            (
                "self.assertEqual(f(2), 7)",
                "AssertionError: 6 != 7",
                Some(("7", "6")),
            ),
            (
                "self.assertEqual(7, f(2))",
                "AssertionError: 7 != 6",
                Some(("7", "6")),
            ),
            (
                "self.assertEqual(f(2), 4)",
                "AssertionError: 2 != 4",
                Some(("4", "2")),
            ),
            (
                "self.assertEqual(f(), [1,2])",
                "AssertionError: Lists differ: [1] != [1, 2]",
                Some(("[1, 2]", "[1]")),
            ),
            (
                "assert f(2) == \"a\"",
                ">   assert f(2) == \"a\"\nE   AssertionError: assert 'b' == 'a'",
                Some(("'a'", "'b'")),
            ),
            ("assert 7 == f(2)", "E   assert 7 == 6", Some(("7", "6"))),
            ("assert f(2, 3) == want", "E   assert 2 == 6", None),
            (
                "assert f(2) == 7",
                "    assert f(2) == 7\nAssertionError",
                None,
            ),
            (
                "assert.strictEqual(f(2), 7);",
                "    6 !== 7",
                Some(("7", "6")),
            ),
            (
                "assert_eq!(f(2), 7);",
                "  left: 6\n right: 7",
                Some(("7", "6")),
            ),
            (
                "expect(f(2)).toBe(n);",
                "Expected: 7\nReceived: 6",
                Some(("7", "6")),
            ),
            (
                "assert.deepEqual(f(), x);",
                "expected: |-\n a\nactual: |-\n b",
                None,
            ),
            (
                "self.assertEqual(len(f()), n + 1)",
                "AssertionError: 1 != 3",
                None,
            ),
            (
                "self.assertTrue(f())",
                "AssertionError: False is not true",
                None,
            ),
        ];
        for (assertion, failure, expected) in table {
            let found = find_compared_values(failure, assertion);
            let found = found.map(|values| (values.expected, values.actual));
            assert_eq!(found, expected, "{assertion}");
        }
    }
}
