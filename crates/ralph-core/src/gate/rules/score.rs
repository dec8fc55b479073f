//! If the run has a scorer, the score must not fall.

use crate::checks::score;
use crate::gate::Gate;
use crate::work::Rejection;
use crate::{Checkpoint, Result};

pub(crate) fn check(gate: &mut Gate) -> Result<Option<Rejection>> {
    let Some(before) = score::run(gate.checker, gate.diff.parent)?.score() else {
        return Ok(None);
    };
    let result = score::run(gate.checker, gate.diff.candidate)?;
    if result.score().is_some_and(|after| after >= before) {
        return Ok(None);
    }
    let reason = format!(
        "The change lowered the score from {before}. {}",
        result.failure
    );
    Ok(Some(Rejection::new(Checkpoint::Regression, reason)))
}
