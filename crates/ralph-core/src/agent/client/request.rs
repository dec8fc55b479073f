//! A request to a model, and its answer.

use ralph_model::{Completion, Failure, Message, Purpose, Request};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::models::Role;
use super::stop_condition::StopCondition;
use crate::agent::prompt::Prompt;

/// A whole reply, or the reason why the reply is of no use. A server that cannot be used is an error instead.
pub(crate) type Answer = Result<Completion, Failure>;

/// Whether a request is part of a conversation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Position {
    Alone,
    InConversation,
    /// In a conversation that has just been cut to fit the window.
    AfterCut,
}

/// What goes to the server, with what the client needs to route it and to end it.
#[derive(Clone)]
pub(crate) struct ModelRequest {
    pub position: Position,
    pub role: Role,
    /// The client sets `seed`, `min_answer_tokens` and `thinking` when it sends this.
    pub request: Request,
    pub stop_condition: StopCondition,
    /// Whether a reply that is cut off counts as an answer. Only a second reading, which is never committed, sets this.
    pub accepts_cut_reply: bool,
}

impl ModelRequest {
    /// A request whose reply must be a `T` in JSON.
    pub(crate) fn for_json<T: JsonSchema>(
        purpose: Purpose,
        role: Role,
        prompt: &Prompt,
        max_answer_tokens: usize,
    ) -> Self {
        let request = Request {
            purpose,
            messages: vec![Message::User(prompt.text())],
            schema: Some(crate::reply_schema::<T>()),
            max_answer_tokens,
            temperature: 0.2,
            ..Request::default()
        };
        Self {
            position: Position::Alone,
            role,
            request,
            stop_condition: StopCondition::EndOfReply,
            accepts_cut_reply: false,
        }
    }
}

/// Parses the JSON object that begins at the first `{` of a reply. Any text around it is ignored.
pub(crate) fn first_json_object<T: DeserializeOwned>(reply: &str) -> Option<T> {
    let reply = ralph_guard::strip_thinking(reply);
    serde_json::Deserializer::from_str(&reply[reply.find('{')?..])
        .into_iter()
        .next()?
        .ok()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn the_first_object_of_a_reply_is_its_answer() {
        let table = [
            (r#"Here: {"a": 1} or {"a": 2}"#, Some(json!({ "a": 1 }))),
            (
                r#"<think>{"a": 0}</think>{"a": 1}"#,
                Some(json!({ "a": 1 })),
            ),
            (r#"{"a": "#, None),
            ("No object.", None),
        ];
        for (reply, expected) in table {
            assert_eq!(first_json_object::<Value>(reply), expected, "{reply}");
        }
    }
}
