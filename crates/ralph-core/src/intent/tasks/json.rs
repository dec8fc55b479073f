//! Finds the tasks in JSON, in JSON Lines, and in several JSON values one after another.

use serde_json::{Deserializer, Value};

use super::field::{Field, names_a_task_list};
use super::status::Progress;
use super::task::{Fields, Task, texts_of, values_of};
use crate::text::regex;
use crate::{Error, Result};

/// A task, with the objects that hold it.
#[derive(Default)]
pub(super) struct Entry<'a> {
    pub fields: Fields,
    /// The innermost first.
    pub plans: Vec<&'a Fields>,
}

impl Entry<'_> {
    fn new(fields: &Fields) -> Self {
        Self {
            fields: fields.clone(),
            plans: Vec::new(),
        }
    }
}

/// Every value in `text`. The error names the line and the column.
pub(crate) fn parse_values(name: &str, text: &str) -> Result<Vec<Value>> {
    let values: serde_json::Result<_> = Deserializer::from_str(text).into_iter().collect();
    values.map_err(|error| {
        let hint = if error.is_eof() {
            "The JSON is cut off. Export it again."
        } else {
            "Fix the JSON, or write the intent in Markdown."
        };
        Error::setup(format!("{name} is not valid JSON: {error}"), hint)
    })
}

/// The values before the first error.
pub(super) fn leading_values(text: &str) -> Vec<Value> {
    let values = Deserializer::from_str(text).into_iter();
    values.map_while(Result::ok).collect()
}

/// Whether `text` is JSON, whole or broken. Prose may start with a bracket too, as in "[Bug] It crashes".
pub(crate) fn is_meant_as_json(text: &str) -> bool {
    if !text.trim_start().starts_with(['[', '{']) {
        return false;
    }
    let mut values = Vec::new();
    for value in Deserializer::from_str(text).into_iter() {
        match value {
            Ok(value) => values.push(value),
            Err(_) => return is_broken_json(text, &values),
        }
    }
    true
}

/// `values` are those before the error in `text`.
fn is_broken_json(text: &str, values: &[Value]) -> bool {
    if values.is_empty() {
        return regex!(r#"^[\[\s]*(\{\s*(["']|$)|$)"#).is_match(text);
    }
    // A sentence may begin with the data that it is about.
    values.iter().any(|value| !find_inside(value).is_empty())
}

/// The fields of each task. An entry of a list is returned even if it is no task, so that it can be reported.
pub(super) fn find_tasks(values: &[Value]) -> Vec<Fields> {
    let entries = find_entries(values).into_iter();
    entries.map(|entry| entry.fields).collect()
}

/// Like `find_tasks`, with the plans around each task.
pub(super) fn find_entries(values: &[Value]) -> Vec<Entry<'_>> {
    let mut tasks = Vec::new();
    for value in values {
        match value {
            Value::Array(entries) => tasks.extend(find_entries(entries)),
            _ => {
                let found = find_inside(value);
                if found.is_empty() {
                    tasks.push(value.as_object().map(Entry::new).unwrap_or_default());
                }
                tasks.extend(found);
            }
        }
    }
    tasks
}

/// The objects that are tasks and no plans, and their siblings in a list.
fn find_inside(value: &Value) -> Vec<Entry<'_>> {
    match value {
        Value::Array(entries) => find_in_list(entries),
        Value::Object(fields) => find_in_object(fields),
        _ => Vec::new(),
    }
}

fn find_in_list(entries: &[Value]) -> Vec<Entry<'_>> {
    let found: Vec<Vec<Entry>> = entries.iter().map(find_inside).collect();
    if found.iter().all(Vec::is_empty) {
        return Vec::new();
    }
    let mut tasks = Vec::new();
    for (entry, inner) in entries.iter().zip(found) {
        if inner.is_empty() {
            tasks.extend(entry.as_object().map(Entry::new));
        }
        tasks.extend(inner);
    }
    tasks
}

