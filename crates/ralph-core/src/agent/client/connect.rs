//! Reaches a server, and chooses a model on it.

use std::time::{Duration, Instant};

use ralph_model::{Address, Failure, FailureClass, Memory, Server};

use crate::{Error, Options, Result, Settings};

/// How long a server that has just been started gets to answer.
const TIME_TO_START: Duration = Duration::from_secs(30);
const PAUSE_BETWEEN_TRIES: Duration = Duration::from_millis(200);

/// Connects to the first server in `options`. If that is down, `wake` is
/// called, and says whether it started the server.
pub async fn connect(
    settings: &Settings,
    options: &Options,
    wake: &dyn Fn(&Address) -> bool,
) -> Result<Server> {
    connect_to(options.server.as_deref(), settings, wake).await
}

/// Connects to `server`, or to the default address.
pub(super) async fn connect_to(
    server: Option<&str>,
    settings: &Settings,
    wake: &dyn Fn(&Address) -> bool,
) -> Result<Server> {
    let address = match server {
        Some(text) => text
            .parse::<Address>()
            .map_err(|fault| Error::setup(fault, "Correct the server's address."))?,
        None => Address::default(),
    };
    let key = settings
        .credential
        .as_ref()
        .and_then(|credential| credential.key_for(&address));
    let try_once =
        async || Server::connect(address.clone(), key.clone(), Memory::of_this_machine()).await;
    let mut result = try_once().await;
    if is_down(&result) && (wake(&address) || settings.waits_for_server) {
        let began = Instant::now();
        let longest_wait = if settings.waits_for_server {
            settings.timeouts.outage
        } else {
            TIME_TO_START
        };
        while is_down(&result) && began.elapsed() < longest_wait {
            tokio::time::sleep(PAUSE_BETWEEN_TRIES).await;
            result = try_once().await;
        }
    }
    Ok(result?)
}

fn is_down(result: &Result<Server, Failure>) -> bool {
    matches!(result, Err(failure) if failure.class == FailureClass::Unreachable)
}

/// The model for a user who names none: the best in `ralph bench`, or else the server's best by its size.
pub async fn default_model(server: &Server, settings: &Settings) -> Result<String> {
    if !settings.proven_models.is_empty() {
        let listed = server.list_models().await?;
        for name in &settings.proven_models {
            if listed.iter().any(|model| is_same_model(&model.name, name)) {
                return Ok(name.clone());
            }
        }
    }
    Ok(server.choose_model().await?)
}

/// Ollama adds `:latest` to a name that has no tag.
fn is_same_model(one: &str, other: &str) -> bool {
    one.trim_end_matches(":latest") == other.trim_end_matches(":latest")
}
