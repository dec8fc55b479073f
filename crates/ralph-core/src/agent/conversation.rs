//! The one loop over a model's turns. Plans, tests and code all come from it.

use super::client::Position;
use ralph_guard::{Action, Admitted, Call, Pivot};
use ralph_model::{Class, Failure, Purpose, Reply, Request, ToolCall};

use super::client::{Answer, Question, Ticket};
use super::fenced::Adapter;
use super::hang_up::Enough;
use super::history::History;
use super::models::Role;
use super::shell::ReviewedShell;
use super::tools::{self, Fault, Submitted, Workbench};
use super::{Agent, Rules, Runner};
use crate::text::{clip, one_line};
use crate::work::Candidate;
use crate::workspace::Snapshot;
use crate::{Event, Result};

const MOST_TURNS: u32 = 150;
/// A conversation has stalled after this many turns in a row in which nothing worked.
const MOST_WASTED_TURNS: u32 = 4;
const MOST_CALLS_IN_A_TURN: usize = 32;
const REMINDER: &str = "Your reply had no tool call, so nothing was done. Make your next call now, or call submit if the work is finished.";
const UNSAVED_CODE: &str =
    "The code in your reply was not saved. Only write and edit change a file.";
const CIRCLE: &str = "You are going in a circle: this is the third time for this call, and no file of the project has changed. \
    Make a change now, with what you see.";

/// What a conversation is for.
pub(super) struct Task {
    pub purpose: Purpose,
    pub role: Role,
    pub temperature: f64,
    pub has_tools: bool,
    pub prompt: String,
    pub start: Snapshot,
    /// `None` for a question, whose answer is the text of a reply.
    pub adapter: Option<Adapter>,
    /// Set for a second reading.
    pub checks: Option<ChecksWanted>,
    /// Those that the prompt does not give. They come with the first result that bears on their folder.
    pub rules: Option<Rules>,
}

/// A reply that is a file of checks. Its whole cases count even if it is cut off.
pub(super) struct ChecksWanted {
    pub enough: Enough,
    pub most_tokens: usize,
}

impl Task {
    pub(super) fn question(
        purpose: Purpose,
        role: Role,
        has_tools: bool,
        prompt: String,
        start: Snapshot,
    ) -> Self {
        Self {
            purpose,
            role,
            temperature: 0.2,
            has_tools,
            prompt,
            start,
            adapter: None,
            checks: None,
            rules: None,
        }
    }
}

pub(crate) enum Outcome {
    Submitted(Candidate),
    /// The model cannot go on. The candidate's summary is its question for the user.
    Asked(Candidate),
    /// The conversation is over, with these files. It counts as `failures` failed attempts.
    Stalled {
        reason: String,
        tree: Snapshot,
        failures: u32,
    },
}

/// Why a submission was not taken.
pub(crate) struct Feedback {
    pub text: String,
    /// All that the failing check printed.
    pub output: String,
    pub wants: Wants,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Wants {
    Code,
    /// Other code, since this broke a rule.
    OtherCode,
    /// Code, unless the model holds that it is right.
    Opinion,
    Test,
}

/// What came of one reply.
enum Turn {
    Useful,
    /// Words without a call, which got the reminder.
    Narrated,
    Wasted(String),
    Submitted(Submitted),
}

pub(crate) struct Conversation {
    task: Task,
    /// As a server takes them.
    tools: Vec<serde_json::Value>,
    history: History,
    bench: Workbench,
    pivot: Pivot,
    /// The rules that the model has not been given, or can no longer see.
    rules: Option<Rules>,
    /// The words that got the reminder, if there has been no call since.
    reminded: Option<String>,
    /// The tree as it was at the last submission.
    judged: Snapshot,
    /// Which of the last reply's calls were a `submit` or an `ask`.
    submits: Vec<usize>,
    turns: u32,
    wasted: u32,
    pub(super) rejections: u32,
    /// Whether a native call has changed a file.
    pub(super) has_used_tools: bool,
    /// Its request, while that is out.
    pub(super) ticket: Option<Ticket>,
}

impl Conversation {
    pub(super) fn new(agent: &Agent, mut task: Task) -> Result<Self> {
        let mut bench = Workbench::new(task.start.clone(), agent.client.models.budget(task.role));
        bench.seen.add(&task.prompt);
        bench.may_ask = task.purpose == Purpose::Code;
        let mut prompt = std::mem::take(&mut task.prompt);
        if let Some(adapter) = task.adapter.as_mut().filter(|_| !task.has_tools) {
            prompt = format!("{prompt}\n\n{}", adapter.instruction(&mut bench)?);
        }
        Ok(Self {
            judged: task.start.clone(),
            tools: if task.has_tools {
                tools::definitions(agent.has_browser)
            } else {
                Vec::new()
            },
            rules: task.rules.clone(),
            reminded: None,
            task,
            history: History::new(prompt),
            bench,
            pivot: Pivot::default(),
            submits: Vec::new(),
            turns: 0,
            wasted: 0,
            rejections: 0,
            has_used_tools: false,
            ticket: None,
        })
    }

