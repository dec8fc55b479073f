//! Which kind of server answers, and which models it has.

use crate::handshake::once_loaded;
use crate::http::Http;
use crate::servers::{self, Protocol};
use crate::{Address, ApiKey, Class, Failure, Memory};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Ollama,
    LlamaServer,
    LlamaSwap,
    LmStudio,
    Vllm,
    Mlx,
    /// Speaks the OpenAI-style API and says no more of itself.
    Other,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Ollama => "Ollama",
            Self::LlamaServer => "llama-server",
            Self::LlamaSwap => "llama-swap",
            Self::LmStudio => "LM Studio",
            Self::Vllm => "vLLM",
            Self::Mlx => "mlx-lm",
            Self::Other => "an OpenAI-style server",
        }
    }
}

/// A model as the server lists it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Listing {
    pub name: String,
    pub bytes: Option<u64>,
    pub(crate) parameters: Option<usize>,
    pub is_cloud: bool,
}

#[derive(Debug, Clone)]
pub struct Server {
    pub(crate) http: Http,
    pub(crate) protocol: &'static dyn Protocol,
    pub(crate) memory: Option<Memory>,
}

impl Server {
    /// Finds out what answers at `address`, waiting while it loads. `memory` is that of this machine.
    pub async fn connect(
        address: Address,
        key: Option<ApiKey>,
        memory: Memory,
    ) -> Result<Self, Failure> {
        if address.is_cloud() {
            return Err(Failure::new(
                Class::CloudModel,
                format!("{address} is a hosted service"),
            ));
        }
        let memory = address.is_loopback().then_some(memory);
        let http = Http::new(address, key)?;
        let protocol = once_loaded(async || identify(&http).await).await?;
        Ok(Self {
            http,
            protocol,
            memory,
        })
    }

    pub fn kind(&self) -> Kind {
        self.protocol.kind()
    }

    pub fn address(&self) -> &Address {
        &self.http.address
    }

    pub async fn models(&self) -> Result<Vec<Listing>, Failure> {
        self.protocol.models(&self.http).await
    }

    /// The window that this machine's memory allows `model`: 0 if it does not fit, `None` if that cannot be known.
    pub async fn window_that_fits(&self, model: &Listing) -> Option<usize> {
        self.protocol
            .window_that_fits(&self.http, model, self.memory.filter(|_| !model.is_cloud)?)
            .await
    }

    /// The best installed model for writing code: of those that fit, the largest, and a coder before a generalist.
    pub async fn choose(&self) -> Result<String, Failure> {
        if let Some(loaded) = self.protocol.loaded_model(&self.http).await {
            return Ok(loaded);
        }
        let mut best = None;
        for model in self
            .models()
            .await?
            .into_iter()
            .rev()
            .filter(|model| !model.is_cloud && !model.name.contains("embed"))
        {
            let writes = self.protocol.writes(&self.http, &model.name).await;
            let fits = self
                .window_that_fits(&model)
                .await
                .is_none_or(|window| window >= 2048);
            let is_coder = ["code", "devstral"]
                .iter()
                .any(|word| model.name.to_lowercase().contains(word));
            let merit = model.bytes.unwrap_or(0) * if is_coder { 2 } else { 1 };
            if writes && fits && best.as_ref().is_none_or(|(most, _)| merit >= *most) {
                best = Some((merit, model.name));
            }
        }
        best.map(|(_, name)| name).ok_or_else(|| {
            let advice = self.memory.map(|memory| {
                format!(
                    "; for this machine, `ralph model pull {}`",
                    memory.recommendation().name
                )
            });
            Failure::new(
                Class::UnknownModel,
                format!(
                    "none is installed that fits in memory{}",
                    advice.unwrap_or_default()
                ),
            )
        })
    }
}

async fn identify(http: &Http) -> Result<&'static dyn Protocol, Failure> {
    for protocol in servers::ALL {
        if protocol.recognises(http).await? {
            return Ok(protocol);
        }
    }
    Err(Failure::new(
        Class::Rejected,
        format!("{} answers, but not as a model server", http.address),
    ))
}
