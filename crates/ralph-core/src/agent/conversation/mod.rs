//! The only loop that runs a model's turns. Plans, tests and code all come from it.
//!
//! In each turn the model gets the history, and replies with calls. `turn.rs` makes the calls on the workbench, which
//! holds the candidate. Their results join the history. The loop ends when the model submits, asks the user or stalls.
//!
//! The loop never asks whether the model has tools. A [`Translator`] stands between the loop and the model.

mod history;
mod shell;
mod translator;
mod turn;

use ralph_guard::{Call, RepeatDetector};
use ralph_model::{Failure, FailureClass, Png, Purpose, Reply, Request, picture_tokens};

use super::client::{Answer, ModelRequest, Position, Role, StopCondition, Ticket};
use super::context::Allowance;
use super::tool_support::CallCounts;
use super::tools::{self, Submitted, Workbench};
use super::{Agent, AgentsMd, CommandRunner};
use crate::Result;
use crate::text::one_line;
use crate::work::Candidate;
use crate::workspace::Snapshot;
use history::History;
use translator::Translator;
pub(super) use translator::{Expected, FileRequests};
use turn::{Turn, TurnEnd};

const MAX_TURNS: u32 = 150;
/// A conversation has stalled after this many turns in a row in which no call worked.
const MAX_WASTED_TURNS: u32 = 4;
/// After this many rejections, a fresh conversation does better.
const MAX_REJECTIONS: u32 = 8;
/// The limit is lower for a model that has not edited with a tool, since it cannot look into a failure.
const MAX_REJECTIONS_WITHOUT_TOOLS: u32 = 4;
/// At a lower temperature, a model that has failed once tends to say the same again.
const TEMPERATURE_AFTER_A_FAILURE: f64 = 0.7;

/// What a conversation is to do.
pub(super) struct Task {
    pub purpose: Purpose,
    pub role: Role,
    pub temperature: f64,
    pub prompt: String,
    /// It goes with the prompt.
    pub picture: Option<Png>,
    /// The files that the model starts with.
    pub start: Snapshot,
    pub expected: Expected,
    /// The `AGENTS.md` files that the prompt does not hold. Each is added to the first result about its folder.
    pub rules: Option<AgentsMd>,
}

impl Task {
    pub(super) fn new(
        purpose: Purpose,
        role: Role,
        prompt: String,
        start: Snapshot,
        expected: Expected,
    ) -> Self {
        Self {
            purpose,
            role,
            temperature: 0.2,
            prompt,
            picture: None,
            start,
            expected,
            rules: None,
        }
    }
}

/// Why a conversation has paused or ended.
pub(crate) enum Outcome {
    /// The model wants its candidate judged. If that is rejected, the conversation can go on.
    Submitted(Candidate),
    /// The model cannot go on. The candidate's summary is its question for the user.
    Asked(Candidate),
    /// The conversation is over without a submission.
    Stalled {
        reason: String,
        /// The files as the model left them.
        tree: Snapshot,
        /// The conversation counts as this many failed attempts.
        failures: u32,
    },
}

/// What the model is told when its submission is not final.
pub(crate) struct Feedback {
    pub kind: FeedbackKind,
    pub text: String,
    /// All that the failing check printed.
    pub output: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum FeedbackKind {
    /// The code must be mended.
    FailedCheck,
    /// The change is not allowed, so another is needed.
    BrokenRule,
    /// The code may be wrong. The model may change it, or submit it again.
    Doubt,
    /// The code passed, and needs a test.
    MissingTest,
}

/// The conversations that work on one step. There is one, unless `--parallel` asks for more.
pub(crate) struct Conversations {
    open: Vec<Conversation>,
    /// The conversation whose submission is being judged.
    waiting: Option<Conversation>,
}

impl Conversations {
    pub(crate) fn new(open: Vec<Conversation>) -> Self {
        Self {
            open,
            waiting: None,
        }
    }

