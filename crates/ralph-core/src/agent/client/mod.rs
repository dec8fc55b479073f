//! The one way that a prompt reaches a model, and its reply the log.

mod models;
mod pending;
mod slots;
mod stop_condition;
mod thinking;

use std::cell::Cell;
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use ralph_model::{Completion, Failure, FailureClass, Message, Purpose, Reply, Request};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

pub(crate) use models::{Models, Role};
pub use models::{connect, default_model};
pub(crate) use pending::Ticket;
pub(crate) use stop_condition::{CodeWatcher, StopCondition};

use super::prompt::Prompt;
use crate::code::secrets::Secrets;
use crate::event::{Events, millis};
use crate::stop::StopSignal;
use crate::{Error, ErrorKind, Event, Result};
use models::Destination;
use pending::{Ended, News, Pending, Reporter};
use slots::Slots;

/// A whole reply, or the failure of one. A server that cannot be used is an error instead.
pub(crate) type Answer = Result<Completion, Failure>;

/// Where a question stands among the others.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Position {
    Alone,
    InConversation,
    /// In a conversation that has just been cut to fit the window.
    AfterCut,
}

#[derive(Clone)]
pub(crate) struct ModelRequest {
    pub position: Position,
    pub role: Role,
    /// The seed, the least answer and the switch for thinking are set when it is sent.
    pub request: Request,
    pub stop_condition: StopCondition,
    /// A reply that is cut off is an answer too. Only a second reading, which is never committed, may say so.
    pub accepts_cut_reply: bool,
}

impl ModelRequest {
    /// For a reply that is a `T` in JSON.
    pub(crate) fn for_json<T: JsonSchema>(
        purpose: Purpose,
        role: Role,
        prompt: &Prompt,
        most_answer: usize,
    ) -> Self {
        let request = Request {
            purpose,
            messages: vec![Message::User(prompt.text())],
            schema: Some(crate::reply_schema::<T>()),
            max_answer_tokens: most_answer,
            temperature: 0.2,
            ..Request::default()
        };
        Self {
            position: Position::Alone,
            role,
            request,
            stop_condition: StopCondition::EndOfReply,
            accepts_cut_reply: false,
        }
    }
}

type Channel<T> = (Sender<T>, Receiver<T>);

struct Sent {
    question: ModelRequest,
    destination: Destination,
    /// Another server can take the question, so this one is not waited for.
    has_stand_in: bool,
    pending: Pending,
}

/// What a run keeps of its prompts.
#[derive(Clone, Copy, Default)]
pub(crate) struct PromptStats {
    /// How many were sent, which is also the seed of the last.
    pub samples: u32,
    pub last_size: usize,
    pub window: usize,
}

pub(crate) struct Client {
    pub(crate) models: Models,
    pub(crate) events: Events,
    stop: StopSignal,
    /// How long a server that is down is waited for.
    outage: Duration,
    stats: Rc<Cell<PromptStats>>,
    /// A prompt that holds one of these is never sent.
    pub(crate) canaries: Vec<String>,
    /// These are masked in every prompt.
    pub(crate) secrets: Secrets,
    /// The questions that are out.
    sent: BTreeMap<Ticket, Sent>,
    /// Those of them that are over, in the order that they ended.
    over: VecDeque<Ticket>,
    news: Channel<(Ticket, News)>,
    pub(crate) slots: Slots,
    /// The text of the last request, which a server with one slot has in its cache.
    last_text: String,
}

impl Client {
    pub(crate) fn new(
        models: Models,
        events: Events,
        stop: StopSignal,
        outage: Duration,
        stats: Rc<Cell<PromptStats>>,
        slots: Slots,
    ) -> Self {
        Self {
            models,
            events,
            stop,
            outage,
            stats,
            canaries: Vec::new(),
            secrets: Secrets::default(),
            sent: BTreeMap::new(),
            over: VecDeque::new(),
            news: channel(),
            slots,
            last_text: String::new(),
        }
    }

    pub(crate) fn ask(&mut self, question: ModelRequest) -> Result<Answer> {
        let is_alone = question.position == Position::Alone;
        let ticket = self.send(question)?;
        let (_, answer) = self.next_answer(&[ticket])?;
        if is_alone {
            self.slots.release();
        }
        Ok(answer)
    }

