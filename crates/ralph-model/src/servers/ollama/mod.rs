//! Ollama, through its native API.
//!
//! Ollama's OpenAI-style API is not used, because it ignores the window and cuts prompts silently.

mod cache_size;
mod card;
mod running;
mod window;

use async_trait::async_trait;
use serde_json::{Value, json};

use crate::frame::{Frame, StopReason};
use crate::http::{Http, Lines};
use crate::json::{items, positive, text};
use crate::listing::is_cloud_name;
use crate::message::Dialect;
use crate::protocol::{Generation, LoadOptions, LoadedModel, Protocol};
use crate::{Failure, FailureClass, ListedModel, Memory, Profile, ServerKind, Thinking};
use card::ModelCard;
use window::WindowSearch;

const CHAT_ROUTE: &str = "/api/chat";
const SHOW_ROUTE: &str = "/api/show";
const TAGS_ROUTE: &str = "/api/tags";
const VERSION_ROUTE: &str = "/api/version";

/// By default, Ollama drops a model and its cache after five idle minutes. This time outlasts the
/// longest checks.
const KEEP_ALIVE: &str = "45m";

#[derive(Debug)]
pub(super) struct Ollama;

#[async_trait]
impl Protocol for Ollama {
    fn kind(&self) -> ServerKind {
        ServerKind::Ollama
    }

    async fn recognises(&self, http: &Http) -> Result<bool, Failure> {
        let version = http.probe(VERSION_ROUTE).await?;
        if !version["version"].is_string() {
            return Ok(false);
        }
        let tags = http.probe(TAGS_ROUTE).await?;
        Ok(tags.get("models").is_some())
    }

    fn heartbeat_route(&self) -> &'static str {
        VERSION_ROUTE
    }

    async fn list_models(&self, http: &Http) -> Result<Vec<ListedModel>, Failure> {
        let tags = http.get(TAGS_ROUTE).await?;
        let entries = items(&tags["models"]);
        Ok(entries.iter().filter_map(parse_listing).collect())
    }

    async fn generates_text(&self, http: &Http, name: &str) -> bool {
        let card = ModelCard::fetch(http, name).await;
        card.is_ok_and(|card| card.generates_text)
    }

    async fn window_that_fits(
        &self,
        http: &Http,
        model: &ListedModel,
        memory: Memory,
    ) -> Option<usize> {
        let card = ModelCard::fetch(http, &model.name).await.ok()?;
        let window = memory.largest_window(model.bytes?, card.cache_bytes_per_token?);
        Some(window.min(card.trained_window.unwrap_or(usize::MAX)))
    }

    async fn start_pull(&self, http: &Http, name: &str) -> Result<Lines, Failure> {
        let body = json!({ "model": name, "stream": true });
        http.post_streaming("/api/pull", &body, None).await
    }

    async fn load(
        &self,
        http: &Http,
        name: &str,
        options: LoadOptions,
    ) -> Result<LoadedModel, Failure> {
        let models = self.list_models(http).await?;
        let listed = models.iter().find(|model| is_same_name(&model.name, name));
        if listed.is_some_and(|model| model.is_cloud) {
            return Err(remote_model_failure(name));
        }
        let card = ModelCard::fetch(http, name).await?;
        if card.is_remote {
            return Err(remote_model_failure(name));
        }

        let id = listed.map_or(name, |model| &model.name);
        let weight_bytes = listed.and_then(|model| model.bytes);
        let search = WindowSearch::new(http, id, &card, weight_bytes, options.memory);
        let window = search.load(options.context).await?;
        Ok(LoadedModel {
            profile: Profile {
                id: id.to_owned(),
                parameters: card.parameters,
                slots: None,
                served_window: window.served,
                window_source: window.source,
                thinking: card.thinking,
                refuses_overflow: true,
                warnings: window.warnings,
            },
            requested_window: window.requested,
            calls_tools: card.calls_tools,
            sees_pictures: card.sees_pictures,
            thinks_by_level: card.thinks_by_level,
            sampling: card.sampling,
        })
    }

    /// Loads the model again if Ollama has dropped it, or holds it with another window.
    async fn current_window(&self, http: &Http, model: &LoadedModel) -> Result<usize, Failure> {
        let id = &model.profile.id;
        let running = match running::find(http, id).await? {
            Some(running) if running.window == model.profile.served_window => running,
            _ => running::load(http, id, model.requested_window).await?,
        };
        Ok(running.window)
    }

    async fn advice(&self, http: &Http, model: &LoadedModel) -> Vec<String> {
        if !garbles_tools(http, model).await {
            return Vec::new();
        }
        let advice = "Ollama garbles the list of tools for this model; in its Modelfile, \
                      change `{{ .Function }}` to `{{ json .Function }}`";
        vec![advice.to_owned()]
    }

    fn chat_route(&self) -> &'static str {
        CHAT_ROUTE
    }

    fn chat_body(&self, model: &LoadedModel, generation: &Generation) -> Value {
        let request = generation.request;
        let think = if model.thinks_by_level {
            json!(generation.thinking_level())
        } else {
            json!(generation.enable_thinking || model.profile.thinking == Thinking::Always)
        };
        let mut options = json!({
            "num_ctx": model.requested_window,
            "num_predict": generation.output_cap,
            "seed": generation.seed,
        });
        generation.write_sampling(model, &mut options);
        let mut body = json!({
            "model": model.profile.id,
            "messages": request.messages_to_json(Dialect::Ollama),
            "stream": true,
            // Refuse a prompt that is too long, instead of dropping messages from it.
            "truncate": false,
            // Stop at the end of the window, instead of forgetting the start of the prompt.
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
        body
    }

    fn parse_frame<'a>(&self, line: &'a Value) -> Frame<'a> {
        let message = &line["message"];
        let stop_reason = if line["done"] == true {
            Some(StopReason::from_name(text(&line["done_reason"])))
        } else {
            None
        };
        Frame {
            text: text(&message["content"]),
            thinking: text(&message["thinking"]),
            tool_calls: items(&message["tool_calls"]),
            stop_reason,
            prompt_tokens: positive(&line["prompt_eval_count"]),
            output_tokens: positive(&line["eval_count"]),
        }
    }

    /// When a model repeats one token, Ollama closes the stream with no error and no last line.
    fn class_of_unfinished_reply(&self) -> FailureClass {
        FailureClass::Repetition
    }
}

