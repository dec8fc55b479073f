//! Lists the test cases of a file.

use std::ops::Range;

use crate::code::source::outline::{self, Item, flatten};

/// One test function, or one call such as `it('adds', ...)`. Its ranges are bytes of the source.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct TestCase {
    /// The name by which a runner reports it: `test_adds`, or `adds`.
    pub name: String,
    /// Its outline name, qualified by its classes or groups: `Sums.test_adds`, or `describe sums.it adds`.
    pub full_name: String,
    /// The whole case, with the comments above it.
    pub range: Range<usize>,
    /// The case with its attributes and decorators, but without the comments above it.
    pub code: Range<usize>,
    pub body: Option<Range<usize>>,
}

/// The test cases of a file, in their order.
pub(crate) fn list_test_cases(path: &str, source: &str) -> Vec<TestCase> {
    cases_in_outline(&outline::file_items(path, source), source)
}

/// [`list_test_cases`] for a caller that has the outline already.
pub(super) fn cases_in_outline(items: &[Item], source: &str) -> Vec<TestCase> {
    let mut cases = Vec::new();
    for (full_name, item) in flatten(items) {
        if item.is_test_case(source) {
            cases.push(TestCase {
                name: item.case_name().to_owned(),
                full_name,
                range: item.range.clone(),
                code: item.code_start..item.range.end,
                body: item.body.clone(),
            });
        }
    }
    cases
}

/// The names of a file's test cases.
pub(crate) fn test_case_names(path: &str, source: &str) -> Vec<String> {
    list_test_cases(path, source)
        .into_iter()
        .map(|case| case.name)
        .collect()
}

/// `source` without the test cases whose names `is_removed` accepts. A class or group left empty is removed too.
pub(crate) fn without_cases(path: &str, source: &str, is_removed: &dyn Fn(&str) -> bool) -> String {
    let items = outline::file_items(path, source);
    let is_removed_case = |item: &Item| item.is_test_case(source) && is_removed(item.case_name());
    let mut ranges = Vec::new();
    for (_, item) in flatten(&items) {
        let is_emptied = !item.members.is_empty() && item.members.iter().all(is_removed_case);
        if is_removed_case(item) || is_emptied {
            let end_of_previous_code = source[..item.range.start].trim_end().len();
            ranges.push(end_of_previous_code..item.range.end);
        }
    }
    ranges.dedup_by(|inner, outer| outer.contains(&inner.start));
    let mut text = source.to_owned();
    for range in ranges.into_iter().rev() {
        text.replace_range(range, "");
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_case_has_its_runners_name_its_full_name_and_its_code() {
        let table = [
            (
                "test_a.py",
                "class T:\n  def helper(): pass\n  # Why.\n  @slow\n  def test_a(): pass\n",
                ["test_a", "T.test_a", "  @slow\n  def test_a(): pass"],
            ),
            (
                "a.test.js",
                "describe('sums', () => {\nit('adds up', () => {});\n});\n",
                [
                    "adds up",
                    "describe sums.it adds up",
                    "it('adds up', () => {});",
                ],
            ),
            (
                "lib.rs",
                "fn f() {}\nmod tests {\n#[test]\nfn adds() {}\n}\n",
                ["adds", "tests.adds", "#[test]\nfn adds() {}"],
            ),
        ];
        for (path, source, expected) in table {
            let cases = list_test_cases(path, source);
            let found: Vec<[&str; 3]> = cases
                .iter()
                .map(|case| {
                    [
                        case.name.as_str(),
                        &case.full_name,
                        &source[case.code.clone()],
                    ]
                })
                .collect();
            assert_eq!(found, [expected]);
        }
    }

    #[test]
    fn a_class_goes_with_its_last_case() {
        let source = "import a\nclass T:\n  def test_a(): pass\n  def test_b(): pass\n";
        let table = [
            (vec!["test_a"], "import a\nclass T:\n  def test_b(): pass\n"),
            (vec!["test_a", "test_b"], "import a\n"),
            (vec!["test_c"], source),
        ];
        for (names, expected) in table {
            assert_eq!(
                without_cases("test_a.py", source, &|name| names.contains(&name)),
                expected
            );
        }
    }
}
