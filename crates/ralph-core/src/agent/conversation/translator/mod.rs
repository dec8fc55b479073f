//! The seam between a conversation and its model: messages go in, and calls come out.
//!
//! A model with tools makes its calls itself (`native.rs`). A model without tools is asked for fenced blocks, and the
//! adapter turns those into the same calls (`adapter.rs`).

mod adapter;
mod file_requests;
mod native;
mod text_reply;

use ralph_model::Reply;

use super::Feedback;
use super::turn::{Turn, TurnEnd};
use crate::Result;
use crate::agent::Agent;
use crate::agent::client::{ModelRequest, Role};
use crate::agent::tool_support::CallCounts;
use crate::agent::tools::Workbench;
pub(crate) use file_requests::FileRequests;

/// What a conversation expects of the model in the end.
pub(crate) enum Expected {
    /// Changes to the files.
    Changes(Box<FileRequests>),
    /// An answer in the text of a reply, such as a plan in JSON.
    Answer,
    /// A file of checks in the text of a reply. Its whole cases count even if the reply is cut off.
    Checks { path: String, most_cases: usize },
}

impl Expected {
    fn file_requests(&mut self) -> Option<&mut FileRequests> {
        match self {
            Self::Changes(requests) => Some(requests),
            Self::Answer | Self::Checks { .. } => None,
        }
    }
}

pub(super) trait Translator {
    /// The task's prompt, with whatever this model must be told about how to reply.
    fn first_message(&mut self, prompt: String, _bench: &mut Workbench) -> Result<String> {
        Ok(prompt)
    }

    /// Changes a request before it is sent.
    fn adjust_request(&self, _request: &mut ModelRequest) {}

    /// The reply as the conversation is to take it.
    fn receive(&mut self, reply: Reply) -> Reply {
        reply
    }

    /// Finds the calls that a reply with only text stands for, and has `turn` make them.
    fn translate_text(&mut self, text: &str, turn: &mut Turn) -> Result<TurnEnd>;

    /// What the model is told of its submission.
    fn feedback_message(
        &mut self,
        feedback: &Feedback,
        workbench: &mut Workbench,
    ) -> Result<String>;

    /// Adds a turn's calls to the record of how the model does with tools.
    fn record_calls(&self, _counts: CallCounts, _agent: &mut Agent) {}

    /// Adds a conversation that has failed to that record.
    fn record_failure(&self, _bench: &Workbench, _agent: &mut Agent) {}
}

pub(super) fn choose(agent: &Agent, role: Role, expected: Expected) -> Box<dyn Translator> {
    if agent.has_tools(role) {
        Box::new(native::NativeTools::new(expected))
    } else {
        Box::new(adapter::Adapter::new(expected))
    }
}
