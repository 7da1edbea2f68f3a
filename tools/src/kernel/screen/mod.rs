//! The one screen for all that leaves the machine, and the types that only it can make.
//!
//! It rejects secrets, and applies `NO_REPLY` to what others read. It edits nothing else.

mod pattern;
pub mod secrets;
mod sentinel;
mod urls;

use std::collections::HashSet;
use std::ops::{Deref, Range};

use secrets::Kind;
pub use sentinel::{FENCE, SENTINEL, code_spans, strip_bare_runs, trim};
use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

use super::token::Token;

/// Text that holds no secret.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Screened(String);

/// Text for others to read: it holds no secret, and `NO_REPLY` has been applied to it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Prose(String, WireFormat);

/// How a [`Prose`] is written in a request so that the kernel stores it unchanged.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum WireFormat {
    Plain,
    /// The kernel unwraps a text that opens with a fence, but trims a newline before one.
    LeadingNewline,
    /// The kernel unwraps an outer fence, and removes no `NO_REPLY` from the text inside it.
    OuterFence,
}

/// A free-form object in which every key and string has been screened.
#[derive(Debug, Clone, Serialize)]
pub struct ScreenedJson(Map<String, Value>);

/// What the strings of a free-form object are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StringKind {
    /// Text that people read, to which `NO_REPLY` applies.
    Prose,
    /// Values for programs, which are never edited.
    Data,
}

/// A file's bytes, which hold no secret.
pub struct ScreenedFile(Vec<u8>);

/// What passed the screen, and what was taken out of it.
pub struct Passed<T> {
    pub value: T,
    pub has_removed_sentinel: bool,
}

impl<T> Passed<T> {
    fn unchanged(value: T) -> Self {
        Self { value, has_removed_sentinel: false }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Stopped {
    #[error("holds {kind} on line {line}")]
    Secret { kind: Kind, line: usize },
    #[error("opens with NO_REPLY")]
    Silent,
    #[error("opens with NO_REPLY in quotes or markup, which may or may not mean silence")]
    Unclear,
    #[error("is empty")]
    Blank,
    /// PostgreSQL cannot store it, and the kernel then files a message where nobody reads.
    #[error("holds a NUL character, which the kernel cannot store")]
    Nul,
}

pub struct Screen<'a>(pub(super) &'a Token);

impl Screen<'_> {
    pub fn text(&self, text: &str) -> Result<Passed<Screened>, Stopped> {
        self.edit("", text)
    }

    /// For a new version of text that the kernel already has: what `stored` holds is no leak.
    pub fn edit(&self, stored: &str, text: &str) -> Result<Passed<Screened>, Stopped> {
        self.reject_secrets(text.as_bytes(), stored.as_bytes())?;
        Ok(Passed::unchanged(Screened(text.into())))
    }

    pub fn prose(&self, text: &str) -> Result<Passed<Prose>, Stopped> {
        if trim(text).is_empty() {
            return Err(Stopped::Blank);
        }
        let silenced =
            || if sentinel::may_be_talk(text) { Stopped::Unclear } else { Stopped::Silent };
        let spoken = sentinel::apply(text).ok_or_else(silenced)?;
        if spoken.contains('\0') {
            return Err(Stopped::Nul);
        }
        // Line numbers refer to the text as the caller wrote it.
        self.check_bytes(text.as_bytes())?;
        let has_removed_sentinel = spoken != trim(text);
        Ok(Passed { value: Prose(spoken, WireFormat::Plain), has_removed_sentinel })
    }

    pub fn json(
        &self,
        mut object: Map<String, Value>,
        strings: StringKind,
    ) -> Result<Passed<ScreenedJson>, Stopped> {
        let has_removed_sentinel = self.fields(&mut object, strings)?;
        Ok(Passed { value: ScreenedJson(object), has_removed_sentinel })
    }

