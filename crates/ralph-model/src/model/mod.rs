//! A loaded model, which turns a request into a whole reply.
//!
//! A request passes through these files, in this order:
//!
//! 1. `thinking.rs` decides whether the model thinks, and gets an answer if it thinks too long.
//! 2. `retry.rs` tries again after a failure that may be temporary.
//! 3. `send.rs` fits one try into the token budget, and learns from its outcome.
//! 4. `stream.rs` reads the server's lines, and notices a dead server.
//! 5. `partial_reply.rs` gathers the lines, and decides whether the reply is whole.

mod partial_calls;
mod partial_reply;
mod retry;
mod send;
mod stream;
mod thinking;

use std::time::Duration;

use tokio_util::sync::CancellationToken;

use crate::http::Http;
use crate::protocol::{LoadedModel, Protocol};
use crate::{Budget, Completion, Failure, FailureClass, Listener, Profile, Request, ThinkingLimit};
use partial_reply::Thought;

/// The speed that is assumed until a reply has been timed, in tokens a second.
const MIN_SPEED: f64 = 2.0;
/// The measured speed is capped at this, since the timing of a short reply is unreliable.
const MAX_SPEED: f64 = 50.0;

/// How long to wait for a server.
#[derive(Debug, Clone, Copy)]
pub struct Timeouts {
    /// How long a server may be down or loading.
    pub outage: Duration,
    /// How long the next token may take. The first token may take five times as long, and longer
    /// still after a long prompt.
    pub silence: Duration,
}

impl Default for Timeouts {
    fn default() -> Self {
        Self {
            outage: Duration::from_secs(600),
            silence: Duration::from_secs(180),
        }
    }
}

/// A model on a server, with what Ralph has learned about it from earlier requests.
#[derive(Debug, Clone)]
pub struct Model {
    http: Http,
    protocol: &'static dyn Protocol,
    loaded: LoadedModel,
    /// The window from the handshake. The budget has a smaller one while the server gives less.
    wanted_window: usize,
    budget: Budget,
    /// The speed of the last reply. It bounds the time that a tool call may take to arrive.
    tokens_per_second: f64,
    /// Whether the chat template lets the model answer from a thought that Ralph has cut off.
    /// This is assumed until it fails.
    can_answer_from_thought: bool,
    /// A time limit that has proved too short for a useful thought.
    too_short_to_think: Duration,
    /// Whether the server has ever reported that the KV cache which its slots share is full.
    has_seen_full_cache: bool,
    pub timeouts: Timeouts,
}

/// How one try at a request deals with thinking.
#[derive(Debug, Clone, Copy, PartialEq)]
enum ThinkingMode {
    /// The model thinks within this limit, and then answers.
    Think(ThinkingLimit),
    /// The request ends with a thought that Ralph has cut off, and the model only answers.
    AnswerFromThought,
    /// The model is asked not to think. Some models think all the same.
    AnswerDirectly,
}

/// A try that gave no reply.
struct FailedTry {
    failure: Failure,
    /// What the model had thought before the failure. It may be empty.
    thought: Thought,
}

impl From<Failure> for FailedTry {
    fn from(failure: Failure) -> Self {
        Self {
            failure,
            thought: Thought::default(),
        }
    }
}

impl Model {
    pub(crate) fn new(
        http: Http,
        protocol: &'static dyn Protocol,
        loaded: LoadedModel,
        window: usize,
    ) -> Self {
        let mut budget = Budget::new(window);
        if loaded.profile.thinking.is_possible() {
            budget.grow_thinking_room();
        }
        Self {
            http,
            protocol,
            loaded,
            wanted_window: window,
            budget,
            tokens_per_second: MIN_SPEED,
            can_answer_from_thought: true,
            too_short_to_think: Duration::ZERO,
            has_seen_full_cache: false,
            timeouts: Timeouts::default(),
        }
    }

    pub fn profile(&self) -> &Profile {
        &self.loaded.profile
    }

    pub fn budget(&self) -> Budget {
        self.budget
    }

    /// Whether requests may offer tools. If the server does not report that, this is true until
    /// the server refuses such a request.
    pub fn calls_tools(&self) -> bool {
        self.loaded.calls_tools
    }

    /// Whether the server reports that the model takes pictures.
    pub fn sees_pictures(&self) -> bool {
        self.loaded.sees_pictures
    }

    /// Tells the user the sampling values of a first attempt, and where each comes from.
    pub fn describe_sampling(&self) -> String {
        self.loaded.sampling.describe(self.loaded.profile.thinking)
    }

    /// How the user could set the server up to serve Ralph better.
    pub async fn advice(&self) -> Vec<String> {
        self.protocol.advice(&self.http, &self.loaded).await
    }

    /// Returns a whole reply, or the reason that there is none. A reply that was cut off is a
    /// failure, and no part of it is returned.
    pub async fn complete(
        &mut self,
        request: &Request,
        listener: &mut dyn Listener,
        cancel: &CancellationToken,
    ) -> Result<Completion, Failure> {
        let work = self.think_and_answer(request, listener);
        match cancel.run_until_cancelled(work).await {
            Some(result) => result,
            None => Err(Failure::new(FailureClass::Cancelled, "")),
        }
    }
}
