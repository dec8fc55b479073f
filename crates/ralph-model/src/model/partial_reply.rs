//! Gathers the frames of a streamed reply, and decides whether the reply is whole.
//!
//! Servers send about one token in each frame, so frames are counted as tokens until the server
//! reports a count.

use std::time::{Duration, Instant};

use super::partial_calls::PartialCalls;
use crate::frame::{Frame, StopReason};
use crate::repetition::is_looping;
use crate::{Completion, Failure, FailureClass, Listener, Reply, ThinkingLimit};

// Once the listener has its answer, the reply may continue for this time and this many tokens, since the model may be
// about to begin another file.
const GRACE_TIME: Duration = Duration::from_millis(600);
const GRACE_TOKENS: usize = 8;

/// Ends a reply from a server that ignores the output cap.
const MAX_REPLY_BYTES: usize = 1 << 20;
/// The search for a loop is too slow to run on every token.
const TOKENS_BETWEEN_LOOP_CHECKS: usize = 16;

/// The limits and expectations that apply to a reply.
pub(super) struct ReplyRules {
    /// The most tokens that the server was asked for.
    pub output_cap: usize,
    pub thinking_limit: ThinkingLimit,
    /// Whether the request has a schema.
    pub expects_json: bool,
    /// Whether to keep reading after the answer is complete, to get the token counts in the last frame.
    pub waits_for_counts: bool,
    /// What went wrong if the reply begins, and then ends with no stop reason.
    pub class_if_unfinished: FailureClass,
}

/// What the reader of the stream should do after a frame.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum NextStep {
    KeepReading,
    /// The answer is complete, and the rest of the reply is not needed.
    HangUp,
}

/// What a model had thought when its reply ended, and what that cost.
#[derive(Default)]
pub(super) struct Thought {
    pub text: String,
    pub tokens: usize,
    pub duration: Duration,
}

/// The point in a reply at which the listener had its whole answer.
#[derive(Clone, Copy)]
struct AnswerEnd {
    time: Instant,
    tokens: usize,
}

/// A reply that is still arriving.
pub(super) struct PartialReply {
    rules: ReplyRules,
    text: String,
    thinking: String,
    calls: PartialCalls,
    /// The frames with content so far.
    tokens: usize,
    /// How many of those were thinking.
    thinking_tokens: usize,
    first_token_at: Option<Instant>,
    answer_end: Option<AnswerEnd>,

    // What the server reports, usually in the last frame.
    stop_reason: Option<StopReason>,
    counted_prompt_tokens: Option<usize>,
    counted_output_tokens: Option<usize>,
}

impl PartialReply {
    pub(super) fn new(rules: ReplyRules) -> Self {
        Self {
            rules,
            text: String::new(),
            thinking: String::new(),
            calls: PartialCalls::default(),
            tokens: 0,
            thinking_tokens: 0,
            first_token_at: None,
            answer_end: None,
            stop_reason: None,
            counted_prompt_tokens: None,
            counted_output_tokens: None,
        }
    }

    pub(super) fn has_begun(&self) -> bool {
        self.first_token_at.is_some()
    }

    /// The size of the prompt, if the server has reported it.
    pub(super) fn counted_prompt_tokens(&self) -> Option<usize> {
        self.counted_prompt_tokens
    }

    /// Adds a frame. Fails as soon as the reply breaks a rule, so that no more time is spent on it.
    pub(super) fn add(
        &mut self,
        mut frame: Frame,
        listener: &mut dyn Listener,
    ) -> Result<NextStep, Failure> {
        self.stop_reason = frame.stop_reason.or(self.stop_reason);
        self.counted_prompt_tokens = frame.prompt_tokens.or(self.counted_prompt_tokens);
        self.counted_output_tokens = frame.output_tokens.or(self.counted_output_tokens);
        if !frame.has_content() {
            return Ok(NextStep::KeepReading);
        }
        if self.is_json_sent_as_thinking(&frame) {
            frame.text = std::mem::take(&mut frame.thinking);
        }

        self.first_token_at.get_or_insert_with(Instant::now);
        self.tokens += 1;
        self.text += frame.text;
        self.thinking += frame.thinking;
        for piece in frame.tool_calls {
            self.calls.add(piece);
        }

        if !frame.thinking.is_empty() || self.is_inside_think_tag() {
            self.count_thinking_token()?;
        }
        if self.text.len() + self.calls.argument_bytes() > MAX_REPLY_BYTES {
            return Err(Failure::new(
                FailureClass::OutputCap,
                "the server ignored it",
            ));
        }
        self.update_answer_end(listener);
        self.next_step()
    }

