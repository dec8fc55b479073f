//! A request for a reply, as a script and a test see it.

use serde_json::Value;

use super::http::Message;

/// What Ralph wants, by its `Ralph-Purpose` header. Scripts go by this, so a reworded prompt breaks no test.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Purpose {
    Intent,
    Plan,
    Step,
    Test,
    Code,
    Review,
    Message,
    #[strum(serialize = "command")]
    CommandReview,
    Other,
}

#[derive(Debug, Clone)]
pub(crate) struct Request {
    pub purpose: Purpose,
    /// How many requests with this purpose came before.
    pub number: usize,
    /// The text of all the messages.
    pub prompt: String,
    pub body: Value,
    pub headers: String,
}

impl Request {
    /// `None` if the message asks for no reply of the model.
    pub(super) fn parse(message: &Message, earlier: &[Self]) -> Option<Self> {
        let messages = message.body["messages"].as_array()?;
        if messages.is_empty() || !message.path.contains("chat") {
            return None;
        }
        let texts: Vec<&str> = messages
            .iter()
            .filter_map(|message| message["content"].as_str())
            .collect();
        let purpose = message
            .headers
            .lines()
            .find_map(|line| line.strip_prefix("ralph-purpose: "))
            .expect("every request has a purpose");
        let purpose = purpose.parse().unwrap_or(Purpose::Other);
        Some(Self {
            purpose,
            number: earlier
                .iter()
                .filter(|other| other.purpose == purpose)
                .count(),
            prompt: texts.join("\n\n"),
            body: message.body.clone(),
            headers: message.headers.clone(),
        })
    }

    /// The item of `list` that has this request's number, or else the last one.
    pub(crate) fn next_of<T: Clone>(&self, list: &[T]) -> T {
        list[self.number.min(list.len() - 1)].clone()
    }

    pub(crate) fn messages(&self) -> &[Value] {
        self.body["messages"].as_array().unwrap()
    }

    /// How many replies the conversation has had.
    pub(crate) fn turn(&self) -> usize {
        self.messages()
            .iter()
            .filter(|message| message["role"] == "assistant")
            .count()
    }

    pub(crate) fn last_message(&self) -> &str {
        self.messages().last().unwrap()["content"].as_str().unwrap()
    }

    pub(crate) fn has_tools(&self) -> bool {
        self.body["tools"].is_array()
    }
}
