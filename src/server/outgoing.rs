//! Turns a message for the client into JSON text.
//!
//! rmcp's types hold JSON as trees of values, and building one costs more than the rest of a call.
//! So JSON that is already text is left blank in the message, and is copied into place here.

use rmcp::model::{CallToolResult, JsonObject, JsonRpcMessage, ServerJsonRpcMessage, ServerResult};

/// Each tool's name, input schema and output schema, which the build takes from the manifest.
const SCHEMAS: &[[&str; 3]] = include!(concat!(env!("OUT_DIR"), "/schemas.rs"));

/// rmcp would drop an output schema that did not say this much.
const BLANK: &str = r#"{"type":"object"}"#;

/// Stands for a result's structured value, which is the JSON in its text, or for a schema.
pub fn blank() -> JsonObject {
    JsonObject::from_iter([("type".into(), "object".into())])
}

/// Whether this tool's schemas may be left blank in a list of tools.
pub fn has_schemas_of(tool: &str) -> bool {
    schemas_of(tool).is_some()
}

pub fn encode(message: &ServerJsonRpcMessage) -> serde_json::Result<String> {
    let json = serde_json::to_string(message)?;
    let JsonRpcMessage::Response(response) = message else { return Ok(json) };
    Ok(match &response.result {
        ServerResult::CallToolResult(result) => {
            fill(&json, structured(result).map(|text| ("structuredContent", text)))
        }
        ServerResult::ListToolsResult(list) => {
            let blank_tools =
                list.tools.iter().filter(|tool| !tool.input_schema.contains_key("properties"));
            let blanks = blank_tools.filter_map(|tool| {
                let [_, input, output] = schemas_of(&tool.name)?;
                let output = tool.output_schema.as_ref().map(|_| ("outputSchema", *output));
                Some([("inputSchema", *input)].into_iter().chain(output))
            });
            fill(&json, blanks.flatten())
        }
        _ => json,
    })
}

fn schemas_of(tool: &str) -> Option<&'static [&'static str; 3]> {
    SCHEMAS.iter().find(|[name, ..]| *name == tool)
}

fn structured(result: &CallToolResult) -> Option<&str> {
    result.structured_content.as_ref()?;
    Some(&result.content.first()?.as_text()?.text)
}

/// Gives each blank member its value, in order. A blank has bare quotes, so no string can hold one.
fn fill<'a>(mut json: &str, members: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let mut parts = Vec::new();
    for (name, value) in members {
        let blank_member = ["\"", name, "\":", BLANK].concat();
        let Some(at) = memchr::memmem::find(json.as_bytes(), blank_member.as_bytes()) else {
            break;
        };
        let end = at + blank_member.len();
        parts.extend([&json[..end - BLANK.len()], value]);
        json = &json[end..];
    }
    parts.push(json);
    parts.concat()
}

#[cfg(test)]
mod tests {
    use rmcp::model::{ContentBlock, RequestId};
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn text_that_looks_like_a_blank_stays_text() {
        let blank_member = r#""structuredContent":{"type":"object"}"#;
        let value = json!({ "content": blank_member, "structuredContent": blank() });
        let mut result = CallToolResult::success(vec![ContentBlock::text(value.to_string())]);
        result.structured_content = Some(blank().into());
        let id = RequestId::String(blank_member.into());
        let message = JsonRpcMessage::response(ServerResult::CallToolResult(result), id);
        let sent: Value = serde_json::from_str(&encode(&message).unwrap()).unwrap();
        assert_eq!(sent["id"], blank_member);
        assert_eq!(sent["result"]["structuredContent"], value);
        assert_eq!(sent["result"]["content"][0]["text"], value.to_string());
    }
}
