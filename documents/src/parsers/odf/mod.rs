//! OpenDocument: tells which kind a package is, and hands it to the reader for that kind.

mod sheets;
mod styles;
mod text;

use super::package::Package;
use super::{Result, unsupported};
use crate::{Failure, Format};

const CONTENT: &str = "content.xml";

/// `None` if the package is not an OpenDocument file.
pub(super) fn read(package: &Package) -> Result<Option<(Format, String)>> {
    let (Some(label), Some(content)) = (package.index("mimetype"), package.index(CONTENT)) else {
        // Since 2024, LibreOffice encrypts a whole package as one entry.
        let is_sealed = package.index("mimetype").and(package.index("encrypted-package")).is_some();
        return if is_sealed { Err(Failure::Encrypted) } else { Ok(None) };
    };
    let label = package.unpack(label)?;
    let Some(kind) = label.trim_ascii().strip_prefix(b"application/vnd.oasis.opendocument.") else {
        return Ok(None);
    };
    let manifest = package.text("META-INF/manifest.xml")?.unwrap_or_default();
    if manifest.contains("encryption-data") {
        return Err(Failure::Encrypted);
    }
    Ok(Some(match kind.strip_suffix(b"-template").unwrap_or(kind) {
        b"text" => (Format::Odt, text::read(package)?),
        b"presentation" => (Format::Odp, text::read(package)?),
        b"spreadsheet" => (Format::Ods, package.stream(content, |xml| sheets::read(package, xml))?),
        _ => return Err(unsupported("an OpenDocument file of another kind")),
    }))
}
