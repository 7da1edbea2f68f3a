//! Turns a client's bytes into one JSON-RPC message, using little more memory than they do.
//!
//! rmcp copies a message several times while it works out its type. So a tool's arguments, the only
//! part that may be large, are cut out and parsed once. rmcp sees only the rest: the envelope.

use std::ops::Range;

use commonly_tools::MOST_VALUES;
use commonly_tools::kernel::json::{has_more_values_than, repair};
use rmcp::ErrorData;
use rmcp::model::{
    CallToolRequest, ClientJsonRpcMessage, ClientRequest, JsonObject, JsonRpcMessage,
    JsonRpcRequest, RequestId, ServerJsonRpcMessage,
};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::request_id::IdFinder;

/// The largest upload, as base64, with room to spare.
pub const SIZE_LIMIT: usize = 16 << 20;
const ENVELOPE_SIZE_LIMIT: usize = 64 << 10;
const MOST_ENVELOPE_VALUES: usize = 2_000;

/// Why bytes were refused. It never quotes them, because they may hold a secret.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("A request may have {SIZE_LIMIT} bytes.")]
    TooLong,
    #[error("A request may hold {MOST_VALUES} JSON values. Send bulk data as a file's content.")]
    TooManyValues,
    #[error(
        "Apart from a tool's `arguments` object, a request may have {ENVELOPE_SIZE_LIMIT} bytes \
         and {MOST_ENVELOPE_VALUES} JSON values."
    )]
    EnvelopeTooLarge,
    #[error("The text is not valid JSON: {0}.")]
    NotJson(serde_json::Error),
    #[error("The arguments are not a JSON object.")]
    NotAnObject,
    #[error("The JSON is not one JSON-RPC 2.0 message.")]
    NotAMessage,
    #[error("The notification's params are not valid.")]
    BadNotification,
}

/// A message that was refused, with its id if it has one.
pub struct Unreadable {
    pub id: Option<RequestId>,
    pub fault: Fault,
}

impl Unreadable {
    pub fn reply(self) -> ServerJsonRpcMessage {
        let error = match self.fault {
            Fault::NotJson(_) => ErrorData::parse_error(self.fault.to_string(), None),
            _ => ErrorData::invalid_request(self.fault.to_string(), None),
        };
        JsonRpcMessage::error(error, self.id)
    }
}

pub struct Incoming {
    /// The message, with `{}` in place of a tool's arguments.
    pub message: ClientJsonRpcMessage,
    /// The same, as text.
    pub envelope: Vec<u8>,
    pub arguments: Option<JsonObject>,
}

impl Incoming {
    /// Whether this asks for work. Pings and notifications do not, so no limit on calls stops them.
    pub fn is_call(&self) -> bool {
        matches!(&self.message, JsonRpcMessage::Request(call)
            if !matches!(call.request, ClientRequest::PingRequest(_)))
    }
}

/// Takes the bytes by value, so that they are freed before the call runs.
pub fn decode(mut bytes: Vec<u8>) -> Result<Incoming, Unreadable> {
    let decoded = prepare(&mut bytes).and_then(split);
    decoded.map_err(|fault| {
        let mut finder = IdFinder::default();
        finder.feed(&bytes);
        Unreadable { id: finder.finish(), fault }
    })
}

/// A tool's arguments on their own, under the same limits as a message.
pub fn decode_arguments(mut bytes: Vec<u8>) -> Result<JsonObject, Fault> {
    parse_object(prepare(&mut bytes)?)
}

fn prepare(bytes: &mut [u8]) -> Result<&[u8], Fault> {
    if bytes.len() > SIZE_LIMIT {
        return Err(Fault::TooLong);
    }
    if has_more_values_than(bytes, MOST_VALUES) {
        return Err(Fault::TooManyValues);
    }
    // JavaScript clients can send half an emoji, which serde would refuse.
    repair(bytes);
    Ok(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes))
}

fn parse_object(json: &[u8]) -> Result<JsonObject, Fault> {
    if !is_object(json) {
        return Err(Fault::NotAnObject);
    }
    serde_json::from_slice(json).map_err(Fault::NotJson)
}

/// Checked before parsing, because serde's error for a wrong type copies the whole value.
fn is_object(json: &[u8]) -> bool {
    json.trim_ascii_start().starts_with(b"{")
}

/// The members of a message, or of its params, that are looked at before anything is built.
#[derive(Default, Deserialize)]
struct Outline<'a> {
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    #[serde(borrow)]
    method: Option<&'a RawValue>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
    #[serde(borrow)]
    arguments: Option<&'a RawValue>,
}

impl<'a> Outline<'a> {
    fn of(json: &'a [u8]) -> Option<Self> {
        is_object(json).then(|| serde_json::from_slice(json).ok())?
    }

    /// Where `params.arguments` lies in `json`, the text that this outline borrows from.
    fn place_of_arguments(&self, json: &[u8]) -> Option<Range<usize>> {
        let arguments = Self::of(self.params?.get().as_bytes())?.arguments?.get().as_bytes();
        let start = arguments.as_ptr().addr() - json.as_ptr().addr();
        is_object(arguments).then_some(start..start + arguments.len())
    }
}

fn split(json: &[u8]) -> Result<Incoming, Fault> {
    let Some(outline) = Outline::of(json) else {
        let checked = serde_json::from_slice::<&RawValue>(json);
        return Err(checked.map_or_else(Fault::NotJson, |_| Fault::NotAMessage));
    };
    let place = outline.place_of_arguments(json);
    if json.len() - place.as_ref().map_or(0, Range::len) > ENVELOPE_SIZE_LIMIT {
        return Err(Fault::EnvelopeTooLarge);
    }
    let envelope = match &place {
        Some(place) => [&json[..place.start], b"{}", &json[place.end..]].concat(),
        None => json.to_vec(),
    };
    if has_more_values_than(&envelope, MOST_ENVELOPE_VALUES) {
        return Err(Fault::EnvelopeTooLarge);
    }
    let message = parse_message(&envelope, &outline).map_err(|_| match outline {
        Outline { id: None, method: Some(_), .. } => Fault::BadNotification,
        _ => Fault::NotAMessage,
    })?;
    let arguments = place.map(|place| parse_object(&json[place])).transpose()?;
    Ok(Incoming { message, envelope, arguments })
}

/// rmcp finds a message's type by trying each in turn, so a tool call goes straight to its own.
fn parse_message(envelope: &[u8], outline: &Outline) -> serde_json::Result<ClientJsonRpcMessage> {
    if outline.method.is_some_and(|method| method.get() == r#""tools/call""#)
        && let Ok(call) = serde_json::from_slice::<JsonRpcRequest<CallToolRequest>>(envelope)
    {
        return Ok(JsonRpcMessage::request(call.request.into(), call.id));
    }
    serde_json::from_slice(envelope)
}
