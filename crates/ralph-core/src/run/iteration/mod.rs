//! One iteration: a step, the conversation that does it, and at most one commit.
//!
//! 1. The step is chosen, and a conversation with the model is opened on it (`agent/task.rs`).
//! 2. The conversation runs until the model submits a candidate (`agent/conversation/mod.rs`).
//! 3. The candidate goes to the gate (`submit.rs`). A rejection goes back to the model, and 2 follows again.
//! 4. A candidate that has passed is kept, and gets its second reading. The model may get advice on it
//!    (`advice.rs`). Advice is optional: the kept candidate is committed even if the model ignores it.
//! 5. If the second reading still disagrees with the candidate, fresh candidates are tried (`dispute.rs`).
//! 6. If the work has changed since the model described it, the commit message is written anew (`message.rs`).
//! 7. The kept candidate is committed (`run/commit.rs`).

mod advice;
mod dispute;
mod message;
mod old_examples;
mod old_tests;
mod own_tests;
mod submit;
mod unfinished;

use super::commit::{self, Accepted};
use super::{Journal, Judge, hand_edits, handover, score, user_changes};
use crate::agent::{self, Abilities, Agent, Brief, Conversations, Outcome};
use crate::checks::{self, Checker, browser};
use crate::verdict::Attempts;
use crate::work::{
    Candidate, ConversationStart, Goal, GoalKind, PageOnAPhone, RejectedCandidate, Step,
};
use crate::workspace::{Snapshot, Workspace};
use crate::{Result, Screen, one_line};
use advice::{Advice, Adviser};
use submit::{Judgement, Submissions};

/// Ralph may guess a call and its right result from a bug report, such as `f(2) == 4`. The guess may be wrong, so it
/// can reject only this many attempts.
const MAX_ATTEMPTS_AT_A_REPORTED_CALL: u32 = 10;

pub(super) fn run(
    goal: &Goal,
    agent: &mut Agent,
    judge: &mut Judge,
    workspace: &mut Workspace,
    journal: &mut Journal,
) -> Result<()> {
    let step = choose_step(goal, agent, judge, workspace, journal)?;
    journal.begin_step(&step)?;
    let mut iteration = Iteration {
        coder: agent.coder_abilities(),
        agent,
        judge,
        workspace,
        journal,
        step,
        continues_earlier_work: false,
        kept: None,
    };
    let outcome = work_on_step(&mut iteration);
    iteration.agent.cancel_requests();
    // A candidate that has passed is committed even after an error, such as the time limit.
    if let Some(accepted) = iteration.kept
        && !hand_edits::came_during_the_step(judge, workspace, journal)?
    {
        commit::commit_step(&accepted, judge, workspace, journal)?;
    }
    outcome
}

fn choose_step(
    goal: &Goal,
    agent: &mut Agent,
    judge: &mut Judge,
    workspace: &Workspace,
    journal: &Journal,
) -> Result<Step> {
    let head = &workspace.head;
    let mut failure = String::new();
    let mut output = String::new();
    if let Some(check) = goal.checks.first() {
        let ran = judge.checker.run(head, check)?;
        failure.clone_from(&ran.failure);
        output.clone_from(&ran.output);
    } else if let Some(disagreement) = &goal.disagreement {
        failure = agent::task::describe_disagreement(agent, &[disagreement])?;
    }
    let brief = journal.brief(judge, workspace)?;
    let mut runner = judge.runner(workspace.commit);
    let mut step = agent::step::choose_next(agent, &brief, &mut runner, goal, &failure, &output)?;
    // A bug report may state a call and its right result. If the model cannot try that call, Ralph does.
    let has_no_check = matches!(goal.kind, GoalKind::Requirement(_)) && goal.checks.is_empty();
    if has_no_check && !agent.coder_abilities().runs_commands {
        step.reported_call = checks::examples::reported_call::find(
            &mut judge.checker,
            head,
            &step.files[0],
            &goal.text,
        )?;
    }
    if agent.coder_abilities().undoes_changes || agent.coder_sees_pictures() {
        step.page = look_at_page(&mut judge.checker, head, &step.files)?;
    }
    Ok(step)
}

