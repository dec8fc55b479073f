//! What each kind of server says of itself and its models. The models are `coder` and, on Ollama, `planner`.

use std::io;
use std::net::TcpStream;

use serde_json::{Value, json};

use super::http::{self, Message};
use super::{Feature, Flavour, State};

const OLLAMA_MODELS: [&str; 2] = ["coder", "planner"];
const PULL_PROGRESS: &str =
    "{\"status\":\"pulling\",\"total\":10,\"completed\":5}\n{\"status\":\"success\"}\n";

/// Answers a message that asks for no reply of the model.
pub(super) fn respond(
    stream: &mut TcpStream,
    state: &mut State,
    message: &Message,
) -> io::Result<()> {
    let path = message.path.trim_start_matches("/upstream/coder");
    if state.flavour == Flavour::Ollama && path == "/api/pull" {
        return http::respond(stream, 200, PULL_PROGRESS);
    }
    let description = match state.flavour {
        Flavour::Ollama => describe_ollama(state, path, &message.body),
        _ => describe_openai_server(state, path),
    };
    match description {
        Some(description) => http::respond(stream, 200, &description.to_string()),
        None if message.body["model"].is_string() => {
            http::respond(stream, 404, r#"{"error": "model not found"}"#)
        }
        None => http::respond(stream, 404, "404 page not found"),
    }
}

impl State {
    fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }
}

fn describe_ollama(state: &mut State, path: &str, body: &Value) -> Option<Value> {
    Some(match path {
        "/api/version" => json!({ "version": "0.12.0" }),
        "/api/tags" | "/api/ps" if state.has(Feature::NoModel) => json!({ "models": [] }),
        "/api/tags" => json!({ "models": [
            { "name": "coder", "size": 2000 },
            { "name": "planner", "size": 1000 },
            { "name": "big:cloud", "size": 9000 },
        ] }),
        "/api/ps" => json!({ "models": running_models(state) }),
        "/api/show" if OLLAMA_MODELS.contains(&body["model"].as_str()?) => model_card(state),
        // A chat without messages only loads the model.
        "/api/chat" => {
            state.loaded_window = body["options"]["num_ctx"].as_u64()?.try_into().unwrap();
            json!({ "done": true })
        }
        _ => return None,
    })
}

fn running_models(state: &State) -> Value {
    let Some(gpu_window) = state.gpu_window else {
        let models = OLLAMA_MODELS
            .map(|name| json!({ "name": name, "context_length": state.window, "size": 1000 }));
        return json!(models);
    };
    let loaded = state.loaded_window;
    let on_gpu = if loaded > gpu_window { 900 } else { 1000 };
    json!([{ "name": "coder", "context_length": loaded, "size": 1000, "size_vram": on_gpu }])
}

fn model_card(state: &State) -> Value {
    let mut capabilities = vec!["completion"];
    if state.has(Feature::Tools) {
        capabilities.push("tools");
    }
    if state.has(Feature::Thinking) {
        capabilities.push("thinking");
    }
    if state.has(Feature::Vision) {
        capabilities.push("vision");
    }
    let mut card = json!({
        "capabilities": capabilities,
        "model_info": {
            "general.architecture": "a",
            "a.context_length": 131_072,
            "a.block_count": 2,
            "a.embedding_length": 64,
            "a.attention.head_count": 2,
        },
    });
    if state.has(Feature::TinyModel) {
        card["model_info"]["general.parameter_count"] = json!(1_000_000_000);
    }
    if state.has(Feature::OwnSampling) {
        card["parameters"] = json!("stop   \"<end>\"\ntemperature   0.7\nrepeat_penalty   1.05");
    }
    card
}

fn describe_openai_server(state: &mut State, path: &str) -> Option<Value> {
    Some(match (state.flavour, path) {
        (Flavour::LlamaSwap, "/running") => json!({ "running": [] }),
        (Flavour::LlamaServer | Flavour::LlamaSwap, "/props") => json!({
            "default_generation_settings": { "n_ctx": state.window, "params": { "temperature": 0.9 } },
            "chat_template_caps": { "supports_tools": state.has(Feature::Tools) },
            "total_slots": slot_count(state),
        }),
        (Flavour::LlamaServer, "/slots") => json!([{ "speculative": false }]),
        (Flavour::Mlx, "/health") => json!({ "status": "ok" }),
        (Flavour::Mlx, "/v1/models") => {
            json!({ "data": [{ "id": "downloaded/once", "created": 1 }] })
        }
        // Ralph asks for the same completion again, to find out whether the server samples.
        (Flavour::Mlx, "/v1/completions") => {
            if state.has(Feature::OwnSampling) {
                state.samples += 1;
            }
            json!({ "choices": [{ "text": state.samples.to_string() }] })
        }
        (Flavour::LmStudio, "/api/v1/models") => json!({ "models": [{
            "key": "coder",
            "capabilities": { "trained_for_tool_use": state.has(Feature::Tools) },
            "loaded_instances": [{ "id": "coder", "config": { "context_length": state.window } }],
        }] }),
        (Flavour::Vllm, "/v1/models") => {
            json!({ "data": [{ "id": "coder", "max_model_len": state.window }] })
        }
        (_, "/v1/models") => json!({ "data": [{ "id": "coder" }] }),
        _ => return None,
    })
}

fn slot_count(state: &State) -> Option<usize> {
    state.features.iter().find_map(|feature| match feature {
        Feature::OneSlot => Some(1),
        Feature::FourSlots => Some(4),
        _ => None,
    })
}
