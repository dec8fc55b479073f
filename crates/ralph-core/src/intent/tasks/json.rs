//! Finds the tasks in JSON, in JSON Lines, and in several JSON values one after another.

use serde_json::{Deserializer, Value};

use super::field::Field;
use super::status::Progress;
use super::task::{Fields, Task, texts_of};
use crate::text::regex;
use crate::{Error, Result};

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
    if parse_values("", text).is_ok() {
        return true;
    }
    let values = leading_values(text);
    if values.is_empty() {
        return regex!(r#"^[\[\s]*(\{\s*(["']|$)|$)"#).is_match(text);
    }
    // A sentence may begin with the data that it is about.
    values.iter().any(|value| !find_inside(value).is_empty())
}

/// The fields of each task. An entry of a list is returned even if it is no task, so that it can be reported.
pub(super) fn find_tasks(values: &[Value]) -> Vec<Fields> {
    let mut tasks = Vec::new();
    for value in values {
        match value {
            Value::Array(entries) => tasks.extend(find_tasks(entries)),
            _ => {
                let found = find_inside(value);
                if found.is_empty() {
                    tasks.push(value.as_object().cloned().unwrap_or_default());
                }
                tasks.extend(found);
            }
        }
    }
    tasks
}

/// The innermost objects that are tasks, and their siblings in a list.
fn find_inside(value: &Value) -> Vec<Fields> {
    match value {
        Value::Array(entries) => find_in_list(entries),
        Value::Object(fields) => find_in_object(fields),
        _ => Vec::new(),
    }
}

fn find_in_list(entries: &[Value]) -> Vec<Fields> {
    let found: Vec<Vec<Fields>> = entries.iter().map(find_inside).collect();
    if found.iter().all(Vec::is_empty) {
        return Vec::new();
    }
    let mut tasks = Vec::new();
    for (entry, inner) in entries.iter().zip(found) {
        if inner.is_empty() {
            tasks.extend(entry.as_object().cloned());
        }
        tasks.extend(inner);
    }
    tasks
}

fn find_in_object(fields: &Fields) -> Vec<Fields> {
    let is_task = is_task(fields);
    // What a closed task holds is closed with it.
    if is_task && Task::from_fields(fields).progress != Progress::Open {
        return vec![fields.clone()];
    }
    let mut inner = Vec::new();
    for (name, value) in fields {
        // A milestone, a label or a subtask has a title too.
        let belongs_to_task = is_task && Field::from_name(name) != Field::Unknown;
        if !belongs_to_task && name != "metadata" {
            inner.extend(find_inside(value));
        }
    }
    if is_task && inner.is_empty() {
        inner.push(fields.clone());
    }
    inner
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
