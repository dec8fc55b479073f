//! LM Studio. Its own list of models reports what is loaded, and with which window.

use async_trait::async_trait;
use serde_json::{Value, json};

use crate::http::Http;
use crate::json::{items, positive};
use crate::protocol::{Generation, LoadedModel, ModelProperties, Protocol, openai};
use crate::{Failure, FailureClass, ServerKind, Thinking};

const MODELS_ROUTE: &str = "/api/v1/models";

#[derive(Debug)]
pub(super) struct LmStudio;

#[async_trait]
impl Protocol for LmStudio {
    fn kind(&self) -> ServerKind {
        ServerKind::OpenAiStyle { name: "LM Studio" }
    }

    async fn recognises(&self, http: &Http) -> Result<bool, Failure> {
        let list = http.probe(MODELS_ROUTE).await?;
        Ok(items(&list["models"])
            .iter()
            .any(|model| model["loaded_instances"].is_array()))
    }

    async fn preloaded_model(&self, http: &Http) -> Option<String> {
        let list = http.get(MODELS_ROUTE).await.ok()?;
        let id = items(&list["models"])
            .iter()
            .filter(|model| model["type"] != "embedding")
            .find_map(|model| model["loaded_instances"][0]["id"].as_str())?;
        Some(id.to_owned())
    }

    async fn properties(&self, http: &Http, id: &str) -> Result<ModelProperties, Failure> {
        let list = http.get(MODELS_ROUTE).await?;
        find_properties(items(&list["models"]), id).ok_or_else(|| {
            let detail = format!("{id} is not loaded; run `lms load {id}`");
            Failure::new(FailureClass::Mismatch, detail)
        })
    }

    /// LM Studio ignores `chat_template_kwargs`, and takes `reasoning_effort` instead.
    fn chat_body(&self, model: &LoadedModel, generation: &Generation) -> Value {
        let mut body = openai::chat_body(model, generation);
        let effort = match model.profile.thinking {
            Thinking::Never => return body,
            Thinking::OnRequest if !generation.enable_thinking => "none",
            _ => generation.thinking_level(),
        };
        body["reasoning_effort"] = json!(effort);
        body
    }
}

/// `id` may name a model or one loaded instance of it. `None` if no such instance is loaded.
fn find_properties(models: &[Value], id: &str) -> Option<ModelProperties> {
    for model in models {
        for instance in items(&model["loaded_instances"]) {
            if instance["id"] == id || model["key"] == id {
                let capabilities = &model["capabilities"];
                return Some(ModelProperties {
                    window: positive(&instance["config"]["context_length"]),
                    thinking: parse_thinking(&capabilities["reasoning"]),
                    calls_tools: capabilities["trained_for_tool_use"] == true,
                    sees_pictures: capabilities["vision"] == true,
                    ..ModelProperties::default()
                });
            }
        }
    }
    None
}

fn parse_thinking(reasoning: &Value) -> Thinking {
    if !reasoning.is_object() {
        Thinking::Never
    } else if items(&reasoning["allowed_options"]).contains(&json!("off")) {
        Thinking::OnRequest
    } else {
        Thinking::Always
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Request;

    #[test]
    fn the_window_is_that_of_the_loaded_instance() {
        let instance = json!({ "id": "coder:2", "config": { "context_length": 4096 } });
        let models = [
            json!({ "key": "idle", "max_context_length": 262_144, "loaded_instances": [] }),
            json!({ "key": "coder", "max_context_length": 262_144, "loaded_instances": [instance] }),
        ];
        let table = [
            ("coder", Some(4096)),
            ("coder:2", Some(4096)),
            ("idle", None),
        ];
        for (id, expected) in table {
            let window = find_properties(&models, id).and_then(|properties| properties.window);
            assert_eq!(window, expected, "{id}");
        }
    }

    #[test]
    fn thinking_has_a_switch_only_if_off_is_allowed() {
        let table = [
            (json!(null), Thinking::Never),
            (json!({ "allowed_options": ["low"] }), Thinking::Always),
            (json!({ "allowed_options": ["off"] }), Thinking::OnRequest),
        ];
        for (reasoning, expected) in table {
            assert_eq!(parse_thinking(&reasoning), expected, "{reasoning}");
        }
    }

    #[test]
    fn thinking_is_switched_by_the_reasoning_effort() {
        let table = [
            (Thinking::Never, true, None),
            (Thinking::OnRequest, true, Some("medium")),
            (Thinking::OnRequest, false, Some("none")),
            (Thinking::Always, false, Some("low")),
        ];
        let request = Request::default();
        for (thinking, enable_thinking, expected) in table {
            let generation = Generation {
                enable_thinking,
                ..Generation::example(&request)
            };
            let body = LmStudio.chat_body(&LoadedModel::example(thinking), &generation);
            assert_eq!(body["reasoning_effort"].as_str(), expected, "{thinking:?}");
        }
    }
}
