//! An HTTP request that is turned away, answered with a status and a JSON-RPC error.

use axum::Json;
use axum::http::header::{RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use crate::server::message::{Fault, Unreadable};

pub struct Refusal {
    status: StatusCode,
    body: Box<Value>,
}

impl Refusal {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        let error = json!({ "code": -32000, "message": message.into() });
        Self { status, body: json!({ "jsonrpc": "2.0", "id": null, "error": error }).into() }
    }
}

impl From<Unreadable> for Refusal {
    fn from(unreadable: Unreadable) -> Self {
        let status = match unreadable.fault {
            Fault::TooLong | Fault::TooManyValues | Fault::EnvelopeTooLarge => {
                StatusCode::PAYLOAD_TOO_LARGE
            }
            _ => StatusCode::BAD_REQUEST,
        };
        Self { status, body: json!(unreadable.reply()).into() }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let mut response = (self.status, Json(self.body)).into_response();
        let advice = match self.status.as_u16() {
            401 => Some((WWW_AUTHENTICATE, "Bearer realm=\"commonly\"")),
            429 | 503 => Some((RETRY_AFTER, "1")),
            _ => None,
        };
        response
            .headers_mut()
            .extend(advice.map(|(name, value)| (name, HeaderValue::from_static(value))));
        response
    }
}
