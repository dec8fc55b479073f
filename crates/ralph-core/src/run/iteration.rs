//! One iteration: a step, the conversation that does it, and at most one commit.

use super::commit::{self, Accepted};
use super::journal::LONGEST_QUESTION;
use super::submit::{Judged, Told};
use super::{Journal, Judge, people};
use crate::agent::{self, Agent, Feedback, Lanes, Outcome, Wants};
use crate::checks;
use crate::code::toolchain::Toolchain;
use crate::work::{Aim, Candidate, Failed, Goal, Rejection, Start, Step};
use crate::workspace::{Snapshot, Workspace};
use crate::{Checkpoint, Result, edit};

const UNCHANGED: &str = "These same files were submitted before, so they were not checked again. \
    Change the code with edit or write. Only if you are sure that the check is wrong, call ask. It fails so:";
const SCORE_PLATEAU: usize = 3;
const MOST_ATTEMPTS_AT_A_CALL: u32 = 10;

pub(super) struct Iteration<'a> {
    pub agent: &'a mut Agent,
    pub judge: &'a mut Judge,
    pub workspace: &'a Workspace,
    pub journal: &'a mut Journal,
    pub step: Step,
    /// The model has no tools in this iteration.
    pub uses_the_adapter: bool,
    /// The best candidate that has passed the gate. It is committed when the iteration ends.
    pub held: Option<Accepted>,
    /// The last commit with old tests rewritten, once a conversation has been asked to do that.
    pub rewritten: Option<Snapshot>,
    pub told: Told,
    /// The model's question for the user, with its files. It counts only if no conversation brings a candidate.
    pub question: Option<Candidate>,
}

pub(super) fn run(
    goal: &Goal,
    agent: &mut Agent,
    judge: &mut Judge,
    workspace: &mut Workspace,
    journal: &mut Journal,
) -> Result<()> {
    let step = choose_step(goal, agent, judge, workspace, journal)?;
    journal.note_step(&step)?;
    let mut iteration = Iteration {
        uses_the_adapter: agent.uses_the_adapter(),
        agent,
        judge,
        workspace,
        journal,
        told: Told::at_the_start_of(&step),
        step,
        held: None,
        rewritten: None,
        question: None,
    };
    let ending = iteration.work();
    iteration.agent.hang_up();
    // What passed the gate is kept, even if the time ran out while it was being improved.
    if let Some(accepted) = iteration.held {
        commit::accept(&accepted, judge, workspace, journal)?;
    }
    ending
}

fn choose_step(
    goal: &Goal,
    agent: &mut Agent,
    judge: &mut Judge,
    workspace: &Workspace,
    journal: &Journal,
) -> Result<Step> {
    let head = &workspace.head;
    let (failure, output) = match (goal.checks.first(), &goal.disagreement) {
        (Some(check), _) => {
            let ran = judge.checker.run(head, check)?;
            (ran.failure.clone(), ran.output.clone())
        }
        (None, Some(failure)) => (agent::task::disagreement(agent, &[failure])?, String::new()),
        (None, None) => Default::default(),
    };
    let brief = journal.brief(judge, workspace)?;
    let mut runner = judge.runner(workspace.commit);
    let mut step = agent::step::next(agent, &brief, &mut runner, goal, &failure, &output)?;
    // A model without tools cannot try the report's call itself.
    if agent.uses_the_adapter() && matches!(goal.aim, Aim::Requirement(_)) && goal.checks.is_empty()
    {
        step.reported_call = checks::examples::reported_call::find(
            &mut judge.checker,
            head,
            &step.files[0],
            &goal.text,
        )?;
    }
    Ok(step)
}

