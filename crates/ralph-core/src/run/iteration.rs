//! One iteration: a step, the conversation that does it, and at most one commit.

use super::commit::{self, Accepted};
use super::submit::Judged;
use super::{Journal, people};
use crate::agent::{self, Agent, Feedback, Lanes, Outcome, Wants};
use crate::code::toolchain::Toolchain;
use crate::verify::Verifier;
use crate::work::{Aim, Candidate, Failed, Goal, Rejection, Step};
use crate::workspace::history;
use crate::workspace::{Snapshot, Workspace};
use crate::{Checkpoint, Result, edit};

const SCORE_PLATEAU: usize = 3;
const SAMPLE_SUBJECTS: usize = 8;

pub(super) struct Iteration<'a> {
    pub agent: &'a mut Agent,
    pub verifier: &'a mut Verifier,
    pub workspace: &'a Workspace,
    pub journal: &'a mut Journal,
    pub step: Step,
    /// The last candidate that passed the gate. It is committed, unless a later one passes too.
    pub passed: Option<Accepted>,
    /// The last commit with old tests rewritten, once a conversation has been asked to do that.
    pub rewritten: Option<Snapshot>,
    /// The name and text of each check, as they were when the model last paired them with clauses.
    pub paired_checks: Vec<(String, String)>,
    /// The model hears each of these once: a missing test, a second reading that disagrees, and weak tests.
    pub has_asked_for_test: bool,
    pub has_told_disagreement: bool,
    pub has_told_gaps: bool,
}

pub(super) fn run(
    goal: &Goal,
    agent: &mut Agent,
    verifier: &mut Verifier,
    workspace: &mut Workspace,
    journal: &mut Journal,
) -> Result<()> {
    let first = goal
        .checks
        .first()
        .map(|check| verifier.judge(&workspace.head, check));
    let ran = first.transpose()?.unwrap_or_default();
    let brief = journal.brief(verifier, workspace)?;
    let mut runner = |tree: &_, command: &_| verifier.command(workspace.commit, tree, command);
    let mut step = agent::step::next(agent, &brief, &mut runner, goal, &ran.failure, &ran.output)?;
    if matches!(goal.aim, Aim::Requirement(_)) {
        let subjects = history::latest_subjects(
            &workspace.repository,
            journal.run.base.parse()?,
            SAMPLE_SUBJECTS,
        )?;
        if let Some(subject) = agent::subject::in_style(agent, &step, &subjects)? {
            step.title = subject;
        }
    }
    journal.note_step(&step)?;

    let mut iteration = Iteration {
        agent,
        verifier,
        workspace,
        journal,
        step,
        passed: None,
        rewritten: None,
        paired_checks: Vec::new(),
        has_asked_for_test: false,
        has_told_disagreement: false,
        has_told_gaps: false,
    };
    let ending = iteration.converse();
    iteration.agent.hang_up();
    if ending.is_ok() && iteration.passed.is_none() {
        iteration.take_best_part()?;
    }
    // What passed the gate is kept, even if the time ran out while it was being improved.
    if let Some(accepted) = iteration.passed {
        commit::accept(&accepted, verifier, workspace, journal)?;
    }
    ending
}

