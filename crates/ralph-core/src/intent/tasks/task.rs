//! One task, made from named fields. Every format of task file ends here.

use serde_json::{Map, Value};

use super::field::Field;
use super::status::Progress;
use crate::intent::markup::item_text;
use crate::text::regex;

pub(in crate::intent) type Fields = Map<String, Value>;

/// In a field that Ralph does not know, a shorter text is most often a tag, a date or a person.
const MIN_WORDS_OF_SENTENCE: usize = 3;
/// The same, for scripts such as Chinese, which have no spaces.
const MIN_LETTERS_OF_SENTENCE: usize = 6;

#[derive(Debug, Default)]
pub(in crate::intent) struct Task {
    pub title: String,
    /// The description, and then any other text about the work.
    paragraphs: Vec<String>,
    /// The criteria and subtasks.
    parts: Vec<Task>,
    /// The task's comments, and the description of the plan around it.
    pub background: Vec<String>,
    /// The constraints of that plan.
    constraints: Vec<String>,
    /// In lower case. It is `None` if the task has neither a status nor a tick.
    pub status: Option<String>,
    pub progress: Progress,
    /// The unknown fields whose text was too short to count as work.
    pub unread_fields: Vec<String>,
}

impl Task {
    pub(in crate::intent) fn from_fields(fields: &Fields) -> Self {
        let mut task = Self::default();
        let mut titles = texts_of(fields, Field::Title).chain(texts_of(fields, Field::OtherTitle));
        task.title = titles.next().unwrap_or_default().to_owned();
        let paragraphs =
            texts_of(fields, Field::Description).chain(titles.filter(|text| is_sentence(text)));
        task.paragraphs = paragraphs.map(str::to_owned).collect();
        for (name, value) in fields {
            task.add_field(name, value);
        }
        task.read_status(fields);
        task
    }

    fn add_field(&mut self, name: &str, value: &Value) {
        use Field::{Comments, Criteria, Description, Detail, MaybeBookkeeping, Plan, Unknown};

        match (Field::from_name(name), value) {
            (_, Value::String(text)) if text.trim().is_empty() => {}
            (Criteria, Value::String(text)) => {
                for line in text.lines() {
                    self.add_part(&item_text(line).unwrap_or(line).into());
                }
            }
            (Comments, _) => self.add_comments(value),
            (Plan, _) => {
                self.add_comments(&value["descriptions"]);
                let constraints = value["constraints"].as_array().into_iter().flatten();
                self.constraints = constraints
                    .filter_map(Value::as_str)
                    .map(str::to_owned)
                    .collect();
            }
            (Unknown | MaybeBookkeeping, Value::String(text)) if !is_sentence(text) => {
                self.unread_fields.push(name.to_owned());
            }
            (Detail | Unknown | MaybeBookkeeping, Value::String(text)) => {
                self.paragraphs.push(text.trim().to_owned())
            }
            (MaybeBookkeeping, _) if holds_a_sentence(value) => self.add_part(value),
            (MaybeBookkeeping, _) if !value.is_null() => self.unread_fields.push(name.to_owned()),
            (Criteria | Description | Detail | Unknown, Value::Array(_) | Value::Object(_)) => {
                self.add_part(value);
            }
            _ => {}
        }
    }

    fn add_comments(&mut self, value: &Value) {
        match value {
            Value::Array(values) => values.iter().for_each(|value| self.add_comments(value)),
            Value::Object(fields) => {
                let keys = ["text", "body", "content", "comment", "comments", "nodes"];
                for value in keys.iter().filter_map(|key| fields.get(*key)) {
                    self.add_comments(value);
                }
            }
            Value::String(text) if !text.trim().is_empty() => {
                self.background.push(text.trim().to_owned());
            }
            _ => {}
        }
    }

    fn add_part(&mut self, value: &Value) {
        let part = match value {
            Value::Array(values) => return values.iter().for_each(|value| self.add_part(value)),
            Value::Object(fields) => Self::from_fields(fields),
            Value::String(text) => Self {
                title: text.trim().to_owned(),
                ..Self::default()
            },
            _ => return,
        };
        self.unread_fields.extend_from_slice(&part.unread_fields);
        if part.status.is_some() || !part.is_blank() {
            self.parts.push(part);
        }
    }

    fn read_status(&mut self, fields: &Fields) {
        let ticks = values_of(fields, Field::Tick).filter_map(Value::as_bool);
        let ticks = ticks.map(|is_ticked| if is_ticked { "done" } else { "open" });
        for status in texts_of(fields, Field::Status).chain(ticks) {
            if self.progress == Progress::Open {
                self.set_status(status);
            }
        }
        if self.progress != Progress::Finished {
            // A task that was reopened may still have its old resolution.
            return;
        }
        let mut resolutions = texts_of(fields, Field::Resolution);
        if let Some(reason) =
            resolutions.find(|text| Progress::from_status(text) == Progress::Dropped)
        {
            self.set_status(reason);
        } else if self.parts.iter().any(Self::is_pending) {
            self.progress = Progress::Open;
        }
    }

    fn set_status(&mut self, status: &str) {
        self.status = Some(status.to_lowercase().replace('_', " "));
        self.progress = Progress::from_status(status);
    }

    fn is_pending(&self) -> bool {
        self.status.is_some() && self.progress == Progress::Open
    }

    fn is_blank(&self) -> bool {
        self.title.is_empty() && self.paragraphs.is_empty() && self.wanted_parts().next().is_none()
    }

    /// Whether the task says anything beside its title.
    pub(in crate::intent) fn has_body(&self) -> bool {
        !self.paragraphs.is_empty() || !self.parts.is_empty()
    }

