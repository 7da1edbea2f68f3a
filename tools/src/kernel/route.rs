//! A kernel route as a typed value, which the handlers, the manifest and the probe all use.

use std::fmt;
use std::marker::PhantomData;

use bytes::Bytes;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Method;
use serde::Serialize;
use serde_json::Value;

use super::failure::Failure;
use super::ids::{MessageId, Name, ObjectId, TaskId, excerpt};

/// The kernel refuses a larger JSON body.
pub const BODY_LIMIT: usize = 102_400;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// A route that takes the ids `P` in its path and the request `I`, and answers with `O`.
pub struct Route<P, I, O> {
    pub spec: Spec,
    pub(super) types: PhantomData<fn(P, I) -> O>,
}

/// What can be said of a route without its types.
#[derive(Debug, PartialEq, Eq)]
pub struct Spec {
    pub method: Method,
    /// With `{placeholders}`.
    pub path: &'static str,
    pub repeat: Repeat,
    /// Kernels up to August 2026 lack it.
    pub newer_only: bool,
}

/// What sending a request a second time does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Repeat {
    Harmless,
    /// It changes nothing, but spends a small allowance.
    Costly,
    /// It could double the effect.
    Doubles,
}

impl Spec {
    pub fn is_repeatable(&self) -> bool {
        self.repeat != Repeat::Doubles
    }

    pub fn is_read(&self) -> bool {
        self.method == Method::GET && self.is_repeatable()
    }

    /// The path with each placeholder replaced by one encoded segment.
    pub fn fill(&self, segments: &[&str]) -> Result<String, Failure> {
        let mut segments = segments.iter();
        let mut path = String::with_capacity(self.path.len() + 48);
        for part in self.path.split('/').skip(1) {
            path.push('/');
            if !part.starts_with('{') {
                path.push_str(part);
                continue;
            }
            let value = segments.next().copied().unwrap_or_default();
            // Encoding is not enough: URL parsers and proxies resolve even an encoded `..`.
            if value.len() > 512 || value.split(['/', '\\']).any(|p| matches!(p, "" | "." | "..")) {
                let name = part.trim_matches(['{', '}']);
                return Err(Failure::BadSegment { name, value: excerpt(value).into() });
            }
            path.extend(encode(value));
        }
        Ok(path)
    }
}

impl fmt::Display for Spec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.method, self.path)
    }
}

/// The ids that fill a route's placeholders, in order.
pub trait Path: Send + Sync {
    fn segments(&self) -> Vec<&str>;
}

impl Path for () {
    fn segments(&self) -> Vec<&str> {
        Vec::new()
    }
}

impl<A: Path, B: Path> Path for (A, B) {
    fn segments(&self) -> Vec<&str> {
        [self.0.segments(), self.1.segments()].concat()
    }
}

macro_rules! one_segment {
    ($($id:ty),*) => {$(
        impl Path for $id {
            fn segments(&self) -> Vec<&str> {
                vec![self]
            }
        }
    )*};
}
one_segment!(ObjectId, MessageId, TaskId, Name);

/// A request as it goes on the wire.
pub enum Encoded {
    /// Empty, or from the `?` on.
    Query(String),
    /// The content type, and the bytes.
    Body(String, Bytes),
    /// A header's name and value, and the rest of the request.
    WithHeader(&'static str, String, Box<Encoded>),
}

/// A request. It is the query of a GET, and the JSON body of anything else.
pub trait Payload: Sync {
    fn encode(&self, route: &Spec) -> Result<Encoded, Failure>;
}

impl<T: Serialize + Sync> Payload for T {
    fn encode(&self, route: &Spec) -> Result<Encoded, Failure> {
        encode_value(&serde_json::json!(self), route)
    }
}

fn encode_value(request: &Value, route: &Spec) -> Result<Encoded, Failure> {
    if route.method == Method::GET || request.is_null() {
        let mut query = String::new();
        for (name, value) in request.as_object().into_iter().flatten() {
            query.extend([if query.is_empty() { "?" } else { "&" }, name, "="]);
            query.extend(encode(&value.as_str().map_or_else(|| value.to_string(), Into::into)));
        }
        return Ok(Encoded::Query(query));
    }
    let body = serde_json::to_vec(request).unwrap_or_default();
    if body.len() > BODY_LIMIT {
        return Err(Failure::RequestTooLarge(body.len()));
    }
    Ok(Encoded::Body("application/json".into(), body.into()))
}

pub(super) fn encode(text: &str) -> impl Iterator<Item = &str> {
    utf8_percent_encode(text, RESERVED)
}
