//! The messages of a conversation, and the JSON that servers take them in.

use serde_json::{Value, json};

/// Stands in for the tokens that a chat template puts around a message or a call. The estimate
/// counts each line end as one token.
const TEMPLATE_PADDING: &str = "\n\n\n\n\n\n\n\n";

#[derive(Debug, Clone, PartialEq)]
pub enum Message {
    User(String),
    Assistant(Reply),
    /// The result of one tool call.
    Tool {
        /// The id of the call.
        id: String,
        /// The name of the tool.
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
    /// Empty in a reply that has just arrived. The caller gives each call its id.
    pub id: String,
    pub name: String,
    /// A JSON object. If the model wrote invalid JSON, this is a string with what it wrote.
    pub arguments: Value,
}

/// The two JSON formats in which servers take messages.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    Ollama,
    OpenAi,
}

impl Message {
    /// The text that the model reads of this message. It serves only to estimate the size.
    pub fn text(&self) -> String {
        match self {
            Self::User(text) | Self::Tool { result: text, .. } => {
                format!("{text}{TEMPLATE_PADDING}")
            }
            Self::Assistant(reply) => {
                let mut text = format!("{}{}{TEMPLATE_PADDING}", reply.thinking, reply.text);
                for call in &reply.calls {
                    text += &call.name;
                    text += &call.arguments.to_string();
                    text += &TEMPLATE_PADDING.repeat(2);
                }
                text
            }
        }
    }

    pub(crate) fn to_json(&self, dialect: Dialect) -> Value {
        match self {
            Self::User(text) => json!({ "role": "user", "content": text }),
            Self::Assistant(reply) => reply.to_json(dialect),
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
    fn to_json(&self, dialect: Dialect) -> Value {
        let mut message = json!({ "role": "assistant", "content": self.text });
        if !self.thinking.is_empty() {
            let keys: &[&str] = match dialect {
                Dialect::Ollama => &["thinking"],
                // vLLM reads `reasoning`, and the others `reasoning_content`.
                Dialect::OpenAi => &["reasoning_content", "reasoning"],
            };
            for key in keys {
                message[key] = json!(self.thinking);
            }
        }
        if !self.calls.is_empty() {
            let calls = self.calls.iter().map(|call| call.to_json(dialect));
            message["tool_calls"] = calls.collect();
        }
        message
    }
}

impl ToolCall {
    fn to_json(&self, dialect: Dialect) -> Value {
        // Chat templates fail on arguments that are not an object.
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
        let ollama = message.to_json(Dialect::Ollama);
        assert_eq!(ollama["content"], "Looking.");
        assert_eq!(ollama["thinking"], "hm");
        assert_eq!(
            ollama["tool_calls"][0]["function"]["arguments"]["path"],
            "a"
        );
        let openai = message.to_json(Dialect::OpenAi);
        assert_eq!(openai["reasoning_content"], "hm");
        assert_eq!(
            openai["tool_calls"][0]["function"]["arguments"],
            r#"{"path":"a"}"#
        );
    }

    #[test]
    fn a_result_names_its_tool_under_the_key_of_each_dialect() {
        let result = Message::Tool {
            id: "call00001".into(),
            name: "read".into(),
            result: "text".into(),
        };
        for (dialect, key) in [(Dialect::Ollama, "tool_name"), (Dialect::OpenAi, "name")] {
            assert_eq!(result.to_json(dialect)[key], "read", "{dialect:?}");
        }
    }

    #[test]
    fn arguments_that_could_not_be_read_go_back_as_an_empty_object() {
        let sent = reply(json!("{\"path\": ")).to_json(Dialect::OpenAi);
        assert_eq!(sent["tool_calls"][0]["function"]["arguments"], "{}");
    }
}
