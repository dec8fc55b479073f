//! Ollama's native API. Its OpenAI-style one ignores the window and cuts prompts silently.

use async_trait::async_trait;
use serde_json::{Value, json};

use super::ollama_card::Card;
use super::{Call, Loaded, Protocol, count, items, probe};
use crate::http::{Http, LOADING, Lines};
use crate::message::Dialect;
use crate::stream::{Frame, Stop};
use crate::{Class, Failure, Kind, Listing, Memory, Profile, Server};

/// Ollama drops a model and its cache after five idle minutes. This outlasts the longest checks.
const KEEP_ALIVE: &str = "45m";
const CHAT: &str = "/api/chat";

/// Small models lose the thread in more, and a CPU takes many minutes to read it. `--context` may ask for more.
const LARGEST_CHOSEN_WINDOW: usize = 32_768;
const WINDOW_FOR_UNKNOWN_MEMORY: usize = 8192;
/// For each token, where the card does not tell: MLX models list no heads. A dense 14B model takes this.
const USUAL_CACHE_BYTES: u64 = 160 << 10;

#[derive(Debug)]
pub(super) struct Ollama;

#[async_trait]
impl Protocol for Ollama {
    fn kind(&self) -> Kind {
        Kind::Ollama
    }

    async fn recognises(&self, http: &Http) -> Result<bool, Failure> {
        Ok(probe(http, "/api/version").await?["version"].is_string()
            && probe(http, "/api/tags").await?.get("models").is_some())
    }

    async fn models(&self, http: &Http) -> Result<Vec<Listing>, Failure> {
        let listing = |entry: &Value| {
            let name = entry["name"].as_str()?.to_owned();
            let is_cloud = is_remote(entry) || is_cloud_name(&name);
            Some(Listing {
                name,
                bytes: entry["size"].as_u64(),
                parameters: None,
                is_cloud,
            })
        };
        Ok(items(&http.get("/api/tags").await?["models"])
            .filter_map(listing)
            .collect())
    }

    async fn writes(&self, http: &Http, name: &str) -> bool {
        Card::fetch(http, name)
            .await
            .is_ok_and(|card| card.completes)
    }

    async fn window_that_fits(
        &self,
        http: &Http,
        model: &Listing,
        memory: Memory,
    ) -> Option<usize> {
        let card = Card::fetch(http, &model.name).await.ok()?;
        Some(
            memory
                .window(model.bytes?, card.cache_bytes_per_token?)
                .min(card.trained_window.unwrap_or(usize::MAX)),
        )
    }

    async fn open(
        &self,
        server: &Server,
        name: &str,
        context: Option<usize>,
    ) -> Result<Loaded, Failure> {
        let listed = server
            .models()
            .await?
            .into_iter()
            .find(|model| same_name(&model.name, name));
        let cloud = || {
            Err(Failure::new(
                Class::CloudModel,
                format!("{name} runs on a remote host"),
            ))
        };
        if listed.as_ref().is_some_and(|model| model.is_cloud) {
            return cloud();
        }
        let card = Card::fetch(&server.http, name).await?;
        if card.is_remote {
            return cloud();
        }
        let weights = listed.as_ref().and_then(|model| model.bytes);
        let fitting = server.memory.zip(weights).map(|(memory, weights)| {
            memory.window(
                weights,
                card.cache_bytes_per_token.unwrap_or(USUAL_CACHE_BYTES),
            )
        });
        let trained = card.trained_window.unwrap_or(usize::MAX);
        let requested = context.unwrap_or_else(|| {
            fitting
                .unwrap_or(WINDOW_FOR_UNKNOWN_MEMORY)
                .clamp(4096, LARGEST_CHOSEN_WINDOW)
                .min(trained)
        });
        let mut warnings = Vec::new();
        if let Some(fitting) = fitting.filter(|fitting| *fitting < requested.min(trained)) {
            warnings.push(format!(
                "{name} with a window of {requested} may make this machine swap; its memory has room for {fitting}"
            ));
        }
        let id = listed.map_or_else(|| name.to_owned(), |model| model.name);
        // A window above the trained one is refused anyway, and loading it could exhaust the memory.
        let served_window = if requested > trained {
            trained
        } else {
            load(&server.http, &id, requested).await?
        };
        // The estimate above knows only the usual kinds of cache; the server knows what it really took.
        let running = running(&server.http, &id).await?.unwrap_or_default();
        let taken = running["size"].as_u64();
        if let Some((taken, memory)) = taken
            .zip(server.memory)
            .filter(|(taken, memory)| warnings.is_empty() && !memory.holds(*taken))
        {
            warnings.push(format!("{name} takes {} GB of this machine's {} with this window; a smaller --context would keep it from swapping", taken / 1_000_000_000, memory.bytes >> 30));
        }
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
        Ok(Loaded {
            profile,
            requested_window: requested,
            calls_tools: card.calls_tools,
            thinks_by_level: card.thinks_by_level,
        })
    }

