//! Uploading, listing and reading a pod's files.

use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use serde_json::{Value, json};

use crate::request::{Request, Upload};
use crate::response::{ApiError, ApiResult, merge_fields, respond_ok};
use crate::state::{File, KernelState, PodIndex, UserIndex};
use crate::text::format_time;

const MAX_INLINE_BYTES: usize = 256 * 1024;
const MAX_UPLOAD_BYTES: usize = 10 << 20;
const MAX_OLDER_FILES: usize = 10;

fn get_extension(name: &str) -> String {
    name.rsplit_once('.').unwrap_or_default().1.to_lowercase()
}

/// Stores `upload`, and returns its stored name.
pub fn store_file(
    state: &mut KernelState,
    pod: PodIndex,
    uploader: UserIndex,
    upload: &Upload,
) -> String {
    let uploaded_at = state.get_time();
    let suffix = state.generate_sequence();
    let stored_name = format!(
        "user-{}-{}-{suffix:09}.{}",
        state[uploader].id,
        uploaded_at.as_millisecond(),
        get_extension(&upload.name)
    );
    let file = File {
        id: state.generate_id(),
        stored_name: stored_name.clone(),
        name: upload.name.clone(),
        content_type: upload.content_type.clone(),
        bytes: upload.bytes.clone(),
        uploader,
        uploaded_at,
    };
    state[pod].files.push(file);
    stored_name
}

pub fn upload_file(state: &mut KernelState, request: &Request) -> ApiResult {
    let pod = request.require_pod(state)?;
    let upload =
        request.upload.as_ref().ok_or_else(|| ApiError::from_msg(400, "No file uploaded"))?;
    let kind = match get_extension(&upload.name).as_str() {
        "jpg" | "jpeg" | "png" | "gif" | "webp" | "svg" => "image",
        "pdf" | "md" | "txt" => "document",
        "csv" | "json" => "data",
        "doc" | "docx" | "xls" | "xlsx" | "ppt" | "pptx" | "odt" | "ods" | "odp" => "office",
        "zip" => "archive",
        _ => return Err(ApiError::from_msg(400, "File type not allowed")),
    };
    if upload.bytes.len() > MAX_UPLOAD_BYTES {
        return Err(ApiError::from_msg(413, "The file is over 10 MB"));
    }
    let stored_name = store_file(state, pod, request.caller, upload);
    respond_ok(json!({
        "url": format!("/api/uploads/{stored_name}"), "fileName": stored_name,
        "originalName": upload.name, "contentType": upload.content_type,
        "size": upload.bytes.len(), "kind": kind, "podId": state[pod].id,
    }))
}

pub fn list_files(state: &mut KernelState, request: &Request) -> ApiResult {
    let files =
        state[request.require_pod(state)?].files.iter().rev().take(request.get_limit(25, 50));
    respond_ok(json!({ "files": files.map(File::render_row).collect::<Value>() }))
}

/// `fileName` is a stored name, or else the uploaded name of the newest file that has it.
pub fn read_content(state: &mut KernelState, request: &Request) -> ApiResult {
    let name = request.get_path("fileName");
    let files = state[request.require_pod(state)?].files.iter().rev();
    let mut matching = files.filter(|file| file.stored_name == name || file.name == name);
    let file = matching.next();
    let file = file
        .ok_or_else(|| ApiError::from_code(404, "file_not_found", "File not found in this pod"))?;
    let older = matching.take(MAX_OLDER_FILES).map(|older| {
        json!({ "fileName": older.stored_name, "uploadedAt": format_time(older.uploaded_at) })
    });
    let older: Vec<_> = older.collect();
    let is_text = file.content_type.starts_with("text/")
        || ["json", "/xml", "+xml"].iter().any(|suffix| file.content_type.ends_with(suffix));
    let is_inline = is_text && file.bytes.len() <= MAX_INLINE_BYTES;
    let body = json!({
        "fileName": file.stored_name, "name": file.name, "contentType": file.content_type,
        "size": file.bytes.len(), "content": is_inline.then(|| String::from_utf8_lossy(&file.bytes)),
    });
    let optional = json!({
        "note": (!is_inline).then_some("The file is binary or over 262144 bytes, so content is null."),
        "olderFiles": (!older.is_empty()).then_some(older),
    });
    respond_ok(merge_fields(body, optional))
}

pub fn download_file(state: &mut KernelState, request: &Request) -> ApiResult {
    let mut files = state.list_pods_of(request.caller).flat_map(|pod| &state[pod].files);
    let file = files.find(|file| file.stored_name == request.get_path("fileName"));
    let file = file.ok_or_else(|| ApiError::from_msg(404, "File not found"))?;
    Ok(([(CONTENT_TYPE, file.content_type.clone())], file.bytes.clone()).into_response())
}

fn get_artifact_kind(file: &File) -> &'static str {
    match file.content_type.as_str() {
        "text/html" => "page",
        content_type if content_type.starts_with("image/") => "image",
        _ => "doc",
    }
}

/// The files of all the caller's pods, newest first. The cursor is the last file's id.
pub fn list_artifacts(state: &mut KernelState, request: &Request) -> ApiResult {
    let query = request.get_query("q").unwrap_or_default().trim().to_lowercase();
    let pods = state.list_pods_of(request.caller).map(|pod| &state[pod]);
    let pods = pods.filter(|pod| request.get_query("podId").is_none_or(|id| pod.id == id));
    let mut files: Vec<_> =
        pods.flat_map(|pod| pod.files.iter().map(move |file| (pod, file))).collect();
    files.retain(|(_, file)| {
        file.name.to_lowercase().contains(&query)
            && request.get_query("kind").is_none_or(|kind| get_artifact_kind(file) == kind)
    });
    files.sort_by(|(_, file), (_, other)| other.id.cmp(&file.id));
    let total = files.len();
    files.retain(|(_, file)| request.get_query("after").is_none_or(|cursor| *file.id < *cursor));
    let limit = request.get_limit(50, 100);
    let next_cursor = (files.len() > limit).then(|| &files[limit - 1].1.id);
    let items = files.iter().take(limit).map(|(pod, file)| {
        let uploader = &state[file.uploader];
        json!({
            "id": file.id, "fileName": file.stored_name, "name": file.name,
            "contentType": file.content_type, "kind": get_artifact_kind(file),
            "size": file.bytes.len(), "podId": pod.id, "podName": pod.name,
            "sharedBy": { "id": uploader.id, "username": uploader.username, "displayName": uploader.display_name },
            "createdAt": format_time(file.uploaded_at),
        })
    });
    respond_ok(
        json!({ "items": items.collect::<Value>(), "nextCursor": next_cursor, "total": total, "limit": limit }),
    )
}
