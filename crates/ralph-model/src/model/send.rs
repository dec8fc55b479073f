//! One try at a request: fits it into the token budget, sends it, and learns from the outcome.

use std::time::{Duration, Instant};

use super::partial_reply::{PartialReply, ReplyRules};
use super::{FailedTry, MAX_SPEED, MIN_SPEED, Model, ThinkingMode};
use crate::profile::MIN_WINDOW;
use crate::protocol::Generation;
use crate::{Completion, Failure, FailureClass, Listener, Request, Thinking, ThinkingLimit};

/// The thinking that is tolerated from a model that should not think, such as an empty `<think>`
/// block.
const TOLERATED_THINKING_TOKENS: usize = 64;

impl Model {
    pub(super) async fn send_once(
        &mut self,
        request: &Request,
        seed: u32,
        mode: ThinkingMode,
        listener: &mut dyn Listener,
    ) -> Result<Completion, FailedTry> {
        self.refresh_window(listener).await?;
        let prompt = request.text();
        let prompt_tokens = self.measure_prompt(request, &prompt).await;
        let limit = thinking_limit(mode, self.loaded.profile.thinking);
        let budget = self.budget.with_thinking_at_most(limit.tokens);
        let output_cap = budget
            .output_cap(
                prompt_tokens,
                request.min_answer_tokens,
                request.max_answer_tokens,
            )
            .ok_or_else(|| prompt_too_long(prompt_tokens, budget.window()))?;

        let generation = Generation {
            request,
            seed,
            output_cap,
            thinking_cap: budget.thinking_room(),
            // Thinking stays enabled when the model answers from a cut-off thought. Some templates put the switch at
            // the start of the prompt, where a change would invalidate the cached prefix.
            enable_thinking: mode != ThinkingMode::AnswerDirectly,
        };
        let mut reply = PartialReply::new(ReplyRules {
            output_cap,
            thinking_limit: ThinkingLimit {
                tokens: budget.thinking_room().max(TOLERATED_THINKING_TOKENS),
                time: limit.time,
            },
            expects_json: request.schema.is_some(),
            // Waiting for token counts costs time, and calibration matters only once prompts fill half the window.
            waits_for_counts: !budget.is_calibrated() && prompt_tokens > budget.window() / 2,
            class_if_unfinished: self.protocol.class_of_unfinished_reply(),
        });

        let began = Instant::now();
        let streamed = self
            .stream_reply(&generation, prompt_tokens, &mut reply, listener)
            .await;
        if let Some(counted) = reply.counted_prompt_tokens() {
            self.budget.calibrate(&prompt, counted);
        }
        match streamed.and_then(|()| reply.to_completion(prompt_tokens)) {
            Ok(completion) => {
                self.record_speed(completion.output_tokens, began.elapsed());
                Ok(completion)
            }
            Err(failure) => {
                self.learn_from_failure(failure.class, mode, &reply);
                let thought = reply.into_thought();
                Err(FailedTry { failure, thought })
            }
        }
    }

    /// Another program, or a restart, may have reloaded the model with another window.
    async fn refresh_window(&mut self, listener: &mut dyn Listener) -> Result<(), Failure> {
        let old_window = self.budget.window();
        let served = self
            .protocol
            .current_window(&self.http, &self.loaded)
            .await?;
        if served < MIN_WINDOW {
            let detail = format!("it shrank from {old_window} to {served} tokens");
            return Err(Failure::new(FailureClass::Mismatch, detail));
        }
        self.loaded.profile.served_window = served;
        let window = served.min(self.wanted_window);
        if window != old_window {
            listener.on_window_change(old_window, window);
            self.budget.resize(window);
        }
        Ok(())
    }

    /// The server's count of the request if it can count, or else an estimate from `prompt`.
    async fn measure_prompt(&mut self, request: &Request, prompt: &str) -> usize {
        let id = &self.loaded.profile.id;
        match self.protocol.count_tokens(&self.http, id, request).await {
            Some(counted) => {
                self.budget.calibrate(prompt, counted);
                counted
            }
            None => self.budget.estimate_prompt(prompt),
        }
    }

    fn record_speed(&mut self, tokens: usize, elapsed: Duration) {
        let speed = tokens as f64 / elapsed.as_secs_f64();
        self.tokens_per_second = speed.clamp(MIN_SPEED, MAX_SPEED);
    }

    /// Updates what is assumed about the model, so that the next request does not fail in the same way.
    fn learn_from_failure(
        &mut self,
        class: FailureClass,
        mode: ThinkingMode,
        reply: &PartialReply,
    ) {
        match class {
            FailureClass::NoTools => self.loaded.calls_tools = false,
            // The model thought although it was asked not to, so it needs room for that.
            FailureClass::ThinkingSpent if mode == ThinkingMode::AnswerDirectly => {
                if self.loaded.profile.thinking.is_possible() {
                    self.loaded.profile.thinking = Thinking::Always;
                }
                self.budget.grow_thinking_room();
            }
            FailureClass::WindowFull if reply.counted_prompt_tokens().is_none() => {
                self.budget.raise_estimates();
            }
            _ => {}
        }
    }
}

/// How long a model may think in this `mode`. The budget may lower the limit further.
fn thinking_limit(mode: ThinkingMode, thinking: Thinking) -> ThinkingLimit {
    let can_turn_off = matches!(thinking, Thinking::OnRequest | Thinking::Unknown);
    match mode {
        ThinkingMode::Think(limit) => limit,
        ThinkingMode::AnswerDirectly if !can_turn_off => ThinkingLimit::UNLIMITED,
        ThinkingMode::AnswerDirectly | ThinkingMode::AnswerFromThought => ThinkingLimit {
            tokens: 0,
            time: Duration::MAX,
        },
    }
}

fn prompt_too_long(prompt_tokens: usize, window: usize) -> Failure {
    let detail =
        format!("a prompt of {prompt_tokens} tokens leaves no room for an answer in {window}");
    Failure::new(FailureClass::WindowFull, detail)
}

#[cfg(test)]
mod tests {
    use super::ThinkingMode::{AnswerDirectly, AnswerFromThought, Think};
    use super::*;

    #[test]
    fn a_model_that_cannot_stop_thinking_keeps_its_room() {
        let limit = ThinkingLimit {
            tokens: 300,
            time: Duration::from_secs(9),
        };
        let table = [
            (Think(limit), Thinking::OnRequest, 300),
            (AnswerDirectly, Thinking::OnRequest, 0),
            (AnswerDirectly, Thinking::Unknown, 0),
            (AnswerDirectly, Thinking::Always, usize::MAX),
            (AnswerFromThought, Thinking::Always, 0),
        ];
        for (mode, thinking, expected) in table {
            let tokens = thinking_limit(mode, thinking).tokens;
            assert_eq!(tokens, expected, "{mode:?}, {thinking:?}");
        }
    }
}
