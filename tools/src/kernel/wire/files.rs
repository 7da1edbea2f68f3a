//! A pod's files.

use super::prelude::*;
use crate::kernel::screen::ScreenedFile;

/// The most files that the kernel lists.
pub const MOST_FILES: usize = 50;

#[apply(record)]
pub struct Files {
    /// Newest first.
    pub files: Records<File>,
}

#[apply(record)]
pub struct File {
    /// The name under which the kernel stores it.
    pub file_name: String,
    /// The name that it was uploaded with.
    #[serde(default, alias = "originalName")]
    pub name: String,
    pub content_type: Option<String>,
    pub size: Option<u64>,
    pub kind: Option<String>,
    pub uploaded_at: Option<Time>,
    /// Only when one file is read, and only if the kernel takes it for a short text.
    pub content: Option<String>,
}

pub struct Upload {
    pub name: Screened,
    pub content_type: &'static str,
    pub bytes: ScreenedFile,
}

#[apply(request)]
pub struct ArtifactQuery {
    pub pod_id: Option<ObjectId>,
    pub kind: Option<ArtifactKind>,
    pub q: Option<Screened>,
    pub limit: usize,
    pub after: Option<Name>,
}

#[apply(choice)]
pub enum ArtifactKind {
    Image,
    Page,
    Doc,
}

#[apply(record)]
pub struct Artifacts {
    pub items: Records<Artifact>,
    pub next_cursor: Option<String>,
}

#[apply(record)]
pub struct Artifact {
    pub pod_id: Option<ObjectId>,
    pub name: Option<String>,
    pub file_name: Option<String>,
}
