//! A web page that the change affects must load without new errors.

use crate::checks::browser;
use crate::gate::Gate;
use crate::work::Rejection;
use crate::{Checkpoint, Result};

pub(crate) fn check(gate: &mut Gate) -> Result<Option<Rejection>> {
    let diff = &gate.diff;
    let after = browser::load_changed_page(gate.checker, diff.candidate, &diff.paths)?;
    let Some(after) = after.filter(|result| !result.passed) else {
        return Ok(None);
    };
    let is_new = match browser::load_changed_page(gate.checker, diff.parent, &diff.paths)? {
        // The user's own broken page may fail in any way. After the run's first commit, it may fail only as it did.
        Some(before) if !before.passed => {
            diff.parent.id() != gate.criteria.base.id() && before.output != after.output
        }
        _ => true,
    };
    if is_new && browser::can_load_blank_page(gate.checker, diff.parent)? {
        return Ok(Some(after.rejection(Checkpoint::Build)));
    }
    Ok(None)
}
