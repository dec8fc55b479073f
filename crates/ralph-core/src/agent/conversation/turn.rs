//! One turn: the calls of a reply are made, and their results join the history.
//!
//! Each tool is a file in `agent/tools`. `edit`, `write` and `run` change the candidate, which is `Workbench::tree`.
//! `submit` and `ask` set `Workbench::submitted`, which ends the turn once the reply's other calls are made.

use ralph_guard::{Admission, Call, RepeatDetector};

use super::history::History;
use super::shell::ReviewedShell;
use crate::agent::client::Role;
use crate::agent::tool_support::CallCounts;
use crate::agent::tools::{self, CallError, Submitted, Workbench};
use crate::agent::{Agent, AgentsMd, CommandRunner};
use crate::text::{clip_middle, one_line};
use crate::workspace::Snapshot;
use crate::{Event, Result};

const MAX_CALLS_IN_A_TURN: usize = 32;
const LOOP_WARNING: &str = "You are going in a circle: this is the third time for this call, and no file of the project has changed. \
    Make a change now, with what you see.";

/// What came of one reply.
pub(super) enum TurnEnd {
    /// At least one call worked.
    Useful,
    /// The reply had no call, and the model was reminded to make one.
    Reminded,
    /// Nothing worked, for this reason.
    Wasted(String),
    Submitted(Submitted),
}

/// What came of one call.
pub(super) enum CallEnd {
    Worked,
    /// The call did nothing, for this reason.
    Failed(String),
}

/// The parts of a conversation that its calls work on.
pub(super) struct Turn<'a, 'r> {
    pub agent: &'a mut Agent,
    pub runner: CommandRunner<'a, 'r>,
    pub role: Role,
    pub tools: &'a [serde_json::Value],
    pub history: &'a mut History,
    pub workbench: &'a mut Workbench,
    pub repeats: &'a mut RepeatDetector,
    pub unsent_agents_md: Option<&'a mut AgentsMd>,
    pub follows_a_wasted_turn: bool,
    /// The calls of this turn so far.
    pub counts: CallCounts,
}

/// The text that a call gives the model.
struct CallResult {
    text: String,
    has_failed: bool,
}

impl Turn<'_, '_> {
    /// Makes each call, in order. A call that fails does not stop the later ones.
    pub(super) fn make_calls(&mut self, calls: &[Call]) -> Result<TurnEnd> {
        let before = self.workbench.tree.id();
        let mut failures = Vec::new();
        for (position, call) in calls.iter().enumerate() {
            if let CallEnd::Failed(reason) = self.make_call(position, call)? {
                failures.push(reason);
            }
        }
        if self.workbench.tree.id() != before {
            self.workbench.has_edited_with_tools = true;
        }
        Ok(match self.workbench.submitted.take() {
            Some(submitted) => TurnEnd::Submitted(submitted),
            None if failures.len() == calls.len() => TurnEnd::Wasted(failures.swap_remove(0)),
            None => TurnEnd::Useful,
        })
    }

    /// Makes the call at `position` in the reply, and gives the model its result.
    pub(super) fn make_call(&mut self, position: usize, call: &Call) -> Result<CallEnd> {
        let admitted = self.admit(position, call);
        let is_looping = admitted == Ok(Admission::Looping);
        let mut result = match admitted {
            Ok(_) => self.run_tool(position, call)?,
            Err(reason) => self.as_result(call, Err(CallError::Refused(reason)))?,
        };
        if is_looping {
            result.text += &format!("\n\n{LOOP_WARNING}");
        }
        self.mask_and_log(call, &mut result);
        if tools::ends_the_turn(call) && !result.has_failed {
            // The gate's answer will be this call's result.
            self.history.await_judgement(position);
        } else {
            self.history.answer_call(position, result.text.clone());
        }
        Ok(if is_looping {
            CallEnd::Failed("It made the same calls in a circle.".to_owned())
        } else if result.has_failed {
            CallEnd::Failed(result.text)
        } else {
            CallEnd::Worked
        })
    }

