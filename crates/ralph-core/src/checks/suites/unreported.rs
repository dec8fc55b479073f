//! Finds tests that are defined in the project's files, but for which the runner gives no result.
//! That happens to a test that is defined only if a variable is set, or whose group is skipped.

use std::cell::LazyCell;

use super::not_passing::withheld_variable_of_case;
use super::slow;
use crate::checks::{Checker, NotPassing, WHOLE_SUITE, did_not_load};
use crate::code::results::{Outcomes, TestOutcome};
use crate::code::{is_result_of, test_case_names};
use crate::text::{has_word, stem};
use crate::workspace::Snapshot;

/// A name that appears in more test files than this is treated as a common word.
const MAX_FILES: usize = 40;

/// A test case as its file has it.
struct WrittenTest<'a> {
    path: &'a str,
    title: String,
}

/// How well a result's name fits a test. A runner may add to a title, and may name no file.
/// The first field counts most.
#[derive(PartialEq, PartialOrd)]
struct Fit {
    ends_with_title: bool,
    names_the_file: bool,
    title_length: usize,
}

impl<'a> WrittenTest<'a> {
    fn all_in(path: &'a str, source: &str) -> Vec<Self> {
        let titles = test_case_names(path, source).into_iter();
        titles.map(|title| Self { path, title }).collect()
    }

    fn fit(&self, result: &str) -> Option<Fit> {
        result.contains(&self.title).then(|| Fit {
            ends_with_title: is_result_of(result, &self.title),
            names_the_file: has_word(result, stem(self.path)),
            title_length: self.title.len(),
        })
    }

    fn fits_exactly(&self, result: &str) -> bool {
        self.fit(result)
            .is_some_and(|fit| fit.ends_with_title && fit.names_the_file)
    }

    /// The result of `test_ab` fits `test_a` too, but it fits `test_ab` better.
    fn fits_best(&self, result: &str, all_tests: &[Self]) -> bool {
        let fit = self.fit(result);
        fit.is_some() && all_tests.iter().all(|other| other.fit(result) <= fit)
    }
}

/// The tests without a result in `cases`, in those files of `base` that use one of `names`.
pub(crate) fn list(
    checker: &Checker,
    base: &Snapshot,
    cases: &Outcomes,
    names: &[&str],
) -> Vec<NotPassing> {
    let has_every_result = !cases.is_empty()
        && !cases.keys().any(|name| name.ends_with(WHOLE_SUITE))
        && !slow::is_slow(checker);
    if names.is_empty() || !has_every_result {
        return Vec::new();
    }
    let suites = checker.toolchain.suites_with_commands(base);
    let paths = suites.iter().flat_map(|(suite, _)| suite.files(base));
    let files = Vec::from_iter(paths.filter_map(|path| Some((path, base.text(path)?))));
    // Parsing every test file is slow, and seldom needed.
    let all_tests = LazyCell::new(|| {
        let tests = files
            .iter()
            .flat_map(|(path, source)| WrittenTest::all_in(path, source));
        Vec::from_iter(tests)
    });
    let related_files = files
        .iter()
        .filter(|(_, source)| names.iter().any(|name| has_word(source, name)));
    let mut unreported = Vec::new();
    for (path, source) in related_files.take(MAX_FILES) {
        if has_failed_to_load(path, cases) {
            continue;
        }
        for test in WrittenTest::all_in(path, source) {
            let title = &test.title;
            let is_unreported = should_have_a_result(title, source)
                && !cases.keys().any(|result| test.fits_exactly(result))
                && !cases
                    .keys()
                    .any(|result| test.fits_best(result, &all_tests));
            if is_unreported {
                unreported.push(NotPassing {
                    name: format!("{path}::{title}"),
                    is_skipped: true,
                    error: "the runner gave no result for it".to_owned(),
                    lack: withheld_variable_of_case(&checker.executor, path, source, Some(title)),
                });
            }
        }
    }
    unreported
}

/// A file that fails to load has one result for all its tests.
fn has_failed_to_load(path: &str, cases: &Outcomes) -> bool {
    cases.iter().any(|(name, case)| {
        *case != TestOutcome::Passed && did_not_load(name) && has_word(name, stem(path))
    })
}

/// Whether a runner would report a test under this very title.
fn should_have_a_result(title: &str, source: &str) -> bool {
    let is_computed_or_escaped = title.contains(['$', '%', '\\', '#', '\n']);
    let is_called = source.matches(&format!("{title}(")).count() >= 2;
    let is_passed_on = source.contains(&format!("({title})"));
    // Go's `TestMain` runs the tests, and is not a test itself.
    !is_computed_or_escaped && !is_called && !is_passed_on && title != "TestMain"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_stands_only_for_the_test_that_it_fits_best() {
        let tests = [
            ("test_one.py", "test_a"),
            ("test_one.py", "test_ab"),
            ("test_two.py", "test_a"),
            ("cart.test.js", "adds"),
            ("cart.test.js", "adds two items"),
            ("cart.test.js", "two items"),
        ];
        let tests = tests.map(|(path, title)| WrittenTest {
            path,
            title: title.to_owned(),
        });
        let table = [
            ("test_one::test_a", 0),
            ("test_one::test_a[1-2]", 0),
            ("test_one.Cases::test_a_0_empty", 0),
            ("test_one::test_ab", 1),
            ("test_one.Cases::test_ab_0_empty", 1),
            ("test_two::test_a", 2),
            ("Basket adds", 3),
            ("Basket adds two items", 4),
        ];
        for (result, expected) in table {
            let fitting = (0..tests.len()).filter(|at| tests[*at].fits_best(result, &tests));
            assert_eq!(Vec::from_iter(fitting), [expected], "{result}");
        }
    }

    #[test]
    fn a_helper_or_a_computed_title_needs_no_result() {
        let table = [
            ("test_a", "def test_a(): pass", true),
            ("test_a", "def test_a(): pass\ntest_a()", false),
            ("adds %i", "", false),
            ("TestMain", "", false),
        ];
        for (title, source, expected) in table {
            assert_eq!(should_have_a_result(title, source), expected, "{title}");
        }
    }
}
