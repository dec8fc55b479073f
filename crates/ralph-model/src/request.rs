//! One request for a reply, and the reply that it gets.

use std::time::Duration;

use serde_json::Value;

use crate::message::Dialect;
use crate::{Message, Reply};

/// Sent as the header `Ralph-Purpose`, so that a proxy or a scripted server need not know a
/// prompt's wording.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Purpose {
    Intent,
    Plan,
    Step,
    Test,
    Code,
    Review,
    Command,
    #[default]
    Message,
    Interview,
}

impl Purpose {
    pub fn name(self) -> &'static str {
        match self {
            Self::Intent => "intent",
            Self::Plan => "plan",
            Self::Step => "step",
            Self::Test => "test",
            Self::Code => "code",
            Self::Review => "review",
            Self::Command => "command",
            Self::Message => "message",
            Self::Interview => "interview",
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Request {
    pub purpose: Purpose,
    pub messages: Vec<Message>,
    /// Functions in the OpenAI form, for a model that [`crate::Model::calls_tools`].
    pub tools: Vec<Value>,
    /// Constrains the reply to JSON. The prompt must describe the shape too.
    pub schema: Option<Value>,
    /// The request is not sent unless this many tokens fit after the prompt.
    pub least_answer: usize,
    pub most_answer: usize,
    /// It counts only where the model's file and its server set none.
    pub temperature: f64,
    pub seed: u32,
    /// `None` if a model that can think should not.
    pub thinking: Option<ThinkingLimit>,
}

/// A thought ends at the first of these, or when its share of the window is spent. The answer then follows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ThinkingLimit {
    pub tokens: usize,
    pub time: Duration,
}

impl ThinkingLimit {
    pub const NONE: Self = Self {
        tokens: usize::MAX,
        time: Duration::MAX,
    };
}

impl Request {
    /// All that the model reads, for estimating its size.
    pub fn text(&self) -> String {
        let tools = self.tools.iter().map(Value::to_string);
        tools
            .chain(self.messages.iter().map(Message::text))
            .collect()
    }

    pub(crate) fn messages_on_the_wire(&self, dialect: Dialect) -> Value {
        self.messages
            .iter()
            .map(|message| message.on_the_wire(dialect))
            .collect()
    }
}

/// A whole reply, and what it cost.
#[derive(Debug, Clone, PartialEq)]
pub struct Completion {
    pub reply: Reply,
    pub prompt_tokens: usize,
    pub output_tokens: usize,
    /// From the first token to the last.
    pub writing: Duration,
}
