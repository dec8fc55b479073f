//! Joins the streamed pieces of tool calls into whole calls.

use serde_json::Value;

use crate::ToolCall;
use crate::json::text;

/// The tool calls of a reply that is still arriving.
#[derive(Default)]
pub(super) struct PartialCalls {
    calls: Vec<PartialCall>,
}

struct PartialCall {
    /// The server's number for the call, if it numbers them.
    index: Option<u64>,
    name: String,
    /// JSON text, which may still lack its end.
    arguments: String,
}

impl PartialCalls {
    /// Adds one item of a frame's `tool_calls`.
    pub(super) fn add(&mut self, piece: &Value) {
        let index = piece["index"].as_u64();
        let name = text(&piece["function"]["name"]);
        let position = match self.find_continued_call(index, name) {
            Some(position) => position,
            None => {
                self.calls.push(PartialCall {
                    index,
                    name: name.to_owned(),
                    arguments: String::new(),
                });
                self.calls.len() - 1
            }
        };
        let call = &mut self.calls[position];
        match &piece["function"]["arguments"] {
            Value::Null => {}
            Value::String(part) => call.arguments += part,
            whole => call.arguments = whole.to_string(),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.calls.is_empty()
    }

    /// The length of all arguments together.
    pub(super) fn argument_bytes(&self) -> usize {
        self.calls.iter().map(|call| call.arguments.len()).sum()
    }

    /// The arguments of the newest call.
    pub(super) fn last_arguments(&self) -> &str {
        self.calls.last().map_or("", |call| &call.arguments)
    }

    pub(super) fn to_tool_calls(&self) -> Vec<ToolCall> {
        self.calls.iter().map(PartialCall::to_tool_call).collect()
    }

    /// The position of the call that a piece belongs to. `None` if the piece begins a new call.
    fn find_continued_call(&self, index: Option<u64>, name: &str) -> Option<usize> {
        if index.is_none() {
            // Without an index, a name begins the next call.
            if !name.is_empty() {
                return None;
            }
            return self.calls.len().checked_sub(1);
        }
        let position = self.calls.iter().rposition(|call| call.index == index)?;
        // Some servers repeat the name in every piece, and some give every call the same index.
        // So a name begins a new call only once the arguments of the earlier one are whole.
        if !name.is_empty() && self.calls[position].parse_arguments().is_some() {
            return None;
        }
        Some(position)
    }
}

impl PartialCall {
    fn parse_arguments(&self) -> Option<Value> {
        serde_json::from_str(&self.arguments).ok()
    }

    fn to_tool_call(&self) -> ToolCall {
        let arguments = self
            .parse_arguments()
            .unwrap_or_else(|| Value::String(self.arguments.clone()));
        ToolCall {
            id: String::new(),
            name: self.name.clone(),
            arguments,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn piece(index: Option<u64>, name: &str, arguments: impl Into<Value>) -> Value {
        json!({ "index": index, "function": { "name": name, "arguments": arguments.into() } })
    }

    #[test]
    fn pieces_are_joined_into_calls() {
        let table = [
            (
                "pieces of two calls take turns",
                vec![
                    piece(Some(0), "read", "{\"path\":"),
                    piece(Some(1), "search", "{}"),
                    piece(Some(0), "", "\"a\"}"),
                ],
                r#"read {"path":"a"}; search {}"#,
            ),
            (
                "every piece repeats the name",
                vec![piece(Some(0), "read", "{"), piece(Some(0), "read", "}")],
                "read {}",
            ),
            (
                "two calls have the same index",
                vec![piece(Some(0), "read", "{}"), piece(Some(0), "run", "{}")],
                "read {}; run {}",
            ),
            (
                "there is no index",
                vec![
                    piece(None, "read", "{"),
                    piece(None, "", "}"),
                    piece(None, "run", json!({ "command": "ls" })),
                ],
                r#"read {}; run {"command":"ls"}"#,
            ),
            (
                "invalid arguments stay a string",
                vec![piece(Some(0), "run", "{")],
                r#"run "{""#,
            ),
        ];
        for (case, pieces, expected) in table {
            let mut calls = PartialCalls::default();
            for piece in &pieces {
                calls.add(piece);
            }
            let shown: Vec<String> = calls
                .to_tool_calls()
                .iter()
                .map(|call| format!("{} {}", call.name, call.arguments))
                .collect();
            assert_eq!(shown.join("; "), expected, "{case}");
        }
    }
}
