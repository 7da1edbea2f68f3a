//! What a call answers: with its notes, fitted to size, and free of the token and hidden text.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use super::{Image, fit, hidden};
use crate::workspace::{Context, ToolError};

const UNREAD_NOTE: &str = "The messages in unread now count as read, so take them into account.";

#[derive(Debug)]
pub struct Reply {
    /// A JSON object in compact text: the result, or the error.
    pub text: String,
    pub image: Option<Image>,
    pub is_error: bool,
    /// The kernel does not know the caller's token.
    pub is_unauthorized: bool,
}

impl Reply {
    pub(crate) fn result(cx: &Context, json: String, image: Option<Image>, overflow: &str) -> Self {
        let unread = cx.read_log.take_all_revealed();
        cx.note_if(!unread.is_empty(), UNREAD_NOTE);
        let json = if unread.is_empty() { json } else { with_field(json, "unread", &unread) };
        let text = finish(cx, json, cx.take_notes(), overflow);
        Self { text, image, is_error: false, is_unauthorized: false }
    }

    pub(crate) fn error(cx: &Context, mut error: ToolError) -> Self {
        let unread = cx.read_log.take_all_revealed();
        if !unread.is_empty() {
            error.next = format!("{} {UNREAD_NOTE}", error.next);
            error = error.with("unread", unread);
        }
        let is_unauthorized = error.status.number() == Some(401);
        let json = error.advised_by(cx.options.advice).into_json().to_string();
        let text = finish(cx, json, Vec::new(), "This error was too long to show whole.");
        Self { text, image: None, is_error: true, is_unauthorized }
    }
}

fn finish(cx: &Context, json: String, notes: Vec<String>, overflow: &str) -> String {
    let json = with_notes(json, notes);
    let shown = hidden::remove(&json).map(|shown| with_notes(shown, vec![hidden::NOTE.into()]));
    let json = shown.unwrap_or(json);
    // Arguments and a kernel's answers can both echo the caller's token.
    let redacted = cx.identity().ok().and_then(|caller| caller.client.token.redact(&json));
    let json = redacted.unwrap_or(json);
    if json.len() < fit::RESULT_LIMIT && !cx.patience.cancel.is_cancelled() {
        cx.read_log.confirm_shown();
    }
    fit::fit(json, overflow)
}

fn with_field(json: String, name: &str, value: &impl Serialize) -> String {
    let fields = serde_json::from_str::<IndexMap<String, &RawValue>>(&json);
    let (Ok(mut fields), Ok(value)) = (fields, to_raw_value(value)) else { return json };
    fields.insert(name.into(), &value);
    serde_json::to_string(&fields).unwrap_or_default()
}

/// Adds sentences to the object's `note`.
fn with_notes(json: String, mut notes: Vec<String>) -> String {
    if notes.is_empty() {
        return json;
    }
    #[derive(Deserialize)]
    struct Noted {
        note: Option<String>,
    }
    notes.splice(..0, serde_json::from_str(&json).ok().and_then(|noted: Noted| noted.note));
    with_field(json, "note", &notes.join(" "))
}
