//! The one home of each goal's state, and of the second readings. Nothing here runs a check or asks a model.

use std::collections::{BTreeMap, BTreeSet};

use super::StepResult;
use super::attempts::Attempts;
use crate::Result;
use crate::state::{Finding, GeneratedTest, NotableChange, Progress, SecondReading, StoredLedger};
use crate::work::{ConversationStart, Goal, GoalKind, Step};
use crate::workspace::Snapshot;

/// A review's finding may be mistaken, so it gets few.
const ATTEMPTS_AT_A_FINDING: u32 = 2;

#[derive(Default)]
struct GoalState {
    progress: Progress,
    tests: Vec<GeneratedTest>,
    /// Not stored: a new start begins with none, which is what gives it fresh limits.
    attempts: Attempts,
}

impl GoalState {
    /// Each is a file and a title.
    fn forget_tests(&mut self, gone: &[(String, String)]) {
        self.tests.retain_mut(|test| {
            let is_hit = gone.iter().any(|(path, title)| test.holds(path, title));
            test.names.retain(|name| {
                !gone
                    .iter()
                    .any(|(path, title)| *path == test.path && title == name)
            });
            !is_hit || !test.names.is_empty()
        });
    }
}

#[derive(Default)]
pub(crate) struct Ledger {
    goals: BTreeMap<String, GoalState>,
    readings: Vec<SecondReading>,
    /// The requirements that were read beside another, in the hope that its step had met them too.
    read_early: BTreeSet<String>,
    findings: Vec<Finding>,
    sensitive: Vec<NotableChange>,
    groundwork_in_a_row: u32,
}

impl Ledger {
    pub(crate) fn from_stored(stored: &StoredLedger) -> Self {
        let mut ledger = Self {
            goals: BTreeMap::new(),
            readings: stored.readings.clone(),
            read_early: BTreeSet::new(),
            findings: stored.findings.clone(),
            sensitive: stored.sensitive.clone(),
            groundwork_in_a_row: stored.groundwork_in_a_row,
        };
        for (key, progress) in &stored.progress {
            ledger.state(key).progress = progress.clone();
        }
        for test in &stored.tests {
            ledger.state(&test.requirement).tests.push(test.clone());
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
            sensitive: self.sensitive.clone(),
            groundwork_in_a_row: self.groundwork_in_a_row,
        }
    }

    /// A copy of the ledger, as it would be once this step is committed.
    pub(crate) fn after(&self, step: &Step, result: &StepResult) -> Self {
        let mut after = Self::from_stored(&self.to_stored());
        after.record_step(step, result);
        after
    }

    fn state(&mut self, key: &str) -> &mut GoalState {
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
        &self.sensitive
    }

    pub(super) fn attempts_at(&self, key: &str) -> Option<&Attempts> {
        self.goals.get(key).map(|state| &state.attempts)
    }

    pub(crate) fn attempts(&mut self, goal: &Goal) -> &mut Attempts {
        &mut self.state(&goal.key).attempts
    }

    /// What was learnt about each goal no longer holds.
    pub(crate) fn forget_attempts(&mut self) {
        self.goals
            .values_mut()
            .for_each(|state| state.attempts = Attempts::default());
    }

    pub(crate) fn next_start(&mut self, goal: &Goal) -> ConversationStart {
        let state = self.state(&goal.key);
        state
            .attempts
            .next_start(state.progress.failed_attempts > 0)
    }

    /// Counts an attempt that gave no commit. True if the goal is given up.
    pub(crate) fn record_failure(&mut self, goal: &Goal) -> bool {
        let state = self.state(&goal.key);
        let is_given_up = matches!(goal.kind, GoalKind::Finding(..))
            && state.attempts.failed() >= ATTEMPTS_AT_A_FINDING;
        state.progress.failed_attempts += 1;
        state.progress.settled |= is_given_up;
        is_given_up
    }

    pub(crate) fn reading_of(&self, key: &str) -> Option<&SecondReading> {
        self.readings
            .iter()
            .find(|reading| reading.requirements.iter().any(|own| own == key))
    }

    /// The readings whose work has been committed, or was found done.
    pub(super) fn settled_readings(&self) -> Vec<SecondReading> {
        let is_settled = |reading: &&SecondReading| {
            reading
                .requirements
                .iter()
                .any(|key| self.progress(key).settled)
        };
        self.readings.iter().filter(is_settled).cloned().collect()
    }

