//! Who decides how a model is sampled. Ralph sets only what its file and its server leave open.

use std::collections::BTreeMap;

/// By the names that servers use, such as `top_p`.
pub(crate) type Values = BTreeMap<String, f64>;

/// The settings that `doctor` shows.
pub(crate) const NAMES: [&str; 6] = [
    "temperature",
    "top_p",
    "top_k",
    "min_p",
    "repeat_penalty",
    "presence_penalty",
];
/// A model that thinks loops at a low temperature. Most makers of such models advise these two.
const THINKING_TEMPERATURE: f64 = 0.6;
const THINKING_TOP_P: f64 = 0.95;

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Sampling {
    /// The server decides. These are the values that it tells.
    Servers(Values),
    /// Ollama applies those of the Modelfile. It ignores those in the weights' own file, so they are sent.
    Files { modelfile: Values, weights: Values },
    /// The server would always take the likeliest token, so no second attempt could differ.
    Open,
}

impl Default for Sampling {
    fn default() -> Self {
        Self::Servers(Values::new())
    }
}

impl Sampling {
    /// The values for a request that would like this `temperature`.
    pub(crate) fn to_send(&self, temperature: f64, can_think: bool) -> Values {
        let mut values = self.left_to_ralph(temperature, can_think);
        if let Self::Files { modelfile, weights } = self {
            values.extend(without(weights, modelfile));
        }
        values
    }

    fn left_to_ralph(&self, temperature: f64, can_think: bool) -> Values {
        let mut values = Values::from([("temperature".to_owned(), temperature)]);
        if can_think {
            values.insert(
                "temperature".to_owned(),
                temperature.max(THINKING_TEMPERATURE),
            );
            values.insert("top_p".to_owned(), THINKING_TOP_P);
        }
        match self {
            Self::Servers(_) => Values::new(),
            Self::Open => values,
            Self::Files { modelfile, weights } => {
                // Code repeats itself by nature, so Ollama's own penalty for that is switched off.
                values.insert("repeat_penalty".to_owned(), 1.0);
                without(&without(&values, modelfile), weights)
            }
        }
    }

    /// The values of a first attempt, and where each comes from.
    pub(crate) fn describe(&self, can_think: bool) -> String {
        let ralphs = self.left_to_ralph(0.0, can_think);
        let groups = match self {
            Self::Servers(told) if told.is_empty() => {
                return "as the server is set, which it does not tell".to_owned();
            }
            Self::Servers(told) => vec![(told.clone(), "the server")],
            Self::Open => vec![(ralphs, "Ralph, since the server does not sample")],
            Self::Files { modelfile, weights } => vec![
                (modelfile.clone(), "the Modelfile"),
                (without(weights, modelfile), "the model's GGUF file"),
                (ralphs, "Ralph, since the model's file leaves that open"),
            ],
        };
        let mut parts = Vec::new();
        for (values, source) in groups.iter().filter(|(values, _)| !values.is_empty()) {
            let shown = values
                .iter()
                .map(|(name, value)| format!("{name} {}", (value * 1000.0).round() / 1000.0));
            parts.push(format!(
                "{} from {source}",
                Vec::from_iter(shown).join(", ")
            ));
        }
        parts.join("; ")
    }
}

fn without(values: &Values, others: &Values) -> Values {
    let mut rest = values.clone();
    rest.retain(|name, _| !others.contains_key(name));
    rest
}

/// Servers refuse `20.0` where they want a whole number.
pub(crate) fn write_into(object: &mut serde_json::Value, values: Values) {
    for (name, value) in values {
        object[&name] = match name.as_str() {
            "top_k" => (value as i64).into(),
            _ => value.into(),
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(pairs: &[(&str, f64)]) -> Values {
        pairs
            .iter()
            .map(|(name, value)| ((*name).to_owned(), *value))
            .collect()
    }

    fn files(modelfile: &[(&str, f64)], weights: &[(&str, f64)]) -> Sampling {
        Sampling::Files {
            modelfile: values(modelfile),
            weights: values(weights),
        }
    }

    #[test]
    fn only_what_is_left_open_is_sent() {
        let no_penalty = ("repeat_penalty", 1.0);
        let table = [
            (Sampling::default(), true, vec![]),
            (Sampling::Open, false, vec![("temperature", 0.0)]),
            (
                files(&[], &[]),
                false,
                vec![("temperature", 0.0), no_penalty],
            ),
            (
                files(&[], &[]),
                true,
                vec![("temperature", 0.6), ("top_p", 0.95), no_penalty],
            ),
            (
                files(&[("temperature", 0.7), ("repeat_penalty", 1.05)], &[]),
                false,
                vec![],
            ),
            (
                files(&[("top_p", 0.8)], &[("temperature", 1.0), ("top_p", 0.9)]),
                true,
                vec![("temperature", 1.0), no_penalty],
            ),
        ];
        for (sampling, can_think, sent) in table {
            assert_eq!(
                sampling.to_send(0.0, can_think),
                values(&sent),
                "{sampling:?}"
            );
        }
    }
}
