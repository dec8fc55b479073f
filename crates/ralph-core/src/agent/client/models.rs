//! A run's models on their servers, and which server takes the next request.

use std::path::Path;
use std::time::{Duration, Instant};

use ralph_model::{Address, Budget, Model, Server, Thinking};
use tokio::runtime::{Handle, Runtime};

use super::connect::{connect_to, default_model};
use super::slots::Slots;
use crate::event::Events;
use crate::stop::StopSignal;
use crate::{ErrorKind, Event, Options, Result, Settings};

/// A server that has failed gets no request for this long.
const PAUSE_AFTER_A_LOSS: Duration = Duration::from_secs(60);

/// Which model a request is for. One model has both roles, unless the user names a planner.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Role {
    /// Plans, reviews, and takes over when the work stalls. It is used rarely, so the server rarely swaps models.
    Planner,
    Coder,
}

/// The model that a request goes to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Destination {
    Planner,
    /// The coder on the host with this index.
    Coder(usize),
}

/// The coder on one server.
struct Host {
    address: Address,
    model: Model,
    /// When the server last failed, unless it has answered since.
    lost_at: Option<Instant>,
}

impl Host {
    fn is_usable(&self) -> bool {
        self.lost_at
            .is_none_or(|time| time.elapsed() > PAUSE_AFTER_A_LOSS)
    }
}

/// The coder on each server, and the planner if that is another model.
pub(crate) struct Models {
    runtime: Runtime,
    /// Never empty.
    hosts: Vec<Host>,
    planner: Option<Model>,
    /// How many conversations to hold at once while every server works.
    parallel: usize,
    /// The setting `think`.
    pub(crate) think: Option<bool>,
}

impl Models {
    /// Loads the models on each server. A server that fails is left out, unless no other remains.
    pub(crate) fn open(
        settings: &Settings,
        options: &Options,
        wake: &dyn Fn(&Address) -> bool,
        stop: &StopSignal,
        events: &Events,
    ) -> Result<Self> {
        // With a worker thread of its own, the runtime closes a socket as soon as its request is cancelled.
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()?;
        let mut addresses = vec![options.server.as_deref()];
        for address in &options.more_servers {
            addresses.push(Some(address));
        }
        let mut loader = Loader {
            settings,
            options,
            events,
            hosts: Vec::new(),
            planner: None,
        };
        for (index, address) in addresses.iter().enumerate() {
            let loading = stop.run_until_stopped(loader.add_server(*address, wake));
            if let Err(error) = runtime.block_on(loading)? {
                let has_other_servers = !loader.hosts.is_empty() || index + 1 < addresses.len();
                if error.kind != ErrorKind::Server || !has_other_servers {
                    return Err(error);
                }
                events.warn(format!(
                    "{} is left out: {error}",
                    address.unwrap_or_default()
                ));
            }
        }
        let Loader { hosts, planner, .. } = loader;
        let parallel = options.parallel.unwrap_or(hosts.len());
        let slots: Option<usize> = hosts.iter().map(|host| host.model.profile().slots).sum();
        if let Some(slots) = slots
            && slots < parallel
        {
            events.warn(format!(
                "--parallel is {parallel}, but only {slots} can be written at once, so the others wait; \
                 llama-server's -np gives more slots"
            ));
        }
        Ok(Self {
            runtime,
            hosts,
            planner,
            parallel,
            think: options.think,
        })
    }

    /// The slots that this run shares with other runs.
    /// A run shares them only if it holds one conversation, on one server that says how many slots it has.
    pub(crate) fn shared_slots(&self, data: &Path) -> Result<Slots> {
        if let [host] = self.hosts.as_slice()
            && let Some(count) = host.model.profile().slots
            && self.parallel == 1
        {
            return Slots::for_server(data, &host.address.to_string(), count);
        }
        Ok(Slots::default())
    }

    pub(super) fn runtime(&self) -> Handle {
        self.runtime.handle().clone()
    }

    /// Each model that a request for `role` may reach.
    fn for_role(&self, role: Role) -> Vec<&Model> {
        match (role, &self.planner) {
            (Role::Planner, Some(planner)) => vec![planner],
            _ => self.hosts.iter().map(|host| &host.model).collect(),
        }
    }

    /// The budget with the smallest window, so that a prompt fits whichever server gets it.
    pub(crate) fn budget(&self, role: Role) -> Budget {
        let budgets = self.for_role(role).into_iter().map(Model::budget);
        budgets
            .min_by_key(Budget::window)
            .unwrap_or(self.hosts[0].model.budget())
    }

