//! The one home of each goal's state. Requirements and evidence go in; verdicts, the next goal and stalls come out.
//! Nothing here reads a file, runs a check or asks a model.

mod attempts;
mod goals;
mod verdict;

use std::collections::BTreeMap;

use attempts::Attempts;
pub(crate) use goals::Assessment;

use crate::Run;
use crate::state::{Finding, GeneratedTest, Progress, Sensitive};
use crate::text::fingerprint;
use crate::work::{Aim, Claims, Goal, Start, Step};

const MOST_GROUNDWORK_IN_A_ROW: u32 = 3;
/// After this many conversations that only their own tests stopped, the next is asked for none.
const MOST_DROPPED: u32 = 2;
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

/// What a step's commit brings.
#[derive(Default)]
pub(crate) struct Landed {
    /// False for a step that found its work done.
    pub has_commit: bool,
    pub tests: Vec<GeneratedTest>,
    /// The tests that it rewrote or took out, by file and title.
    pub replaced_tests: Vec<(String, String)>,
    pub sensitive: Vec<Sensitive>,
    pub repairs_suite: bool,
    /// The pieces of code that it changes.
    pub pieces: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Ledger {
    goals: BTreeMap<String, GoalState>,
    findings: Vec<Finding>,
    sensitive: Vec<Sensitive>,
    groundwork_in_a_row: u32,
}

impl Ledger {
    pub(crate) fn of(run: &Run) -> Self {
        let mut ledger = Self {
            goals: BTreeMap::new(),
            findings: run.findings.clone(),
            sensitive: run.sensitive.clone(),
            groundwork_in_a_row: run.groundwork_in_a_row,
        };
        for (key, progress) in &run.progress {
            ledger.state(key).progress = progress.clone();
        }
        for test in &run.tests {
            ledger.state(&test.requirement).tests.push(test.clone());
        }
        ledger
    }

    pub(crate) fn store_in(&self, run: &mut Run) {
        let Claims {
            tests,
            progress,
            sensitive,
        } = self.claims();
        run.tests = tests;
        run.progress = progress;
        run.sensitive = sensitive;
        run.findings = self.findings.clone();
        run.groundwork_in_a_row = self.groundwork_in_a_row;
    }

    pub(crate) fn claims(&self) -> Claims {
        let begun = self
            .goals
            .iter()
            .filter(|(_, state)| state.progress != Progress::default());
        Claims {
            tests: self.tests(),
            progress: begun
                .map(|(key, state)| (key.clone(), state.progress.clone()))
                .collect(),
            sensitive: self.sensitive.clone(),
        }
    }

