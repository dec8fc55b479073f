//! The OpenAI-style API, and each server's own way of telling its window.

use serde_json::{Value, json};

use crate::fork::LISTED_TOKENS;
use crate::http::LOADING;
use crate::ollama::count;
use crate::server::items;
use crate::stream::{Frame, Stop};
use crate::{Class, Failure, Kind, Profile, Request, Server};

pub(crate) const CHAT: &str = "/v1/chat/completions";

/// The prefix of llama-server's own routes, where there is one behind this server.
fn llama_routes(kind: Kind, id: &str) -> Option<String> {
    match kind {
        Kind::LlamaServer => Some(String::new()),
        Kind::LlamaSwap => Some(format!("/upstream/{id}")),
        _ => None,
    }
}

pub(crate) async fn profile(server: &Server, name: &str, context: Option<usize>) -> Result<Profile, Failure> {
    let mut warnings = Vec::new();
    let is_named = |id: &str| {
        id == name || id.rsplit('/').next().is_some_and(|file| file == name || file.strip_suffix(".gguf") == Some(name))
    };
    let (id, parameters) = match server.models().await?.into_iter().find(|model| is_named(&model.name)) {
        Some(model) => (model.name, model.parameters),
        None if server.kind == Kind::LlamaSwap => {
            warnings.push(format!("llama-swap does not list {name}; it is taken as an alias"));
            (name.to_owned(), None)
        }
        None => return Err(Failure::new(Class::UnknownModel, name)),
    };
    let (window, props) = served(server, &id).await?;
    let served_window = match (window, context) {
        (Some(window), _) => window,
        (None, Some(context)) => {
            warnings.push(format!("the server does not tell its window, so --context {context} is taken on trust"));
            context
        }
        (None, None) => {
            return Err(Failure::new(Class::Mismatch, "the server does not tell its size, so --context must"));
        }
    };
    if let Some(path) = props["model_path"].as_str().filter(|_| server.kind == Kind::LlamaSwap) {
        warnings.push(format!("llama-swap serves {id} from {path}"));
    }
    let template = props["chat_template"].as_str().unwrap_or_default();
    let thinking_switch = template.contains("enable_thinking");
    let thinks = thinking_switch || template.contains("<think>") || template.contains("<|channel|>");
    let refuses_overflow = props.is_object() || server.kind == Kind::Vllm;
    let slots = count(&props["total_slots"]);
    Ok(Profile { id, parameters, slots, served_window, thinks, thinking_switch, refuses_overflow, warnings })
}

/// The window served now, never the one that the model was trained for; and llama-server's properties.
pub(crate) async fn served(server: &Server, id: &str) -> Result<(Option<usize>, Value), Failure> {
    if let Some(routes) = llama_routes(server.kind, id) {
        match server.http.call(&format!("{routes}/props"), None, LOADING).await {
            Ok(props) => return Ok((count(&props["default_generation_settings"]["n_ctx"]), props)),
            // What llama-swap starts need not be llama-server.
            Err(failure) if failure.class == Class::Rejected => {}
            Err(failure) => return Err(failure),
        }
    }
    if server.kind == Kind::LmStudio {
        let listed = server.http.get("/api/v1/models").await?;
        let loaded = items(&listed["models"]).find_map(|model| {
            items(&model["loaded_instances"]).find(|instance| instance["id"] == id || model["key"] == id)
        });
        let unloaded =
            || Failure::new(Class::Mismatch, format!("{id} is not loaded, so it has none; run `lms load {id}`"));
        return Ok((count(&loaded.ok_or_else(unloaded)?["config"]["context_length"]), Value::Null));
    }
    let listed = server.http.get("/v1/models").await?;
    let find = |id: &str| items(&listed["data"]).find(|model| model["id"] == id);
    let model = find(id).map(|model| model["parent"].as_str().and_then(find).unwrap_or(model));
    Ok((model.and_then(|model| count(&model["max_model_len"]).or(count(&model["meta"]["n_ctx"]))), Value::Null))
}

/// The prompt's exact size with its chat template, where the server can count it.
pub(crate) async fn exact_tokens(server: &Server, id: &str, prompt: &str) -> Option<usize> {
    let messages = json!([{ "role": "user", "content": prompt }]);
    if server.kind == Kind::Vllm {
        return count(
            &server.http.post("/tokenize", &json!({ "model": id, "messages": messages })).await.ok()?["count"],
        );
    }
    let routes = llama_routes(server.kind, id)?;
    let template = json!({ "messages": messages, "chat_template_kwargs": { "enable_thinking": false } });
    let rendered = server.http.post(&format!("{routes}/apply-template"), &template).await.ok()?;
    let content = json!({ "content": rendered["prompt"].as_str()?, "add_special": true });
    server.http.post(&format!("{routes}/tokenize"), &content).await.ok()?["tokens"].as_array().map(Vec::len)
}

pub(crate) fn body(kind: Kind, profile: &Profile, request: &Request, cap: usize, thinking: usize) -> Value {
    let mut body = json!({
        "model": profile.id,
        "messages": [{ "role": "user", "content": request.prompt }],
        "stream": true,
        "stream_options": { "include_usage": true },
        "max_tokens": cap,
        "temperature": request.temperature,
        "top_p": 0.95,
        "seed": request.seed,
        "chat_template_kwargs": { "enable_thinking": false },
    });
    if llama_routes(kind, &profile.id).is_some() {
        body["repeat_penalty"] = json!(1.0);
        // Well under Ralph's own cap, so that the server ends the thought and an answer still follows.
        body["thinking_budget_tokens"] = json!((thinking / 2).max(16));
    }
    if !request.opening.is_empty() {
        body["messages"] =
            json!([{ "role": "user", "content": request.prompt }, { "role": "assistant", "content": request.opening }]);
    }
    if request.wants_forks {
        (body["logprobs"], body["top_logprobs"]) = (json!(true), json!(LISTED_TOKENS));
    }
    if let Some(schema) = &request.schema {
        body["response_format"] =
            json!({ "type": "json_schema", "json_schema": { "name": "reply", "schema": schema } });
    }
    body
}

pub(crate) fn frame(line: &Value) -> Frame<'_> {
    let choice = &line["choices"][0];
    let delta = choice.get("delta").unwrap_or(&choice["message"]);
    Frame {
        text: delta["content"].as_str().unwrap_or_default(),
        thinking: delta["reasoning_content"].as_str().or(delta["reasoning"].as_str()).unwrap_or_default(),
        tool_calls: &delta["tool_calls"],
        probabilities: &choice["logprobs"]["content"],
        stop: choice["finish_reason"]
            .as_str()
            .map(|reason| if reason == "length" { Stop::Length } else { Stop::Finished }),
        prompt_tokens: count(&line["usage"]["prompt_tokens"]),
        output_tokens: count(&line["usage"]["completion_tokens"]),
    }
}