    pub(super) fn has_tools(&self) -> bool {
        self.task.has_tools
    }

    /// The candidate, if it has changed since the conversation began or was last rejected.
    pub(super) fn unjudged(&self) -> Option<&Snapshot> {
        (self.bench.tree.id() != self.judged.id()).then_some(&self.bench.tree)
    }

    /// The text of the model's last reply.
    pub(super) fn last_words(&self) -> &str {
        self.history.last_words()
    }

    /// Goes on until the model submits or stalls.
    pub(crate) fn run(&mut self, agent: &mut Agent, runner: Runner) -> Result<Outcome> {
        loop {
            let answer = agent.client.ask(self.question(agent))?;
            if let Some(outcome) = self.hear(answer, agent, runner)? {
                return Ok(outcome);
            }
        }
    }

    /// The next request, cut to fit the window.
    pub(super) fn question(&mut self, agent: &Agent) -> Question {
        let budget = agent.client.models.budget(self.task.role);
        self.bench.budget = budget;
        let changed = one_line(&self.bench.tree.changed(&self.task.start).join(", "), 300);
        let gap = format!(
            "[Your first turns are no longer shown. The files that you have changed: {changed}]"
        );
        let room = agent
            .allowance_beside(self.task.role, budget.code_room(), self.task.has_tools)
            .left;
        let was_cut = self.history.fit(budget, room, &gap);
        if was_cut {
            self.pivot.note_cut();
            self.rules.clone_from(&self.task.rules);
        }
        let adapter = self.task.adapter.as_ref().filter(|_| !self.task.has_tools);
        let checks = self.task.checks.as_ref();
        let request = Request {
            purpose: adapter.map_or(self.task.purpose, Adapter::purpose),
            messages: self.history.messages(),
            tools: self.tools.clone(),
            most_answer: budget
                .longest_answer()
                .min(checks.map_or(usize::MAX, |checks| checks.most_tokens)),
            temperature: self.task.temperature,
            ..Request::default()
        };
        let enough = match (adapter, checks) {
            _ if self.task.has_tools => Enough::Never,
            (Some(adapter), _) => adapter.enough(),
            (None, Some(checks)) => checks.enough.clone(),
            (None, None) => Enough::Never,
        };
        Question {
            position: if was_cut {
                Position::AfterCut
            } else {
                Position::InConversation
            },
            role: self.task.role,
            request,
            enough,
            takes_a_cut_reply: checks.is_some(),
        }
    }

    /// Acts on the answer to the last question. `None` if the conversation simply goes on.
    pub(super) fn hear(
        &mut self,
        answer: Answer,
        agent: &mut Agent,
        runner: Runner,
    ) -> Result<Option<Outcome>> {
        let outcome = self.act_on(answer, agent, runner)?;
        if outcome.is_some() {
            // Another run can write while this one's checks run.
            agent.client.slots.release();
        }
        Ok(outcome)
    }

    fn act_on(
        &mut self,
        answer: Answer,
        agent: &mut Agent,
        runner: Runner,
    ) -> Result<Option<Outcome>> {
        self.turns += 1;
        self.submits.clear();
        let turn = match answer {
            Ok(completion) => self.take(completion.reply, agent, runner)?,
            Err(failure) if failure.class == Class::NoTools => {
                return Ok(Some(self.stalled(failure.to_string())));
            }
            Err(failure) => self.take_failure(&failure, agent),
        };
        match turn {
            Turn::Submitted(Submitted::Work(summary)) => {
                return Ok(Some(Outcome::Submitted(self.candidate(summary))));
            }
            Turn::Submitted(Submitted::Question(question)) => {
                return Ok(Some(Outcome::Asked(self.candidate(question))));
            }
            Turn::Useful => self.wasted = 0,
            Turn::Narrated => {}
            Turn::Wasted(reason) => {
                self.wasted += 1;
                self.warm_up();
                if self.wasted >= MOST_WASTED_TURNS
                    && self.has_used_tools
                    && self.bench.tree.id() != self.judged.id()
                {
                    // The work may be right, though the model never submits it.
                    return Ok(Some(Outcome::Submitted(self.candidate(String::new()))));
                }
                if self.wasted >= MOST_WASTED_TURNS {
                    return Ok(Some(self.stalled(reason)));
                }
            }
        }
        Ok((self.turns >= MOST_TURNS)
            .then(|| self.stalled(format!("It reached its limit of {MOST_TURNS} turns."))))
    }

