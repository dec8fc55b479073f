//! Any other server with the OpenAI-style API.

use async_trait::async_trait;
use serde_json::Value;

use crate::http::Http;
use crate::protocol::{Generation, LoadedModel, Protocol, openai};
use crate::{Failure, ServerKind};

#[derive(Debug)]
pub(super) struct Generic;

#[async_trait]
impl Protocol for Generic {
    fn kind(&self) -> ServerKind {
        ServerKind::OpenAiStyle {
            name: "an OpenAI-style server",
        }
    }

    async fn recognises(&self, http: &Http) -> Result<bool, Failure> {
        let list = http.probe(openai::MODELS_ROUTE).await?;
        Ok(list["data"].is_array())
    }

    fn chat_body(&self, model: &LoadedModel, generation: &Generation) -> Value {
        openai::chat_body_without_seed(model, generation)
    }
}
