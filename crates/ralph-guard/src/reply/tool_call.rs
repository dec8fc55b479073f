//! Parses tool calls that arrive as text, because the server's own parser missed them.
//!
//! Each family of models has its own syntax. Every syntax is first turned into JSON, and
//! `call_from_json` then decides whether that JSON is a call.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Deserializer, Map, Value, json};

use super::{Action, patch, search_block};
use crate::Call;
use crate::prose::is_prose;

/// These never occur in prose, so they start a call even in the middle of a line.
const CONTROL_TOKENS: [&str; 2] = ["<tool_call>", "[TOOL_CALLS]"];
/// These start a call only at the start of a line.
const OPENERS: [&str; 4] = ["<function", "<invoke", "{", "[{"];

/// The actions of a reply that consists of tool calls. Sentences may come before the calls.
pub(super) fn parse(text: &str) -> Option<Vec<Action>> {
    let text = skip_to_first_call(text)?;
    let values = if starts_with_tool_element(text) {
        parse_tool_elements(text)
    } else if text.starts_with('<') && text.contains("<parameter") {
        parse_parameter_elements(text)
    } else if text.contains("<arg_key>") {
        parse_key_value_elements(text)
    } else {
        parse_json_calls(text)?
    };
    let mut actions = Vec::new();
    for value in &values {
        actions.extend(actions_of_call(call_from_json(value)?));
    }
    (!actions.is_empty()).then_some(actions)
}

/// The JSON error of the first malformed call in `text`, if there is such a call.
pub fn find_call_syntax_error(text: &str) -> Option<String> {
    static CALL_START: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"\{\s*"name"\s*:\s*"\w+"\s*,\s*"(arguments|parameters)""#)
            .expect("a valid pattern")
    });
    for call in CALL_START.find_iter(text) {
        let mut values = Deserializer::from_str(&text[call.start()..]).into_iter::<Value>();
        if let Some(Err(error)) = values.next() {
            return Some(error.to_string());
        }
    }
    None
}

/// `None` if `text` has no call, or if anything but sentences comes before the call.
fn skip_to_first_call(text: &str) -> Option<&str> {
    let mut rest = text.trim_start();
    let first_token = CONTROL_TOKENS
        .iter()
        .filter_map(|token| rest.find(token))
        .min();
    // After a backtick or a bracket, the token may be quoted.
    if let Some(start) = first_token
        && !rest[..start].contains(['`', '{', '<'])
    {
        return Some(&rest[start..]);
    }
    while !starts_with_call(rest) {
        let (line, following) = rest.split_once('\n')?;
        if !is_prose(line) {
            return None;
        }
        rest = following.trim_start();
    }
    Some(rest)
}

fn starts_with_call(text: &str) -> bool {
    let mut openers = CONTROL_TOKENS.iter().chain(&OPENERS);
    openers.any(|opener| text.starts_with(opener)) || starts_with_tool_element(text)
}

/// Parses `{"name": "read", "arguments": {…}}`, lists of those, and Mistral's
/// `[TOOL_CALLS]read[ARGS]{…}`. `None` if any call is malformed.
fn parse_json_calls(mut text: &str) -> Option<Vec<Value>> {
    let mut calls = Vec::new();
    let mut name_before_json = None;
    while let Some(start) = text.find(['{', '[']) {
        text = &text[start..];
        if let Some(rest) = text.strip_prefix("[TOOL_CALLS]") {
            (name_before_json, text) = split_mistral_name(rest);
            continue;
        }
        // A sentence between the calls may have brackets of its own.
        if name_before_json.is_none() && !starts_with_json_object(text) {
            text = &text[1..];
            continue;
        }
        let mut values = Deserializer::from_str(text).into_iter::<Value>();
        let mut value = values.next()?.ok()?;
        text = &text[values.byte_offset()..];
        if let Some(list) = value.get_mut("tool_calls") {
            value = list.take();
        }
        match (name_before_json.take(), value) {
            (Some(name), arguments) => calls.push(json!({ "name": name, "arguments": arguments })),
            (None, Value::Array(list)) => calls.extend(list),
            (None, call) => calls.push(call),
        }
    }
    Some(calls)
}

