//! Each web page that the change affects must load without new errors.

use crate::checks::browser;
use crate::code::pages::{self, Page};
use crate::gate::Gate;
use crate::work::Rejection;
use crate::{Checkpoint, Result};

pub(crate) fn check(gate: &mut Gate) -> Result<Option<Rejection>> {
    for page in pages::affected_files(gate.diff.candidate, &gate.diff.paths) {
        if let Some(rejection) = check_page(gate, &page)? {
            return Ok(Some(rejection));
        }
    }
    Ok(None)
}

fn check_page(gate: &mut Gate, page: &Page) -> Result<Option<Rejection>> {
    let diff = &gate.diff;
    let after = browser::load(gate.checker, diff.candidate, page)?;
    let Some(after) = after.filter(|result| !result.passed) else {
        return Ok(None);
    };
    let is_new = match browser::load(gate.checker, diff.parent, page)? {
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