    /// Takes turns until one conversation submits, asks or stalls. `None` once all of them are over.
    pub(crate) fn next_outcome(
        &mut self,
        agent: &mut Agent,
        runner: CommandRunner,
    ) -> Result<Option<Outcome>> {
        while !self.open.is_empty() {
            let mut tickets = Vec::new();
            for conversation in &mut self.open {
                tickets.push(conversation.send_request(agent)?);
            }
            let (ticket, answer) = agent.client.next_answer(&tickets)?;
            let answered = tickets.iter().position(|sent| *sent == ticket).unwrap_or(0);
            let outcome = self.open[answered].take_turn(answer, agent, runner)?;
            let conversation = self.open.remove(answered);
            match outcome {
                None => self.open.push(conversation),
                Some(Outcome::Stalled { .. }) => conversation.end_as_failed(agent),
                Some(Outcome::Submitted(_) | Outcome::Asked(_)) => {
                    self.waiting = Some(conversation);
                }
            }
            if outcome.is_some() {
                return Ok(outcome);
            }
        }
        Ok(None)
    }

    /// Gives `feedback` to the conversation that submitted last. Returns whether that conversation goes on.
    pub(crate) fn send_back(&mut self, agent: &mut Agent, feedback: &Feedback) -> Result<bool> {
        let Some(mut conversation) = self.waiting.take() else {
            return Ok(false);
        };
        if let FeedbackKind::FailedCheck | FeedbackKind::BrokenRule = feedback.kind {
            conversation.rejections += 1;
        }
        if conversation.has_too_many_rejections() {
            conversation.end_as_failed(agent);
            return Ok(false);
        }
        conversation.add_feedback(feedback)?;
        self.open.push(conversation);
        Ok(true)
    }

    /// The files of a conversation that has changes on which the gate has not ruled.
    pub(crate) fn unjudged_work(&self) -> Option<&Snapshot> {
        let mut all = self.waiting.iter().chain(&self.open);
        let conversation =
            all.find(|conversation| conversation.workbench.has_unjudged_changes())?;
        Some(&conversation.workbench.tree)
    }
}

pub(crate) struct Conversation {
    purpose: Purpose,
    role: Role,
    temperature: f64,
    accepts_cut_reply: bool,
    translator: Box<dyn Translator>,
    /// The tool definitions, in the server's format.
    tools: Vec<serde_json::Value>,
    history: History,
    picture: Option<Png>,
    workbench: Workbench,
    /// Refuses a call that would only repeat an earlier result.
    repeats: RepeatDetector,
    /// The task's `AGENTS.md` files. They are sent again after the history has been truncated.
    rules: Option<AgentsMd>,
    unsent_agents_md: Option<AgentsMd>,
    turns: u32,
    wasted_turns: u32,
    rejections: u32,
    /// The request that has been sent, and has no reply yet.
    ticket: Option<Ticket>,
}

impl Conversation {
    pub(super) fn new(agent: &Agent, task: Task) -> Result<Self> {
        let mut workbench = Workbench::new(task.start, agent.client.models.budget(task.role));
        workbench.seen.add(&task.prompt);
        workbench.may_ask = task.purpose == Purpose::Code;
        let accepts_cut_reply = matches!(task.expected, Expected::Checks { .. });
        let mut translator = translator::choose(agent, task.role, task.expected);
        let first_message = translator.first_message(task.prompt, &mut workbench)?;
        Ok(Self {
            purpose: task.purpose,
            role: task.role,
            temperature: task.temperature,
            accepts_cut_reply,
            translator,
            tools: agent.tools_for(task.role),
            history: History::new(first_message),
            picture: task.picture,
            workbench,
            repeats: RepeatDetector::default(),
            unsent_agents_md: task.rules.clone(),
            rules: task.rules,
            turns: 0,
            wasted_turns: 0,
            rejections: 0,
            ticket: None,
        })
    }

