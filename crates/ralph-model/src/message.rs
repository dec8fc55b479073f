//! The messages of a conversation, and their form on the wire.

use serde_json::{Value, json};

#[derive(Debug, Clone, PartialEq)]
pub enum Message {
    User(String),
    Assistant(Reply),
    /// The result of one call.
    Tool {
        id: String,
        name: String,
        result: String,
    },
}

/// All that a model said in one turn.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Reply {
    pub text: String,
    pub thinking: String,
    pub calls: Vec<ToolCall>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct ToolCall {
    /// Empty as it arrives. The conversation numbers its calls.
    pub id: String,
    pub name: String,
    /// An object, or else the text that could not be read as one.
    pub arguments: Value,
}

/// The two forms that servers take messages in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    Ollama,
    OpenAi,
}

impl Message {
    /// What the model reads of it, for estimating its size.
    pub fn text(&self) -> String {
        // The line ends stand for the tokens that a chat template puts around a message or a call.
        const WRAPPING: &str = "\n\n\n\n\n\n\n\n";
        match self {
            Self::User(text) | Self::Tool { result: text, .. } => format!("{text}{WRAPPING}"),
            Self::Assistant(reply) => {
                let mut text = format!("{}{}{WRAPPING}", reply.thinking, reply.text);
                for call in &reply.calls {
                    text += &format!("{}{}{WRAPPING}{WRAPPING}", call.name, call.arguments);
                }
                text
            }
        }
    }

    pub(crate) fn on_the_wire(&self, dialect: Dialect) -> Value {
        match self {
            Self::User(text) => json!({ "role": "user", "content": text }),
            Self::Assistant(reply) => reply.on_the_wire(dialect),
            Self::Tool { id, name, result } => {
                let name_key = match dialect {
                    Dialect::Ollama => "tool_name",
                    Dialect::OpenAi => "name",
                };
                json!({ "role": "tool", "tool_call_id": id, name_key: name, "content": result })
            }
        }
    }
}

impl Reply {
    fn on_the_wire(&self, dialect: Dialect) -> Value {
        let mut message = json!({ "role": "assistant", "content": self.text });
        if !self.thinking.is_empty() {
            let keys: &[&str] = match dialect {
                Dialect::Ollama => &["thinking"],
                // vLLM reads the second.
                Dialect::OpenAi => &["reasoning_content", "reasoning"],
            };
            for key in keys {
                message[key] = json!(self.thinking);
            }
        }
        if !self.calls.is_empty() {
            let calls = self.calls.iter().map(|call| call.on_the_wire(dialect));
            message["tool_calls"] = calls.collect();
        }
        message
    }
}

impl ToolCall {
    fn on_the_wire(&self, dialect: Dialect) -> Value {
        // Chat templates fail on arguments that are no object.
        let object = json!(self.arguments.as_object().cloned().unwrap_or_default());
        let arguments = match dialect {
            Dialect::Ollama => object,
            Dialect::OpenAi => json!(object.to_string()),
        };
        let function = json!({ "name": self.name, "arguments": arguments });
        json!({ "id": self.id, "type": "function", "function": function })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reply(arguments: Value) -> Message {
        let call = ToolCall {
            id: "call00001".into(),
            name: "read".into(),
            arguments,
        };
        Message::Assistant(Reply {
            text: "Looking.".into(),
            thinking: "hm".into(),
            calls: vec![call],
        })
    }

    #[test]
    fn text_thinking_and_calls_go_back_in_each_dialect() {
        let message = reply(json!({ "path": "a" }));
        let ollama = message.on_the_wire(Dialect::Ollama);
        assert_eq!(ollama["content"], "Looking.");
        assert_eq!(ollama["thinking"], "hm");
        assert_eq!(
            ollama["tool_calls"][0]["function"]["arguments"]["path"],
            "a"
        );
        let other = message.on_the_wire(Dialect::OpenAi);
        assert_eq!(other["reasoning_content"], "hm");
        assert_eq!(
            other["tool_calls"][0]["function"]["arguments"],
            r#"{"path":"a"}"#
        );
    }

    #[test]
    fn arguments_that_could_not_be_read_go_back_as_an_empty_object() {
        let sent = reply(json!("{\"path\": ")).on_the_wire(Dialect::OpenAi);
        assert_eq!(sent["tool_calls"][0]["function"]["arguments"], "{}");
    }
}
