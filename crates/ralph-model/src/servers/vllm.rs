//! vLLM. It lists each model with its window, and counts the tokens of a request.

use async_trait::async_trait;
use serde_json::{Value, json};

use crate::http::Http;
use crate::json::{items, positive};
use crate::protocol::{LoadedModel, ModelProperties, Protocol, openai};
use crate::{Failure, Message, Request, ServerKind, Thinking};

const TOKENIZE_ROUTE: &str = "/tokenize";

#[derive(Debug)]
pub(super) struct Vllm;

#[async_trait]
impl Protocol for Vllm {
    fn kind(&self) -> ServerKind {
        ServerKind::OpenAiStyle { name: "vLLM" }
    }

    async fn recognises(&self, http: &Http) -> Result<bool, Failure> {
        let list = http.probe(openai::MODELS_ROUTE).await?;
        Ok(items(&list["data"])
            .iter()
            .any(|entry| entry["max_model_len"].is_u64()))
    }

    /// vLLM does not show the chat template. So Ralph sets each variable for thinking in turn,
    /// and sees whether the tokens of a prompt change.
    async fn properties(&self, http: &Http, id: &str) -> Result<ModelProperties, Failure> {
        let baseline = tokenize_greeting(http, id, "enable_thinking", json!(false)).await;
        let with_switch = tokenize_greeting(http, id, "enable_thinking", json!(true)).await;
        let with_level = tokenize_greeting(http, id, "reasoning_effort", json!("high")).await;

        let thinks_by_level = with_level != baseline;
        let thinking = if with_switch != baseline {
            Thinking::OnRequest
        } else if thinks_by_level {
            Thinking::Always
        } else {
            Thinking::Never
        };
        Ok(ModelProperties {
            thinking,
            thinks_by_level,
            refuses_overflow: true,
            ..openai::properties(http, id).await?
        })
    }

    /// This runs before every request, so it skips the probes of the chat template.
    async fn current_window(&self, http: &Http, model: &LoadedModel) -> Result<usize, Failure> {
        let properties = openai::properties(http, &model.profile.id).await?;
        Ok(properties.window.unwrap_or(model.profile.served_window))
    }

    async fn count_tokens(&self, http: &Http, id: &str, request: &Request) -> Option<usize> {
        let body = openai::prompt_body(id, request);
        let answer = http.post(TOKENIZE_ROUTE, &body).await.ok()?;
        positive(&answer["count"])
    }
}

/// The tokens of a short prompt, with one variable of the chat template set to `value`.
async fn tokenize_greeting(http: &Http, id: &str, variable: &str, value: Value) -> Option<Value> {
    let request = Request {
        messages: vec![Message::User("Hello".to_owned())],
        ..Request::default()
    };
    let mut body = openai::prompt_body(id, &request);
    body["chat_template_kwargs"][variable] = value;
    let answer = http.post(TOKENIZE_ROUTE, &body).await.ok()?;
    Some(answer["tokens"].clone())
}
