//! What Ollama's `/api/show` reports of a model.

use serde_json::{Value, json};

use super::cache_size::{architecture_field, cache_bytes_per_token};
use super::{SHOW_ROUTE, is_remote};
use crate::http::Http;
use crate::json::{items, positive, text};
use crate::sampling::{SAMPLING_NAMES, Sampling, SamplingValues};
use crate::{Failure, Thinking};

/// The name of each sampling value in a request, and its key in a GGUF file.
const GGUF_SAMPLING_KEYS: [(&str, &str); 5] = [
    ("temperature", "general.sampling.temp"),
    ("top_p", "general.sampling.top_p"),
    ("top_k", "general.sampling.top_k"),
    ("min_p", "general.sampling.min_p"),
    ("repeat_penalty", "general.sampling.penalty_repeat"),
];

/// The facts about an installed model that are known without loading it.
pub(super) struct ModelCard {
    pub trained_window: Option<usize>,
    pub parameters: Option<usize>,
    pub cache_bytes_per_token: Option<u64>,
    pub generates_text: bool,
    pub calls_tools: bool,
    pub sees_pictures: bool,
    pub sampling: Sampling,
    pub thinking: Thinking,
    pub thinks_by_level: bool,
    pub is_remote: bool,
}

impl ModelCard {
    pub(super) async fn fetch(http: &Http, name: &str) -> Result<Self, Failure> {
        let mut shown = http.post(SHOW_ROUTE, &json!({ "model": name })).await?;
        // Only the verbose answer has the lists. It also has the vocabulary, which takes
        // megabytes, so it is fetched only if a list is needed.
        if lacks_attention_list(&shown["model_info"]) {
            let body = json!({ "model": name, "verbose": true });
            if let Ok(verbose) = http.post(SHOW_ROUTE, &body).await {
                shown = verbose;
            }
        }
        Ok(Self::parse(&shown))
    }

    fn parse(shown: &Value) -> Self {
        let info = &shown["model_info"];
        // Old versions of Ollama list no capabilities.
        let lists_capabilities = !shown["capabilities"].is_null();
        Self {
            trained_window: trained_window(shown),
            parameters: positive(&info["general.parameter_count"]),
            cache_bytes_per_token: cache_bytes_per_token(info),
            generates_text: has_capability(shown, "completion") || !lists_capabilities,
            calls_tools: has_capability(shown, "tools"),
            sees_pictures: has_capability(shown, "vision"),
            sampling: Sampling::ModelFiles {
                modelfile: modelfile_sampling(text(&shown["parameters"])),
                gguf: gguf_sampling(info),
            },
            thinking: thinking(shown),
            thinks_by_level: thinks_by_level(shown),
            is_remote: is_remote(shown),
        }
    }
}

/// Whether a list about attention, such as the heads of each layer, came as null or empty.
fn lacks_attention_list(info: &Value) -> bool {
    let mut fields = info.as_object().into_iter().flatten();
    fields
        .any(|(key, value)| key.contains(".attention.") && (value.is_null() || *value == json!([])))
}

fn has_capability(shown: &Value, name: &str) -> bool {
    items(&shown["capabilities"]).contains(&json!(name))
}

fn thinks_by_level(shown: &Value) -> bool {
    let architecture = text(&shown["model_info"]["general.architecture"]);
    has_capability(shown, "thinking") && matches!(architecture, "gptoss" | "gpt-oss")
}

fn thinking(shown: &Value) -> Thinking {
    if !has_capability(shown, "thinking") {
        return Thinking::Never;
    }
    let finetune = text(&shown["model_info"]["general.finetune"]);
    let is_tuned_to_think = finetune.to_lowercase().contains("thinking");

    let template = text(&shown["template"]);
    let reads_switch = template.contains("IsThinkSet") || template.contains(".Think ");
    let always_opens_a_thought = template.contains("<think>") && !reads_switch;

    if thinks_by_level(shown) || is_tuned_to_think || always_opens_a_thought {
        Thinking::Always
    } else {
        Thinking::OnRequest
    }
}