    /// Tells the model why its submission was not taken, and the conversation goes on.
    pub(crate) fn reject(&mut self, feedback: &Feedback) -> Result<()> {
        self.wasted = 0;
        self.warm_up();
        let mut text = self.bench.shortened(&feedback.text);
        if self.task.has_tools && feedback.output.len() > 2 * feedback.text.len() {
            text += &format!("\n[{}]", self.bench.keep_output(&feedback.output, 1));
        }
        // Without tools a model has no way to take a change back.
        if feedback.wants == Wants::OtherCode && !self.task.has_tools {
            self.bench.tree = self.judged.clone();
            text += "\nYour last change was undone.";
        }
        if let Some(adapter) = &mut self.task.adapter {
            adapter.after(feedback, &self.bench.tree);
            if !self.task.has_tools {
                text = format!("{text}\n\n{}", adapter.instruction(&mut self.bench)?);
            }
        }
        if self.task.has_tools
            && feedback.wants == Wants::Code
            && self.bench.tree.id() == self.task.start.id()
        {
            text = format!(
                "{text}\n\nYou have not changed any file yet.{}",
                self.other_way_to_answer()?
            );
        }
        self.judged = self.bench.tree.clone();
        if self.submits.is_empty() {
            self.submits.push(0);
        }
        for position in std::mem::take(&mut self.submits) {
            self.history.answer(position, text.clone());
        }
        Ok(())
    }

    /// At temperature 0 a model that has failed once tends to say the same again.
    fn warm_up(&mut self) {
        self.task.temperature = self.task.temperature.max(0.7);
    }

    fn candidate(&self, summary: String) -> Candidate {
        Candidate {
            tree: self.bench.tree.clone(),
            summary,
        }
    }

    fn stalled(&self, reason: String) -> Outcome {
        Outcome::Stalled {
            reason,
            tree: self.bench.tree.clone(),
            failures: self.wasted.max(1),
        }
    }

    /// No part of a failed reply is kept.
    fn take_failure(&mut self, failure: &Failure, agent: &mut Agent) -> Turn {
        let advice = match failure.class {
            Class::OutputCap => {
                "Your reply was too long, and was cut off. Send a smaller piece: a skeleton first, or one function.".to_owned()
            }
            Class::BadCall => {
                agent.note_call(false);
                format!(
                    "Your tool call could not be parsed, and nothing was done. The server says: {}\n\
                     Send it again, with valid arguments. The tools are: {}.",
                    one_line(&failure.detail, 200),
                    tools::names()
                )
            }
            // Another sample, or a shorter prompt, is all that these need.
            _ => return Turn::Wasted(format!("{failure}.")),
        };
        self.history.begin_turn(Reply {
            text: "[This reply could not be used.]".to_owned(),
            ..Reply::default()
        });
        self.history.answer(0, advice);
        Turn::Wasted(format!("{failure}."))
    }

    fn take(&mut self, mut reply: Reply, agent: &mut Agent, runner: Runner) -> Result<Turn> {
        let written = ralph_guard::Reply::read(&reply.text);
        let as_call = |action: &Action| match action {
            Action::Call(call) => Some(ToolCall {
                id: String::new(),
                name: call.name.clone(),
                arguments: call.arguments.clone(),
            }),
            _ => None,
        };
        // The server's parser may have missed a call. It goes back in the form that the server should have given it.
        let missed: Option<Vec<ToolCall>> = written.actions.iter().map(as_call).collect();
        if let Some(calls) = missed
            .filter(|calls| self.task.has_tools && reply.calls.is_empty() && !calls.is_empty())
        {
            reply = Reply {
                text: String::new(),
                calls,
                ..reply
            };
        }
        let calls: Vec<Call> = reply
            .calls
            .iter()
            .map(|call| Call::new(&call.name, call.arguments.clone()))
            .collect();
        let text = ralph_guard::strip_thinking(&reply.text).trim().to_owned();
        self.history.begin_turn(reply);
        let has_more = written
            .actions
            .iter()
            .any(|action| !matches!(action, Action::Code(block) if block.tag == "json"));
        if self.task.has_tools
            && calls.is_empty()
            && !has_more
            && let Some(fault) = ralph_guard::fault_in_a_call(&text)
        {
            return self.take_broken_call(&fault, agent);
        }
        if calls.is_empty() {
            return self.take_text(text, &written, agent, runner);
        }
        self.reminded = None;
        let before = self.bench.tree.id();
        let mut failures = Vec::new();
        for (position, call) in calls.iter().enumerate() {
            failures.extend(self.make_call(position, call, agent, runner)?.err());
        }
        self.has_used_tools |= self.bench.tree.id() != before;
        Ok(match self.bench.submitted.take() {
            Some(submitted) => Turn::Submitted(submitted),
            None if failures.len() == calls.len() => Turn::Wasted(failures.swap_remove(0)),
            None => Turn::Useful,
        })
    }

