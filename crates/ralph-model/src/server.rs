//! Which kind of server answers, and which models it has.

use serde_json::Value;

use crate::http::Http;
use crate::{Address, ApiKey, Class, Failure, Memory, ollama};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Ollama,
    LlamaServer,
    LlamaSwap,
    LmStudio,
    Vllm,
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
    pub(crate) kind: Kind,
    pub(crate) memory: Option<Memory>,
}

impl Server {
    /// Finds out what answers at `address`, waiting while it loads. `memory` is that of this machine.
    pub async fn connect(address: Address, key: Option<ApiKey>, memory: Memory) -> Result<Self, Failure> {
        if address.is_cloud() {
            return Err(Failure::new(Class::CloudModel, format!("{address} is a hosted service")));
        }
        let memory = address.is_loopback().then_some(memory);
        let http = Http::new(address, key)?;
        let kind = crate::handshake::once_loaded(async || identify(&http).await).await?;
        Ok(Self { http, kind, memory })
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    pub fn address(&self) -> &Address {
        &self.http.address
    }

    pub async fn models(&self) -> Result<Vec<Listing>, Failure> {
        let (path, list, name) =
            if self.kind == Kind::Ollama { ("/api/tags", "models", "name") } else { ("/v1/models", "data", "id") };
        let listing = |entry: &Value| {
            let name = entry[name].as_str()?.to_owned();
            let is_cloud = ollama::is_remote(entry) || ollama::is_cloud_name(&name);
            let bytes = entry["size"].as_u64().or(entry["meta"]["size"].as_u64());
            Some(Listing { name, bytes, parameters: ollama::count(&entry["meta"]["n_params"]), is_cloud })
        };
        Ok(items(&self.http.get(path).await?[list]).filter_map(listing).collect())
    }

    /// The window that this machine's memory allows `model`: 0 if it does not fit, `None` if that cannot be known.
    pub async fn window_that_fits(&self, model: &Listing) -> Option<usize> {
        let memory = self.memory.filter(|_| self.kind == Kind::Ollama && !model.is_cloud)?;
        let card = ollama::Card::fetch(&self.http, &model.name).await.ok()?;
        Some(memory.window(model.bytes?, card.cache_bytes_per_token?).min(card.trained_window.unwrap_or(usize::MAX)))
    }

    /// The best installed model for writing code: of those that fit, the largest, and a coder before a generalist.
    pub async fn choose(&self) -> Result<String, Failure> {
        let mut best = None;
        for model in
            self.models().await?.into_iter().rev().filter(|model| !model.is_cloud && !model.name.contains("embed"))
        {
            let writes = self.kind != Kind::Ollama
                || ollama::Card::fetch(&self.http, &model.name).await.is_ok_and(|card| card.completes);
            let fits = self.window_that_fits(&model).await.is_none_or(|window| window >= 2048);
            let is_coder = ["code", "devstral"].iter().any(|word| model.name.to_lowercase().contains(word));
            let merit = model.bytes.unwrap_or(0) * if is_coder { 2 } else { 1 };
            if writes && fits && best.as_ref().is_none_or(|(most, _)| merit >= *most) {
                best = Some((merit, model.name));
            }
        }
        best.map(|(_, name)| name).ok_or_else(|| {
            let advice = self
                .memory
                .map(|memory| format!("; for this machine, `ralph model pull {}`", memory.recommendation().name));
            Failure::new(
                Class::UnknownModel,
                format!("none is installed that fits in memory{}", advice.unwrap_or_default()),
            )
        })
    }
}

pub(crate) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

async fn identify(http: &Http) -> Result<Kind, Failure> {
    // LM Studio answers 200 on any path, so each probe looks for a field.
    let probe = async |path| match http.get(path).await {
        Err(failure) if matches!(failure.class, Class::Unreachable | Class::KeyRefused | Class::StillLoading) => {
            Err(failure)
        }
        answer => Ok(answer.unwrap_or_default()),
    };
    if probe("/api/version").await?["version"].is_string() && probe("/api/tags").await?.get("models").is_some() {
        return Ok(Kind::Ollama);
    }
    if probe("/running").await?["running"].is_array() {
        return Ok(Kind::LlamaSwap);
    }
    if probe("/props").await?["default_generation_settings"].is_object() {
        return Ok(Kind::LlamaServer);
    }
    if items(&probe("/api/v1/models").await?["models"]).any(|model| model["loaded_instances"].is_array()) {
        return Ok(Kind::LmStudio);
    }
    match &probe("/v1/models").await?["data"] {
        list if items(list).any(|model| model["max_model_len"].is_u64()) => Ok(Kind::Vllm),
        Value::Array(_) => Ok(Kind::Other),
        _ => Err(Failure::new(Class::Rejected, format!("{} answers, but not as a model server", http.address))),
    }
}
