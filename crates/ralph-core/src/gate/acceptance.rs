//! The `acceptance` checkpoint: the step's own checks pass, and so do the tests that came with it.

use super::{Diff, Gate, old_tests};
use crate::checks::Ran;
use crate::checks::is_load_failure;
use crate::code::results::Case;
use crate::code::toolchain::Toolchain;
use crate::code::{self, is_result_of};
use crate::work::{Aim, Check, Rejection};
use crate::{Checkpoint, Result};

/// The test cases that are new or changed, in files that one of the project's suites runs.
fn tests_in(diff: &Diff, toolchain: &Toolchain) -> Vec<Check> {
    let mut checks = Vec::new();
    for (path, before, after) in diff.texts().filter(|(path, ..)| toolchain.runs(path)) {
        let old = old_tests::cases(path, &before);
        let mut cases = old_tests::cases(path, &after);
        if cases.is_empty()
            && code::suites::holds_tests(path)
            && code::syntax::asserts(path, &after)
        {
            checks.push(Check::Test(path.to_owned(), Vec::new()));
        }
        cases.retain(|case| old.iter().all(|known| known.code != case.code));
        if !cases.is_empty() {
            checks.push(Check::Test(
                path.to_owned(),
                cases.into_iter().map(|case| case.title).collect(),
            ));
        }
    }
    checks
}

/// The cases of `test` that `results` are of. A file that does not load fails them all.
fn failing_part(test: &Check, results: &[String]) -> Option<Check> {
    let Check::Test(path, names) = test else {
        return None;
    };
    let mut failing = names.clone();
    failing.retain(|name| results.iter().any(|result| is_result_of(result, name)));
    if failing.is_empty() {
        return Some(test.clone());
    }
    Some(Check::Test(path.clone(), failing))
}

impl Gate<'_> {
    pub(super) fn acceptance(&mut self) -> Result<Option<Rejection>> {
        if let Some(reason) = self.stub_left() {
            return Ok(Some(Rejection::new(Checkpoint::Acceptance, reason)));
        }
        let candidate = self.diff.candidate;
        // The user's own tests are run as the user wrote them, whatever was added to their files.
        let as_written = old_tests::as_written(candidate, &self.standard.base)?;
        self.checker.run_ahead(candidate, &self.step.checks)?;
        let mut gained = Vec::new();
        let mut failed = None;
        let mut outdated = Vec::new();
        for check in &self.step.checks {
            // A slow suite shows only after the commit that a test is out of date.
            let was_broken = self.passed_at_the_start(check)?;
            let is_pinned =
                matches!(check, Check::Case(name) if !self.may_change_result(name, was_broken));
            let ran = self
                .checker
                .run(if is_pinned { &as_written } else { candidate }, check)?;
            if ran.passed {
                gained.push(check.clone());
            } else {
                failed.get_or_insert(ran);
                outdated.extend(was_broken.then(|| check.name()));
            }
        }
        match failed {
            Some(ran) => Ok(Some(Rejection {
                gained,
                outdated,
                ..ran.rejection(Checkpoint::Acceptance)
            })),
            None => self.failing_new_test(),
        }
    }

    fn passed_at_the_start(&mut self, check: &Check) -> Result<bool> {
        Ok(matches!(check, Check::Case(_)) && self.checker.run(&self.standard.base, check)?.passed)
    }

    /// A test that the run broke counts as it was rewritten. One that the user left failing must be under "May change".
    fn may_change_result(&self, result: &str, was_broken: bool) -> bool {
        let is_listed = |test: &&super::ChangedTest| {
            self.standard
                .intent
                .lets_test_change(&test.path, &test.name, &test.title)
        };
        self.changed_tests
            .iter()
            .filter(|test| was_broken || is_listed(test))
            .any(|test| is_result_of(result, &test.title))
    }

    /// A step that is to fill stubs must fill at least one.
    fn stub_left(&self) -> Option<String> {
        let Aim::Stubs(path, names) = &self.step.goal.aim else {
            return None;
        };
        let left = code::stubs(path, &self.diff.candidate.text(path)?);
        let reason = format!("`{}` is still a stub. Write its real body.", names.first()?);
        names
            .iter()
            .all(|name| left.contains(name))
            .then_some(reason)
    }

    /// A test that is skipped here, or that no runner collects, fails nothing. It is no evidence either.
    fn failing_new_test(&mut self) -> Result<Option<Rejection>> {
        for check in tests_in(&self.diff, &self.checker.toolchain) {
            let Check::Test(_, names) = &check else {
                continue;
            };
            let ran = self.checker.run(self.diff.candidate, &check)?;
            let before = self.checker.suite(self.diff.parent)?;
            let is_own = |result: &str| {
                let is_old_failure = before.cases.get(result) == Some(&Case::Failed);
                let is_named = names.iter().any(|name| is_result_of(result, name));
                !is_old_failure && (is_named || names.is_empty() || is_load_failure(result))
            };
            let failed = ran.cases.iter().filter(|(_, case)| **case == Case::Failed);
            let failed: Vec<String> = failed
                .map(|(result, _)| result.clone())
                .filter(|result| is_own(result))
                .collect();
            if !failed.is_empty() && !self.need_the_suite(&check, &failed)? {
                return Ok(Some(Rejection {
                    own_failing_tests: failing_part(&check, &failed),
                    ..ran.rejection(Checkpoint::Acceptance)
                }));
            }
            self.dependent_tests.extend(failed);
        }
        Ok(None)
    }

    /// Whether each of `results` passes in the parent's suite, and fails there when `check` runs alone.
    fn need_the_suite(&mut self, check: &Check, results: &[String]) -> Result<bool> {
        let are_all = |ran: &Ran, case| {
            results
                .iter()
                .all(|name| ran.cases.get(name) == Some(&case))
        };
        let parent = self.diff.parent;
        Ok(are_all(&*self.checker.suite(parent)?, Case::Passed)
            && are_all(&self.checker.run_again(parent, check)?, Case::Failed))
    }

    pub(super) fn passing_new_tests(&mut self) -> Result<Vec<Check>> {
        let candidate = self.diff.candidate;
        let mut passing = Vec::new();
        for mut check in tests_in(&self.diff, &self.checker.toolchain) {
            if let Check::Test(_, names) = &mut check
                && !names.is_empty()
            {
                let dependent = &self.dependent_tests;
                names.retain(|name| !dependent.iter().any(|result| is_result_of(result, name)));
                if names.is_empty() {
                    continue;
                }
            }
            let passes = self.checker.run(candidate, &check)?.passed;
            for part in if passes {
                vec![check]
            } else {
                check.one_by_one()
            } {
                if self.checker.run(candidate, &part)?.passed {
                    passing.push(part);
                }
            }
        }
        Ok(passing)
    }
}