    /// Asks without waiting.
    pub(crate) fn send(&mut self, mut question: ModelRequest) -> Result<Ticket> {
        self.stop.check()?;
        self.slots.take(&self.stop)?;
        for message in &mut question.request.messages {
            if let Message::User(text) | Message::Tool { result: text, .. } = message {
                *text = self.secrets.masked(text);
            }
        }
        let text = question.request.text();
        if self.canaries.iter().any(|canary| text.contains(canary)) {
            let hint = "A file of the project holds one of the hidden examples; take it out of either, then run `ralph resume`.";
            return Err(Error::setup(
                "canary: hidden content was about to reach a prompt, which was not sent",
                hint,
            ));
        }
        self.stats.update(|stats| PromptStats {
            samples: stats.samples + 1,
            ..stats
        });
        let ticket = self.stats.get().samples;
        question.request.seed = ticket;
        let time_left = self.stop.time_left();
        question.request.thinking =
            thinking::limit(question.request.purpose, self.models.think, time_left);
        self.dispatch(ticket, question);
        Ok(ticket)
    }

    fn dispatch(&mut self, ticket: Ticket, mut question: ModelRequest) {
        let taken: Vec<Destination> = self.sent.values().map(|sent| sent.destination).collect();
        let (destination, has_stand_in) = self.models.destination(question.role, &taken);
        let mut model = self.models.at(destination).clone();
        model.timeouts.outage = if has_stand_in {
            Duration::ZERO
        } else {
            self.outage
        };
        let cache_break = self.cache_break(&question);
        let request = &mut question.request;
        let whole = request.text();
        let tokens = model.budget().estimate_tokens(&whole);
        let shared = whole
            .bytes()
            .zip(self.last_text.bytes())
            .take_while(|(now, then)| now == then)
            .count();
        let repeated = Some(tokens * shared / whole.len().max(1));
        self.last_text = whole;
        let window = model.budget().window();
        request.min_answer_tokens = request.max_answer_tokens.min(window / 8);
        self.stats.update(|stats| PromptStats {
            last_size: tokens,
            window,
            ..stats
        });
        let text = match request.messages.last() {
            Some(Message::User(text)) => text.clone(),
            _ => String::new(),
        };
        // Released logs have this name for it.
        let purpose = if request.purpose == Purpose::Command {
            "command review"
        } else {
            request.purpose.name()
        };
        let id = model.profile().id.clone();
        self.events.emit(Event::Prompt {
            purpose: purpose.to_owned(),
            model: id,
            text,
            tokens,
            window,
            repeated,
            cache_break,
        });
        let reporter = Reporter {
            ticket,
            news: self.news.0.clone(),
        };
        let pending = Pending::start(
            self.models.runtime(),
            model,
            request.clone(),
            question.stop_condition.clone(),
            &self.stop,
            reporter,
        );
        self.sent.insert(
            ticket,
            Sent {
                question,
                destination,
                has_stand_in,
                pending,
            },
        );
    }

    /// Why the server must read earlier turns of the question's conversation again, if it must.
    fn cache_break(&self, question: &ModelRequest) -> Option<String> {
        let Request {
            messages, tools, ..
        } = &question.request;
        let last_reply = messages
            .iter()
            .rposition(|message| matches!(message, Message::Assistant(_)))?;
        let earlier = Request {
            messages: messages[..last_reply].to_vec(),
            tools: tools.clone(),
            ..Request::default()
        };
        let cause = match question.position {
            _ if self.last_text.starts_with(&earlier.text()) => return None,
            Position::AfterCut => "the window was full, and old results were shortened",
            _ => "another request came between two turns",
        };
        Some(cause.to_owned())
    }

    /// Waits until one of `tickets` is over.
    fn next_over(&mut self, tickets: &[Ticket]) -> (Ticket, Sent) {
        loop {
            let first = self.over.iter().position(|ticket| tickets.contains(ticket));
            if let Some(over) = first.and_then(|at| self.sent.remove_entry(&self.over.remove(at)?))
            {
                return over;
            }
            match self.news.1.recv().expect("the client holds a sender") {
                (ticket, News::Tokens(tokens)) if tickets.first() == Some(&ticket) => {
                    self.events.emit(Event::Writing { tokens })
                }
                (_, News::Tokens(_)) => {}
                (_, News::Warning(text)) => self.events.warn(text),
                (ticket, News::Over) => self.over.push_back(ticket),
            }
        }
    }

