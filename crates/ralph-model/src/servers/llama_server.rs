//! llama-server, the server of llama.cpp.
//!
//! llama-swap offers the same routes under a prefix, so the functions that call them take one.

use async_trait::async_trait;
use serde_json::{Value, json};

use crate::http::{Http, LOAD_TIMEOUT};
use crate::json::{items, positive, text};
use crate::protocol::{Generation, LoadedModel, ModelProperties, Protocol, openai};
use crate::sampling::{SAMPLING_NAMES, Sampling, SamplingValues};
use crate::{Failure, FailureClass, Request, ServerKind, Thinking};

/// The slots of a server that was started without `-np`. They share one KV cache, which no route reports.
const DEFAULT_SLOTS: usize = 4;
/// A thinking budget of 0 has no effect, so a small positive one is sent instead.
const MIN_THINKING_BUDGET: usize = 16;

#[derive(Debug)]
pub(super) struct LlamaServer;

#[async_trait]
impl Protocol for LlamaServer {
    fn kind(&self) -> ServerKind {
        ServerKind::OpenAiStyle {
            name: "llama-server",
        }
    }

    async fn recognises(&self, http: &Http) -> Result<bool, Failure> {
        let props = http.probe("/props").await?;
        Ok(props["default_generation_settings"].is_object() || props["role"] == "router")
    }

    async fn properties(&self, http: &Http, id: &str) -> Result<ModelProperties, Failure> {
        match fetch_props(http, "", id).await? {
            Some(props) => Ok(parse_props(&props)),
            None => openai::properties(http, id).await,
        }
    }

    async fn advice(&self, http: &Http, model: &LoadedModel) -> Vec<String> {
        let mut advice = Vec::new();
        let slots = http.get("/slots").await.unwrap_or_default();
        if items(&slots)
            .iter()
            .any(|slot| slot["speculative"] == false)
        {
            advice.push(
                "on a GPU, `--spec-type ngram-simple` or `--spec-type ngram-mod` may make the \
                 server write edits faster"
                    .to_owned(),
            );
        }
        if model.profile.slots == Some(DEFAULT_SLOTS) {
            advice.push(format!(
                "unless the server was started with -np, its {DEFAULT_SLOTS} slots share one \
                 cache, and runs take turns once that is full"
            ));
        }
        advice
    }

    async fn count_tokens(&self, http: &Http, id: &str, request: &Request) -> Option<usize> {
        count_tokens(http, "", id, request).await
    }

    fn chat_body(&self, model: &LoadedModel, generation: &Generation) -> Value {
        let mut body = openai::chat_body(model, generation);
        // The budget is below Ralph's own cap. The server then ends the thinking before Ralph
        // hangs up, and an answer still follows.
        let budget = generation.thinking_cap * 7 / 8;
        body["thinking_budget_tokens"] = json!(budget.max(MIN_THINKING_BUDGET));
        body
    }
}

/// The answer of `/props`, or `None` if the server rejects that route.
pub(super) async fn fetch_props(
    http: &Http,
    prefix: &str,
    id: &str,
) -> Result<Option<Value>, Failure> {
    // In router mode the route needs the model, and may load it. Otherwise the model is ignored.
    let path = format!("{prefix}/props?model={}", percent_encode(id));
    match http.fetch_json(&path, None, LOAD_TIMEOUT).await {
        Ok(props) => Ok(Some(props)),
        Err(failure) if failure.class == FailureClass::Rejected => Ok(None),
        Err(failure) => Err(failure),
    }
}

pub(super) fn parse_props(props: &Value) -> ModelProperties {
    let template = text(&props["chat_template"]);
    let settings = &props["default_generation_settings"];
    let mut sampling = SamplingValues::new();
    for name in SAMPLING_NAMES {
        if let Some(value) = settings["params"][name].as_f64() {
            sampling.insert(name.to_owned(), value);
        }
    }
    ModelProperties {
        window: positive(&settings["n_ctx"]),
        slots: positive(&props["total_slots"]),
        thinking: thinking_in_template(template),
        thinks_by_level: template.contains("reasoning_effort"),
        sampling: Sampling::Server(sampling),
        refuses_overflow: true,
        calls_tools: props["chat_template_caps"]["supports_tools"] == true,
        sees_pictures: props["modalities"]["vision"] == true,
        warning: None,
    }
}

/// Has the server apply its chat template to the request, and then tokenize the result.
pub(super) async fn count_tokens(
    http: &Http,
    prefix: &str,
    id: &str,
    request: &Request,
) -> Option<usize> {
    let route = format!("{prefix}/apply-template");
    let body = openai::prompt_body(id, request);
    let rendered = http.post(&route, &body).await.ok()?;
    let prompt = rendered["prompt"].as_str()?;

    let route = format!("{prefix}/tokenize");
    let body = json!({ "model": id, "content": prompt, "add_special": true });
    let tokenized = http.post(&route, &body).await.ok()?;
    // The rendered prompt has only a marker for the picture.
    Some(tokenized["tokens"].as_array()?.len() + crate::picture_tokens(request.picture.as_ref()))
}

fn thinking_in_template(template: &str) -> Thinking {
    if template.contains("enable_thinking") {
        Thinking::OnRequest
    } else if template.contains("<think>") || template.contains("<|channel|>") {
        Thinking::Always
    } else {
        Thinking::Never
    }
}

fn percent_encode(text: &str) -> String {
    let mut encoded = String::new();
    for byte in text.bytes() {
        if byte.is_ascii_alphanumeric() {
            encoded.push(char::from(byte));
        } else {
            encoded += &format!("%{byte:02X}");
        }
    }
    encoded
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_chat_template_shows_whether_a_model_thinks() {
        let table = [
            ("{% if enable_thinking %}<think>", Thinking::OnRequest),
            ("assistant\n<think>", Thinking::Always),
            ("<|channel|>analysis", Thinking::Always),
            ("<|im_start|>assistant", Thinking::Never),
        ];
        for (template, expected) in table {
            assert_eq!(thinking_in_template(template), expected, "{template}");
        }
    }

    #[test]
    fn the_thinking_budget_is_positive_and_below_the_cap() {
        let request = Request::default();
        let model = LoadedModel::example(Thinking::OnRequest);
        for (thinking_cap, expected) in [(0, 16), (1024, 896)] {
            let generation = Generation {
                thinking_cap,
                ..Generation::example(&request)
            };
            let body = LlamaServer.chat_body(&model, &generation);
            assert_eq!(body["thinking_budget_tokens"], expected);
        }
    }

    #[test]
    fn an_id_is_encoded_for_a_query() {
        assert_eq!(percent_encode("org/é 7b"), "org%2F%C3%A9%207b");
    }
}
