//! Runs checks on a mutant: code that was made wrong on purpose, to see whether the checks notice.

use std::time::Duration;

use super::{Checker, build};
use crate::Result;
use crate::work::Check;
use crate::workspace::Snapshot;

/// On a mutant, a check may take this many times as long as on the real code, plus a margin.
const TIME_FACTOR: u32 = 3;
const TIME_MARGIN: Duration = Duration::from_secs(2);
/// A mutant's tests must be compiled, while those of the real code may have been compiled already.
const TIME_MARGIN_WITH_A_BUILD: Duration = Duration::from_secs(30);

/// Whether any of `checks`, which pass on `real`, fails on `mutant`. `None` if the mutant does not build.
pub(crate) fn is_caught(
    checker: &mut Checker,
    real: &Snapshot,
    mutant: &Snapshot,
    checks: &[Check],
) -> Result<Option<bool>> {
    let language = checker.toolchain.language;
    let is_compiled = language.is_some_and(|language| language.is_compiled);
    if is_compiled && build::failure(checker, mutant)?.is_some() {
        return Ok(None);
    }
    let margin = match checker.toolchain.build_command(mutant) {
        Some(_) => TIME_MARGIN_WITH_A_BUILD,
        None => TIME_MARGIN,
    };
    for check in checks {
        let usual_time = Duration::from_millis(checker.run(real, check)?.millis);
        checker.mutant_time_limit = Some(usual_time * TIME_FACTOR + margin);
        let result = checker.run(mutant, check);
        checker.mutant_time_limit = None;
        if !result?.passed {
            return Ok(Some(true));
        }
    }
    Ok(Some(false))
}