/// The first page that a change to `files` would affect, as it is now.
fn look_at_page(
    checker: &mut Checker,
    head: &Snapshot,
    files: &[String],
) -> Result<Option<PageOnAPhone>> {
    let pages = browser::pages_affected_by(checker, head, files);
    let Some(page) = pages.first() else {
        return Ok(None);
    };
    Ok(
        browser::view(checker, head, page)?.map(|view| PageOnAPhone {
            name: page.name().to_owned(),
            faults: view.faults.iter().map(ToString::to_string).collect(),
            picture: view.picture(Screen::Phone).into(),
        }),
    )
}

fn work_on_step(iteration: &mut Iteration) -> Result<()> {
    let mut coding = StepConversations {
        conversations: iteration.open_first_conversations()?,
        submissions: Submissions::default(),
        adviser: Adviser::for_step(&iteration.step),
        question: None,
    };
    if let Err(error) = coding.run_conversations(iteration) {
        unfinished::keep_unjudged_work(iteration, &coding.conversations)?;
        return Err(error);
    }
    iteration.agent.cancel_requests();
    if iteration.kept.is_none()
        && let Some(part) = unfinished::best_partial_candidate(iteration, &mut coding.submissions)
    {
        coding.try_candidate(iteration, part)?;
    }
    if iteration.kept.is_none()
        && let Some(question) = &coding.question
    {
        unfinished::set_step_aside(iteration, question, &coding.submissions)?;
    }
    if iteration.user_has_new_input() {
        return Ok(());
    }
    dispute::settle(iteration, &mut coding.submissions)?;
    message::describe_final_work(iteration, coding.submissions.first_work.as_ref())
}

/// The parts of the run, and the step that they work on.
struct Iteration<'a> {
    agent: &'a mut Agent,
    judge: &'a mut Judge,
    workspace: &'a Workspace,
    journal: &'a mut Journal,
    step: Step,
    coder: Abilities,
    /// The conversation began with the files of an earlier attempt, and so does not know all of the work.
    continues_earlier_work: bool,
    /// The best candidate that has passed the gate. It is committed when the iteration ends.
    kept: Option<Accepted>,
}

/// The conversations on a step, and what they have submitted and been told.
struct StepConversations {
    conversations: Conversations,
    submissions: Submissions,
    adviser: Adviser,
    /// The model's question for the user, with its files. It counts only if no candidate passes.
    question: Option<Candidate>,
}

/// Whether the model gets another turn at the step.
#[derive(PartialEq, Eq)]
enum Next {
    GoOn,
    EndStep,
}

impl StepConversations {
    /// Runs the conversations until a candidate is final, or all of them are over.
    fn run_conversations(&mut self, iteration: &mut Iteration) -> Result<()> {
        while let Some(outcome) = iteration.next_outcome(&mut self.conversations)? {
            let next = match outcome {
                Outcome::Submitted(candidate) => self.answer_submission(iteration, candidate)?,
                Outcome::Asked(question) => self.answer_question(iteration, question)?,
                Outcome::Stalled {
                    reason,
                    tree,
                    failures,
                } => unfinished::record_stall(iteration, &reason, tree, failures)?,
            };
            if next == Next::EndStep || iteration.user_has_new_input() {
                break;
            }
        }
        Ok(())
    }

    fn answer_submission(
        &mut self,
        iteration: &mut Iteration,
        candidate: Candidate,
    ) -> Result<Next> {
        match self.try_candidate(iteration, candidate)? {
            Advice::Final => Ok(Next::EndStep),
            Advice::Improve(feedback) => {
                let goes_on = self.conversations.send_back(iteration.agent, &feedback)?;
                Ok(if goes_on { Next::GoOn } else { Next::EndStep })
            }
            Advice::Rejected(failed) => self.reject(iteration, *failed),
        }
    }

