//! Writes a PDF page by page, and says which pages could not be read as text.
//!
//! The library decodes the fonts and places the text. The layout is ours, because the library's
//! runs the rows of unruled tables together, and drops pages that it takes for scans.

mod columns;
pub(super) mod embedded;
mod objects;
mod pages;
mod prose;
mod spans;
mod table;

use std::borrow::Cow;

use pdf_inspector::{PdfError, TextItem, extract_text_with_positions_mem};

use super::notes::Notes;
use super::{Result, markdown};
use crate::Failure;
use pages::Doubt;

/// A note lists no more runs of pages than this. The page marks name them all.
const MOST_RUNS: usize = 20;

pub(super) fn read(bytes: &[u8], notes: &Notes) -> Result<String> {
    let (bytes, items) = items(bytes, notes)?;
    let comments = objects::survey(&bytes, notes);
    let pages = pages::read(&bytes, items, comments.len() as u32);
    let mut out = String::new();
    for (number, page) in &pages {
        let remark = page.doubt.map(|doubt| format!(": {}", words(doubt).0)).unwrap_or_default();
        markdown::line(&mut out, &format!("[page {number}{remark}]"));
        out.push_str(&page.text);
        out.push_str(comments.get(number).map_or("", String::as_str));
    }
    for doubt in [Doubt::Scan, Doubt::ScanWithText, Doubt::Garbled, Doubt::Empty] {
        let doubted = pages.iter().filter(|(_, page)| page.doubt == Some(doubt));
        let numbers: Vec<_> = doubted.map(|(number, _)| *number).collect();
        if !numbers.is_empty() {
            let which = if numbers.len() == pages.len() { "all".into() } else { runs(&numbers) };
            notes.add(format!("{}: {which}.", words(doubt).1));
        }
    }
    Ok(out)
}

/// Every scrap of text with its place, and the bytes that they could be read from.
fn items<'a>(bytes: &'a [u8], notes: &Notes) -> Result<(Cow<'a, [u8]>, Vec<TextItem>)> {
    let failure = match extract_text_with_positions_mem(bytes) {
        Ok(items) => return Ok((bytes.into(), items)),
        Err(PdfError::Encrypted) => return Err(Failure::Encrypted),
        Err(other) => Failure::damaged(other),
    };
    // The library trusts an index whose offsets are wrong, but rebuilds one that it cannot find.
    let unindexed = [bytes, b"\nstartxref\n0\n%%EOF\n"].concat();
    let items = extract_text_with_positions_mem(&unindexed).map_err(|_| failure)?;
    notes.add("The file is damaged and was repaired, so parts may be missing.");
    Ok((unindexed.into(), items))
}

/// For the page's mark, and for the note.
fn words(doubt: Doubt) -> (&'static str, &'static str) {
    match doubt {
        Doubt::Scan => ("scan", "Pages that are a scan or a picture, with no text to read"),
        Doubt::ScanWithText => (
            "scan with text",
            "Pages that are mostly a scan or a picture, whose text may be partial or misread",
        ),
        Doubt::Garbled => ("garbled", "Pages whose fonts may have garbled their text"),
        Doubt::Empty => ("no text", "Pages that are blank or only drawn"),
    }
}

/// Such as `1-3, 7`.
fn runs(numbers: &[u32]) -> String {
    let spell = |run: &[u32]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run.iter().map(u32::to_string).collect(),
    };
    let mut runs: Vec<_> = numbers.chunk_by(|a, b| a + 1 == *b).map(spell).collect();
    if runs.len() > MOST_RUNS {
        runs.truncate(MOST_RUNS);
        runs.push("and more".to_owned());
    }
    runs.join(", ")
}
