//! The OpenAI-style API, which Ralph uses with every server but Ollama.

use serde_json::{Value, json};

use super::{Generation, LoadedModel, ModelProperties};
use crate::frame::{Frame, StopReason};
use crate::http::Http;
use crate::json::{items, positive, text};
use crate::message::Dialect;
use crate::{Failure, ListedModel, Request, Thinking};

pub(crate) const MODELS_ROUTE: &str = "/v1/models";
pub(crate) const CHAT_ROUTE: &str = "/v1/chat/completions";

pub(crate) async fn list_models(http: &Http) -> Result<Vec<ListedModel>, Failure> {
    let list = http.get(MODELS_ROUTE).await?;
    let entries = items(&list["data"]);
    Ok(entries.iter().filter_map(parse_listing).collect())
}

fn parse_listing(entry: &Value) -> Option<ListedModel> {
    let name = entry["id"].as_str()?;
    Some(ListedModel {
        bytes: entry["meta"]["size"].as_u64(),
        parameters: positive(&entry["meta"]["n_params"]),
        ..ListedModel::named(name)
    })
}

pub(crate) async fn properties(http: &Http, id: &str) -> Result<ModelProperties, Failure> {
    let list = http.get(MODELS_ROUTE).await?;
    Ok(ModelProperties {
        window: find_window(items(&list["data"]), id),
        // This API does not report support for tools. The first request with tools finds out.
        calls_tools: true,
        thinking: Thinking::Unknown,
        ..ModelProperties::default()
    })
}

/// The API has no field for the window, but vLLM and llama-server each add one.
fn find_window(entries: &[Value], id: &str) -> Option<usize> {
    let mut entry = find_entry(entries, id)?;
    // A LoRA adapter has the window of its parent.
    if let Some(parent) = entry["parent"].as_str() {
        entry = find_entry(entries, parent).unwrap_or(entry);
    }
    positive(&entry["max_model_len"]).or(positive(&entry["meta"]["n_ctx"]))
}

fn find_entry<'a>(entries: &'a [Value], id: &str) -> Option<&'a Value> {
    entries.iter().find(|entry| entry["id"] == id)
}

/// The part of a request that the chat template renders, with thinking turned off.
pub(crate) fn prompt_body(id: &str, request: &Request) -> Value {
    let mut body = json!({
        "model": id,
        "messages": request.messages_to_json(Dialect::OpenAi),
        "chat_template_kwargs": {
            "enable_thinking": false,
            // Without this, some templates drop the thinking of earlier turns.
            "preserve_thinking": true,
        },
    });
    if !request.tools.is_empty() {
        body["tools"] = json!(request.tools);
    }
    body
}

pub(crate) fn chat_body(model: &LoadedModel, generation: &Generation) -> Value {
    let request = generation.request;
    let mut body = prompt_body(&model.profile.id, request);
    body["chat_template_kwargs"]["enable_thinking"] = json!(generation.enable_thinking);
    body["stream"] = json!(true);
    body["stream_options"] = json!({ "include_usage": true });
    body["max_tokens"] = json!(generation.output_cap);
    body["seed"] = json!(generation.seed);
    generation.write_sampling(model, &mut body);
    if model.thinks_by_level {
        let level = generation.thinking_level();
        body["reasoning_effort"] = json!(level);
        body["chat_template_kwargs"]["reasoning_effort"] = json!(level);
    }
    if let Some(schema) = &request.schema {
        body["response_format"] = json!({
            "type": "json_schema",
            "json_schema": { "name": "reply", "schema": schema },
        });
    }
    body
}

/// Some servers do not batch requests that carry a seed. Omitting it is safe, since unseeded tries differ anyway.
pub(crate) fn chat_body_without_seed(model: &LoadedModel, generation: &Generation) -> Value {
    let mut body = chat_body(model, generation);
    if let Some(fields) = body.as_object_mut() {
        fields.remove("seed");
    }
    body
}

pub(crate) fn parse_frame(line: &Value) -> Frame<'_> {
    let choice = &line["choices"][0];
    // A server that does not stream sends a whole `message` in place of a `delta`.
    let delta = choice.get("delta").unwrap_or(&choice["message"]);
    let thinking = delta["reasoning_content"].as_str();
    Frame {
        text: text(&delta["content"]),
        thinking: thinking.unwrap_or(text(&delta["reasoning"])),
        tool_calls: items(&delta["tool_calls"]),
        stop_reason: choice["finish_reason"].as_str().map(StopReason::from_name),
        prompt_tokens: positive(&line["usage"]["prompt_tokens"]),
        output_tokens: positive(&line["usage"]["completion_tokens"]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Message;

    #[test]
    fn the_window_is_found_in_each_servers_field() {
        let entries = [
            json!({ "id": "vllm", "max_model_len": 4096 }),
            json!({ "id": "lora", "parent": "vllm" }),
            json!({ "id": "llama", "meta": { "n_ctx": 2048, "n_ctx_train": 8192 } }),
            json!({ "id": "silent" }),
        ];
        let table = [
            ("vllm", Some(4096)),
            ("lora", Some(4096)),
            ("llama", Some(2048)),
            ("silent", None),
            ("unlisted", None),
        ];
        for (id, expected) in table {
            assert_eq!(find_window(&entries, id), expected, "{id}");
        }
    }

    #[test]
    fn a_request_carries_its_limits_and_a_nested_schema() {
        let request = Request {
            messages: vec![Message::User("Hello".to_owned())],
            schema: Some(json!({ "type": "object" })),
            ..Request::default()
        };
        let model = LoadedModel::example(Thinking::OnRequest);
        let generation = Generation {
            enable_thinking: true,
            ..Generation::example(&request)
        };
        let expected = json!({
            "model": "coder",
            "messages": [{ "role": "user", "content": "Hello" }],
            "chat_template_kwargs": { "enable_thinking": true, "preserve_thinking": true },
            "stream": true,
            "stream_options": { "include_usage": true },
            "max_tokens": 100,
            "seed": 7,
            "response_format": {
                "type": "json_schema",
                "json_schema": { "name": "reply", "schema": { "type": "object" } },
            },
        });
        assert_eq!(chat_body(&model, &generation), expected);
        assert_eq!(
            chat_body_without_seed(&model, &generation).get("seed"),
            None
        );
    }

    #[test]
    fn each_form_of_line_becomes_a_frame() {
        let table = [
            (
                json!({ "choices": [{ "delta": { "content": null } }] }),
                Frame::default(),
            ),
            (
                json!({ "choices": [{ "delta": { "reasoning": "hm" } }] }),
                Frame {
                    thinking: "hm",
                    ..Frame::default()
                },
            ),
            (
                json!({ "choices": [{ "message": { "content": "a" }, "finish_reason": "length" }] }),
                Frame {
                    text: "a",
                    stop_reason: Some(StopReason::Length),
                    ..Frame::default()
                },
            ),
            (
                json!({ "choices": [], "usage": { "prompt_tokens": 9, "completion_tokens": 2 } }),
                Frame {
                    prompt_tokens: Some(9),
                    output_tokens: Some(2),
                    ..Frame::default()
                },
            ),
        ];
        for (line, expected) in table {
            assert_eq!(parse_frame(&line), expected, "{line}");
        }
    }
}
