//! The planner and the coder, and the one way that a prompt reaches either.

use std::time::{Duration, Instant};

use ralph_model::{Address, Budget, Class, Failure, Listener, Memory, Model, Request, Server};
use serde::de::DeserializeOwned;
use tokio::runtime::Runtime;

use super::Session;
use crate::event::{Events, millis};
use crate::stop::Stop;
use crate::{Error, ErrorKind, Event, Options, Result, Settings};

/// Finds the server that `options` name, waking it if it is stopped.
pub async fn connect(settings: &Settings, options: &Options, wake: &dyn Fn(&Address) -> bool) -> Result<Server> {
    let named = options
        .server
        .as_deref()
        .map(str::parse::<Address>)
        .transpose()
        .map_err(|fault| Error::setup(fault, "Correct the server's address."))?;
    let address = named.unwrap_or_default();
    let reach = async || Server::connect(address.clone(), settings.api_key.clone(), Memory::of_this_machine()).await;
    let is_down =
        |answer: &Result<Server, Failure>| answer.as_ref().is_err_and(|failure| failure.class == Class::Unreachable);
    let mut answer = reach().await;
    if is_down(&answer) && wake(&address) {
        let began = Instant::now();
        while is_down(&answer) && began.elapsed() < Duration::from_secs(30) {
            tokio::time::sleep(Duration::from_millis(200)).await;
            answer = reach().await;
        }
    }
    Ok(answer?)
}

/// With two models, the planner is kept for the plan, plateaus and the review, so that the server seldom swaps.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Planner,
    Coder,
}

pub(super) struct Models {
    runtime: Runtime,
    coder: Model,
    planner: Option<Model>,
}

impl Models {
    pub(super) fn open(
        settings: &Settings,
        options: &Options,
        wake: &dyn Fn(&Address) -> bool,
        stop: &Stop,
        events: &Events,
    ) -> Result<Self> {
        // A worker of its own closes the socket the moment that Ralph hangs up.
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let handshake = async {
            let server = connect(settings, options, wake).await?;
            let open = async |role: &str, name: &str| {
                let mut model = server.open(name, options.context).await?;
                model.patience = settings.patience;
                let (profile, at) = (model.profile(), format!("{} at {}", server.kind().name(), server.address()));
                events.emit(Event::Model {
                    role: role.to_owned(),
                    server: at,
                    model: profile.id.clone(),
                    window: model.budget().window(),
                    thinks: profile.thinks,
                });
                profile.warnings.iter().for_each(|warning| events.warn(warning));
                Ok::<_, Error>(model)
            };
            let name = match &options.model {
                Some(name) => name.clone(),
                None => server.choose().await?,
            };
            let planner = match options.planner_model.as_ref().filter(|planner| **planner != name) {
                Some(planner) => Some(open("planner", planner).await?),
                None => None,
            };
            Ok::<_, Error>((open("coder", &name).await?, planner))
        };
        let (coder, planner) = runtime.block_on(stop.bound(handshake))??;
        Ok(Self { runtime, coder, planner })
    }

    pub(super) fn budget(&self, role: Role) -> Budget {
        self.planner.as_ref().filter(|_| role == Role::Planner).unwrap_or(&self.coder).budget()
    }
}

pub(super) struct Question<'a> {
    pub purpose: &'static str,
    pub role: Role,
    pub prompt: String,
    pub schema: Option<serde_json::Value>,
    pub most_tokens: usize,
    pub temperature: f64,
    /// Whether the text so far holds all that was asked for.
    pub is_whole: &'a mut dyn FnMut(&str) -> bool,
}

struct Watcher<'a> {
    events: &'a Events,
    is_whole: &'a mut dyn FnMut(&str) -> bool,
    text: String,
    shown: Instant,
    /// Why the server is being waited for.
    outage: Option<Failure>,
}

