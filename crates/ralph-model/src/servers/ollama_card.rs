//! What Ollama's `/api/show` says of a model.

use serde_json::{Value, json};

use super::{count, items, ollama};
use crate::http::Http;
use crate::sampling::{NAMES, Sampling, Values};
use crate::{Failure, Thinking};

pub(super) struct Card {
    pub trained_window: Option<usize>,
    pub parameters: Option<usize>,
    pub cache_bytes_per_token: Option<u64>,
    pub completes: bool,
    pub calls_tools: bool,
    pub sampling: Sampling,
    pub thinking: Thinking,
    pub thinks_by_level: bool,
    pub is_remote: bool,
}

impl Card {
    pub(super) async fn fetch(http: &Http, name: &str) -> Result<Self, Failure> {
        let mut shown = http.post("/api/show", &json!({ "model": name })).await?;
        // A list comes as null unless all are asked for, and those include the vocabulary, which is megabytes.
        let is_left_out = |(key, value): (&String, &Value)| {
            key.contains(".attention.") && (value.is_null() || *value == json!([]))
        };
        if shown["model_info"]
            .as_object()
            .is_some_and(|info| info.iter().any(is_left_out))
        {
            shown = http
                .post("/api/show", &json!({ "model": name, "verbose": true }))
                .await
                .unwrap_or(shown);
        }
        Ok(Self::of(&shown))
    }

    fn of(shown: &Value) -> Self {
        let (info, template) = (
            &shown["model_info"],
            shown["template"].as_str().unwrap_or_default(),
        );
        let architecture = info["general.architecture"].as_str().unwrap_or_default();
        let field = |name: &str| info.get(format!("{architecture}.{name}"));
        let can =
            |capability: &str| items(&shown["capabilities"]).any(|listed| listed == capability);
        let thinks_by_level = can("thinking") && matches!(architecture, "gptoss" | "gpt-oss");
        let is_tuned_to_think = info["general.finetune"]
            .as_str()
            .is_some_and(|name| name.to_lowercase().contains("thinking"));
        let ignores_switch = template.contains("<think>")
            && !template.contains("IsThinkSet")
            && !template.contains(".Think ");
        Self {
            trained_window: field("context_length")
                .and_then(count)
                .or_else(|| window_under_any_key(shown)),
            parameters: count(&info["general.parameter_count"]),
            cache_bytes_per_token: cache_bytes_per_token(field),
            completes: can("completion") || shown["capabilities"].is_null(),
            calls_tools: can("tools"),
            sampling: Sampling::Files {
                modelfile: parameters(shown["parameters"].as_str().unwrap_or_default()),
                weights: sampling_of_the_weights(info),
            },
            thinking: Thinking::of(
                can("thinking"),
                !thinks_by_level && !is_tuned_to_think && !ignores_switch,
            ),
            thinks_by_level,
            is_remote: ollama::is_remote(shown),
        }
    }
}

/// The Modelfile's values for sampling. Each line has a name and a value.
fn parameters(text: &str) -> Values {
    let value = |line: &str| {
        let (name, value) = line.trim().split_once(char::is_whitespace)?;
        let value = value.trim().parse().ok()?;
        NAMES.contains(&name).then(|| (name.to_owned(), value))
    };
    text.lines().filter_map(value).collect()
}

fn sampling_of_the_weights(info: &Value) -> Values {
    let keys = [
        ("temperature", "temp"),
        ("top_p", "top_p"),
        ("top_k", "top_k"),
        ("min_p", "min_p"),
        ("repeat_penalty", "penalty_repeat"),
    ];
    let value = |(name, key): (&str, &str)| {
        let value = info[format!("general.sampling.{key}")].as_f64()?;
        Some((name.to_owned(), value))
    };
    keys.into_iter().filter_map(value).collect()
}