    /// It takes the place of any other reading of its requirements.
    pub(crate) fn keep_reading(&mut self, reading: SecondReading) {
        self.release(&reading.requirements);
        self.readings.push(reading);
    }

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

    pub(super) fn forget_readings(&mut self, goes: impl Fn(&SecondReading) -> bool) {
        self.readings.retain(|reading| !goes(reading));
    }

    /// Opens each disagreement again, for more fresh candidates. A reading that left sentences out is made anew.
    pub(crate) fn retry_readings(&mut self) {
        self.forget_readings(|reading| !reading.disagrees() && !reading.unanswered().is_empty());
        for reading in &mut self.readings {
            reading.was_argued = false;
        }
    }

    /// True the first time for each requirement, so that a run reads none more than twice.
    pub(crate) fn may_read_early(&mut self, key: &str) -> bool {
        self.reading_of(key).is_none() && self.read_early.insert(key.to_owned())
    }

    /// The tree from before the reading's first requirement was asked for.
    pub(crate) fn parent_of(&self, reading: &SecondReading, base: &Snapshot) -> Result<Snapshot> {
        match reading
            .requirements
            .first()
            .and_then(|key| self.progress(key).since)
        {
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

    /// Gives the tests of the goal `from` to the goal `to`, whose text holds the other's.
    pub(crate) fn move_tests(&mut self, from: &str, to: &str) {
        let tests = self.reopen(from).into_iter();
        self.state(to).tests.extend(tests.map(|test| GeneratedTest {
            requirement: to.to_owned(),
            ..test
        }));
    }

    /// The requirement `key` was worded when the run was at `commit`.
    pub(crate) fn record_new_wording(&mut self, key: &str, commit: &str) {
        self.state(key)
            .progress
            .since
            .get_or_insert_with(|| commit.to_owned());
    }

    /// Forgets a goal's work, which opens it again. Gives the tests that it had.
    pub(crate) fn reopen(&mut self, key: &str) -> Vec<GeneratedTest> {
        self.release(&[key.to_owned()]);
        self.goals
            .remove(key)
            .map(|state| state.tests)
            .unwrap_or_default()
    }

    /// The keys of the goals for which a step with this title was committed.
    pub(crate) fn goals_with_step(&self, is_its_title: &dyn Fn(&str) -> bool) -> Vec<String> {
        self.goals
            .iter()
            .filter(|(_, state)| state.progress.steps.iter().any(|title| is_its_title(title)))
            .map(|(key, _)| key.clone())
            .collect()
    }

    /// `step` is over, and any commit of it is about to be made.
    pub(crate) fn record_step(&mut self, step: &Step, result: &StepResult) {
        let is_groundwork =
            step.checks.is_empty() && result.tests.is_empty() && !step.finishes_goal;
        self.groundwork_in_a_row = if is_groundwork {
            self.groundwork_in_a_row + 1
        } else {
            0
        };
        for change in &result.notable_changes {
            if !self.sensitive.contains(change) {
                self.sensitive.push(change.clone());
            }
        }
        for (key, state) in &mut self.goals {
            state.attempts.forget_candidates();
            let is_replaced = |test: &GeneratedTest| {
                result
                    .replaced_tests
                    .iter()
                    .any(|(path, title)| test.holds(path, title))
            };
            if *key == step.goal.key {
                state.forget_tests(&result.replaced_tests);
            } else if step.goal.is_feedback && state.tests.iter().any(is_replaced) {
                state.progress.is_outranked = true;
                state.forget_tests(&result.replaced_tests);
            }
        }
        if let Some(reading) = &result.reading {
            self.keep_reading(reading.clone());
            for key in reading
                .requirements
                .iter()
                .filter(|key| **key != step.goal.key)
            {
                let progress = &mut self.state(key).progress;
                if result.has_commit && !progress.settled {
                    progress.steps.push(step.title.clone());
                }
                progress.settled = true;
            }
        }
        let state = self.state(&step.goal.key);
        state.attempts = Attempts::default();
        state.progress.settled = step.finishes_goal;
        state.progress.was_chosen_by_its_call |= step.reported_call.is_some();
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

    /// False if the review has said this before.
    pub(crate) fn add_finding(&mut self, finding: Finding) -> bool {
        let is_new = !self
            .findings
            .iter()
            .any(|known| known.quote == finding.quote && known.file == finding.file);
        self.findings.extend(is_new.then_some(finding));
        is_new
    }
}