impl Listener for Watcher<'_> {
    fn has_enough(&mut self, text: &str, tokens: usize) -> bool {
        self.outage = None;
        self.text += text.get(self.text.len()..).unwrap_or_default();
        if self.shown.elapsed() > Duration::from_millis(200) {
            self.shown = Instant::now();
            self.events.emit(Event::Writing { tokens });
        }
        (self.is_whole)(text)
    }

    fn retrying(&mut self, failure: &Failure, pause: Duration) {
        if self.outage.as_ref().is_none_or(|earlier| earlier.class != failure.class) {
            self.events
                .warn(format!("{failure}; trying again in {:.1} s, then at longer intervals", pause.as_secs_f64()));
        }
        (self.outage, self.text) = (Some(failure.clone()), String::new());
    }

    fn window_changed(&mut self, from: usize, to: usize) {
        self.events.warn(format!("the server reloaded the model, and its window went from {from} to {to} tokens"));
    }
}

impl Session {
    /// A whole reply, or the failure of one. A server that cannot be used is an error.
    pub(super) fn ask(&mut self, question: Question) -> Result<Result<String, Failure>> {
        self.stop.check()?;
        if crate::gate::leaks(&question.prompt, &self.hidden(), &self.intent) {
            let hint = "A file of the project holds one of the hidden examples; take it out of either, then run `ralph resume`.";
            return Err(Error::setup("canary: hidden content was about to reach a prompt, which was not sent", hint));
        }
        let Models { runtime, coder, planner } = &mut self.models;
        let model = planner.as_mut().filter(|_| question.role == Role::Planner).unwrap_or(coder);
        let (budget, began) = (model.budget(), Instant::now());
        let (tokens, window) = (budget.tokens(&question.prompt), budget.window());
        self.run.samples += 1;
        (self.run.context_used, self.run.context_window) = (tokens, window);
        self.events.emit(Event::Prompt {
            purpose: question.purpose.to_owned(),
            model: model.profile().id.clone(),
            text: question.prompt.clone(),
            tokens,
            window,
        });
        let request = Request {
            prompt: question.prompt,
            schema: question.schema,
            least_answer: question.most_tokens.min(window / 8),
            most_answer: question.most_tokens,
            temperature: question.temperature,
            seed: self.run.samples,
        };
        let mut watcher = Watcher {
            events: &self.events,
            is_whole: question.is_whole,
            text: String::new(),
            shown: began,
            outage: None,
        };
        let answer = runtime.block_on(self.stop.bound(model.complete(&request, &mut watcher, &self.stop.cancel)));
        let took = millis(began.elapsed());
        let no_reply = |class: &str, message: String| {
            self.events.emit(Event::NoReply {
                class: class.to_owned(),
                message,
                text: watcher.text.clone(),
                millis: took,
            })
        };
        match answer {
            Ok(Ok(reply)) => {
                let (prompt_tokens, output_tokens) = (reply.prompt_tokens, reply.output_tokens);
                self.events.emit(Event::Reply {
                    text: reply.text.clone(),
                    prompt_tokens,
                    output_tokens,
                    millis: took,
                    writing_millis: millis(reply.writing),
                });
                Ok(Ok(reply.text))
            }
            Ok(Err(failure)) => {
                no_reply(failure.class.name(), format!("{failure}. {}", failure.remedy()));
                if failure.class.is_bad_reply() { Ok(Err(failure)) } else { Err(failure.into()) }
            }
            Err(error) => {
                no_reply(Class::Cancelled.name(), error.message.clone());
                Err(watcher.outage.take().filter(|_| error.kind == ErrorKind::OutOfTime).map_or(error, Error::from))
            }
        }
    }

    /// A short structured reply; `None` if it cannot be used.
    pub(super) fn ask_for<T: DeserializeOwned>(
        &mut self,
        purpose: &'static str,
        role: Role,
        prompt: String,
        schema: serde_json::Value,
        most_tokens: usize,
    ) -> Result<Option<T>> {
        let question = Question {
            purpose,
            role,
            prompt,
            schema: Some(schema),
            most_tokens,
            temperature: 0.2,
            is_whole: &mut |_| false,
        };
        Ok(self.ask(question)?.ok().and_then(|reply| first_object(&reply)))
    }

    pub(super) fn hidden(&self) -> Vec<crate::ExampleBlock> {
        [self.holdout.as_slice(), &self.probes].concat()
    }
}

pub(super) fn first_object<T: DeserializeOwned>(reply: &str) -> Option<T> {
    let reply = ralph_guard::strip_thinking(reply);
    serde_json::Deserializer::from_str(&reply[reply.find('{')?..]).into_iter().next()?.ok()
}
