//! Generated tests are often wrong. This weighs the candidates that one stops, and drops it on the record.

use super::Session;
use super::locate::file_in_error;
use super::step::Step;
use super::tries::{Approach, Failed};
use super::verdict::{Candidate, Outcome};
use crate::context::Query;
use crate::git::Snapshot;
use crate::{Checkpoint, Event, Result};

/// Attempts that only the test stopped, after which the test is the likelier to be wrong.
const MOST_BLOCKED: u32 = 4;

/// Kept only where the test and the code are written apart.
#[derive(Default)]
pub(super) struct Doubt {
    /// How each candidate so far has failed the frozen test, and the candidate if nothing else is wrong with it.
    failures: Vec<(String, Option<Candidate>)>,
    /// Candidates that agreed against a dropped test, without it. They are the first to meet the next.
    held: Vec<Candidate>,
}

/// The first line of the test at which `output` reports a failure.
fn failing_line(output: &str, test: &str) -> Option<usize> {
    Query::new(output).places.into_iter().filter(|(path, _)| path == test).map(|(_, line)| line).min()
}

impl Session {
    fn frozen_test(&self, step: &Step) -> Option<String> {
        Some(self.run.progress.get(&step.goal.key)?.draft.as_ref()?.path.clone())
    }

    /// Whether the last commit's code for the step is this run's, and so is one of the samples.
    fn has_own_code(&self, step: &Step) -> bool {
        self.head.has(&step.files[0]) && !self.base.has(&step.files[0])
    }

    /// Counts a candidate that the frozen test stopped. True if the test has now been dropped.
    pub(super) fn blame_test(&mut self, step: &Step, start: &Snapshot, failed: &Failed) -> Result<bool> {
        let rejection = &failed.rejection;
        let is_the_tests_verdict = rejection.checkpoint == Checkpoint::Acceptance && !rejection.breaks_a_rule;
        let Some(path) = self.frozen_test(step).filter(|_| is_the_tests_verdict) else { return Ok(false) };
        // An assertion that the last commit gets past has that commit's word for it too.
        let reached = failing_line(&self.checker.test_file(start, &path)?.output, &path);
        if self.base.has(&step.files[0])
            && failing_line(&rejection.output, &path).is_some_and(|line| Some(line) < reached)
        {
            return Ok(false);
        }
        let tree = failed.tree.taking(&self.head, [path.as_str()])?;
        let is_otherwise_green = self.try_gate(&tree, &failed.named, &[])?.0.is_ok();
        let has_crashed = file_in_error(&failed.tree, &rejection.output).is_some();
        if self.is_written_apart(step) && !has_crashed {
            let is_like_head =
                self.has_own_code(step) && self.checker.test_file(start, &path)?.failure == rejection.reason;
            let doubt = self.doubts.entry(step.goal.key.clone()).or_default();
            let candidate =
                is_otherwise_green.then(|| Candidate { tree, named: failed.named.clone(), hypothesis: String::new() });
            let twin =
                doubt.failures.iter_mut().find(|(reason, _)| *reason == rejection.reason).map(|(_, twin)| twin.take());
            if is_like_head || twin.is_some() {
                doubt.held.extend(twin.flatten().into_iter().chain(candidate).filter(|_| !is_like_head));
                self.drop_test(step, "is contradicted by two samples that never saw it, and that agree");
                return Ok(true);
            }
            doubt.failures.push((rejection.reason.clone(), candidate));
        }
        let draft = self.run.progress.get_mut(&step.goal.key).and_then(|progress| progress.draft.as_mut());
        let is_dropped = draft.filter(|_| is_otherwise_green).is_some_and(|draft| {
            draft.blocked += 1;
            draft.blocked >= MOST_BLOCKED
        });
        if is_dropped {
            self.drop_test(step, &format!("stopped {MOST_BLOCKED} attempts that were otherwise green"));
        }
        Ok(is_dropped)
    }

    /// The model wrote this run's code again as it was. True if that drops the test.
    pub(super) fn stands_by_its_code(&mut self, step: &Step) -> bool {
        let agrees = self.is_written_apart(step) && self.has_own_code(step);
        if agrees {
            self.drop_test(step, "is contradicted by code that the model wrote twice");
        }
        agrees
    }

    fn drop_test(&mut self, step: &Step, why: &str) {
        let progress = self.run.progress.entry(step.goal.key.clone()).or_default();
        let path = progress.draft.take().map(|draft| draft.path).unwrap_or_default();
        progress.dropped_tests += 1;
        self.doubts.entry(step.goal.key.clone()).or_default().failures.clear();
        self.events.warn(format!("the generated test {path} {why}; it is dropped, and its requirement is open again"));
    }

    /// Judges the held candidates under the step's new test, or under none. True if the iteration is over.
    pub(super) fn retry_held(&mut self, step: &Step, start: &Snapshot) -> Result<bool> {
        let held = self.doubts.get_mut(&step.goal.key).map(|doubt| std::mem::take(&mut doubt.held)).unwrap_or_default();
        for candidate in held {
            let test = self.frozen_test(step);
            let tree = candidate.tree.taking(start, test.as_deref())?;
            let number = self.tries(&step.goal).next_number();
            self.events.emit(Event::Attempt { number, approach: Approach::Held.name().to_owned() });
            if let Outcome::IterationOver =
                self.judge_candidate(step, start, Approach::Held, Candidate { tree, ..candidate })?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
