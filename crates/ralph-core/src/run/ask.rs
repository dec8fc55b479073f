//! The one way that a prompt reaches a model, and its reply the log.

use std::collections::{BTreeMap, VecDeque};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use ralph_model::{Class, Completion, Failure, Request};
use serde::de::DeserializeOwned;

use super::Session;
use super::flight::{Flight, Landing, News, Reporter, Ticket};
use super::listen::{Enough, close_block};
use super::models::{Role, Seat};
use crate::event::millis;
use crate::{Error, ErrorKind, Event, Result};

/// A whole reply, or the failure of one. A server that cannot be used is an error instead.
pub(super) type Answer = Result<Completion, Failure>;

#[derive(Clone)]
pub(super) struct Question {
    pub purpose: &'static str,
    pub role: Role,
    /// The seed and the least answer are set when it is sent.
    pub request: Request,
    pub enough: Enough,
    /// Logged just before the reply, to say whose it is.
    pub heading: Option<Event>,
}

impl Question {
    pub(super) fn new(purpose: &'static str, role: Role, request: Request, enough: Enough) -> Self {
        Self { purpose, role, request, enough, heading: None }
    }
}

struct Sent {
    question: Question,
    seat: Seat,
    /// Another server can take the question, so this one is not waited for.
    has_stand_in: bool,
    flight: Flight,
}

/// The questions that are out.
pub(super) struct Traffic {
    sent: BTreeMap<Ticket, Sent>,
    /// Those of them that are over, in the order that they ended.
    over: VecDeque<Ticket>,
    sender: Sender<(Ticket, News)>,
    news: Receiver<(Ticket, News)>,
}

impl Default for Traffic {
    fn default() -> Self {
        let (sender, news) = channel();
        Self { sent: BTreeMap::new(), over: VecDeque::new(), sender, news }
    }
}

impl Session {
    pub(super) fn ask(&mut self, question: Question) -> Result<Answer> {
        let ticket = self.send(question)?;
        Ok(self.next_answer(&[ticket])?.1)
    }

    /// Asks without waiting.
    pub(super) fn send(&mut self, mut question: Question) -> Result<Ticket> {
        self.stop.check()?;
        if crate::gate::leaks(&question.request.prompt, &self.hidden(), &self.intent) {
            let hint = "A file of the project holds one of the hidden examples; take it out of either, then run `ralph resume`.";
            return Err(Error::setup("canary: hidden content was about to reach a prompt, which was not sent", hint));
        }
        self.run.samples += 1;
        question.request.seed = self.run.samples;
        self.dispatch(self.run.samples, question);
        Ok(self.run.samples)
    }

    fn dispatch(&mut self, ticket: Ticket, mut question: Question) {
        let taken: Vec<Seat> = self.traffic.sent.values().map(|sent| sent.seat).collect();
        let (seat, has_stand_in) = self.models.seat(question.role, &taken);
        let (mut model, request) = (self.models.at(seat).clone(), &mut question.request);
        model.patience.outage = if has_stand_in { Duration::ZERO } else { self.settings.patience.outage };
        let budget = model.budget();
        let (tokens, window) = (budget.tokens(&request.prompt) + budget.tokens(&request.opening), budget.window());
        request.least_answer = request.most_answer.min(window / 8);
        (self.run.context_used, self.run.context_window) = (tokens, self.models.budget(question.role).window());
        self.events.emit(Event::Prompt {
            purpose: question.purpose.to_owned(),
            model: model.profile().id.clone(),
            text: request.prompt.clone(),
            opening: request.opening.clone(),
            tokens,
            window,
        });
        let reporter = Reporter { ticket, news: self.traffic.sender.clone() };
        let flight =
            Flight::start(self.models.runtime(), model, request.clone(), question.enough.clone(), &self.stop, reporter);
        self.traffic.sent.insert(ticket, Sent { question, seat, has_stand_in, flight });
    }

