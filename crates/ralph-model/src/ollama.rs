//! Ollama's native API. Its OpenAI-style one ignores the window and cuts prompts silently.

use serde_json::{Value, json};

use crate::fork::LISTED_TOKENS;
use crate::http::{Http, LOADING};
use crate::server::items;
use crate::stream::{Frame, Stop};
use crate::{Class, Failure, Profile, Request};

const CHAT: &str = "/api/chat";
const GENERATE: &str = "/api/generate";

pub(crate) fn is_cloud_name(name: &str) -> bool {
    name.to_lowercase().rsplit_once(':').is_some_and(|(_, tag)| tag == "cloud" || tag.ends_with("-cloud"))
}

pub(crate) fn is_remote(model: &Value) -> bool {
    ["remote_host", "remote_model"].iter().any(|field| model[field].as_str().is_some_and(|value| !value.is_empty()))
}

pub(crate) fn same_name(one: &str, other: &str) -> bool {
    one.trim_end_matches(":latest").eq_ignore_ascii_case(other.trim_end_matches(":latest"))
}

pub(crate) fn count(value: &Value) -> Option<usize> {
    value.as_u64().and_then(|number| usize::try_from(number).ok()).filter(|number| *number > 0)
}

/// What `/api/show` says of a model.
pub(crate) struct Card {
    pub trained_window: Option<usize>,
    pub parameters: Option<usize>,
    pub cache_bytes_per_token: Option<u64>,
    pub completes: bool,
    pub thinks: bool,
    pub thinking_switch: bool,
    pub is_remote: bool,
}

impl Card {
    pub(crate) async fn fetch(http: &Http, name: &str) -> Result<Self, Failure> {
        let shown = http.post("/api/show", &json!({ "model": name })).await?;
        let info = &shown["model_info"];
        let architecture = info["general.architecture"].as_str().unwrap_or_default();
        let field = |name: &str| &info[format!("{architecture}.{name}")];
        let can = |capability: &str| items(&shown["capabilities"]).any(|listed| listed == capability);
        Ok(Self {
            trained_window: count(field("context_length")),
            parameters: count(&info["general.parameter_count"]),
            cache_bytes_per_token: cache_bytes_per_token(field),
            completes: can("completion") || shown["capabilities"].is_null(),
            thinks: can("thinking"),
            thinking_switch: can("thinking") && !matches!(architecture, "gptoss" | "gpt-oss"),
            is_remote: is_remote(&shown),
        })
    }
}

/// A key and a value of 16-bit numbers for each cached head. Hybrid models list their heads layer by layer.
fn cache_bytes_per_token<'a>(field: impl Fn(&str) -> &'a Value) -> Option<u64> {
    let heads = field("attention.head_count").as_u64();
    let width = |name| field(name).as_u64().or_else(|| field("embedding_length").as_u64()?.checked_div(heads?));
    let cached_heads = match field("attention.head_count_kv") {
        Value::Array(layers) if !layers.is_empty() => {
            layers.iter().filter_map(Value::as_u64).fold(0, u64::saturating_add)
        }
        each => each.as_u64().or(heads)?.checked_mul(field("block_count").as_u64()?)?,
    };
    cached_heads
        .checked_mul(width("attention.key_length")?.checked_add(width("attention.value_length")?)?)?
        .checked_mul(2)
}

pub(crate) async fn served_window(http: &Http, id: &str) -> Result<Option<usize>, Failure> {
    let running = http.get("/api/ps").await?;
    let loaded = items(&running["models"]).find(|model| model["name"].as_str().is_some_and(|name| same_name(name, id)));
    Ok(loaded.and_then(|model| count(&model["context_length"])))
}

/// Loads the model with the options that every later request repeats, since a change would reload it.
pub(crate) async fn load(http: &Http, id: &str, window: usize) -> Result<usize, Failure> {
    let body = json!({ "model": id, "messages": [], "stream": false, "shift": false, "truncate": false, "options": { "num_ctx": window } });
    http.call(CHAT, Some(&body), LOADING).await?;
    let unknown = || Failure::new(Class::Rejected, "it does not say which window it serves; update Ollama");
    served_window(http, id).await?.ok_or_else(unknown)
}

/// What the chat template puts before a prompt, and between it and the reply.
#[derive(Debug, Clone)]
pub(crate) struct Template(String, String);

impl Template {
    /// Some templates close a last assistant message, so a reply is begun in a raw prompt, and that needs this.
    pub(crate) async fn fetch(http: &Http, id: &str, window: usize) -> Option<Self> {
        const MARK: &str = "RALPH-PROMPT";
        http.post("/api/show", &json!({ "model": id })).await.ok()?["template"].as_str()?;
        let body = json!({
            "model": id, "messages": [{ "role": "user", "content": MARK }], "_debug_render_only": true,
            "stream": false, "shift": false, "truncate": false, "options": { "num_ctx": window, "num_predict": 1 },
        });
        let answer = http.post(CHAT, &body).await.ok()?;
        let (before, after) = answer["_debug_info"]["rendered_template"].as_str()?.split_once(MARK)?;
        (!after.trim().is_empty()).then(|| Self(before.to_owned(), after.to_owned()))
    }
}

/// The route and the body of a request.
pub(crate) fn call(
    profile: &Profile,
    template: Option<&Template>,
    window: usize,
    request: &Request,
    cap: usize,
) -> (&'static str, Value) {
    let mut body = json!({
        "model": profile.id,
        "stream": true,
        "truncate": false,
        "shift": false,
        "think": if profile.thinks && !profile.thinking_switch { json!("low") } else { json!(false) },
        "options": {
            "num_ctx": window, "num_predict": cap, "temperature": request.temperature, "seed": request.seed,
            "top_k": 40, "top_p": 0.95, "repeat_penalty": 1.0,
        },
    });
    if let Some(schema) = &request.schema {
        body["format"] = schema.clone();
    }
    if request.wants_forks {
        (body["logprobs"], body["top_logprobs"]) = (json!(true), json!(LISTED_TOKENS));
    }
    match template.filter(|_| !request.opening.is_empty()) {
        Some(Template(before, after)) => {
            (body["prompt"], body["raw"]) =
                (json!(format!("{before}{}{after}{}", request.prompt, request.opening)), json!(true));
            (GENERATE, body)
        }
        None => {
            body["messages"] = json!([{ "role": "user", "content": request.prompt }]);
            (CHAT, body)
        }
    }
}

pub(crate) fn frame(line: &Value) -> Frame<'_> {
    let message = &line["message"];
    Frame {
        text: message["content"].as_str().or(line["response"].as_str()).unwrap_or_default(),
        probabilities: &line["logprobs"],
        thinking: message["thinking"].as_str().unwrap_or_default(),
        tool_calls: &message["tool_calls"],
        stop: (line["done"] == true)
            .then(|| if line["done_reason"] == "length" { Stop::Length } else { Stop::Finished }),
        prompt_tokens: count(&line["prompt_eval_count"]),
        output_tokens: count(&line["eval_count"]),
    }
}
