//! llama.cpp's own server.

use async_trait::async_trait;
use serde_json::{Value, json};

use super::{Call, Loaded, Protocol, Served, count, items, openai, probe};
use crate::http::{Http, LOADING};
use crate::sampling::{NAMES, Sampling};
use crate::{Class, Failure, Kind, Request, Thinking};

/// What it has when it is started without `-np`. These share one cache, which no route tells.
const DEFAULT_SLOTS: usize = 4;

#[derive(Debug)]
pub(super) struct LlamaServer;

#[async_trait]
impl Protocol for LlamaServer {
    fn kind(&self) -> Kind {
        Kind::LlamaServer
    }

    async fn recognises(&self, http: &Http) -> Result<bool, Failure> {
        let props = probe(http, "/props").await?;
        Ok(props["default_generation_settings"].is_object() || props["role"] == "router")
    }

    async fn served(&self, http: &Http, id: &str) -> Result<Served, Failure> {
        Ok(served(http, "", id).await?.0)
    }

    async fn count_tokens(&self, http: &Http, id: &str, request: &Request) -> Option<usize> {
        count_tokens(http, "", id, request).await
    }

    fn call(&self, model: &Loaded, call: &Call) -> (&'static str, Value) {
        let (route, mut body) = openai::call(model, call);
        // Under Ralph's own cap, so that the server ends the thought and an answer still follows.
        body["thinking_budget_tokens"] = json!((call.thinking * 7 / 8).max(16));
        (route, body)
    }

    async fn advice(&self, http: &Http, model: &Loaded) -> Vec<String> {
        let mut advice = Vec::new();
        let slots = http.get("/slots").await.unwrap_or_default();
        if items(&slots).any(|slot| slot["speculative"] == false) {
            advice.push(
                "on a GPU, `--spec-type ngram-simple` or `--spec-type ngram-mod` may make the server write edits faster"
                    .to_owned(),
            );
        }
        if model.profile.slots == Some(DEFAULT_SLOTS) {
            advice.push(format!("unless the server was started with -np, its {DEFAULT_SLOTS} slots share one cache, and runs take turns once that is full"));
        }
        advice
    }
}

/// What the server behind the prefix `routes` tells, and its properties as they came.
pub(super) async fn served(
    http: &Http,
    routes: &str,
    id: &str,
) -> Result<(Served, Value), Failure> {
    // In router mode every route needs the model; otherwise it is ignored.
    let name: String = id
        .bytes()
        .map(|byte| {
            if byte.is_ascii_alphanumeric() {
                char::from(byte).to_string()
            } else {
                format!("%{byte:02X}")
            }
        })
        .collect();
    let props = match http
        .call(&format!("{routes}/props?model={name}"), None, LOADING)
        .await
    {
        // What llama-swap starts need not be llama-server.
        Err(failure) if failure.class == Class::Rejected => {
            return Ok((openai::served(http, id).await?, Value::Null));
        }
        props => props?,
    };
    let template = props["chat_template"].as_str().unwrap_or_default();
    let has_switch = template.contains("enable_thinking");
    let thinks = has_switch || template.contains("<think>") || template.contains("<|channel|>");
    let defaults = &props["default_generation_settings"]["params"];
    let told = NAMES
        .into_iter()
        .filter_map(|name| Some((name.to_owned(), defaults[name].as_f64()?)));
    let served = Served {
        window: count(&props["default_generation_settings"]["n_ctx"]),
        slots: count(&props["total_slots"]),
        thinking: Thinking::of(thinks, has_switch),
        sampling: Sampling::Servers(told.collect()),
        thinks_by_level: template.contains("reasoning_effort"),
        refuses_overflow: true,
        calls_tools: props["chat_template_caps"]["supports_tools"] == true,
        warning: None,
    };
    Ok((served, props))
}

pub(super) async fn count_tokens(
    http: &Http,
    routes: &str,
    id: &str,
    request: &Request,
) -> Option<usize> {
    let template = openai::prompt(id, request, false);
    let rendered = http
        .post(&format!("{routes}/apply-template"), &template)
        .await
        .ok()?;
    let content =
        json!({ "model": id, "content": rendered["prompt"].as_str()?, "add_special": true });
    http.post(&format!("{routes}/tokenize"), &content)
        .await
        .ok()?["tokens"]
        .as_array()
        .map(Vec::len)
}