fn parse_listing(entry: &Value) -> Option<ListedModel> {
    let name = entry["name"].as_str()?;
    Some(ListedModel {
        name: name.to_owned(),
        bytes: entry["size"].as_u64(),
        parameters: None,
        is_cloud: is_remote(entry) || is_cloud_name(name),
    })
}

/// Whether Ollama forwards this model's prompts to another host. Such a model can have any name.
fn is_remote(model: &Value) -> bool {
    !text(&model["remote_host"]).is_empty() || !text(&model["remote_model"]).is_empty()
}

fn remote_model_failure(name: &str) -> Failure {
    Failure::new(
        FailureClass::CloudModel,
        format!("{name} runs on a remote host"),
    )
}

/// Ollama ignores case, and lists a model without a tag as `name:latest`.
fn is_same_name(one: &str, other: &str) -> bool {
    let one = one.trim_end_matches(":latest");
    let other = other.trim_end_matches(":latest");
    one.eq_ignore_ascii_case(other)
}

/// Some versions of Ollama print a template's `{{ .Function }}` as a Go value instead of JSON.
/// Models then write their calls in that form too.
async fn garbles_tools(http: &Http, model: &LoadedModel) -> bool {
    let body = json!({ "model": model.profile.id });
    let shown = http.post(SHOW_ROUTE, &body).await.unwrap_or_default();
    if !text(&shown["template"]).contains("{{ .Function }}") {
        return false;
    }

    let tool = json!({
        "type": "function",
        "function": { "name": "read", "parameters": { "type": "object" } },
    });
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
    let answer = http.post(CHAT_ROUTE, &body).await.unwrap_or_default();
    // Go prints an empty field as `<nil>`.
    text(&answer["_debug_info"]["rendered_template"]).contains("<nil>")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Message, Request};

    #[test]
    fn a_cloud_model_is_known_by_its_name_or_by_its_host() {
        let table = [
            (json!({ "name": "coder:7b" }), false),
            (json!({ "name": "coder:7b", "remote_host": "" }), false),
            (json!({ "name": "coder:7b", "remote_host": "box" }), true),
            (json!({ "name": "coder:7b", "remote_model": "big" }), true),
            (json!({ "name": "coder:cloud" }), true),
        ];
        for (entry, expected) in table {
            assert_eq!(parse_listing(&entry).unwrap().is_cloud, expected, "{entry}");
        }
    }

    #[test]
    fn names_match_without_case_or_the_default_tag() {
        for (name, expected) in [("coder", true), ("Coder:latest", true), ("coder:7b", false)] {
            assert_eq!(is_same_name("coder:latest", name), expected, "{name}");
        }
    }

    #[test]
    fn a_request_names_the_window_and_forbids_cutting() {
        let request = Request {
            messages: vec![Message::User("Hello".to_owned())],
            ..Request::default()
        };
        let model = LoadedModel::example(Thinking::Never);
        let expected = json!({
            "model": "coder",
            "messages": [{ "role": "user", "content": "Hello" }],
            "stream": true,
            "truncate": false,
            "shift": false,
            "think": false,
            "keep_alive": "45m",
            "options": { "num_ctx": 8192, "num_predict": 100, "seed": 7 },
        });
        let body = Ollama.chat_body(&model, &Generation::example(&request));
        assert_eq!(body, expected);
    }

    #[test]
    fn thinking_is_turned_off_as_far_as_the_model_allows() {
        let by_level = LoadedModel {
            thinks_by_level: true,
            ..LoadedModel::example(Thinking::Always)
        };
        let table = [
            (LoadedModel::example(Thinking::OnRequest), json!(false)),
            (LoadedModel::example(Thinking::Always), json!(true)),
            (by_level, json!("low")),
        ];
        let request = Request::default();
        for (model, expected) in table {
            let body = Ollama.chat_body(&model, &Generation::example(&request));
            assert_eq!(body["think"], expected);
        }
    }

    #[test]
    fn only_the_line_that_is_done_has_a_stop_reason() {
        let table = [
            (json!({ "done": false }), None),
            (json!({ "done": true }), Some(StopReason::Finished)),
            (
                json!({ "done": true, "done_reason": "length" }),
                Some(StopReason::Length),
            ),
        ];
        for (line, expected) in table {
            assert_eq!(Ollama.parse_frame(&line).stop_reason, expected, "{line}");
        }
    }
}
