//! Reruns a non-flaky check that an earlier candidate failed, so that this candidate cannot pass it by luck.

use crate::gate::Gate;
use crate::gate::unreliable_tests::{QUICK_MILLIS, fails_on_rerun};
use crate::work::Rejection;
use crate::{Checkpoint, Result};

pub(crate) fn check(gate: &mut Gate) -> Result<Option<Rejection>> {
    let candidate = gate.diff.candidate;
    if gate.checker.suite(candidate)?.millis <= QUICK_MILLIS {
        for check in &gate.test_history.suspects {
            if !gate.test_history.is_unreliable(check)
                && gate.checker.run(candidate, check)?.passed
                && fails_on_rerun(gate.checker, candidate, check)?
            {
                let name = check.name();
                let reason =
                    format!("{name} was steady before the change, and now fails at times.");
                return Ok(Some(Rejection::new(Checkpoint::Regression, reason)));
            }
        }
    }
    gate.test_history.suspects.clear();
    Ok(None)
}
