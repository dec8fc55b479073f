//! The ledger remembers each goal's progress, and the second readings. Nothing here runs a check or asks a model.

use std::collections::{BTreeMap, BTreeSet};

use super::StepResult;
use super::attempts::Attempts;
use crate::Result;
use crate::state::{Finding, GeneratedTest, NotableChange, Progress, SecondReading, StoredLedger};
use crate::work::{ConversationStart, Goal, GoalKind, Step};
use crate::workspace::Snapshot;

/// A finding of the spec review may be mistaken, so it gets few attempts.
const ATTEMPTS_AT_A_FINDING: u32 = 2;

#[derive(Default)]
struct GoalState {
    progress: Progress,
    tests: Vec<GeneratedTest>,
    /// Attempts are not stored, so a resumed run counts them from zero.
    attempts: Attempts,
}

impl GoalState {
    /// Whether the goal has one of `cases`, each of which is a path and a title.
    fn has_any_test(&self, cases: &[(String, String)]) -> bool {
        self.tests.iter().any(|test| holds_any(test, cases))
    }

    /// Forgets `cases`, and each test that has no case left.
    fn forget_tests(&mut self, cases: &[(String, String)]) {
        self.tests.retain_mut(|test| {
            if !holds_any(test, cases) {
                return true;
            }
            test.names
                .retain(|name| !cases.contains(&(test.path.clone(), name.clone())));
            !test.names.is_empty()
        });
    }
}

fn holds_any(test: &GeneratedTest, cases: &[(String, String)]) -> bool {
    cases.iter().any(|(path, title)| test.holds(path, title))
}

#[derive(Default)]
pub(crate) struct Ledger {
    /// By the goal's key.
    goals: BTreeMap<String, GoalState>,
    readings: Vec<SecondReading>,
    /// The requirements that were read before any step of their own, since another's step seemed to meet them.
    read_early: BTreeSet<String>,
    findings: Vec<Finding>,
    notable_changes: Vec<NotableChange>,
    /// How many steps in a row had no check, added no test and did not finish their goal.
    groundwork_in_a_row: u32,
}

impl Ledger {
    pub(crate) fn from_stored(stored: &StoredLedger) -> Self {
        let mut ledger = Self {
            goals: BTreeMap::new(),
            readings: stored.readings.clone(),
            read_early: BTreeSet::new(),
            findings: stored.findings.clone(),
            notable_changes: stored.sensitive.clone(),
            groundwork_in_a_row: stored.groundwork_in_a_row,
        };
        for (key, progress) in &stored.progress {
            ledger.state_mut(key).progress = progress.clone();
        }
        for test in &stored.tests {
            ledger.state_mut(&test.requirement).tests.push(test.clone());
        }
        ledger
    }

    pub(crate) fn to_stored(&self) -> StoredLedger {
        let mut progress = BTreeMap::new();
        for (key, state) in &self.goals {
            if state.progress != Progress::default() {
                progress.insert(key.clone(), state.progress.clone());
            }
        }
        StoredLedger {
            progress,
            tests: self.tests(),
            readings: self.readings.clone(),
            findings: self.findings.clone(),
            sensitive: self.notable_changes.clone(),
            groundwork_in_a_row: self.groundwork_in_a_row,
        }
    }

    /// A copy of the ledger, as it would be once this step is committed.
    pub(crate) fn after_step(&self, step: &Step, result: &StepResult) -> Self {
        let mut after = Self::from_stored(&self.to_stored());
        after.record_step(step, result);
        after
    }

    fn state_mut(&mut self, key: &str) -> &mut GoalState {
        self.goals.entry(key.to_owned()).or_default()
    }

    pub(crate) fn progress(&self, key: &str) -> Progress {
        self.goals
            .get(key)
            .map(|state| state.progress.clone())
            .unwrap_or_default()
    }

    /// The generated tests that have been committed.
    pub(crate) fn tests(&self) -> Vec<GeneratedTest> {
        self.goals
            .values()
            .flat_map(|state| state.tests.clone())
            .collect()
    }

    pub(crate) fn tests_of(&self, key: &str) -> &[GeneratedTest] {
        self.goals.get(key).map_or(&[], |state| &state.tests)
    }

    pub(super) fn findings(&self) -> &[Finding] {
        &self.findings
    }

    pub(super) fn groundwork_in_a_row(&self) -> u32 {
        self.groundwork_in_a_row
    }

    pub(super) fn notable_changes(&self) -> &[NotableChange] {
        &self.notable_changes
    }

    pub(super) fn attempts_at(&self, key: &str) -> Option<&Attempts> {
        self.goals.get(key).map(|state| &state.attempts)
    }

