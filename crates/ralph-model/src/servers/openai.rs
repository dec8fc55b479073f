//! The OpenAI-style API, which every server but Ollama is spoken to in.

use async_trait::async_trait;
use serde_json::{Value, json};

use super::{Call, Loaded, Protocol, Served, count, items, ollama, probe};
use crate::http::Http;
use crate::message::Dialect;
use crate::stream::{Frame, Stop};
use crate::{Class, Failure, Kind, Listing, Profile, Request, Server, Thinking};

/// A server that says no more of itself.
#[derive(Debug)]
pub(super) struct Plain;

#[async_trait]
impl Protocol for Plain {
    fn kind(&self) -> Kind {
        Kind::Other
    }

    async fn recognises(&self, http: &Http) -> Result<bool, Failure> {
        Ok(probe(http, "/v1/models").await?["data"].is_array())
    }

    /// Some such servers do not batch requests that carry a seed. Without one, each sample differs anyway.
    fn call(&self, model: &Loaded, asked: &Call) -> (&'static str, Value) {
        let (route, mut body) = call(model, asked);
        if let Some(fields) = body.as_object_mut() {
            fields.remove("seed");
        }
        (route, body)
    }
}

pub(super) async fn models(http: &Http) -> Result<Vec<Listing>, Failure> {
    let listing = |entry: &Value| {
        let (name, meta) = (entry["id"].as_str()?.to_owned(), &entry["meta"]);
        let is_cloud = ollama::is_cloud_name(&name);
        Some(Listing {
            name,
            bytes: meta["size"].as_u64(),
            parameters: count(&meta["n_params"]),
            is_cloud,
        })
    };
    Ok(items(&http.get("/v1/models").await?["data"])
        .filter_map(listing)
        .collect())
}

pub(super) async fn open(
    server: &Server,
    name: &str,
    context: Option<usize>,
) -> Result<Loaded, Failure> {
    let mut warnings = Vec::new();
    let is_named = |id: &str| {
        id == name
            || id
                .rsplit('/')
                .next()
                .is_some_and(|file| file == name || file.strip_suffix(".gguf") == Some(name))
    };
    let (id, parameters) = match server
        .models()
        .await?
        .into_iter()
        .find(|model| is_named(&model.name))
    {
        Some(model) => (model.name, model.parameters),
        None if server.protocol.has_aliases() => {
            warnings.push(format!(
                "{} does not list {name}; it is taken as an alias",
                server.kind().name()
            ));
            (name.to_owned(), None)
        }
        None => return Err(Failure::new(Class::UnknownModel, name)),
    };
    let Served {
        window,
        slots,
        thinking,
        thinks_by_level,
        sampling,
        refuses_overflow,
        calls_tools,
        warning,
    } = server.protocol.served(&server.http, &id).await?;
    let untold = || {
        Failure::new(
            Class::Mismatch,
            "the server does not tell its size, so --context must",
        )
    };
    let served_window = window.or(context).ok_or_else(untold)?;
    if window.is_none() {
        warnings.push(format!(
            "the server does not tell its window, so {served_window} tokens are taken on trust; --context sets that"
        ));
    }
    warnings.extend(warning);
    let profile = Profile {
        id,
        parameters,
        slots,
        served_window,
        window_source: "the server",
        thinking,
        refuses_overflow,
        warnings,
    };
    Ok(Loaded {
        profile,
        requested_window: served_window,
        calls_tools,
        thinks_by_level,
        sampling,
    })
}

pub(super) async fn served(http: &Http, id: &str) -> Result<Served, Failure> {
    let listed = http.get("/v1/models").await?;
    let find = |id: &str| items(&listed["data"]).find(|model| model["id"] == id);
    let model = find(id).map(|model| model["parent"].as_str().and_then(find).unwrap_or(model));
    let window =
        model.and_then(|model| count(&model["max_model_len"]).or(count(&model["meta"]["n_ctx"])));
    // This API does not say whether a model takes tools. The first request that offers them finds out.
    Ok(Served {
        window,
        calls_tools: true,
        thinking: Thinking::Unknown,
        ..Served::default()
    })
}

/// The part of a request that its chat template renders.
pub(super) fn prompt(id: &str, request: &Request, thinks: bool) -> Value {
    let mut body = json!({
        "model": id,
        "messages": request.messages_on_the_wire(Dialect::OpenAi),
        // Without the second, some templates drop the thinking of earlier turns.
        "chat_template_kwargs": { "enable_thinking": thinks, "preserve_thinking": true },
    });
    if !request.tools.is_empty() {
        body["tools"] = json!(request.tools);
    }
    body
}

pub(super) fn call(model: &Loaded, call: &Call) -> (&'static str, Value) {
    let request = call.request;
    let mut body = prompt(&model.profile.id, request, call.thinks);
    body["stream"] = json!(true);
    body["stream_options"] = json!({ "include_usage": true });
    body["max_tokens"] = json!(call.cap);
    body["seed"] = json!(call.seed);
    call.write_sampling(model, &mut body);
    if model.thinks_by_level {
        body["reasoning_effort"] = json!(call.thinking_level());
        body["chat_template_kwargs"]["reasoning_effort"] = json!(call.thinking_level());
    }
    if let Some(schema) = &request.schema {
        body["response_format"] =
            json!({ "type": "json_schema", "json_schema": { "name": "reply", "schema": schema } });
    }
    ("/v1/chat/completions", body)
}

pub(super) fn frame(line: &Value) -> Frame<'_> {
    let choice = &line["choices"][0];
    let delta = choice.get("delta").unwrap_or(&choice["message"]);
    Frame {
        text: delta["content"].as_str().unwrap_or_default(),
        thinking: delta["reasoning_content"]
            .as_str()
            .or(delta["reasoning"].as_str())
            .unwrap_or_default(),
        tool_calls: &delta["tool_calls"],
        stop: choice["finish_reason"].as_str().map(|reason| {
            if reason == "length" {
                Stop::Length
            } else {
                Stop::Finished
            }
        }),
        prompt_tokens: count(&line["usage"]["prompt_tokens"]),
        output_tokens: count(&line["usage"]["completion_tokens"]),
    }
}
