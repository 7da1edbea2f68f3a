//! Validates the envelope of a UI card. Its `source` is not parsed.

use serde_json::Value;

use crate::response::{ApiError, ApiResult};

const CATALOG_ID: &str = "commonly.ui";
/// The hashes of revisions 1, 2 and 3.
const CATALOG_HASHES: [&str; 3] = [
    "sha256:bb8b4de07f90c06ee48f254d86478b5bd347c738b3e86cf65e2f32e26534db57",
    "sha256:1bbf106e81f08dde540996d53b32e8ac12f661ecdc1409e7ceb2c8a26655b7a1",
    "sha256:b2d601737b88addd13814a962dead835f5a6b72381ae8dc215a0ff79c641b9f6",
];
const FIELD_COUNT: usize = 7;
const MAX_PAYLOAD_BYTES: usize = 32 * 1024;

/// Returns the `messageType` of a post whose sanitized text is `content`.
pub fn validate_message_type(body: &Value, content: &str) -> ApiResult<&'static str> {
    let payload = &body["payload"];
    let revision = payload["catalogRev"].as_u64().and_then(|revision| revision.checked_sub(1));
    let expected_hash = revision.and_then(|index| CATALOG_HASHES.get(index as usize));
    let has_envelope = payload["kind"] == "ui"
        && payload["v"] == 1
        && payload["lang"] == "openui@1"
        && payload["source"].as_str().is_some_and(|source| !source.trim().is_empty())
        && payload.as_object().is_some_and(|fields| fields.len() <= FIELD_COUNT);
    let problem = match body["messageType"].as_str() {
        None | Some("text") if payload.is_null() => return Ok("text"),
        Some("card") if content.is_empty() => "A card needs content as its text fallback",
        Some("card") if !has_envelope => {
            "payload needs kind \"ui\", v 1, lang \"openui@1\", source and the catalog fields"
        }
        Some("card") if payload["catalogId"] != CATALOG_ID => "catalogId is not supported",
        Some("card") => match expected_hash {
            None => "catalogRev is not supported",
            Some(hash) if payload["catalogHash"] != *hash => {
                "catalogHash is not that of catalogRev"
            }
            Some(_) if payload.to_string().len() > MAX_PAYLOAD_BYTES => "payload is over 32 KB",
            Some(_) => return Ok("card"),
        },
        _ => "messageType must be text, or card with a payload",
    };
    Err(ApiError::from_code(400, "invalid_ui_card", problem))
}
