//! A model with tools. Its calls need no translation, so this file handles the replies that have no calls.
//!
//! Small models with tools often write a call as text, or write their code in a fenced block. Both are taken.

use ralph_guard::Action;
use ralph_model::{Reply, ToolCall};

use super::text_reply::{BlocksEnd, EditResults, TextReply};
use super::{Expected, Translator};
use crate::Result;
use crate::agent::Agent;
use crate::agent::conversation::turn::{Turn, TurnEnd};
use crate::agent::conversation::{Feedback, FeedbackKind};
use crate::agent::tool_support::CallCounts;
use crate::agent::tools::{Submitted, Workbench};

const REMINDER: &str = "Your reply had no tool call, so nothing was done. Make your next call now, or call submit if the work is finished.";
const UNSAVED_CODE: &str =
    "The code in your reply was not saved. Only write and edit change a file.";

pub(super) struct NativeTools {
    expected: Expected,
    /// The reply that got the reminder, if the model has made no call since.
    reminded_reply: Option<String>,
}

impl NativeTools {
    pub(super) fn new(expected: Expected) -> Self {
        Self {
            expected,
            reminded_reply: None,
        }
    }

    /// The first reply with only words gets a reminder. A second one in a row is a `submit`.
    fn remind_or_submit(&mut self, reply: TextReply, turn: &mut Turn) -> Result<TurnEnd> {
        if let Some(first) = &mut self.reminded_reply {
            let summary = better_summary(std::mem::take(first), reply.text);
            return Ok(TurnEnd::Submitted(Submitted::Work(summary)));
        }
        if reply.has_code() {
            turn.history.answer_reply(UNSAVED_CODE.to_owned());
        }
        self.reminded_reply = Some(reply.text);
        let mut reminder = REMINDER.to_owned();
        if !turn.agent.tool_record.has_a_well_formed_call() && turn.workbench.is_unchanged() {
            reminder += &self.offer_blocks(turn.workbench)?;
        }
        turn.history.answer_reply(reminder);
        Ok(TurnEnd::Reminded)
    }

    /// Answers a call that was written as text and is not valid JSON.
    fn refuse_broken_call(&mut self, fault: &str, turn: &mut Turn) -> Result<TurnEnd> {
        turn.counts.malformed += 1;
        let reason = format!("Your tool call is not valid JSON: {fault}.");
        turn.log_unusable(&reason);
        let mut message =
            format!("{reason} Nothing was done. In a JSON string, write \\n for a line end.");
        if turn.follows_a_wasted_turn {
            message += &self.offer_blocks(turn.workbench)?;
        }
        turn.history.answer_reply(message);
        Ok(TurnEnd::Wasted(reason))
    }

    /// Invites a fenced block, if the model has not managed to change a file with its tools.
    fn offer_blocks(&mut self, workbench: &mut Workbench) -> Result<String> {
        match self.expected.file_requests() {
            Some(requests) if !workbench.has_edited_with_tools => Ok(format!(
                "\n\nIf the tools give you trouble, answer without them. {}",
                requests.instruction(workbench)?
            )),
            _ => Ok(String::new()),
        }
    }
}

impl Translator for NativeTools {
    fn receive(&mut self, mut reply: Reply) -> Reply {
        if reply.calls.is_empty() {
            // The history keeps a missed call in the form that the server should have given it.
            reply.calls = calls_that_the_server_missed(&reply.text);
            if !reply.calls.is_empty() {
                reply.text.clear();
            }
        }
        if !reply.calls.is_empty() {
            self.reminded_reply = None;
        }
        reply
    }

    fn translate_text(&mut self, text: &str, turn: &mut Turn) -> Result<TurnEnd> {
        let reply = TextReply::parse(text);
        if let Some(fault) = reply.fault_in_its_only_call() {
            return self.refuse_broken_call(&fault, turn);
        }
        let Some(requests) = self.expected.file_requests() else {
            return reply.look_or_answer(EditResults::Shown, turn);
        };
        // After edits with tools, a code block amid prose only describes those edits.
        let describes_work = turn.workbench.has_unjudged_changes() && reply.has_sentences();
        if reply.is_only_words() || describes_work {
            return self.remind_or_submit(reply, turn);
        }
        let end = match reply.save_blocks(requests, EditResults::Shown, turn)? {
            BlocksEnd::Submitted(submitted) => return Ok(TurnEnd::Submitted(submitted)),
            BlocksEnd::Saved => return Ok(TurnEnd::Submitted(reply.as_submission())),
            BlocksEnd::OnlyLooked => TurnEnd::Useful,
            BlocksEnd::Unusable(reason) => {
                if !turn.history.has_answered() {
                    let message = format!("Nothing in your reply was saved. {reason}");
                    turn.history.answer_reply(message);
                }
                TurnEnd::Wasted(reason)
            }
        };
        turn.history
            .answer_reply(requests.instruction(turn.workbench)?);
        Ok(end)
    }

    fn feedback_message(
        &mut self,
        feedback: &Feedback,
        workbench: &mut Workbench,
    ) -> Result<String> {
        let mut message = workbench.shorten_output(&feedback.text);
        if feedback.output.len() > 2 * feedback.text.len() {
            message += &format!("\n[{}]", workbench.keep_output(&feedback.output, 1));
        }
        if let Some(requests) = self.expected.file_requests() {
            requests.choose_file_after(feedback, &workbench.tree);
        }
        if feedback.kind == FeedbackKind::FailedCheck && workbench.is_unchanged() {
            message += "\n\nYou have not changed any file yet.";
            message += &self.offer_blocks(workbench)?;
        }
        Ok(message)
    }

    fn record_calls(&self, counts: CallCounts, agent: &mut Agent) {
        agent.tool_record.add_calls(counts);
    }

    fn record_failure(&self, workbench: &Workbench, agent: &mut Agent) {
        let record = &mut agent.tool_record;
        record.add_failed_conversation(workbench.has_edited_with_tools);
    }
}

/// The calls that `text` spells out. There are none if it also holds code or a patch.
fn calls_that_the_server_missed(text: &str) -> Vec<ToolCall> {
    let mut calls = Vec::new();
    for action in ralph_guard::Reply::parse(text).actions {
        let Action::Call(call) = action else {
            return Vec::new();
        };
        calls.push(ToolCall {
            id: String::new(),
            name: call.name,
            arguments: call.arguments,
        });
    }
    calls
}

/// Prefers the reply before the reminder as the summary, unless that reply only announces something.
fn better_summary(first: String, second: String) -> String {
    if first.is_empty() || first.ends_with([':', '：']) {
        second
    } else {
        first
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_in_the_text_is_taken_only_if_nothing_else_is_there() {
        let call = r#"<tool_call>{"name": "read", "arguments": {"path": "a.py"}}</tool_call>"#;
        let table = [
            (call.to_owned(), 1),
            (format!("Let me look.\n{call}"), 1),
            (format!("```python\nx = 1\n```\n{call}"), 0),
            ("It is done.".to_owned(), 0),
        ];
        for (text, count) in table {
            assert_eq!(calls_that_the_server_missed(&text).len(), count, "{text}");
        }
    }

    #[test]
    fn the_first_words_are_the_summary_unless_they_only_announce_something() {
        let table = [
            ("Fix the median.", "Fix the median."),
            ("Now I will run the tests:", "Done."),
            ("", "Done."),
        ];
        for (first, summary) in table {
            assert_eq!(better_summary(first.into(), "Done.".into()), summary);
        }
    }
}