    /// A call that came as text, and is no valid JSON.
    fn take_broken_call(&mut self, fault: &str, agent: &mut Agent) -> Result<Turn> {
        agent.note_call(false);
        let reason = format!("Your tool call is not valid JSON: {fault}.");
        agent.client.events.emit(Event::Unusable {
            reason: reason.clone(),
        });
        let mut text =
            format!("{reason} Nothing was done. In a JSON string, write \\n for a line end.");
        if self.wasted > 0 {
            text += &self.other_way_to_answer()?;
        }
        self.history.answer(0, text);
        Ok(Turn::Wasted(reason))
    }

    /// For a model that has tools, and has not managed to change a file with them.
    fn other_way_to_answer(&mut self) -> Result<String> {
        Ok(match &mut self.task.adapter {
            Some(adapter) if self.task.has_tools && !self.has_used_tools => {
                let instruction = adapter.instruction(&mut self.bench)?;
                format!("\n\nIf the tools give you trouble, answer without them. {instruction}")
            }
            _ => String::new(),
        })
    }

    /// The blocks of a reply without calls become calls. Mere words get one reminder, and are then a `submit`.
    fn take_text(
        &mut self,
        text: String,
        written: &ralph_guard::Reply,
        agent: &mut Agent,
        runner: Runner,
    ) -> Result<Turn> {
        let has_calls = written
            .actions
            .iter()
            .any(|action| matches!(action, Action::Call(_)));
        // After work with tools, a block among sentences only shows what was done.
        let is_bare = written.lead.lines().count() <= 1
            && !written.lead.contains(' ')
            && written.tail.trim().is_empty();
        let is_summary = written.actions.is_empty() && written.unclosed.is_none()
            || self.bench.tree.id() != self.judged.id() && !is_bare;
        let is_final = if self.task.adapter.is_some() {
            self.task.has_tools && is_summary
        } else {
            !has_calls
        };
        if is_final && self.task.adapter.is_some() && self.reminded.is_none() {
            self.reminded = Some(text);
            if written
                .actions
                .iter()
                .any(|action| !matches!(action, Action::Call(_)))
            {
                self.history.answer(0, UNSAVED_CODE.to_owned());
            }
            self.history.answer(0, REMINDER.to_owned());
            return Ok(Turn::Narrated);
        }
        if is_final {
            // The first words tell more than an answer to the reminder does, unless they only announce something.
            let first = self.reminded.as_mut().map(std::mem::take);
            let summary = first.filter(|words| !words.is_empty() && !words.ends_with([':', '：']));
            return Ok(Turn::Submitted(Submitted::Work(summary.unwrap_or(text))));
        }
        let mut answered = Vec::new();
        let mut failure = Adapter::fault(written);
        let mut has_looked = false;
        for action in &written.actions {
            if failure.is_some() {
                break;
            }
            let before = self.bench.tree.clone();
            let call = match (action, &self.task.adapter) {
                (Action::Call(call), _) => Ok(Some(call.clone())),
                (_, Some(adapter)) => adapter.call_for(action, written, &self.bench, &mut answered),
                (_, None) => Ok(None),
            };
            match call {
                Ok(Some(call)) => {
                    has_looked = true;
                    failure = self.make_call(0, &call, agent, runner)?.err();
                }
                Ok(None) => {}
                Err(fault) => {
                    self.history.answer(0, fault.clone());
                    failure = Some(fault);
                }
            }
            answered.extend(self.bench.tree.changed(&before));
        }
        let has_submitted = match self.bench.submitted.take() {
            Some(question @ Submitted::Question(_)) => return Ok(Turn::Submitted(question)),
            other => other.is_some(),
        };
        let Some(adapter) = &mut self.task.adapter else {
            return Ok(failure.map_or(Turn::Useful, Turn::Wasted));
        };
        let is_only_a_look =
            failure.is_none() && has_looked && answered.is_empty() && !has_submitted;
        let verdict = if is_only_a_look {
            Ok(())
        } else {
            adapter.note_reply(&text, &answered, failure)
        };
        if let Err(reason) = &verdict {
            agent.client.events.emit(Event::Unusable {
                reason: reason.clone(),
            });
        }
        if verdict.is_ok() && !is_only_a_look && (adapter.is_through() || self.task.has_tools)
            || has_submitted
        {
            let lead = written.lead.lines().next().unwrap_or_default();
            return Ok(Turn::Submitted(Submitted::Work(one_line(lead, 400))));
        }
        if let Err(reason) = &verdict
            && self.task.has_tools
            && !self.history.has_answered()
        {
            self.history
                .answer(0, format!("Nothing in your reply was saved. {reason}"));
        }
        self.history
            .answer(0, adapter.instruction(&mut self.bench)?);
        Ok(verdict.map_or_else(Turn::Wasted, |()| Turn::Useful))
    }

