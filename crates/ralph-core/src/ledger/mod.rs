//! The one home of each goal's state. Requirements and evidence go in; verdicts, the next goal and stalls come out.
//! Nothing here reads a file, runs a check or asks a model.

mod attempts;
mod goals;
mod verdict;

use std::collections::BTreeMap;

use attempts::Attempts;
pub(crate) use attempts::Unusable;
pub(crate) use goals::Assessment;

use crate::Run;
use crate::state::{Draft, Finding, GeneratedTest, Progress};
use crate::work::{Aim, Attempt, Choices, Goal, Step};

const MOST_GROUNDWORK_IN_A_ROW: u32 = 3;
/// After this many, a requirement gets no further generated test.
const MOST_DROPPED: u32 = 2;
/// Attempts that only the test stopped, after which the test is the likelier to be wrong.
const MOST_BLOCKED: u32 = 4;
/// A review's finding may be mistaken, so it gets few.
const ATTEMPTS_AT_A_FINDING: u32 = 2;

#[derive(Default)]
struct GoalState {
    progress: Progress,
    tests: Vec<GeneratedTest>,
    /// Not stored: a new start begins with none, which is what gives it fresh limits.
    attempts: Attempts,
}

#[derive(Default)]
pub(crate) struct Ledger {
    goals: BTreeMap<String, GoalState>,
    findings: Vec<Finding>,
    groundwork_in_a_row: u32,
}

impl Ledger {
    pub(crate) fn of(run: &Run) -> Self {
        let mut ledger =
            Self { findings: run.findings.clone(), groundwork_in_a_row: run.groundwork_in_a_row, ..Self::default() };
        run.progress.iter().for_each(|(key, progress)| ledger.state(key).progress = progress.clone());
        run.tests.iter().for_each(|test| ledger.state(&test.requirement).tests.push(test.clone()));
        ledger
    }

    pub(crate) fn store_in(&self, run: &mut Run) {
        let begun = self.goals.iter().filter(|(_, state)| state.progress != Progress::default());
        run.progress = begun.map(|(key, state)| (key.clone(), state.progress.clone())).collect();
        (run.tests, run.findings, run.groundwork_in_a_row) =
            (self.tests(), self.findings.clone(), self.groundwork_in_a_row);
    }

    fn state(&mut self, key: &str) -> &mut GoalState {
        self.goals.entry(key.to_owned()).or_default()
    }

    pub(crate) fn progress(&self, key: &str) -> Progress {
        self.goals.get(key).map(|state| state.progress.clone()).unwrap_or_default()
    }

    /// The generated tests that have been committed.
    pub(crate) fn tests(&self) -> Vec<GeneratedTest> {
        self.goals.values().flat_map(|state| state.tests.clone()).collect()
    }

    pub(crate) fn attempts(&mut self, goal: &Goal) -> &mut Attempts {
        &mut self.state(&goal.key).attempts
    }

    /// What was learnt about each goal no longer holds.
    pub(crate) fn forget_attempts(&mut self) {
        self.goals.values_mut().for_each(|state| state.attempts = Attempts::default());
    }

    /// The step in hand, while its frozen test waits for its code.
    pub(crate) fn waiting_step(&mut self, goal: &Goal) -> Option<Step> {
        let state = self.state(&goal.key);
        state.attempts.step.take().filter(|_| state.progress.draft.is_some())
    }

    pub(crate) fn next_attempt(&mut self, goal: &Goal, choices: Choices) -> Attempt {
        let may_skeleton = choices.may_skeleton && self.groundwork_in_a_row < MOST_GROUNDWORK_IN_A_ROW;
        let state = self.state(&goal.key);
        state.attempts.next(Choices { may_skeleton, ..choices }, state.progress.failed_attempts > 0)
    }

    /// Counts an attempt that gave no commit. True if the goal is given up.
    pub(crate) fn note_failure(&mut self, goal: &Goal) -> bool {
        let state = self.state(&goal.key);
        let is_given_up = matches!(goal.aim, Aim::Finding(..)) && state.attempts.failed() >= ATTEMPTS_AT_A_FINDING;
        state.progress.failed_attempts += 1;
        state.progress.settled |= is_given_up;
        is_given_up
    }