    async fn window(&self, http: &Http, model: &Loaded) -> Result<usize, Failure> {
        match served_window(http, &model.profile.id).await? {
            Some(served) if served == model.profile.served_window => Ok(served),
            _ => load(http, &model.profile.id, model.requested_window).await,
        }
    }

    fn call(&self, model: &Loaded, call: &Call) -> (&'static str, Value) {
        let request = call.request;
        let keeps_defaults = call.keeps_default_sampling(model);
        let think = if model.thinks_by_level {
            json!(call.thinking_level())
        } else {
            json!(keeps_defaults)
        };
        // Code repeats itself by nature, so Ollama's own penalty for that is switched off.
        let mut options = json!({
            "num_ctx": model.requested_window,
            "num_predict": call.cap,
            "seed": call.seed,
            "repeat_penalty": 1.0,
        });
        if !keeps_defaults {
            options["temperature"] = json!(request.temperature);
            options["presence_penalty"] = json!(0.0);
            options["frequency_penalty"] = json!(0.0);
        }
        let mut body = json!({
            "model": model.profile.id,
            "messages": request.messages_on_the_wire(Dialect::Ollama),
            "stream": true,
            "truncate": false,
            "shift": false,
            "think": think,
            "keep_alive": KEEP_ALIVE,
            "options": options,
        });
        if let Some(schema) = &request.schema {
            body["format"] = schema.clone();
        }
        if !request.tools.is_empty() {
            body["tools"] = json!(request.tools);
        }
        (CHAT, body)
    }

    fn frame<'a>(&self, line: &'a Value) -> Frame<'a> {
        let message = &line["message"];
        Frame {
            text: message["content"].as_str().unwrap_or_default(),
            thinking: message["thinking"].as_str().unwrap_or_default(),
            tool_calls: &message["tool_calls"],
            stop: (line["done"] == true).then(|| {
                if line["done_reason"] == "length" {
                    Stop::Length
                } else {
                    Stop::Finished
                }
            }),
            prompt_tokens: count(&line["prompt_eval_count"]),
            output_tokens: count(&line["eval_count"]),
        }
    }

    /// Its guard against repeated tokens ends a reply cleanly, with no last line.
    fn unmarked_end(&self) -> Class {
        Class::Repetition
    }

    fn heartbeat(&self) -> &'static str {
        "/api/version"
    }

    async fn pull(&self, http: &Http, name: &str) -> Result<Lines, Failure> {
        http.open("/api/pull", &json!({ "model": name, "stream": true }), None)
            .await
    }
}

pub(crate) fn is_cloud_name(name: &str) -> bool {
    name.to_lowercase()
        .rsplit_once(':')
        .is_some_and(|(_, tag)| tag == "cloud" || tag.ends_with("-cloud"))
}

pub(super) fn is_remote(model: &Value) -> bool {
    ["remote_host", "remote_model"]
        .iter()
        .any(|field| model[field].as_str().is_some_and(|value| !value.is_empty()))
}

fn same_name(one: &str, other: &str) -> bool {
    one.trim_end_matches(":latest")
        .eq_ignore_ascii_case(other.trim_end_matches(":latest"))
}

async fn running(http: &Http, id: &str) -> Result<Option<Value>, Failure> {
    let running = http.get("/api/ps").await?;
    Ok(items(&running["models"])
        .find(|model| {
            model["name"]
                .as_str()
                .is_some_and(|name| same_name(name, id))
        })
        .cloned())
}

async fn served_window(http: &Http, id: &str) -> Result<Option<usize>, Failure> {
    Ok(running(http, id)
        .await?
        .and_then(|model| count(&model["context_length"])))
}

/// Loads the model with the options that every later request repeats, since a change would reload it.
async fn load(http: &Http, id: &str, window: usize) -> Result<usize, Failure> {
    let body = json!({ "model": id, "messages": [], "stream": false, "shift": false, "truncate": false, "keep_alive": KEEP_ALIVE, "options": { "num_ctx": window } });
    http.call(CHAT, Some(&body), LOADING).await?;
    let unknown = || {
        Failure::new(
            Class::Rejected,
            "it does not say which window it serves; update Ollama",
        )
    };
    served_window(http, id).await?.ok_or_else(unknown)
}
