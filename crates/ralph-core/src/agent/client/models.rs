//! The planner and the coder, and which server takes the next question.

use super::slots::Slots;
use std::time::{Duration, Instant};

use ralph_model::{Address, Budget, Failure, FailureClass, Memory, Model, Server, Thinking};
use tokio::runtime::{Handle, Runtime};

use crate::event::Events;
use crate::stop::StopSignal;
use crate::{Error, Event, Options, Result, Settings};

/// How long a lost server is left alone.
const REST: Duration = Duration::from_secs(60);

/// Finds the server that `options` name first, waking it if it is stopped.
pub async fn connect(
    settings: &Settings,
    options: &Options,
    wake: &dyn Fn(&Address) -> bool,
) -> Result<Server> {
    connect_to(options.server.as_deref(), settings, wake).await
}

async fn connect_to(
    server: Option<&str>,
    settings: &Settings,
    wake: &dyn Fn(&Address) -> bool,
) -> Result<Server> {
    let named = server
        .map(str::parse::<Address>)
        .transpose()
        .map_err(|fault| Error::setup(fault, "Correct the server's address."))?;
    let address = named.unwrap_or_default();
    let key = settings
        .credential
        .as_ref()
        .and_then(|credential| credential.key_for(&address));
    let reach =
        async || Server::connect(address.clone(), key.clone(), Memory::of_this_machine()).await;
    let is_down = |answer: &Result<Server, Failure>| {
        answer
            .as_ref()
            .is_err_and(|failure| failure.class == FailureClass::Unreachable)
    };
    let mut answer = reach().await;
    if is_down(&answer) && (wake(&address) || settings.waits_for_server) {
        let began = Instant::now();
        let patience = if settings.waits_for_server {
            settings.patience.outage
        } else {
            Duration::from_secs(30)
        };
        while is_down(&answer) && began.elapsed() < patience {
            tokio::time::sleep(Duration::from_millis(200)).await;
            answer = reach().await;
        }
    }
    Ok(answer?)
}

/// The model for a user who names none: the best in `ralph bench`, or else the server's best by its size.
pub async fn default_model(server: &Server, settings: &Settings) -> Result<String> {
    if !settings.proven_models.is_empty() {
        let listed = server.list_models().await?;
        let plain = |name: &str| name.trim_end_matches(":latest").to_owned();
        let is_listed =
            |name: &&String| listed.iter().any(|model| plain(&model.name) == plain(name));
        if let Some(name) = settings.proven_models.iter().find(is_listed) {
            return Ok(name.clone());
        }
    }
    Ok(server.choose_model().await?)
}

/// With two models, the planner is kept for the plan, plateaus and the review, so that the server seldom swaps.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Planner,
    Coder,
}

/// Where a question goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Destination {
    Planner,
    Coder(usize),
}

/// The coder on one server.
struct Host {
    address: Address,
    model: Model,
    lost: Option<Instant>,
}

impl Host {
    fn is_usable(&self) -> bool {
        self.lost.is_none_or(|since| since.elapsed() > REST)
    }
}

pub(crate) struct Models {
    runtime: Runtime,
    /// Never empty.
    hosts: Vec<Host>,
    planner: Option<Model>,
    parallel: usize,
    /// The setting `think`.
    pub(crate) think: Option<bool>,
}

async fn load(
    server: &Server,
    role: &str,
    name: &str,
    settings: &Settings,
    options: &Options,
    events: &Events,
) -> Result<Model> {
    let mut model = server.load_model(name, options.context).await?;
    model.timeouts = settings.patience;
    let profile = model.profile();
    events.emit(Event::Model {
        role: role.to_owned(),
        server: format!("{} at {}", server.kind().name(), server.address()),
        model: profile.id.clone(),
        window: model.budget().window(),
        thinks: matches!(profile.thinking, Thinking::OnRequest | Thinking::Always),
    });
    profile
        .warnings
        .iter()
        .for_each(|warning| events.warn(warning));
    Ok(model)
}

