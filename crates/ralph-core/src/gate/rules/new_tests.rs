//! The tests that the candidate adds or changes must not fail.
//! A test that is skipped, or that no runner collects, causes no rejection. It does not count as evidence either.

use crate::checks::{CheckResult, is_load_failure};
use crate::code::results::TestOutcome;
use crate::code::toolchain::Toolchain;
use crate::code::{self, is_result_of};
use crate::gate::unreliable_tests::{Retrial, Ruling};
use crate::gate::{Diff, Gate, old_tests};
use crate::work::{Check, Rejection};
use crate::{Checkpoint, Result};

/// The new and changed test cases of one file. If there are no titles, the file is a script of assertions.
struct NewTests {
    path: String,
    titles: Vec<String>,
}

impl NewTests {
    /// Only files that one of the project's suites runs are looked at.
    fn find_all(diff: &Diff, toolchain: &Toolchain) -> Vec<Self> {
        let mut found = Vec::new();
        for file in diff
            .files()
            .filter(|file| toolchain.runs_tests_in(file.path))
        {
            let path = file.path;
            let old_cases = old_tests::cases(path, &file.before);
            let mut cases = old_tests::cases(path, &file.after);
            let is_script = cases.is_empty()
                && code::suites::holds_tests(path)
                && code::syntax::has_assertion(path, &file.after);
            cases.retain(|case| old_cases.iter().all(|old| old.code != case.code));
            if is_script || !cases.is_empty() {
                found.push(Self {
                    path: path.to_owned(),
                    titles: cases.into_iter().map(|case| case.title).collect(),
                });
            }
        }
        found
    }

    fn to_check(&self) -> Check {
        Check::TestFile(self.path.clone(), self.titles.clone())
    }

    /// The names of the failures in `result` that are of these tests, and that the parent's suite did not have.
    fn new_failures(&self, result: &CheckResult, parent_suite: &CheckResult) -> Vec<String> {
        let mut names: Vec<String> = result.names_of(TestOutcome::Failed).cloned().collect();
        names.retain(|name| parent_suite.cases.get(name) != Some(&TestOutcome::Failed));
        names.retain(|name| {
            self.titles.is_empty()
                || is_load_failure(name)
                || self.titles.iter().any(|title| is_result_of(name, title))
        });
        names
    }

    /// A check of just the cases that `failures` name. A file that does not load fails all its cases.
    fn failing_part(&self, failures: &[String]) -> Check {
        let mut titles = self.titles.clone();
        titles.retain(|title| is_among(failures, title));
        if titles.is_empty() {
            return self.to_check();
        }
        Check::TestFile(self.path.clone(), titles)
    }
}

fn is_among(result_names: &[String], title: &str) -> bool {
    result_names.iter().any(|name| is_result_of(name, title))
}

pub(crate) fn check(gate: &mut Gate) -> Result<Option<Rejection>> {
    for tests in NewTests::find_all(&gate.diff, &gate.checker.toolchain) {
        let check = tests.to_check();
        let result = gate.checker.run(gate.diff.candidate, &check)?;
        let parent_suite = gate.checker.suite(gate.diff.parent)?;
        let failures = tests.new_failures(&result, &parent_suite);
        let are_old_tests = failures.iter().all(|name| parent_suite.has_passed(name));
        if !are_old_tests || is_any_broken(gate, &check, &failures)? {
            return Ok(Some(Rejection {
                own_failing_tests: Some(tests.failing_part(&failures)),
                ..result.rejection(Checkpoint::Acceptance)
            }));
        }
        gate.unreliable_tests.extend(failures);
    }
    Ok(None)
}

/// An unreliable test that never passes is left to `broken_tests`, which shows how it fails in the whole suite.
fn is_any_broken(gate: &mut Gate, check: &Check, failures: &[String]) -> Result<bool> {
    let mut retrial = Retrial::new(gate.diff.candidate, check);
    for name in failures {
        if retrial.rule_on(gate, &Check::SuiteTest(name.clone()))? == Ruling::Broken {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The new and changed tests that pass on their own.
pub(crate) fn passing(gate: &mut Gate) -> Result<Vec<Check>> {
    let candidate = gate.diff.candidate;
    let mut passing = Vec::new();
    for mut tests in NewTests::find_all(&gate.diff, &gate.checker.toolchain) {
        let is_script = tests.titles.is_empty();
        tests
            .titles
            .retain(|title| !is_among(&gate.unreliable_tests, title));
        if tests.titles.is_empty() && !is_script {
            continue;
        }
        let check = tests.to_check();
        if gate.checker.run(candidate, &check)?.passed {
            passing.push(check);
            continue;
        }
        for case in check.split_into_cases() {
            if gate.checker.run(candidate, &case)?.passed {
                passing.push(case);
            }
        }
    }
    Ok(passing)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn new_tests(titles: &[&str]) -> NewTests {
        NewTests {
            path: "test_m.py".to_owned(),
            titles: titles.iter().map(ToString::to_string).collect(),
        }
    }

    fn with_failure(name: &str) -> CheckResult {
        CheckResult {
            cases: [(name.to_owned(), TestOutcome::Failed)].into(),
            ..CheckResult::default()
        }
    }

    #[test]
    fn only_a_new_failure_of_a_new_test_counts() {
        let table = [
            ("test_m::test_new", true),
            ("test_m", true),
            ("test_m::test_untouched", false),
            ("test_m::test_failed_before", false),
        ];
        let tests = new_tests(&["test_new", "test_failed_before"]);
        let parent_suite = with_failure("test_m::test_failed_before");
        for (name, counts) in table {
            let failures = tests.new_failures(&with_failure(name), &parent_suite);
            assert_eq!(!failures.is_empty(), counts, "{name}");
        }
    }

    #[test]
    fn a_file_that_does_not_load_fails_all_its_new_tests() {
        let tests = new_tests(&["test_a", "test_b"]);
        assert_eq!(
            tests.failing_part(&["test_m::test_b".to_owned()]),
            new_tests(&["test_b"]).to_check()
        );
        assert_eq!(tests.failing_part(&["test_m".to_owned()]), tests.to_check());
    }
}