    /// Waits until one of `tickets` is over.
    fn next_over(&mut self, tickets: &[Ticket]) -> (Ticket, Sent) {
        loop {
            let traffic = &mut self.traffic;
            let first = traffic.over.iter().position(|ticket| tickets.contains(ticket));
            if let Some(over) = first.and_then(|at| traffic.sent.remove_entry(&traffic.over.remove(at)?)) {
                return over;
            }
            match traffic.news.recv().expect("the traffic holds a sender") {
                (ticket, News::Tokens(tokens)) if tickets.first() == Some(&ticket) => {
                    self.events.emit(Event::Writing { tokens })
                }
                (_, News::Tokens(_)) => {}
                (_, News::Warning(text)) => self.events.warn(text),
                (ticket, News::Over) => traffic.over.push_back(ticket),
            }
        }
    }

    /// The first answer to any of `tickets`. A question that a lost server held goes to another.
    pub(super) fn next_answer(&mut self, tickets: &[Ticket]) -> Result<(Ticket, Answer)> {
        loop {
            let (ticket, Sent { question, seat, has_stand_in, flight }) = self.next_over(tickets);
            let landing = flight.land();
            let loss = match &landing.answer {
                Ok(Err(failure))
                    if has_stand_in && !failure.class.is_bad_reply() && failure.class != Class::Cancelled =>
                {
                    Some(failure)
                }
                _ => None,
            };
            if let Some((address, failure)) = self.models.note(seat, loss.is_some()).zip(loss) {
                self.events.warn(format!("{address} is lost, and the other servers go on: {failure}"));
            }
            if loss.is_some() {
                self.dispatch(ticket, question);
                continue;
            }
            question.heading.into_iter().for_each(|heading| self.events.emit(heading));
            self.log_reply(&landing);
            *self.models.at(seat) = landing.model;
            return match landing.answer {
                Ok(Err(failure)) if !failure.class.is_bad_reply() => Err(failure.into()),
                Ok(Ok(mut reply)) if matches!(question.enough, Enough::Block) => {
                    close_block(&mut reply.text);
                    Ok((ticket, Ok(reply)))
                }
                Ok(answer) => Ok((ticket, answer)),
                Err(error) => {
                    Err(landing.outage.filter(|_| error.kind == ErrorKind::OutOfTime).map_or(error, Error::from))
                }
            };
        }
    }

    /// Cancels every question that is still out.
    pub(super) fn hang_up(&mut self) {
        let sent = std::mem::take(&mut self.traffic).sent;
        sent.values().for_each(|sent| sent.flight.cancel());
        for sent in sent.into_values() {
            let landing = sent.flight.land();
            let (class, message) = (Class::Cancelled.name().to_owned(), "it was no longer needed".to_owned());
            self.events.emit(Event::NoReply { class, message, text: landing.text, millis: millis(landing.took) });
        }
    }

    fn log_reply(&self, landing: &Landing) {
        let no_reply = |class: Class, message: String| Event::NoReply {
            class: class.name().to_owned(),
            message,
            text: landing.text.clone(),
            millis: millis(landing.took),
        };
        self.events.emit(match &landing.answer {
            Ok(Ok(reply)) => Event::Reply {
                text: reply.text.clone(),
                prompt_tokens: reply.prompt_tokens,
                output_tokens: reply.output_tokens,
                millis: millis(landing.took),
                writing_millis: millis(reply.writing),
            },
            Ok(Err(failure)) => no_reply(failure.class, format!("{failure}. {}", failure.remedy())),
            Err(error) => no_reply(Class::Cancelled, error.message.clone()),
        });
    }

    /// A short structured reply; `None` if it cannot be used.
    pub(super) fn ask_for<T: DeserializeOwned>(
        &mut self,
        purpose: &'static str,
        role: Role,
        prompt: String,
        schema: serde_json::Value,
        most_answer: usize,
    ) -> Result<Option<T>> {
        let request = Request { prompt, schema: Some(schema), most_answer, temperature: 0.2, ..Request::default() };
        Ok(self
            .ask(Question::new(purpose, role, request, Enough::Never))?
            .ok()
            .and_then(|reply| first_object(&reply.text)))
    }

    pub(super) fn hidden(&self) -> Vec<crate::ExampleBlock> {
        [self.holdout.as_slice(), &self.probes].concat()
    }
}

pub(super) fn first_object<T: DeserializeOwned>(reply: &str) -> Option<T> {
    let reply = ralph_guard::strip_thinking(reply);
    serde_json::Deserializer::from_str(&reply[reply.find('{')?..]).into_iter().next()?.ok()
}
