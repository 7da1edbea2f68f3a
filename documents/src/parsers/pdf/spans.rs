//! Joins a page's scraps of text into spans, and spans into lines.

use pdf_inspector::TextItem;

use crate::parsers::markdown::Look;

// Distances are in ems, so that they hold for any size of type.
/// A wider gap is a space.
const LETTER_GAP: f32 = 0.12;
/// A wider gap parts two cells or two columns.
const WORD_GAP: f32 = 0.8;
/// Tables of figures are set tighter.
const FIGURE_GAP: f32 = 0.45;
/// How far a list item's text may stand from its bullet.
const BULLET_GAP: f32 = 4.0;
/// Baselines this close are one line.
const BASELINE_SLACK: f32 = 0.55;

/// Text on one line with no wide gap in it: a line of one column, or of one cell.
#[derive(Clone)]
pub(super) struct Span {
    pub text: String,
    pub left: f32,
    pub right: f32,
    /// It grows upward.
    pub baseline: f32,
    pub size: f32,
}

impl Span {
    /// Whether it is long and wordy enough to be a line of a paragraph.
    pub fn is_prose(&self) -> bool {
        let letters = self.text.chars().filter(|character| character.is_alphabetic()).count();
        self.right - self.left > 10.0 * self.size && letters * 2 > self.text.chars().count()
    }

    /// Whether it begins as the middle of a sentence does. Scripts with no capitals always do.
    pub fn begins_midway(&self) -> bool {
        self.text.starts_with(|first: char| first.is_alphabetic() && !first.is_uppercase())
    }
}

/// How many quarter turns an item's text is from upright.
pub(super) fn turns(item: &TextItem) -> u8 {
    (item.rotation / 90.0).round().rem_euclid(4.0) as u8
}

/// The spans of items that all run the same way, placed as if they were upright.
pub(super) fn of(items: &[TextItem]) -> Vec<Span> {
    let mut spans = Vec::<Span>::new();
    for line in lines(items.iter().map(upright).flat_map(unpad).collect()) {
        let mut scraps = line.into_iter();
        let Some(mut span) = scraps.next() else { continue };
        let mut last_text = span.text.clone();
        for scrap in scraps {
            let gap = (scrap.left - span.right) / span.size.max(scrap.size);
            // Some writers make bold by printing twice.
            if gap < -0.3 && scrap.text == last_text {
                continue;
            }
            last_text.clone_from(&scrap.text);
            let is_digit = |character: char| character.is_ascii_digit();
            let parts_figures = span.text.ends_with(is_digit) && scrap.text.starts_with(is_digit);
            let widest = if parts_figures { FIGURE_GAP } else { WORD_GAP };
            if gap < widest || (gap < BULLET_GAP && is_marker(span.text.trim())) {
                join(&mut span, scrap, gap > LETTER_GAP);
            } else {
                spans.push(std::mem::replace(&mut span, scrap));
            }
        }
        spans.push(span);
    }
    spans.iter_mut().for_each(|span| span.text = span.text.trim().to_owned());
    spans
}

/// Lines from the top down, each from left to right.
pub(super) fn lines(mut spans: Vec<Span>) -> Vec<Vec<Span>> {
    spans.sort_by(|a, b| b.baseline.total_cmp(&a.baseline));
    let mut lines = Vec::<Vec<Span>>::new();
    for span in spans {
        let is_level = |first: &Span| {
            first.baseline - span.baseline <= BASELINE_SLACK * first.size.min(span.size)
        };
        match lines.last_mut() {
            Some(line) if line.first().is_some_and(is_level) => line.push(span),
            _ => lines.push(vec![span]),
        }
    }
    lines.iter_mut().for_each(|line| line.sort_by(|a, b| a.left.total_cmp(&b.left)));
    lines
}

/// A bullet, or a list's number such as `3.` or `(b)`.
pub(super) fn is_marker(word: &str) -> bool {
    let mut characters = word.chars();
    match (characters.next(), characters.next()) {
        // Symbol fonts put their bullets in the private use area.
        (Some('\u{F000}'..='\u{F0FF}'), None) => true,
        (Some(only), None) => "•◦▪■●○‣·".contains(only),
        _ => word.strip_suffix(['.', ')']).is_some_and(|label| {
            let label = label.trim_start_matches('(');
            label.len() == 1 || (label.len() == 2 && label.parse::<u8>().is_ok())
        }),
    }
}

fn upright(item: &TextItem) -> Span {
    let TextItem { x, y, width, height, .. } = *item;
    let (left, length, baseline) = match turns(item) {
        0 => (x, width, item.line_y()),
        1 => (y, height, -(x + width)),
        2 => (-(x + width), width, -(y + height)),
        _ => (-(y + height), height, x),
    };
    let mut text = String::new();
    Look { struck: item.is_strikeout, raised: item.baseline_shift > 0.0 }
        .write(&mut text, &item.text);
    Span { text, left, right: left + length, baseline, size: item.font_size.abs().max(1.0) }
}

/// Splits a scrap whose cells are set apart by spaces. Their places can only be estimated.
fn unpad(scrap: Span) -> Vec<Span> {
    const PADDING: &str = "   ";
    if !scrap.text.contains(PADDING) {
        return vec![scrap];
    }
    let step = (scrap.right - scrap.left) / scrap.text.chars().count() as f32;
    let width = |text: &str| step * text.chars().count() as f32;
    let mut start = scrap.left;
    let mut cells = Vec::new();
    for piece in scrap.text.split_inclusive(PADDING) {
        let text = piece.trim().to_owned();
        let left = start + width(piece) - width(piece.trim_start());
        start += width(piece);
        if !text.is_empty() {
            cells.push(Span { left, right: left + width(&text), text, ..scrap });
        }
    }
    cells
}

fn join(span: &mut Span, mut scrap: Span, spaced: bool) {
    // The larger part sets the size, not a footnote's mark or a first capital.
    if scrap.text.len() > span.text.len() {
        (span.size, span.baseline) = (scrap.size, scrap.baseline);
    }
    span.right = span.right.max(scrap.right);
    if is_right_to_left(&span.text) || is_right_to_left(&scrap.text) {
        std::mem::swap(&mut span.text, &mut scrap.text);
    }
    if spaced && !span.text.ends_with(' ') && !scrap.text.starts_with(' ') {
        span.text.push(' ');
    }
    span.text.push_str(&scrap.text);
}

/// Whether its first letter is of Hebrew, Arabic or a neighbouring script.
pub(super) fn is_right_to_left(text: &str) -> bool {
    let first = text.chars().find(|character| character.is_alphabetic());
    first.is_some_and(|letter| ('\u{590}'..'\u{900}').contains(&letter))
}
