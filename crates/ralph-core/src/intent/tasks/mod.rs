//! Reads the task files of other tools: JSON, JSON Lines, CSV and front matter.
//!
//! Each format gives the named fields of its tasks. `task.rs` makes a `Task` of those, whatever the format.

mod field;
mod front_matter;
mod json;
mod plan;
mod rows;
mod status;
mod task;

use serde_json::Value;

pub(super) use field::Field;
pub(super) use json::{is_meant_as_json, parse_values};
pub(super) use status::{Progress, is_status_of_work};
pub(super) use task::{Fields, Task};

use super::left_out::{LeftOut, Reason};
use super::{Intent, Requirement};
use crate::text::{contains_any, extension, one_line};
use crate::{Error, ErrorKind, Result};

const BYTE_ORDER_MARK: char = '\u{feff}';

/// Whether the file is a list of tasks, and not Markdown.
pub(super) fn is_list_file(name: &str) -> bool {
    matches!(
        extension(&name.to_lowercase()),
        "json" | "jsonl" | "ndjson" | "csv" | "tsv"
    )
}

/// Adds the tasks of a list file to `intent`.
pub(super) fn read_list_file(name: &str, text: &str, intent: &mut Intent) -> Result<()> {
    let text = text.trim_start_matches(BYTE_ORDER_MARK);
    let ending = extension(name).to_lowercase();
    let list = if matches!(ending.as_str(), "csv" | "tsv") {
        rows::find_tasks(name, text)?
    } else {
        let values = json::parse_values(name, text)?;
        if let [root] = values.as_slice() {
            plan::read_root(root, intent);
        }
        let entries = json::find_entries(&values);
        for group in entries.iter().flat_map(|entry| &entry.plans) {
            plan::read(group, intent);
        }
        entries.into_iter().map(|entry| entry.fields).collect()
    };
    if !list.iter().any(says_what_to_do) {
        return Err(Error::setup(
            format!("{name} has no task"),
            "Give each task a \"title\" or a \"description\".",
        ));
    }

    let mut requirements = Vec::new();
    let mut unread_fields = Vec::new();
    for (number, fields) in (1..).zip(&list) {
        let task = Task::from_fields(fields);
        // A plan's finished stories are checked. A tracker's are its whole history, so they are left out.
        let is_plan = ending == "json" && !is_forge_issue(fields);
        if !says_what_to_do(fields) {
            let remark = format!("Skipped item {number} of {name}: it has no title");
            intent.remarks.push(remark);
        } else if task.progress == Progress::Finished && !is_plan {
            leave_out(&task, intent);
        } else {
            requirements.extend(to_requirement(&task, intent));
            unread_fields.extend(task.unread_fields);
        }
    }
    unread_fields.sort();
    unread_fields.dedup();
    if !unread_fields.is_empty() {
        let names = one_line(&unread_fields.join(", "), 200);
        let remark = format!("Fields of {name} that are not read as work: {names}");
        intent.remarks.push(remark);
    }
    if !requirements.is_empty() && requirements.iter().all(|story| story.ticked) {
        let remark =
            format!("Nothing is left to do in {name}, so Ralph checks what is marked as done");
        intent.remarks.push(remark);
    }
    intent.requirements.extend(requirements);
    Ok(())
}

fn says_what_to_do(fields: &Fields) -> bool {
    json::is_task(fields) || !Task::from_fields(fields).title.is_empty()
}

/// The task as a requirement, unless it is dropped. Whatever is dropped is listed in `intent`.
fn to_requirement(task: &Task, intent: &mut Intent) -> Option<Requirement> {
    if task.progress == Progress::Dropped {
        leave_out(task, intent);
        return None;
    }
    for part in task.dropped_parts() {
        leave_out(part, intent);
    }
    Some(Requirement {
        text: task.text(),
        ticked: task.progress == Progress::Finished,
    })
}

fn leave_out(task: &Task, intent: &mut Intent) {
    let reason = Reason::Status(task.status.clone().unwrap_or_default());
    intent.left_out.push(LeftOut::new(reason, &task.text()));
}

