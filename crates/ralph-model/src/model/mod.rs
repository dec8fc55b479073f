//! One loaded model: requests within its budget, with retries for the failures that pass.

mod thinking;

use std::time::{Duration, Instant};

use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::handshake::SMALLEST_WINDOW;
use crate::servers::{Call, Loaded};
use crate::stream::{Draft, Thought};
use crate::{Budget, Class, Completion, Failure, Profile, Request, Server, Thinking};
use thinking::Mode;

/// Tries for a server that is up and keeps failing. One that is down or loading is waited for by the clock.
const MOST_TRIES: u32 = 5;
const LONGEST_PAUSE: Duration = Duration::from_secs(15);
/// Thinking that is tolerated from a model with no allowance: an empty `<think>` block, say.
const STRAY_THINKING: usize = 64;
/// Tokens a second, for the time that a buffered call may take. The slowest is assumed until a reply
/// has been timed. No more than the fastest is believed, since a short reply says little.
const SLOWEST_SPEED: f64 = 2.0;
const FASTEST_SPEED: f64 = 50.0;
/// Keeps the seeds of further tries apart from those of other requests.
const SEED_STRIDE: u32 = 1_000_003;

/// Hears a request's progress.
pub trait Listener {
    /// Called with the text so far. True when all that was asked for has arrived.
    fn has_enough(&mut self, _text: &str, _tokens: usize) -> bool {
        false
    }

    fn retrying(&mut self, _failure: &Failure, _pause: Duration) {}

    fn window_changed(&mut self, _from: usize, _to: usize) {}
}

impl Listener for () {}

/// How long to wait on a server.
#[derive(Debug, Clone, Copy)]
pub struct Patience {
    /// For one that is down or loading to come back.
    pub outage: Duration,
    /// For the next token. The first may take five times as long, and longer for a long prompt.
    pub silence: Duration,
}

impl Default for Patience {
    fn default() -> Self {
        Self {
            outage: Duration::from_secs(600),
            silence: Duration::from_secs(180),
        }
    }
}

#[derive(Debug, Clone)]
pub struct Model {
    server: Server,
    loaded: Loaded,
    wanted_window: usize,
    budget: Budget,
    /// Tokens a second.
    speed: f64,
    /// Whether its template lets it go on from a closed thought. That is taken to be so, until it fails.
    can_conclude: bool,
    /// A limit on time that has proved too short for a useful thought.
    too_short_to_think: Duration,
    /// Whether the server has said that its slots share a full cache.
    has_met_full_cache: bool,
    pub patience: Patience,
}

impl Model {
    pub(crate) fn new(server: Server, loaded: Loaded, window: usize) -> Self {
        let mut budget = Budget::new(window);
        if loaded.profile.thinking.is_possible() {
            budget.allow_thinking();
        }
        Self {
            server,
            loaded,
            wanted_window: window,
            budget,
            speed: SLOWEST_SPEED,
            can_conclude: true,
            too_short_to_think: Duration::ZERO,
            has_met_full_cache: false,
            patience: Patience::default(),
        }
    }

    pub fn profile(&self) -> &Profile {
        &self.loaded.profile
    }

    pub fn budget(&self) -> Budget {
        self.budget
    }

    /// Whether the server takes tools in its own form. One that does not say is taken to, until it refuses.
    pub fn calls_tools(&self) -> bool {
        self.loaded.calls_tools
    }

    /// The sampling of a first attempt, and where each value comes from.
    pub fn sampling(&self) -> String {
        let can_think = self.loaded.profile.thinking.is_possible();
        self.loaded.sampling.describe(can_think)
    }

    /// How the server could be started to serve Ralph better.
    pub async fn advice(&self) -> Vec<String> {
        let Server { http, protocol, .. } = &self.server;
        protocol.advice(http, &self.loaded).await
    }

    /// A whole reply, or the reason that there is none. No part of a cut reply is returned.
    pub async fn complete(
        &mut self,
        request: &Request,
        listener: &mut dyn Listener,
        cancel: &CancellationToken,
    ) -> Result<Completion, Failure> {
        cancel
            .run_until_cancelled(self.think_and_answer(request, listener))
            .await
            .unwrap_or_else(|| Err(Failure::new(Class::Cancelled, "")))
    }

