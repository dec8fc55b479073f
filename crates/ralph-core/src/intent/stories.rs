//! Reads stories in JSON, from a file such as `prd.json` or from a fenced block.

use serde_json::{Map, Value};

use super::left_out::{LeftOut, Reason};
use super::{Intent, Requirement};
use crate::text::{contains_any, one_line};
use crate::{Error, Result};

/// The keys that say what a story is. An object needs one of them to be a story.
const SUMMARY_KEYS: [&str; 2] = ["title", "description"];
/// The keys that say nothing about the work.
const BOOKKEEPING_KEYS: [&str; 7] = [
    "id",
    "status",
    "priority",
    "category",
    "updatedAt",
    "createdAt",
    "dependencies",
];
/// The keys whose value `true` marks a story as done.
const TICK_KEYS: [&str; 3] = ["passes", "complete", "completed"];
const DONE_STATUSES: [&str; 3] = ["done", "complete", "completed"];
const ABANDONED_STATUSES: [&str; 3] = ["cancelled", "canceled", "deferred"];

/// Adds the title, constraints and stories of a JSON file to `intent`.
pub(super) fn read_file(name: &str, text: &str, intent: &mut Intent) -> Result<()> {
    let root: Value = serde_json::from_str(text).map_err(|error| {
        Error::setup(
            format!("{name} is not valid JSON: {error}"),
            "Fix the JSON, or write the intent in Markdown.",
        )
    })?;
    let stories = find_stories(&root);
    if stories.is_empty() {
        return Err(Error::setup(
            format!("{name} has no story"),
            "Give each story a \"title\" or a \"description\".",
        ));
    }
    if intent.title.is_empty() {
        let keys = ["project", "name", "title"];
        let title = keys.iter().find_map(|key| root[key].as_str());
        intent.title = one_line(title.unwrap_or_default(), 100);
    }
    if let Some(description) = root["description"].as_str() {
        intent.background.push(description.to_owned());
    }
    if let Some(constraints) = root["constraints"].as_array() {
        let texts = constraints.iter().filter_map(Value::as_str);
        intent.constraints.extend(texts.map(str::to_owned));
    }
    for story in stories {
        if story.is_abandoned() {
            let reason = Reason::Status(story.status().unwrap_or_default());
            intent.left_out.push(LeftOut::new(reason, &story.text()));
        } else {
            intent.requirements.push(story.to_requirement());
        }
    }
    Ok(())
}

/// The stories in a fenced block. Sample data may have titles too, so each story must have criteria or a done flag.
pub(super) fn parse_block(text: &str) -> Vec<Requirement> {
    let values: Vec<Value> = serde_json::Deserializer::from_str(text)
        .into_iter()
        .map_while(Result::ok)
        .collect();
    let stories: Vec<Story> = values.iter().flat_map(find_stories).collect();
    if !stories.iter().all(Story::has_criteria_or_tick) {
        return Vec::new();
    }
    stories.iter().map(Story::to_requirement).collect()
}

/// The innermost objects with a title or a description. Subtasks stay a part of their story.
fn find_stories(value: &Value) -> Vec<Story<'_>> {
    match value {
        Value::Array(items) => items.iter().flat_map(find_stories).collect(),
        Value::Object(fields) => {
            let inner: Vec<Story> = fields
                .iter()
                .filter(|(key, _)| !matches!(key.as_str(), "metadata" | "subtasks"))
                .flat_map(|(_, value)| find_stories(value))
                .collect();
            let story = Story(fields);
            let has_summary = story.summary().any(|text| !text.trim().is_empty());
            if inner.is_empty() && has_summary {
                vec![story]
            } else {
                inner
            }
        }
        _ => Vec::new(),
    }
}

/// The JSON object of a story or a subtask.
struct Story<'a>(&'a Map<String, Value>);

