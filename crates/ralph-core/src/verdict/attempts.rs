//! Counts the failed attempts at one goal. They decide how the next conversation begins, and when to give up.

use std::collections::{HashMap, HashSet};

use crate::Checkpoint;
use crate::work::{ConversationStart, RejectedCandidate};

/// A goal is stuck after this many failures, if half of them were repeats.
const MIN_BEFORE_STUCK: u32 = 12;
/// A goal is always stuck after this many failures.
const MAX_BEFORE_STUCK: u32 = 40;
/// After this many failures the other goals get their turn, and the approach changes.
const PLATEAU: u32 = 8;
/// An example is doubted when this many different candidates give the same wrong output.
const AGREEING_CANDIDATES: u32 = 3;

#[derive(Default)]
pub(crate) struct Attempts {
    failed: u32,
    /// Failures that gave no candidate, or an earlier one again.
    repeats: u32,
    last_was_repeat: bool,
    conversations: u32,
    rejected_trees: HashSet<git2::Oid>,
    pub best: Option<RejectedCandidate>,
    /// The candidates that no further conversation should begin from.
    exhausted_trees: HashSet<git2::Oid>,
    /// How many different candidates gave each wrong output.
    wrong_outputs: HashMap<String, u32>,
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
        let mostly_repeats = self.repeats * 2 >= self.failed;
        self.is_set_aside
            || self.failed >= MAX_BEFORE_STUCK
            || (self.failed >= MIN_BEFORE_STUCK && mostly_repeats)
    }

    pub(crate) fn set_aside(&mut self) {
        self.is_set_aside = true;
    }

    pub(super) fn plateaus(&self) -> usize {
        (self.failed / PLATEAU) as usize
    }

    /// `has_failed_before` is true if any attempt at the goal has failed, even before its last commit or a resume.
    pub(super) fn next_start(&mut self, has_failed_before: bool) -> ConversationStart {
        self.conversations += 1;
        let temperature = if self.conversations == 1 && !has_failed_before {
            0.0
        } else if self.last_was_repeat {
            1.0
        } else {
            0.7
        };
        // Every other conversation begins from nothing, in case the best candidate is a dead end.
        let mut earlier_candidate = None;
        if self.conversations.is_multiple_of(2)
            && let Some(best) = &self.best
            && self.exhausted_trees.insert(best.tree.id())
        {
            earlier_candidate = Some(best.clone());
        }
        ConversationStart {
            asks_planner: self.plateaus() % 2 == 1,
            temperature,
            earlier_candidate,
            ..ConversationStart::default()
        }
    }

    /// Counts an attempt that produced no candidate.
    pub(crate) fn record_unusable(&mut self) {
        self.failed += 1;
        self.repeats += 1;
        self.last_was_repeat = true;
    }

    /// Counts a rejected candidate. Returns false if the same one was rejected before.
    pub(crate) fn record_rejected(&mut self, candidate: RejectedCandidate) -> bool {
        let is_new = self.rejected_trees.insert(candidate.tree.id());
        let reason = &candidate.rejection.reason;
        self.failed += 1;
        self.last_was_repeat = !is_new;
        if !is_new {
            self.repeats += 1;
            // The model has nothing to add to this candidate.
            self.exhausted_trees.insert(candidate.tree.id());
        } else if reason.contains("\nActual:\n") {
            *self.wrong_outputs.entry(reason.clone()).or_default() += 1;
        }
        self.keep_if_best(candidate);
        is_new
    }

    /// Keeps `candidate` if it is as good as the best so far. A candidate that breaks a rule is never kept.
    pub(crate) fn keep_if_best(&mut self, candidate: RejectedCandidate) {
        let best = self.best.as_ref();
        let is_as_good = best.is_none_or(|best| merit(&candidate) >= merit(best));
        if is_as_good && !candidate.rejection.breaks_a_rule {
            self.best = Some(candidate);
        }
    }

    /// Candidates that were built on an earlier commit are of no use on a later one.
    pub(super) fn forget_candidates(&mut self) {
        self.best = None;
    }

    /// A message for the user on why the check, rather than the code, may be wrong.
    pub(crate) fn doubt(&self) -> Option<String> {
        let mut doubts = Vec::from_iter(self.doubt_from_rejections());
        if let Some(said) = &self.objection {
            doubts.push(format!(
                "The model submitted the same work again, and said: {said}"
            ));
        }
        (!doubts.is_empty()).then(|| doubts.join("\n"))
    }

    fn doubt_from_rejections(&self) -> Option<String> {
        if let Some(best) = &self.best
            && best.rejection.checkpoint == Checkpoint::Regression
        {
            let advice = "If the intent changes that on purpose, list the test or the command under a heading \"May change\".";
            return Some(advice.to_owned());
        }
        let agreed = self.wrong_outputs.iter().filter(|(output, count)| {
            !output.ends_with("(nothing)") && **count >= AGREEING_CANDIDATES
        });
        let (output, count) = agreed.max_by_key(|(_, count)| **count)?;
        Some(format!(
            "{count} different attempts agree on another output, so the example may be wrong:\n{output}"
        ))
    }
}

/// Ranks a candidate by its number of passing checks, and then by whether it builds.
fn merit(candidate: &RejectedCandidate) -> (usize, bool) {
    let rejection = &candidate.rejection;
    let builds = rejection.checkpoint != Checkpoint::Build;
    (rejection.passing_checks.len(), builds)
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

    #[test]
    fn a_goal_stalls_sooner_if_half_of_its_failures_are_repeats() {
        let table = [
            (11, 11, false),
            (12, 5, false),
            (12, 6, true),
            (39, 0, false),
            (40, 0, true),
        ];
        for (failed, repeats, has_stalled) in table {
            let attempts = Attempts {
                failed,
                repeats,
                ..Attempts::default()
            };
            assert_eq!(
                attempts.have_stalled(),
                has_stalled,
                "{repeats} of {failed}"
            );
        }
    }

    #[test]
    fn an_example_is_doubted_when_three_candidates_print_the_same() {
        for (output, count, is_doubted) in
            [("7", 2, false), ("7", 3, true), ("(nothing)", 3, false)]
        {
            let attempts = Attempts {
                wrong_outputs: [(output.to_owned(), count)].into(),
                ..Attempts::default()
            };
            assert_eq!(
                attempts.doubt().is_some(),
                is_doubted,
                "{count} times {output}"
            );
        }
    }
}
