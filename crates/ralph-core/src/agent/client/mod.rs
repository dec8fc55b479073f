//! Sends every request to a model, and logs it and its reply.
//!
//! [`Client::send`] starts a request and gives a ticket. [`Client::next_answer`] waits for the answer to a ticket.

mod connect;
mod models;
mod pending;
mod prompt_cache;
mod request;
mod slots;
mod stop_condition;
mod thinking;

use std::cell::Cell;
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use ralph_model::{Completion, Failure, FailureClass, Message, Model, Purpose, Reply, Request};

pub use connect::{connect, default_model};
pub(crate) use models::{Models, Role};
pub(crate) use pending::Ticket;
pub(crate) use request::{Answer, ModelRequest, Position, first_json_object};
pub(crate) use stop_condition::{CodeWatcher, StopCondition};

use crate::clock::millis;
use crate::code::secrets::Secrets;
use crate::event::Events;
use crate::stop::StopSignal;
use crate::{Error, ErrorKind, Event, Result};
use models::Destination;
use pending::{Finished, Pending, Progress, Reporter};
use prompt_cache::PromptCache;
use slots::Slots;

/// A request that has been sent, and whose answer has not been collected.
struct InFlight {
    request: ModelRequest,
    destination: Destination,
    /// Whether another server can take the request, if this one fails.
    has_fallback: bool,
    pending: Pending,
}

/// What a run stores about its prompts.
#[derive(Clone, Copy, Default)]
pub(crate) struct PromptStats {
    /// How many prompts were sent. This is also the sampling seed of the last prompt.
    pub prompts_sent: u32,
    /// The tokens in the last prompt.
    pub last_prompt_tokens: usize,
    pub window: usize,
}

/// A run's connection to its models.
pub(crate) struct Client {
    pub(crate) models: Models,
    pub(crate) events: Events,
    pub(crate) slots: Slots,
    /// A prompt that holds one of these texts is never sent.
    pub(crate) canaries: Vec<String>,
    /// These are masked in every prompt.
    pub(crate) secrets: Secrets,
    stop: StopSignal,
    /// How long to wait for a server that is down.
    longest_outage: Duration,
    stats: Rc<Cell<PromptStats>>,
    in_flight: BTreeMap<Ticket, InFlight>,
    /// The requests in `in_flight` that have finished, in the order that they did.
    finished: VecDeque<Ticket>,
    /// The thread of each request reports through a clone of this.
    progress_sender: Sender<(Ticket, Progress)>,
    progress_receiver: Receiver<(Ticket, Progress)>,
    cache: PromptCache,
}

impl Client {
    pub(crate) fn new(
        models: Models,
        events: Events,
        stop: StopSignal,
        longest_outage: Duration,
        stats: Rc<Cell<PromptStats>>,
        slots: Slots,
    ) -> Self {
        let (progress_sender, progress_receiver) = channel();
        Self {
            models,
            events,
            slots,
            canaries: Vec::new(),
            secrets: Secrets::default(),
            stop,
            longest_outage,
            stats,
            in_flight: BTreeMap::new(),
            finished: VecDeque::new(),
            progress_sender,
            progress_receiver,
            cache: PromptCache::default(),
        }
    }

    /// Sends a request, and waits for its answer.
    pub(crate) fn ask(&mut self, request: ModelRequest) -> Result<Answer> {
        let is_alone = request.position == Position::Alone;
        let ticket = self.send(request)?;
        let (_, answer) = self.next_answer(&[ticket])?;
        if is_alone {
            self.slots.release();
        }
        Ok(answer)
    }

    /// Sends a request, without waiting for its answer.
    pub(crate) fn send(&mut self, mut request: ModelRequest) -> Result<Ticket> {
        self.stop.check()?;
        self.slots.acquire(&self.stop)?;
        let body = &mut request.request;
        self.mask_secrets(body);
        self.check_canaries(body)?;
        self.stats.update(|stats| PromptStats {
            prompts_sent: stats.prompts_sent + 1,
            ..stats
        });
        let ticket = self.stats.get().prompts_sent;
        body.seed = ticket;
        body.thinking = thinking::limit(body.purpose, self.models.think, self.stop.time_left());
        self.dispatch(ticket, request);
        Ok(ticket)
    }

