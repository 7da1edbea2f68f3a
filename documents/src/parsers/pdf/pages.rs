//! Gets the text of each page of a PDF, and judges whether it is all that a person sees there.

use std::collections::{BTreeMap, BTreeSet};

use pdf_inspector::TextItem;
use pdf_inspector::types::ItemType;

use super::{columns, prose, spans};
use crate::parsers::markdown;

/// In square points: a picture over half of an A4 page.
const SCAN_AREA: f32 = 250_000.0;
/// A scan may carry this many bytes of real text, such as a stamp or a page number.
const STAMP: usize = 100;
/// The way of drawing text that scanners use for what they recognise.
const INVISIBLE: u8 = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Doubt {
    Scan,
    ScanWithText,
    Garbled,
    Empty,
}

pub(super) struct Page {
    pub text: String,
    pub doubt: Option<Doubt>,
}

/// Pages by number, from 1. There are `count` at least, since a blank page has no items.
pub(super) fn read(bytes: &[u8], items: Vec<TextItem>, count: u32) -> BTreeMap<u32, Page> {
    let body_size = body_size(&items);
    let mut by_page: BTreeMap<_, _> = (1..=count).map(|number| (number, Vec::new())).collect();
    for item in items {
        by_page.entry(item.page).or_default().push(item);
    }
    let mut pages = by_page.into_iter().map(|(at, items)| (at, page(items, body_size))).collect();
    add_hidden_text(bytes, &mut pages);
    pages
}

fn page(items: Vec<TextItem>, body_size: f32) -> Page {
    let is_recognised = items.iter().any(|item| item.render_mode == Some(INVISIBLE));
    let mut by_turn: [Vec<TextItem>; 4] = Default::default();
    let (mut fields, mut links, mut pictured) = (String::new(), BTreeSet::new(), None);
    for item in items {
        match item.item_type {
            ItemType::Image => *pictured.get_or_insert(0.0) += (item.width * item.height).abs(),
            ItemType::Link(address) => drop(links.insert(address)),
            ItemType::FormField => markdown::line(&mut fields, &item.text),
            ItemType::Text if item.text.trim().is_empty() => {}
            ItemType::Text => by_turn[usize::from(spans::turns(&item))].push(item),
        }
    }
    let mut text = String::new();
    // Text that runs another way, such as a stamp in the margin, comes after the rest.
    by_turn.sort_by_key(|items| std::cmp::Reverse(items.len()));
    for region in by_turn.iter().flat_map(|items| columns::regions(spans::of(items))) {
        prose::write(&mut text, region, body_size);
    }
    text.push_str(&fields);
    let doubt = doubt(&text, pictured, is_recognised);
    links.retain(|address| !text.contains(address.trim_start_matches("mailto:")));
    links.iter().for_each(|address| markdown::line(&mut text, &format!("[link: {address}]")));
    Page { text, doubt }
}

/// `pictured` is the area that pictures cover, if there are any.
fn doubt(text: &str, pictured: Option<f32>, is_recognised: bool) -> Option<Doubt> {
    let is_unreadable = |character: &char| match character {
        '\u{FFFD}' | '\u{E000}'..='\u{EFFF}' => true,
        other => other.is_control() && !other.is_whitespace(),
    };
    match pictured {
        Some(_) if text.is_empty() => Some(Doubt::Scan),
        None if text.is_empty() => Some(Doubt::Empty),
        Some(area) if area > SCAN_AREA && (is_recognised || text.len() < STAMP) => {
            Some(Doubt::ScanWithText)
        }
        _ => {
            (text.chars().filter(is_unreadable).count() * 50 > text.len()).then_some(Doubt::Garbled)
        }
    }
}

/// The size of type that most of the text is in.
fn body_size(items: &[TextItem]) -> f32 {
    let mut text_by_size = BTreeMap::<u32, usize>::new();
    for item in items.iter().filter(|item| matches!(item.item_type, ItemType::Text)) {
        *text_by_size.entry(item.font_size.abs().round() as u32).or_default() += item.text.len();
    }
    text_by_size.into_iter().max_by_key(|(_, text)| *text).map_or(1, |(size, _)| size.max(1)) as f32
}

/// Scanners put the text that they recognise, invisible, behind the picture.
fn add_hidden_text(bytes: &[u8], pages: &mut BTreeMap<u32, Page>) {
    const EVERYWHERE: [f32; 4] = [-1e5, -1e5, 1e5, 1e5];
    let scans = pages.iter().filter(|(_, page)| page.doubt == Some(Doubt::Scan));
    let scans: Vec<_> = scans.map(|(number, _)| (number - 1, vec![EVERYWHERE])).collect();
    if scans.is_empty() {
        return;
    }
    // If this fails, the pages are still rightly named as scans.
    for found in pdf_inspector::extract_text_in_regions_mem(bytes, &scans).unwrap_or_default() {
        let mut text = String::new();
        for line in found.regions.iter().flat_map(|region| region.text.lines()) {
            markdown::line(&mut text, if line.starts_with("[Image") { "" } else { line });
        }
        if !text.is_empty() {
            pages.insert(found.page + 1, Page { text, doubt: Some(Doubt::ScanWithText) });
        }
    }
}