fn find_in_object(fields: &Fields) -> Vec<Entry<'_>> {
    let is_task = is_task(fields);
    // What a closed task holds is closed with it.
    if is_task && Task::from_fields(fields).progress != Progress::Open {
        return vec![Entry::new(fields)];
    }
    let mut inner = Vec::new();
    for (name, value) in fields {
        let belongs_to_task = is_task && !holds_stories(fields, name, value);
        if !belongs_to_task && name != "metadata" {
            inner.extend(find_inside(value));
        }
    }
    for entry in &mut inner {
        entry.plans.push(fields);
    }
    if is_task && inner.is_empty() {
        inner.push(Entry::new(fields));
    }
    inner
}

/// Whether this field makes `owner` a plan. In doubt it does not, since a task keeps the text of its parts.
fn holds_stories(owner: &Fields, name: &str, value: &Value) -> bool {
    // A milestone, a label, a subtask or a step has a title too.
    if Field::from_name(name) != Field::Unknown || name.eq_ignore_ascii_case("steps") {
        return false;
    }
    match value {
        Value::Array(_) | Value::Object(_) if names_a_task_list(name) => true,
        Value::Array(entries) => {
            let mut objects = entries.iter().filter_map(Value::as_object);
            objects.any(is_story) && !is_tracked(owner)
        }
        Value::Object(fields) => fields
            .iter()
            .any(|(name, value)| holds_stories(owner, name, value)),
        _ => false,
    }
}

/// A file or a parameter has a description too, so a story needs more.
fn is_story(fields: &Fields) -> bool {
    has_any(fields, &[Field::Title, Field::Tick, Field::Criteria])
        || (has_any(fields, &[Field::OtherTitle]) && has_any(fields, &[Field::Status]))
}

/// Whether the object has the marks of a single task.
fn is_tracked(fields: &Fields) -> bool {
    has_any(fields, &[Field::Status, Field::Tick, Field::Criteria])
        || ["number", "iid"]
            .iter()
            .any(|key| fields.contains_key(*key))
}

fn has_any(fields: &Fields, wanted: &[Field]) -> bool {
    wanted
        .iter()
        .any(|field| values_of(fields, *field).next().is_some())
}

/// Many things have a name, so a name counts only beside a status.
pub(super) fn is_task(fields: &Fields) -> bool {
    let has = |field| texts_of(fields, field).next().is_some();
    has(Field::Title)
        || has(Field::Description)
        || (has(Field::OtherTitle) && Task::from_fields(fields).status.is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn broken_json_is_told_from_prose_that_starts_with_a_bracket() {
        let table = [
            ("[]", true),
            ("[\n", true),
            (r#" [ {"title": "A"}, {"ti"#, true),
            ("{\"title\": \"A\"}\n{\"title\": ", true),
            ("[{\"title\": \"A\"}]\nwarning: slow", true),
            ("[{'title': 'A'}]", true),
            ("[Bug] it crashes", false),
            ("[the docs](docs.md) are wrong", false),
            ("[ ] Add export", false),
            ("[1, 2] is sorted wrongly", false),
            ("{name} is not filled in", false),
            (r#"{"a": 1} crashes the parser"#, false),
            ("12", false),
        ];
        for (text, expected) in table {
            assert_eq!(is_meant_as_json(text), expected, "{text}");
        }
    }

    #[test]
    fn tasks_are_found_inside_their_wrappers() {
        let table: [(&str, &[&str]); 6] = [
            (
                r#"{"title": "A"}{"title": "B"} [{"title": "C"}]"#,
                &["A", "B", "C"],
            ),
            (
                r#"{"title": "Plan", "all": [{"title": "A"}, {"id": 2}]}"#,
                &["A", ""],
            ),
            (
                r#"[{"title": "A", "milestone": {"title": "v1"}}, 7]"#,
                &["A", ""],
            ),
            (
                r#"{"title": "A", "labels": [{"description": "A fault"}]}"#,
                &["A"],
            ),
            (
                r#"{"issues": [{"fields": {"summary": "A", "status": {"name": "New"}}}]}"#,
                &["A"],
            ),
            (
                r#"{"title": "Epic", "status": "cancelled", "all": [{"title": "A"}]}"#,
                &["Epic"],
            ),
        ];
        for (text, expected) in table {
            let tasks = find_tasks(&parse_values("", text).unwrap());
            let titles = tasks.iter().map(|fields| Task::from_fields(fields).title);
            assert_eq!(Vec::from_iter(titles), expected, "{text}");
        }
    }
}