    /// Waits for the first answer to any of `tickets`. A request that its server could not serve is sent again.
    pub(crate) fn next_answer(&mut self, tickets: &[Ticket]) -> Result<(Ticket, Answer)> {
        loop {
            let (ticket, sent) = self.wait_for_any(tickets);
            let finished = sent.pending.wait();
            match &finished.answer {
                Ok(Err(failure)) if failure.class == FailureClass::CacheFull => {
                    *self.models.model_mut(sent.destination) = finished.model;
                    self.switch_to_taking_turns(failure)?;
                }
                Ok(Err(failure)) if sent.has_fallback && is_fault_of_the_server(failure) => {
                    if let Some(address) = self.models.mark_lost(sent.destination) {
                        self.events.warn(format!(
                            "{address} is lost, and the other servers go on: {failure}"
                        ));
                    }
                }
                _ => {
                    self.models.mark_reachable(sent.destination);
                    self.log_reply(&finished);
                    *self.models.model_mut(sent.destination) = finished.model.clone();
                    return Ok((ticket, answer_to(&sent.request, finished)?));
                }
            }
            self.dispatch(ticket, sent.request);
        }
    }

    /// Cancels every request that has no answer yet.
    pub(crate) fn cancel_requests(&mut self) {
        self.slots.release();
        let cancelled = std::mem::take(&mut self.in_flight);
        self.finished.clear();
        // The cancelled threads still report, so later requests get a new channel.
        (self.progress_sender, self.progress_receiver) = channel();
        for sent in cancelled.values() {
            sent.pending.cancel();
        }
        for sent in cancelled.into_values() {
            let message = "it was no longer needed".to_owned();
            self.log_no_reply(&sent.pending.wait(), FailureClass::Cancelled, message);
        }
    }

    fn mask_secrets(&self, request: &mut Request) {
        for message in &mut request.messages {
            if let Message::User(text) | Message::Tool { result: text, .. } = message {
                *text = self.secrets.masked(text);
            }
        }
    }

    /// Fails if the request would show the model a hidden example.
    fn check_canaries(&self, request: &Request) -> Result<()> {
        let text = request.text();
        if self.canaries.iter().any(|canary| text.contains(canary)) {
            return Err(Error::setup(
                "canary: hidden content was about to reach a prompt, which was not sent",
                "A file of the project holds one of the hidden examples. Remove it from the file or from the examples, then run `ralph resume`.",
            ));
        }
        Ok(())
    }

    /// Starts the request on the least busy server.
    fn dispatch(&mut self, ticket: Ticket, mut request: ModelRequest) {
        let busy: Vec<Destination> = self
            .in_flight
            .values()
            .map(|sent| sent.destination)
            .collect();
        let destination = self.models.least_busy(request.role, &busy);
        let has_fallback = self.models.has_fallback(destination);
        let mut model = self.models.model_mut(destination).clone();
        model.timeouts.outage = if has_fallback {
            Duration::ZERO
        } else {
            self.longest_outage
        };
        let body = &mut request.request;
        body.min_answer_tokens = body.max_answer_tokens.min(model.budget().window() / 8);
        self.log_prompt(&request, &model);

        let reporter = Reporter {
            ticket,
            sender: self.progress_sender.clone(),
        };
        let pending = Pending::start(
            self.models.runtime(),
            model,
            request.request.clone(),
            request.stop_condition.clone(),
            &self.stop,
            reporter,
        );
        let sent = InFlight {
            request,
            destination,
            has_fallback,
            pending,
        };
        self.in_flight.insert(ticket, sent);
    }

    /// Waits until one of `tickets` has finished. Meanwhile, it shows the progress of the first ticket.
    fn wait_for_any(&mut self, tickets: &[Ticket]) -> (Ticket, InFlight) {
        loop {
            if let Some(at) = self
                .finished
                .iter()
                .position(|ticket| tickets.contains(ticket))
                && let Some(ticket) = self.finished.remove(at)
                && let Some(sent) = self.in_flight.remove(&ticket)
            {
                return (ticket, sent);
            }
            let (ticket, progress) = self
                .progress_receiver
                .recv()
                .expect("the client holds a sender");
            match progress {
                Progress::Tokens(tokens) if tickets.first() == Some(&ticket) => {
                    self.events.emit(Event::Writing { tokens });
                }
                Progress::Tokens(_) => {}
                Progress::Warning(text) => self.events.warn(text),
                Progress::Finished => self.finished.push_back(ticket),
            }
        }
    }

