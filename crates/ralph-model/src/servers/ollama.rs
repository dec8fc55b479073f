//! Ollama's native API. Its OpenAI-style one ignores the window and cuts prompts silently.

use async_trait::async_trait;
use serde_json::{Value, json};

use super::ollama_card::Card;
use super::ollama_window;
use super::{Call, Loaded, Protocol, count, items, probe};
use crate::http::{Http, LOADING, Lines};
use crate::message::Dialect;
use crate::stream::{Frame, Stop};
use crate::{Class, Failure, Kind, Listing, Memory, Profile, Server, Thinking};

/// Ollama drops a model and its cache after five idle minutes. This outlasts the longest checks.
const KEEP_ALIVE: &str = "45m";
const CHAT: &str = "/api/chat";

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
        let id = listed.map_or_else(|| name.to_owned(), |model| model.name);
        let window = ollama_window::load_best(server, &id, &card, weights, context).await?;
        let profile = Profile {
            id,
            parameters: card.parameters,
            slots: None,
            served_window: window.served,
            window_source: window.source,
            thinking: card.thinking,
            refuses_overflow: true,
            warnings: window.warnings,
        };
        Ok(Loaded {
            profile,
            requested_window: window.requested,
            calls_tools: card.calls_tools,
            thinks_by_level: card.thinks_by_level,
            sampling: card.sampling,
        })
    }

    async fn window(&self, http: &Http, model: &Loaded) -> Result<usize, Failure> {
        match served_window(http, &model.profile.id).await? {
            Some(served) if served == model.profile.served_window => Ok(served),
            _ => Ok(load(http, &model.profile.id, model.requested_window)
                .await?
                .window),
        }
    }

    /// Some versions print a tool in a template's `{{ .Function }}` as Go does, and models then call it in that form.
    async fn advice(&self, http: &Http, model: &Loaded) -> Vec<String> {
        let shown = http
            .post("/api/show", &json!({ "model": model.profile.id }))
            .await
            .unwrap_or_default();
        if !shown["template"]
            .as_str()
            .is_some_and(|template| template.contains("{{ .Function }}"))
        {
            return Vec::new();
        }
        let tool = json!({ "type": "function", "function": { "name": "read", "parameters": { "type": "object" } } });
        let body = json!({
            "model": model.profile.id,
            "messages": [{ "role": "user", "content": "Hello" }],
            "tools": [tool],
            "stream": false,
            "shift": false,
            "keep_alive": KEEP_ALIVE,
            "options": { "num_ctx": model.requested_window, "num_predict": 1 },
            "_debug_render_only": true,
        });
        let answer = http.post(CHAT, &body).await.unwrap_or_default();
        let prompt = answer["_debug_info"]["rendered_template"].as_str();
        let advice = "Ollama garbles the list of tools for this model; in its Modelfile, change `{{ .Function }}` to `{{ json .Function }}`";
        Vec::from_iter(
            prompt
                .is_some_and(|prompt| prompt.contains("<nil>"))
                .then(|| advice.to_owned()),
        )
    }

    fn call(&self, model: &Loaded, call: &Call) -> (&'static str, Value) {
        let request = call.request;
        let think = if model.thinks_by_level {
            json!(call.thinking_level())
        } else {
            json!(call.thinks || model.profile.thinking == Thinking::Always)
        };
        let mut options = json!({
            "num_ctx": model.requested_window,
            "num_predict": call.cap,
            "seed": call.seed,
        });
        call.write_sampling(model, &mut options);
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

/// What a loaded model has and takes. A size is 0 if the server does not tell it.
pub(super) struct Running {
    pub window: usize,
    pub bytes: u64,
    pub bytes_on_gpu: u64,
}

/// Loads the model with the options that every later request repeats, since a change would reload it.
pub(super) async fn load(http: &Http, id: &str, window: usize) -> Result<Running, Failure> {
    let body = json!({ "model": id, "messages": [], "stream": false, "shift": false, "truncate": false, "keep_alive": KEEP_ALIVE, "options": { "num_ctx": window } });
    http.call(CHAT, Some(&body), LOADING).await?;
    let unknown = || {
        Failure::new(
            Class::Rejected,
            "it does not say which window it serves; update Ollama",
        )
    };
    let model = running(http, id).await?.unwrap_or_default();
    Ok(Running {
        window: count(&model["context_length"]).ok_or_else(unknown)?,
        bytes: model["size"].as_u64().unwrap_or(0),
        bytes_on_gpu: model["size_vram"].as_u64().unwrap_or(0),
    })
}
