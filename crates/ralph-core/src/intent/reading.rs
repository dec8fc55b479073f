//! The labels in a run's `reading.md`.
//!
//! Where structure does not decide what a block of text is, the model labels it. The user may correct the label.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Deserialize;
use strum::{Display, EnumString, IntoStaticStr};

use super::revision::Revision;
use crate::text::{fingerprint, one_line, regex};

// The variants have plain comments, since a doc comment would change the schema that the model is given.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema, Display, EnumString, IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub(crate) enum Label {
    Work,
    Constraint,
    // Background, which asks for nothing.
    Context,
    // An order to an agent, such as "commit often".
    Order,
    Later,
    // A transcript of what happens today.
    #[schemars(skip)]
    Symptom,
}

/// A block of text whose label is a guess.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct UndecidedBlock {
    pub text: String,
    pub label: Label,
    /// The block is a list of paths. The label `constraint` protects them.
    pub lists_paths: bool,
    pub is_above_checklist: bool,
}

impl UndecidedBlock {
    /// Whether the label is in doubt even if no other is. Otherwise an intent's only undecided block is its work.
    pub(crate) fn is_doubtful_alone(&self) -> bool {
        self.lists_paths || self.is_above_checklist
    }
}

/// What a run knows of the parts of its intent, beyond their structure.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Labels {
    /// The labels of blocks and transcripts, by the fingerprint of their text.
    by_text: BTreeMap<String, Label>,
    /// The keys of the comments that the run has as feedback. They are not work a second time.
    feedback_comments: BTreeSet<String>,
}

impl Labels {
    pub(crate) const FILE: &str = "reading.md";
    pub(crate) const PREFACE: &str = "# How the intent was read\n\n\
        To correct a line, change its first word to work, constraint, context, order or later. \
        For a transcript, write work if it must pass, or symptom if it shows the bug.\n\n";

    /// Parses the text of `reading.md`. A line that has no known label is ignored.
    pub(crate) fn parse(text: &str) -> Self {
        let line = regex!(r"(?m)^\W*(?<label>[A-Za-z]+)\b.*<!-- (?<fingerprint>\w+) -->\s*$");
        let mut labels = BTreeMap::new();
        for found in line.captures_iter(text) {
            if let Ok(label) = found["label"].parse() {
                labels.insert(found["fingerprint"].to_owned(), label);
            }
        }
        Self {
            by_text: labels,
            feedback_comments: BTreeSet::new(),
        }
    }

    pub(crate) fn with_feedback(mut self, revisions: &[Revision]) -> Self {
        let keys = revisions.iter().flat_map(Revision::comments);
        self.feedback_comments.extend(keys.cloned());
        self
    }

    pub(super) fn is_feedback(&self, comment_key: &str) -> bool {
        self.feedback_comments.contains(comment_key)
    }

    /// The label of the block with this text.
    pub(crate) fn label_for(&self, text: &str) -> Option<Label> {
        self.by_text.get(&fingerprint(text)).copied()
    }

    /// The line of `reading.md` that gives `text` this label.
    pub(crate) fn format_line(text: &str, label: Label) -> String {
        let excerpt = one_line(text, 80);
        format!("- {label}: {excerpt} <!-- {} -->\n", fingerprint(text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_user_may_retype_a_label() {
        let line = Labels::format_line("Add it", Label::Later);
        let table = [
            ("- later:", Some(Label::Later)),
            ("* Work:", Some(Label::Work)),
            ("symptom", Some(Label::Symptom)),
            ("- wrok:", None),
        ];
        for (start, expected) in table {
            let text = Labels::PREFACE.to_owned() + &line.replace("- later:", start);
            assert_eq!(
                Labels::parse(&text).label_for("Add it"),
                expected,
                "{start}"
            );
        }
    }

    #[test]
    fn the_model_is_offered_every_label_but_symptom() {
        assert_eq!(
            crate::reply_schema::<Label>(),
            serde_json::json!({"type": "string", "enum": ["work", "constraint", "context", "order", "later"]})
        );
    }
}