/// MLX models give their window under another prefix than their architecture, or in their details.
fn window_under_any_key(shown: &Value) -> Option<usize> {
    let fields = ["model_info", "details"]
        .into_iter()
        .filter_map(|part| shown[part].as_object())
        .flatten();
    let is_a_window = |key: &str| {
        let name = key.rsplit('.').next().unwrap_or(key);
        matches!(name, "context_length" | "max_position_embeddings")
    };
    fields
        .filter(|(key, _)| is_a_window(key))
        .filter_map(|(_, value)| count(value))
        .max()
}

/// A key and a value of 16-bit numbers for each head of each layer whose cache grows with the window. In a hybrid model
/// most layers keep a fixed state or a short sliding window, and the last may share an earlier one's cache.
fn cache_bytes_per_token<'a>(field: impl Fn(&str) -> Option<&'a Value>) -> Option<u64> {
    let number = |name| field(name).and_then(Value::as_u64);
    let width = |name| {
        number(name)
            .or_else(|| number("embedding_length")?.checked_div(number("attention.head_count")?))
    };
    let layers = number("block_count")?
        .min(1024)
        .saturating_sub(number("attention.shared_kv_layers").unwrap_or(0));
    let heads_of = |layer: u64| {
        let slides = field("attention.sliding_window_pattern")
            .is_some_and(|pattern| pattern[layer as usize] == true);
        let is_recurrent = number("full_attention_interval")
            .is_some_and(|every| !(layer + 1).is_multiple_of(every));
        let heads = field("attention.head_count_kv").or(field("attention.head_count"))?;
        heads
            .as_u64()
            .or(heads[layer as usize].as_u64())
            .map(|heads| if slides || is_recurrent { 0 } else { heads })
    };
    let heads = (0..layers)
        .map(heads_of)
        .try_fold(0, |sum: u64, heads| sum.checked_add(heads?))?;
    heads
        .checked_mul(width("attention.key_length")?.checked_add(width("attention.value_length")?)?)?
        .checked_mul(2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_layers_whose_cache_grows_are_counted_and_null_is_not_every_head() {
        let cost = |more: Value| {
            let mut info = json!({ "general.architecture": "a", "a.block_count": 4, "a.attention.head_count": 16, "a.embedding_length": 1024 });
            info.as_object_mut()
                .unwrap()
                .extend(more.as_object().unwrap().clone());
            Card::of(&json!({ "model_info": info })).cache_bytes_per_token
        };
        assert_eq!(
            cost(json!({ "a.attention.head_count_kv": 2 })),
            Some(4 * 512)
        );
        assert_eq!(
            cost(json!({ "a.attention.head_count_kv": [0, 0, 0, 2] })),
            Some(512)
        );
        assert_eq!(
            cost(json!({ "a.attention.head_count_kv": 2, "a.full_attention_interval": 4 })),
            Some(512)
        );
        assert_eq!(
            cost(
                json!({ "a.attention.head_count_kv": 2, "a.attention.sliding_window_pattern": [true, false, true, true] })
            ),
            Some(512)
        );
        assert_eq!(cost(json!({ "a.attention.head_count_kv": null })), None);
    }

    #[test]
    fn the_window_of_an_mlx_model_is_found_under_its_own_key() {
        for shown in [
            json!({ "model_info": { "general.architecture": "a", "a_text.context_length": 40_960 } }),
            json!({ "model_info": { "text_config.max_position_embeddings": 40_960 } }),
            json!({ "details": { "context_length": 40_960 } }),
        ] {
            assert_eq!(Card::of(&shown).trained_window, Some(40_960), "{shown}");
        }
    }

    #[test]
    fn a_model_that_can_only_think_has_no_switch() {
        let has_switch = |template| {
            Card::of(&json!({ "capabilities": ["thinking"], "template": template })).thinking
                == Thinking::OnRequest
        };
        assert!(
            has_switch("{{ if and $.IsThinkSet (not $.Think) }}<think></think>{{ end }}")
                && has_switch("{{ .Prompt }}")
        );
        assert!(!has_switch(
            "<think>{{ .Thinking }}</think> assistant\n<think>"
        ));
    }
}
