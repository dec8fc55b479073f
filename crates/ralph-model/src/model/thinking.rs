//! Lets a model think within a limit, and still gets an answer when the limit is reached.

use super::partial_reply::Thought;
use super::{FailedTry, Model, ThinkingMode};
use crate::{Completion, Failure, FailureClass, Listener, Message, Reply, Request, ThinkingLimit};

/// A thought that is cut off before this many tokens has done little more than repeat the task.
const MIN_USEFUL_THOUGHT_TOKENS: usize = 512;
/// Closes a thought that has reached its limit.
const END_OF_THOUGHT: &str = "\n\nThere is no time to think more, so I act on this now.\n";

impl Model {
    pub(super) async fn think_and_answer(
        &mut self,
        request: &Request,
        listener: &mut dyn Listener,
    ) -> Result<Completion, Failure> {
        if let Some(limit) = request.thinking
            && self.loaded.profile.thinking.is_possible()
            && limit.time > self.too_short_to_think
            && let Some(completion) = self.answer_with_thinking(request, limit, listener).await?
        {
            return Ok(completion);
        }
        self.send_with_retries(request, ThinkingMode::AnswerDirectly, listener)
            .await
            .map_err(|failed| failed.failure)
    }

    /// `None` if thinking led to no answer, but a request without thinking may.
    async fn answer_with_thinking(
        &mut self,
        request: &Request,
        limit: ThinkingLimit,
        listener: &mut dyn Listener,
    ) -> Result<Option<Completion>, Failure> {
        let mode = ThinkingMode::Think(limit);
        let result = self.send_with_retries(request, mode, listener).await;
        let FailedTry { failure, thought } = match result {
            Ok(completion) => return Ok(Some(completion)),
            Err(failed) => failed,
        };
        match failure.class {
            // The prompt may fit if no room is reserved for thinking.
            FailureClass::WindowFull => Ok(None),
            FailureClass::ThinkingSpent => {
                if thought.duration > limit.time && thought.tokens < MIN_USEFUL_THOUGHT_TOKENS {
                    self.too_short_to_think = limit.time;
                }
                self.answer_from_thought(request, &thought, listener).await
            }
            _ => Err(failure),
        }
    }

    /// Closes a thought that was cut off, and has the model answer from it. `None` if the model
    /// cannot do that.
    async fn answer_from_thought(
        &mut self,
        request: &Request,
        thought: &Thought,
        listener: &mut dyn Listener,
    ) -> Result<Option<Completion>, Failure> {
        if !self.can_answer_from_thought || thought.text.trim().is_empty() {
            return Ok(None);
        }
        let closed_thought = format!("{}{END_OF_THOUGHT}", thought.text);
        let mut request = request.clone();
        request.messages.push(Message::Assistant(Reply {
            thinking: closed_thought.clone(),
            // Without any text, a server's parser assumes that the thought is still open.
            text: "\n".to_owned(),
            calls: Vec::new(),
        }));

        let mode = ThinkingMode::AnswerFromThought;
        match self.send_with_retries(&request, mode, listener).await {
            Ok(mut completion) => {
                // The server counted the thought as prompt, but it is a part of this reply.
                completion.reply.thinking = closed_thought;
                completion.prompt_tokens = completion.prompt_tokens.saturating_sub(thought.tokens);
                completion.output_tokens += thought.tokens;
                completion.generation_time += thought.duration;
                Ok(Some(completion))
            }
            Err(FailedTry { failure, .. }) => match failure.class {
                FailureClass::WindowFull | FailureClass::EmptyReply => Ok(None),
                // The model began another thought, or the chat template refused the request.
                FailureClass::ThinkingSpent
                | FailureClass::Rejected
                | FailureClass::ServerFault => {
                    self.can_answer_from_thought = false;
                    Ok(None)
                }
                _ => Err(failure),
            },
        }
    }
}
