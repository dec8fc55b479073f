//! Finds the tests and earlier examples that the run's branch has broken.

use crate::Result;
use crate::checks::{Checker, is_load_failure};
use crate::code::results::TestOutcome;
use crate::gate::{Diff, Renames, renamed_example};
use crate::work::{Check, Criteria};
use crate::workspace::Snapshot;

/// What passed when the run began and fails on `head`. The gate rejects such a change, but a person may commit one.
pub(super) fn find(
    checker: &mut Checker,
    criteria: &Criteria,
    head: &Snapshot,
) -> Result<Vec<Check>> {
    let base = &criteria.base;
    let before = checker.suite(base)?;
    let mut checks = Vec::new();
    for (name, case) in &checker.suite(head)?.cases {
        let passed_before = match before.cases.get(name) {
            Some(case) => *case == TestOutcome::Passed,
            // A file that no longer loads is reported under a new name.
            None => before.passed && is_load_failure(name),
        };
        if *case == TestOutcome::Failed && passed_before {
            checks.push(Check::SuiteTest(name.clone()));
        }
    }
    for check in checker.failing(head, &criteria.inherited_examples)? {
        let renames = Renames::in_diff(&Diff::new(base, head), &criteria.intent);
        let renamed = renamed_example(&check, &renames);
        if checker.run(base, &check)?.passed && !checker.run(head, &renamed)?.passed {
            checks.push(renamed);
        }
    }
    Ok(checks)
}
