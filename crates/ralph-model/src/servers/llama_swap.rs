//! llama-swap, which starts a server for each model and forwards requests to it.

use async_trait::async_trait;
use serde_json::Value;

use super::llama_server::{self, LlamaServer};
use crate::http::Http;
use crate::protocol::{Generation, LoadedModel, ModelProperties, Protocol, openai};
use crate::{Failure, Request, ServerKind};

#[derive(Debug)]
pub(super) struct LlamaSwap;

#[async_trait]
impl Protocol for LlamaSwap {
    fn kind(&self) -> ServerKind {
        ServerKind::OpenAiStyle { name: "llama-swap" }
    }

    async fn recognises(&self, http: &Http) -> Result<bool, Failure> {
        let answer = http.probe("/running").await?;
        Ok(answer["running"].is_array())
    }

    fn has_aliases(&self) -> bool {
        true
    }

    async fn properties(&self, http: &Http, id: &str) -> Result<ModelProperties, Failure> {
        let Some(props) = llama_server::fetch_props(http, &upstream_prefix(id), id).await? else {
            // The server that llama-swap starts need not be llama-server.
            return openai::properties(http, id).await;
        };
        let mut properties = llama_server::parse_props(&props);
        // An id can stand for any file, so the user is shown which one it is.
        if let Some(path) = props["model_path"].as_str() {
            properties.warning = Some(format!("llama-swap serves {id} from {path}"));
        }
        Ok(properties)
    }

    async fn count_tokens(&self, http: &Http, id: &str, request: &Request) -> Option<usize> {
        llama_server::count_tokens(http, &upstream_prefix(id), id, request).await
    }

    fn chat_body(&self, model: &LoadedModel, generation: &Generation) -> Value {
        LlamaServer.chat_body(model, generation)
    }
}

/// Routes under this prefix reach the server of the model `id`.
fn upstream_prefix(id: &str) -> String {
    format!("/upstream/{id}")
}
