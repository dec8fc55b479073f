//! A server that Ralph has reached and identified.

mod choice;
mod handshake;
mod pull;

use std::time::{Duration, Instant};

use crate::http::{Http, LOAD_TIMEOUT};
use crate::listing::is_cloud_name;
use crate::protocol::Protocol;
use crate::servers::PROTOCOLS;
use crate::{Address, ApiKey, Failure, FailureClass, ListedModel, Memory, ServerKind};
pub use pull::PullProgress;

/// The pause between two requests to a server that is still loading.
const POLL_INTERVAL: Duration = Duration::from_millis(500);

/// A model server of a known kind. It lists, downloads and loads models.
#[derive(Debug, Clone)]
pub struct Server {
    http: Http,
    protocol: &'static dyn Protocol,
    /// The memory of the server's machine. It is known only if the server runs on this machine.
    memory: Option<Memory>,
}

impl Server {
    /// Finds out which kind of server answers at `address`, and waits if it is still loading.
    pub async fn connect(
        address: Address,
        key: Option<ApiKey>,
        local_memory: Memory,
    ) -> Result<Self, Failure> {
        if address.is_cloud() {
            let detail = format!("{address} is a hosted service");
            return Err(Failure::new(FailureClass::CloudModel, detail));
        }
        let memory = address.is_loopback().then_some(local_memory);
        let http = Http::new(address, key)?;
        let protocol = retry_while_loading(async || identify(&http).await).await?;
        Ok(Self {
            http,
            protocol,
            memory,
        })
    }

    pub fn kind(&self) -> ServerKind {
        self.protocol.kind()
    }

    pub fn address(&self) -> &Address {
        &self.http.address
    }

    pub async fn list_models(&self) -> Result<Vec<ListedModel>, Failure> {
        self.protocol.list_models(&self.http).await
    }

    /// The largest window with which `model` fits in memory. It is 0 if not even the weights
    /// fit, and `None` if Ralph cannot know.
    pub async fn window_that_fits(&self, model: &ListedModel) -> Option<usize> {
        if model.is_cloud {
            return None;
        }
        let memory = self.memory?;
        self.protocol
            .window_that_fits(&self.http, model, memory)
            .await
    }
}

async fn identify(http: &Http) -> Result<&'static dyn Protocol, Failure> {
    for &protocol in PROTOCOLS {
        if protocol.recognises(http).await? {
            return Ok(protocol);
        }
    }
    let detail = format!("{} answers, but not as a model server", http.address);
    Err(Failure::new(FailureClass::Rejected, detail))
}

/// Repeats `request` for as long as the server says that it is loading, up to [`LOAD_TIMEOUT`].
async fn retry_while_loading<T>(
    request: impl AsyncFn() -> Result<T, Failure>,
) -> Result<T, Failure> {
    let began = Instant::now();
    loop {
        match request().await {
            Err(failure)
                if failure.class == FailureClass::StillLoading
                    && began.elapsed() < LOAD_TIMEOUT =>
            {
                tokio::time::sleep(POLL_INTERVAL).await;
            }
            result => return result,
        }
    }
}

fn refuse_cloud_name(name: &str) -> Result<(), Failure> {
    if is_cloud_name(name) {
        let detail = format!("{name} runs in Ollama's cloud");
        return Err(Failure::new(FailureClass::CloudModel, detail));
    }
    Ok(())
}
