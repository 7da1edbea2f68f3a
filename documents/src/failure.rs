//! Why a file could not be read.

use serde::{Deserialize, Serialize};

use crate::Limit;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Failure {
    #[error("the file is encrypted")]
    Encrypted,
    #[error("the file is damaged: {0}")]
    Damaged(String),
    /// Holds what the file is, such as "an old Word file (.doc)".
    #[error("the file is {0}, which is not supported")]
    Unsupported(String),
    #[error("the file is over the limit of {0}")]
    TooLarge(Limit),
    #[error("reading the file took too long")]
    Timeout,
    #[error("too many other files are being read")]
    Busy,
    #[error("the archive has no entry named {0:?}")]
    NoSuchEntry(String),
    #[error("the file is not a zip archive, so it has no entries")]
    NotAnArchive,
    /// The fault is the machine's or the host's, not the file's.
    #[error("the process that reads files failed: {0}")]
    Unavailable(String),
}

impl Failure {
    #[cfg(feature = "parsers")]
    pub(crate) fn damaged(cause: impl ToString) -> Self {
        Self::Damaged(shortened(&cause.to_string()))
    }

    pub(crate) fn unavailable(cause: impl ToString) -> Self {
        Self::Unavailable(shortened(&cause.to_string()))
    }
}

/// Parsers quote the file in their errors, at any length.
fn shortened(cause: &str) -> String {
    cause.trim().chars().take(200).collect()
}