    pub(crate) fn attempts(&mut self, goal: &Goal) -> &mut Attempts {
        &mut self.state_mut(&goal.key).attempts
    }

    /// Gives every goal a fresh count of attempts.
    pub(crate) fn forget_attempts(&mut self) {
        for state in self.goals.values_mut() {
            state.attempts = Attempts::default();
        }
    }

    pub(crate) fn next_start(&mut self, goal: &Goal) -> ConversationStart {
        let state = self.state_mut(&goal.key);
        state
            .attempts
            .next_start(state.progress.failed_attempts > 0)
    }

    /// Counts an attempt that gave no commit. Returns whether the goal is given up.
    pub(crate) fn record_failure(&mut self, goal: &Goal) -> bool {
        let state = self.state_mut(&goal.key);
        let is_given_up = matches!(goal.kind, GoalKind::Finding(..))
            && state.attempts.failed() >= ATTEMPTS_AT_A_FINDING;
        state.progress.failed_attempts += 1;
        state.progress.work_is_finished |= is_given_up;
        is_given_up
    }

    pub(crate) fn reading_of(&self, key: &str) -> Option<&SecondReading> {
        self.readings
            .iter()
            .find(|reading| reading.requirements.iter().any(|own| own == key))
    }

    /// The readings whose work has been committed, or was found done.
    pub(super) fn readings_of_finished_work(&self) -> Vec<SecondReading> {
        let is_settled = |reading: &&SecondReading| {
            reading
                .requirements
                .iter()
                .any(|key| self.progress(key).work_is_finished)
        };
        self.readings.iter().filter(is_settled).cloned().collect()
    }

    /// Stores `reading`, in place of any other reading of its requirements.
    pub(crate) fn keep_reading(&mut self, reading: SecondReading) {
        self.release(&reading.requirements);
        self.readings.push(reading);
    }

    /// Takes these requirements out of every reading.
    fn release(&mut self, keys: &[String]) {
        for reading in &mut self.readings {
            for key in keys {
                if reading.requirements.contains(key) {
                    reading.release(key);
                }
            }
        }
        self.forget_readings(|reading| reading.requirements.is_empty());
    }

    pub(super) fn forget_readings(&mut self, should_forget: impl Fn(&SecondReading) -> bool) {
        self.readings.retain(|reading| !should_forget(reading));
    }

    /// Opens each disagreement again, for more fresh candidates. A reading that left sentences out is made anew.
    pub(crate) fn retry_readings(&mut self) {
        self.forget_readings(|reading| !reading.disagrees() && !reading.unanswered().is_empty());
        for reading in &mut self.readings {
            reading.dispute_is_over = false;
        }
    }

    /// Returns whether a requirement may be read before its own step.
    /// That is allowed once, so no requirement is read more than twice.
    pub(crate) fn claim_early_reading(&mut self, key: &str) -> bool {
        self.reading_of(key).is_none() && self.read_early.insert(key.to_owned())
    }

    /// The tree from before the reading's first requirement was asked for.
    pub(crate) fn tree_before(&self, reading: &SecondReading, base: &Snapshot) -> Result<Snapshot> {
        let first = reading.requirements.first();
        match first.and_then(|key| self.progress(key).since) {
            Some(commit) => base.at_commit(commit.parse()?),
            None => Ok(base.clone()),
        }
    }

    /// The pieces of code that the commits of the reading's requirements changed.
    pub(super) fn places_of(&self, reading: &SecondReading) -> Vec<String> {
        reading
            .requirements
            .iter()
            .flat_map(|key| self.progress(key).pieces)
            .collect()
    }

    /// Gives the tests of the goal `from` to the goal `to`, whose text contains that of `from`.
    pub(crate) fn move_tests(&mut self, from: &str, to: &str) {
        let tests = self.reopen(from).into_iter();
        self.state_mut(to)
            .tests
            .extend(tests.map(|test| GeneratedTest {
                requirement: to.to_owned(),
                ..test
            }));
    }

    /// Records that the requirement `key` first appeared when the run was at `commit`.
    pub(crate) fn record_new_wording(&mut self, key: &str, commit: &str) {
        self.state_mut(key)
            .progress
            .since
            .get_or_insert_with(|| commit.to_owned());
    }

    /// Forgets a goal's work, which opens it again. Returns the tests that it had.
    pub(crate) fn reopen(&mut self, key: &str) -> Vec<GeneratedTest> {
        self.release(&[key.to_owned()]);
        self.goals
            .remove(key)
            .map(|state| state.tests)
            .unwrap_or_default()
    }

    /// The keys of the goals that have a committed step whose title `matches`.
    pub(crate) fn goals_with_step(&self, matches: &dyn Fn(&str) -> bool) -> Vec<String> {
        self.goals
            .iter()
            .filter(|(_, state)| state.progress.steps.iter().any(|title| matches(title)))
            .map(|(key, _)| key.clone())
            .collect()
    }

