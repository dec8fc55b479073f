//! The project's linters must report nothing new.

use crate::checks::linters;
use crate::gate::Gate;
use crate::work::Rejection;
use crate::{Checkpoint, Result};

pub(crate) fn check(gate: &mut Gate) -> Result<Option<Rejection>> {
    let reason = linters::new_complaints(gate.checker, gate.diff.parent, gate.diff.candidate)?;
    Ok(reason.map(|reason| Rejection::new(Checkpoint::Build, reason)))
}