impl Story<'_> {
    fn to_requirement(&self) -> Requirement {
        Requirement {
            text: self.text(),
            ticked: self.is_ticked(),
        }
    }

    /// The title and the description, then any other sentences, and then the parts as a list.
    fn text(&self) -> String {
        let mut lines: Vec<String> = self.summary().map(str::to_owned).collect();
        for detail in self.details().filter_map(Value::as_str) {
            // A single word is most often a tag.
            if detail.trim().contains(' ') {
                lines.push(detail.to_owned());
            }
        }
        for part in self.parts() {
            let item = match part {
                Value::String(line) => line.clone(),
                Value::Object(fields) if !Story(fields).is_abandoned() => {
                    Story(fields).text().replace('\n', "\n  ")
                }
                _ => continue,
            };
            if !item.is_empty() {
                lines.push(format!("- {item}"));
            }
        }
        lines.join("\n").trim().to_owned()
    }

    fn summary(&self) -> impl Iterator<Item = &str> {
        SUMMARY_KEYS
            .iter()
            .filter_map(|key| self.0.get(*key)?.as_str())
    }

    /// The values that are neither summary nor bookkeeping.
    fn details(&self) -> impl Iterator<Item = &Value> {
        self.0
            .iter()
            .filter(|(key, _)| !SUMMARY_KEYS.contains(&key.as_str()))
            .filter(|(key, _)| !BOOKKEEPING_KEYS.contains(&key.as_str()))
            .map(|(_, value)| value)
    }

    /// The criteria and subtasks: each nested object, and each element of a list.
    fn parts(&self) -> impl Iterator<Item = &Value> {
        self.details().flat_map(|value| match value {
            Value::Array(items) => items.as_slice(),
            Value::Object(_) => std::slice::from_ref(value),
            _ => &[],
        })
    }

    fn has_criteria_or_tick(&self) -> bool {
        let key_parts = ["passes", "steps", "criteria", "acceptance"];
        self.0.keys().any(|key| contains_any(key, &key_parts))
            || (self.0.contains_key("complete") && self.0.contains_key("description"))
    }

    /// Whether the story is marked as done, and none of its subtasks is pending.
    fn is_ticked(&self) -> bool {
        let has_tick = TICK_KEYS
            .iter()
            .any(|key| self.0.get(*key) == Some(&Value::Bool(true)));
        let mut subtasks = self.parts().filter_map(Value::as_object).map(Story);
        (has_tick || self.is_done()) && !subtasks.any(|subtask| subtask.is_pending())
    }

    /// In lower case.
    fn status(&self) -> Option<String> {
        Some(self.0.get("status")?.as_str()?.to_lowercase())
    }

    fn is_done(&self) -> bool {
        self.status()
            .is_some_and(|status| DONE_STATUSES.contains(&status.as_str()))
    }

    fn is_abandoned(&self) -> bool {
        self.status()
            .is_some_and(|status| ABANDONED_STATUSES.contains(&status.as_str()))
    }

    fn is_pending(&self) -> bool {
        self.status().is_some() && !self.is_done() && !self.is_abandoned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_has_stories_only_if_each_has_criteria_or_a_tick() {
        let table: [(&str, &[&str]); 5] = [
            (
                r#"{"title": "A", "acceptanceCriteria": ["b", ""]}"#,
                &["A\n- b"],
            ),
            (
                r#"{"title": "A", "passes": false} {"title": "B", "passes": true}"#,
                &["A", "B"],
            ),
            (
                r#"{"title": "Frame", "all": [{"title": "A", "tag": "ui", "steps": []}]}"#,
                &["A"],
            ),
            (r#"[{"title": "A", "passes": true}, {"title": "B"}]"#, &[]),
            (r#"{"title": "Buy milk", "complete": false}"#, &[]),
        ];
        for (json, expected) in table {
            let texts = parse_block(json).into_iter().map(|story| story.text);
            assert_eq!(Vec::from_iter(texts), expected, "{json}");
        }
    }

    #[test]
    fn a_story_is_ticked_if_it_is_done_and_no_subtask_is_pending() {
        let table = [
            (r#"{"passes": true}"#, true),
            (r#"{"passes": "true"}"#, false),
            (
                r#"{"status": "Done", "subtasks": [{"status": "cancelled"}]}"#,
                true,
            ),
            (
                r#"{"status": "done", "subtasks": [{"status": "pending"}]}"#,
                false,
            ),
        ];
        for (json, expected) in table {
            let fields = serde_json::from_str(json).unwrap();
            assert_eq!(Story(&fields).is_ticked(), expected, "{json}");
        }
    }
}
