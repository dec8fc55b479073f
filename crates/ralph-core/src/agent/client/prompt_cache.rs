//! Estimates how much of a prompt the server has in its cache. The estimate is only for the log.

use ralph_model::{Message, Request};

use super::request::{ModelRequest, Position};

/// The text of the last request, which is what a server with one slot has in its cache.
#[derive(Default)]
pub(super) struct PromptCache {
    text: String,
}

impl PromptCache {
    pub(super) fn replace(&mut self, text: String) {
        self.text = text;
    }

    /// The length of the prefix that `text` shares with the last request.
    pub(super) fn shared_bytes(&self, text: &str) -> usize {
        let pairs = text.bytes().zip(self.text.bytes());
        pairs.take_while(|(new, cached)| new == cached).count()
    }

    /// Why the server must read the earlier turns of the request's conversation again, if it must.
    pub(super) fn reason_for_break(&self, request: &ModelRequest) -> Option<&'static str> {
        let messages = &request.request.messages;
        let last_reply = messages
            .iter()
            .rposition(|message| matches!(message, Message::Assistant(_)))?;
        let previous_request = Request {
            messages: messages[..last_reply].to_vec(),
            tools: request.request.tools.clone(),
            ..Request::default()
        };
        if self.text.starts_with(&previous_request.text()) {
            None
        } else if request.position == Position::AfterCut {
            Some("the window was full, and old results were shortened")
        } else {
            Some("another request came between two turns")
        }
    }
}