    /// Judges the reply, once the stream has ended or Ralph has hung up.
    pub(super) fn to_completion(&self, estimated_prompt: usize) -> Result<Completion, Failure> {
        let output_tokens = self.counted_output_tokens.unwrap_or(self.tokens);
        if let Some(class) = self.find_fault() {
            return Err(Failure::new(class, format!("after {output_tokens} tokens")));
        }
        Ok(Completion {
            reply: Reply {
                text: self.text.clone(),
                thinking: self.thinking.clone(),
                calls: self.calls.to_tool_calls(),
            },
            prompt_tokens: self.counted_prompt_tokens.unwrap_or(estimated_prompt),
            output_tokens,
            generation_time: self.time_since_first_token(),
        })
    }

    pub(super) fn into_thought(self) -> Thought {
        Thought {
            tokens: self.thinking_tokens,
            duration: self.time_since_first_token(),
            text: self.thinking,
        }
    }

    /// A schema leaves a model no way to think, but a server may still send the JSON as thinking.
    fn is_json_sent_as_thinking(&self, frame: &Frame) -> bool {
        if !self.rules.expects_json || !frame.text.is_empty() || self.thinking_tokens > 0 {
            return false;
        }
        let so_far = format!("{}{}", self.text, frame.thinking);
        so_far.trim_start().starts_with('{')
    }

    /// A server that does not parse thinking leaves it in the text.
    fn is_inside_think_tag(&self) -> bool {
        self.text.trim_start().starts_with("<think>") && !self.text.contains("</think>")
    }

    fn count_thinking_token(&mut self) -> Result<(), Failure> {
        self.thinking_tokens += 1;
        let limit = self.rules.thinking_limit;
        if self.thinking_tokens > limit.tokens || self.time_since_first_token() > limit.time {
            let detail = format!("{} tokens", self.thinking_tokens - 1);
            return Err(Failure::new(FailureClass::ThinkingSpent, detail));
        }
        Ok(())
    }

    /// A complete answer can become incomplete again, when the model begins another file.
    fn update_answer_end(&mut self, listener: &mut dyn Listener) {
        if !listener.is_answer_complete(&self.text, self.tokens) {
            self.answer_end = None;
        } else if self.answer_end.is_none() {
            self.answer_end = Some(AnswerEnd {
                time: Instant::now(),
                tokens: self.tokens,
            });
        }
    }

    fn next_step(&self) -> Result<NextStep, Failure> {
        if self.tokens.is_multiple_of(TOKENS_BETWEEN_LOOP_CHECKS) && self.is_looping() {
            // A loop after a whole answer does not spoil the answer.
            if self.is_past_the_answer() {
                return Ok(NextStep::HangUp);
            }
            return Err(Failure::new(FailureClass::Repetition, ""));
        }
        let grace_time_is_over = self
            .answer_end
            .is_some_and(|end| end.time.elapsed() > GRACE_TIME);
        if self.is_past_the_answer() && grace_time_is_over && !self.rules.waits_for_counts {
            return Ok(NextStep::HangUp);
        }
        Ok(NextStep::KeepReading)
    }

    fn is_looping(&self) -> bool {
        is_looping(&self.text)
            || is_looping(&self.thinking)
            || is_looping(self.calls.last_arguments())
    }

    /// Whether the answer is whole, and enough tokens have followed to show that it stays so.
    fn is_past_the_answer(&self) -> bool {
        self.answer_end
            .is_some_and(|end| self.tokens >= end.tokens + GRACE_TOKENS)
    }

    /// Why the reply cannot be used. `None` if it is whole.
    fn find_fault(&self) -> Option<FailureClass> {
        if self.is_past_the_answer() {
            return None;
        }
        let is_empty = self.text.trim().is_empty() && self.calls.is_empty();
        match self.stop_reason {
            None if self.has_begun() => Some(self.rules.class_if_unfinished),
            None => Some(FailureClass::DeadStream),
            Some(_) if self.has_only_thought() => Some(FailureClass::ThinkingSpent),
            Some(StopReason::Length) if self.stopped_below_the_cap() => {
                Some(FailureClass::WindowFull)
            }
            Some(StopReason::Length) => Some(FailureClass::OutputCap),
            Some(StopReason::Finished) if is_empty => Some(FailureClass::EmptyReply),
            Some(StopReason::Finished) => None,
        }
    }

    fn has_only_thought(&self) -> bool {
        let has_answer_text = !self.text.trim().is_empty() && !self.is_inside_think_tag();
        self.thinking_tokens > 0 && !has_answer_text && self.calls.is_empty()
    }

    /// A count that is one short of the cap is taken to have reached it.
    fn stopped_below_the_cap(&self) -> bool {
        self.counted_output_tokens
            .is_some_and(|count| count + 1 < self.rules.output_cap)
    }

