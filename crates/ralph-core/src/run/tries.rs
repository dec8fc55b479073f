//! How the attempts at one goal have gone, and so what the next should be.

use std::collections::{HashMap, HashSet};

use git2::Oid;

use crate::gate::Rejection;
use crate::git::Snapshot;

const FEWEST_BEFORE_STUCK: u32 = 12;
const MOST_BEFORE_STUCK: u32 = 40;
/// After this many failures the other goals get their turn, and something real is changed.
const PLATEAU: u32 = 8;
/// A candidate this long is dearer to write again than to repair.
const LONG_PATCH_BYTES: usize = 1800;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Approach {
    /// From the last commit.
    Fresh,
    /// As if this run had not yet written the file.
    Rewrite,
    /// From a failed candidate, with its error.
    Repair,
    /// A failed reply up to one of its forks, and the other way from there.
    Variation,
    /// A candidate that a dropped test had stopped.
    Held,
    /// Signatures only, after a reply was cut for its length.
    Skeleton,
    /// One definition only, for the same reason.
    Piece,
}

impl Approach {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Fresh => "fresh",
            Self::Rewrite => "rewrite",
            Self::Repair => "repair",
            Self::Variation => "variation",
            Self::Held => "an earlier candidate",
            Self::Skeleton => "skeleton",
            Self::Piece => "smaller piece",
        }
    }
}

#[derive(Clone)]
pub(super) struct Failed {
    pub tree: Snapshot,
    pub named: Vec<String>,
    pub rejection: Rejection,
    pub patch: String,
}

/// Small models mostly copy the code that they are asked to change, and strong ones mostly change it: this learns which.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Habits {
    /// Replies that only gave back what they were shown.
    pub copies: u32,
    pub repairs_that_passed: u32,
    pub is_tiny: bool,
}

impl Habits {
    pub(super) fn is_copier(self) -> bool {
        self.is_tiny || self.copies > self.repairs_that_passed + 1
    }
}

/// What is open to the next attempt.
#[derive(Clone, Copy)]
pub(super) struct Chances {
    pub may_skeleton: bool,
    pub can_rewrite: bool,
    /// The goal has had its greedy sample, perhaps before its last commit, and another would repeat it.
    pub was_tried: bool,
    /// Attempts that are still being written.
    pub ahead: u32,
}

#[derive(Default)]
pub(super) struct Tries {
    begun: u32,
    pub failed: u32,
    repeats: u32,
    repairs_in_a_row: u32,
    was_repeat: bool,
    /// Replies in a row that were cut at the output cap.
    pub cuts: u32,
    seen: HashSet<Oid>,
    pub forks_taken: HashSet<String>,
    /// Shown the committed file, the model gave it back.
    pub has_copied: bool,
    pub last: Option<Failed>,
    pub best: Option<Failed>,
    /// What the model must hear about its last reply, whatever the approach.
    pub complaint: Option<String>,
    /// How many different candidates gave each wrong result.
    results: HashMap<String, u32>,
    /// The step in hand, kept while its frozen test waits for its code.
    pub step: Option<super::step::Step>,
}

impl Tries {
    pub(super) fn has_stalled(&self) -> bool {
        self.failed >= MOST_BEFORE_STUCK || self.failed >= FEWEST_BEFORE_STUCK && self.repeats * 2 >= self.failed
    }

    pub(super) fn rounds(&self) -> u32 {
        self.failed / PLATEAU
    }

    pub(super) fn next_number(&mut self) -> u32 {
        self.begun += 1;
        self.begun
    }

    pub(super) fn approach(&self, habits: Habits, chances: Chances) -> Approach {
        let (copies, turn) = (habits.is_copier(), self.failed + chances.ahead);
        let is_worth_repair = self.last.as_ref().is_some_and(|last| {
            let is_dear = last.patch.len() > LONG_PATCH_BYTES;
            let shows_an_error =
                crate::text::regex!(r"Error\b|error\b|panicked|does not parse").is_match(&last.rejection.reason);
            let is_due =
                if copies { turn % 8 == 7 } else { turn % 3 == 2 || shows_an_error || self.repairs_in_a_row > 0 };
            self.repairs_in_a_row < if is_dear { 3 } else { 2 } && (is_dear || is_due)
        });
        let is_rewrite_due = if copies && chances.was_tried { self.has_copied || turn % 4 != 2 } else { turn % 2 == 1 };
        match () {
            () if self.cuts > 0 && chances.may_skeleton && self.cuts % 2 == 1 => Approach::Skeleton,
            () if self.cuts > 0 => Approach::Piece,
            () if is_worth_repair => Approach::Repair,
            () if chances.can_rewrite && is_rewrite_due => Approach::Rewrite,
            () => Approach::Fresh,
        }
    }

    pub(super) fn temperature(&self, chances: Chances) -> f64 {
        match (self.failed + chances.ahead, self.was_repeat) {
            (0, _) if !chances.was_tried => 0.0,
            (_, true) => 1.0,
            (_, false) => 0.7,
        }
    }

    /// Variations are cheap and bounded by themselves, so they bring no plateau or stall nearer.
    fn count(&mut self, approach: Approach, is_repeat: bool) {
        if approach == Approach::Variation {
            return;
        }
        self.failed += 1;
        self.was_repeat = is_repeat;
        self.repeats += u32::from(is_repeat);
        self.repairs_in_a_row =
            if approach == Approach::Repair { self.repairs_in_a_row + 1 + 2 * u32::from(is_repeat) } else { 0 };
    }

    pub(super) fn note_unusable(&mut self, approach: Approach, complaint: Option<String>) {
        self.count(approach, true);
        self.complaint = complaint.filter(|_| approach != Approach::Variation);
    }

    pub(super) fn note_rejected(&mut self, approach: Approach, failed: Failed) {
        let is_new = self.seen.insert(failed.tree.id());
        self.count(approach, !is_new);
        self.complaint = (failed.rejection.breaks_a_rule && approach != Approach::Variation)
            .then(|| failed.rejection.reason.clone());
        if failed.rejection.breaks_a_rule {
            return;
        }
        if is_new && approach != Approach::Variation && failed.rejection.reason.contains("\nActual:\n") {
            *self.results.entry(failed.rejection.reason.clone()).or_default() += 1;
        }
        let merit =
            |failed: &Failed| (failed.rejection.gained.len(), failed.rejection.checkpoint != crate::Checkpoint::Build);
        if self.best.as_ref().is_none_or(|best| merit(&failed) >= merit(best)) {
            self.best = Some(failed.clone());
        }
        // A long candidate's next error is progress, even when it is the compiler's.
        self.last = if failed.patch.len() > LONG_PATCH_BYTES || approach == Approach::Repair {
            Some(failed)
        } else {
            self.best.clone()
        };
    }

    /// Candidates that were built on an earlier commit are of no use on a later one.
    pub(super) fn forget_candidates(&mut self) {
        (self.last, self.best) = (None, None);
    }

    /// Why the check, and not the code, may be what is wrong.
    pub(super) fn doubt(&self) -> Option<String> {
        if self.best.as_ref().is_some_and(|best| best.rejection.checkpoint == crate::Checkpoint::Regression) {
            return Some(
                "If the intent changes that on purpose, list the test or the command under a heading \"May change\"."
                    .to_owned(),
            );
        }
        let (result, count) = self
            .results
            .iter()
            .filter(|(result, _)| !result.ends_with("(nothing)"))
            .max_by_key(|(_, count)| **count)
            .filter(|(_, count)| **count >= 3)?;
        Some(format!("{count} different attempts agree on another output, so the example may be wrong:\n{result}"))
    }
}
