//! vLLM.

use async_trait::async_trait;
use serde_json::{Value, json};

use super::{Loaded, Protocol, Served, count, items, openai, probe};
use crate::http::Http;
use crate::{Failure, Kind, Message, Request, Thinking};

#[derive(Debug)]
pub(super) struct Vllm;

#[async_trait]
impl Protocol for Vllm {
    fn kind(&self) -> Kind {
        Kind::Vllm
    }

    async fn recognises(&self, http: &Http) -> Result<bool, Failure> {
        Ok(items(&probe(http, "/v1/models").await?["data"])
            .any(|model| model["max_model_len"].is_u64()))
    }

    /// vLLM does not show its chat template. A template reads a switch if the switch changes its tokens.
    async fn served(&self, http: &Http, id: &str) -> Result<Served, Failure> {
        let request = Request {
            messages: vec![Message::User("Hello".to_owned())],
            ..Request::default()
        };
        let mut body = openai::prompt(id, &request, false);
        let plain = tokens(http, &body).await;
        let thinking_switch = plain != tokens(http, &openai::prompt(id, &request, true)).await;
        body["chat_template_kwargs"]["reasoning_effort"] = json!("high");
        let thinks_by_level = plain != tokens(http, &body).await;
        Ok(Served {
            thinking: Thinking::of(thinking_switch || thinks_by_level, thinking_switch),
            thinks_by_level,
            refuses_overflow: true,
            ..openai::served(http, id).await?
        })
    }

    async fn window(&self, http: &Http, model: &Loaded) -> Result<usize, Failure> {
        let served = openai::served(http, &model.profile.id).await?;
        Ok(served.window.unwrap_or(model.profile.served_window))
    }

    async fn count_tokens(&self, http: &Http, id: &str, request: &Request) -> Option<usize> {
        let body = openai::prompt(id, request, false);
        count(&http.post("/tokenize", &body).await.ok()?["count"])
    }
}

async fn tokens(http: &Http, body: &Value) -> Option<Value> {
    Some(http.post("/tokenize", body).await.ok()?["tokens"].take())
}