    /// Takes turns until the model submits, asks or stalls. This is for a conversation that runs alone.
    pub(crate) fn run(&mut self, agent: &mut Agent, runner: CommandRunner) -> Result<Outcome> {
        loop {
            let ticket = self.send_request(agent)?;
            let (_, answer) = agent.client.next_answer(&[ticket])?;
            if let Some(outcome) = self.take_turn(answer, agent, runner)? {
                return Ok(outcome);
            }
        }
    }

    /// Sends the history to the model, unless the last request still waits for its reply.
    fn send_request(&mut self, agent: &mut Agent) -> Result<Ticket> {
        if let Some(ticket) = self.ticket {
            return Ok(ticket);
        }
        self.workbench.budget = agent.client.models.budget(self.role);
        let position = self.fit_the_window();
        let mut request = ModelRequest {
            role: self.role,
            position,
            request: Request {
                purpose: self.purpose,
                messages: self.history.messages(),
                picture: self.picture.clone(),
                tools: self.tools.clone(),
                max_answer_tokens: self.workbench.budget.longest_answer(),
                temperature: self.temperature,
                ..Request::default()
            },
            stop_condition: StopCondition::EndOfReply,
            accepts_cut_reply: self.accepts_cut_reply,
        };
        self.translator.adjust_request(&mut request);
        let ticket = agent.client.send(request)?;
        self.ticket = Some(ticket);
        Ok(ticket)
    }

    /// Shortens old turns if the history has outgrown the window.
    fn fit_the_window(&mut self) -> Position {
        let budget = self.workbench.budget;
        let reserved = budget.tokens_reserved_for_code() + picture_tokens(self.picture.as_ref());
        let room = Allowance::new(budget, reserved).minus_tools(&self.tools);
        let changed = one_line(&self.workbench.changed_paths().join(", "), 300);
        let elision_note = format!(
            "[Your first turns are no longer shown. The files that you have changed: {changed}]"
        );
        if !self.history.fit(budget, room.left, &elision_note) {
            return Position::InConversation;
        }
        self.repeats.record_results_cut();
        self.unsent_agents_md.clone_from(&self.rules);
        Position::AfterCut
    }

    /// Acts on the server's answer. `None` if the conversation goes on.
    fn take_turn(
        &mut self,
        answer: Answer,
        agent: &mut Agent,
        runner: CommandRunner,
    ) -> Result<Option<Outcome>> {
        self.ticket = None;
        self.turns += 1;
        let outcome = match answer {
            Ok(completion) => {
                let end = self.act_on_reply(completion.reply, agent, runner)?;
                self.outcome_after(end)
            }
            Err(failure) if failure.class == FailureClass::NoTools => {
                Some(self.stall(failure.to_string()))
            }
            Err(failure) => {
                self.explain_failure(&failure, agent);
                self.outcome_after(TurnEnd::Wasted(format!("{failure}.")))
            }
        };
        if outcome.is_some() {
            // Another run can use the server while this run's checks are running.
            agent.client.slots.release();
        }
        Ok(outcome)
    }

    /// Makes the calls of a reply. If it has only text, the translator finds the calls in that.
    fn act_on_reply(
        &mut self,
        reply: Reply,
        agent: &mut Agent,
        runner: CommandRunner,
    ) -> Result<TurnEnd> {
        let reply = self.translator.receive(reply);
        let text = reply.text.clone();
        let calls: Vec<Call> = reply
            .calls
            .iter()
            .map(|call| Call::new(&call.name, call.arguments.clone()))
            .collect();
        self.history.begin_turn(reply);
        let mut turn = Turn {
            agent,
            runner,
            role: self.role,
            tools: &self.tools,
            history: &mut self.history,
            workbench: &mut self.workbench,
            repeats: &mut self.repeats,
            unsent_agents_md: self.unsent_agents_md.as_mut(),
            follows_a_wasted_turn: self.wasted_turns > 0,
            counts: CallCounts::default(),
        };
        let end = if calls.is_empty() {
            self.translator.translate_text(&text, &mut turn)?
        } else {
            turn.make_calls(&calls)?
        };
        self.translator.record_calls(turn.counts, agent);
        Ok(end)
    }

