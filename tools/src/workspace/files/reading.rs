//! Turns a pod's file into text or a picture, and keeps a long text while it is being paged.

use std::sync::Arc;
use std::time::Duration;

use commonly_documents::{Content, Failure, Format, decode_text, is_document};
use tokio::sync::{Semaphore, SemaphorePermit};

use super::FoundFile;
use crate::kernel::wire::files::File;
use crate::workspace::prelude::*;
use crate::workspace::recent::Recent;

const KEPT_FOR: Duration = Duration::from_secs(120);
/// Such a text is shown whole, and keeping it could push out one that is being paged.
const SHORT_TEXT: usize = 16 << 10;
/// Bytes of text that the whole process may keep, however many identities it serves.
static ROOM: Semaphore = Semaphore::const_new(64 << 20);

type Key = (ObjectId, Name, Option<String>);

#[derive(Default)]
pub struct Readings(Recent<Key, Arc<(Arc<Reading>, SemaphorePermit<'static>)>, 2>);

pub struct Reading {
    pub file: Open<File>,
    /// Or why this file can never be shown.
    pub content: Result<Content, Failure>,
}

/// Reads the file `found`, or one `entry` of it if it is an archive.
pub async fn read(
    cx: &Context,
    pod: ObjectId,
    found: FoundFile,
    entry: Option<String>,
) -> Result<Arc<Reading>> {
    let key = (pod, found.stored_name.clone(), entry);
    if let Some(kept) = cx.identity()?.readings.0.get(&key) {
        return Ok(kept.0.clone());
    }
    let (_, stored, entry) = &key;
    let mut file = found.fetch_record(cx, pod).await?;
    // The kernel decodes whatever claims to be text as UTF-8, even UTF-16 or a zip file.
    let inline = file.content.take().filter(|text| !text.contains(['\0', '\u{fffd}']));
    let bytes = match inline {
        Some(text) => text.into_bytes(),
        None => super::download(cx, stored.clone(), file.size).await?,
    };
    // Dropping the parse kills its child process.
    let parsed = cx.patience.cancel.run_until_cancelled(parse(cx, &bytes, entry.as_deref())).await;
    file.size.get_or_insert(bytes.len() as u64);
    let content = match parsed.ok_or_else(ToolError::cancelled)? {
        Err(failure) if !is_for_good(&failure) => return Err(refusal(cx, &failure)),
        content => content,
    };
    let reading = Arc::new(Reading { file, content });
    keep(cx, key, &reading)?;
    Ok(reading)
}

async fn parse(cx: &Context, bytes: &[u8], entry: Option<&str>) -> Result<Content, Failure> {
    if entry.is_some() || is_document(bytes) {
        return cx.options.documents.read(bytes, entry).await;
    }
    let binary = || Failure::Unsupported("binary data of an unknown kind".into());
    let (text, encoding) = decode_text(bytes).ok_or_else(binary)?;
    let encoding = Some(encoding.name().into());
    Ok(Content::Text { text: text.into(), format: Format::Text, encoding, notes: Vec::new() })
}

fn is_for_good(failure: &Failure) -> bool {
    matches!(failure, Failure::Encrypted | Failure::Damaged(_) | Failure::Unsupported(_))
}

fn refusal(cx: &Context, failure: &Failure) -> ToolError {
    let (status, next) = match failure {
        Failure::Busy => (Status::Conflict, "Call again in a moment."),
        Failure::NoSuchEntry(_) => (Status::NotFound, "Call without entry for the listing."),
        Failure::NotAnArchive => (Status::Invalid, "Call without entry."),
        Failure::TooLarge(_) | Failure::Timeout => (Status::TooLarge, way_on(cx)),
        _ => (Status::Unprocessable, way_on(cx)),
    };
    status.because(format!("It cannot be shown: {failure}."), next)
}

/// What the agent can do about a file that cannot be shown.
pub fn way_on(cx: &Context) -> &'static str {
    match cx.can_download {
        true => "commonly_download_file saves it for your own tools.",
        false => "Ask for it in another form.",
    }
}

fn keep(cx: &Context, key: Key, reading: &Arc<Reading>) -> Result<()> {
    let Ok(Content::Text { text, .. }) = &reading.content else { return Ok(()) };
    if text.len() < SHORT_TEXT {
        return Ok(());
    }
    let size = u32::try_from(text.len()).unwrap_or(u32::MAX);
    let Ok(room) = ROOM.try_acquire_many(size) else { return Ok(()) };
    let identity = cx.identity()?;
    identity.readings.0.put(key.clone(), Arc::new((reading.clone(), room)));
    let identity = Arc::downgrade(identity);
    tokio::spawn(async move {
        tokio::time::sleep(KEPT_FOR).await;
        identity.upgrade().inspect(|identity| identity.readings.0.forget(&key));
    });
    Ok(())
}
