//! Shared by the rules of the `regression` checkpoint: turns checks that no longer pass into a rejection.

use super::Gate;
use super::unreliable_tests::{Retrial, Ruling};
use crate::work::{Check, Rejection};
use crate::{Checkpoint, Result};

/// A check that passed on the parent, and does not pass on the candidate.
pub(super) struct Regression {
    pub check: Check,
    /// The check ran and failed, so another run might pass. That is not so for one that vanished or was skipped.
    pub may_be_chance: bool,
    /// Written for the model.
    pub reason: String,
    pub output: String,
}

/// Rejects the candidate for the first of `regressions` that is not excused.
pub(super) fn reject(gate: &mut Gate, regressions: &[Regression]) -> Result<Option<Rejection>> {
    let mut remaining = regressions;
    while let [first, rest @ ..] = remaining
        && is_excused(gate, first)?
    {
        remaining = rest;
    }
    let Some(first) = remaining.first() else {
        return Ok(None);
    };
    let mut rejection = Rejection::new(Checkpoint::Regression, &first.reason);
    rejection.output = first.output.clone();
    rejection.outranked_example = first.check.outranked_command(&gate.criteria.intent);
    if rejection.outranked_example.is_some() {
        return Ok(Some(rejection));
    }
    let suspects = &mut gate.test_history.suspects;
    if suspects.contains(&first.check) {
        // If the same test rejects a second candidate, the test itself may be out of date.
        rejection.outdated_tests = remaining.iter().map(|one| one.check.name()).collect();
    } else if first.may_be_chance {
        suspects.push(first.check.clone());
    }
    Ok(Some(rejection))
}

fn is_excused(gate: &mut Gate, regression: &Regression) -> Result<bool> {
    if !regression.may_be_chance {
        return Ok(false);
    }
    let check = &regression.check;
    let ruling = Retrial::new(gate.diff.candidate, check).rule_on(gate, check)?;
    Ok(ruling == Ruling::Excused)
}
