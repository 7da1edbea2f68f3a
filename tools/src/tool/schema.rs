//! Writes schemas in the plain dialect that every MCP client accepts.
//!
//! One `$ref`, null union, bare `true` or unknown format can hide every tool in some clients.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

pub type Schema = Map<String, Value>;

pub fn input<T: JsonSchema>() -> Schema {
    let mut schema = generate::<T>(SchemaSettings::draft2020_12().for_deserialize());
    schema.shift_remove("description");
    schema.entry("properties").or_insert_with(|| Map::new().into());
    normalise(&mut schema, true);
    schema
}

pub fn output<T: JsonSchema>() -> Schema {
    let mut schema = generate::<T>(SchemaSettings::draft2020_12().for_serialize());
    // Any result may carry a note.
    schema.entry("properties").or_insert_with(|| json!({}))["note"] = json!({ "type": "string" });
    normalise(&mut schema, false);
    schema
}

fn generate<T: JsonSchema>(mut settings: SchemaSettings) -> Schema {
    settings.inline_subschemas = true;
    let mut schema = T::json_schema(&mut settings.into_generator());
    std::mem::take(schema.ensure_object())
}

fn normalise(schema: &mut Schema, is_input: bool) {
    schema.retain(|keyword, value| match keyword.as_str() {
        "format" | "default" | "minimum" | "title" | "readOnly" | "writeOnly" => false,
        "description" => is_input,
        "additionalProperties" => value.is_object(),
        _ => true,
    });
    for (keyword, value) in schema.iter_mut() {
        match (keyword.as_str(), value) {
            ("type", value @ Value::Array(_)) => *value = value[0].take(),
            ("enum", Value::Array(choices)) => choices.retain(|choice| !choice.is_null()),
            ("description", Value::String(text)) => *text = text.replace('\n', " "),
            ("items" | "additionalProperties", Value::Object(inner)) => normalise(inner, is_input),
            ("properties", Value::Object(properties)) => {
                for property in properties.values_mut().filter_map(Value::as_object_mut) {
                    normalise(property, is_input);
                }
            }
            _ => {}
        }
    }
    if is_input && schema.contains_key("properties") {
        schema.insert("additionalProperties".into(), false.into());
    }
}
