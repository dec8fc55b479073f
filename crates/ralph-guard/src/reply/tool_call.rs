//! Unwraps tool calls that a model wrote as JSON or XML.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value, json};

use super::{Action, patch};
use crate::Call;

const OPENERS: [&str; 7] = [
    "<tool_call>",
    "<|tool_call|>",
    "<function",
    "<invoke",
    "[TOOL_CALLS]",
    "{",
    "[{",
];

/// The actions of a reply that is tool calls, after any sentences that announce them.
pub(super) fn actions(text: &str) -> Option<Vec<Action>> {
    let mut rest = text.trim_start();
    // These marks cannot be prose, so they may stand in the middle of a line.
    let marked = ["<tool_call>", "[TOOL_CALLS]", "<|tool_call|>"]
        .iter()
        .filter_map(|mark| rest.find(mark))
        .min();
    if let Some(at) = marked.filter(|at| !rest[..*at].contains(['`', '{', '<'])) {
        rest = &rest[at..];
    }
    while !OPENERS.iter().any(|opener| rest.starts_with(opener)) && tool_tag(rest).is_none() {
        let (line, after) = rest.split_once('\n')?;
        if !super::is_prose(line) {
            return None;
        }
        rest = after.trim_start();
    }
    let calls = match tool_tag(rest) {
        Some(_) => tag_calls(rest),
        None if rest.starts_with('<') && rest.contains("<parameter") => xml_calls(rest),
        None if rest.contains("<arg_key>") => keyed_calls(rest),
        None => json_calls(rest),
    };
    let found: Vec<Action> = calls
        .iter()
        .map(actions_of)
        .collect::<Option<Vec<_>>>()?
        .concat();
    (!found.is_empty()).then_some(found)
}

/// Why a call that `text` holds as JSON cannot be read. `None` if it holds none, or each is well formed.
pub fn fault_in_a_call(text: &str) -> Option<String> {
    static START: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"\{\s*"name"\s*:\s*"\w+"\s*,\s*"(arguments|parameters)""#)
            .expect("a valid pattern")
    });
    START.find_iter(text).find_map(|start| {
        let mut values =
            serde_json::Deserializer::from_str(&text[start.start()..]).into_iter::<Value>();
        Some(values.next()?.err()?.to_string())
    })
}

fn json_calls(mut text: &str) -> Vec<Value> {
    let mut calls = Vec::new();
    // Mistral's form has the name outside the JSON: `[TOOL_CALLS]name[ARGS]{…}`.
    let mut name = None;
    while let Some(start) = text.find(['{', '[']) {
        if let Some(after) = text[start..].strip_prefix("[TOOL_CALLS]") {
            let end = after.find(['{', '[']).unwrap_or(after.len());
            name = Some(after[..end].trim()).filter(|name| !name.is_empty());
            text = if name.is_some() {
                after.trim_start_matches(|letter| letter != '{')
            } else {
                after
            };
            continue;
        }
        // Sentences may stand around the calls, with brackets of their own.
        let opened = text[start..].trim_start_matches('[').trim_start();
        let opens_a_call = opened
            .strip_prefix('{')
            .is_some_and(|rest| rest.trim_start().starts_with('"'));
        if name.is_none() && !opens_a_call {
            text = &text[start + 1..];
            continue;
        }
        let mut values = serde_json::Deserializer::from_str(&text[start..]).into_iter::<Value>();
        let Some(Ok(mut value)) = values.next() else {
            return Vec::new();
        };
        if let Some(listed) = value.get_mut("tool_calls") {
            value = listed.take();
        }
        match (name.take(), value) {
            (Some(name), arguments) => calls.push(json!({ "name": name, "arguments": arguments })),
            (None, Value::Array(several)) => calls.extend(several),
            (None, one) => calls.push(one),
        }
        text = &text[start + values.byte_offset()..];
    }
    calls
}

