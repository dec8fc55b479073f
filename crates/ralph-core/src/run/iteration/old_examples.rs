//! Examples that feedback may have overruled. Such an example rejects a candidate, and the model may then insist.
//!
//! The example is then withdrawn, and no longer holds up a commit. While it fails, the run cannot be `done`.

use std::rc::Rc;

use super::Iteration;
use crate::work::{Check, Rejection};
use crate::workspace::Snapshot;
use crate::{Intent, Result, one_line};

/// A model without tools cannot insist. An older example may reject this many of its attempts.
const MAX_ATTEMPTS_WITHOUT_TOOLS: u32 = 8;
const HOW_TO_INSIST: &str = "This example is older than the feedback. \
    If the feedback overrules it, change nothing and submit again.";

#[derive(Default)]
pub(super) struct OldExamples {
    /// The tree that an older example last rejected, and that example's command.
    last_rejection: Option<(git2::Oid, String)>,
}

impl OldExamples {
    /// Withdraws the example that has rejected `tree`, if the model insists. Returns whether it did.
    pub(super) fn withdraw(
        &mut self,
        iteration: &mut Iteration,
        tree: &Snapshot,
        rejection: &mut Rejection,
    ) -> Result<bool> {
        let Some(command) = rejection.outranked_example.clone() else {
            return Ok(false);
        };
        let insists = if iteration.coder.learns_from_feedback {
            rejection.reason += &format!("\n{HOW_TO_INSIST}");
            let this_rejection = Some((tree.id(), command.clone()));
            let is_a_repeat = self.last_rejection == this_rejection;
            self.last_rejection = this_rejection;
            is_a_repeat
        } else {
            iteration.attempts().failed() >= MAX_ATTEMPTS_WITHOUT_TOOLS
        };
        if !insists {
            return Ok(false);
        }

        iteration.journal.events.note(format!(
            "The model finds that the feedback overrules this example, so it no longer holds up a commit: {}",
            one_line(&command, 100)
        ));
        let withdrawn = &mut iteration.journal.run.input.withdrawn_examples;
        withdrawn.push(command);
        let criteria = &mut iteration.judge.criteria;
        let intent = Intent::clone(&criteria.intent).with_examples_withdrawn(withdrawn);
        let is_left = |check: &Check| match check {
            Check::Example(block, _) => intent.proposals.iter().all(|it| it.block != **block),
            _ => true,
        };
        iteration.step.checks.retain(is_left);
        iteration.step.goal.checks.retain(is_left);
        criteria.intent = Rc::new(intent);
        iteration.journal.save()?;
        Ok(true)
    }
}