impl Iteration<'_> {
    /// Judges each submission, until one is taken or every conversation is over.
    fn converse(&mut self) -> Result<()> {
        let mut lanes = self.begin()?;
        loop {
            let mut runner =
                |tree: &_, command: &_| self.verifier.command(self.workspace.commit, tree, command);
            let is_over = match lanes.next(self.agent, &mut runner)? {
                None => true,
                Some(Outcome::Stalled {
                    reason,
                    tree,
                    failures,
                }) => self.note_stall(&reason, tree, failures)?,
                Some(Outcome::Submitted(candidate)) => match self.submit(candidate)? {
                    Judged::Taken => true,
                    Judged::Improvable(advice) => !lanes.reject(self.agent, &advice)?,
                    Judged::Rejected(failed) => self.reject(failed, &mut lanes)?,
                },
            };
            if is_over || people::have_spoken(&self.verifier.intent(), self.journal) {
                return Ok(());
            }
        }
    }

    fn begin(&mut self) -> Result<Lanes> {
        let head = &self.workspace.head;
        let goal = self.step.goal.clone();
        let sketch = head
            .with_text(&self.step.files[0], "")
            .unwrap_or_else(|_| head.clone());
        self.find_language(&sketch);
        let mut fresh = head.clone();
        if let Some(draft) = self.journal.ledger.progress(&goal.key).draft {
            fresh = head.with_text(
                &draft.path,
                &edit::with_test(head, &draft.path, &draft.body),
            )?;
        }
        let brief = self.journal.brief(self.verifier, self.workspace)?;
        let wants_test = self.may_have_a_test() && self.step.checks.is_empty();
        let mut conversations = Vec::new();
        for lane in 0..self.agent.lanes() {
            let start = self.journal.next_start(&goal);
            if lane == 0 {
                self.journal.note_attempt(
                    &goal,
                    if start.from.is_some() {
                        "from the best so far"
                    } else {
                        "fresh"
                    },
                );
            }
            let tree = start.from.as_ref().map_or(&fresh, |best| &best.tree);
            conversations.push(agent::task::for_step(
                self.agent, &brief, &self.step, &start, tree, wants_test,
            )?);
        }
        Ok(Lanes::new(conversations))
    }

    /// A new project has no language until its first file is named.
    pub(super) fn find_language(&mut self, tree: &Snapshot) {
        if self.verifier.toolchain().language.is_none()
            || !self.workspace.head.paths().any(crate::code::is_source)
        {
            let toolchain = Toolchain::detect(
                tree,
                Some(&self.verifier.intent()),
                &self.journal.settings.project,
            );
            self.verifier.set_toolchain(toolchain);
        } else if tree.entry("package.json") != self.workspace.head.entry("package.json")
            && self.journal.settings.project.test.is_none()
        {
            self.verifier
                .set_toolchain(self.verifier.toolchain().clone().with_page_tests(tree));
        }
    }

    pub(super) fn may_have_a_test(&self) -> bool {
        let goal = &self.step.goal;
        matches!(goal.aim, Aim::Requirement(_))
            && self.step.is_testable
            && self.journal.ledger.may_have_a_test(goal)
    }

    /// True if the iteration is over.
    fn reject(&mut self, failed: Failed, lanes: &mut Lanes) -> Result<bool> {
        let goal = self.step.goal.clone();
        let rejection = failed.rejection.clone();
        let wants = match () {
            () if rejection.breaks_a_rule => Wants::OtherCode,
            () if rejection.is_by_own_test => Wants::Agreement,
            () => Wants::Code,
        };
        let mut feedback = Feedback {
            text: rejection.reason.clone(),
            output: rejection.output,
            wants,
        };
        if self.journal.tries_since_the_score_rose().len() >= SCORE_PLATEAU {
            feedback.text += "\nThe score has stopped rising. Say in one sentence which different approach you take.";
        }
        self.journal.ledger.attempts(&goal).note_rejected(failed);
        self.verifier.forget_candidates(&self.workspace.head);
        if lanes.reject(self.agent, &feedback)? {
            self.journal.note_attempt(&goal, "repair");
        } else if rejection.is_by_own_test && self.passed.is_none() {
            self.journal
                .events
                .warn("the code never passed the test that came with it; that test is dropped");
            self.journal.ledger.drop_test(&goal);
            self.journal.ledger.attempts(&goal).best = None;
        }
        self.journal
            .note_failure(&self.step, &self.workspace.head, &rejection.reason)
    }

    /// True if the iteration is over.
    fn note_stall(&mut self, reason: &str, tree: Snapshot, failures: u32) -> Result<bool> {
        let reason = format!("The conversation stalled. {reason}");
        self.journal.events.note(crate::one_line(&reason, 200));
        let attempts = self.journal.ledger.attempts(&self.step.goal);
        (0..failures).for_each(|_| attempts.note_unusable());
        // Work that was never submitted is not thrown away.
        if attempts.best.is_none() && tree.id() != self.workspace.head.id() {
            attempts.offer(Failed {
                tree,
                rejection: Rejection::new(Checkpoint::Build, &reason),
            });
        }
        self.journal
            .note_failure(&self.step, &self.workspace.head, &reason)
    }

    /// A candidate that passes some of the step's checks, and breaks nothing, is a step too.
    fn take_best_part(&mut self) -> Result<()> {
        let best = &mut self.journal.ledger.attempts(&self.step.goal).best;
        let Some(Failed { tree, rejection }) =
            best.take_if(|best| !best.rejection.gained.is_empty())
        else {
            return Ok(());
        };
        self.step.title = format!("In part: {}", self.step.title);
        self.step.checks = rejection.gained;
        self.step.finishes = false;
        self.submit(Candidate {
            tree,
            summary: String::new(),
        })
        .map(drop)
    }
}