fn trained_window(shown: &Value) -> Option<usize> {
    let window = architecture_field(&shown["model_info"], "context_length").and_then(positive);
    window.or_else(|| window_under_any_key(shown))
}

/// MLX models give their window under another prefix than their architecture, or in `details`.
fn window_under_any_key(shown: &Value) -> Option<usize> {
    let mut largest = None;
    for section in ["model_info", "details"] {
        for (key, value) in shown[section].as_object().into_iter().flatten() {
            let name = key.rsplit('.').next().unwrap_or(key);
            if matches!(name, "context_length" | "max_position_embeddings") {
                largest = largest.max(positive(value));
            }
        }
    }
    largest
}

/// Each line of a Modelfile's `parameters` has a name and a value.
fn modelfile_sampling(parameters: &str) -> SamplingValues {
    let mut values = SamplingValues::new();
    for line in parameters.lines() {
        if let Some((name, value)) = line.trim().split_once(char::is_whitespace)
            && SAMPLING_NAMES.contains(&name)
            && let Ok(value) = value.trim().parse()
        {
            values.insert(name.to_owned(), value);
        }
    }
    values
}

fn gguf_sampling(info: &Value) -> SamplingValues {
    let mut values = SamplingValues::new();
    for (name, key) in GGUF_SAMPLING_KEYS {
        if let Some(value) = info[key].as_f64() {
            values.insert(name.to_owned(), value);
        }
    }
    values
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_window_of_an_mlx_model_is_found_under_its_own_key() {
        for shown in [
            json!({ "model_info": { "general.architecture": "a", "a_text.context_length": 40_960 } }),
            json!({ "model_info": { "text_config.max_position_embeddings": 40_960 } }),
            json!({ "details": { "context_length": 40_960 } }),
        ] {
            assert_eq!(trained_window(&shown), Some(40_960), "{shown}");
        }
    }

    #[test]
    fn a_model_that_can_only_think_has_no_switch() {
        let with_switch = "{{ if and $.IsThinkSet (not $.Think) }}<think></think>{{ end }}";
        let without_switch = "<think>{{ .Thinking }}</think> assistant\n<think>";
        let table = [
            (json!({ "template": "{{ .Prompt }}" }), Thinking::OnRequest),
            (json!({ "template": with_switch }), Thinking::OnRequest),
            (json!({ "template": without_switch }), Thinking::Always),
            (
                json!({ "model_info": { "general.finetune": "Thinking-2507" } }),
                Thinking::Always,
            ),
            (
                json!({ "model_info": { "general.architecture": "gptoss" } }),
                Thinking::Always,
            ),
        ];
        for (mut shown, expected) in table {
            assert_eq!(thinking(&shown), Thinking::Never, "{shown}");
            shown["capabilities"] = json!(["thinking"]);
            assert_eq!(thinking(&shown), expected, "{shown}");
        }
    }

    #[test]
    fn only_sampling_values_are_read_from_the_models_files() {
        let shown = json!({
            "parameters": "stop    \"<|end|>\"\nnum_ctx 4096\ntop_k   20\ntop_p many",
            "model_info": { "general.sampling.temp": 0.5 },
        });
        let expected = Sampling::ModelFiles {
            modelfile: SamplingValues::from([("top_k".to_owned(), 20.0)]),
            gguf: SamplingValues::from([("temperature".to_owned(), 0.5)]),
        };
        assert_eq!(ModelCard::parse(&shown).sampling, expected);
    }

    #[test]
    fn the_verbose_answer_is_needed_only_for_a_list_about_attention() {
        let table = [
            (json!({ "a.attention.head_count_kv": null }), true),
            (json!({ "a.attention.head_count_kv": [] }), true),
            (json!({ "a.attention.head_count_kv": 2 }), false),
            (json!({ "tokenizer.ggml.tokens": null }), false),
            (json!(null), false),
        ];
        for (info, expected) in table {
            assert_eq!(lacks_attention_list(&info), expected, "{info}");
        }
    }
}
