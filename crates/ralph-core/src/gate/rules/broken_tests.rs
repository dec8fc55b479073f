//! Each test of the suite that passed on the parent must still run and pass.

use std::collections::BTreeSet;

use crate::Result;
use crate::checks::{CheckResult, WHOLE_SUITE, is_load_failure};
use crate::code::results::TestOutcome;
use crate::code::{is_result_of, is_test};
use crate::gate::old_tests::{ChangedTest, TestChange};
use crate::gate::regression::{self, Regression};
use crate::gate::{Gate, Renames};
use crate::text::regex;
use crate::work::{Check, Rejection};

pub(crate) fn check(gate: &mut Gate) -> Result<Option<Rejection>> {
    let before = gate.checker.suite(gate.diff.parent)?;
    let after = gate.checker.suite(gate.diff.candidate)?;
    let comparison = Comparison {
        before: &before,
        after: &after,
        flaky: &gate.test_history.flaky,
        changed_tests: &gate.changed_tests,
        renames: &gate.renames,
        changes_test_files: gate.diff.paths.iter().any(|path| is_test(path)),
        finishes_intent: gate.step.is_whole_intent && gate.step.finishes_goal,
    };
    let regressions = comparison.regressions();
    regression::reject(gate, &regressions)
}

/// The suite's results on the parent and on the candidate.
struct Comparison<'a> {
    before: &'a CheckResult,
    after: &'a CheckResult,
    flaky: &'a BTreeSet<String>,
    /// An earlier rule has allowed each of these changes.
    changed_tests: &'a [ChangedTest],
    renames: &'a Renames,
    changes_test_files: bool,
    /// No later step is to come that could mend a test which this one makes run.
    finishes_intent: bool,
}

impl Comparison<'_> {
    fn regressions(&self) -> Vec<Regression> {
        let mut found = Vec::new();
        for (name, case) in &self.before.cases {
            // A flaky test must be able to pass, even if it happened to fail on the parent.
            if *case != TestOutcome::Passed && !self.flaky.contains(name) {
                continue;
            }
            match self.after.cases.get(name) {
                Some(TestOutcome::Passed) => {}
                Some(TestOutcome::Failed) => found.push(Regression {
                    may_be_chance: true,
                    ..self.regression(name, "passed before the change, and now fails")
                }),
                Some(TestOutcome::Skipped) => found.push(self.regression(name, "is now skipped")),
                None if self.may_vanish(name) => {}
                None => found.push(self.regression(name, "no longer runs")),
            }
        }
        for name in self.after.names_of(TestOutcome::Failed) {
            // An old test that runs for the first time and fails is not the candidate's fault.
            let is_its_fault =
                self.changes_test_files || self.before.passed && is_load_failure(name);
            if !self.before.cases.contains_key(name) && is_its_fault {
                found.push(self.regression(name, "fails"));
            }
            // Such as a test that is marked as expected to fail, and whose fault is now mended.
            if self.finishes_intent && self.before.cases.get(name) == Some(&TestOutcome::Skipped) {
                found.push(Regression {
                    may_be_chance: true,
                    ..self.regression(
                        name,
                        "was skipped or expected to fail, and now fails the suite",
                    )
                });
            }
        }
        found
    }

    fn regression(&self, name: &str, what_happened: &str) -> Regression {
        Regression {
            check: Check::SuiteTest(name.to_owned()),
            may_be_chance: false,
            reason: format!(
                "The test {name} {what_happened}.\n{}",
                self.after.error_of(name)
            ),
            output: self.after.output.clone(),
        }
    }

    /// Whether the result called `name` may be missing on the candidate.
    fn may_vanish(&self, name: &str) -> bool {
        let has_gained_names =
            name.ends_with(WHOLE_SUITE) && self.after.passed && !self.after.cases.is_empty();
        match self.changed_tests.iter().find(|test| test.has_result(name)) {
            Some(test) if test.change != TestChange::Moved => true,
            moved_test => has_gained_names || self.passes_under_a_new_name(name, moved_test),
        }
    }

    fn passes_under_a_new_name(&self, old_name: &str, moved_test: Option<&ChangedTest>) -> bool {
        let old_name = without_row_numbers(&self.renames.blanked(old_name));
        let title = moved_test.map(|test| self.renames.blanked(&test.title));
        let passing = self.after.names_of(TestOutcome::Passed);
        let mut new_names = passing
            .filter(|name| !self.before.cases.contains_key(*name))
            .map(|name| self.renames.blanked(name));
        new_names.any(|name| {
            without_row_numbers(&name) == old_name
                || title
                    .as_ref()
                    .is_some_and(|title| is_result_of(&name, title))
        })
    }
}

/// A runner may number the rows of a parametrized test, as in `test[row0-a]`. A new row then renames the later ones.
/// A row may also be named after an object's address, which differs in each run.
fn without_row_numbers(name: &str) -> String {
    let Some((test, row)) = name.split_once('[') else {
        return name.to_owned();
    };
    let row = regex!(r"0x[[:xdigit:]]+|\d").replace_all(row, "");
    format!("{test}[{row}")
}

#[cfg(test)]
mod tests {
    use super::*;
    use TestOutcome::{Failed, Passed, Skipped};

    fn suite((name, case): (&str, TestOutcome)) -> CheckResult {
        CheckResult {
            passed: case != Failed,
            cases: [(name.to_owned(), case)].into(),
            ..CheckResult::default()
        }
    }

    #[test]
    fn a_test_that_passed_must_pass_under_its_own_or_its_new_name() {
        let table = [
            (("m::a", Passed), ("m::a", Passed), false),
            (("m::a", Passed), ("m::a", Failed), true),
            (("m::a", Passed), ("m::a", Skipped), true),
            (("m::a", Passed), ("m::b", Passed), true),
            (("m::a", Failed), ("m::a", Failed), false),
            (("m::a", Skipped), ("m::a", Failed), true),
            (("m::flaky", Failed), ("m::flaky", Failed), true),
            (("m::a[row0]", Passed), ("m::a[row1]", Passed), false),
            (
                ("m::a[at 0x7fe5]", Passed),
                ("m::a[at 0x7ab1]", Passed),
                false,
            ),
            (
                ("m::a[at 0x7fe5]", Passed),
                ("m::a[at 0x7ab1]", Failed),
                true,
            ),
            (("m::half", Passed), ("m::halve", Passed), false),
            ((WHOLE_SUITE, Passed), ("m::a", Passed), false),
            (("test_m", Failed), ("test_m::a", Failed), false),
            (("m::a", Skipped), ("test_m", Failed), true),
        ];
        let renames = Renames {
            old: vec!["half".into()],
            new: vec!["halve".into()],
        };
        for (before, after, is_regression) in table {
            let comparison = Comparison {
                before: &suite(before),
                after: &suite(after),
                flaky: &["m::flaky".to_owned()].into(),
                changed_tests: &[],
                renames: &renames,
                changes_test_files: false,
                finishes_intent: true,
            };
            let found = comparison.regressions();
            assert_eq!(!found.is_empty(), is_regression, "{before:?}, {after:?}");
        }
    }
}
