//! `mlx_lm.server`. It lists every model that was ever downloaded, and loads whichever a request names.

use async_trait::async_trait;
use serde_json::{Value, json};

use super::{Call, Loaded, Protocol, Served, items, openai, probe};
use crate::http::{Http, LOADING};
use crate::sampling::Sampling;
use crate::{Class, Failure, Kind, Listing, Purpose, Server, Thinking};

/// Its name for the model that it was started with.
const OWN_MODEL: &str = "default_model";
/// It has no window of its own: its cache grows with the prompt. Few current models are trained for less than this.
const USUAL_WINDOW: usize = 32_768;
const HEALTH: &str = "/health";

#[derive(Debug)]
pub(super) struct Mlx;

#[async_trait]
impl Protocol for Mlx {
    fn kind(&self) -> Kind {
        Kind::Mlx
    }

    async fn recognises(&self, http: &Http) -> Result<bool, Failure> {
        let listed = probe(http, "/v1/models").await?;
        let is_its_entry = |model: &Value| model["created"].is_u64() && model["owned_by"].is_null();
        Ok(
            items(&listed["data"]).all(is_its_entry)
                && probe(http, HEALTH).await?["status"] == "ok",
        )
    }

    /// Its list may lack the model that it was started with.
    async fn models(&self, http: &Http) -> Result<Vec<Listing>, Failure> {
        let mut models = vec![Listing {
            name: OWN_MODEL.to_owned(),
            bytes: None,
            parameters: None,
            is_cloud: false,
        }];
        models.extend(openai::models(http).await?);
        Ok(models)
    }

    async fn loaded_model(&self, _http: &Http) -> Option<String> {
        Some(OWN_MODEL.to_owned())
    }

    async fn open(
        &self,
        server: &Server,
        name: &str,
        context: Option<usize>,
    ) -> Result<Loaded, Failure> {
        let window = Some(context.unwrap_or(USUAL_WINDOW));
        // It would download a model that it does not list.
        let mut model = openai::open(server, name, window).await?;
        model.profile.window_source = "Ralph, since the server tells none";
        let id = &model.profile.id;
        if random_text(&server.http, id).await? == random_text(&server.http, id).await? {
            model.sampling = Sampling::Open;
        }
        Ok(model)
    }

    async fn served(&self, _http: &Http, _id: &str) -> Result<Served, Failure> {
        Ok(Served {
            calls_tools: true,
            thinking: Thinking::Unknown,
            ..Served::default()
        })
    }

    fn call(&self, model: &Loaded, call: &Call) -> (&'static str, Value) {
        openai::Plain.call(model, call)
    }

    fn heartbeat(&self) -> &'static str {
        HEALTH
    }
}

/// Unless it was started with `--temp`, this is the same each time. No route tells that setting.
async fn random_text(http: &Http, id: &str) -> Result<Value, Failure> {
    let body = json!({ "model": id, "prompt": "Random words:", "max_tokens": 12 });
    let answer = async {
        let mut lines = http
            .open("/v1/completions", &body, Some(Purpose::Message))
            .await?;
        lines.next().await
    };
    let line = tokio::time::timeout(LOADING, answer)
        .await
        .unwrap_or(Ok(None))
        .map_err(|failure| match failure.class {
            Class::Rejected | Class::UnknownModel => {
                Failure::new(Class::UnknownModel, failure.detail)
            }
            _ => failure,
        })?;
    let reply: Value = serde_json::from_str(&line.unwrap_or_default()).unwrap_or_default();
    Ok(reply["choices"][0]["text"].clone())
}
