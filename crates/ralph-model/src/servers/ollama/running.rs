//! Loads a model in Ollama, and reads from `/api/ps` its actual context window and memory use.

use serde_json::json;

use super::{CHAT_ROUTE, KEEP_ALIVE, is_same_name};
use crate::http::{Http, LOAD_TIMEOUT};
use crate::json::{items, positive, text};
use crate::{Failure, FailureClass};

/// A model that Ollama holds in memory. A size is 0 if Ollama does not report it.
pub(super) struct RunningModel {
    /// The served window. It may be smaller than the one that was requested.
    pub window: usize,
    /// The size of the weights, the cache and the buffers together.
    pub bytes: u64,
    pub bytes_on_gpu: u64,
}

impl RunningModel {
    /// Whether there is a GPU, and only a part of the model fits on it.
    pub(super) fn is_partly_on_gpu(&self) -> bool {
        self.bytes_on_gpu > 0 && self.bytes_on_gpu < self.bytes
    }
}

/// `None` if the model is not loaded, or if Ollama is too old to report its window.
pub(super) async fn find(http: &Http, id: &str) -> Result<Option<RunningModel>, Failure> {
    let running = http.get("/api/ps").await?;
    let entry = items(&running["models"])
        .iter()
        .find(|entry| is_same_name(text(&entry["name"]), id));
    let Some(entry) = entry else {
        return Ok(None);
    };
    let Some(window) = positive(&entry["context_length"]) else {
        return Ok(None);
    };
    Ok(Some(RunningModel {
        window,
        bytes: entry["size"].as_u64().unwrap_or(0),
        bytes_on_gpu: entry["size_vram"].as_u64().unwrap_or(0),
    }))
}

/// Loads a model, by a request with no messages.
pub(super) async fn load(http: &Http, id: &str, window: usize) -> Result<RunningModel, Failure> {
    // Every later request repeats these options, since a change would reload the model.
    let body = json!({
        "model": id,
        "messages": [],
        "stream": false,
        "shift": false,
        "truncate": false,
        "keep_alive": KEEP_ALIVE,
        "options": { "num_ctx": window },
    });
    http.fetch_json(CHAT_ROUTE, Some(&body), LOAD_TIMEOUT)
        .await?;
    find(http, id).await?.ok_or_else(|| {
        Failure::new(
            FailureClass::Rejected,
            "it does not say which window it serves; update Ollama",
        )
    })
}
