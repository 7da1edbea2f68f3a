//! A pod's files: finding one by whatever the agent saw; reading, saving and uploading one.

pub mod card;
pub mod lines;
mod local;
mod lookup;
pub mod reading;
mod saving;
mod upload;

use std::path::PathBuf;

pub use local::FilePolicy;
pub use lookup::{FoundFile, find};
pub use saving::save;
pub use upload::{UPLOAD_LIMIT, is_binary_name, prepare, upload};

use super::prelude::*;
pub use super::screening::UnscannedPolicy;
use crate::kernel::wire::Limit;
use crate::kernel::wire::files::{File, Files, MOST_FILES};

pub const NEWEST: Limit = Limit { limit: MOST_FILES };

/// The newest files, under the names that their owners gave them.
pub async fn list(cx: &Context, pod: ObjectId) -> Result<Open<Vec<Open<File>>>> {
    Ok(cx.send(&routes::LIST_FILES, pod, &NEWEST).await?.map(|answer| listed(cx, answer)))
}

pub fn listed(cx: &Context, answer: Files) -> Vec<Open<File>> {
    cx.rows("files", answer.files)
}

/// A file's bytes, which must be `size` long if that is known.
pub async fn download(cx: &Context, stored: Name, size: Option<u64>) -> Result<Vec<u8>> {
    let client = cx.client_for(&routes::DOWNLOAD.spec)?;
    let bytes = client.download(&routes::DOWNLOAD, stored, &cx.patience).await?;
    match size.filter(|size| *size != bytes.len() as u64) {
        Some(size) => Err(Status::Unavailable.because(
            format!("The download had {} bytes, not the file's {size}.", bytes.len()),
            "A proxy may be in the way. Try again later.",
        )),
        None => Ok(bytes),
    }
}

/// Reads a local file, if the host's policy allows it.
pub async fn read_local(cx: &Context, path: PathBuf) -> Result<Vec<u8>> {
    let policy = cx.options.files.clone();
    let read = tokio::task::spawn_blocking(move || policy.read(&path));
    match tokio::time::timeout_at(cx.patience.deadline(), read).await {
        Ok(Ok(bytes)) => bytes,
        _ => Err(Status::Invalid.because("Reading the file did not finish.", "Check its disk.")),
    }
}