    /// The claims as they would be with this step landed.
    pub(crate) fn claims_after(&self, step: &Step, landed: &Landed) -> Claims {
        let mut run = Run::default();
        self.store_in(&mut run);
        let mut after = Self::of(&run);
        after.note_step(step, landed);
        after.claims()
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

    pub(crate) fn attempts(&mut self, goal: &Goal) -> &mut Attempts {
        &mut self.state(&goal.key).attempts
    }

    /// What was learnt about each goal no longer holds.
    pub(crate) fn forget_attempts(&mut self) {
        self.goals
            .values_mut()
            .for_each(|state| state.attempts = Attempts::default());
    }

    pub(crate) fn next_start(&mut self, goal: &Goal) -> Start {
        let state = self.state(&goal.key);
        state
            .attempts
            .next_start(state.progress.failed_attempts > 0)
    }

    /// Counts an attempt that gave no commit. True if the goal is given up.
    pub(crate) fn note_failure(&mut self, goal: &Goal) -> bool {
        let state = self.state(&goal.key);
        let is_given_up = matches!(goal.aim, Aim::Finding(..))
            && state.attempts.failed() >= ATTEMPTS_AT_A_FINDING;
        state.progress.failed_attempts += 1;
        state.progress.settled |= is_given_up;
        is_given_up
    }

    /// Each is a clause with the name of its check.
    pub(crate) fn note_pairs(
        &mut self,
        goal: &Goal,
        pairs: &[(String, String)],
        remarks: &[String],
    ) {
        let progress = &mut self.state(&goal.key).progress;
        progress.pairs = pairs
            .iter()
            .map(|(clause, check)| (fingerprint(clause), check.clone()))
            .collect();
        progress
            .remarks
            .extend(remarks.iter().map(|clause| fingerprint(clause)));
    }

    pub(crate) fn note_second_reading(&mut self, goal: &Goal, files: BTreeMap<String, String>) {
        self.state(&goal.key).progress.second_reading = Some(files);
    }

    /// Gives the tests of the goal `from` to the goal `to`, whose text holds the other's.
    pub(crate) fn hand_over(&mut self, from: &str, to: &str) {
        let tests = self.reopen(from).into_iter();
        self.state(to).tests.extend(tests.map(|test| GeneratedTest {
            requirement: to.to_owned(),
            ..test
        }));
    }

    /// The requirement `key` was worded when the run was at `commit`.
    pub(crate) fn note_wording(&mut self, key: &str, commit: &str) {
        self.state(key)
            .progress
            .since
            .get_or_insert_with(|| commit.to_owned());
    }

    /// Forgets a goal's work, which opens it again. Gives the tests that it had.
    pub(crate) fn reopen(&mut self, key: &str) -> Vec<GeneratedTest> {
        self.goals
            .remove(key)
            .map(|state| state.tests)
            .unwrap_or_default()
    }

    /// The keys of the goals for which a step with this title was committed.
    pub(crate) fn goals_of(&self, is_its_title: &dyn Fn(&str) -> bool) -> Vec<String> {
        self.goals
            .iter()
            .filter(|(_, state)| state.progress.steps.iter().any(|title| is_its_title(title)))
            .map(|(key, _)| key.clone())
            .collect()
    }

    pub(crate) fn may_have_a_test(&self, goal: &Goal) -> bool {
        self.progress(&goal.key).dropped_tests < MOST_DROPPED
    }

    /// A conversation has ended with code that only its own test stopped. Either may be what is wrong.
    pub(crate) fn drop_test(&mut self, goal: &Goal) {
        let progress = &mut self.state(&goal.key).progress;
        progress.draft = None;
        progress.dropped_tests += 1;
        progress.has_unpassed_test = true;
    }

    /// `step` is over, and any commit of it is about to be made.
    pub(crate) fn note_step(&mut self, step: &Step, landed: &Landed) {
        let is_groundwork = step.checks.is_empty() && landed.tests.is_empty() && !step.finishes;
        self.groundwork_in_a_row = if is_groundwork {
            self.groundwork_in_a_row + 1
        } else {
            0
        };
        for change in &landed.sensitive {
            if !self.sensitive.contains(change) {
                self.sensitive.push(change.clone());
            }
        }
        for (key, state) in &mut self.goals {
            state.attempts.forget_candidates();
            let is_replaced = |test: &GeneratedTest| {
                landed
                    .replaced_tests
                    .iter()
                    .any(|(path, title)| test.holds(path, title))
            };
            if *key == step.goal.key {
                state.forget_tests(&landed.replaced_tests);
            } else if step.goal.is_feedback && state.tests.iter().any(is_replaced) {
                state.progress.is_outranked = true;
                state.forget_tests(&landed.replaced_tests);
            }
        }
        let state = self.state(&step.goal.key);
        state.attempts = Attempts::default();
        state.progress.settled = step.finishes;
        state.progress.draft = None;
        state.progress.has_unpassed_test &= landed.tests.is_empty();
        state.progress.repaired_suite |= landed.repairs_suite;
        state.progress.pieces.extend(landed.pieces.clone());
        state.tests.extend(landed.tests.clone());
        match step.goal.aim {
            Aim::Requirement(_) if landed.has_commit => {
                state.progress.steps.push(step.title.clone())
            }
            Aim::Finding(index, _) => self.findings[index].fixed = landed.has_commit,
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

    pub(crate) fn has_fixed_a_finding(&self) -> bool {
        self.findings.iter().any(|finding| finding.fixed)
    }
}
