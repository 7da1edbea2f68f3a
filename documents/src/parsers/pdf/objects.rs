//! Finds what a PDF holds besides its text: comments, pictures and attached files.

use std::collections::{BTreeMap, HashSet};

use lopdf::{Dictionary, Document, Object};

use crate::parsers::markdown;
use crate::parsers::notes::{Gap, Notes};

/// Counts what is not read, and gives the comments as lines, for every page.
pub(super) fn survey(bytes: &[u8], notes: &Notes) -> BTreeMap<u32, String> {
    let Ok(document) = Document::load_mem(bytes) else {
        notes.add("The file needed repair, so comments and pictures were not looked for.");
        return BTreeMap::new();
    };
    count_unread(&document, notes);
    let comments = |page| {
        let mut lines = String::new();
        for annotation in document.get_page_annotations(page).unwrap_or_default() {
            markdown::line(&mut lines, &comment(&document, annotation).unwrap_or_default());
        }
        lines
    };
    document.get_pages().into_iter().map(|(number, page)| (number, comments(page))).collect()
}

fn count_unread(document: &Document, notes: &Notes) {
    let streams =
        || document.objects.iter().filter_map(|(id, at)| Some((id, at.as_stream().ok()?)));
    // A picture's transparency is stored as a second picture.
    let masks: HashSet<_> =
        streams().filter_map(|(_, at)| at.dict.get(b"SMask").ok()?.as_reference().ok()).collect();
    for (id, stream) in streams() {
        if name(&stream.dict, b"Subtype") == b"Image" && !masks.contains(id) {
            notes.count(Gap::PictureInPdf);
        } else if name(&stream.dict, b"Type") == b"EmbeddedFile" {
            notes.count(Gap::Embedded);
        }
    }
}

fn comment(document: &Document, annotation: &Dictionary) -> Option<String> {
    if matches!(name(annotation, b"Subtype"), b"Link" | b"Widget" | b"Popup") {
        return None;
    }
    let text = |key| lopdf::decode_text_string(annotation.get_deref(key, document).ok()?).ok();
    let words = text(b"Contents").filter(|words| !words.trim().is_empty())?;
    Some(markdown::comment(None, &text(b"T").unwrap_or_default(), &words))
}

fn name<'a>(dictionary: &'a Dictionary, key: &[u8]) -> &'a [u8] {
    dictionary.get(key).and_then(Object::as_name).unwrap_or_default()
}
