//! The model behind the interview.

use std::time::Duration;

use ralph_core::{Environment, Result};
use ralph_model::{CancellationToken, Model, Request, Timeouts};
use tokio::runtime::Runtime;

use super::stopped_error;
use crate::machine;
use crate::model_server::ModelSettings;

/// Short, because a person is waiting at the terminal.
const WAIT_FOR_SERVER: Duration = Duration::from_secs(2);

/// A model that is loaded at its first use, so that the first questions need no server.
pub(super) struct LazyModel<'a> {
    environment: &'a Environment,
    model_settings: &'a ModelSettings,
    cancel: CancellationToken,
    loaded: Option<Model>,
    runtime: Runtime,
}

impl<'a> LazyModel<'a> {
    pub(super) fn new(
        environment: &'a Environment,
        model_settings: &'a ModelSettings,
    ) -> Result<Self> {
        Ok(Self {
            environment,
            model_settings,
            cancel: machine::cancel_on_interrupt()?,
            loaded: None,
            runtime: machine::async_runtime()?,
        })
    }

    /// Returns `None` if the reply is unusable.
    pub(super) fn ask(&mut self, request: &Request) -> Result<Option<String>> {
        let completion = async {
            let model = match &mut self.loaded {
                Some(model) => model,
                None => self
                    .loaded
                    .insert(load_model(self.environment, self.model_settings).await?),
            };
            match model.complete(request, &mut (), &self.cancel).await {
                Ok(completion) => Ok(Some(completion.reply.text)),
                Err(failure) if failure.class.is_bad_reply() => Ok(None),
                Err(failure) => Err(failure.into()),
            }
        };
        match self
            .runtime
            .block_on(self.cancel.run_until_cancelled(completion))
        {
            Some(reply) if !self.cancel.is_cancelled() => reply,
            _ => Err(stopped_error()),
        }
    }
}

async fn load_model(environment: &Environment, model_settings: &ModelSettings) -> Result<Model> {
    let ModelSettings { settings, options } = model_settings;
    let server = model_settings.connect(environment).await?;
    // The interview is planning, so the planner is preferred, unless `--model` names another.
    let chosen = settings
        .flags
        .model
        .as_ref()
        .or(options.planner_model.as_ref())
        .or(options.model.as_ref());
    let name = match chosen {
        Some(name) => name.clone(),
        None => ralph_core::default_model(&server, settings).await?,
    };
    let mut model = server.load_model(&name, options.context).await?;
    model.timeouts = Timeouts {
        outage: WAIT_FOR_SERVER,
        ..settings.timeouts
    };
    Ok(model)
}