/// Splits `read[ARGS]{…}` into the name and the JSON. Older Mistral models put no name there.
fn split_mistral_name(text: &str) -> (Option<&str>, &str) {
    let name = text.split(['{', '[']).next().unwrap_or_default().trim();
    if name.is_empty() {
        (None, text)
    } else {
        (Some(name), text.trim_start_matches(|c| c != '{'))
    }
}

/// Whether `text` starts with `{"` or `[{"`, give or take white space.
fn starts_with_json_object(text: &str) -> bool {
    let object = text.trim_start_matches('[').trim_start().strip_prefix('{');
    object.is_some_and(|fields| fields.trim_start().starts_with('"'))
}

/// Parses GLM's `<tool_call>read<arg_key>path</arg_key><arg_value>a.py</arg_value>`.
fn parse_key_value_elements(text: &str) -> Vec<Value> {
    let mut calls = Vec::new();
    for call in text.split("<tool_call>").skip(1) {
        let mut parts = call.split("<arg_key>");
        let name = parts.next().unwrap_or_default().trim();
        let arguments: Map<String, Value> = parts.filter_map(parse_key_and_value).collect();
        calls.push(json!({ "name": name, "arguments": arguments }));
    }
    calls
}

fn parse_key_and_value(text: &str) -> Option<(String, Value)> {
    let (key, rest) = text.split_once("</arg_key>")?;
    let (_, rest) = rest.split_once("<arg_value>")?;
    let (value, _) = rest.rsplit_once("</arg_value>")?;
    Some((key.to_owned(), value.into()))
}

/// Parses Qwen's `<function=read><parameter=path>a.py</parameter>`, and the same written as
/// `<invoke name="read"><parameter name="path">a.py</parameter>`.
fn parse_parameter_elements(text: &str) -> Vec<Value> {
    static TOOL_OR_PARAMETER: LazyLock<Regex> = LazyLock::new(|| {
        let tool = r#"<(?:function=|invoke name=")(?<tool>\w+)"?>"#;
        let parameter = r#"<parameter(?:=| name=")(?<key>\w+)"?>\n?(?<value>.*?)\n?</parameter>"#;
        Regex::new(&format!("(?s){tool}|{parameter}")).expect("a valid pattern")
    });
    let mut calls = Vec::new();
    for element in TOOL_OR_PARAMETER.captures_iter(text) {
        if let Some(tool) = element.name("tool") {
            calls.push(json!({ "name": tool.as_str() }));
        } else if let Some(call) = calls.last_mut() {
            call[&element["key"]] = element["value"].into();
        }
    }
    calls
}

/// Whether `text` starts with a tag that is named after a tool, such as `<write_to_file>`.
fn starts_with_tool_element(text: &str) -> bool {
    const ENDINGS: [&str; 6] = ["file", "files", "diff", "command", "replace", "patch"];
    let Some((name, _)) = text.strip_prefix('<').and_then(|rest| rest.split_once('>')) else {
        return false;
    };
    let is_snake_case = name.contains('_') && !name.contains(' ');
    name == "edit" || (is_snake_case && ENDINGS.iter().any(|ending| name.ends_with(ending)))
}

/// Parses `<read_file><path>a.py</path></read_file>`.
fn parse_tool_elements(text: &str) -> Vec<Value> {
    let mut calls = Vec::new();
    for (name, content) in split_elements(text) {
        let mut arguments = Map::new();
        for (key, value) in split_elements(content) {
            let value = value.strip_prefix('\n').unwrap_or(value);
            arguments.insert(key.to_owned(), value.into());
        }
        calls.push(json!({ "name": name, "arguments": arguments }));
    }
    calls
}

/// The name and content of each element at the start of `text`. Models do not escape the content,
/// so an XML parser would reject it.
fn split_elements(mut text: &str) -> Vec<(&str, &str)> {
    let mut elements = Vec::new();
    while let Some(tag) = text.trim_start().strip_prefix('<')
        && let Some((name, rest)) = tag.split_once('>')
        && let Some((content, rest)) = rest.split_once(&format!("</{name}>"))
    {
        elements.push((name, content));
        text = rest;
    }
    elements
}

