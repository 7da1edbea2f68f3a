//! What reading a file gives.

use serde::{Deserialize, Serialize};

/// A file's content. Its `notes` are sentences that name whatever was skipped, cut or changed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Content {
    Text {
        // The bulk travels from the child as raw bytes, after the rest.
        #[serde(skip)]
        text: String,
        format: Format,
        /// The name of the encoding, for plain text only.
        encoding: Option<String>,
        notes: Vec<String>,
    },
    Picture {
        #[serde(skip)]
        bytes: Vec<u8>,
        mime_type: String,
        notes: Vec<String>,
    },
}

/// What a text was read from. It serializes as its name in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Pdf,
    Docx,
    Odt,
    Pptx,
    Odp,
    Xlsx,
    Xls,
    Ods,
    /// The listing of an archive.
    Zip,
    /// Plain text.
    Text,
}