    /// Makes an `edit` or a `write`. The model is told its result only if it fails.
    pub(super) fn save_quietly(&mut self, call: &Call) -> Result<CallEnd> {
        let mut result = self.run_tool(0, call)?;
        self.mask_and_log(call, &mut result);
        if !result.has_failed {
            return Ok(CallEnd::Worked);
        }
        self.history.answer_reply(result.text.clone());
        Ok(CallEnd::Failed(result.text))
    }

    /// Whether the call may be made. The error is what the model is told instead.
    fn admit(&mut self, position: usize, call: &Call) -> Result<Admission, String> {
        let admitted = if position >= MAX_CALLS_IN_A_TURN {
            Err(format!(
                "Not made: a reply may have {MAX_CALLS_IN_A_TURN} calls."
            ))
        } else if tools::ends_the_turn(call) {
            Ok(Admission::Useful)
        } else {
            self.repeats
                .admit(call, &self.workbench.version_for(call))
                .map_err(|refusal| format!("Not made again: {refusal}"))
        };
        if admitted.is_err() && tools::name_of(call) == "run" {
            let events = &self.agent.client.events;
            events.note("    A command was repeated, and was not run again.");
        }
        admitted
    }

    fn run_tool(&mut self, position: usize, call: &Call) -> Result<CallResult> {
        let before = self.workbench.tree.clone();
        let mut shell = ReviewedShell {
            client: &mut self.agent.client,
            runner: self.runner,
            role: self.role,
            tools: self.tools,
            history: self.history,
            position,
        };
        let outcome = tools::execute(call, self.workbench, &mut shell);
        let mut result = self.as_result(call, outcome)?;
        if !result.has_failed {
            result.text += &self.new_rules_for(call, &before);
        }
        Ok(result)
    }

    /// Turns a tool's outcome into text for the model, and counts the call.
    fn as_result(&mut self, call: &Call, outcome: Result<String, CallError>) -> Result<CallResult> {
        if matches!(outcome, Err(CallError::Malformed(_))) {
            self.counts.malformed += 1;
        } else {
            self.counts.well_formed += 1;
        }
        let has_failed = outcome.is_err();
        let text = match outcome {
            Ok(text) => text,
            Err(CallError::Malformed(reason) | CallError::Refused(reason)) => {
                self.workbench.shorten_output(&reason)
            }
            Err(CallError::Fatal(error)) => return Err(error),
        };
        self.workbench.seen.add(&text);
        if std::mem::take(&mut self.workbench.may_have_written) {
            self.repeats.record_untracked_change(call);
        }
        Ok(CallResult { text, has_failed })
    }

    /// The `AGENTS.md` rules that the model has not seen, for the files that `call` named or changed.
    fn new_rules_for(&mut self, call: &Call, before: &Snapshot) -> String {
        let Some(rules) = &mut self.unsent_agents_md else {
            return String::new();
        };
        let mut paths = self.workbench.tree.changed_since(before);
        if let Some(path) = call.path() {
            paths.extend(self.workbench.tree.writable_path(&path).ok());
        }
        let text = rules.for_files(&paths, &mut self.workbench.result_allowance());
        if text.is_empty() {
            return text;
        }
        format!("\n\n{text}")
    }

    /// Masks the secrets in `result`, and logs the call.
    fn mask_and_log(&self, call: &Call, result: &mut CallResult) {
        let client = &self.agent.client;
        result.text = client.secrets.masked(&result.text);
        client.events.emit(Event::Call {
            tool: tools::name_of(call).to_owned(),
            subject: one_line(&tools::subject_of(call), 200),
            arguments: clip_middle(&call.arguments.to_string(), 8000),
            result: result.text.clone(),
            failed: result.has_failed,
        });
    }

    /// Logs that the reply could not be used.
    pub(super) fn log_unusable(&self, reason: &str) {
        self.agent.client.events.emit(Event::Unusable {
            reason: reason.to_owned(),
        });
    }
}
