//! Changes that break no rule, and that may still be accidents: lost content, and new files that nothing uses.

mod losses;
mod unused;

pub(crate) use losses::without_the_loss;

use super::Diff;
use crate::state::NotableChange;
use crate::work::{Criteria, Step};
use crate::workspace::Snapshot;

/// The side effects in `tree`, since the run began.
pub(crate) fn side_effects(tree: &Snapshot, criteria: &Criteria) -> Vec<NotableChange> {
    let diff = Diff::new(&criteria.base, tree);
    let unused = unused::find(&diff, &criteria.intent);
    let mut effects = losses::find(&diff, &unused);
    effects.extend(
        unused
            .into_iter()
            .map(|path| NotableChange::Unused { path }),
    );
    effects
}

/// The side effects that the candidate has and its parent has not.
pub(super) fn of_step(diff: &Diff, step: &Step, criteria: &Criteria) -> Vec<NotableChange> {
    let mut effects = side_effects(diff.candidate, criteria);
    // A later step may use a file that this step was planned to write.
    effects.retain(|effect| match effect {
        NotableChange::Unused { path } => !step.files.contains(path),
        _ => true,
    });
    if !effects.is_empty() {
        let earlier = side_effects(diff.parent, criteria);
        effects.retain(|effect| !earlier.contains(effect));
    }
    effects
}
