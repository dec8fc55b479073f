//! The candidate must build, unless the build fails just as it did before, in files that the step leaves alone.

use crate::checks::build;
use crate::gate::Gate;
use crate::work::Rejection;
use crate::{Checkpoint, Result};

pub(crate) fn check(gate: &mut Gate) -> Result<Option<Rejection>> {
    let diff = &gate.diff;
    let Some(failure) = build::failure(gate.checker, diff.candidate)? else {
        return Ok(None);
    };
    let names_a_changed_file = diff.paths.iter().any(|path| failure.output.contains(path));
    if !names_a_changed_file
        && let Some(old_failure) = build::failure(gate.checker, diff.parent)?
        && old_failure.output == failure.output
    {
        return Ok(None);
    }
    Ok(Some(failure.rejection(Checkpoint::Build)))
}
