//! Another program's settings file, read as plain data and changed by a merge patch (RFC 7396).

use std::io;
use std::path::{Path, PathBuf};

use encoding_rs::UTF_8;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{json, storage, toml};
use crate::settings::Problem;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Toml,
    Json(json::Dialect),
}

#[derive(Clone)]
pub struct Document {
    pub path: PathBuf,
    pub data: Value,
    pub(super) format: Format,
    /// `None` if there is no such file.
    pub(super) bytes: Option<Vec<u8>>,
    /// With LF line ends.
    text: String,
    has_crlf: bool,
}

/// New text for a document. [`History::apply`](super::History::apply) saves it.
pub struct Edit {
    pub(super) document: Document,
    pub(super) text: String,
    /// The keys that lead to an object which is no use in part, such as a server's entry. If the
    /// edit makes that object, undoing it removes the object whole.
    pub(super) unit: Option<Vec<String>>,
}

impl Document {
    /// A file that does not exist reads as an empty one.
    pub fn read(path: &Path, format: Format) -> Result<Self, Problem> {
        let bytes = match std::fs::read(path) {
            Ok(bytes) => Some(bytes),
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => {
                let what = format!("{} cannot be read: {error}.", path.display());
                return Err(Problem::new(what, "Check that it is a file of yours."));
            }
        };
        Self::from_bytes(path, format, bytes)
    }

    pub(super) fn from_bytes(
        path: &Path,
        format: Format,
        bytes: Option<Vec<u8>>,
    ) -> Result<Self, Problem> {
        let wrong = |why: String, fix| Problem::new(format!("{} {why}.", path.display()), fix);
        let (text, _, is_damaged) = UTF_8.decode(bytes.as_deref().unwrap_or_default());
        if is_damaged {
            return Err(wrong("is not UTF-8 text".into(), "Save it as UTF-8."));
        }
        let (has_crlf, text) = (text.contains("\r\n"), text.replace("\r\n", "\n"));
        let data = parse(format, &text)
            .map_err(|why| wrong(why, "Correct it by hand, and run this again."))?;
        Ok(Self { path: path.into(), data, format, bytes, text, has_crlf })
    }

    /// The value that `keys` lead to, or null.
    pub fn at(&self, keys: &[String]) -> &Value {
        keys.iter().fold(&self.data, |value, key| &value[key])
    }

    /// The text is UTF-8 without a BOM, the one form that every client reads.
    pub fn edit(&self, patch: &Value) -> Result<Edit, Problem> {
        let wrong = |why: String| {
            let fix =
                "Correct it by hand, or paste in the entry that setup prints without --write.";
            Problem::new(format!("{} {why}.", self.path.display()), fix)
        };
        let changes = patch.as_object().cloned().unwrap_or_default();
        let text = match self.format {
            Format::Json(dialect) => json::patch(&self.text, dialect, &changes),
            Format::Toml => toml::patch(&self.text, &changes),
        };
        let text = text.map_err(wrong)?;
        // A key that appears twice could make an edit land where the client does not look.
        let mut intended = self.data.clone();
        json_patch::merge(&mut intended, patch);
        if parse(self.format, &text).map(without_empty) != Ok(without_empty(intended)) {
            return Err(wrong("cannot be edited safely; it may hold a key twice".into()));
        }
        let text = if self.has_crlf { text.replace('\n', "\r\n") } else { text };
        Ok(Edit { document: self.clone(), text, unit: None })
    }

    /// Replaces the file, unless another program has changed it since it was read.
    pub(super) fn save(&self, content: &[u8]) -> Result<(), Problem> {
        let before = self.bytes.as_deref().unwrap_or_default();
        storage::replace(&self.path, before, content).map_err(|error| {
            let what = format!("{} was left as it is: {error}.", self.path.display());
            Problem::new(what, "Run setup again when it can be written.")
        })
    }
}

impl Edit {
    pub fn path(&self) -> &Path {
        &self.document.path
    }

    pub fn changes_nothing(&self) -> bool {
        self.document.bytes.as_deref() == Some(self.text.as_bytes())
    }
}

/// A patch that applies `inner` to the value that `keys` lead to.
pub fn nested(keys: &[String], inner: Value) -> Value {
    keys.iter().rev().fold(inner, |inner, key| json!({ key: inner }))
}

fn parse(format: Format, text: &str) -> Result<Value, String> {
    let data = match format {
        Format::Json(dialect) => json::parse(text, dialect)?.unwrap_or_else(|| json!({})),
        Format::Toml => toml::parse(text)?,
    };
    if data.is_object() { Ok(data) } else { Err("does not hold a JSON object".into()) }
}

/// A TOML table with no header of its own goes when its last key does.
fn without_empty(value: Value) -> Value {
    let Value::Object(fields) = value else { return value };
    let fields = fields.into_iter().map(|(key, field)| (key, without_empty(field)));
    fields.filter(|(_, field)| *field != json!({})).collect()
}
