//! LM Studio.

use async_trait::async_trait;
use serde_json::{Value, json};

use super::{Call, Loaded, Protocol, Served, count, items, openai, probe};
use crate::http::Http;
use crate::{Class, Failure, Kind, Thinking};

const MODELS: &str = "/api/v1/models";

#[derive(Debug)]
pub(super) struct LmStudio;

#[async_trait]
impl Protocol for LmStudio {
    fn kind(&self) -> Kind {
        Kind::LmStudio
    }

    async fn recognises(&self, http: &Http) -> Result<bool, Failure> {
        Ok(items(&probe(http, MODELS).await?["models"])
            .any(|model| model["loaded_instances"].is_array()))
    }

    async fn loaded_model(&self, http: &Http) -> Option<String> {
        let listed = http.get(MODELS).await.ok()?;
        items(&listed["models"])
            .filter(|model| model["type"] != "embedding")
            .find_map(|model| model["loaded_instances"][0]["id"].as_str())
            .map(str::to_owned)
    }

    async fn served(&self, http: &Http, id: &str) -> Result<Served, Failure> {
        let listed = http.get(MODELS).await?;
        let loaded = items(&listed["models"]).find_map(|model| {
            let instance = items(&model["loaded_instances"])
                .find(|instance| instance["id"] == id || model["key"] == id)?;
            Some((&model["capabilities"], instance))
        });
        let unloaded = || {
            Failure::new(
                Class::Mismatch,
                format!("{id} is not loaded, so it has none; run `lms load {id}`"),
            )
        };
        let (can, instance) = loaded.ok_or_else(unloaded)?;
        Ok(Served {
            window: count(&instance["config"]["context_length"]),
            thinking: Thinking::of(
                can["reasoning"].is_object(),
                items(&can["reasoning"]["allowed_options"]).any(|option| option == "off"),
            ),
            calls_tools: can["trained_for_tool_use"] == true,
            ..Served::default()
        })
    }

    /// It ignores `chat_template_kwargs`.
    fn call(&self, model: &Loaded, call: &Call) -> (&'static str, Value) {
        let (route, mut body) = openai::call(model, call);
        if model.profile.thinking.is_possible() {
            let is_off = !call.thinks && model.profile.thinking == Thinking::OnRequest;
            body["reasoning_effort"] = json!(if is_off {
                "none"
            } else {
                call.thinking_level()
            });
        }
        (route, body)
    }
}
