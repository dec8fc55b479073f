//! Gathers a streamed reply, and decides whether it is whole.

use std::time::{Duration, Instant};

use serde_json::Value;

use crate::repetition::is_looping;
use crate::servers::items;
use crate::{Class, Completion, Failure, Listener, Reply, ThinkingLimit, ToolCall};

/// After all that was asked for has come, a reply may run on this long, in case it names another file.
const GRACE: Duration = Duration::from_millis(600);
const GRACE_TOKENS: usize = 8;
const MAX_REPLY_BYTES: usize = 1 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stop {
    Finished,
    Length,
}

/// One line of a stream, in either protocol.
pub(crate) struct Frame<'a> {
    pub text: &'a str,
    pub thinking: &'a str,
    pub tool_calls: &'a Value,
    pub stop: Option<Stop>,
    pub prompt_tokens: Option<usize>,
    pub output_tokens: Option<usize>,
}

/// What a model had thought when its reply ended, and what that cost.
#[derive(Default)]
pub(crate) struct Thought {
    pub text: String,
    pub tokens: usize,
    pub took: Duration,
}

/// A call whose arguments may still be arriving.
#[derive(Default)]
struct PartialCall {
    index: Option<u64>,
    name: String,
    arguments: String,
}

#[derive(Default)]
pub(crate) struct Draft {
    text: String,
    thinking: String,
    calls: Vec<PartialCall>,
    pub stop: Option<Stop>,
    pub prompt_tokens: Option<usize>,
    counted_output: Option<usize>,
    pieces: usize,
    pub thinking_pieces: usize,
    pub first_piece: Option<Instant>,
    enough_since: Option<(Instant, usize)>,
    pub cap: usize,
    thinking_limit: Option<ThinkingLimit>,
    /// Whether to wait for the end, and its counts, even when the answer is whole.
    hear_out: bool,
}