impl Iteration<'_> {
    fn work(&mut self) -> Result<()> {
        let mut lanes = self.begin()?;
        if let Err(error) = self.converse(&mut lanes) {
            if let (Some(tree), None) = (lanes.unjudged(), &self.held) {
                self.journal.note_cut_off(
                    &self.step,
                    &self.workspace.head,
                    tree,
                    None,
                    self.judge.checker.secrets(),
                )?;
            }
            return Err(error);
        }
        self.agent.hang_up();
        if self.held.is_none() {
            self.take_best_part()?;
        }
        if let (Some(question), None) = (self.question.take(), &self.held) {
            self.set_aside(&question)?;
        }
        if people::have_spoken(&self.judge.intent(), self.journal) {
            return Ok(());
        }
        self.settle_disagreement()
    }

    /// Judges each submission, until one is taken or every conversation is over.
    fn converse(&mut self, lanes: &mut Lanes) -> Result<()> {
        loop {
            let is_over = match self.next_outcome(lanes)? {
                None => true,
                Some(Outcome::Stalled {
                    reason,
                    tree,
                    failures,
                }) => {
                    let reason = format!("The conversation stalled. {reason}");
                    self.journal.events.note(crate::one_line(&reason, 200));
                    self.note_end(&reason, tree, failures)?
                }
                Some(Outcome::Asked(candidate)) => self.take_question(candidate, lanes)?,
                Some(Outcome::Submitted(candidate)) => self.judge_submission(candidate, lanes)?,
            };
            if is_over || people::have_spoken(&self.judge.intent(), self.journal) {
                return Ok(());
            }
        }
    }

    /// True if the iteration is over.
    fn judge_submission(&mut self, candidate: Candidate, lanes: &mut Lanes) -> Result<bool> {
        Ok(match self.submit(candidate)? {
            Judged::Taken => true,
            Judged::Improvable(advice) => !lanes.reject(self.agent, &advice)?,
            Judged::Rejected(failed) => self.reject(*failed, lanes)?,
        })
    }

    /// True if the iteration is over. A question on work that has passed the gate is an objection, and holds nothing up.
    fn take_question(&mut self, asked: Candidate, lanes: &mut Lanes) -> Result<bool> {
        let goal = &self.step.goal;
        let passed = match &self.held {
            Some(held) => held.ready.tree().clone(),
            None if goal.disagreement.is_some() || matches!(goal.aim, Aim::Finding(..)) => {
                self.workspace.head.clone()
            }
            None => {
                self.question = Some(asked.clone());
                return self.note_end("The model asked the user.", asked.tree, 0);
            }
        };
        let question = crate::one_line(&asked.summary, LONGEST_QUESTION);
        self.journal.caveat(format!("the model asks: {question}"));
        let objection = Candidate {
            tree: passed,
            ..asked
        };
        self.judge_submission(objection, lanes)
    }

    /// Leaves the question for the user, and the model's files for the attempt that follows the answer.
    fn set_aside(&mut self, asked: &Candidate) -> Result<()> {
        let head = &self.workspace.head;
        // Ralph has just named `ask` to a model that was at a loss, so a fresh conversation gets a try first.
        let attempts = self.journal.ledger.attempts(&self.step.goal);
        if self.told.is_unchanged && !std::mem::replace(&mut attempts.has_given_up, true) {
            return self.journal.note_question(&self.step, &asked.summary);
        }
        attempts.set_aside();
        self.journal.events.note("The step is set aside.");
        if asked.tree.id() != head.id() {
            let failure = self
                .journal
                .run
                .handover
                .take()
                .map(|handover| handover.failure);
            let secrets = self.judge.checker.secrets();
            self.journal
                .note_cut_off(&self.step, head, &asked.tree, failure, secrets)?;
        }
        self.journal.note_question(&self.step, &asked.summary)
    }

    pub(super) fn next_outcome(&mut self, lanes: &mut Lanes) -> Result<Option<Outcome>> {
        let mut runner = self.judge.runner(self.workspace.commit);
        lanes.next(self.agent, &mut runner)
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
        let mut starts: Vec<Start> = (0..self.agent.lanes())
            .map(|lane| self.next_start(lane))
            .collect();
        if let Some(cut_off) = self.journal.cut_off_work(&goal, &self.workspace.head)
            && let Some(first) = starts.first_mut()
        {
            first.from = Some(cut_off);
        }
        let goes_on = starts.first().is_some_and(|start| start.from.is_some());
        self.journal.note_attempt(
            &goal,
            if goes_on {
                "from the best so far"
            } else {
                "fresh"
            },
        );
        self.open_lanes(&self.step.clone(), &starts, &fresh)
    }

    /// A small model copies an attempt that missed a report's call. So it mends the fault afresh, or writes the
    /// function anew, in turn. Conversations that run at once take turns too.
    fn next_start(&mut self, lane: usize) -> Start {
        let mut start = self.journal.next_start(&self.step.goal);
        if self.is_judged_by_a_call() {
            start.from = None;
            let failed = self.journal.ledger.attempts(&self.step.goal).failed() as usize;
            start.writes_anew = (failed + lane) % 2 == 1;
        }
        start
    }

    /// What a report wants of its call is a guess, so it stops only the first attempts.
    pub(super) fn is_judged_by_a_call(&mut self) -> bool {
        self.step.reported_call.is_some()
            && self.journal.ledger.attempts(&self.step.goal).failed() < MOST_ATTEMPTS_AT_A_CALL
    }

    /// A conversation on `step` for each of `starts`. One that goes on from no candidate begins with `fresh`.
    pub(super) fn open_lanes(
        &mut self,
        step: &Step,
        starts: &[Start],
        fresh: &Snapshot,
    ) -> Result<Lanes> {
        let brief = self.journal.brief(self.judge, self.workspace)?;
        let wants_test = self.may_have_a_test() && step.checks.is_empty();
        let mut conversations = Vec::new();
        for start in starts {
            let tree = start.from.as_ref().map_or(fresh, |best| &best.tree);
            conversations.push(agent::task::for_step(
                self.agent, &brief, step, start, tree, wants_test,
            )?);
        }
        Ok(Lanes::new(conversations))
    }

    /// A new project has no language until its first file is named.
    pub(super) fn find_language(&mut self, tree: &Snapshot) {
        let head = &self.workspace.head;
        let settings = &self.journal.settings.project;
        let toolchain = &mut self.judge.checker.toolchain;
        if toolchain.language.is_none() || !head.paths().any(crate::code::is_source) {
            *toolchain = Toolchain::detect(tree, Some(&self.judge.standard.intent), settings);
        } else if tree.entry("package.json") != head.entry("package.json")
            && settings.test.is_none()
        {
            *toolchain = toolchain.clone().with_page_tests(tree);
        }
    }

    pub(super) fn may_have_a_test(&self) -> bool {
        matches!(self.step.goal.aim, Aim::Requirement(_)) && self.step.is_testable
    }

    /// True if the iteration is over.
    fn reject(&mut self, failed: Failed, lanes: &mut Lanes) -> Result<bool> {
        let goal = self.step.goal.clone();
        let reason = failed.rejection.reason.clone();
        let mut feedback = self.feedback_on(&failed.rejection);
        if self.journal.tries_since_the_score_rose().len() >= SCORE_PLATEAU {
            feedback.text += "\nThe score has stopped rising. Say in one sentence which different approach you take.";
        }
        let is_a_copy = failed.tree.id() == self.workspace.head.id();
        let is_new = self.journal.ledger.attempts(&goal).note_rejected(failed);
        if self.held.is_none() {
            self.judge
                .checker
                .cache
                .keep_only(&[self.workspace.base.id(), self.workspace.head.id()]);
        } else if self.uses_the_adapter {
            // It has made good work worse, and without tools it has no way back.
            return Ok(true);
        }
        // A small model that has copied its code goes on copying it. A fresh sample costs less, and does better.
        let is_copying =
            self.uses_the_adapter && (is_a_copy || !is_new || self.is_judged_by_a_call());
        if !is_copying && lanes.reject(self.agent, &feedback)? {
            self.journal.note_attempt(&goal, "repair");
        }
        self.journal.note_failure(
            &self.step,
            &self.workspace.head,
            &reason,
            self.judge.checker.secrets(),
        )
    }

    /// A conversation is over, with these files. True if the iteration is over too.
    fn note_end(&mut self, reason: &str, tree: Snapshot, failures: u32) -> Result<bool> {
        let attempts = self.journal.ledger.attempts(&self.step.goal);
        (0..failures).for_each(|_| attempts.note_unusable());
        // Work that was never submitted is not thrown away.
        if attempts.best.is_none() && tree.id() != self.workspace.head.id() {
            attempts.offer(Failed {
                tree,
                rejection: Rejection::new(Checkpoint::Build, reason),
            });
        }
        self.journal.note_failure(
            &self.step,
            &self.workspace.head,
            reason,
            self.judge.checker.secrets(),
        )
    }

    /// A candidate that passes some of the step's checks, and breaks nothing, is a step too.
    /// So is the last commit, if the step was only to answer a second reading.
    fn take_best_part(&mut self) -> Result<()> {
        let best = &mut self.journal.ledger.attempts(&self.step.goal).best;
        let tree = match best.take_if(|best| !best.rejection.gained.is_empty()) {
            Some(Failed { tree, rejection }) => {
                self.step.title = format!("In part: {}", self.step.title);
                self.step.checks = rejection.gained;
                self.step.finishes = false;
                self.told.forget_rejection();
                tree
            }
            None if self.step.goal.disagreement.is_some() => self.workspace.head.clone(),
            None => return Ok(()),
        };
        self.submit(Candidate {
            tree,
            summary: String::new(),
        })
        .map(drop)
    }

    /// What the model hears of the rejection of its last submission.
    pub(super) fn feedback_on(&self, rejection: &Rejection) -> Feedback {
        let mut text = rejection.reason.clone();
        if self.told.is_unchanged {
            text = format!("{UNCHANGED}\n{text}");
        }
        Feedback {
            text,
            output: rejection.output.clone(),
            wants: if rejection.breaks_a_rule {
                Wants::OtherCode
            } else {
                Wants::Code
            },
        }
    }
}
