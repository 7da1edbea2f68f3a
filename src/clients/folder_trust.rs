//! Whether Gemini CLI trusts a folder. In one that it does not, it starts no MCP server.

use std::path::{Path, PathBuf};

use super::json::Dialect;
use super::{Client, Document, Format};
use crate::settings::environment::{gemini_trust_file, gemini_trust_override};

pub fn gemini_trusts(folder: &Path) -> bool {
    let read = |path: PathBuf| Document::read(&path, Format::Json(Dialect::Comments));
    if let Some(verdict) = gemini_trust_override() {
        return verdict;
    }
    let settings = Client::Gemini.user_config().and_then(read);
    if settings.is_ok_and(|file| file.data["security"]["folderTrust"]["enabled"] == false) {
        return true;
    }
    let Ok(rules) = gemini_trust_file().and_then(read) else { return false };
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
    let applying = rules.data.as_object().into_iter().flatten().filter(|(path, level)| {
        let path = Path::new(path);
        let top = if *level == "TRUST_PARENT" { path.parent().unwrap_or(path) } else { path };
        real(folder).starts_with(real(top))
    });
    let closest = applying.max_by_key(|(path, _)| path.len());
    closest.is_some_and(|(_, level)| level == "TRUST_FOLDER" || level == "TRUST_PARENT")
}