    /// Sends a candidate to the gate, and keeps it if it passes.
    fn try_candidate(&mut self, iteration: &mut Iteration, candidate: Candidate) -> Result<Advice> {
        let summary = candidate.summary.clone();
        match self.submissions.send_to_gate(iteration, candidate)? {
            Judgement::Passed(accepted) => self.keep(iteration, *accepted, &summary),
            Judgement::Rejected(failed) => {
                // Resubmitting the same files means that the model objects to the check.
                if self.submissions.was_a_repeat && !summary.trim().is_empty() {
                    iteration.attempts().objection = Some(one_line(&summary, 600));
                }
                Ok(Advice::Rejected(failed))
            }
        }
    }

    /// Makes `accepted` the candidate to commit, and asks the adviser whether the model should improve it.
    fn keep(
        &mut self,
        iteration: &mut Iteration,
        mut accepted: Accepted,
        summary: &str,
    ) -> Result<Advice> {
        let first = self.submissions.first_work.as_ref();
        let says_something_new = first.is_none_or(|first| first.summary != summary);
        let objection = says_something_new.then_some(summary);

        // A candidate with a doubtful side effect does not replace one that has passed before.
        if let Some(question) = self
            .adviser
            .question_on_side_effects(iteration, &accepted)?
        {
            iteration.kept.get_or_insert(accepted);
            return Ok(question);
        }
        // The candidate is kept before any further check runs, since the time limit may end such a check.
        let earlier = iteration.kept.take();
        accepted.result.reading = earlier
            .as_ref()
            .and_then(|earlier| earlier.result.reading.clone());
        iteration.kept = Some(accepted);
        self.adviser.advise(iteration, earlier, objection)
    }

    /// Counts a rejected attempt, and tells the model why it failed.
    fn reject(&mut self, iteration: &mut Iteration, failed: RejectedCandidate) -> Result<Next> {
        let reason = failed.rejection.reason.clone();
        let mut feedback = self.submissions.feedback_on(&failed.rejection);
        if score::has_stopped_rising(&iteration.journal.run.results.scores) {
            feedback.text += "\nThe score has stopped rising. Say in one sentence which different approach you take.";
        }
        let workspace = iteration.workspace;
        let changes_nothing = failed.tree.id() == workspace.head.id();
        let is_new = iteration.attempts().record_rejected(failed);
        if iteration.kept.is_none() {
            let trees = [workspace.base.id(), workspace.head.id()];
            iteration.judge.checker.cache.keep_only(&trees);
        } else if !iteration.coder.undoes_changes {
            // The model has broken a candidate that passed, and cannot undo its change.
            return Ok(Next::EndStep);
        }
        // A conversation that gets no feedback is over. The next iteration opens a fresh one.
        let would_repeat_itself =
            changes_nothing || !is_new || iteration.must_satisfy_reported_call();
        let gets_feedback = iteration.coder.learns_from_feedback || !would_repeat_itself;
        if gets_feedback && self.conversations.send_back(iteration.agent, &feedback)? {
            let goal = &iteration.step.goal;
            iteration
                .journal
                .announce_attempt(goal, "fixing the last attempt");
        }
        iteration.record_failure(&reason)
    }

    /// If work has already passed the gate, the question becomes a caveat
    /// for the user, and that work is submitted again.
    fn answer_question(&mut self, iteration: &mut Iteration, asked: Candidate) -> Result<Next> {
        let Some(tree) = iteration.work_that_has_passed() else {
            self.question = Some(asked.clone());
            return unfinished::record_end(iteration, "The model asked the user.", asked.tree);
        };
        let question = one_line(&asked.summary, handover::LONGEST_QUESTION);
        let caveat = format!("the model asks: {question}");
        iteration.journal.add_caveat(caveat);
        self.answer_submission(iteration, Candidate { tree, ..asked })
    }
}

