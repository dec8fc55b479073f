//! Lets a model think within a limit, and gets an answer from it when the limit is reached.

use super::{Listener, Model};
use crate::stream::Thought;
use crate::{Class, Completion, Failure, Message, Reply, Request, Thinking, ThinkingLimit};

/// A thought that is cut off before this many tokens has done little more than repeat the task.
const LEAST_USEFUL_THOUGHT: usize = 512;
/// Closes a thought that has reached its limit.
const END_OF_THOUGHT: &str = "\n\nThere is no time to think more, so I act on this now.\n";

/// How one try at a request deals with thinking.
#[derive(Clone, Copy)]
pub(super) enum Mode {
    Think(ThinkingLimit),
    /// The request ends with a closed thought. The switch stays on, since some templates put it before all that is cached.
    Conclude,
    Answer,
}

impl Model {
    pub(super) async fn think_and_answer(
        &mut self,
        request: &Request,
        listener: &mut dyn Listener,
    ) -> Result<Completion, Failure> {
        let mut thought = Thought::default();
        if let Some(limit) = request.thinking
            && self.loaded.profile.thinking.is_possible()
            && limit.time > self.too_short_to_think
        {
            let mode = Mode::Think(limit);
            match self.retried(request, mode, &mut thought, listener).await {
                Err(failure) if failure.class == Class::WindowFull => {}
                Err(failure) if failure.class == Class::ThinkingSpent => {
                    if thought.took > limit.time && thought.tokens < LEAST_USEFUL_THOUGHT {
                        self.too_short_to_think = limit.time;
                    }
                    if let Some(answer) = self.conclude(request, &thought, listener).await {
                        return answer;
                    }
                }
                answer => return answer,
            }
        }
        // An answer without thought is better than none.
        self.retried(request, Mode::Answer, &mut thought, listener)
            .await
    }

    /// Has the model answer from as much as it has thought. `None` if it cannot.
    async fn conclude(
        &mut self,
        request: &Request,
        thought: &Thought,
        listener: &mut dyn Listener,
    ) -> Option<Result<Completion, Failure>> {
        if !self.can_conclude || thought.text.trim().is_empty() {
            return None;
        }
        let thinking = format!("{}{END_OF_THOUGHT}", thought.text);
        let mut request = request.clone();
        request.messages.push(Message::Assistant(Reply {
            thinking: thinking.clone(),
            // Without any text, a server's parser takes the thought to be still open.
            text: "\n".to_owned(),
            calls: Vec::new(),
        }));
        let answer = self
            .retried(&request, Mode::Conclude, &mut Thought::default(), listener)
            .await;
        match answer {
            Ok(mut completion) => {
                completion.reply.thinking = thinking;
                completion.prompt_tokens = completion.prompt_tokens.saturating_sub(thought.tokens);
                completion.output_tokens += thought.tokens;
                completion.writing += thought.took;
                Some(Ok(completion))
            }
            Err(failure) => match failure.class {
                Class::WindowFull | Class::EmptyReply => None,
                Class::ThinkingSpent | Class::Rejected | Class::ServerFault => {
                    self.can_conclude = false;
                    None
                }
                _ => Some(Err(failure)),
            },
        }
    }

    pub(super) fn thinking_limit(&self, mode: Mode) -> ThinkingLimit {
        let has_switch = matches!(
            self.loaded.profile.thinking,
            Thinking::OnRequest | Thinking::Unknown
        );
        match mode {
            Mode::Think(limit) => limit,
            Mode::Answer if !has_switch => ThinkingLimit::NONE,
            Mode::Answer | Mode::Conclude => ThinkingLimit {
                tokens: 0,
                ..ThinkingLimit::NONE
            },
        }
    }
}
