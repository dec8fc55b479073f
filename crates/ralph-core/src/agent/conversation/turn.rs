//! One turn: what a reply does, and what the model is told in return.

use ralph_guard::{Action, Admitted, Call};
use ralph_model::{Class, Failure, Reply, ToolCall};

use super::{Conversation, Turn};
use crate::agent::fenced::Adapter;
use crate::agent::shell::ReviewedShell;
use crate::agent::tools::{self, Fault, Submitted};
use crate::agent::{Agent, Runner};
use crate::text::{clip, one_line};
use crate::workspace::Snapshot;
use crate::{Event, Result};

const MOST_CALLS_IN_A_TURN: usize = 32;
const REMINDER: &str = "Your reply had no tool call, so nothing was done. Make your next call now, or call submit if the work is finished.";
const UNSAVED_CODE: &str =
    "The code in your reply was not saved. Only write and edit change a file.";
const CIRCLE: &str = "You are going in a circle: this is the third time for this call, and no file of the project has changed. \
    Make a change now, with what you see.";

impl Conversation {
    /// No part of a failed reply is kept.
    pub(super) fn take_failure(&mut self, failure: &Failure, agent: &mut Agent) -> Turn {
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

    pub(super) fn take(
        &mut self,
        mut reply: Reply,
        agent: &mut Agent,
        runner: Runner,
    ) -> Result<Turn> {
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
    pub(super) fn other_way_to_answer(&mut self) -> Result<String> {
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
            return self.remind(text, written, agent);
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
                    // A call that only shows how to use the code does not keep that code from the gate.
                    if !answered.is_empty() && !tools::is_known(&call) {
                        failure = None;
                    }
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

    /// Tells a model that only wrote `text` that nothing was done.
    fn remind(
        &mut self,
        text: String,
        written: &ralph_guard::Reply,
        agent: &Agent,
    ) -> Result<Turn> {
        self.reminded = Some(text);
        if written
            .actions
            .iter()
            .any(|action| !matches!(action, Action::Call(_)))
        {
            self.history.answer(0, UNSAVED_CODE.to_owned());
        }
        let mut reminder = REMINDER.to_owned();
        if agent.well_formed_calls == 0 && self.bench.tree.id() == self.task.start.id() {
            reminder += &self.other_way_to_answer()?;
        }
        self.history.answer(0, reminder);
        Ok(Turn::Narrated)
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
