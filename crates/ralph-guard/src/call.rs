//! A tool call. Models spell and wrap arguments in many ways, so they are read leniently.

use serde_json::Value;

/// A tool's name, in lower case, and the arguments that the model gave it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Call {
    pub name: String,
    pub arguments: Value,
}

impl Call {
    pub fn new(name: &str, arguments: Value) -> Self {
        // Some models put a namespace before the tool's name, as in `functions.read`.
        let name = name.trim().rsplit('.').next().unwrap_or_default();
        Self {
            name: name.to_lowercase(),
            arguments: unwrap_arguments(arguments),
        }
    }

    /// The argument under the first of `keys` that is present. Case, `_` and `-` are ignored, so
    /// the key `oldstring` finds `old_string` and `oldString`.
    pub fn argument(&self, keys: &[&str]) -> Option<&Value> {
        let arguments = self.arguments.as_object()?;
        for wanted in keys {
            for (key, value) in arguments {
                if key.replace(['_', '-'], "").eq_ignore_ascii_case(wanted) && !value.is_null() {
                    return Some(value);
                }
            }
        }
        None
    }

    /// An argument as text. Numbers and booleans count, because a server that parses XML calls
    /// turns the text `10` into a number.
    pub fn text_argument(&self, keys: &[&str]) -> Option<String> {
        match self.argument(keys)? {
            Value::String(text) => Some(text.clone()),
            scalar @ (Value::Number(_) | Value::Bool(_)) => Some(scalar.to_string()),
            _ => None,
        }
    }

    /// An argument as a whole number, which may be written `12`, `12.0` or `"12"`.
    pub fn number_argument(&self, keys: &[&str]) -> Option<usize> {
        self.text_argument(keys)?
            .trim()
            .trim_end_matches(".0")
            .parse()
            .ok()
    }

    /// The items of a list argument, each as a call of the same tool. A lone object counts as a
    /// list with one item.
    pub fn list_argument(&self, keys: &[&str]) -> Option<Vec<Self>> {
        let items = match decode_json_string(self.argument(keys)?.clone()) {
            Value::Array(items) => items,
            item => vec![item],
        };
        let calls = items.into_iter().map(|item| Self::new(&self.name, item));
        Some(calls.collect())
    }

    /// The file that the call is about.
    pub fn path(&self) -> Option<String> {
        let path = self.text_argument(&["path", "filepath", "filename", "file", "targetfile"])?;
        Some(path.trim().to_owned())
    }

    /// The shell script in the call, which may be given as text or as a list of words.
    pub fn script(&self) -> Option<String> {
        // An editing tool may have a `command` such as `str_replace`, which is not shell.
        if self.path().is_some() && self.name.contains("edit") {
            return None;
        }
        match self.argument(&["command", "cmd", "script"])? {
            Value::Array(words) => {
                let words: Option<Vec<&str>> = words.iter().map(Value::as_str).collect();
                Some(shell_words::join(words?))
            }
            script => script.as_str().map(str::to_owned),
        }
    }
}

/// Turns `{"arguments": {…}}` into the inner object.
fn unwrap_arguments(arguments: Value) -> Value {
    let mut arguments = decode_json_string(arguments);
    let has_one_key = arguments.as_object().is_some_and(|keys| keys.len() == 1);
    if has_one_key && let Some(inner) = arguments.get_mut("arguments") {
        return decode_json_string(inner.take());
    }
    arguments
}

/// Models often send an object or a list as a string of JSON, and sometimes encode it twice.
fn decode_json_string(value: Value) -> Value {
    match value.as_str().map(serde_json::from_str) {
        Some(Ok(inner @ (Value::Object(_) | Value::Array(_) | Value::String(_)))) => {
            decode_json_string(inner)
        }
        _ => value,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn arguments_are_read_however_they_are_wrapped_or_spelt() {
        let plain = json!({ "file_path": "a.py", "Offset": "12" });
        let encoded = json!(plain.to_string());
        for arguments in [
            json!(encoded.to_string()),
            json!({ "arguments": encoded }),
            encoded,
            plain,
        ] {
            let call = Call::new("functions.Read", arguments);
            assert_eq!(call.name, "read");
            assert_eq!(call.path().as_deref(), Some("a.py"));
            assert_eq!(call.number_argument(&["offset"]), Some(12));
        }
    }

    #[test]
    fn text_that_looks_like_json_stays_text() {
        let call = Call::new("write", json!({ "content": "{\"a\":  1}" }));
        assert_eq!(
            call.text_argument(&["content"]).as_deref(),
            Some("{\"a\":  1}")
        );
    }

    #[test]
    fn a_script_is_text_or_words_and_never_an_editors_command() {
        let table = [
            ("run", json!({ "command": "ls src" }), Some("ls src")),
            ("run", json!({ "cmd": ["ls", "a b"] }), Some("ls 'a b'")),
            ("run", json!({ "command": ["ls", 1] }), None),
            ("editor", json!({ "command": "view", "path": "a" }), None),
        ];
        for (name, arguments, expected) in table {
            let call = Call::new(name, arguments);
            assert_eq!(call.script().as_deref(), expected, "{call:?}");
        }
    }
}
