//! Each example that passed on the parent must still pass. So must each generated test that the suite may not run.

use crate::Result;
use crate::checks::examples;
use crate::gate::regression::{self, Regression};
use crate::gate::{Gate, example_choice, renamed_example};
use crate::state::GeneratedTest;
use crate::work::{Check, Rejection};

pub(crate) fn check(gate: &mut Gate) -> Result<Option<Rejection>> {
    let mut checks = Check::from_blocks(&gate.criteria.intent.example_blocks);
    checks.extend(gate.criteria.inherited_examples.iter().cloned());
    carry_unaffected_results(gate, &checks)?;
    checks.extend(generated_tests_outside_the_suite(gate));
    let checks = passing_on_parent(gate, checks)?;

    examples::run_in_parallel(gate.checker, gate.diff.candidate, &checks)?;
    let mut regressions = Vec::new();
    for check in checks {
        let result = gate.checker.run(gate.diff.candidate, &check)?;
        if !result.passed && really_passes_on_parent(gate, &check)? {
            let failure = &result.failure;
            regressions.push(Regression {
                check,
                may_be_chance: true,
                reason: format!("This passed before the change, and now fails:\n{failure}"),
                output: result.output.clone(),
            });
        }
    }
    regression::reject(gate, &regressions)
}

/// An example that the change cannot affect keeps its result from the parent, and does not run.
fn carry_unaffected_results(gate: &mut Gate, examples: &[Check]) -> Result<()> {
    let diff = &gate.diff;
    let failing = gate.checker.failing(diff.parent, examples)?;
    if let Some(must_run) = example_choice::examples_to_run(diff, examples, &failing) {
        let cache = &mut gate.checker.cache;
        cache.carry(diff.parent, diff.candidate, examples, &must_run);
    }
    Ok(())
}

/// A runner that Ralph knows runs the generated tests with the suite. The user's own command may not.
fn generated_tests_outside_the_suite(gate: &Gate) -> Vec<Check> {
    let runner = gate.checker.toolchain.main_suite.as_ref();
    if !runner.is_some_and(|runner| runner.is_custom) {
        return Vec::new();
    }
    let unchanged = gate.generated.iter().filter(|test| {
        let mut changed_tests = gate.changed_tests.iter();
        !changed_tests.any(|changed| test.holds(&changed.path, &changed.title))
    });
    unchanged.map(GeneratedTest::check).collect()
}

/// An inherited example (from an earlier, merged intent) is returned with the candidate's rename applied.
fn passing_on_parent(gate: &mut Gate, checks: Vec<Check>) -> Result<Vec<Check>> {
    let mut passing = Vec::new();
    for check in checks {
        if !gate.checker.run(gate.diff.parent, &check)?.passed {
            continue;
        }
        if gate.criteria.inherited_examples.contains(&check) {
            passing.push(renamed_example(&check, &gate.renames));
        } else {
            passing.push(check);
        }
    }
    Ok(passing)
}

/// An earlier commit may have broken an example whose result was carried. This candidate is not to blame then.
fn really_passes_on_parent(gate: &mut Gate, check: &Check) -> Result<bool> {
    let parent = gate.diff.parent;
    let cache = &mut gate.checker.cache;
    let was_carried = cache.forget_carried(parent, std::slice::from_ref(check));
    Ok(!was_carried || gate.checker.run(parent, check)?.passed)
}