/// `None` for JSON that is not a call, such as a `package.json`.
fn call_from_json(value: &Value) -> Option<Call> {
    let function = value.get("function").filter(|inner| inner.is_object());
    // A nameless `Call` finds the object's keys in any spelling.
    let object = Call::new("", function.unwrap_or(value).clone());
    let name = object.text_argument(&["name", "tool"]).unwrap_or_default();
    if name.is_empty() {
        object.script()?;
        return Some(Call::new("run", object.arguments));
    }
    if let Some(arguments) = object.argument(&["arguments", "parameters", "args", "input"]) {
        return Some(Call::new(&name, arguments.clone()));
    }
    let has_arguments_beside_name = object.script().is_some()
        || object
            .argument(&["path", "filepath", "summary", "text"])
            .is_some();
    if has_arguments_beside_name {
        return Some(Call::new(&name, object.arguments));
    }
    if *value == json!({ "name": "submit" }) {
        return Some(Call::new(&name, json!({})));
    }
    None
}

/// A call that carries search blocks or a patch stands for those edits.
fn actions_of_call(call: Call) -> Vec<Action> {
    let text = call
        .text_argument(&["diff", "patch", "input"])
        .or_else(|| call.arguments.as_str().map(str::to_owned))
        .unwrap_or_default();
    let mut edits = search_block::parse(call.path(), &text);
    if edits.is_empty() {
        edits = patch::parse(call.path(), &text);
    }
    if edits.is_empty() {
        vec![Action::Call(call)]
    } else {
        edits
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const READ: &str = r#"{"name": "read", "arguments": {"path": "a.py"}}"#;

    #[test]
    fn a_call_is_read_in_each_syntax() {
        for text in [
            READ,
            &format!("Let me look. <tool_call>{READ}</tool_call>"),
            &format!("Let me look.\n\n[{READ}]"),
            &format!("[TOOL_CALLS][{READ}]"),
            &format!(r#"{{"tool_calls": [{{"function": {READ}}}]}}"#),
            r#"{"name": "read", "arguments": "{\"path\": \"a.py\"}"}"#,
            r#"{"tool": "read", "path": "a.py"}"#,
            r#"[TOOL_CALLS]read[ARGS]{"path": "a.py"}"#,
            "<tool_call>read\n<arg_key>path</arg_key>\n<arg_value>a.py</arg_value>\n</tool_call>",
            "<function=read>\n<parameter=path>\na.py\n</parameter>\n</function>",
            r#"<invoke name="read"><parameter name="path">a.py</parameter></invoke>"#,
            "<read_file>\n<path>a.py</path>\n</read_file>",
        ] {
            let actions = parse(text).unwrap_or_default();
            let [Action::Call(call)] = actions.as_slice() else {
                panic!("{text}: {actions:?}");
            };
            assert!(call.name.starts_with("read"), "{text}");
            assert_eq!(call.path().as_deref(), Some("a.py"), "{text}");
        }
    }

    #[test]
    fn other_json_and_quoted_calls_are_not_calls() {
        for text in [
            r#"{"name": "app", "version": "1"}"#,
            &format!("Write `<tool_call>{READ}` for that."),
            &format!("x = 1\n{READ}"),
            "<profile>a</profile>",
        ] {
            assert_eq!(parse(text), None, "{text}");
        }
    }

    #[test]
    fn sentences_may_follow_a_call_but_a_cut_call_spoils_all() {
        let table = [
            ("\n\nIt has `rows[len(rows) // 2]`, for [4, 1] and {x}.", 1),
            ("\nThen:\n{\"name\": \"submit\"}", 2),
            ("\n{\"name\": \"write\", \"argu", 0),
        ];
        for (following, expected_calls) in table {
            let actions = parse(&format!("{READ}{following}")).unwrap_or_default();
            assert_eq!(actions.len(), expected_calls, "{following}");
        }
    }

    #[test]
    fn only_a_malformed_call_has_a_fault() {
        assert_eq!(find_call_syntax_error(READ), None);
        assert_eq!(find_call_syntax_error("{not json"), None);
        let fault = find_call_syntax_error(&READ.replace("}}", "}")).unwrap();
        assert!(fault.starts_with("EOF while parsing"), "{fault}");
    }
}
