//! Refuses arguments that the kernel could never take, before a tool makes copies of them.

use serde_json::{Map, Value};

use super::schema::Schema;
use crate::workspace::{Result, Status};

/// How many JSON values a call's arguments may hold.
pub const MOST_VALUES: usize = 20_000;
/// Far above the kernel's own limit, so that in ordinary cases the tool gives its better advice.
const TEXT_LIMIT: usize = 2 << 20;

/// `file` names the argument that may hold a whole file.
pub fn check(arguments: &Map<String, Value>, schema: &Schema, file: Option<&str>) -> Result<()> {
    let properties = schema.get("properties");
    let (mut bytes, mut marks) = (0, 0);
    for (name, value) in arguments {
        let wants_text = properties.is_some_and(|all| all[name]["type"] == "string");
        if file != Some(name) {
            bytes += name.len() + sum_over_text(value, str::len);
        }
        // A list or an object may be sent as a string of JSON, which the tool would then parse.
        if !wants_text {
            marks += sum_over_text(value, count_json_marks);
        }
    }
    let message = if bytes > TEXT_LIMIT {
        format!("Apart from a file's content, the arguments may hold {TEXT_LIMIT} bytes of text.")
    } else if marks > MOST_VALUES {
        format!("The arguments may hold {MOST_VALUES} JSON values, also when sent as strings.")
    } else {
        return Ok(());
    };
    Err(Status::TooLarge.because(message, "Send less, or share it with commonly_attach_file."))
}

/// Every value but the first follows one of these, or an escape that may stand for one.
fn count_json_marks(text: &str) -> usize {
    text.bytes().filter(|byte| matches!(byte, b',' | b'[' | b'{' | b'\\')).count()
}

fn sum_over_text(value: &Value, measure: fn(&str) -> usize) -> usize {
    match value {
        Value::String(text) => measure(text),
        Value::Array(items) => items.iter().map(|item| sum_over_text(item, measure)).sum(),
        Value::Object(fields) => {
            fields.iter().map(|(name, field)| measure(name) + sum_over_text(field, measure)).sum()
        }
        _ => 0,
    }
}