    /// The number of parameters of the largest model. `None` if any server does not say.
    pub(crate) fn parameters(&self, role: Role) -> Option<usize> {
        let mut most = 0;
        for model in self.for_role(role) {
            most = most.max(model.profile().parameters?);
        }
        Some(most)
    }

    /// The coder's window, in tokens.
    pub(crate) fn coder_window(&self) -> usize {
        self.budget(Role::Coder).window()
    }

    pub(crate) fn can_call_tools(&self, role: Role) -> bool {
        self.for_role(role).iter().all(|model| model.calls_tools())
    }

    pub(crate) fn sees_pictures(&self, role: Role) -> bool {
        self.for_role(role)
            .iter()
            .all(|model| model.sees_pictures())
    }

    pub(super) fn limit_to_one_conversation_per_server(&mut self) {
        self.parallel = self.parallel.min(self.hosts.len());
    }

    /// How many conversations to hold at once. The number falls while a server is lost.
    pub(crate) fn parallel_conversations(&self) -> usize {
        let usable = self.hosts.iter().filter(|host| host.is_usable()).count();
        (self.parallel * usable).div_ceil(self.hosts.len()).max(1)
    }

    /// The destination for `role` that has the fewest requests. `busy` has the destination of each request in flight.
    pub(super) fn least_busy(&self, role: Role, busy: &[Destination]) -> Destination {
        if role == Role::Planner && self.planner.is_some() {
            return Destination::Planner;
        }
        let usable = (0..self.hosts.len()).filter(|index| self.hosts[*index].is_usable());
        usable
            .map(Destination::Coder)
            .min_by_key(|destination| busy.iter().filter(|other| *other == destination).count())
            .unwrap_or(Destination::Coder(0))
    }

    /// Whether another server could take a request that fails at `destination`.
    pub(super) fn has_fallback(&self, destination: Destination) -> bool {
        let Destination::Coder(chosen) = destination else {
            return false;
        };
        let mut hosts = self.hosts.iter().enumerate();
        hosts.any(|(index, host)| index != chosen && host.lost_at.is_none())
    }

    pub(super) fn model_mut(&mut self, destination: Destination) -> &mut Model {
        match (destination, &mut self.planner) {
            (Destination::Planner, Some(planner)) => planner,
            (Destination::Planner, None) => &mut self.hosts[0].model,
            (Destination::Coder(index), _) => &mut self.hosts[index].model,
        }
    }

    /// Records that a server has failed. Returns its address, unless it was lost already.
    pub(super) fn mark_lost(&mut self, destination: Destination) -> Option<&Address> {
        let Destination::Coder(index) = destination else {
            return None;
        };
        let host = &mut self.hosts[index];
        let was_lost = host.lost_at.replace(Instant::now()).is_some();
        if was_lost { None } else { Some(&host.address) }
    }

    pub(super) fn mark_reachable(&mut self, destination: Destination) {
        if let Destination::Coder(index) = destination {
            self.hosts[index].lost_at = None;
        }
    }
}

/// Loads the models, one server after another.
struct Loader<'a> {
    settings: &'a Settings,
    options: &'a Options,
    events: &'a Events,
    hosts: Vec<Host>,
    planner: Option<Model>,
}

impl Loader<'_> {
    /// Loads the coder on the server at `address`. The first server that works gets the planner too.
    async fn add_server(
        &mut self,
        address: Option<&str>,
        wake: &dyn Fn(&Address) -> bool,
    ) -> Result<()> {
        let server = connect_to(address, self.settings, wake).await?;
        let coder = match &self.options.model {
            Some(name) => name.clone(),
            None => default_model(&server, self.settings).await?,
        };
        if let Some(planner) = &self.options.planner_model
            && *planner != coder
            && self.hosts.is_empty()
        {
            self.planner = Some(self.load(&server, Role::Planner, planner).await?);
        }
        let model = self.load(&server, Role::Coder, &coder).await?;
        self.hosts.push(Host {
            address: server.address().clone(),
            model,
            lost_at: None,
        });
        Ok(())
    }

    async fn load(&self, server: &Server, role: Role, name: &str) -> Result<Model> {
        let mut model = server.load_model(name, self.options.context).await?;
        model.timeouts = self.settings.timeouts;
        let profile = model.profile();
        self.events.emit(Event::Model {
            role: role.to_string(),
            server: format!("{} at {}", server.kind().name(), server.address()),
            model: profile.id.clone(),
            window: model.budget().window(),
            thinks: matches!(profile.thinking, Thinking::OnRequest | Thinking::Always),
        });
        for warning in &profile.warnings {
            self.events.warn(warning);
        }
        Ok(model)
    }
}
