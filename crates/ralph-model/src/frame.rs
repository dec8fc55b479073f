//! One line of a streamed reply, in a form that is the same for every server.

use serde_json::Value;

/// What one line adds to a reply. Each part may be missing or empty.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Frame<'a> {
    pub text: &'a str,
    pub thinking: &'a str,
    /// Whole tool calls, or pieces of them.
    pub tool_calls: &'a [Value],
    pub stop_reason: Option<StopReason>,
    pub prompt_tokens: Option<usize>,
    pub output_tokens: Option<usize>,
}

impl Frame<'_> {
    /// Whether the frame holds anything that the model wrote.
    pub(crate) fn has_content(&self) -> bool {
        !self.text.is_empty() || !self.thinking.is_empty() || !self.tool_calls.is_empty()
    }
}

/// Why the server ended a reply.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum StopReason {
    Finished,
    /// The reply reached the output cap or the end of the window. Servers do not say which.
    Length,
}

impl StopReason {
    /// Parses Ollama's `done_reason` or OpenAI's `finish_reason`.
    pub(crate) fn from_name(name: &str) -> Self {
        if name == "length" {
            Self::Length
        } else {
            Self::Finished
        }
    }
}