impl Models {
    pub(crate) fn open(
        settings: &Settings,
        options: &Options,
        wake: &dyn Fn(&Address) -> bool,
        stop: &StopSignal,
        events: &Events,
    ) -> Result<Self> {
        // A worker of its own closes the socket the moment that Ralph hangs up.
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()?;
        let named: Vec<Option<&str>> = [options.server.as_deref()]
            .into_iter()
            .chain(
                options
                    .more_servers
                    .iter()
                    .map(|server| Some(server.as_str())),
            )
            .collect();
        let (mut hosts, mut planner) = (Vec::new(), None);
        for (index, address) in named.iter().enumerate() {
            let handshake = async {
                let server = connect_to(*address, settings, wake).await?;
                let name = match &options.model {
                    Some(name) => name.clone(),
                    None => default_model(&server, settings).await?,
                };
                if let Some(name) = options
                    .planner_model
                    .as_ref()
                    .filter(|planner| **planner != name && hosts.is_empty())
                {
                    planner =
                        Some(load(&server, "planner", name, settings, options, events).await?);
                }
                let model = load(&server, "coder", &name, settings, options, events).await?;
                Ok::<_, Error>(Host {
                    address: server.address().clone(),
                    model,
                    lost: None,
                })
            };
            match runtime.block_on(stop.run_until_stopped(handshake))? {
                Ok(host) => hosts.push(host),
                Err(error)
                    if error.kind == crate::ErrorKind::Server
                        && (!hosts.is_empty() || index + 1 < named.len()) =>
                {
                    events.warn(format!(
                        "{} is left out: {error}",
                        address.unwrap_or_default()
                    ));
                }
                Err(error) => return Err(error),
            }
        }
        let parallel = options.parallel.unwrap_or(hosts.len());
        let slots: Option<usize> = hosts.iter().map(|host| host.model.profile().slots).sum();
        if let Some(slots) = slots.filter(|slots| *slots < parallel) {
            events.warn(format!("--parallel is {parallel}, but only {slots} can be written at once, so the others wait; llama-server's -np gives more slots"));
        }
        Ok(Self {
            runtime,
            hosts,
            planner,
            parallel,
            think: options.think,
        })
    }

    /// They are shared only where a run has one conversation on one server that tells their number.
    pub(crate) fn slots(&self, data: &std::path::Path) -> Result<Slots> {
        match (self.hosts.as_slice(), self.hosts[0].model.profile().slots) {
            ([host], Some(count)) if self.parallel == 1 => {
                Slots::of(data, &host.address.to_string(), count)
            }
            _ => Ok(Slots::default()),
        }
    }

    pub(crate) fn runtime(&self) -> Handle {
        self.runtime.handle().clone()
    }

    /// Each model that a question for `role` may reach.
    fn of(&self, role: Role) -> Vec<&Model> {
        match self.planner.as_ref().filter(|_| role == Role::Planner) {
            Some(planner) => vec![planner],
            None => self.hosts.iter().map(|host| &host.model).collect(),
        }
    }

    /// The smallest, so that a prompt fits wherever it goes.
    pub(crate) fn budget(&self, role: Role) -> Budget {
        let budgets = self.of(role).into_iter().map(Model::budget);
        budgets
            .min_by_key(Budget::window)
            .unwrap_or(self.hosts[0].model.budget())
    }

    /// The weights of the largest, if every server tells.
    pub(crate) fn parameters(&self, role: Role) -> Option<usize> {
        self.of(role)
            .iter()
            .map(|model| model.profile().parameters)
            .collect::<Option<Vec<_>>>()?
            .into_iter()
            .max()
    }

    pub(crate) fn window(&self) -> usize {
        self.budget(Role::Coder).window()
    }

    pub(crate) fn call_tools(&self, role: Role) -> bool {
        self.of(role).iter().all(|model| model.calls_tools())
    }

    pub(crate) fn hold_one_conversation_on_each_server(&mut self) {
        self.parallel = self.parallel.min(self.hosts.len());
    }

    /// How many conversations to hold at once. A lost server takes its share with it.
    pub(crate) fn parallel_conversations(&self) -> usize {
        let usable = self.hosts.iter().filter(|host| host.is_usable()).count();
        (self.parallel * usable).div_ceil(self.hosts.len()).max(1)
    }

    /// The least busy destination for `role`, and whether another server could stand in for it.
    pub(crate) fn destination(&self, role: Role, taken: &[Destination]) -> (Destination, bool) {
        if role == Role::Planner && self.planner.is_some() {
            return (Destination::Planner, false);
        }
        let usable = (0..self.hosts.len()).filter(|index| self.hosts[*index].is_usable());
        let load = |index: &usize| {
            taken
                .iter()
                .filter(|destination| **destination == Destination::Coder(*index))
                .count()
        };
        let chosen = usable.min_by_key(load).unwrap_or(0);
        (
            Destination::Coder(chosen),
            self.hosts
                .iter()
                .enumerate()
                .any(|(index, host)| index != chosen && host.lost.is_none()),
        )
    }

    pub(crate) fn at(&mut self, destination: Destination) -> &mut Model {
        match (destination, &mut self.planner) {
            (Destination::Planner, Some(planner)) => planner,
            (Destination::Planner, None) => &mut self.hosts[0].model,
            (Destination::Coder(index), _) => &mut self.hosts[index].model,
        }
    }

    /// Records whether a destination's server answered. Gives its address if this is the news of its loss.
    pub(crate) fn note(&mut self, destination: Destination, is_lost: bool) -> Option<&Address> {
        let Destination::Coder(index) = destination else {
            return None;
        };
        let host = &mut self.hosts[index];
        let was_lost = std::mem::replace(&mut host.lost, is_lost.then(Instant::now)).is_some();
        (is_lost && !was_lost).then_some(&host.address)
    }
}
