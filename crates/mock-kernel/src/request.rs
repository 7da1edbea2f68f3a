//! An authenticated request, as a route handler sees it.

use std::collections::HashMap;

use axum::http::HeaderMap;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use bytes::Bytes;
use serde_json::Value;

use crate::response::{ApiError, ApiResult};
use crate::state::{KernelState, PodIndex, UserIndex};

pub type Parameters = HashMap<String, String>;

pub struct Request {
    pub caller: UserIndex,
    pub path: Parameters,
    pub query: Parameters,
    pub headers: HeaderMap,
    /// The JSON body, or the text fields of a multipart form.
    pub body: Value,
    pub upload: Option<Upload>,
}

pub struct Upload {
    pub name: String,
    pub content_type: String,
    pub bytes: Bytes,
}

impl Request {
    pub fn get_path(&self, name: &str) -> &str {
        self.path.get(name).map_or("", String::as_str)
    }

    pub fn get_query(&self, name: &str) -> Option<&str> {
        self.query.get(name).map(String::as_str)
    }

    pub fn get_limit(&self, default: usize, max: usize) -> usize {
        let limit = self.get_query("limit").and_then(|limit| limit.parse().ok());
        limit.filter(|limit| *limit > 0).unwrap_or(default).min(max)
    }

    /// A string field of the body, unless it is blank.
    pub fn get_text(&self, name: &str) -> Option<&str> {
        self.body[name].as_str().filter(|text| !text.trim().is_empty())
    }

    pub fn require_text(&self, name: &str) -> ApiResult<&str> {
        self.get_text(name)
            .ok_or_else(|| ApiError::from_message(400, format!("{name} is required")))
    }

    pub fn is_set(&self, flag: &str) -> bool {
        self.body[flag] == true
    }

    /// `podId` from the path, or else from the body.
    pub fn get_pod_id(&self) -> &str {
        self.path.get("podId").map(String::as_str).or(self.get_text("podId")).unwrap_or_default()
    }

    /// The pod that the request names, if the caller is a member.
    pub fn require_pod(&self, state: &KernelState) -> ApiResult<PodIndex> {
        let pod = state.find_pod(self.get_pod_id());
        pod.filter(|pod| state[*pod].has_member(self.caller))
            .ok_or_else(|| ApiError::from_message(403, "Agent token not authorized for this pod"))
    }
}

/// Parses a JSON body or a multipart form. Anything else is `null`.
pub async fn parse_body(headers: &HeaderMap, bytes: Bytes) -> (Value, Option<Upload>) {
    let content_type = headers.get(CONTENT_TYPE).and_then(|header| header.to_str().ok());
    let Ok(boundary) = multer::parse_boundary(content_type.unwrap_or_default()) else {
        return (serde_json::from_slice(&bytes).unwrap_or_default(), None);
    };
    let stream = futures::stream::iter([Ok::<_, std::io::Error>(bytes)]);
    let mut form = multer::Multipart::new(stream, boundary);
    let mut fields = Value::Null;
    let mut upload = None;
    while let Ok(Some(part)) = form.next_field().await {
        let key = part.name().unwrap_or_default().to_owned();
        let file_name = read_file_name(&part);
        let content_type = part.content_type().map_or("text/plain".into(), ToString::to_string);
        let Ok(bytes) = part.bytes().await else { break };
        match file_name {
            Some(name) => upload = Some(Upload { name, content_type, bytes }),
            None => fields[key] = String::from_utf8_lossy(&bytes).into(),
        }
    }
    (fields, upload)
}

/// `filename*` if present, else `filename`. Both are UTF-8.
fn read_file_name(part: &multer::Field) -> Option<String> {
    let disposition = String::from_utf8_lossy(part.headers().get(CONTENT_DISPOSITION)?.as_bytes());
    let Some((_, encoded)) = disposition.split_once("filename*=UTF-8''") else {
        return part.file_name().map(Into::into);
    };
    Some(percent_encoding::percent_decode_str(encoded).decode_utf8_lossy().into_owned())
}
