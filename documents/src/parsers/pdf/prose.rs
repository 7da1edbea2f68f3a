//! Writes one region of a page as headings, paragraphs and tables.

use super::spans::{self, Span};
use super::table;
use crate::parsers::markdown;

// Distances are in ems.
/// Lines further apart are not of one paragraph.
const PARAGRAPH_PITCH: f32 = 1.7;
/// Lines further apart are not of one table.
const TABLE_PITCH: f32 = 3.5;
/// Justified text and numbered headings have gaps up to this wide.
const LOOSE_GAP: f32 = 2.5;
/// A shorter line may reach the margin by chance, as in an address or a receipt.
const LONG_LINE: f32 = 22.0;

/// `body_size` is the size of most of the document's type.
pub(super) fn write(out: &mut String, region: Vec<Span>, body_size: f32) {
    let lines = spans::lines(region);
    let mut plain = Vec::new();
    let mut rest = lines.as_slice();
    while let [line, after @ ..] = rest {
        let (rows, below) = rest.split_at(table_length(rest));
        if rows.is_empty() {
            plain.extend(line.iter().cloned().reduce(side_by_side));
            rest = after;
        } else {
            paragraphs(out, &std::mem::take(&mut plain), body_size);
            table::write(out, rows);
            rest = below;
        }
    }
    paragraphs(out, &plain, body_size);
}

/// How many lines, from the first, make a table. It may be none.
fn table_length(lines: &[Vec<Span>]) -> usize {
    let Some([_, second_cell, ..]) = lines.first().map(Vec::as_slice) else { return 0 };
    let belongs = |pair: &[Vec<Span>]| match (pair[0].first(), pair[1].as_slice()) {
        (Some(above), [first, ..]) if pitch(above, first) > TABLE_PITCH => false,
        // A lone cell belongs if it stands under a later column, or ends a wrapped first cell.
        (_, [lone]) => {
            lone.left > second_cell.left - lone.size
                || (lone.right < second_cell.left && lone.begins_midway())
        }
        _ => true,
    };
    let rows = &lines[..=lines.windows(2).take_while(|pair| belongs(pair)).count()];
    let mut pairs = rows.iter().flat_map(|row| row.windows(2));
    let is_wide = pairs.any(|pair| pair[1].left - pair[0].right > LOOSE_GAP * pair[0].size);
    if is_wide || (rows.len() > 2 && share_a_gap(rows)) { rows.len() } else { 0 }
}

/// Whether one of the first row's gaps runs down through most rows, as loose prose's do not.
fn share_a_gap(rows: &[Vec<Span>]) -> bool {
    let is_open = |row: &Vec<Span>, x: f32| row.iter().all(|cell| cell.right < x || x < cell.left);
    let mut gaps = rows.iter().take(1).flat_map(|row| row.windows(2));
    gaps.any(|pair| {
        let middle = pair[0].right.midpoint(pair[1].left);
        rows.iter().filter(|row| is_open(row, middle)).count() * 4 > rows.len() * 3
    })
}

fn side_by_side(mut line: Span, next: Span) -> Span {
    line.text.extend([" ", &next.text]);
    Span { right: next.right, ..line }
}

fn paragraphs(out: &mut String, lines: &[Span], body_size: f32) {
    let margin = lines.iter().map(|line| line.right).fold(f32::MIN, f32::max);
    for paragraph in lines.chunk_by(|above, below| wraps(above, below, margin)) {
        let Some((first, rest)) = paragraph.split_first() else { continue };
        let mut text = first.text.clone();
        rest.iter().for_each(|line| unwrap(&mut text, &line.text));
        let could_head = paragraph.len() <= 3 && text.contains(char::is_alphabetic);
        match first.size / body_size {
            1.6.. if could_head => markdown::heading(out, 1, &text),
            1.15.. if could_head => markdown::heading(out, 2, &text),
            _ => markdown::line(out, &text),
        }
    }
}

/// Whether `above` ended only because the next word would not have fitted.
fn wraps(above: &Span, below: &Span, margin: f32) -> bool {
    let next_word = below.text.split(' ').next().unwrap_or_default();
    let room_needed = (next_word.chars().count().min(20) + 2) as f32 * below.size * 0.55;
    let ends_sentence = above.text.ends_with(['.', ':', '!', '?', '。']);
    let ends_in_figure = above.text.ends_with(|last: char| last.is_ascii_digit());
    let is_long = above.right - above.left > LONG_LINE * above.size;
    let is_full = is_long && above.right + room_needed > margin && !ends_in_figure;
    above.is_prose()
        && pitch(above, below) < PARAGRAPH_PITCH
        && (above.size - below.size).abs() < 0.5
        && !spans::is_marker(next_word)
        && !ends_sentence
        && (is_full || next_word.starts_with(char::is_lowercase))
}

/// Adds a wrapped line to the text, mending a word that was split.
pub(super) fn unwrap(text: &mut String, line: &str) {
    /// Chinese and Japanese put no space between words.
    const UNSPACED: std::ops::Range<char> = '\u{2E80}'..'\u{A000}';
    match text.strip_suffix(['-', '\u{AD}']) {
        Some(stem)
            if stem.ends_with(char::is_lowercase) && line.starts_with(char::is_lowercase) =>
        {
            text.truncate(stem.len());
        }
        Some(stem) if !stem.ends_with(' ') => {}
        _ if text.ends_with(|last| UNSPACED.contains(&last)) => {}
        _ => text.push(' '),
    }
    text.push_str(line);
}

fn pitch(above: &Span, below: &Span) -> f32 {
    (above.baseline - below.baseline) / below.size
}
