//! A request to a model, and the reply that it gets.

use std::time::Duration;

use serde_json::Value;

use crate::message::Dialect;
use crate::picture::{self, Png, picture_tokens};
use crate::{Message, Reply};

/// What a caller asks of a model, in a form that is the same for every server.
#[derive(Debug, Clone, Default)]
pub struct Request {
    pub purpose: Purpose,
    pub messages: Vec<Message>,
    /// It is shown with the first message. Only a model that sees pictures may get one.
    pub picture: Option<Png>,
    /// The tools that the model may call, as functions in the OpenAI format.
    pub tools: Vec<Value>,
    /// Constrains the reply to JSON. The model does not see the schema, so the prompt must
    /// describe the shape too.
    pub schema: Option<Value>,
    /// The request is sent only if this many tokens fit after the prompt.
    pub min_answer_tokens: usize,
    /// The answer is cut at this many tokens.
    pub max_answer_tokens: usize,
    /// Applies only if neither the model's files nor its server set a temperature.
    pub temperature: f64,
    pub seed: u32,
    /// `None` asks the model not to think.
    pub thinking: Option<ThinkingLimit>,
}

impl Request {
    /// All the text that the model reads. It serves only to estimate the size.
    pub fn text(&self) -> String {
        let tools = self.tools.iter().map(Value::to_string);
        let messages = self.messages.iter().map(Message::text);
        // The estimate counts each line end as one token.
        let picture = "\n".repeat(picture_tokens(self.picture.as_ref()));
        tools.chain([picture]).chain(messages).collect()
    }

    pub(crate) fn messages_to_json(&self, dialect: Dialect) -> Value {
        let mut messages = Vec::from_iter(self.messages.iter().map(|it| it.to_json(dialect)));
        if let (Some(picture), Some(first)) = (&self.picture, messages.first_mut()) {
            picture::attach(picture, first, dialect);
        }
        messages.into()
    }
}

/// What a request is for. It is sent as the header `Ralph-Purpose`, so that a proxy or a scripted
/// server need not know the wording of a prompt.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, strum::IntoStaticStr)]
#[cfg_attr(test, derive(strum::VariantNames))]
#[strum(serialize_all = "lowercase")]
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
        self.into()
    }
}

/// How long a model may think. Thinking ends at whichever limit comes first, or when its share
/// of the window is spent. The answer then follows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ThinkingLimit {
    pub tokens: usize,
    pub time: Duration,
}

impl ThinkingLimit {
    /// No limit but the share of the window.
    pub const UNLIMITED: Self = Self {
        tokens: usize::MAX,
        time: Duration::MAX,
    };
}

/// A whole reply, and what it cost.
#[derive(Debug, Clone, PartialEq)]
pub struct Completion {
    pub reply: Reply,
    pub prompt_tokens: usize,
    /// Includes the thinking.
    pub output_tokens: usize,
    /// The time from the first token to the last.
    pub generation_time: Duration,
}

#[cfg(test)]
mod tests {
    use strum::VariantNames;

    use super::Purpose;

    #[test]
    fn the_values_of_the_purpose_header_do_not_change() {
        assert_eq!(
            Purpose::VARIANTS.join(" "),
            "intent plan step test code review command message interview"
        );
    }
}
