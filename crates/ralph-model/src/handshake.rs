//! What is found out about a model before any generation.

use std::time::{Duration, Instant};

use crate::http::LOADING;
use crate::{Class, Failure, Kind, Model, Server, ollama, openai};

/// Below this, the instructions alone leave no room for code.
pub(crate) const SMALLEST_WINDOW: usize = 1024;
/// Small models lose the thread in more, and a CPU takes many minutes to read it. `--context` may ask for more.
const LARGEST_CHOSEN_WINDOW: usize = 32_768;
const WINDOW_FOR_UNKNOWN_MEMORY: usize = 8192;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Profile {
    /// The model's id as the server knows it.
    pub id: String,
    /// Its number of weights, where the server tells.
    pub parameters: Option<usize>,
    /// How many requests the server works on at once, where it tells.
    pub slots: Option<usize>,
    pub served_window: usize,
    pub thinks: bool,
    /// Whether the server has a switch that turns this model's thinking off.
    pub thinking_switch: bool,
    /// Whether the server is known to refuse a prompt that is too long, rather than cut it.
    pub refuses_overflow: bool,
    pub warnings: Vec<String>,
}

pub(crate) async fn once_loaded<T>(ask: impl AsyncFn() -> Result<T, Failure>) -> Result<T, Failure> {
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
        let handshake = async || match self.kind {
            Kind::Ollama => self.open_ollama(name, context).await,
            _ => Ok((openai::profile(self, name, context).await?, 0)),
        };
        let (profile, requested) = match once_loaded(handshake).await {
            Err(failure) if failure.class == Class::UnknownModel => {
                let names: Vec<String> =
                    self.models().await?.into_iter().filter(|model| !model.is_cloud).map(|model| model.name).collect();
                let others = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
                return Err(Failure::new(Class::UnknownModel, format!("{name} (it has {others})")));
            }
            answer => answer?,
        };
        let (served, window) = (profile.served_window, context.unwrap_or(profile.served_window));
        if window > served {
            return Err(Failure::new(
                Class::Mismatch,
                format!("--context is {window} tokens, but the server gives {} only {served}", profile.id),
            ));
        }
        if window < SMALLEST_WINDOW {
            return Err(Failure::new(
                Class::Mismatch,
                format!("it is {window} tokens, and Ralph needs at least {SMALLEST_WINDOW}"),
            ));
        }
        Ok(Model::new(self.clone(), profile, requested, window))
    }

    async fn open_ollama(&self, name: &str, context: Option<usize>) -> Result<(Profile, usize), Failure> {
        let listed = self.models().await?.into_iter().find(|model| ollama::same_name(&model.name, name));
        let cloud = || Err(Failure::new(Class::CloudModel, format!("{name} runs on a remote host")));
        if listed.as_ref().is_some_and(|model| model.is_cloud) {
            return cloud();
        }
        let card = ollama::Card::fetch(&self.http, name).await?;
        if card.is_remote {
            return cloud();
        }
        let weights = listed.as_ref().and_then(|model| model.bytes);
        let fitting = self
            .memory
            .zip(weights)
            .zip(card.cache_bytes_per_token)
            .map(|((memory, weights), cache)| memory.window(weights, cache));
        let trained = card.trained_window.unwrap_or(usize::MAX);
        let requested = context.unwrap_or_else(|| {
            fitting.unwrap_or(WINDOW_FOR_UNKNOWN_MEMORY).clamp(4096, LARGEST_CHOSEN_WINDOW).min(trained)
        });
        let mut warnings = Vec::new();
        if let Some(fitting) = fitting.filter(|fitting| *fitting < requested.min(trained)) {
            warnings.push(format!(
                "{name} with a window of {requested} may make this machine swap; its memory has room for {fitting}"
            ));
        }
        let id = listed.map_or_else(|| name.to_owned(), |model| model.name);
        // A window above the trained one is refused anyway, and loading it could exhaust the memory.
        let served_window =
            if requested > trained { trained } else { ollama::load(&self.http, &id, requested).await? };
        let profile = Profile {
            id,
            parameters: card.parameters,
            slots: None,
            served_window,
            thinks: card.thinks,
            thinking_switch: card.thinking_switch,
            refuses_overflow: true,
            warnings,
        };
        Ok((profile, requested))
    }
}