    /// Tries again after each failure that may pass. `thought` gets what the last try thought.
    async fn retried(
        &mut self,
        request: &Request,
        mode: Mode,
        thought: &mut Thought,
        listener: &mut dyn Listener,
    ) -> Result<Completion, Failure> {
        let mut pause = Duration::from_millis(500);
        let mut tries = 0;
        let mut down_since = None;
        loop {
            // The same seed would meet the same fault.
            let seed = request.seed.wrapping_add(tries * SEED_STRIDE);
            let failure = match self.try_once(request, seed, mode, thought, listener).await {
                Ok(completion) => return Ok(completion),
                // The caller hears of it once, so that it can send one request at a time. After that it is waited out.
                Err(failure) if failure.class == Class::CacheFull && self.has_met_full_cache => {
                    Failure::new(Class::StillLoading, failure.detail)
                }
                Err(failure) => failure,
            };
            self.has_met_full_cache |= failure.class == Class::CacheFull;
            let may_pass = match failure.class {
                Class::ServerFault if matches!(mode, Mode::Conclude) => false,
                // Each of a server's parsers has its own words for a call that it cannot read.
                Class::ServerFault if !request.tools.is_empty() && self.is_up().await => {
                    return Err(Failure::new(Class::BadCall, failure.detail));
                }
                Class::Unreachable | Class::StillLoading => {
                    down_since.get_or_insert_with(Instant::now).elapsed() < self.patience.outage
                }
                Class::DeadStream
                | Class::RunnerCrash
                | Class::ServerFault
                | Class::OutOfMemory => {
                    tries += 1;
                    tries < MOST_TRIES
                }
                _ => false,
            };
            if !may_pass {
                return Err(failure);
            }
            listener.retrying(&failure, pause);
            tokio::time::sleep(pause).await;
            pause = (pause * 2).min(LONGEST_PAUSE);
        }
    }

    async fn is_up(&self) -> bool {
        let Server { http, protocol, .. } = &self.server;
        http.get(protocol.heartbeat()).await.is_ok()
    }

    /// Another program, or a restart, may have reloaded the model with another window.
    async fn recheck_window(&mut self, listener: &mut dyn Listener) -> Result<(), Failure> {
        let served = self
            .server
            .protocol
            .window(&self.server.http, &self.loaded)
            .await?;
        if served < SMALLEST_WINDOW {
            return Err(Failure::new(
                Class::Mismatch,
                format!("it shrank from {} to {served} tokens", self.budget.window()),
            ));
        }
        self.loaded.profile.served_window = served;
        let window = served.min(self.wanted_window);
        if window != self.budget.window() {
            listener.window_changed(self.budget.window(), window);
            self.budget.resize(window);
        }
        Ok(())
    }

    async fn try_once(
        &mut self,
        request: &Request,
        seed: u32,
        mode: Mode,
        thought: &mut Thought,
        listener: &mut dyn Listener,
    ) -> Result<Completion, Failure> {
        self.recheck_window(listener).await?;
        let read = request.text();
        let exact = self
            .server
            .protocol
            .count_tokens(&self.server.http, &self.loaded.profile.id, request)
            .await;
        if let Some(counted) = exact {
            self.budget.calibrate(&read, counted);
        }
        let size = exact.unwrap_or_else(|| self.budget.prompt_tokens(&read));
        let window = self.budget.window();
        let too_long = || {
            Failure::new(
                Class::WindowFull,
                format!("a prompt of {size} tokens leaves no room for an answer in {window}"),
            )
        };
        let mut limit = self.thinking_limit(mode);
        let budget = self.budget.thinking_at_most(limit.tokens);
        limit.tokens = budget.thinking().max(STRAY_THINKING);
        let cap = budget
            .cap(size, request.least_answer, request.most_answer)
            .ok_or_else(too_long)?;
        // Hearing a reply out costs time, and its count matters only once prompts come near the window.
        let hear_out = !self.budget.is_calibrated() && size > window / 2;
        let mut draft = Draft::new(cap, limit, hear_out);
        let call = Call {
            request,
            seed,
            cap,
            thinking: budget.thinking(),
            thinks: !matches!(mode, Mode::Answer),
        };
        let began = Instant::now();
        let streamed = self.stream(&call, size, &mut draft, listener).await;
        if let Some(counted) = draft.prompt_tokens {
            self.budget.calibrate(&read, counted);
        }
        let unmarked = draft
            .first_piece
            .map_or(Class::DeadStream, |_| self.server.protocol.unmarked_end());
        let result = streamed.and_then(|()| draft.finish(size, unmarked));
        match result.as_ref().map_err(|failure| failure.class) {
            Ok(whole) => {
                let speed = whole.output_tokens as f64 / began.elapsed().as_secs_f64();
                self.speed = speed.clamp(SLOWEST_SPEED, FASTEST_SPEED);
            }
            Err(Class::NoTools) => self.loaded.calls_tools = false,
            Err(Class::ThinkingSpent) if matches!(mode, Mode::Answer) => {
                if self.loaded.profile.thinking.is_possible() {
                    self.loaded.profile.thinking = Thinking::Always;
                }
                self.budget.allow_thinking();
            }
            Err(Class::WindowFull) if draft.prompt_tokens.is_none() => self.budget.distrust(),
            _ => {}
        }
        *thought = draft.into_thought();
        result
    }

