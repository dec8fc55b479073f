//! Text that was not read as work. The user is shown each piece with the reason, so nothing is dropped silently.

use super::reading::Label;
use crate::text::one_line;

#[derive(Debug, Clone, PartialEq)]
pub(super) struct LeftOut {
    reason: Reason,
    /// The start of the text, on one line.
    excerpt: String,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Reason {
    /// The structure of the text gave it this label.
    Structure(Label),
    /// The model or the user gave it this label, in `reading.md`.
    Reading(Label),
    /// It is a checkbox that an issue form makes its reporter tick.
    FormBox,
    /// It is a task with a status such as "cancelled".
    Status(String),
}

impl LeftOut {
    pub(super) fn new(reason: Reason, text: &str) -> Self {
        Self {
            reason,
            excerpt: one_line(text, 60),
        }
    }

    /// The status of a task that was left out because it is closed.
    pub(super) fn status(&self) -> Option<&str> {
        match &self.reason {
            Reason::Status(status) => Some(status),
            _ => None,
        }
    }

    /// The short form, for the JSON of `ralph check`.
    pub(super) fn to_entry(&self) -> String {
        let reason = match &self.reason {
            Reason::Structure(label) => label.to_string(),
            Reason::Reading(label) => format!("{label}, by the reading"),
            Reason::FormBox => "a form's box".to_owned(),
            Reason::Status(status) => status.clone(),
        };
        format!("{reason}: {}", self.excerpt)
    }

    /// The form that a person reads.
    pub(super) fn to_remark(&self) -> String {
        let reason = match &self.reason {
            Reason::Structure(label) => describe(*label).to_owned(),
            Reason::Reading(label) => format!("{}, says reading.md", describe(*label)),
            Reason::FormBox => "a box of an issue form".to_owned(),
            Reason::Status(status) => format!("its status is {status}"),
        };
        format!("Not a requirement ({reason}): {}", self.excerpt)
    }
}

fn describe(label: Label) -> &'static str {
    match label {
        Label::Context => "background for the model",
        Label::Order => "an order to the agent",
        Label::Later => "left for later",
        Label::Work | Label::Constraint | Label::Symptom => label.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_reason_has_a_short_form_and_a_plain_one() {
        let table = [
            (
                Reason::Structure(Label::Context),
                "context",
                "background for the model",
            ),
            (
                Reason::Reading(Label::Later),
                "later, by the reading",
                "left for later, says reading.md",
            ),
            (Reason::FormBox, "a form's box", "a box of an issue form"),
            (
                Reason::Status("deferred".to_owned()),
                "deferred",
                "its status is deferred",
            ),
        ];
        for (reason, short, plain) in table {
            let left_out = LeftOut::new(reason, "Add\nthemes");
            assert_eq!(left_out.to_entry(), format!("{short}: Add themes"));
            assert_eq!(
                left_out.to_remark(),
                format!("Not a requirement ({plain}): Add themes")
            );
        }
    }
}
