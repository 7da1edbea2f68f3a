//! Pages one task, so that every character of its texts and history can be read.

use serde::Serialize;

use super::view::{Task, Update};
use crate::toolsets::prelude::*;
use crate::workspace::search::preview;

/// The most JSON bytes in one chunk. A longer text is split.
const CHUNK_BYTES: usize = fit::PAGE_BUDGET - 2000;
/// The length of the title on a page that has no chunk of it.
const TITLE_PREVIEW_CHARACTERS: usize = 200;

/// The unit that `offset` counts.
#[derive(Serialize)]
enum Chunk {
    Title(String),
    Notes(String),
    Result(String),
    Update(Update),
}

/// The part of `task` that starts at chunk `offset` and fits a page, and the next offset if any.
pub fn take_history_page(mut task: Task, offset: usize) -> (Task, Option<usize>) {
    let mut chunks: Vec<_> = split_text(&task.title).into_iter().map(Chunk::Title).collect();
    chunks.extend(task.notes.take().iter().flat_map(|text| split_text(text)).map(Chunk::Notes));
    chunks.extend(task.result.take().iter().flat_map(|text| split_text(text)).map(Chunk::Result));
    for mut update in task.updates.take().into_iter().flatten() {
        let texts = split_text(&std::mem::take(&mut update.text)).into_iter().enumerate();
        chunks.extend(texts.map(|(index, text)| {
            let mut part = update.clone();
            part.text = text;
            part.continued = flag(index > 0);
            Chunk::Update(part)
        }));
    }
    let next_offset = fit::keep_page(&mut chunks, offset);
    let mut title = None::<String>;
    for chunk in chunks {
        match chunk {
            Chunk::Title(text) => title.get_or_insert_default().push_str(&text),
            Chunk::Notes(text) => task.notes.get_or_insert_default().push_str(&text),
            Chunk::Result(text) => task.result.get_or_insert_default().push_str(&text),
            Chunk::Update(update) => task.updates.get_or_insert_default().push(update),
        }
    }
    task.title = title.unwrap_or_else(|| preview(&task.title, TITLE_PREVIEW_CHARACTERS));
    (task, next_offset)
}

/// Returns at least one part.
fn split_text(mut text: &str) -> Vec<String> {
    let mut parts = Vec::new();
    loop {
        let (part, _) = fit::page(text, 0, CHUNK_BYTES);
        parts.push(part.to_owned());
        text = &text[part.len()..];
        if text.is_empty() {
            return parts;
        }
    }
}