    fn time_since_first_token(&self) -> Duration {
        match self.first_token_at {
            Some(first) => first.elapsed(),
            None => Duration::ZERO,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::StopReason::{Finished, Length};
    use super::*;

    /// Has its answer once the text holds a full stop.
    struct UntilFullStop;

    impl Listener for UntilFullStop {
        fn is_answer_complete(&mut self, text: &str, _tokens: usize) -> bool {
            text.contains('.')
        }
    }

    fn rules() -> ReplyRules {
        ReplyRules {
            output_cap: 100,
            thinking_limit: ThinkingLimit::UNLIMITED,
            expects_json: false,
            waits_for_counts: false,
            class_if_unfinished: FailureClass::RunnerCrash,
        }
    }

    fn text(text: &str) -> Frame<'_> {
        Frame {
            text,
            ..Frame::default()
        }
    }

    fn thinking(thinking: &str) -> Frame<'_> {
        Frame {
            thinking,
            ..Frame::default()
        }
    }

    fn stop(reason: StopReason, output_tokens: usize) -> Frame<'static> {
        Frame {
            stop_reason: Some(reason),
            output_tokens: Some(output_tokens),
            ..Frame::default()
        }
    }

    /// The text of the reply that `frames` make, or the class of its failure.
    fn gather(rules: ReplyRules, frames: Vec<Frame>) -> Result<String, FailureClass> {
        let mut reply = PartialReply::new(rules);
        for frame in frames {
            match reply.add(frame, &mut UntilFullStop) {
                Ok(NextStep::KeepReading) => {}
                Ok(NextStep::HangUp) => break,
                Err(failure) => return Err(failure.class),
            }
        }
        match reply.to_completion(0) {
            Ok(completion) => Ok(completion.reply.text),
            Err(failure) => Err(failure.class),
        }
    }

    #[test]
    fn the_end_of_a_stream_decides_whether_the_reply_is_whole() {
        let table = [
            (vec![text("a"), text("b"), stop(Finished, 2)], Ok("ab")),
            (vec![thinking("hm"), text("a"), stop(Finished, 2)], Ok("a")),
            (
                vec![text(" "), stop(Finished, 1)],
                Err(FailureClass::EmptyReply),
            ),
            (
                vec![text("a"), stop(Length, 100)],
                Err(FailureClass::OutputCap),
            ),
            (
                vec![text("a"), stop(Length, 99)],
                Err(FailureClass::OutputCap),
            ),
            (
                vec![text("a"), stop(Length, 98)],
                Err(FailureClass::WindowFull),
            ),
            (
                vec![thinking("hm"), stop(Length, 100)],
                Err(FailureClass::ThinkingSpent),
            ),
            (
                vec![text("<think>hm"), stop(Finished, 1)],
                Err(FailureClass::ThinkingSpent),
            ),
            (vec![text("a")], Err(FailureClass::RunnerCrash)),
            (vec![], Err(FailureClass::DeadStream)),
        ];
        for (frames, expected) in table {
            let case = format!("{frames:?}");
            let expected = expected.map(str::to_owned);
            assert_eq!(gather(rules(), frames), expected, "{case}");
        }
    }

    #[test]
    fn chatter_after_a_whole_answer_may_be_cut_off() {
        let table = [
            (GRACE_TOKENS - 1, Some(FailureClass::OutputCap)),
            (GRACE_TOKENS, None),
        ];
        for (chatter, expected) in table {
            let mut frames = vec![text("Done.")];
            frames.extend((0..chatter).map(|_| text(" and")));
            frames.push(stop(Length, 100));
            assert_eq!(gather(rules(), frames).err(), expected, "{chatter}");
        }
    }

    #[test]
    fn thinking_ends_at_its_limit() {
        for (limit, expected) in [(2, None), (1, Some(FailureClass::ThinkingSpent))] {
            let mut rules = rules();
            rules.thinking_limit.tokens = limit;
            let frames = vec![thinking("a"), thinking("b"), text("c"), stop(Finished, 3)];
            assert_eq!(gather(rules, frames).err(), expected, "{limit}");
        }
    }

    #[test]
    fn json_that_is_sent_as_thinking_is_the_answer_only_under_a_schema() {
        let table = [
            (true, "{", Ok("{}".to_owned())),
            (true, "hm", Err(FailureClass::ThinkingSpent)),
            (false, "{", Err(FailureClass::ThinkingSpent)),
        ];
        for (expects_json, first, expected) in table {
            let rules = ReplyRules {
                expects_json,
                ..rules()
            };
            let frames = vec![thinking(first), thinking("}"), stop(Finished, 2)];
            assert_eq!(gather(rules, frames), expected, "{expects_json}, {first}");
        }
    }

    #[test]
    fn a_loop_is_seen_in_text_in_thinking_and_in_arguments() {
        let again = "the same words again ";
        let pieces = [json!({ "index": 0, "function": { "arguments": again } })];
        let call = Frame {
            tool_calls: &pieces,
            ..Frame::default()
        };
        for frame in [text(again), thinking(again), call] {
            let outcome = gather(rules(), vec![frame; 200]);
            assert_eq!(outcome, Err(FailureClass::Repetition), "{frame:?}");
        }
    }
}