    async fn stream(
        &self,
        call: &Call<'_>,
        size: usize,
        draft: &mut Draft,
        listener: &mut dyn Listener,
    ) -> Result<(), Failure> {
        let Server { http, protocol, .. } = &self.server;
        let (path, body) = protocol.call(&self.loaded, call);
        // Some servers send nothing of a tool call until it is whole.
        let buffering = if call.request.tools.is_empty() {
            Duration::ZERO
        } else {
            Duration::from_secs_f64(call.cap as f64 / self.speed)
        };
        let reading = self.patience.silence.mul_f64(5.0 + size as f64 / 1000.0) + buffering;
        let mut lines = self
            .unless_dead(reading, http.open(path, &body, Some(call.request.purpose)))
            .await?;
        loop {
            let limit = if draft.first_piece.is_some() {
                self.patience.silence + buffering
            } else {
                reading
            };
            let Some(line) = self.unless_dead(limit, lines.next()).await? else {
                return Ok(());
            };
            let line = line.trim();
            let data = line
                .strip_prefix("data:")
                .or(line.strip_prefix("error:"))
                .unwrap_or(line)
                .trim_start();
            if data.is_empty()
                || data == "[DONE]"
                || data.starts_with(':')
                || data.starts_with("event:")
            {
                continue;
            }
            let value: Value = serde_json::from_str(data)
                .map_err(|_| Failure::new(Class::DeadStream, "a line of it is not JSON"))?;
            if let Some(failure) = http.error_in(500, &value) {
                return Err(failure);
            }
            let mut frame = protocol.frame(&value);
            // A reply that is held to a schema has no room to think, and a server may still file it as thinking.
            let opens_json = draft.thinking_pieces == 0
                && format!("{}{}", draft.text(), frame.thinking)
                    .trim_start()
                    .starts_with('{');
            if call.request.schema.is_some() && frame.text.is_empty() && opens_json {
                frame.text = std::mem::take(&mut frame.thinking);
            }
            if draft.add(&frame, listener)? || value["done"] == true {
                return Ok(());
            }
        }
    }

    /// Tells slow from dead: a server that is only busy still answers a small request on the side.
    async fn unless_dead<T>(
        &self,
        limit: Duration,
        work: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Failure> {
        let path = self.server.protocol.heartbeat();
        let gone = async {
            let mut misses = 0;
            while misses < 4 {
                tokio::time::sleep(self.patience.silence / 6).await;
                let missed = self
                    .server
                    .http
                    .get(path)
                    .await
                    .is_err_and(|failure| failure.class == Class::Unreachable);
                misses = if missed { misses + 1 } else { 0 };
            }
        };
        tokio::select! {
            result = work => result,
            () = gone => Err(Failure::new(Class::DeadStream, "the server no longer answers")),
            () = tokio::time::sleep(limit) => Err(Failure::new(Class::DeadStream, format!("nothing came for {} seconds", limit.as_secs()))),
        }
    }
}
