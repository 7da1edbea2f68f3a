//! Files made by code, for tests and benchmarks. Each says what it holds, so a test can look.

mod office;
mod open_document;
mod pdf;
mod picture;

use std::io::{self, Cursor, Write};

use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

pub use office::{docx, docx_of, pptx, xlsx, xlsx_of};
pub use open_document::{odp, ods, odt, open_document};
pub use pdf::{Page, pdf, pdf_of};
pub use picture::{jpeg, png};

/// An archive of these entries, deflated.
pub fn zip(entries: &[(&str, impl AsRef<[u8]>)]) -> io::Result<Vec<u8>> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        archive.start_file(*name, SimpleFileOptions::default().compression_level(Some(3)))?;
        archive.write_all(bytes.as_ref())?;
    }
    Ok(archive.finish()?.into_inner())
}

/// A copy of `container`, which is a zip or an Office file, with one more entry.
pub fn add_entry(container: &[u8], name: &str, bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    archive.merge_archive(ZipArchive::new(Cursor::new(container))?)?;
    archive.start_file(name, SimpleFileOptions::default())?;
    archive.write_all(bytes)?;
    Ok(archive.finish()?.into_inner())
}
