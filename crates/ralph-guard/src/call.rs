//! A tool call, and the one lenient reader of its arguments.

use serde_json::Value;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Call {
    pub name: String,
    pub arguments: Value,
}

/// Models often send an object or a list as a string of JSON, sometimes twice over.
fn decoded(value: Value) -> Value {
    match value.as_str().map(serde_json::from_str) {
        Some(Ok(inner @ (Value::Object(_) | Value::Array(_) | Value::String(_)))) => decoded(inner),
        _ => value,
    }
}

impl Call {
    pub fn new(name: &str, arguments: Value) -> Self {
        let mut arguments = decoded(arguments);
        let is_wrapped = arguments
            .as_object()
            .is_some_and(|fields| fields.len() == 1);
        if is_wrapped && let Some(inner) = arguments.get_mut("arguments") {
            arguments = decoded(inner.take());
        }
        // Some models put the name of their list of tools in front, as in `functions.read`.
        let name = name
            .trim()
            .rsplit('.')
            .next()
            .unwrap_or_default()
            .to_lowercase();
        Self { name, arguments }
    }

    /// The value of the first of `keys`. The key `oldstring` also finds `old_string` and `oldString`.
    pub fn get(&self, keys: &[&str]) -> Option<&Value> {
        let fields = self.arguments.as_object()?;
        keys.iter().find_map(|wanted| {
            let is_wanted = |key: &str| key.replace(['_', '-'], "").eq_ignore_ascii_case(wanted);
            let (_, value) = fields
                .iter()
                .find(|(key, value)| is_wanted(key) && !value.is_null())?;
            Some(value)
        })
    }

    /// A server that parses XML calls turns the text `10` into a number, so that is text too.
    pub fn text(&self, keys: &[&str]) -> Option<String> {
        match self.get(keys)? {
            Value::String(text) => Some(text.clone()),
            plain @ (Value::Number(_) | Value::Bool(_)) => Some(plain.to_string()),
            _ => None,
        }
    }

    pub fn number(&self, keys: &[&str]) -> Option<usize> {
        self.text(keys)?.trim().trim_end_matches(".0").parse().ok()
    }

    /// The items of a list, each as a call of the same tool. A lone object is a list of one.
    pub fn list(&self, keys: &[&str]) -> Option<Vec<Self>> {
        let items = match decoded(self.get(keys)?.clone()) {
            Value::Array(items) => items,
            one => vec![one],
        };
        Some(
            items
                .into_iter()
                .map(|item| Self::new(&self.name, item))
                .collect(),
        )
    }

    pub fn path(&self) -> Option<String> {
        let path = self.text(&["path", "filepath", "filename", "file", "targetfile"])?;
        Some(path.trim().to_owned())
    }

    /// The shell script that it carries, as one text or as a list of words.
    pub fn script(&self) -> Option<String> {
        // An editor's tool has a `command` too, beside the path that it works on.
        if self.path().is_some() && self.name.contains("edit") {
            return None;
        }
        match self.get(&["command", "cmd", "script"])? {
            Value::Array(words) => {
                let words: Option<Vec<&str>> = words.iter().map(Value::as_str).collect();
                Some(shell_words::join(words?))
            }
            script => script.as_str().map(str::to_owned),
        }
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
            assert_eq!(call.number(&["offset"]), Some(12));
        }
    }

    #[test]
    fn text_that_looks_like_json_stays_text() {
        let call = Call::new("write", json!({ "content": "{\"a\":  1}" }));
        assert_eq!(call.text(&["content"]).as_deref(), Some("{\"a\":  1}"));
    }
}
