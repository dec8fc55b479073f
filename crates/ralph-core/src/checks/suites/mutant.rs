//! Runs checks on code that was made wrong on purpose.

use std::time::Duration;

use crate::Result;
use crate::checks::Checker;
use crate::work::Check;
use crate::workspace::Snapshot;

/// A mutant may take this many times what its check took on the real code, and this much more.
const TIME_FACTOR: u32 = 3;
const TIME_MARGIN: Duration = Duration::from_secs(2);
/// The tests of a mutant must be built anew, which those of the real code may not have been.
const TIME_MARGIN_WITH_A_BUILD: Duration = Duration::from_secs(30);

impl Checker {
    /// Whether any of `checks` fails on `mutant`. They pass on `real`. `None` if the mutant does not build.
    pub(crate) fn fails_on_mutant(
        &mut self,
        real: &Snapshot,
        mutant: &Snapshot,
        checks: &[Check],
    ) -> Result<Option<bool>> {
        let is_compiled = self
            .toolchain
            .language
            .is_some_and(|language| language.is_compiled);
        if is_compiled && self.build(mutant)?.is_some_and(|ran| !ran.passed) {
            return Ok(None);
        }
        let margin = match self.toolchain.build(mutant) {
            Some(_) => TIME_MARGIN_WITH_A_BUILD,
            None => TIME_MARGIN,
        };
        for check in checks {
            let took = Duration::from_millis(self.run(real, check)?.millis);
            self.mutant_time = Some(took * TIME_FACTOR + margin);
            let ran = self.run(mutant, check);
            self.mutant_time = None;
            if !ran?.passed {
                return Ok(Some(true));
            }
        }
        Ok(Some(false))
    }
}