impl Draft {
    pub(crate) fn new(cap: usize, thinking_limit: ThinkingLimit, hear_out: bool) -> Self {
        Self {
            cap,
            thinking_limit: Some(thinking_limit),
            hear_out,
            ..Self::default()
        }
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn into_thought(self) -> Thought {
        Thought {
            tokens: self.thinking_pieces,
            took: self
                .first_piece
                .map(|first| first.elapsed())
                .unwrap_or_default(),
            text: self.thinking,
        }
    }

    /// Takes a frame in. `Ok(true)` means hang up: the answer is whole.
    pub(crate) fn add(
        &mut self,
        frame: &Frame,
        listener: &mut dyn Listener,
    ) -> Result<bool, Failure> {
        self.stop = frame.stop.or(self.stop);
        self.prompt_tokens = frame.prompt_tokens.or(self.prompt_tokens);
        self.counted_output = frame.output_tokens.or(self.counted_output);
        items(frame.tool_calls).for_each(|piece| self.add_call(piece));
        if frame.text.is_empty()
            && frame.thinking.is_empty()
            && items(frame.tool_calls).next().is_none()
        {
            return Ok(false);
        }
        let began = *self.first_piece.get_or_insert_with(Instant::now);
        self.pieces += 1;
        self.thinking += frame.thinking;
        self.text += frame.text;
        if !frame.thinking.is_empty() || self.is_thinking_inline() {
            self.thinking_pieces += 1;
            let is_spent = self.thinking_limit.is_some_and(|limit| {
                self.thinking_pieces > limit.tokens || began.elapsed() > limit.time
            });
            if is_spent {
                return Err(Failure::new(
                    Class::ThinkingSpent,
                    format!("{} tokens", self.thinking_pieces - 1),
                ));
            }
        }
        let arguments: usize = self.calls.iter().map(|call| call.arguments.len()).sum();
        if self.text.len() + arguments > MAX_REPLY_BYTES {
            return Err(Failure::new(Class::OutputCap, "the server ignored it"));
        }
        if !listener.has_enough(&self.text, self.pieces) {
            self.enough_since = None;
        } else if self.enough_since.is_none() {
            self.enough_since = Some((Instant::now(), self.pieces));
        }
        if self.pieces.is_multiple_of(16) && self.is_looping() {
            return if self.ran_on() {
                Ok(true)
            } else {
                Err(Failure::new(Class::Repetition, ""))
            };
        }
        let has_waited = self
            .enough_since
            .is_some_and(|(since, _)| since.elapsed() > GRACE);
        Ok(self.ran_on() && !self.hear_out && has_waited)
    }

    fn is_looping(&self) -> bool {
        let arguments = self.calls.last().map_or("", |call| &call.arguments);
        [&self.text, &self.thinking, arguments]
            .into_iter()
            .any(is_looping)
    }

    fn is_thinking_inline(&self) -> bool {
        self.text.trim_start().starts_with("<think>") && !self.text.contains("</think>")
    }

    /// The answer came whole, and only chatter has followed it.
    fn ran_on(&self) -> bool {
        self.enough_since
            .is_some_and(|(_, pieces)| self.pieces >= pieces + GRACE_TOKENS)
    }

    /// Pieces belong together by their index. Where there is none, a name begins the next call.
    fn add_call(&mut self, piece: &Value) {
        let index = piece["index"].as_u64();
        let name = piece["function"]["name"].as_str().unwrap_or_default();
        let is_open = |call: &PartialCall| serde_json::from_str::<Value>(&call.arguments).is_err();
        let earlier = self
            .calls
            .iter()
            .rposition(|call| call.index == index || index.is_none());
        let continued =
            earlier.filter(|at| name.is_empty() || index.is_some() && is_open(&self.calls[*at]));
        let at = continued.unwrap_or_else(|| {
            self.calls.push(PartialCall {
                index,
                name: name.to_owned(),
                arguments: String::new(),
            });
            self.calls.len() - 1
        });
        match &piece["function"]["arguments"] {
            Value::Null => {}
            Value::String(part) => self.calls[at].arguments += part,
            whole => self.calls[at].arguments = whole.to_string(),
        }
    }

    /// Judges the reply once the stream has ended or been hung up on. `unmarked` is what an end with no mark means.
    pub(crate) fn finish(
        &self,
        estimated_prompt: usize,
        unmarked: Class,
    ) -> Result<Completion, Failure> {
        let output_tokens = self.counted_output.unwrap_or(self.pieces);
        let only_thought =
            self.thinking_pieces > 0 && (self.text.trim().is_empty() || self.is_thinking_inline());
        let fault = match self.stop {
            _ if self.ran_on() => None,
            Some(_) if only_thought && self.calls.is_empty() => Some(Class::ThinkingSpent),
            Some(Stop::Length)
                if self
                    .counted_output
                    .is_some_and(|count| count + 1 < self.cap) =>
            {
                Some(Class::WindowFull)
            }
            Some(Stop::Length) => Some(Class::OutputCap),
            Some(Stop::Finished) if self.text.trim().is_empty() && self.calls.is_empty() => {
                Some(Class::EmptyReply)
            }
            Some(Stop::Finished) => None,
            None => Some(unmarked),
        };
        if let Some(class) = fault {
            return Err(Failure::new(class, format!("after {output_tokens} tokens")));
        }
        let whole = |call: &PartialCall| ToolCall {
            id: String::new(),
            name: call.name.clone(),
            arguments: serde_json::from_str(&call.arguments)
                .unwrap_or_else(|_| call.arguments.as_str().into()),
        };
        let calls = self.calls.iter().map(whole).collect();
        Ok(Completion {
            reply: Reply {
                text: self.text.clone(),
                thinking: self.thinking.clone(),
                calls,
            },
            prompt_tokens: self.prompt_tokens.unwrap_or(estimated_prompt),
            output_tokens,
            writing: self
                .first_piece
                .map(|first| first.elapsed())
                .unwrap_or_default(),
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn add(draft: &mut Draft, thinking: &str, calls: &Value) -> Result<bool, Failure> {
        let stop = Some(Stop::Finished);
        let frame = Frame {
            text: "",
            thinking,
            tool_calls: calls,
            stop,
            prompt_tokens: None,
            output_tokens: None,
        };
        draft.add(&frame, &mut ())
    }

    fn piece(index: u64, name: &str, arguments: &str) -> Value {
        json!([{ "index": index, "function": { "name": name, "arguments": arguments } }])
    }

    #[test]
    fn the_pieces_of_several_calls_are_joined_by_their_index() {
        let mut draft = Draft::new(100, ThinkingLimit::NONE, false);
        let pieces = [
            (0, "read", "{\"path\":"),
            (1, "search", "{}"),
            (0, "", "\"a\"}"),
            (1, "run", "{"),
        ];
        for (index, name, arguments) in pieces {
            add(&mut draft, "", &piece(index, name, arguments)).unwrap();
        }
        let calls = draft.finish(0, Class::DeadStream).unwrap().reply.calls;
        let found: Vec<_> = calls
            .iter()
            .map(|call| (call.name.as_str(), &call.arguments))
            .collect();
        assert_eq!(
            found,
            [
                ("read", &json!({ "path": "a" })),
                ("search", &json!({})),
                ("run", &json!("{"))
            ]
        );
    }

    #[test]
    fn a_loop_is_seen_in_thinking_and_in_arguments() {
        let again = "the same words again ";
        for (thinking, calls) in [(again, Value::Null), ("", piece(0, "", again))] {
            let mut draft = Draft::new(9000, ThinkingLimit::NONE, false);
            let failure = (0..200).find_map(|_| add(&mut draft, thinking, &calls).err());
            assert_eq!(
                failure.map(|failure| failure.class),
                Some(Class::Repetition)
            );
        }
    }
}
