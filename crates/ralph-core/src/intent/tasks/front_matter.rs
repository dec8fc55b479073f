//! Reads the task that the YAML or TOML at the top of a Markdown file describes.

use pulldown_cmark::{Event, MetadataBlockKind, Parser, Tag};
use serde_json::Value;
use yaml_rust2::{Yaml, YamlLoader};

use super::field::Field;
use super::task::{Fields, Task};
use crate::intent::elements::{MAX_NESTING, WITH_FRONT_MATTER};

/// The task, which is empty if there is no front matter. The error is the parser's message.
pub(super) fn parse(text: &str) -> Result<Task, String> {
    let mut events = Parser::new_ext(text, WITH_FRONT_MATTER);
    let Some(Event::Start(Tag::MetadataBlock(kind))) = events.next() else {
        return Ok(Task::default());
    };
    // The empty line stands for the opening fence, so that an error has the line number of the file.
    let mut source = "\n".to_owned();
    while let Some(Event::Text(text)) = events.next() {
        source += &text;
    }
    let value = match kind {
        MetadataBlockKind::YamlStyle => parse_yaml(&source)?,
        MetadataBlockKind::PlusesStyle => {
            toml::from_str(&source).map_err(|error| error.to_string())?
        }
    };
    let mut fields: Fields = value.as_object().cloned().unwrap_or_default();
    // Front matter also holds the settings of other tools.
    fields.retain(|name, _| {
        !matches!(
            Field::from_name(name),
            Field::Unknown | Field::MaybeBookkeeping
        )
    });
    Ok(Task::from_fields(&fields))
}

fn parse_yaml(source: &str) -> Result<Value, String> {
    check_yaml_is_small(source)?;
    let documents = YamlLoader::load_from_str(source).map_err(|error| error.to_string())?;
    Ok(documents.first().map_or(Value::Null, to_json))
}

/// A few nested aliases can exhaust the memory, and deep nesting the stack.
fn check_yaml_is_small(source: &str) -> Result<(), String> {
    use yaml_rust2::parser::{Event, Parser};

    let mut parser = Parser::new_from_str(source);
    let mut depth = 0;
    while depth <= MAX_NESTING {
        let (event, _) = parser.next_token().map_err(|error| error.to_string())?;
        match event {
            Event::StreamEnd => return Ok(()),
            Event::Alias(_) => return Err("it uses an alias".to_owned()),
            Event::SequenceStart(..) | Event::MappingStart(..) => depth += 1,
            Event::SequenceEnd | Event::MappingEnd => depth -= 1,
            _ => {}
        }
    }
    Err(format!("it nests more than {MAX_NESTING} deep"))
}

fn to_json(yaml: &Yaml) -> Value {
    match yaml {
        Yaml::String(text) | Yaml::Real(text) => text.as_str().into(),
        Yaml::Integer(number) => number.to_string().into(),
        Yaml::Boolean(flag) => (*flag).into(),
        Yaml::Array(entries) => entries.iter().map(to_json).collect(),
        Yaml::Hash(fields) => fields
            .iter()
            .filter_map(|(name, value)| Some((name.as_str()?, to_json(value))))
            .collect(),
        _ => Value::Null,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn yaml_and_toml_give_a_title_and_a_status() {
        let table = [
            (
                "---\nTitle: 'A: b'\nstatus: To Do\n---\n",
                "A: b",
                Some("to do"),
            ),
            ("---\r\ntitle: >-\r\n  A\r\n  b\r\n---\r\n", "A b", None),
            (
                "+++\ntitle = 'A'\ndate = 2024-01-02\ndone = true\n+++\n",
                "A",
                Some("done"),
            ),
            ("---\nJust words.\n---\n", "", None),
            ("Text\n\n---\ntitle: A\n---\n", "", None),
        ];
        for (text, title, status) in table {
            let task = parse(text).unwrap();
            assert_eq!(task.title, title, "{text}");
            assert_eq!(task.status.as_deref(), status, "{text}");
        }
    }

    #[test]
    fn front_matter_that_cannot_be_read_gives_the_reason() {
        let deep = "- ".repeat(5000);
        let table = [
            ("id: 1\ntitle: A: b", "line 3"),
            ("a: &a [1]\nb: *a", "alias"),
            (deep.as_str(), "deep"),
        ];
        for (yaml, expected) in table {
            let error = parse(&format!("---\n{yaml}\n---\n")).unwrap_err();
            assert!(error.contains(expected), "{error}");
        }
    }
}
