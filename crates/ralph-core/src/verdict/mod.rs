//! Decides which requirements are verified. The results of checks go in. Verdicts and the goals that are left come out.
//!
//! A requirement is verified by the user's own example or test, or by a second reading: checks that a fresh
//! conversation wrote from the intent, without sight of the code. The tests that the coder wrote never verify it.
//!
//! [`assess`] goes through these files, in this order:
//!
//! | File | Finds out |
//! |---|---|
//! | `agreement.rs` | Whether each check of a second reading passes |
//! | `sensitivity.rs` | Whether those checks would fail on wrong code |
//! | `evidence.rs` | All that is known of one requirement, with the user's checks from `users_checks.rs` |
//! | `rules.rs` | The verdict that follows from that evidence |
//! | `goals.rs` | What is still to do |

pub(crate) mod agreement;
mod attempts;
mod counts;
pub(crate) mod dispute;
mod disputed_input;
mod evidence;
pub(crate) mod generated_tests;
mod goals;
mod ledger;
mod new_packages;
mod notices;
pub(crate) mod pieces;
pub(crate) mod proposals;
pub(crate) mod readers_view;
pub(crate) mod reading;
mod regression;
mod rules;
pub(crate) mod sensitivity;
mod sentence_lists;
pub(crate) mod sentences;
mod step_result;
pub(crate) mod users_checks;

use std::collections::BTreeSet;

pub(crate) use attempts::Attempts;
pub(crate) use ledger::Ledger;
pub(crate) use step_result::StepResult;

use crate::checks::{self, Checker, Count};
use crate::gate::{self, Unguarded};
use crate::work::{Check, Criteria, Goal};
use crate::workspace::Snapshot;
use crate::{Notice, RequirementReport, Result};
use goals::Shortfalls;

/// Which checks of the second readings are run again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Rerun {
    /// Those that failed, and those whose requirement's code has changed since they last ran.
    WhatChanged,
    Everything,
}

/// How the run stands on its last commit.
pub(crate) struct Assessment {
    /// The verdict of each requirement, in the intent's order.
    pub reports: Vec<RequirementReport>,
    /// What is still to do, the most pressing first.
    pub goals: Vec<Goal>,
    /// The positions of the requirements whose work is there, and that only lack a second reading.
    pub awaiting_reading: Vec<usize>,
    pub examples: Count,
    /// The user's tests that passed neither before nor after the change, and so could not check it.
    pub unguarded: Unguarded,
    /// Changes that the user must be told of, such as a file that was removed.
    pub notices: Vec<Notice>,
    /// The tests that ran, with their counts.
    pub test_counts: Vec<String>,
}

/// Runs the checks on `head`, the run's last commit. The `flaky` tests are left out of the goals.
pub(crate) fn assess(
    checker: &mut Checker,
    criteria: &Criteria,
    ledger: &mut Ledger,
    head: &Snapshot,
    flaky: &BTreeSet<String>,
    rerun: Rerun,
) -> Result<Assessment> {
    let intent = &criteria.intent;
    let base = &criteria.base;
    checker.cache.keep_only(&[base.id(), head.id()]);
    checks::suites::slow::focus_on_change(checker, base, head);
    let unguarded = gate::unguarded(checker, base, head)?;
    let examples = Check::from_blocks(&intent.example_blocks);
    let failing_examples = checker.failing(head, &examples)?;

    run_readings(checker, criteria, ledger, head, rerun)?;
    let mut evidence = Vec::new();
    for index in 0..intent.requirements.len() {
        evidence.push(evidence::gather(checker, criteria, ledger, head, index)?);
    }
    let reports = rules::reports(intent, &evidence, ledger);

    let score = checks::score::run(checker, head)?.score();
    let mut regressions = regression::find(checker, criteria, head)?;
    regressions.retain(|check| !flaky.contains(&check.name()));
    let shortfalls = Shortfalls {
        regressions,
        stubs: goals::stubs_left(base, head),
        failing_examples: &failing_examples,
        score,
        target: criteria.target_score,
    };
    Ok(Assessment {
        goals: ledger.goals(intent, &reports, &evidence, &shortfalls),
        awaiting_reading: ledger.awaiting_reading(intent, &evidence),
        reports,
        examples: Count {
            passed: examples.len() - failing_examples.len(),
            total: examples.len(),
        },
        unguarded,
        notices: notices::find(checker, criteria, ledger, head)?,
        test_counts: counts::describe(checker, ledger, head)?,
    })
}

/// Runs each second reading on `head`, and stores its results in the ledger.
fn run_readings(
    checker: &mut Checker,
    criteria: &Criteria,
    ledger: &mut Ledger,
    head: &Snapshot,
    rerun: Rerun,
) -> Result<()> {
    let intent = &criteria.intent;
    ledger.forget_readings(|reading| reading.is_outdated(intent));
    for mut reading in ledger.readings_of_finished_work() {
        let parent = ledger.tree_before(&reading, &criteria.base)?;
        let own_code = pieces::changed_at(&parent, head, &ledger.places_of(&reading));
        let code = pieces::fingerprint_of(&own_code);
        if rerun == Rerun::Everything || reading.code != code || reading.disagrees() {
            agreement::run(checker, intent, head, &mut reading)?;
            reading.code = code;
        }
        let is_due = rerun == Rerun::Everything || reading.sensitivity.is_none();
        let agrees_on_some = reading
            .requirements
            .iter()
            .any(|key| reading.agrees_on(key));
        if is_due && agrees_on_some && !reading.is_outdated(intent) {
            sensitivity::measure(checker, criteria, ledger, head, &mut reading)?;
        }
        ledger.keep_reading(reading);
    }
    // A reading may have failed just now. If the intent has changed since it was written, the new text may override
    // it, so it is dropped and written again.
    ledger.forget_readings(|reading| reading.is_outdated(intent));
    Ok(())
}