/// The stories in a fenced block of JSON. It gives `None` if the block is only data.
pub(super) fn read_block(text: &str, intent: &mut Intent) -> Option<Vec<Requirement>> {
    let mut list = json::find_tasks(&json::leading_values(text));
    list.retain(json::is_task);
    // Sample data may have titles too.
    if list.is_empty() || !list.iter().all(has_criteria_or_tick) {
        return None;
    }
    let tasks = list.iter().map(Task::from_fields);
    Some(
        tasks
            .filter_map(|task| to_requirement(&task, intent))
            .collect(),
    )
}

fn has_criteria_or_tick(fields: &Fields) -> bool {
    let key_parts = ["passes", "steps", "criteria", "acceptance"];
    fields.keys().any(|key| contains_any(key, &key_parts))
        || (fields.contains_key("complete") && fields.contains_key("description"))
}

/// The task in a Markdown file's front matter. It gives `None` if that task is closed, and the file with it.
pub(super) fn read_front_matter(name: &str, text: &str, intent: &mut Intent) -> Option<Task> {
    let parsed = front_matter::parse(text.trim_start_matches(BYTE_ORDER_MARK));
    let mut task = parsed.unwrap_or_else(|error| {
        let error = one_line(&error, 120);
        let remark = format!("Skipped the front matter of {name}, and any status in it: {error}");
        intent.remarks.push(remark);
        Task::default()
    });
    if task.progress == Progress::Open {
        return Some(task);
    }
    if task.title.is_empty() {
        task.title = name.to_owned();
    }
    leave_out(&task, intent);
    None
}

/// The fields of each item in `input`. It gives `None` if the input is plain text.
pub(super) fn parse_input(input: &str) -> Result<Option<Vec<Fields>>> {
    let name = "standard input";
    let input = input.trim_start_matches(BYTE_ORDER_MARK);
    if json::is_meant_as_json(input) {
        let values = json::parse_values(name, input)?;
        let entries = json::find_entries(&values).into_iter();
        Ok(Some(entries.map(plan::to_standalone_task).collect()))
    } else if rows::starts_with_header(input) {
        rows::find_tasks(name, input).map(Some)
    } else {
        Ok(None)
    }
}

/// Whether `gh` or `glab` printed these fields. GitHub has a state and a body, where others have a status and a description.
pub(super) fn is_forge_issue(fields: &Fields) -> bool {
    let is_of_other_tool = |(name, value): (&String, &Value)| match Field::from_name(name) {
        Field::Criteria | Field::Detail | Field::Plan => true,
        Field::Description => name != "body",
        Field::Status => name != "state",
        Field::Tick => name != "closed",
        Field::Unknown => value.is_array() && !fields.contains_key("number"),
        _ => false,
    };
    fields.contains_key("iid")
        || (fields.contains_key("title") && !fields.iter().any(is_of_other_tool))
}

/// The error for input whose tasks are all closed. `reason` says how they are.
pub(super) fn nothing_to_do(reason: String) -> Error {
    Error::new(
        ErrorKind::NothingToDo,
        reason,
        "To work on a closed task anyway, change its status or leave the status out.",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_description_of_a_plan_or_an_epic_is_background() {
        let table = [
            r#"{"description": "B", "stories": [{"title": "C"}, {"title": "D"}]}"#,
            r#"{"epics": [{"description": "B", "stories": [{"title": "C"}]}]}"#,
        ];
        for json in table {
            let mut intent = Intent::default();
            read_list_file("a.json", json, &mut intent).unwrap();
            assert_eq!(intent.background, ["B"], "{json}");
        }
    }

    #[test]
    fn a_block_has_stories_only_if_each_has_criteria_or_a_tick() {
        let table: [(&str, &[&str]); 6] = [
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
            (r#"{"title": "A", "steps": [], "status": "cancelled"}"#, &[]),
        ];
        for (json, expected) in table {
            let stories = read_block(json, &mut Intent::default()).unwrap_or_default();
            let texts = stories.into_iter().map(|story| story.text);
            assert_eq!(Vec::from_iter(texts), expected, "{json}");
        }
    }
}
