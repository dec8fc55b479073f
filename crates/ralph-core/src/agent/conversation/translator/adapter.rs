//! The adapter for a model without tools. It asks for one file at a time, and submits once it has them all.

use super::text_reply::{BlocksEnd, EditResults, TextReply};
use super::{Expected, Translator};
use crate::Result;
use crate::agent::client::{CodeWatcher, ModelRequest, StopCondition};
use crate::agent::conversation::turn::{Turn, TurnEnd};
use crate::agent::conversation::{Feedback, FeedbackKind};
use crate::agent::tools::Workbench;

/// A model without tools is small, and may write test cases for ever. It gets this many tokens for each case.
const TOKENS_FOR_A_CASE: usize = 90;

pub(super) struct Adapter {
    expected: Expected,
}

impl Adapter {
    pub(super) fn new(expected: Expected) -> Self {
        Self { expected }
    }
}

impl Translator for Adapter {
    fn first_message(&mut self, prompt: String, workbench: &mut Workbench) -> Result<String> {
        match self.expected.file_requests() {
            Some(requests) => Ok(format!("{prompt}\n\n{}", requests.instruction(workbench)?)),
            None => Ok(prompt),
        }
    }

    /// A small model goes on talking after its code, so Ralph stops reading once the code is there.
    fn adjust_request(&self, request: &mut ModelRequest) {
        match &self.expected {
            Expected::Changes(requests) => {
                request.request.purpose = requests.purpose();
                request.stop_condition = requests.stop_condition();
            }
            Expected::Checks { path, most_cases } => {
                let most_tokens = (most_cases + 1) * TOKENS_FOR_A_CASE;
                request.request.max_answer_tokens =
                    request.request.max_answer_tokens.min(most_tokens);
                request.stop_condition =
                    StopCondition::WholeCode(CodeWatcher::for_several_blocks(path));
            }
            Expected::Answer => {}
        }
    }

    fn translate_text(&mut self, text: &str, turn: &mut Turn) -> Result<TurnEnd> {
        let reply = TextReply::parse(text);
        let Some(requests) = self.expected.file_requests() else {
            return reply.look_or_answer(EditResults::Hidden, turn);
        };
        let end = match reply.save_blocks(requests, EditResults::Hidden, turn)? {
            BlocksEnd::Submitted(submitted) => return Ok(TurnEnd::Submitted(submitted)),
            BlocksEnd::Saved if requests.are_all_answered() => {
                return Ok(TurnEnd::Submitted(reply.as_submission()));
            }
            BlocksEnd::Saved | BlocksEnd::OnlyLooked => TurnEnd::Useful,
            BlocksEnd::Unusable(reason) => TurnEnd::Wasted(reason),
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
        // The model has no way to take the change back itself.
        if feedback.kind == FeedbackKind::BrokenRule {
            workbench.undo_unjudged_changes();
            message += "\nYour last change was undone.";
        }
        if let Some(requests) = self.expected.file_requests() {
            requests.choose_file_after(feedback, &workbench.tree);
            message += &format!("\n\n{}", requests.instruction(workbench)?);
        }
        Ok(message)
    }
}
