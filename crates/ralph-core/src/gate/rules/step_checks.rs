//! The checks that the step was to mend must pass.

use crate::checks::examples;
use crate::code::is_result_of;
use crate::gate::{Gate, old_tests};
use crate::work::{Check, Rejection};
use crate::{Checkpoint, Result};

pub(crate) fn check(gate: &mut Gate) -> Result<Option<Rejection>> {
    let candidate = gate.diff.candidate;
    let base = &gate.criteria.base;
    let with_users_tests = old_tests::as_written(candidate, base)?;
    examples::run_in_parallel(gate.checker, candidate, &gate.step.checks)?;
    let mut first_failure = None;
    let mut gained = Vec::new();
    let mut outdated = Vec::new();
    for check in &gate.step.checks {
        let mut tree = candidate;
        let mut was_broken_by_the_run = false;
        if let Check::SuiteTest(name) = check {
            // With a slow suite, a commit can break a test unnoticed. That test may be out of date.
            was_broken_by_the_run = gate.checker.run(base, check)?.passed;
            // Any other test runs as the user wrote it, whatever was added to its file.
            let counts_as_rewritten = gate.changed_tests.iter().any(|test| {
                is_result_of(name, &test.title)
                    && (was_broken_by_the_run || test.may_change_under(&gate.criteria.intent))
            });
            if !counts_as_rewritten {
                tree = &with_users_tests;
            }
        }
        let result = gate.checker.run(tree, check)?;
        if result.passed {
            gained.push(check.clone());
            continue;
        }
        first_failure.get_or_insert((check, result));
        if was_broken_by_the_run {
            outdated.push(check.name());
        }
    }
    Ok(first_failure.map(|(check, result)| Rejection {
        outranked_example: check.outranked_command(&gate.criteria.intent),
        passing_checks: gained,
        outdated_tests: outdated,
        ..result.rejection(Checkpoint::Acceptance)
    }))
}
