//! What is kept of a step when no candidate has passed the gate.

use super::submit::Submissions;
use super::{Iteration, Next};
use crate::agent::Conversations;
use crate::run::handover;
use crate::work::{Candidate, RejectedCandidate, Rejection};
use crate::workspace::Snapshot;
use crate::{Checkpoint, Result, one_line};

/// Records a conversation that has stalled with the files of `tree`. It counts as `failures` failed attempts.
pub(super) fn record_stall(
    iteration: &mut Iteration,
    reason: &str,
    tree: Snapshot,
    failures: u32,
) -> Result<Next> {
    let reason = format!("The conversation stalled. {reason}");
    iteration.journal.events.note(one_line(&reason, 200));
    for _ in 0..failures {
        iteration.attempts().record_unusable();
    }
    record_end(iteration, &reason, tree)
}

/// Records a conversation that has ended without a submission. A later one can go on from its files.
pub(super) fn record_end(iteration: &mut Iteration, reason: &str, tree: Snapshot) -> Result<Next> {
    let has_changes = tree.id() != iteration.workspace.head.id();
    let attempts = iteration.attempts();
    if has_changes && attempts.best.is_none() {
        attempts.keep_if_best(RejectedCandidate {
            tree,
            rejection: Rejection::new(Checkpoint::Build, reason),
        });
    }
    iteration.record_failure(reason)
}

/// The run is ending in the middle of a conversation. Keeps that conversation's files for `resume`.
pub(super) fn keep_unjudged_work(
    iteration: &mut Iteration,
    conversations: &Conversations,
) -> Result<()> {
    match conversations.unjudged_work() {
        Some(tree) if iteration.kept.is_none() => keep_work(iteration, tree, None),
        _ => Ok(()),
    }
}

/// A last candidate for the gate, once every conversation is over.
///
/// If the best attempt passed some of the step's checks, the step shrinks to those checks, and that attempt is the
/// candidate. If the step was only to answer a second reading, the last commit is the candidate.
pub(super) fn best_partial_candidate(
    iteration: &mut Iteration,
    submissions: &mut Submissions,
) -> Option<Candidate> {
    let best = &mut iteration.attempts().best;
    let tree = match best.take_if(|best| !best.rejection.passing_checks.is_empty()) {
        Some(RejectedCandidate { tree, rejection }) => {
            let step = &mut iteration.step;
            step.title = format!("In part: {}", step.title);
            step.checks = rejection.passing_checks;
            step.finishes_goal = false;
            submissions.forget_last_rejection();
            tree
        }
        None if iteration.step.goal.disagreement.is_some() => iteration.workspace.head.clone(),
        None => return None,
    };
    Some(Candidate {
        tree,
        summary: String::new(),
    })
}

/// Leaves the model's question for the user, and its files for the attempt that follows the answer.
pub(super) fn set_step_aside(
    iteration: &mut Iteration,
    question: &Candidate,
    submissions: &Submissions,
) -> Result<()> {
    // After a repeated submission, Ralph itself suggests `ask`. A question that follows may only show that the model
    // is stuck, so the first time a fresh conversation tries instead.
    let attempts = iteration.attempts();
    if submissions.was_a_repeat && !attempts.has_given_up {
        attempts.has_given_up = true;
    } else {
        attempts.set_aside();
        iteration.journal.events.note("The step is set aside.");
        if question.tree.id() != iteration.workspace.head.id() {
            let handover = iteration.journal.run.handover.as_ref();
            let failure = handover.map(|handover| handover.failure.clone());
            keep_work(iteration, &question.tree, failure)?;
        }
    }
    handover::keep_question(iteration.journal, &iteration.step, &question.summary)
}

fn keep_work(iteration: &mut Iteration, tree: &Snapshot, failure: Option<String>) -> Result<()> {
    handover::keep_unfinished_work(
        iteration.journal,
        &iteration.step,
        tree,
        failure,
        &iteration.workspace.head,
        iteration.judge.checker.secrets(),
    )
}
