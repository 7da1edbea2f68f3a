//! Decodes a call's arguments: leniently where the meaning is certain, and otherwise with an
//! error that names the argument.

use serde::de::DeserializeOwned;

use serde_json::{Map, Value};

use super::schema::Schema;
use crate::workspace::{Context, Result, Status, ToolError, suggest};

/// Gemini CLI adds this property to every schema.
const CLIENT_ARGUMENT: &str = "wait_for_previous";

impl Context {
    /// A count from the model, held to `1..=most`. The note says if it was changed.
    pub(crate) fn count(
        &self,
        name: &str,
        asked: Option<i64>,
        default: usize,
        most: usize,
    ) -> usize {
        let Some(asked) = asked else { return default };
        let count = usize::try_from(asked).ok().filter(|count| *count > 0);
        let used = count.unwrap_or(default).min(most);
        if count != Some(used) {
            self.note(format!("{name} must be 1 to {most}, so {used} was used."));
        }
        used
    }
}

/// A place in a list or a text, counted from its start.
pub fn offset(asked: Option<i64>) -> Result<usize> {
    let negative = |_| ToolError::invalid("Argument offset must be 0 or more.");
    usize::try_from(asked.unwrap_or(0)).map_err(negative)
}

/// Rewrites `arguments` into the exact types of `schema`.
pub fn conform(
    mut arguments: Map<String, Value>,
    schema: &Schema,
    clearable: &[&str],
) -> Result<Value> {
    arguments.shift_remove(CLIENT_ARGUMENT);
    conform_object(&mut arguments, schema, "", clearable)?;
    Ok(arguments.into())
}

pub fn typed<T: DeserializeOwned>(arguments: Value) -> Result<T> {
    serde_path_to_error::deserialize(arguments).map_err(|error| {
        ToolError::invalid(format!("Argument {}: {}.", error.path(), error.inner()))
    })
}

fn conform_object(
    object: &mut Map<String, Value>,
    schema: &Schema,
    prefix: &str,
    clearable: &[&str],
) -> Result<()> {
    let Some(properties) = schema.get("properties").and_then(Value::as_object) else {
        return Ok(());
    };
    let required = || strings(schema.get("required"));
    if let Some(name) = object.keys().find(|name| !properties.contains_key(*name)) {
        let known = || properties.keys().map(String::as_str);
        let next = match properties.is_empty() {
            true => "It takes no arguments.".into(),
            false => format!("It takes: {}.", known().collect::<Vec<_>>().join(", ")),
        };
        let message =
            suggest::unknown_under("argument", prefix, &format!("{prefix}{name}"), known());
        return Err(Status::Invalid.because(message, next));
    }
    object.retain(|name, value| match value {
        Value::Null => false,
        Value::String(text) if text.is_empty() => {
            clearable.contains(&name.as_str()) || required().any(|needed| needed == name)
        }
        _ => true,
    });
    if let Some(name) = required().find(|name| !object.contains_key(*name)) {
        return Err(ToolError::invalid(format!("Argument {prefix}{name} is required.")));
    }
    for (name, value) in object {
        if let Some(schema) = properties.get(name).and_then(Value::as_object) {
            conform_value(value, schema, &format!("{prefix}{name}"))?;
        }
    }
    Ok(())
}

fn conform_value(value: &mut Value, schema: &Schema, path: &str) -> Result<()> {
    let wrong = |expected: String| ToolError::invalid(format!("Argument {path} must {expected}."));
    let kind = schema.get("type").and_then(Value::as_str).unwrap_or_default();
    *value = coerce(value.take(), kind).ok_or_else(|| wrong(format!("be of type {kind}")))?;
    match value {
        Value::Object(object) => conform_object(object, schema, &format!("{path}."), &[]),
        Value::Array(items) => {
            let bound = |keyword| schema.get(keyword).and_then(Value::as_u64);
            let least = bound("minItems").unwrap_or(0);
            if let Some(most) = bound("maxItems")
                && !(least..=most).contains(&(items.len() as u64))
            {
                return Err(wrong(format!("have {least} to {most} items")));
            }
            let Some(schema) = schema.get("items").and_then(Value::as_object) else {
                return Ok(());
            };
            let mut items = items.iter_mut().enumerate();
            items.try_for_each(|(at, item)| conform_value(item, schema, &format!("{path}[{at}]")))
        }
        Value::String(text) if schema.contains_key("enum") => {
            let choices = || strings(schema.get("enum"));
            let choice = choices().find(|choice| choice.eq_ignore_ascii_case(text.trim()));
            let listed = || format!("be one of {}", choices().collect::<Vec<_>>().join(", "));
            *text = choice.ok_or_else(|| wrong(listed()))?.to_owned();
            Ok(())
        }
        _ => Ok(()),
    }
}

fn coerce(value: Value, kind: &str) -> Option<Value> {
    match (kind, value) {
        ("string", value @ Value::String(_))
        | ("boolean", value @ Value::Bool(_))
        | ("object", value @ Value::Object(_))
        | ("array", value @ Value::Array(_)) => Some(value),
        // A fraction or a huge number has already lost its spelling, so it is not certain.
        ("string", Value::Number(number)) if !number.is_f64() => Some(number.to_string().into()),
        ("integer", Value::Number(number)) => {
            let whole = || number.as_f64().filter(|n| n.fract() == 0.0).map(|n| n as i64);
            number.as_i64().or_else(whole).map(Value::from)
        }
        (_, Value::String(text)) => match serde_json::from_str(&text).ok()? {
            Value::String(_) => None,
            parsed => coerce(parsed, kind),
        },
        _ => None,
    }
}

fn strings(list: Option<&Value>) -> impl Iterator<Item = &str> {
    list.and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use serde_json::json;

    use super::*;
    use crate::testing;

    fn schema() -> Schema {
        let of = |kind: &str| json!({ "type": kind });
        let list = json!({ "type": "array", "items": of("integer") });
        let choice = json!({ "type": "string", "enum": ["true", "12"] });
        let properties = json!({
            "a": of("string"), "b": of("integer"), "c": of("boolean"), "d": of("object"),
            "e": list, "f": choice,
        });
        Map::from_iter([("properties".into(), properties)])
    }

    proptest! {
        #![proptest_config(testing::seeded())]

        #[test]
        fn conforming_twice_changes_nothing(
            values in prop::collection::btree_map("[a-f]", testing::json(), 0..3),
        ) {
            let schema = &schema();
            match conform(values.into_iter().collect(), schema, &[]) {
                Ok(once) => {
                    let twice = conform(once.as_object().unwrap().clone(), schema, &[]);
                    prop_assert_eq!(twice.unwrap(), once);
                }
                Err(error) => {
                    prop_assert_eq!(error.status, Status::Invalid);
                    prop_assert!(error.message.starts_with("Argument "), "{}", error.message);
                }
            }
        }

        #[test]
        fn an_integer_survives_any_spelling(number in any::<i32>()) {
            let spaced = format!(" {number} ");
            for spelling in [json!(number), json!(f64::from(number)), json!(spaced)] {
                prop_assert_eq!(coerce(spelling, "integer"), Some(json!(number)));
            }
            prop_assert_eq!(coerce(json!(number), "string"), Some(json!(number.to_string())));
            prop_assert_eq!(coerce(json!(f64::from(number) + 0.5), "integer"), None);
        }
    }
}