    /// Scans a file's bytes, also as UTF-16 and UTF-32. It does not unpack them.
    pub fn file(&self, bytes: Vec<u8>) -> Result<ScreenedFile, Stopped> {
        self.check_bytes(&bytes)?;
        for text in commonly_documents::extract_wide_texts(&bytes) {
            self.check_bytes(text.as_bytes())?;
        }
        Ok(ScreenedFile(bytes))
    }

    /// Fails if `bytes` contain a secret.
    pub fn check_bytes(&self, bytes: &[u8]) -> Result<(), Stopped> {
        self.reject_secrets(bytes, b"")
    }

    /// Fails on the first secret in `text` that `stored` does not contain.
    fn reject_secrets(&self, text: &[u8], stored: &[u8]) -> Result<(), Stopped> {
        let known: HashSet<_> =
            self.find_secrets(stored).map(|(_, range)| &stored[range]).collect();
        match self.find_secrets(text).find(|(_, range)| !known.contains(&text[range.clone()])) {
            Some((kind, range)) => {
                let line = 1 + memchr::memchr_iter(b'\n', &text[..range.start]).count();
                Err(Stopped::Secret { kind, line })
            }
            None => Ok(()),
        }
    }

    fn find_secrets(&self, text: &[u8]) -> impl Iterator<Item = (Kind, Range<usize>)> {
        let own_token = self.0.place_in(text).map(|range| (Kind::OwnToken, range));
        let in_urls = urls::credentials(text).map(|range| (Kind::UrlCredentials, range));
        own_token.into_iter().chain(secrets::find(text)).chain(in_urls)
    }

    /// Returns whether a sentinel was removed.
    fn fields(
        &self,
        object: &mut Map<String, Value>,
        strings: StringKind,
    ) -> Result<bool, Stopped> {
        object.iter_mut().try_fold(false, |is_edited, (key, value)| {
            self.check_bytes(key.as_bytes())?;
            Ok(self.value(value, strings)? || is_edited)
        })
    }

    /// Returns whether a sentinel was removed.
    fn value(&self, value: &mut Value, strings: StringKind) -> Result<bool, Stopped> {
        match value {
            Value::Object(object) => self.fields(object, strings),
            Value::Array(items) => items
                .iter_mut()
                .try_fold(false, |is_edited, item| Ok(self.value(item, strings)? || is_edited)),
            Value::String(text) if text.contains('\0') => Err(Stopped::Nul),
            Value::String(text) if strings == StringKind::Data => {
                self.check_bytes(text.as_bytes()).map(|()| false)
            }
            Value::String(text) if !trim(text).is_empty() => {
                let passed = self.prose(text)?;
                // Prose is trimmed, which data must not be without need.
                if passed.has_removed_sentinel {
                    *text = passed.value.0;
                }
                Ok(passed.has_removed_sentinel)
            }
            _ => Ok(false),
        }
    }
}

impl Prose {
    /// The bare sentinel, which is how the kernel learns that a DM has ended.
    pub fn silence() -> Self {
        Self(SENTINEL.into(), WireFormat::Plain)
    }

    /// This text and then `other`. A closing fence must have its line to itself.
    pub fn followed_by(&self, other: &Self) -> Self {
        let gap = if self.ends_with(FENCE) { '\n' } else { ' ' };
        Self(format!("{}{gap}{}", self.0, other.0), WireFormat::Plain)
    }

    /// Whether the kernel's chat sanitiser would cut `NO_REPLY` out of this text.
    pub(crate) fn has_unquoted_sentinel(&self) -> bool {
        self.0 != SENTINEL && sentinel::find_unquoted_runs(self).next().is_some()
    }

    /// For a field that passes the kernel's chat sanitiser. The text is serialised so that the
    /// sanitiser keeps its fences, and a `NO_REPLY` that is part of an address or a name.
    pub(crate) fn keeping_its_fence(self) -> Self {
        let format = if self.has_unquoted_sentinel() {
            WireFormat::OuterFence
        } else if self.starts_with(FENCE) {
            WireFormat::LeadingNewline
        } else {
            WireFormat::Plain
        };
        Self(self.0, format)
    }
}

