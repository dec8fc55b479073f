//! The JSON schema that constrains a model's reply, from the type that reads it.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::Value;

/// Every field is demanded of the model, even one that the reader can do without, and nothing is said twice.
pub fn reply_schema<T: JsonSchema>() -> Value {
    let tighten = |schema: &mut Schema| {
        if let Some(fields) = schema.get("properties").and_then(Value::as_object) {
            schema.insert("required".to_owned(), fields.keys().cloned().collect());
        }
        for key in ["title", "description", "default", "format"] {
            schema.remove(key);
        }
    };
    let settings = SchemaSettings::draft07()
        .with(|settings| (settings.inline_subschemas, settings.meta_schema) = (true, None));
    settings
        .with_transform(RecursiveTransform(tighten))
        .into_generator()
        .root_schema_for::<T>()
        .to_value()
}