impl Iteration<'_> {
    fn open_first_conversations(&mut self) -> Result<Conversations> {
        let head = &self.workspace.head;
        // A new project has no language until its first file is named.
        let sketch = head.with_text(&self.step.files[0], "");
        self.detect_toolchain(sketch.as_ref().unwrap_or(head));

        let count = self.agent.parallel_conversations();
        let mut starts: Vec<ConversationStart> =
            (0..count).map(|number| self.next_start(number)).collect();
        let goal = &self.step.goal;
        if let Some(work) = handover::unfinished_work(self.journal, goal, head) {
            starts[0].earlier_candidate = Some(work);
        }
        self.continues_earlier_work = starts[0].earlier_candidate.is_some();
        let approach = match starts[0].earlier_candidate {
            Some(_) => "from the best attempt so far",
            None => "from scratch",
        };
        self.journal.announce_attempt(goal, approach);
        self.open_conversations(&self.step.clone(), &starts, head)
    }

    /// How the conversation with this `number` begins, among those that run at once.
    fn next_start(&mut self, number: usize) -> ConversationStart {
        let mut start = self.journal.ledger.next_start(&self.step.goal);
        start.unhelpful_ideas = score::unhelpful_ideas(&self.journal.run.results.scores);
        if self.must_satisfy_reported_call() {
            // A small model would copy an earlier attempt. So it starts from the last commit each time, and
            // alternates between patching the function and rewriting it.
            start.earlier_candidate = None;
            start.rewrites_from_scratch = (self.attempts().failed() as usize + number) % 2 == 1;
        }
        start
    }

    /// Opens a conversation on `step` for each of `starts`. A start with no earlier candidate gets the files of `tree`.
    fn open_conversations(
        &mut self,
        step: &Step,
        starts: &[ConversationStart],
        tree: &Snapshot,
    ) -> Result<Conversations> {
        let brief = self.brief()?;
        let mut open = Vec::new();
        for start in starts {
            let tree = start
                .earlier_candidate
                .as_ref()
                .map_or(tree, |earlier| &earlier.tree);
            open.push(agent::task::for_step(
                self.agent, &brief, step, start, tree,
            )?);
        }
        Ok(Conversations::new(open))
    }

    fn next_outcome(&mut self, conversations: &mut Conversations) -> Result<Option<Outcome>> {
        let mut runner = self.judge.runner(self.workspace.commit);
        conversations.next_outcome(self.agent, &mut runner)
    }

    /// Saves why an attempt failed, for the user and for later attempts.
    fn record_failure(&mut self, reason: &str) -> Result<Next> {
        let secrets = self.judge.checker.secrets();
        let head = &self.workspace.head;
        handover::keep_failure(self.journal, &self.step, reason, head, secrets)?;
        let is_given_up = self.journal.ledger.record_failure(&self.step.goal);
        self.journal.save()?;
        Ok(if is_given_up {
            Next::EndStep
        } else {
            Next::GoOn
        })
    }

    /// The kept candidate, or the last commit if the step only answers a disagreement or a finding of the spec review.
    fn work_that_has_passed(&self) -> Option<Snapshot> {
        if let Some(kept) = &self.kept {
            return Some(kept.ready.tree().clone());
        }
        let goal = &self.step.goal;
        let answers_a_doubt =
            goal.disagreement.is_some() || matches!(goal.kind, GoalKind::Finding(..));
        answers_a_doubt.then(|| self.workspace.head.clone())
    }

    /// Whether the call that the bug report quotes, such as `f(2) == 4`, must give its expected result on a candidate.
    fn must_satisfy_reported_call(&mut self) -> bool {
        self.step.reported_call.is_some()
            && self.attempts().failed() < MAX_ATTEMPTS_AT_A_REPORTED_CALL
    }

    fn detect_toolchain(&mut self, tree: &Snapshot) {
        let settings = &self.journal.settings.project;
        self.judge
            .detect_toolchain(&self.workspace.head, tree, settings);
    }

    fn user_has_new_input(&self) -> bool {
        user_changes::has_new_input(&self.judge.intent(), self.journal)
    }

    fn attempts(&mut self) -> &mut Attempts {
        self.journal.ledger.attempts(&self.step.goal)
    }

    fn brief(&mut self) -> Result<Brief> {
        self.journal.brief(self.judge, self.workspace)
    }
}