    /// Makes one call, and records its result. The inner error is the result of a call that did nothing.
    fn make_call(
        &mut self,
        position: usize,
        call: &Call,
        agent: &mut Agent,
        runner: Runner,
    ) -> Result<Result<(), String>> {
        let tool = tools::name_of(call).to_owned();
        let admitted = match tool.as_str() {
            _ if position >= MOST_CALLS_IN_A_TURN => Err(format!(
                "Not made: a reply may have {MOST_CALLS_IN_A_TURN} calls."
            )),
            "submit" | "ask" => Ok(Admitted::Useful),
            "edit" | "write" if !self.task.has_tools => Ok(Admitted::Useful),
            _ => self
                .pivot
                .admit(call, &self.bench.version_for(call))
                .map_err(|refusal| format!("Not made again: {refusal}")),
        };
        if admitted.is_err() && tool == "run" {
            agent
                .client
                .events
                .note("    A command was repeated, and was not run again.");
        }
        let is_in_a_circle = admitted == Ok(Admitted::InACircle);
        let before = self.bench.tree.clone();
        let mut shell = ReviewedShell {
            client: &mut agent.client,
            runner,
            role: self.task.role,
            tools: &self.tools,
            history: &self.history,
            position,
        };
        let outcome = admitted
            .map_err(Fault::Refused)
            .and_then(|_| tools::carry_out(call, &mut self.bench, &mut shell));
        if self.task.has_tools {
            agent.note_call(!matches!(outcome, Err(Fault::Malformed(_))));
        }
        let (mut result, failed) = match outcome {
            Ok(result) => (result, false),
            Err(Fault::Malformed(reason) | Fault::Refused(reason)) => {
                (self.bench.shortened(&reason), true)
            }
            Err(Fault::Fatal(error)) => return Err(error),
        };
        self.bench.seen.add(&result);
        if std::mem::take(&mut self.bench.has_written) {
            self.pivot.note_change_by(call);
        }
        if self.task.has_tools && !failed {
            result += &self.rules_for(call, &before);
        }
        if is_in_a_circle {
            result += &format!("\n\n{CIRCLE}");
        }
        let result = agent.client.secrets.masked(&result);
        let is_a_change = matches!(tool.as_str(), "edit" | "write");
        if matches!(tool.as_str(), "submit" | "ask") && !failed {
            self.submits.push(position);
        } else if self.task.has_tools || failed || !is_a_change {
            // A model that has just written a block is not shown it again.
            self.history.answer(position, result.clone());
        }
        agent.client.events.emit(Event::Call {
            tool,
            subject: one_line(&tools::subject_of(call), 200),
            arguments: clip(&call.arguments.to_string(), 8000),
            result: result.clone(),
            failed,
        });
        Ok(if is_in_a_circle {
            Err("It made the same calls in a circle.".to_owned())
        } else if failed {
            Err(result)
        } else {
            Ok(())
        })
    }

    /// What to add to the result of `call`: the rules for the files that it named or changed.
    fn rules_for(&mut self, call: &Call, before: &Snapshot) -> String {
        let Some(rules) = &mut self.rules else {
            return String::new();
        };
        let mut paths = self.bench.tree.changed(before);
        paths.extend(
            call.path()
                .and_then(|path| self.bench.tree.writable(&path).ok()),
        );
        match rules.for_files(&paths, &mut self.bench.room()) {
            text if text.is_empty() => text,
            text => format!("\n\n{text}"),
        }
    }
}
