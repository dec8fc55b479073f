//! `mlx_lm.server`, the server of mlx-lm.
//!
//! It lists every model that was ever downloaded, and loads whichever a request names.

use async_trait::async_trait;
use serde_json::{Value, json};

use crate::http::{Http, LOAD_TIMEOUT};
use crate::json::items;
use crate::protocol::{
    Generation, LoadOptions, LoadedModel, ModelProperties, Protocol, load_listed_model, openai,
};
use crate::sampling::Sampling;
use crate::{Failure, FailureClass, ListedModel, Purpose, ServerKind, Thinking};

/// The server's name for the model that it was started with.
const DEFAULT_MODEL: &str = "default_model";
/// The server has no window, since its cache grows with the prompt. Few current models are
/// trained for less than this.
const ASSUMED_WINDOW: usize = 32_768;
const HEALTH_ROUTE: &str = "/health";

#[derive(Debug)]
pub(super) struct Mlx;

#[async_trait]
impl Protocol for Mlx {
    fn kind(&self) -> ServerKind {
        ServerKind::OpenAiStyle { name: "mlx-lm" }
    }

    /// The server names itself nowhere, but it lists its models with a date and no owner.
    async fn recognises(&self, http: &Http) -> Result<bool, Failure> {
        let list = http.probe(openai::MODELS_ROUTE).await?;
        let has_mlx_entries = items(&list["data"])
            .iter()
            .all(|entry| entry["created"].is_u64() && entry["owned_by"].is_null());
        if !has_mlx_entries {
            return Ok(false);
        }
        let health = http.probe(HEALTH_ROUTE).await?;
        Ok(health["status"] == "ok")
    }

    fn heartbeat_route(&self) -> &'static str {
        HEALTH_ROUTE
    }

    /// The server's own list may lack the model that it was started with.
    async fn list_models(&self, http: &Http) -> Result<Vec<ListedModel>, Failure> {
        let mut models = vec![ListedModel::named(DEFAULT_MODEL)];
        models.extend(openai::list_models(http).await?);
        Ok(models)
    }

    async fn preloaded_model(&self, _http: &Http) -> Option<String> {
        Some(DEFAULT_MODEL.to_owned())
    }

    async fn load(
        &self,
        http: &Http,
        name: &str,
        options: LoadOptions,
    ) -> Result<LoadedModel, Failure> {
        let window = options.context.unwrap_or(ASSUMED_WINDOW);
        // The list is checked before any request, since the server downloads a model that it lacks.
        let mut model = load_listed_model(self, http, name, Some(window)).await?;
        model.profile.window_source = "Ralph, since the server reports none";
        if samples_greedily(http, &model.profile.id).await? {
            model.sampling = Sampling::Ralph;
        }
        Ok(model)
    }

    async fn properties(&self, _http: &Http, _id: &str) -> Result<ModelProperties, Failure> {
        Ok(ModelProperties {
            calls_tools: true,
            thinking: Thinking::Unknown,
            ..ModelProperties::default()
        })
    }

    fn chat_body(&self, model: &LoadedModel, generation: &Generation) -> Value {
        openai::chat_body_without_seed(model, generation)
    }
}

/// The server decodes greedily unless it was started with `--temp`. No route reports that setting, so two samples are
/// compared.
async fn samples_greedily(http: &Http, id: &str) -> Result<bool, Failure> {
    let first = sample_text(http, id).await?;
    let second = sample_text(http, id).await?;
    Ok(first == second)
}

/// A few tokens at the server's default sampling. `None` if no text comes in time.
async fn sample_text(http: &Http, id: &str) -> Result<Option<String>, Failure> {
    let body = json!({ "model": id, "prompt": "Random words:", "max_tokens": 12 });
    let Ok(answer) = tokio::time::timeout(LOAD_TIMEOUT, first_line(http, &body)).await else {
        return Ok(None);
    };
    let line = match answer {
        Ok(line) => line.unwrap_or_default(),
        // This request loads the model, so a rejection means that the server cannot load it.
        Err(failure) if failure.class == FailureClass::Rejected => {
            return Err(Failure::new(FailureClass::UnknownModel, failure.detail));
        }
        Err(failure) => return Err(failure),
    };
    let reply: Value = serde_json::from_str(&line).unwrap_or_default();
    Ok(reply["choices"][0]["text"].as_str().map(str::to_owned))
}

async fn first_line(http: &Http, body: &Value) -> Result<Option<String>, Failure> {
    let mut lines = http
        .post_streaming("/v1/completions", body, Some(Purpose::Message))
        .await?;
    lines.next().await
}
