//! The history of a run with `--score`: what each attempt tried, and the score that it got.

use super::{Journal, Judge};
use crate::checks;
use crate::work::{Candidate, Rejection};
use crate::{Checkpoint, Event, Result, ScoreEntry, one_line};

const MAX_SHOWN_IDEAS: usize = 4;
/// After this many attempts with no rise, the model is told to try something else.
const PLATEAU: usize = 3;

/// Records the score of a candidate that the gate has judged, if the run has a scorer.
pub(super) fn record(
    candidate: &Candidate,
    rejection: Option<&Rejection>,
    judge: &mut Judge,
    journal: &mut Journal,
) -> Result<()> {
    if rejection.is_some_and(|rejection| !was_run(rejection)) {
        return Ok(());
    }
    let score = checks::score::run(&mut judge.checker, &candidate.tree)?.score();
    let Some((score, target)) = score.zip(judge.criteria.target_score) else {
        return Ok(());
    };
    let hypothesis = if candidate.summary.is_empty() {
        "(none given)".to_owned()
    } else {
        one_line(&candidate.summary, 400)
    };
    let accepted = rejection.is_none();
    journal.events.emit(Event::Scored {
        score,
        target,
        hypothesis: hypothesis.clone(),
        accepted,
    });
    journal.run.results.scores.push(ScoreEntry {
        iteration: journal.run.activity.iteration,
        hypothesis,
        score,
        accepted,
    });
    Ok(())
}

/// Whether the gate got as far as running the candidate's code.
fn was_run(rejection: &Rejection) -> bool {
    !rejection.breaks_a_rule
        && matches!(
            rejection.checkpoint,
            Checkpoint::Acceptance | Checkpoint::Regression
        )
}

/// What the attempts have tried since the score last rose, the newest first.
pub(super) fn unhelpful_ideas(scores: &[ScoreEntry]) -> Vec<String> {
    let rejected = scores.iter().rev().take_while(|entry| !entry.accepted);
    rejected
        .take(MAX_SHOWN_IDEAS)
        .map(|entry| entry.hypothesis.clone())
        .collect()
}

pub(super) fn has_stopped_rising(scores: &[ScoreEntry]) -> bool {
    unhelpful_ideas(scores).len() >= PLATEAU
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_ideas_since_the_last_rise_are_unhelpful() {
        // Each letter is an idea. A capital one raised the score.
        let table = [
            ("", "", false),
            ("abC", "", false),
            ("aBcd", "dc", false),
            ("Abcd", "dcb", true),
            ("abcdef", "fedc", true),
        ];
        for (ideas, unhelpful, is_plateau) in table {
            let entry = |idea: char| ScoreEntry {
                iteration: 1,
                hypothesis: idea.to_string(),
                score: 0.0,
                accepted: idea.is_uppercase(),
            };
            let scores: Vec<ScoreEntry> = ideas.chars().map(entry).collect();
            assert_eq!(unhelpful_ideas(&scores).concat(), unhelpful);
            assert_eq!(has_stopped_rising(&scores), is_plateau, "{ideas}");
        }
    }

    #[test]
    fn only_code_that_ran_and_broke_no_rule_is_scored() {
        let table = [
            (Rejection::new(Checkpoint::Build, ""), false),
            (Rejection::new(Checkpoint::Acceptance, ""), true),
            (Rejection::new(Checkpoint::Regression, ""), true),
            (
                Rejection::for_broken_rule(Checkpoint::Acceptance, String::new()),
                false,
            ),
        ];
        for (rejection, is_scored) in table {
            assert_eq!(was_run(&rejection), is_scored, "{rejection:?}");
        }
    }
}
