//! Bytes in, text or a picture out. This crate knows nothing of Commonly or MCP.
//!
//! A [`Reader`] hands a file to a child process, so that a parser which aborts, hangs or eats
//! memory cannot end the host. The child is the host's own program, calling `child_main`.

mod content;
mod failure;
mod limits;
mod reader;
mod signature;
mod text;
mod unpacked;
mod wire;

#[cfg(feature = "parsers")]
mod child;
#[cfg(feature = "parsers")]
mod parsers;
#[cfg(feature = "samples")]
pub mod samples;

#[cfg(feature = "parsers")]
pub use child::child_main;
pub use content::{Content, Format};
pub use failure::Failure;
pub use limits::{Limit, Limits};
pub use reader::Reader;
pub use signature::{has_packed_text, is_document};
pub use text::{decode_text, extract_wide_texts, is_text};
pub use unpacked::Unpacked;