    /// Tells the model why its reply was of no use. No part of that reply is kept.
    fn explain_failure(&mut self, failure: &Failure, agent: &mut Agent) {
        let advice = match failure.class {
            FailureClass::OutputCap => {
                "Your reply was too long, and was cut off. Send a smaller piece: a skeleton first, or one function.".to_owned()
            }
            FailureClass::BadCall => {
                let counts = CallCounts { well_formed: 0, malformed: 1 };
                self.translator.record_calls(counts, agent);
                format!(
                    "Your tool call could not be parsed, and nothing was done. The server says: {}\n\
                     Send it again, with valid arguments. The tools are: {}.",
                    one_line(&failure.detail, 200),
                    tools::names()
                )
            }
            // The other failures only need another sample, or a shorter prompt.
            _ => return,
        };
        self.history.begin_turn(Reply {
            text: "[This reply could not be used.]".to_owned(),
            ..Reply::default()
        });
        self.history.answer_reply(advice);
    }

    /// Whether the conversation pauses or ends after a turn. `None` if it goes on.
    fn outcome_after(&mut self, end: TurnEnd) -> Option<Outcome> {
        match end {
            TurnEnd::Submitted(Submitted::Work(summary)) => {
                return Some(Outcome::Submitted(self.candidate(summary)));
            }
            TurnEnd::Submitted(Submitted::Question(question)) => {
                return Some(Outcome::Asked(self.candidate(question)));
            }
            TurnEnd::Useful => self.wasted_turns = 0,
            TurnEnd::Reminded => {}
            TurnEnd::Wasted(reason) => {
                self.wasted_turns += 1;
                self.raise_temperature();
                if self.wasted_turns >= MAX_WASTED_TURNS {
                    return Some(self.submit_or_stall(reason));
                }
            }
        }
        if self.turns >= MAX_TURNS {
            return Some(self.stall(format!("It reached its limit of {MAX_TURNS} turns.")));
        }
        None
    }

    /// A model's edits may be right though it never submits them, so Ralph submits them.
    fn submit_or_stall(&self, reason: String) -> Outcome {
        if self.workbench.has_edited_with_tools && self.workbench.has_unjudged_changes() {
            Outcome::Submitted(self.candidate(String::new()))
        } else {
            self.stall(reason)
        }
    }

    /// Makes `feedback` the result of the model's last `submit`.
    pub(super) fn add_feedback(&mut self, feedback: &Feedback) -> Result<()> {
        self.wasted_turns = 0;
        self.raise_temperature();
        let message = self
            .translator
            .feedback_message(feedback, &mut self.workbench)?;
        self.workbench.mark_judged();
        self.history.answer_submission(&message);
        Ok(())
    }

    pub(super) fn last_reply(&self) -> &str {
        self.history.last_reply()
    }

    fn has_too_many_rejections(&self) -> bool {
        if self.workbench.has_edited_with_tools {
            self.rejections >= MAX_REJECTIONS
        } else {
            self.rejections >= MAX_REJECTIONS_WITHOUT_TOOLS
        }
    }

    fn end_as_failed(self, agent: &mut Agent) {
        self.translator.record_failure(&self.workbench, agent);
    }

    fn raise_temperature(&mut self) {
        self.temperature = self.temperature.max(TEMPERATURE_AFTER_A_FAILURE);
    }

    fn candidate(&self, summary: String) -> Candidate {
        Candidate {
            tree: self.workbench.tree.clone(),
            summary,
        }
    }

    fn stall(&self, reason: String) -> Outcome {
        Outcome::Stalled {
            reason,
            tree: self.workbench.tree.clone(),
            failures: self.wasted_turns.max(1),
        }
    }
}
