//! What is found out about a model before any generation.

use std::time::{Duration, Instant};

use crate::http::LOADING;
use crate::servers::ollama;
use crate::{Class, Failure, Model, Server};

/// Below this, the instructions alone leave no room for code.
pub(crate) const SMALLEST_WINDOW: usize = 1024;

/// Whether a model thinks before it answers.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Thinking {
    #[default]
    Never,
    /// The server has a switch for it.
    OnRequest,
    Always,
    /// The server does not tell. It is sent the usual switch.
    Unknown,
}

impl Thinking {
    pub(crate) fn of(thinks: bool, has_switch: bool) -> Self {
        match (thinks, has_switch) {
            (false, _) => Self::Never,
            (true, true) => Self::OnRequest,
            (true, false) => Self::Always,
        }
    }

    pub fn is_possible(self) -> bool {
        self != Self::Never
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Profile {
    /// The model's id as the server knows it.
    pub id: String,
    /// Its number of weights, where the server tells.
    pub parameters: Option<usize>,
    /// How many requests the server works on at once, where it tells.
    pub slots: Option<usize>,
    pub served_window: usize,
    /// What decided the window, in words that follow "from".
    pub window_source: &'static str,
    pub thinking: Thinking,
    /// Whether the server is known to refuse a prompt that is too long, rather than cut it.
    pub refuses_overflow: bool,
    pub warnings: Vec<String>,
}

pub(crate) async fn once_loaded<T>(
    ask: impl AsyncFn() -> Result<T, Failure>,
) -> Result<T, Failure> {
    let began = Instant::now();
    loop {
        match ask().await {
            Err(failure) if failure.class == Class::StillLoading && began.elapsed() < LOADING => {
                tokio::time::sleep(Duration::from_millis(500)).await;
            }
            answer => return answer,
        }
    }
}

impl Server {
    /// Loads `name` and reads back the window really served. A `context` above that is refused.
    pub async fn open(&self, name: &str, context: Option<usize>) -> Result<Model, Failure> {
        if ollama::is_cloud_name(name) {
            return Err(Failure::new(Class::CloudModel, format!("{name} is one")));
        }
        let mut loaded =
            match once_loaded(async || self.protocol.open(self, name, context).await).await {
                Err(failure) if failure.class == Class::UnknownModel => {
                    let names: Vec<String> = self
                        .models()
                        .await?
                        .into_iter()
                        .filter(|model| !model.is_cloud)
                        .map(|model| model.name)
                        .collect();
                    let others = if names.is_empty() {
                        "none".to_owned()
                    } else {
                        names.join(", ")
                    };
                    return Err(Failure::new(
                        Class::UnknownModel,
                        format!("{name} (it has {others})"),
                    ));
                }
                answer => answer?,
            };
        if context.is_some() {
            loaded.profile.window_source = "the setting `context`";
        }
        let profile = &loaded.profile;
        let (served, window) = (
            profile.served_window,
            context.unwrap_or(profile.served_window),
        );
        if window > served {
            return Err(Failure::new(
                Class::Mismatch,
                format!(
                    "--context is {window} tokens, but the server gives {} only {served}",
                    profile.id
                ),
            ));
        }
        if window < SMALLEST_WINDOW {
            return Err(Failure::new(
                Class::Mismatch,
                format!("it is {window} tokens, and Ralph needs at least {SMALLEST_WINDOW}"),
            ));
        }
        Ok(Model::new(self.clone(), loaded, window))
    }
}
