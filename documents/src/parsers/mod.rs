//! Picks the parser that a file's bytes call for. All of this runs in the child.

mod archive;
mod compound;
mod grid;
mod markdown;
mod notes;
mod numbering;
mod odf;
mod ooxml;
mod package;
mod pdf;
mod picture;
pub(crate) mod unpack;
mod workbook;
mod xml;

use crate::signature::Signature;
use crate::{Content, Failure, Format, Limits, decode_text};
use notes::Notes;
use package::Package;

type Result<T> = std::result::Result<T, Failure>;

pub(crate) fn read(bytes: &[u8], entry: Option<&str>, limits: &Limits) -> Result<Content> {
    let notes = Notes::default();
    let mut encoding = None;
    let (format, mut text) = match (Signature::of(bytes), entry) {
        (Some(Signature::Zip), Some(entry)) => {
            let (inner, rest) = archive::entry(&Package::open(bytes, limits, &notes)?, entry)?;
            return read(&inner, rest, limits);
        }
        (_, Some(_)) => return Err(Failure::NotAnArchive),
        (Some(Signature::Zip), None) => zipped(&Package::open(bytes, limits, &notes)?)?,
        (Some(Signature::Pdf), None) => (Format::Pdf, pdf::read(bytes, &notes)?),
        (Some(Signature::Compound), None) => (Format::Xls, compound::read(bytes, limits, &notes)?),
        (Some(Signature::Picture), None) => return picture::read(bytes, limits),
        (Some(Signature::Other(name) | Signature::OtherPicture(name)), None) => {
            return Err(unsupported(name));
        }
        (None, None) => {
            let (text, found) = decode_text(bytes).ok_or(unsupported("of an unknown kind"))?;
            encoding = Some(found.name().to_owned());
            (Format::Text, text.into_owned())
        }
    };
    if text.len() > limits.text {
        cut(&mut text, limits.text);
        notes.add(format!("The text is cut after {} bytes. The rest is not read.", text.len()));
    }
    Ok(Content::Text { text, format, encoding, notes: notes.into_sentences() })
}

fn zipped(package: &Package) -> Result<(Format, String)> {
    if let Some(document) = odf::read(package)? {
        return Ok(document);
    }
    if let Some(document) = ooxml::read(package)? {
        return Ok(document);
    }
    Ok((Format::Zip, archive::listing(package)?))
}

/// Cuts after a whole line where one ends nearby, since half a number would mislead.
fn cut(text: &mut String, most: usize) {
    const NEARBY: usize = 4096;
    let end = text.floor_char_boundary(most);
    let line_end = text[..end].rfind('\n').filter(|newline| end - newline < NEARBY);
    text.truncate(line_end.map_or(end, |newline| newline + 1));
}

fn unsupported(kind: &str) -> Failure {
    Failure::Unsupported(kind.to_owned())
}
