//! Lists a zip archive, and takes one entry out of it.

use encoding_rs::UTF_8;

use super::package::Package;
use super::{Result, markdown};
use crate::{Failure, decode_text};

pub(super) fn listing(package: &Package) -> Result<String> {
    let mut out = String::new();
    markdown::row(&mut out, &["entry".to_owned(), "bytes".to_owned()]);
    for (index, name) in names(package)?.into_iter().enumerate() {
        let entry = package.archive.by_index_data(index)?;
        let size = if entry.is_dir() { String::new() } else { entry.size().to_string() };
        let remark = if entry.encrypted() { "encrypted" } else { "" };
        markdown::row(&mut out, &[name, size, remark.to_owned()]);
    }
    Ok(out)
}

/// The entry's bytes. For `inner.zip/notes.txt` they are the inner archive's, with what is left.
pub(super) fn entry<'a>(package: &Package, wanted: &'a str) -> Result<(Vec<u8>, Option<&'a str>)> {
    let names = names(package)?;
    let files = || names.iter().enumerate().filter(|(_, name)| !name.ends_with('/'));
    let exact = files().find(|(_, name)| *name == wanted).map(|(index, _)| (index, None));
    let inside = |(index, name): (usize, &String)| {
        Some((index, Some(wanted.strip_prefix(name.as_str())?.strip_prefix('/')?)))
    };
    let found = exact.or_else(|| files().find_map(inside));
    let (index, rest) = found.ok_or_else(|| Failure::NoSuchEntry(wanted.to_owned()))?;
    Ok((package.unpack(index)?, rest))
}

/// Archives from macOS and East Asian Windows do not say how their names are encoded.
pub(super) fn names(package: &Package) -> Result<Vec<String>> {
    let archive = &package.archive;
    let together = archive.file_names_raw().collect::<Vec<_>>().join(&b'\n');
    let encoding = decode_text(&together).map_or(UTF_8, |(_, encoding)| encoding);
    if encoding.is_single_byte() {
        // The format's own default, code page 437, is not among the guesses.
        return archive.file_names().map(|name| Ok(name?.into_owned())).collect();
    }
    let decoded = archive.file_names_raw().map(|name| encoding.decode(name).0.into_owned());
    Ok(decoded.collect())
}
