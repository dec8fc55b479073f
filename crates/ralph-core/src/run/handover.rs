//! What a step leaves behind when it has no commit: its best attempt, and the model's question.
//! A person can take over from those, and so can a later start.

use super::Journal;
use crate::code::secrets::Secrets;
use crate::state::Question;
use crate::work::{Goal, RejectedCandidate, Rejection, Step};
use crate::workspace::Snapshot;
use crate::{Checkpoint, Handover, Result, one_line};

pub(super) const LONGEST_QUESTION: usize = 1200;
const BEST_ATTEMPT_FILE: &str = "best-attempt.patch";
const UNFINISHED_FILE: &str = "cut-off.patch";
const CUT_OFF: &str = "The attempt was cut off before it was checked.";

/// Saves why an attempt at `step` failed, and the best attempt so far as a patch against `head`.
pub(super) fn keep_failure(
    journal: &mut Journal,
    step: &Step,
    reason: &str,
    head: &Snapshot,
    secrets: &Secrets,
) -> Result<()> {
    journal.notes().add(&step.goal.key, reason)?;
    let path = journal.file(BEST_ATTEMPT_FILE);
    let attempts = journal.ledger.attempts(&step.goal);
    let mut handover = Handover {
        step: step.title.clone(),
        failure: format!("{}\n{reason}", step.failure).trim().to_owned(),
        best_attempt: None,
        doubt: attempts.doubt(),
        cut_off: None,
    };
    if let Some(best) = &attempts.best {
        std::fs::write(&path, secrets.masked(&best.tree.binary_patch_since(head)?))?;
        handover.failure = best.rejection.reason.clone();
        handover.best_attempt = Some(path);
    }
    journal.run.handover = Some(handover);
    Ok(())
}

/// Keeps `tree`, which a question or the end of the run has left unfinished. `failure` says why it did not pass, if
/// that is known.
pub(super) fn keep_unfinished_work(
    journal: &mut Journal,
    step: &Step,
    tree: &Snapshot,
    failure: Option<String>,
    head: &Snapshot,
    secrets: &Secrets,
) -> Result<()> {
    let path = journal.file(UNFINISHED_FILE);
    std::fs::write(&path, secrets.masked(&tree.binary_patch_since(head)?))?;
    journal.run.handover = Some(Handover {
        step: step.title.clone(),
        failure: failure.unwrap_or_else(|| CUT_OFF.to_owned()),
        best_attempt: Some(path),
        doubt: None,
        cut_off: Some(step.goal.key.clone()),
    });
    journal.save()
}

/// The unfinished work that was saved for `goal`, if its patch still applies to `head`.
pub(super) fn unfinished_work(
    journal: &mut Journal,
    goal: &Goal,
    head: &Snapshot,
) -> Option<RejectedCandidate> {
    let key = journal.run.handover.as_ref()?.cut_off.as_ref()?;
    if !continues(goal, key, &journal.run.questions) {
        return None;
    }
    let path = journal.file(UNFINISHED_FILE);
    let Ok(tree) = head.with_patch(&std::fs::read(&path).ok()?) else {
        journal.add_caveat(format!(
            "the attempt that was cut off no longer fits the files. It is kept in {}",
            path.display()
        ));
        return None;
    };
    Some(RejectedCandidate {
        tree,
        rejection: Rejection::new(Checkpoint::Acceptance, CUT_OFF),
    })
}

/// Whether `goal` is the goal named `key`, or is the user's answer to a question about that goal.
fn continues(goal: &Goal, key: &str, questions: &[Question]) -> bool {
    goal.key == key
        || questions
            .iter()
            .any(|question| question.goal == key && question.answer.as_ref() == Some(&goal.text))
}

/// Leaves a question for the user. It replaces an unanswered question about the same goal.
pub(super) fn keep_question(journal: &mut Journal, step: &Step, question: &str) -> Result<()> {
    let text = one_line(question, LONGEST_QUESTION);
    journal.events.note(format!("The model asks: {text}"));
    let questions = &mut journal.run.questions;
    questions.retain(|earlier| earlier.answer.is_some() || earlier.goal != step.goal.key);
    questions.push(Question {
        text,
        step: step.title.clone(),
        goal: step.goal.key.clone(),
        answer: None,
    });
    journal.save()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unfinished_work_goes_to_its_own_goal_or_to_the_answer_to_its_question() {
        let questions = [Question {
            text: "Round up?".to_owned(),
            step: "Add rounding".to_owned(),
            goal: "rounding".to_owned(),
            answer: Some("Round down.".to_owned()),
        }];
        // The key and the text of the next goal, the key of the unfinished work, and whether the goal gets that work.
        let table = [
            ("rounding", "Add rounding.", "rounding", true),
            ("feedback", "Round down.", "rounding", true),
            ("feedback", "Rename it.", "rounding", false),
            ("feedback", "Round down.", "sorting", false),
        ];
        for (key, text, unfinished, expected) in table {
            let goal = Goal {
                key: key.to_owned(),
                text: text.to_owned(),
                ..Goal::default()
            };
            assert_eq!(continues(&goal, unfinished, &questions), expected, "{text}");
        }
    }
}
