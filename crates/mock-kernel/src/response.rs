//! What a route handler returns.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

pub type ApiResult<T = Response> = Result<T, ApiError>;

/// An error response. Each route family has its own key for the text.
pub struct ApiError {
    status: u16,
    body: Value,
}

impl ApiError {
    pub fn new(status: u16, body: Value) -> Self {
        Self { status, body }
    }

    /// The agent runtime's shape, `{message}`.
    pub fn from_message(status: u16, message: impl Into<String>) -> Self {
        Self::new(status, json!({ "message": message.into() }))
    }

    /// The agent runtime's shape with a code, `{message, code}`.
    pub fn from_code(status: u16, code: &str, message: impl Into<String>) -> Self {
        Self::from_message(status, message).with_field("code", code)
    }

    /// The task board's shape, `{error}`.
    pub fn from_error(status: u16, error: impl Into<String>) -> Self {
        Self::new(status, json!({ "error": error.into() }))
    }

    /// The web app's shape, `{msg}`.
    pub fn from_msg(status: u16, msg: &str) -> Self {
        Self::new(status, json!({ "msg": msg }))
    }

    pub fn with_field(mut self, key: &str, value: impl serde::Serialize) -> Self {
        self.body[key] = json!(value);
        self
    }

    pub fn get_field(&self, key: &str) -> &Value {
        &self.body[key]
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.status).unwrap_or(StatusCode::BAD_REQUEST);
        (status, Json(self.body)).into_response()
    }
}

pub fn respond_ok(body: Value) -> ApiResult {
    Ok(Json(body).into_response())
}

pub fn respond_created(body: Value) -> ApiResult {
    Ok((StatusCode::CREATED, Json(body)).into_response())
}

/// Adds the non-null fields of `fields` to `object`.
pub fn merge_fields(mut object: Value, fields: Value) -> Value {
    if let Value::Object(fields) = fields {
        for (key, value) in fields.into_iter().filter(|(_, value)| !value.is_null()) {
            object[key] = value;
        }
    }
    object
}
