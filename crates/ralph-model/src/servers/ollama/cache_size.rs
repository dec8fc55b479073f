//! Estimates the memory that each token of a window takes, from the shape of a model.

use serde_json::Value;

use crate::json::text;

/// The cache holds 16-bit numbers.
const BYTES_PER_NUMBER: u64 = 2;
/// Bounds the work if a model card claims an absurd number of layers.
const MAX_LAYERS: u64 = 1024;

/// The bytes of KV cache for each token. `None` if `model_info` lacks a number that is needed.
///
/// The cache holds a key and a value for each head of each layer.
pub(super) fn cache_bytes_per_token(model_info: &Value) -> Option<u64> {
    let shape = Shape(model_info);
    // The last layers may share the cache of earlier ones.
    let shared_layers = shape.number("attention.shared_kv_layers").unwrap_or(0);
    let layers = shape.number("block_count")?.min(MAX_LAYERS);
    let layers = layers.saturating_sub(shared_layers);

    let mut heads: u64 = 0;
    for layer in 0..layers {
        let heads_of_layer = shape.kv_heads(layer)?;
        if shape.cache_grows_with_window(layer) {
            heads = heads.checked_add(heads_of_layer)?;
        }
    }

    let key_length = shape.head_length("attention.key_length")?;
    let value_length = shape.head_length("attention.value_length")?;
    let numbers = heads.checked_mul(key_length.checked_add(value_length)?)?;
    numbers.checked_mul(BYTES_PER_NUMBER)
}

/// A field of `model_info` whose key begins with the architecture, as `llama.block_count` does.
pub(super) fn architecture_field<'a>(model_info: &'a Value, name: &str) -> Option<&'a Value> {
    let architecture = text(&model_info["general.architecture"]);
    model_info.get(format!("{architecture}.{name}"))
}

/// Reads the layers and heads from a model's `model_info`.
struct Shape<'a>(&'a Value);

impl Shape<'_> {
    fn field(&self, name: &str) -> Option<&Value> {
        architecture_field(self.0, name)
    }

    fn number(&self, name: &str) -> Option<u64> {
        self.field(name)?.as_u64()
    }

    /// The field is one number for all layers, or a list with a number for each layer.
    fn kv_heads(&self, layer: u64) -> Option<u64> {
        let heads = self
            .field("attention.head_count_kv")
            .or(self.field("attention.head_count"))?;
        heads.as_u64().or(heads[layer as usize].as_u64())
    }

    /// In a hybrid model, most layers keep only a short sliding window or a state of fixed size.
    fn cache_grows_with_window(&self, layer: u64) -> bool {
        let has_sliding_window = self
            .field("attention.sliding_window_pattern")
            .is_some_and(|pattern| pattern[layer as usize] == true);
        let is_recurrent = self
            .number("full_attention_interval")
            .is_some_and(|interval| !(layer + 1).is_multiple_of(interval));
        !has_sliding_window && !is_recurrent
    }

    /// The length of a key or a value. By default, the heads divide the embedding equally.
    fn head_length(&self, name: &str) -> Option<u64> {
        if let Some(length) = self.number(name) {
            return Some(length);
        }
        let embedding = self.number("embedding_length")?;
        embedding.checked_div(self.number("attention.head_count")?)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_layers_whose_cache_grows_are_counted_and_null_is_not_every_head() {
        // A layer has 2 heads, each with a key and a value of 64 numbers.
        let layer = 2 * (64 + 64) * BYTES_PER_NUMBER;
        let table = [
            ("attention.head_count_kv", json!(2), Some(4 * layer)),
            ("attention.head_count_kv", json!([0, 0, 0, 2]), Some(layer)),
            ("attention.head_count_kv", json!(null), None),
            ("attention.shared_kv_layers", json!(1), Some(3 * layer)),
            ("attention.key_length", json!(192), Some(8 * layer)),
            ("attention.head_count", json!(0), None),
            ("full_attention_interval", json!(4), Some(layer)),
            (
                "attention.sliding_window_pattern",
                json!([true, false, true, true]),
                Some(layer),
            ),
        ];
        for (name, value, expected) in table {
            let mut info = json!({
                "general.architecture": "a",
                "a.block_count": 4,
                "a.embedding_length": 1024,
                "a.attention.head_count": 16,
                "a.attention.head_count_kv": 2,
            });
            info[format!("a.{name}")] = value;
            assert_eq!(cache_bytes_per_token(&info), expected, "{info}");
        }
    }
}
