//! Stories in JSON, as `prd.json` or a fenced block.

use serde_json::{Map, Value};

use super::{Intent, Requirement};
use crate::text::one_line;
use crate::{Error, Result};

const WORDS: [&str; 2] = ["title", "description"];
/// Texts that say nothing about the work.
const BOOKKEEPING: [&str; 7] = [
    "id",
    "status",
    "priority",
    "category",
    "updatedAt",
    "createdAt",
    "dependencies",
];
const DONE: [&str; 3] = ["done", "complete", "completed"];
const GIVEN_UP: [&str; 3] = ["cancelled", "canceled", "deferred"];
const TICKS: [&str; 3] = ["passes", "complete", "completed"];

pub(super) fn read_file(name: &str, text: &str, intent: &mut Intent) -> Result<()> {
    let invalid = |error| {
        Error::setup(
            format!("{name} is not valid JSON: {error}"),
            "Mend it there, or write the intent in Markdown.",
        )
    };
    let root: Value = serde_json::from_str(text).map_err(invalid)?;
    let found = stories(&root);
    if found.is_empty() {
        return Err(Error::setup(
            format!("{name} has no story"),
            "Give each story a \"title\" or a \"description\".",
        ));
    }
    if intent.title.is_empty() {
        intent.title = one_line(
            ["project", "name", "title"]
                .iter()
                .find_map(|key| root[key].as_str())
                .unwrap_or_default(),
            100,
        );
    }
    intent
        .background
        .extend(root["description"].as_str().map(str::to_owned));
    intent.constraints.extend(
        root["constraints"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str)
            .map(str::to_owned),
    );
    for story in found {
        match status(story).filter(|status| GIVEN_UP.contains(&status.as_str())) {
            Some(status) => intent.left_out.push(format!(
                "{status}: {}",
                one_line(&requirement(story).text, 60)
            )),
            None => intent.requirements.push(requirement(story)),
        }
    }
    Ok(())
}

/// A block may as well be sample data with a title, so its stories must have criteria or a tick.
pub(super) fn in_block(text: &str) -> Vec<Requirement> {
    let values: Vec<Value> = serde_json::Deserializer::from_str(text)
        .into_iter()
        .map_while(Result::ok)
        .collect();
    let found: Vec<_> = values.iter().flat_map(stories).collect();
    let marks = ["passes", "steps", "criteria", "acceptance"];
    let is_story = |story: &&Map<String, Value>| {
        story
            .keys()
            .any(|key| marks.iter().any(|mark| key.to_lowercase().contains(mark)))
            || story.contains_key("complete") && story.contains_key("description")
    };
    let are_stories = !found.is_empty() && found.iter().all(is_story);
    found
        .into_iter()
        .filter(|_| are_stories)
        .map(requirement)
        .collect()
}

fn status(story: &Map<String, Value>) -> Option<String> {
    Some(story.get("status")?.as_str()?.to_lowercase())
}

/// An object that holds stories is their frame, unless they are its subtasks.
fn stories(value: &Value) -> Vec<&Map<String, Value>> {
    match value {
        Value::Array(items) => items.iter().flat_map(stories).collect(),
        Value::Object(fields) => {
            let inner: Vec<_> = fields
                .iter()
                .filter(|(key, _)| !["metadata", "subtasks"].contains(&key.as_str()))
                .flat_map(|(_, value)| stories(value))
                .collect();
            let has_words = WORDS.iter().any(|key| {
                fields
                    .get(*key)
                    .and_then(Value::as_str)
                    .is_some_and(|text| !text.trim().is_empty())
            });
            if inner.is_empty() && has_words {
                vec![fields]
            } else {
                inner
            }
        }
        _ => Vec::new(),
    }
}

fn requirement(story: &Map<String, Value>) -> Requirement {
    let words = WORDS
        .iter()
        .filter_map(|key| story.get(*key)?.as_str())
        .map(str::to_owned);
    let others = || {
        story.iter().filter(|(key, _)| {
            !WORDS.contains(&key.as_str()) && !BOOKKEEPING.contains(&key.as_str())
        })
    };
    let details = others()
        .filter_map(|(_, value)| value.as_str())
        .filter(|text| text.trim().contains(' '))
        .map(str::to_owned);
    let item = |value: &Value| match value {
        Value::String(line) => Some(format!("- {line}")),
        Value::Object(inner)
            if status(inner).is_none_or(|status| !GIVEN_UP.contains(&status.as_str())) =>
        {
            Some(format!(
                "- {}",
                requirement(inner).text.replace('\n', "\n  ")
            ))
        }
        _ => None,
    };
    let parts = || {
        others().flat_map(|(_, value)| match value {
            Value::Array(items) => items.as_slice(),
            Value::Object(_) => std::slice::from_ref(value),
            _ => &[],
        })
    };
    let items = parts().filter_map(item).filter(|item| item != "- ");
    let has_open_part = parts()
        .filter_map(|part| status(part.as_object()?))
        .any(|status| !DONE.contains(&status.as_str()) && !GIVEN_UP.contains(&status.as_str()));
    let is_marked = TICKS
        .iter()
        .any(|key| story.get(*key) == Some(&Value::Bool(true)))
        || status(story).is_some_and(|status| DONE.contains(&status.as_str()));
    Requirement {
        text: words
            .chain(details)
            .chain(items)
            .collect::<Vec<_>>()
            .join("\n")
            .trim()
            .to_owned(),
        ticked: is_marked && !has_open_part,
    }
}
