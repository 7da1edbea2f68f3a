//! Uploads a file under a name and type that the kernel takes and can read back.

use commonly_documents::is_text;

use crate::kernel::wire::files::{File, Upload};
use crate::workspace::prelude::*;
use crate::workspace::screening::UnscannedPolicy;

/// Commonly's ingress caps a whole request at 10 MiB; this leaves room for the form around it.
pub const UPLOAD_LIMIT: u64 = (10 << 20) - 4096;

/// The extensions that the kernel takes, with their types.
const TEXT_TYPES: [(&str, &str); 5] = [
    ("md", "text/markdown"),
    ("txt", "text/plain"),
    ("csv", "text/csv"),
    ("json", "application/json"),
    ("svg", "image/svg+xml"),
];
const BINARY_TYPES: [(&str, &str); 16] = [
    ("jpg", "image/jpeg"),
    ("jpeg", "image/jpeg"),
    ("png", "image/png"),
    ("gif", "image/gif"),
    ("webp", "image/webp"),
    ("pdf", "application/pdf"),
    ("doc", "application/msword"),
    ("docx", "application/vnd.openxmlformats-officedocument.wordprocessingml.document"),
    ("xls", "application/vnd.ms-excel"),
    ("xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
    ("ppt", "application/vnd.ms-powerpoint"),
    ("pptx", "application/vnd.openxmlformats-officedocument.presentationml.presentation"),
    ("odt", "application/vnd.oasis.opendocument.text"),
    ("ods", "application/vnd.oasis.opendocument.spreadsheet"),
    ("odp", "application/vnd.oasis.opendocument.presentation"),
    ("zip", "application/zip"),
];

fn type_among(name: &str, types: &[(&str, &'static str)]) -> Option<&'static str> {
    let (_, extension) = name.rsplit_once('.').filter(|(stem, _)| !stem.is_empty())?;
    types.iter().find(|(known, _)| known.eq_ignore_ascii_case(extension)).map(|known| known.1)
}

pub fn is_binary_name(name: &str) -> bool {
    type_among(name, &BINARY_TYPES).is_some()
}

/// `None` unless the kernel takes a file of this name.
pub(super) fn content_type(name: &str) -> Option<&'static str> {
    type_among(name, &TEXT_TYPES).or_else(|| type_among(name, &BINARY_TYPES))
}

pub fn check_size(size: u64) -> Result<()> {
    if size > UPLOAD_LIMIT {
        let message = format!("The file is {size} bytes; the most is {UPLOAD_LIMIT}.");
        return Err(Status::TooLarge.because(message, "Compress it, or share a part."));
    }
    Ok(())
}

/// Screens a file, and gives text an extension that the kernel takes.
pub async fn prepare(
    cx: &Context,
    name: &str,
    bytes: Vec<u8>,
    policy: UnscannedPolicy,
) -> Result<Upload> {
    check_size(bytes.len() as u64)?;
    let name = if content_type(name).is_some() {
        name.to_owned()
    } else if is_text(&bytes) {
        format!("{name}.txt")
    } else {
        let (name, kinds) = (crate::kernel::excerpt(name), BINARY_TYPES.map(|it| it.0).join(", "));
        let message = format!("{name:?} is not text, and the kernel takes only {kinds}.");
        return Err(Status::Invalid.because(message, "Put it in a zip file."));
    };
    let content_type = content_type(&name).unwrap_or("text/plain");
    let bytes = cx.file(bytes, policy).await?;
    Ok(Upload { name: cx.text("fileName", &name)?, content_type, bytes })
}

pub async fn upload(cx: &Context, pod: ObjectId, upload: Upload) -> Result<Open<File>> {
    let (sent, upload) = (cx.send(&routes::UPLOAD, pod, &upload).await, &upload);
    let file = cx.settle(sent, "commonly_list_files", |sent| async move {
        let is_it = |file: &Open<File>| {
            (file.name == *upload.name && file.size == Some(upload.bytes.len() as u64))
                && sent.may_have_made(&file.file_name, file.uploaded_at)
        };
        Ok(super::list(cx, pod).await?.known.into_iter().find(is_it))
    });
    let mut file: Open<File> = file.await?;
    cx.report_made(&file.file_name);
    file.kind.get_or_insert_with(|| kind(upload).into());
    Ok(file)
}

/// As the kernel sorts files. Only its answer to an upload says so.
fn kind(upload: &Upload) -> &'static str {
    match upload.name.rsplit('.').next().unwrap_or_default().to_lowercase().as_str() {
        _ if upload.content_type.starts_with("image/") => "image",
        "pdf" | "md" | "txt" => "document",
        "csv" | "json" => "data",
        "zip" => "archive",
        _ => "office",
    }
}
