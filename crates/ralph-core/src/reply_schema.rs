//! Derives the JSON schema for a model's reply from the type that the reply is parsed into.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::Value;

/// The schema of `T`, with every subschema inlined and every field required.
pub fn reply_schema<T: JsonSchema>() -> Value {
    let mut settings = SchemaSettings::draft07();
    settings.inline_subschemas = true;
    settings.meta_schema = None;
    settings
        .with_transform(RecursiveTransform(tighten))
        .into_generator()
        .root_schema_for::<T>()
        .to_value()
}

/// Requires even the fields that have a default, and removes the annotations: the prompt explains the fields.
fn tighten(schema: &mut Schema) {
    if let Some(fields) = schema.get("properties").and_then(Value::as_object) {
        schema.insert("required".to_owned(), fields.keys().cloned().collect());
    }
    for key in ["title", "description", "default", "format"] {
        schema.remove(key);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// This comment is left out of the schema.
    #[derive(JsonSchema)]
    #[expect(dead_code, reason = "only its schema is used")]
    struct Reply {
        title: Option<String>,
    }

    #[test]
    fn every_field_is_required_and_annotations_are_removed() {
        let expected = json!({
            "type": "object",
            "properties": {"title": {"type": ["string", "null"]}},
            "required": ["title"],
        });
        assert_eq!(reply_schema::<Reply>(), expected);
    }
}
