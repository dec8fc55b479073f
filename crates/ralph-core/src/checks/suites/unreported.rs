//! The project's tests that stand in its files, and of which the runner says nothing.

use std::cell::LazyCell;

use crate::checks::{Checker, NotPassing, WHOLE_SUITE, did_not_load};
use crate::code::results::{Case, Cases};
use crate::code::{is_result_of, test_cases};
use crate::text::{has_word, stem};
use crate::workspace::Snapshot;

/// A name that more files speak of is a common word.
const MOST_FILES: usize = 40;

/// A test case as its file has it.
struct Written<'a> {
    path: &'a str,
    title: String,
}

/// How well a result's name fits a test. A runner may add to a title, and may name no file.
#[derive(PartialEq, PartialOrd)]
struct Fit {
    ends_with_title: bool,
    names_the_file: bool,
    title_length: usize,
}

impl Fit {
    fn is_certain(&self) -> bool {
        self.ends_with_title && self.names_the_file
    }
}

impl<'a> Written<'a> {
    fn all_in(path: &'a str, source: &str) -> Vec<Self> {
        let titles = test_cases(path, source).into_iter();
        titles.map(|title| Self { path, title }).collect()
    }

    fn fit(&self, result: &str) -> Option<Fit> {
        result.contains(&self.title).then(|| Fit {
            ends_with_title: is_result_of(result, &self.title),
            names_the_file: has_word(result, stem(self.path)),
            title_length: self.title.len(),
        })
    }

    /// So the result of `test_ab` does not stand for `test_a`.
    fn fits_best(&self, result: &str, all: &[Self]) -> bool {
        let own = self.fit(result);
        own.is_some() && all.iter().all(|other| other.fit(result) <= own)
    }
}

impl Checker {
    /// The tests in the user's files that speak of `names`, and of which the runner says nothing.
    /// A test that is only defined if a variable is set, or whose group is skipped, has no result.
    pub(crate) fn unreported(
        &self,
        base: &Snapshot,
        cases: &Cases,
        names: &[&str],
    ) -> Vec<NotPassing> {
        let results = || cases.keys();
        let has_names = !cases.is_empty() && !results().any(|name| name.ends_with(WHOLE_SUITE));
        if names.is_empty() || !has_names || self.is_slow() {
            return Vec::new();
        }
        let suites = self.toolchain.suites(base);
        let files = suites.iter().flat_map(|(suite, _)| suite.files(base));
        let texts = Vec::from_iter(files.filter_map(|path| Some((path, base.text(path)?))));
        let all_tests = LazyCell::new(|| {
            let of_files = texts.iter().map(|(path, text)| Written::all_in(path, text));
            Vec::from_iter(of_files.flatten())
        });
        let is_reported = |test: &Written| {
            results().any(|name| test.fit(name).is_some_and(|fit| fit.is_certain()))
                || results().any(|name| test.fits_best(name, &all_tests))
        };
        let speaking = texts
            .iter()
            .filter(|(_, text)| names.iter().any(|name| has_word(text, name)));
        let mut tests = Vec::new();
        for (path, source) in speaking.take(MOST_FILES) {
            let stands_for_it = |(name, case): (&String, &Case)| {
                *case != Case::Passed && did_not_load(name) && has_word(name, stem(path))
            };
            if cases.iter().any(stands_for_it) {
                continue;
            }
            for test in Written::all_in(path, source) {
                let title = &test.title;
                if is_reported_as_written(title, source) && !is_reported(&test) {
                    tests.push(NotPassing {
                        name: format!("{path}::{title}"),
                        is_skipped: true,
                        error: "the runner gave no result for it".to_owned(),
                        lack: self.variable_read_by(path, source, Some(title)),
                    });
                }
            }
        }
        tests
    }
}

/// Not so for a title that is computed or escaped, for a helper that is named like a test, and for Go's `TestMain`.
fn is_reported_as_written(title: &str, source: &str) -> bool {
    !title.contains(['$', '%', '\\', '#', '\n'])
        && title != "TestMain"
        && source.matches(&format!("{title}(")).count() < 2
        && !source.contains(&format!("({title})"))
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
        let tests = tests.map(|(path, title)| Written {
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
}