    /// The text of one requirement: the title, the paragraphs, and then the parts as a list.
    pub(in crate::intent) fn text(&self) -> String {
        let mut lines = vec![self.title.clone()];
        lines.extend_from_slice(&self.paragraphs);
        lines.extend(self.wanted_parts().map(|part| part.to_item("-")));
        lines.join("\n").trim().to_owned()
    }

    /// All but the title, as the Markdown of an intent. Each criterion is a checkbox.
    pub(in crate::intent) fn to_markdown(&self) -> String {
        let mut blocks = self.paragraphs.clone();
        if self.wanted_parts().next().is_some() {
            blocks.push("## Acceptance criteria".to_owned());
        }
        for part in self.wanted_parts() {
            let is_finished = part.progress == Progress::Finished;
            blocks.push(part.to_item(if is_finished { "- [x]" } else { "- [ ]" }));
        }
        let dropped = self.dropped_parts();
        if !dropped.is_empty() {
            blocks.push("## Out of scope".to_owned());
        }
        blocks.extend(dropped.iter().map(|part| part.to_item("-")));
        if !self.constraints.is_empty() {
            blocks.push("## Constraints".to_owned());
        }
        for text in &self.constraints {
            blocks.push(format!("- {}", text.replace('\n', "\n  ")));
        }
        blocks.join("\n\n")
    }

    fn to_item(&self, marker: &str) -> String {
        format!("{marker} {}", self.text().replace('\n', "\n  "))
    }

    fn wanted_parts(&self) -> impl Iterator<Item = &Self> {
        let parts = self.parts.iter();
        parts.filter(|part| part.progress != Progress::Dropped && !part.is_blank())
    }

    /// The dropped subtasks, at any depth.
    pub(super) fn dropped_parts(&self) -> Vec<&Self> {
        let mut dropped = Vec::new();
        for part in &self.parts {
            if part.progress == Progress::Dropped {
                dropped.push(part);
            } else {
                dropped.extend(part.dropped_parts());
            }
        }
        dropped
    }
}

pub(super) fn values_of(fields: &Fields, field: Field) -> impl Iterator<Item = &Value> {
    fields
        .iter()
        .filter(move |(name, _)| Field::from_name(name) == field)
        .map(|(_, value)| value)
}

/// The texts that are not blank. Jira and Linear give a status as an object with a name.
pub(super) fn texts_of(fields: &Fields, field: Field) -> impl Iterator<Item = &str> {
    values_of(fields, field)
        .filter_map(|value| value.as_str().or(value["name"].as_str()))
        .map(str::trim)
        .filter(|text| !text.is_empty())
}

fn holds_a_sentence(value: &Value) -> bool {
    match value {
        Value::String(text) => is_sentence(text),
        Value::Array(values) => values.iter().any(holds_a_sentence),
        Value::Object(fields) => fields.values().any(holds_a_sentence),
        _ => false,
    }
}

fn is_sentence(text: &str) -> bool {
    let words = text.split_whitespace();
    let words = words.filter(|word| word.starts_with(char::is_alphabetic));
    let caseless_letters = regex!(r"\p{Lo}").find_iter(text);
    words.count() >= MIN_WORDS_OF_SENTENCE || caseless_letters.count() >= MIN_LETTERS_OF_SENTENCE
}

#[cfg(test)]
mod tests {
    use super::Progress::*;
    use super::*;

    fn parse(json: &str) -> Task {
        Task::from_fields(&serde_json::from_str(json).unwrap())
    }

    #[test]
    fn status_ticks_and_subtasks_give_the_progress() {
        let table = [
            (r#"{"passes": true}"#, Finished),
            (r#"{"passes": "true"}"#, Open),
            (r#"{"STATE": {"name": "Canceled"}}"#, Dropped),
            (
                r#"{"state": "CLOSED", "stateReason": "NOT_PLANNED"}"#,
                Dropped,
            ),
            (r#"{"Status": "Reopened", "Resolution": "Won't Do"}"#, Open),
            (r#"{"Status": "Live", "Status Category": "Done"}"#, Finished),
            (
                r#"{"status": "Done", "subtasks": [{"status": "cancelled"}]}"#,
                Finished,
            ),
            (
                r#"{"status": "done", "subtasks": [{"status": "pending"}]}"#,
                Open,
            ),
        ];
        for (json, expected) in table {
            assert_eq!(parse(json).progress, expected, "{json}");
        }
    }

    #[test]
    fn deep_subtasks_take_no_time() {
        let json = r#"{"subtasks": "#.repeat(100) + r#""A""# + &"}".repeat(100);
        assert!(parse(&json).text().ends_with('A'));
    }

    #[test]
    fn the_text_has_the_work_and_no_bookkeeping() {
        let table = [
            (r#"{"Description": "B", "Summary": "A"}"#, "A\nB"),
            (
                r#"{"title": "A", "assignee": "Ana de la Cruz", "labels": ["ui"]}"#,
                "A",
            ),
            (
                r#"{"title": "A", "説明": "一行ずつ出力する"}"#,
                "A\n一行ずつ出力する",
            ),
            (r#"{"title": "A", "seen": "12/Mar/24 2:15 PM"}"#, "A"),
            (
                r#"{"title": "A", "output": "One row each"}"#,
                "A\nOne row each",
            ),
            (
                r#"{"title": "A", "acceptance_criteria": "- b\n\n- c"}"#,
                "A\n- b\n- c",
            ),
            (
                r#"{"title": "A", "subtasks": [{"title": "B", "status": "deferred"}]}"#,
                "A",
            ),
        ];
        for (json, expected) in table {
            assert_eq!(parse(json).text(), expected, "{json}");
        }
    }
}
