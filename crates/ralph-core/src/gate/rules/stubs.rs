//! A step whose goal is to fill stubs must fill at least one.

use crate::gate::Gate;
use crate::work::{GoalKind, Rejection};
use crate::{Checkpoint, Result, code};

pub(crate) fn check(gate: &mut Gate) -> Result<Option<Rejection>> {
    if let GoalKind::Stubs(path, names) = &gate.step.goal.kind
        && let Some(first) = names.first()
        && let Some(source) = gate.diff.candidate.text(path)
    {
        let remaining = code::unfinished_functions(path, &source);
        if names.iter().all(|name| remaining.contains(name)) {
            let reason = format!("`{first}` is still a stub. Write its real body.");
            return Ok(Some(Rejection::new(Checkpoint::Acceptance, reason)));
        }
    }
    Ok(None)
}