/// GLM's form: the name, and then pairs of `<arg_key>` and `<arg_value>`.
fn keyed_calls(text: &str) -> Vec<Value> {
    let pair = |part: &str| {
        let (key, rest) = part.split_once("</arg_key>")?;
        let (value, _) = rest
            .split_once("<arg_value>")?
            .1
            .rsplit_once("</arg_value>")?;
        Some((key.to_owned(), Value::from(value)))
    };
    let call = |call: &str| {
        let mut parts = call.split("<arg_key>");
        let name = parts.next().unwrap_or_default().trim();
        json!({ "name": name, "arguments": parts.filter_map(pair).collect::<Map<_, _>>() })
    };
    text.split("<tool_call>").skip(1).map(call).collect()
}

fn xml_calls(text: &str) -> Vec<Value> {
    static PART: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?s)<(?:function=|invoke name=")(\w+)"?>|<parameter(?:=| name=")(\w+)"?>\n?(.*?)\n?</parameter>"#)
            .expect("a valid pattern")
    });
    let mut calls: Vec<Map<String, Value>> = Vec::new();
    for part in PART.captures_iter(text) {
        match (part.get(1), calls.last_mut()) {
            (Some(name), _) => {
                calls.push(Map::from_iter([("name".to_owned(), name.as_str().into())]))
            }
            (None, Some(call)) => drop(call.insert(part[2].to_owned(), part[3].into())),
            (None, None) => {}
        }
    }
    calls.into_iter().map(Value::Object).collect()
}

/// The tool in a text that opens like `<write_to_file>`.
fn tool_tag(text: &str) -> Option<&str> {
    let (name, _) = text.strip_prefix('<')?.split_once('>')?;
    let is_a_tool = ["file", "diff", "command", "replace", "patch"]
        .iter()
        .any(|word| name.ends_with(word) || name.ends_with("files"));
    (is_a_tool && name.contains('_') && !name.contains(' ') || name == "edit").then_some(name)
}

/// Calls whose tool and arguments are each a tag of that name.
fn tag_calls(mut text: &str) -> Vec<Value> {
    fn element(text: &str) -> Option<(&str, &str, &str)> {
        let (name, rest) = text.trim_start().strip_prefix('<')?.split_once('>')?;
        rest.split_once(&format!("</{name}>"))
            .map(|(inner, after)| (name, inner, after))
    }
    let mut calls = Vec::new();
    while let Some((name, mut inner, after)) = element(text) {
        let mut arguments = Map::new();
        while let Some((key, value, rest)) = element(inner) {
            arguments.insert(
                key.to_owned(),
                value.strip_prefix('\n').unwrap_or(value).into(),
            );
            inner = rest;
        }
        calls.push(json!({ "name": name, "arguments": arguments }));
        text = after;
    }
    calls
}

/// `None` for JSON that is no call, such as a manifest.
fn actions_of(written: &Value) -> Option<Vec<Action>> {
    let inner = written.get("function").filter(|inner| inner.is_object());
    let fields = Call::new("", inner.unwrap_or(written).clone());
    let name = fields.text(&["name", "tool"]).unwrap_or_default();
    let call = match fields.get(&["arguments", "parameters", "args", "input"]) {
        Some(arguments) if !name.is_empty() => Call::new(&name, arguments.clone()),
        _ if fields.script().is_some() => Call::new(
            if name.is_empty() { "run" } else { &name },
            fields.arguments,
        ),
        _ if !name.is_empty()
            && fields
                .get(&["path", "filepath", "summary", "text"])
                .is_some() =>
        {
            Call::new(&name, fields.arguments)
        }
        _ if *written == json!({ "name": "submit" }) => Call::new(&name, json!({})),
        _ => return None,
    };
    let given = call
        .text(&["diff", "patch", "input"])
        .or_else(|| call.arguments.as_str().map(str::to_owned));
    let path = call.path();
    let mut edits = patch::search_blocks(path.clone(), given.as_deref().unwrap_or_default());
    if edits.is_empty() {
        edits = patch::actions(path, given.as_deref().unwrap_or_default());
    }
    Some(if edits.is_empty() {
        vec![Action::Call(call)]
    } else {
        edits
    })
}
