//! llama-swap, which starts a server for each model and passes requests on to it.

use async_trait::async_trait;
use serde_json::Value;

use super::{Call, Loaded, Protocol, Served, llama_server, probe};
use crate::http::Http;
use crate::{Failure, Kind, Request};

#[derive(Debug)]
pub(super) struct LlamaSwap;

#[async_trait]
impl Protocol for LlamaSwap {
    fn kind(&self) -> Kind {
        Kind::LlamaSwap
    }

    async fn recognises(&self, http: &Http) -> Result<bool, Failure> {
        Ok(probe(http, "/running").await?["running"].is_array())
    }

    fn has_aliases(&self) -> bool {
        true
    }

    async fn served(&self, http: &Http, id: &str) -> Result<Served, Failure> {
        let (served, props) = llama_server::served(http, &format!("/upstream/{id}"), id).await?;
        let warning = props["model_path"]
            .as_str()
            .map(|path| format!("llama-swap serves {id} from {path}"));
        Ok(Served { warning, ..served })
    }

    async fn count_tokens(&self, http: &Http, id: &str, request: &Request) -> Option<usize> {
        llama_server::count_tokens(http, &format!("/upstream/{id}"), id, request).await
    }

    fn call(&self, model: &Loaded, call: &Call) -> (&'static str, Value) {
        llama_server::LlamaServer.call(model, call)
    }
}
