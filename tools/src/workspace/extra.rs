//! Passes on the fields of a kernel's record that we do not know, without their noise.
//!
//! Only a record's own fields are left out when they are null, false or empty. What a field holds
//! may be free-form data, so it is never changed.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Serialize;
use serde_json::{Map, Value};

use crate::kernel::json::{Rest, has_more_values_than};

const NOISE: [&str; 3] = ["__v", "profilePicture", "profile_picture"];
/// A field with more values than this could not fit a result, so it is never built.
const MOST_VALUES: usize = 5000;

/// Each kernel release adds fields that matter, so a view carries this, flattened.
#[derive(Debug, Default, Clone, Serialize)]
pub struct Extra(Map<String, Value>);

impl Extra {
    pub fn of(rest: &Rest) -> Self {
        Self::without(rest, &[])
    }

    pub fn without(rest: &Rest, dropped: &[&str]) -> Self {
        let kept =
            rest.fields().filter(|(name, _)| !dropped.contains(name) && !NOISE.contains(name));
        let fields = kept.filter_map(|(name, json)| Some((name.to_owned(), parse_field(json)?)));
        Self(fields.filter(|(_, value)| *value != false).collect())
    }

    /// For a record that is itself free-form, where `false` may be the very news.
    pub fn keeping_false(rest: &Rest, dropped: &[&str]) -> Self {
        let kept = rest.fields().filter(|(name, _)| !dropped.contains(name));
        Self(kept.filter_map(|(name, json)| Some((name.to_owned(), parse_field(json)?))).collect())
    }

    pub fn retain(mut self, is_kept: impl Fn(&str, &Value) -> bool) -> Self {
        self.0.retain(|name, value| is_kept(name, value));
        self
    }

    pub fn into_fields(self) -> Map<String, Value> {
        self.0
    }

    /// Adds a field, unless it says nothing.
    pub fn and(mut self, name: &str, value: impl Serialize) -> Self {
        let json = serde_json::to_string(&value).unwrap_or_default();
        let value = parse_field(&json).filter(|value| *value != false);
        self.0.extend(value.map(|value| (name.to_owned(), value)));
        self
    }
}

/// `None` for a null, or an empty list or object.
fn parse_field(json: &str) -> Option<Value> {
    if has_more_values_than(json.as_bytes(), MOST_VALUES) {
        return Some("[too large to show]".into());
    }
    serde_json::from_str(json).ok().filter(|value| match value {
        Value::Null => false,
        Value::Object(fields) => !fields.is_empty(),
        Value::Array(items) => !items.is_empty(),
        _ => true,
    })
}

impl JsonSchema for Extra {
    fn schema_name() -> Cow<'static, str> {
        "Extra".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "object" })
    }
}
