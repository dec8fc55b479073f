//! Two samples that never saw a generated test, and fail it alike, outvote it. Every sample meets the next test too.

use std::cmp::Reverse;

use git2::Oid;

use super::Stopped;
use crate::Result;
use crate::code::locate::file_in_error;
use crate::work::{Candidate, Failed, Step};
use crate::workspace::Snapshot;

/// A candidate that only a generated test has stopped.
struct Sample {
    candidate: Candidate,
    /// How it fails the test that is frozen now.
    failure: Option<String>,
    has_a_twin: bool,
}

#[derive(Default)]
pub(super) struct SecondOpinion {
    samples: Vec<Sample>,
    /// The tree with the frozen test.
    start: Option<Oid>,
    /// The samples that are yet to meet that test, the next last.
    waiting: Vec<Candidate>,
}

impl SecondOpinion {
    pub(super) fn weigh(&mut self, failed: &Failed, stopped: Stopped, head_is_a_sample: bool) -> Option<String> {
        let Failed { candidate, rejection, .. } = failed;
        if file_in_error(&candidate.tree, &rejection.output).is_some() {
            return None;
        }
        let failure = Some(rejection.reason.clone()).filter(|_| !stopped.has_users_codes_word);
        let twin = self.samples.iter_mut().find(|sample| failure.is_some() && sample.failure == failure);
        let has_a_twin = twin.map(|twin| twin.has_a_twin = true).is_some();
        let agrees_with_head = head_is_a_sample && stopped.is_like_head;
        // What only agrees with the last commit would add nothing to it.
        self.samples.extend((!agrees_with_head).then_some(Sample {
            candidate: stopped.without_test,
            failure,
            has_a_twin,
        }));
        (has_a_twin || agrees_with_head)
            .then(|| "is contradicted by two samples that never saw it, and that agree".to_owned())
    }

    /// A sample from before the step's test, with that test if there is one. Those that agreed come first.
    pub(super) fn next_held(&mut self, step: &Step, start: &Snapshot) -> Result<Option<Candidate>> {
        if self.start.replace(start.id()) != Some(start.id()) {
            self.samples.sort_by_key(|sample| Reverse(sample.has_a_twin));
            self.samples.iter_mut().for_each(|sample| sample.failure = None);
            self.waiting = self.samples.iter().rev().map(|sample| sample.candidate.clone()).collect();
        }
        let Some(candidate) = self.waiting.pop() else { return Ok(None) };
        Ok(Some(Candidate { tree: candidate.tree.taking(start, step.test.as_deref())?, ..candidate }))
    }
}