    /// The first answer to any of `tickets`. A question that a lost server held goes to another.
    pub(crate) fn next_answer(&mut self, tickets: &[Ticket]) -> Result<(Ticket, Answer)> {
        loop {
            let (
                ticket,
                Sent {
                    question,
                    destination,
                    has_stand_in,
                    pending,
                },
            ) = self.next_over(tickets);
            let ended = pending.wait();
            if let Ok(Err(failure)) = &ended.answer
                && failure.class == FailureClass::CacheFull
            {
                self.models.hold_one_conversation_on_each_server();
                self.events.warn_once(format!(
                    "the server's slots share one cache, so conversations now take turns. {}",
                    failure.remedy()
                ));
                *self.models.at(destination) = ended.model;
                self.slots.note_shared_cache()?;
                self.slots.take(&self.stop)?;
                self.dispatch(ticket, question);
                continue;
            }
            let loss = match &ended.answer {
                Ok(Err(failure))
                    if has_stand_in
                        && !failure.class.is_bad_reply()
                        && failure.class != FailureClass::Cancelled =>
                {
                    Some(failure)
                }
                _ => None,
            };
            if let Some((address, failure)) =
                self.models.note(destination, loss.is_some()).zip(loss)
            {
                self.events.warn(format!(
                    "{address} is lost, and the other servers go on: {failure}"
                ));
            }
            if loss.is_some() {
                self.dispatch(ticket, question);
                continue;
            }
            self.log_reply(&ended);
            *self.models.at(destination) = ended.model;
            let is_cut = |failure: &Failure| {
                matches!(
                    failure.class,
                    FailureClass::OutputCap | FailureClass::Repetition
                )
            };
            return match ended.answer {
                Ok(Err(failure)) if question.accepts_cut_reply && is_cut(&failure) => {
                    Ok((ticket, Ok(cut_off(ended.text))))
                }
                Ok(Err(failure)) if !failure.class.is_bad_reply() => Err(failure.into()),
                Ok(answer) => Ok((ticket, answer)),
                Err(error) => Err(ended
                    .outage
                    .filter(|_| error.kind == ErrorKind::OutOfTime)
                    .map_or(error, Error::from)),
            };
        }
    }

    /// Cancels every question that is still out.
    pub(crate) fn cancel_requests(&mut self) {
        self.slots.release();
        let sent = std::mem::take(&mut self.sent);
        (self.over, self.news) = (VecDeque::new(), channel());
        sent.values().for_each(|sent| sent.pending.cancel());
        for sent in sent.into_values() {
            let ended = sent.pending.wait();
            let (class, message) = (
                FailureClass::Cancelled.name().to_owned(),
                "it was no longer needed".to_owned(),
            );
            self.events.emit(Event::NoReply {
                class,
                message,
                text: ended.text,
                millis: millis(ended.took),
            });
        }
    }

    fn log_reply(&self, ended: &Ended) {
        let no_reply = |class: FailureClass, message: String| Event::NoReply {
            class: class.name().to_owned(),
            message,
            text: ended.text.clone(),
            millis: millis(ended.took),
        };
        self.events.emit(match &ended.answer {
            Ok(Ok(reply)) => Event::Reply {
                text: reply.reply.text.clone(),
                thinking: reply.reply.thinking.clone(),
                prompt_tokens: reply.prompt_tokens,
                output_tokens: reply.output_tokens,
                millis: millis(ended.took),
                writing_millis: millis(reply.generation_time),
            },
            Ok(Err(failure)) => no_reply(failure.class, format!("{failure}. {}", failure.remedy())),
            Err(error) => no_reply(FailureClass::Cancelled, error.message.clone()),
        });
    }
}

fn cut_off(text: String) -> Completion {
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

pub(crate) fn first_json_object<T: DeserializeOwned>(reply: &str) -> Option<T> {
    let reply = ralph_guard::strip_thinking(reply);
    serde_json::Deserializer::from_str(&reply[reply.find('{')?..])
        .into_iter()
        .next()?
        .ok()
}
