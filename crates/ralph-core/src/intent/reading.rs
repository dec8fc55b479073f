//! Where structure does not decide what a block is, the model may label it, and the user may correct the label.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::text::{fingerprint, one_line, regex};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Label {
    Work,
    Constraint,
    Context,
    Order,
    Later,
    /// For a transcript: what happens today.
    #[schemars(skip)]
    Symptom,
}

const NAMES: [(Label, &str); 6] = [
    (Label::Work, "work"),
    (Label::Constraint, "constraint"),
    (Label::Context, "context"),
    (Label::Order, "order"),
    (Label::Later, "later"),
    (Label::Symptom, "symptom"),
];

impl Label {
    pub(crate) fn name(self) -> &'static str {
        NAMES
            .iter()
            .find(|(label, _)| *label == self)
            .map_or("", |(_, name)| name)
    }
}

/// A block whose label is a guess.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Undecided {
    pub text: String,
    pub label: Label,
    /// Its items are paths, which the label `constraint` protects.
    pub lists_paths: bool,
}

/// Labels, by the fingerprint of each block's text.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Reading(BTreeMap<String, Label>);

impl Reading {
    pub(crate) fn parse(text: &str) -> Self {
        let entry = |found: regex::Captures| {
            let (label, _) = NAMES
                .iter()
                .find(|(_, name)| name.eq_ignore_ascii_case(&found[1]))?;
            Some((found[2].to_owned(), *label))
        };
        Self(
            regex!(r"(?m)^\W*([A-Za-z]+)\b.*<!-- (\w+) -->\s*$")
                .captures_iter(text)
                .filter_map(entry)
                .collect(),
        )
    }

    pub(crate) fn of(&self, text: &str) -> Option<Label> {
        self.0.get(&fingerprint(text)).copied()
    }

    /// The line that gives `text` this label.
    pub(crate) fn line(text: &str, label: Label) -> String {
        format!(
            "- {}: {} <!-- {} -->\n",
            label.name(),
            one_line(text, 80),
            fingerprint(text)
        )
    }

    pub(crate) const FILE: &str = "reading.md";
    pub(crate) const PREFACE: &str = "# How the intent was read\n\nChange a line's first word to work, constraint, context, order or later, \
        and the run follows. A transcript is work if it must pass, and symptom if it shows the fault.\n\n";
}