    /// The model found nothing to change.
    pub(crate) fn settle(&mut self, goal: &Goal) {
        self.state(&goal.key).progress.settled = true;
    }

    pub(crate) fn note_unreproduced(&mut self, goal: &Goal) {
        let progress = &mut self.state(&goal.key).progress;
        (progress.is_unreproduced, progress.settled) = (true, true);
    }

    /// A further test is asked for once for each gap.
    pub(crate) fn note_gaps_asked(&mut self, goal: &Goal) {
        self.state(&goal.key).progress.gaps_asked.extend(goal.gaps.iter().map(|gap| gap.key.clone()));
    }

    /// The requirement `key` was worded when the run was at `commit`.
    pub(crate) fn note_wording(&mut self, key: &str, commit: &str) {
        self.state(key).progress.since.get_or_insert_with(|| commit.to_owned());
    }

    /// Forgets a goal's work, which opens it again. Gives the tests that it had.
    pub(crate) fn reopen(&mut self, key: &str) -> Vec<GeneratedTest> {
        self.goals.remove(key).map(|state| state.tests).unwrap_or_default()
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

    pub(crate) fn freeze(&mut self, goal: &Goal, draft: Draft) {
        self.state(&goal.key).progress.draft = Some(draft);
    }

    /// Counts a candidate that only the frozen test stopped. Gives the reason if the test should now go.
    pub(crate) fn note_blocked(&mut self, goal: &Goal) -> Option<String> {
        let draft = self.state(&goal.key).progress.draft.as_mut().filter(|draft| !draft.is_users_word)?;
        draft.blocked += 1;
        (draft.blocked >= MOST_BLOCKED)
            .then(|| format!("stopped {MOST_BLOCKED} attempts that had passed every check before it"))
    }

    /// A further test failed on the committed code. Until one passes, that speaks against "done".
    pub(crate) fn note_disagreement(&mut self, goal: &Goal) {
        self.state(&goal.key).progress.has_unpassed_test = true;
    }

    pub(crate) fn drop_test(&mut self, goal: &Goal) {
        let state = self.state(&goal.key);
        (state.progress.draft, state.attempts) = (None, Attempts::default());
        state.progress.dropped_tests += 1;
        state.progress.has_unpassed_test = true;
    }

    /// `step` is about to be committed, with `test` if it had one.
    pub(crate) fn note_commit(&mut self, step: &Step, test: Option<GeneratedTest>) {
        self.groundwork_in_a_row = if step.is_groundwork() { self.groundwork_in_a_row + 1 } else { 0 };
        for state in self.goals.values_mut() {
            state.attempts.forget_candidates();
            let is_retired = |test: &GeneratedTest, name: &String| {
                step.retires.iter().any(|(_, retired)| retired == name) && step.goal.key != test.requirement
            };
            let has_retired =
                |test: &GeneratedTest| test.names.iter().chain([&test.path]).any(|name| is_retired(test, name));
            state.progress.is_outranked |= state.tests.iter().any(has_retired);
            state.tests.retain(|test| !has_retired(test));
        }
        let state = self.state(&step.goal.key);
        (state.progress.settled, state.attempts) = (step.finishes, Attempts::default());
        state.progress.draft.take_if(|_| !step.is_groundwork());
        state.progress.has_unpassed_test &= test.is_none();
        state.tests.extend(test);
        match step.goal.aim {
            Aim::Requirement(_) => state.progress.steps.push(step.title.clone()),
            Aim::Finding(index, _) => self.findings[index].fixed = true,
            _ => {}
        }
    }

    /// False if the review has said this before.
    pub(crate) fn add_finding(&mut self, finding: Finding) -> bool {
        let is_new = !self.findings.iter().any(|known| known.quote == finding.quote && known.file == finding.file);
        self.findings.extend(is_new.then_some(finding));
        is_new
    }

    pub(crate) fn has_fixed_a_finding(&self) -> bool {
        self.findings.iter().any(|finding| finding.fixed)
    }
}
