//! Which sampling values a request carries.
//!
//! A model runs best as its makers set it up. So Ralph sets only the values that the model's
//! files and its server leave unset.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::Thinking;

/// Sampling values, under the names that servers use.
pub(crate) type SamplingValues = BTreeMap<String, f64>;

/// The values that Ralph reads from a server, and that `ralph doctor` shows.
pub(crate) const SAMPLING_NAMES: [&str; 6] = [
    "temperature",
    "top_p",
    "top_k",
    "min_p",
    "repeat_penalty",
    "presence_penalty",
];

// Reasoning models tend to loop at a low temperature. Most of their makers advise these values.
const THINKING_TEMPERATURE: f64 = 0.6;
const THINKING_TOP_P: f64 = 0.95;

/// Where a model's sampling values come from.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Sampling {
    /// The server decides. These are the values that it reports, if any.
    Server(SamplingValues),
    /// The model's files decide. Ollama applies the Modelfile but ignores the values in the GGUF
    /// file, so Ralph sends those.
    ModelFiles {
        modelfile: SamplingValues,
        gguf: SamplingValues,
    },
    /// Ralph decides. The server would decode greedily, so every attempt would be the same.
    Ralph,
}

impl Default for Sampling {
    fn default() -> Self {
        Self::Server(SamplingValues::new())
    }
}

impl Sampling {
    /// Adds the values that Ralph must send to the JSON `object`. `temperature` is the one that
    /// the request would like.
    pub(crate) fn write_into(&self, object: &mut Value, temperature: f64, thinking: Thinking) {
        let mut values = self.chosen_by_ralph(temperature, thinking);
        if let Self::ModelFiles { modelfile, gguf } = self {
            values.extend(without(gguf, modelfile));
        }
        for (name, value) in values {
            // Servers refuse `20.0` where they expect a whole number.
            object[&name] = if name == "top_k" {
                Value::from(value as i64)
            } else {
                Value::from(value)
            };
        }
    }

    /// Tells the user the values of a first attempt, and where each comes from.
    pub(crate) fn describe(&self, thinking: Thinking) -> String {
        let from_ralph = self.chosen_by_ralph(0.0, thinking);
        let groups = match self {
            Self::Server(reported) if reported.is_empty() => {
                return "set by the server, which does not report the values".to_owned();
            }
            Self::Server(reported) => vec![(reported.clone(), "the server")],
            Self::Ralph => vec![(from_ralph, "Ralph, since the server does not sample")],
            Self::ModelFiles { modelfile, gguf } => vec![
                (modelfile.clone(), "the Modelfile"),
                (without(gguf, modelfile), "the model's GGUF file"),
                (from_ralph, "Ralph, since the model's files set no value"),
            ],
        };
        let mut parts = Vec::new();
        for (values, source) in groups {
            if !values.is_empty() {
                parts.push(format!("{} from {source}", format_values(&values)));
            }
        }
        parts.join("; ")
    }

    /// Ralph's defaults, less those that the server or the model's files set.
    fn chosen_by_ralph(&self, temperature: f64, thinking: Thinking) -> SamplingValues {
        match self {
            Self::Server(_) => SamplingValues::new(),
            Self::Ralph => default_values(temperature, thinking),
            Self::ModelFiles { modelfile, gguf } => {
                let mut values = default_values(temperature, thinking);
                // Code repeats itself by nature, so Ollama's default penalty is switched off.
                values.insert("repeat_penalty".to_owned(), 1.0);
                values.retain(|name, _| !modelfile.contains_key(name) && !gguf.contains_key(name));
                values
            }
        }
    }
}

fn default_values(temperature: f64, thinking: Thinking) -> SamplingValues {
    if thinking.is_possible() {
        let temperature = temperature.max(THINKING_TEMPERATURE);
        SamplingValues::from([
            ("temperature".to_owned(), temperature),
            ("top_p".to_owned(), THINKING_TOP_P),
        ])
    } else {
        SamplingValues::from([("temperature".to_owned(), temperature)])
    }
}

/// The `values` for which `overrides` has no value.
fn without(values: &SamplingValues, overrides: &SamplingValues) -> SamplingValues {
    let mut rest = values.clone();
    rest.retain(|name, _| !overrides.contains_key(name));
    rest
}

/// Such as "temperature 0.7, top_k 20".
fn format_values(values: &SamplingValues) -> String {
    let mut parts = Vec::new();
    for (name, value) in values {
        let rounded = (value * 1000.0).round() / 1000.0;
        parts.push(format!("{name} {rounded}"));
    }
    parts.join(", ")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn values(pairs: &[(&str, f64)]) -> SamplingValues {
        pairs
            .iter()
            .map(|(name, value)| ((*name).to_owned(), *value))
            .collect()
    }

    fn files(modelfile: &[(&str, f64)], gguf: &[(&str, f64)]) -> Sampling {
        Sampling::ModelFiles {
            modelfile: values(modelfile),
            gguf: values(gguf),
        }
    }

    #[test]
    fn only_what_is_left_unset_is_sent() {
        let table = [
            (Sampling::default(), Thinking::Always, json!({})),
            (
                Sampling::Ralph,
                Thinking::Never,
                json!({ "temperature": 0.0 }),
            ),
            (
                files(&[], &[]),
                Thinking::Never,
                json!({ "temperature": 0.0, "repeat_penalty": 1.0 }),
            ),
            (
                files(&[], &[]),
                Thinking::OnRequest,
                json!({ "temperature": 0.6, "top_p": 0.95, "repeat_penalty": 1.0 }),
            ),
            (
                files(&[("temperature", 0.7), ("repeat_penalty", 1.05)], &[]),
                Thinking::Never,
                json!({}),
            ),
            (
                files(
                    &[("top_p", 0.8)],
                    &[("temperature", 1.0), ("top_p", 0.9), ("top_k", 20.0)],
                ),
                Thinking::OnRequest,
                json!({ "temperature": 1.0, "top_k": 20, "repeat_penalty": 1.0 }),
            ),
        ];
        for (sampling, thinking, expected) in table {
            let mut sent = json!({});
            sampling.write_into(&mut sent, 0.0, thinking);
            assert_eq!(sent, expected, "{sampling:?}");
        }
    }

    #[test]
    fn each_value_is_described_with_its_source() {
        let table = [
            (
                Sampling::default(),
                "set by the server, which does not report the values",
            ),
            (
                Sampling::Server(values(&[("temperature", 0.800_000_01)])),
                "temperature 0.8 from the server",
            ),
            (
                files(&[("temperature", 0.7)], &[("repeat_penalty", 1.05)]),
                "temperature 0.7 from the Modelfile; repeat_penalty 1.05 from the model's GGUF file",
            ),
        ];
        for (sampling, expected) in table {
            assert_eq!(sampling.describe(Thinking::Never), expected);
        }
    }
}
