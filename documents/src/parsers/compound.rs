//! Tells what Microsoft's older container holds. Of those files, only workbooks are read.

use std::io::{self, Cursor, Read};

use super::notes::Notes;
use super::{Result, unsupported, workbook};
use crate::{Failure, Limits};

pub(super) fn read(bytes: &[u8], limits: &Limits, notes: &Notes) -> Result<String> {
    let container = match cfb::CompoundFile::open(Cursor::new(bytes)) {
        Ok(container) => container,
        // Report generators write sloppy containers, which the workbook reader forgives.
        Err(_) => return workbook::read_xls(bytes, limits, notes),
    };
    if container.exists("EncryptedPackage") {
        Err(Failure::Encrypted)
    } else if container.exists("WordDocument") {
        Err(unsupported("an old Word file (.doc)"))
    } else if container.exists("PowerPoint Document") {
        Err(unsupported("an old PowerPoint file (.ppt)"))
    } else if container.exists("Workbook") || container.exists("Book") {
        workbook::read_xls(bytes, limits, notes)
    } else {
        Err(unsupported("an Outlook message or another old Microsoft file"))
    }
}

/// The path and bytes of each stream in the container.
pub(super) fn read_streams(bytes: &[u8]) -> io::Result<Vec<(String, Vec<u8>)>> {
    let mut container = cfb::CompoundFile::open(Cursor::new(bytes))?;
    let streams = container.walk().filter(cfb::Entry::is_stream);
    let paths: Vec<_> = streams.map(|stream| stream.path().to_owned()).collect();
    let mut streams = Vec::new();
    for path in paths {
        let mut bytes = Vec::new();
        container.open_stream(&path)?.read_to_end(&mut bytes)?;
        streams.push((path.to_string_lossy().trim_start_matches(['/', '\\']).into(), bytes));
    }
    Ok(streams)
}

/// Whether a stream marks its .doc or .ppt file as encrypted.
pub(super) fn has_encryption_flag(path: &str, stream: &[u8]) -> bool {
    match path {
        // `fEncrypted` in the file information block.
        "WordDocument" => stream.get(11).is_some_and(|flags| flags & 1 != 0),
        // `headerToken` in the current user atom.
        "Current User" => stream.get(12..16) == Some(&0xF3D1_C4DF_u32.to_le_bytes()),
        _ => false,
    }
}