    /// Records a step that is over. Call this before its commit, so that both are saved together.
    pub(crate) fn record_step(&mut self, step: &Step, result: &StepResult) {
        let is_groundwork =
            step.checks.is_empty() && result.tests.is_empty() && !step.finishes_goal;
        self.groundwork_in_a_row = if is_groundwork {
            self.groundwork_in_a_row + 1
        } else {
            0
        };
        for change in &result.notable_changes {
            if !self.notable_changes.contains(change) {
                self.notable_changes.push(change.clone());
            }
        }
        for state in self.goals.values_mut() {
            state.attempts.forget_candidates();
        }
        self.forget_replaced_tests(&step.goal, &result.replaced_tests);
        if let Some(reading) = &result.reading {
            self.keep_reading(reading.clone());
            self.settle_other_requirements(reading, step, result);
        }
        let state = self.state_mut(&step.goal.key);
        state.attempts = Attempts::default();
        state.progress.work_is_finished = step.finishes_goal;
        state.progress.was_picked_by_reported_call |= step.reported_call.is_some();
        state.progress.repaired_suite |= result.repairs_suite;
        state.progress.pieces.extend(result.pieces.clone());
        state.tests.extend(result.tests.clone());
        match step.goal.kind {
            GoalKind::Requirement(_) if result.has_commit => {
                state.progress.steps.push(step.title.clone())
            }
            GoalKind::Finding(index, _) => self.findings[index].fixed = result.has_commit,
            _ => {}
        }
    }

    /// A step may replace tests of its own goal. Feedback may also replace another goal's, and then outranks that goal.
    fn forget_replaced_tests(&mut self, goal: &Goal, replaced: &[(String, String)]) {
        for (key, state) in &mut self.goals {
            if *key == goal.key {
                state.forget_tests(replaced);
            } else if goal.is_feedback && state.has_any_test(replaced) {
                state.progress.is_overridden_by_feedback = true;
                state.forget_tests(replaced);
            }
        }
    }

    /// The step has met the other requirements of its reading too, so they need no step of their own.
    fn settle_other_requirements(
        &mut self,
        reading: &SecondReading,
        step: &Step,
        result: &StepResult,
    ) {
        for key in &reading.requirements {
            if *key == step.goal.key {
                continue;
            }
            let progress = &mut self.state_mut(key).progress;
            if result.has_commit && !progress.work_is_finished {
                progress.steps.push(step.title.clone());
            }
            progress.work_is_finished = true;
        }
    }

    /// Returns false if the spec review has reported this before.
    pub(crate) fn add_finding(&mut self, finding: Finding) -> bool {
        let mut known = self.findings.iter();
        if known.any(|known| known.quote == finding.quote && known.file == finding.file) {
            return false;
        }
        self.findings.push(finding);
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn goal(key: &str, kind: GoalKind) -> Goal {
        Goal {
            key: key.to_owned(),
            kind,
            ..Goal::default()
        }
    }

    #[test]
    fn only_a_finding_is_given_up_after_two_failures() {
        let finding = GoalKind::Finding(0, "a.py".to_owned());
        let table = [
            (finding.clone(), 1, false),
            (finding, 2, true),
            (GoalKind::Requirement(0), 2, false),
        ];
        for (kind, failures, is_given_up) in table {
            let goal = goal("a", kind);
            let mut ledger = Ledger::default();
            for _ in 0..failures {
                ledger.attempts(&goal).record_unusable();
            }
            assert_eq!(ledger.record_failure(&goal), is_given_up, "{goal:?}");
        }
    }

    #[test]
    fn a_step_settles_every_requirement_of_its_reading() {
        let step = Step {
            goal: goal("a", GoalKind::Requirement(0)),
            title: "Triple".to_owned(),
            finishes_goal: true,
            ..Step::default()
        };
        let reading = SecondReading {
            requirements: vec!["a".to_owned(), "b".to_owned()],
            ..SecondReading::default()
        };
        let result = StepResult {
            has_commit: true,
            reading: Some(reading),
            ..StepResult::default()
        };
        let ledger = Ledger::default().after_step(&step, &result);
        assert_eq!(
            ["a", "b", "c"].map(|key| ledger.progress(key).work_is_finished),
            [true, true, false]
        );
        assert_eq!(ledger.progress("b").steps, ["Triple"]);
    }

    #[test]
    fn a_requirement_is_read_early_only_once() {
        let mut ledger = Ledger::default();
        assert!(ledger.claim_early_reading("a"));
        assert!(!ledger.claim_early_reading("a"));
    }
}
