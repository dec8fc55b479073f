//! How the attempts at one goal have gone, and so how the next conversation begins.

use std::collections::{HashMap, HashSet};

use crate::Checkpoint;
use crate::work::{ConversationStart, RejectedCandidate};

const FEWEST_BEFORE_STUCK: u32 = 12;
const MOST_BEFORE_STUCK: u32 = 40;
/// After this many failures the other goals get their turn, and something real is changed.
const PLATEAU: u32 = 8;

#[derive(Default)]
pub(crate) struct Attempts {
    failed: u32,
    /// Failures that gave no candidate, or an earlier one again.
    repeats: u32,
    was_repeat: bool,
    conversations: u32,
    seen: HashSet<git2::Oid>,
    pub best: Option<RejectedCandidate>,
    /// The candidates that a conversation has begun from.
    resumed: HashSet<git2::Oid>,
    /// How many different candidates gave each wrong result.
    results: HashMap<String, u32>,
    /// The model has asked the user, and there is no point in going on without an answer.
    is_set_aside: bool,
    /// A conversation has ended with a question.
    pub has_given_up: bool,
    /// What the model last said when it submitted rejected work again.
    pub objection: Option<String>,
}

impl Attempts {
    pub(crate) fn failed(&self) -> u32 {
        self.failed
    }

    pub(super) fn have_stalled(&self) -> bool {
        self.is_set_aside
            || self.failed >= MOST_BEFORE_STUCK
            || self.failed >= FEWEST_BEFORE_STUCK && self.repeats * 2 >= self.failed
    }

    pub(crate) fn set_aside(&mut self) {
        self.is_set_aside = true;
    }

    pub(super) fn plateaus(&self) -> usize {
        (self.failed / PLATEAU) as usize
    }

    /// `was_tried` says that the goal has had its greedy sample, perhaps before its last commit.
    pub(super) fn next_start(&mut self, was_tried: bool) -> ConversationStart {
        self.conversations += 1;
        let temperature = match () {
            () if self.conversations == 1 && !was_tried => 0.0,
            () if self.was_repeat => 1.0,
            () => 0.7,
        };
        // Every other conversation begins from nothing, in case the best candidate is a dead end.
        let goes_on = self.conversations.is_multiple_of(2);
        let from = self
            .best
            .clone()
            .filter(|best| goes_on && self.resumed.insert(best.tree.id()));
        ConversationStart {
            asks_planner: self.plateaus() % 2 == 1,
            temperature,
            earlier_candidate: from,
            ..ConversationStart::default()
        }
    }

    /// An attempt that gave nothing to judge.
    pub(crate) fn record_unusable(&mut self) {
        self.failed += 1;
        self.repeats += 1;
        self.was_repeat = true;
    }

    /// False if this candidate was rejected before.
    pub(crate) fn record_rejected(&mut self, failed: RejectedCandidate) -> bool {
        let is_new = self.seen.insert(failed.tree.id());
        self.failed += 1;
        self.repeats += u32::from(!is_new);
        self.was_repeat = !is_new;
        if !is_new {
            // The model has nothing to add to it.
            self.resumed.insert(failed.tree.id());
        } else if failed.rejection.reason.contains("\nActual:\n") {
            *self
                .results
                .entry(failed.rejection.reason.clone())
                .or_default() += 1;
        }
        self.keep_if_best(failed);
        is_new
    }

    /// Keeps `failed` if it is the best so far. One that breaks a rule is never built on.
    pub(crate) fn keep_if_best(&mut self, failed: RejectedCandidate) {
        let merit = |failed: &RejectedCandidate| {
            (
                failed.rejection.passing_checks.len(),
                failed.rejection.checkpoint != Checkpoint::Build,
            )
        };
        if !failed.rejection.breaks_a_rule
            && self
                .best
                .as_ref()
                .is_none_or(|best| merit(&failed) >= merit(best))
        {
            self.best = Some(failed);
        }
    }

    /// Candidates that were built on an earlier commit are of no use on a later one.
    pub(super) fn forget_candidates(&mut self) {
        self.best = None;
    }

    /// Why the check, and not the code, may be what is wrong.
    pub(crate) fn doubt(&self) -> Option<String> {
        let objection = self
            .objection
            .as_ref()
            .map(|said| format!("The model submitted the same work again, and said: {said}"));
        let doubts = Vec::from_iter(self.suspicion().into_iter().chain(objection));
        (!doubts.is_empty()).then(|| doubts.join("\n"))
    }

    fn suspicion(&self) -> Option<String> {
        if self
            .best
            .as_ref()
            .is_some_and(|best| best.rejection.checkpoint == Checkpoint::Regression)
        {
            let advice = "If the intent changes that on purpose, list the test or the command under a heading \"May change\".";
            return Some(advice.to_owned());
        }
        let printed = self
            .results
            .iter()
            .filter(|(result, count)| !result.ends_with("(nothing)") && **count >= 3);
        let (result, count) = printed.max_by_key(|(_, count)| **count)?;
        Some(format!(
            "{count} different attempts agree on another output, so the example may be wrong:\n{result}"
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::work::Rejection;

    #[test]
    fn a_fresh_conversation_goes_on_from_the_best_candidate_unless_the_model_only_repeated_it() {
        let (_folder, tree) = crate::tree_of(&[("a", "1")]);
        let failed = RejectedCandidate {
            tree,
            rejection: Rejection::new(Checkpoint::Acceptance, "no"),
        };
        for (rejections, goes_on) in [(1, true), (2, false)] {
            let mut attempts = Attempts::default();
            assert_eq!(attempts.next_start(false).temperature, 0.0);
            for _ in 0..rejections {
                attempts.record_rejected(failed.clone());
            }
            assert_eq!(
                attempts.next_start(true).earlier_candidate.is_some(),
                goes_on
            );
            assert!(attempts.next_start(true).earlier_candidate.is_none());
        }
    }
}