    /// The server's cache cannot hold several conversations. From here on, it gets one at a time.
    fn switch_to_taking_turns(&mut self, failure: &Failure) -> Result<()> {
        self.models.limit_to_one_conversation_per_server();
        self.events.warn_once(format!(
            "the server's slots share one cache, so conversations now take turns. {}",
            failure.remedy()
        ));
        self.slots.mark_cache_as_shared()?;
        self.slots.acquire(&self.stop)
    }

    fn log_prompt(&mut self, request: &ModelRequest, model: &Model) {
        let body = &request.request;
        let whole_text = body.text();
        let tokens = model.budget().estimate_tokens(&whole_text);
        let window = model.budget().window();
        let cache_break = self.cache.reason_for_break(request);
        let cached_tokens = tokens * self.cache.shared_bytes(&whole_text) / whole_text.len().max(1);
        self.cache.replace(whole_text);
        self.stats.update(|stats| PromptStats {
            last_prompt_tokens: tokens,
            window,
            ..stats
        });

        let text = match body.messages.last() {
            Some(Message::User(text)) => text.clone(),
            _ => String::new(),
        };
        let purpose = match body.purpose {
            // Stored logs have this name for the purpose.
            Purpose::Command => "command review",
            other => other.name(),
        };
        self.events.emit(Event::Prompt {
            purpose: purpose.to_owned(),
            model: model.profile().id.clone(),
            text,
            tokens,
            window,
            repeated: Some(cached_tokens),
            cache_break: cache_break.map(str::to_owned),
        });
    }

    fn log_reply(&self, finished: &Finished) {
        match &finished.answer {
            Ok(Ok(completion)) => self.events.emit(Event::Reply {
                text: completion.reply.text.clone(),
                thinking: completion.reply.thinking.clone(),
                prompt_tokens: completion.prompt_tokens,
                output_tokens: completion.output_tokens,
                millis: millis(finished.duration),
                writing_millis: millis(completion.generation_time),
            }),
            Ok(Err(failure)) => {
                let message = format!("{failure}. {}", failure.remedy());
                self.log_no_reply(finished, failure.class, message);
            }
            Err(error) => {
                self.log_no_reply(finished, FailureClass::Cancelled, error.message.clone())
            }
        }
    }

    fn log_no_reply(&self, finished: &Finished, class: FailureClass, message: String) {
        self.events.emit(Event::NoReply {
            class: class.name().to_owned(),
            message,
            text: finished.text.clone(),
            millis: millis(finished.duration),
        });
    }
}

/// Whether another server could do better.
fn is_fault_of_the_server(failure: &Failure) -> bool {
    !failure.class.is_bad_reply() && failure.class != FailureClass::Cancelled
}

/// A bad reply is an answer, since the model can try again. Any other failure is an error, which ends the run.
fn answer_to(request: &ModelRequest, finished: Finished) -> Result<Answer> {
    match finished.answer {
        Ok(Err(failure)) if request.accepts_cut_reply && is_cut_off(&failure) => {
            Ok(Ok(partial_completion(finished.text)))
        }
        Ok(Err(failure)) if !failure.class.is_bad_reply() => Err(failure.into()),
        Ok(answer) => Ok(answer),
        Err(error) => match finished.outage {
            // The time ran out while the server was down, so the outage is what the user must hear of.
            Some(outage) if error.kind == ErrorKind::OutOfTime => Err(outage.into()),
            _ => Err(error),
        },
    }
}

fn is_cut_off(failure: &Failure) -> bool {
    matches!(
        failure.class,
        FailureClass::OutputCap | FailureClass::Repetition
    )
}

fn partial_completion(text: String) -> Completion {
    Completion {
        reply: Reply {
            text,
            ..Reply::default()
        },
        prompt_tokens: 0,
        output_tokens: 0,
        generation_time: Duration::ZERO,
    }
}
