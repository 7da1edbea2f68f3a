//! Puts a page's spans in reading order, by finding where prose runs in columns.
//!
//! A table has gutters too. It must be read across, so a gutter counts only when sentences
//! flow down both sides of it.

use std::collections::BTreeMap;

use super::spans::{self, Span};

/// Each split finds one gutter. No page needs more.
const DEEPEST: usize = 6;
/// How many of the commonest left edges are tried as gutters.
const CANDIDATES: usize = 4;

/// Splits spans into regions, in reading order. Each region is read from the top down.
pub(super) fn regions(spans: Vec<Span>) -> Vec<Vec<Span>> {
    let mut regions = Vec::new();
    split(spans, DEEPEST, &mut regions);
    regions
}

fn split(mut spans: Vec<Span>, depth: usize, regions: &mut Vec<Vec<Span>>) {
    spans.sort_by(|a, b| b.baseline.total_cmp(&a.baseline));
    let has_columns = |gutter: &f32| bands(&spans, *gutter).any(|band| is_columns(band, *gutter));
    let Some(gutter) = gutters(&spans).into_iter().find(has_columns).filter(|_| depth > 0) else {
        return regions.push(spans);
    };
    let mut across = Vec::new();
    for band in bands(&spans, gutter) {
        if !is_columns(band, gutter) {
            across.extend_from_slice(band);
            continue;
        }
        let (mut first, mut second): (Vec<_>, Vec<_>) =
            band.iter().cloned().partition(|span| span.left < gutter);
        if band.iter().filter(|span| spans::is_right_to_left(&span.text)).count() * 2 > band.len() {
            std::mem::swap(&mut first, &mut second);
        }
        for part in [std::mem::take(&mut across), first, second] {
            split(part, depth - 1, regions);
        }
    }
    split(across, depth - 1, regions);
}

/// Places just left of where many lines of prose begin, the likeliest first.
fn gutters(spans: &[Span]) -> Vec<f32> {
    let prose = || spans.iter().filter(|span| span.is_prose());
    let first_end = prose().map(|span| span.right).fold(f32::INFINITY, f32::min);
    let mut edges = BTreeMap::<i32, usize>::new();
    for span in prose().filter(|span| span.left > first_end) {
        *edges.entry(span.left as i32).or_default() += 1;
    }
    let mut edges: Vec<_> = edges.into_iter().collect();
    edges.sort_by_key(|(_, lines)| std::cmp::Reverse(*lines));
    // Some room is left for a quotation mark that hangs into the gutter.
    edges.into_iter().take(CANDIDATES).map(|(edge, _)| edge as f32 - 3.0).collect()
}

/// Stretches of the page, from the top down, in which all spans cross the gutter or none does.
fn bands(spans: &[Span], gutter: f32) -> impl Iterator<Item = &[Span]> {
    let crosses = move |span: &Span| span.left < gutter && span.right > gutter;
    let bands = spans.chunk_by(move |a, b| crosses(a) == crosses(b));
    bands.flat_map(move |band| set_tables_apart(band, gutter))
}

/// A wide table above or below the columns may have no cell that crosses their gutter.
fn set_tables_apart(band: &[Span], gutter: f32) -> [&[Span]; 3] {
    let lines: Vec<_> = band.chunk_by(|a, b| a.baseline - b.baseline < 1.0).collect();
    let is_row = |line: &[Span]| {
        let on_the_left = line.iter().filter(|span| span.left < gutter).count();
        (1..line.len()).contains(&on_the_left)
            && (line.len() > 2 || !line.iter().any(Span::is_prose))
    };
    // How many spans, from one end, reach to the last row before the second column's prose.
    let table = |from_one_end: &mut dyn Iterator<Item = &&[Span]>| {
        let (mut passed, mut ends) = (0, Vec::new());
        for line in from_one_end {
            if line.iter().any(|span| span.left >= gutter && span.is_prose()) {
                return ends.last().copied().filter(|_| ends.len() > 1).unwrap_or(0);
            }
            passed += line.len();
            ends.extend(is_row(line).then_some(passed));
        }
        0
    };
    let (above, rest) = band.split_at(table(&mut lines.iter()));
    let (columns, below) = rest.split_at(rest.len() - table(&mut lines.iter().rev()));
    [above, columns, below]
}

fn is_columns(band: &[Span], gutter: f32) -> bool {
    let (left, right): (Vec<_>, Vec<_>) = band.iter().partition(|span| span.left < gutter);
    // The last column of an article may be short.
    flows(&left, 3) && flows(&right, 1) && begins_at_margin(&left)
}

/// Whether a side is mostly prose, with at least `least` lines that carry a sentence on.
fn flows(side: &[&Span], least: usize) -> bool {
    let prose = || side.iter().filter(|span| span.is_prose());
    let all_text: usize = side.iter().map(|span| span.text.len()).sum();
    let prose_text: usize = prose().map(|span| span.text.len()).sum();
    let carried_on = prose().filter(|span| span.begins_midway()).count();
    prose_text * 2 > all_text && carried_on >= least.max(prose().count() / 5)
}

/// In a table, short cells such as dates or names stand left of the wordy ones.
fn begins_at_margin(side: &[&Span]) -> bool {
    let prose = side.iter().filter(|span| span.is_prose());
    let margin = prose.map(|span| span.left).fold(f32::INFINITY, f32::min);
    side.iter().filter(|span| span.right < margin).count() < 3
}
