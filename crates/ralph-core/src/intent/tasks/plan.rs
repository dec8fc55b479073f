//! What a plan such as `prd.json` says beside its list of tasks.

use serde_json::{Value, json};

use super::field::{Field, PLAN_KEY};
use super::json::Entry;
use super::task::{Fields, texts_of};
use crate::intent::Intent;
use crate::text::one_line;

/// Takes the title, the description and the constraints of a file that is one object.
pub(super) fn read_root(root: &Value, intent: &mut Intent) {
    if intent.title.is_empty() {
        let keys = ["project", "name", "title"];
        let title = keys.iter().find_map(|key| root[key].as_str());
        intent.title = one_line(title.unwrap_or_default(), 100);
    }
    if let Some(plan) = root.as_object() {
        read(plan, intent);
    }
}

/// Takes the description and the constraints of a plan, or of a group in it such as an epic.
pub(super) fn read(plan: &Fields, intent: &mut Intent) {
    for text in texts_of(plan, Field::Description) {
        push_once(&mut intent.background, text);
    }
    for text in constraints_of(plan) {
        push_once(&mut intent.constraints, text);
    }
}

fn push_once(texts: &mut Vec<String>, text: &str) {
    if !texts.iter().any(|known| known == text) {
        texts.push(text.to_owned());
    }
}

/// The fields of a task that gets a run of its own, and so must carry what its plans say.
pub(super) fn to_standalone_task(entry: Entry) -> Fields {
    let mut descriptions = Vec::new();
    let mut constraints = Vec::new();
    for plan in entry.plans.iter().rev() {
        descriptions.extend(texts_of(plan, Field::Description));
        constraints.extend(constraints_of(plan));
    }
    let mut fields = entry.fields;
    if !descriptions.is_empty() || !constraints.is_empty() {
        let plan = json!({ "descriptions": descriptions, "constraints": constraints });
        fields.insert(PLAN_KEY.to_owned(), plan);
    }
    fields
}

fn constraints_of(plan: &Fields) -> Vec<&str> {
    match plan.get("constraints") {
        Some(Value::Array(values)) => values.iter().filter_map(Value::as_str).collect(),
        Some(Value::String(text)) if !text.trim().is_empty() => vec![text],
        _ => Vec::new(),
    }
}
