//! Changes that break no rule, and that may still be accidents: lost content, and new files that nothing uses.

mod losses;
mod unused;

pub(crate) use losses::without_the_loss;

use super::Diff;
use crate::state::Sensitive;
use crate::work::{Standard, Step};
use crate::workspace::Snapshot;

/// The side effects in `tree`, since the run began.
pub(crate) fn side_effects(tree: &Snapshot, standard: &Standard) -> Vec<Sensitive> {
    let diff = Diff::new(&standard.base, tree);
    let unused = unused::find(&diff, &standard.intent);
    let mut effects = losses::find(&diff, &unused);
    effects.extend(unused.into_iter().map(|path| Sensitive::Unused { path }));
    effects
}

/// The side effects that the candidate has and its parent has not.
pub(super) fn of_step(diff: &Diff, step: &Step, standard: &Standard) -> Vec<Sensitive> {
    let mut effects = side_effects(diff.candidate, standard);
    // A later step may use a file that this step was planned to write.
    effects.retain(|effect| match effect {
        Sensitive::Unused { path } => !step.files.contains(path),
        _ => true,
    });
    if !effects.is_empty() {
        let earlier = side_effects(diff.parent, standard);
        effects.retain(|effect| !earlier.contains(effect));
    }
    effects
}
