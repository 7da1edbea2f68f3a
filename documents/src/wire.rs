//! What the host and its child say to each other: one line of JSON, then raw bytes to the end.

use std::io;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Content, Failure, Limits};

/// The line that goes before the file.
#[derive(Serialize, Deserialize)]
pub(crate) struct Request {
    pub wanted: Wanted,
    pub limits: Limits,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Wanted {
    /// The file, or this entry of it.
    Content(Option<String>),
    AllText,
}

/// The line that goes before the text or the picture.
pub(crate) type Answer = Result<Content, Failure>;

pub(crate) fn line(head: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(head)?;
    line.push(b'\n');
    Ok(line)
}

/// Splits a message into its head and its bytes, without a second copy of them.
pub(crate) fn split<Head: DeserializeOwned>(mut message: Vec<u8>) -> io::Result<(Head, Vec<u8>)> {
    let end = message.iter().position(|&byte| byte == b'\n').ok_or(io::ErrorKind::UnexpectedEof)?;
    let head = serde_json::from_slice(&message[..end])?;
    message.drain(..=end);
    Ok((head, message))
}

pub(crate) fn read_answer(message: Vec<u8>) -> io::Result<Answer> {
    let (mut answer, body) = split(message)?;
    match &mut answer {
        Ok(Content::Text { text, .. }) => {
            *text = String::from_utf8(body).map_err(io::Error::other)?;
        }
        Ok(Content::Picture { bytes, .. }) => *bytes = body,
        Err(_) => {}
    }
    Ok(answer)
}

#[cfg(feature = "parsers")]
pub(crate) fn write_answer(answer: &Answer, mut to: impl io::Write) -> io::Result<()> {
    to.write_all(&line(answer)?)?;
    match answer {
        Ok(Content::Text { text, .. }) => to.write_all(text.as_bytes())?,
        Ok(Content::Picture { bytes, .. }) => to.write_all(bytes)?,
        Err(_) => {}
    }
    to.flush()
}