impl Serialize for Prose {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(text, format) = self;
        match format {
            WireFormat::Plain => serializer.serialize_str(text),
            WireFormat::LeadingNewline => serializer.collect_str(&format_args!("\n{text}")),
            WireFormat::OuterFence => {
                serializer.collect_str(&format_args!("{FENCE}\n{text}\n{FENCE}"))
            }
        }
    }
}

macro_rules! readable {
    ($($screened:ty => $inner:ty),*) => {$(
        impl Deref for $screened {
            type Target = $inner;
            fn deref(&self) -> &$inner {
                &self.0
            }
        }
    )*};
}
readable!(Screened => str, Prose => str, ScreenedJson => Map<String, Value>, ScreenedFile => [u8]);

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn token() -> Token {
        Token::fixed("cm_agent_mine".into())
    }

    #[test]
    fn a_stored_secret_does_not_block_an_edit_but_a_new_one_does() {
        let (token, stored) = (token(), "cm_agent_mine and https://me:hunter2@host");
        let text = format!("{stored}\nMore");
        assert_eq!(&*Screen(&token).edit(stored, &text).unwrap().value, text);
        let stopped = Screen(&token).edit(stored, &format!("{text}\nftp://me:hunter3@host")).err();
        assert_eq!(stopped, Some(Stopped::Secret { kind: Kind::UrlCredentials, line: 3 }));
        let stopped = Screen(&token).edit("", &format!("One\n{stored}")).err();
        assert_eq!(stopped, Some(Stopped::Secret { kind: Kind::OwnToken, line: 2 }));
    }

    #[test]
    fn a_decorated_sentinel_is_silence_only_on_a_line_of_its_own() {
        let token = token();
        for (text, stopped) in [
            ("**NO_REPLY**\nprivate", Stopped::Silent),
            ("NO_REPLY private", Stopped::Silent),
            ("\"NO_REPLY\" is how we stay silent", Stopped::Unclear),
            ("# NO_REPLY notes\nOne", Stopped::Unclear),
        ] {
            assert_eq!(Screen(&token).prose(text).err(), Some(stopped), "{text}");
        }
    }

    #[test]
    fn the_line_number_counts_leading_blank_lines() {
        let stopped = Screen(&token()).prose("\n\nftp://me:hunter2@host").err();
        assert_eq!(stopped, Some(Stopped::Secret { kind: Kind::UrlCredentials, line: 3 }));
    }

    #[test]
    fn separate_strings_of_a_binary_file_are_not_joined() {
        let file = b"\0https://host:8080\0ada@example.com\0".to_vec();
        assert!(Screen(&token()).file(file).is_ok());
    }

    #[test]
    fn data_keeps_its_sentinels_but_no_secret() {
        let token = token();
        let screen = |value: &Value| {
            Screen(&token).json(value.as_object().unwrap().clone(), StringKind::Data)
        };
        let data = json!({ "mode": "NO_REPLY", "lines": ["Done NO_REPLY"] });
        assert_eq!(json!(screen(&data).unwrap().value), data);
        assert!(screen(&json!({ "a": [{ "b": "ftp://me:hunter2@host" }] })).is_err());
    }

    #[test]
    fn every_string_of_an_object_is_screened_and_otherwise_untouched() {
        let token = token();
        let screen = |value: Value| {
            Screen(&token).json(serde_json::from_value(value).unwrap(), StringKind::Prose)
        };
        let passed = screen(json!({ "a": [" x ", { "b": "Done NO_REPLY" }] })).unwrap();
        assert_eq!(json!(passed.value), json!({ "a": [" x ", { "b": "Done" }] }));
        assert!(screen(json!({ "a": [{ "b": "ftp://me:hunter2@host" }] })).is_err());
        assert_eq!(screen(json!({ "a": ["NO_REPLY why"] })).err(), Some(Stopped::Silent));
        assert!(screen(json!({ "cm_agent_mine": 1 })).is_err());
    }
}
