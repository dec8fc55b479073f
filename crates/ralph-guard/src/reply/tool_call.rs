//! Unwraps tool calls that a model wrote as JSON or XML.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};

use super::{Action, Block, Placement};

const OPENERS: [&str; 6] = ["<tool_call>", "<function", "<invoke", "[TOOL_CALLS]", "{", "[{"];

/// The actions of a reply that is tool calls, after any sentences that announce them.
pub(super) fn actions(text: &str) -> Option<Vec<Action>> {
    let mut rest = text.trim_start();
    while !OPENERS.iter().any(|opener| rest.starts_with(opener)) {
        let (line, after) = rest.split_once('\n')?;
        if !super::is_prose(line) {
            return None;
        }
        rest = after.trim_start();
    }
    let calls = if rest.starts_with('<') && rest.contains("<parameter") { xml_calls(rest) } else { json_calls(rest) };
    let found: Vec<Action> = calls.iter().map(action).collect::<Option<_>>()?;
    (!found.is_empty()).then_some(found)
}

fn json_calls(mut text: &str) -> Vec<Value> {
    let mut calls = Vec::new();
    while let Some(start) = text.find(['{', '[']) {
        if let Some(after) = text[start..].strip_prefix("[TOOL_CALLS]") {
            text = after;
            continue;
        }
        let mut values = serde_json::Deserializer::from_str(&text[start..]).into_iter::<Value>();
        match values.next() {
            Some(Ok(Value::Array(several))) => calls.extend(several),
            Some(Ok(one)) => calls.push(one),
            _ => return Vec::new(),
        }
        text = &text[start + values.byte_offset()..];
    }
    calls
}

fn xml_calls(text: &str) -> Vec<Value> {
    static PART: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?s)<(?:function=|invoke name=")(\w+)"?>|<parameter(?:=| name=")(\w+)"?>\n?(.*?)\n?</parameter>"#)
            .expect("a valid pattern")
    });
    let mut calls: Vec<Map<String, Value>> = Vec::new();
    for part in PART.captures_iter(text) {
        match (part.get(1), calls.last_mut()) {
            (Some(name), _) => calls.push(Map::from_iter([("name".to_owned(), name.as_str().into())])),
            (None, Some(call)) => drop(call.insert(part[2].to_owned(), part[3].into())),
            (None, None) => {}
        }
    }
    calls.into_iter().map(Value::Object).collect()
}

fn action(call: &Value) -> Option<Action> {
    let call = call.get("function").filter(|inner| inner.is_object()).unwrap_or(call);
    let name = ["name", "tool"].iter().find_map(|key| call.get(key)?.as_str()).unwrap_or_default().to_lowercase();
    let arguments = match ["arguments", "parameters", "args", "input"].iter().find_map(|key| call.get(key)) {
        Some(Value::String(encoded)) => serde_json::from_str(encoded).ok()?,
        Some(given) => given.clone(),
        None => call.clone(),
    };
    let text = |keys: &[&str]| keys.iter().find_map(|key| arguments.get(key)?.as_str()).map(str::to_owned);
    let named = |words: &[&str]| words.iter().any(|word| name.contains(word));
    let path = text(&["path", "file_path", "filename", "file"]);
    if let Some(search) = text(&["old_str", "old_string", "search", "old"]).filter(|_| path.is_some()) {
        return Some(Action::Edit { path, search, replace: text(&["new_str", "new_string", "replace", "new"])? });
    }
    if named(&["write", "create", "append", "edit"]) {
        let placement = if named(&["append"]) { Placement::Append } else { Placement::Whole };
        let body = text(&["content", "contents", "file_text", "text"])?;
        return Some(Action::Code(Block { path: Some(path?), body, placement, ..Block::default() }));
    }
    if named(&["read", "view"]) {
        return path.map(Action::Read);
    }
    if named(&["search", "grep"]) {
        return text(&["query", "pattern", "text"]).map(Action::Search);
    }
    if !name.is_empty() && !named(&["sh", "run", "exec", "command", "terminal"]) {
        return None;
    }
    match ["command", "cmd", "script"].iter().find_map(|key| arguments.get(key))? {
        Value::String(script) => Some(Action::Run(script.clone())),
        Value::Array(words) => {
            Some(Action::Run(shell_words::join(words.iter().map(Value::as_str).collect::<Option<Vec<_>>>()?)))
        }
        _ => None,
    }
}
