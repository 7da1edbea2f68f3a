//! Keeps a result below the size at which clients cut it blindly.
//!
//! Tools that can page use [`page`] and [`take_page`] to stop at a place they can resume
//! from. [`fit`] is the net under every result.

use std::io;

use serde::Serialize;
use serde_json::{Value, json};

/// In bytes of compact JSON, which are never fewer than its characters.
pub const RESULT_LIMIT: usize = 40_000;
/// What a page's items may use, leaving room for the fields around them.
pub const PAGE_BUDGET: usize = 36_000;
const CUT_MARK: &str = "…[cut]";

pub fn size(value: &(impl Serialize + ?Sized)) -> usize {
    struct Counter(usize);
    impl io::Write for Counter {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0 += bytes.len();
            Ok(bytes.len())
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let mut counter = Counter(0);
    serde_json::to_writer(&mut counter, value).map_or(0, |()| counter.0)
}

/// [`size`] for a text, without writing it.
pub fn text_size(text: &str) -> usize {
    text.len() + "\"\"".len() + text.bytes().map(growth).sum::<usize>()
}

/// How many bytes escaping adds to this one.
fn growth(byte: u8) -> usize {
    const GROWTH: [u8; 256] = {
        let (mut table, mut byte) = ([0; 256], 0);
        while byte < 0x80 {
            table[byte as usize] = match byte {
                b'"' | b'\\' | b'\n' | b'\r' | b'\t' | 0x08 | 0x0c => 1,
                ..0x20 => 5,
                _ => 0,
            };
            byte += 1;
        }
        table
    };
    GROWTH[usize::from(byte)].into()
}

/// How many leading items of these sizes fit a page. It is at least one, so that paging advances.
pub fn count_within(sizes: impl Iterator<Item = usize>) -> usize {
    let mut used = 0;
    let fits = |(at, size): &(usize, usize)| {
        used += size + 1;
        *at == 0 || used <= PAGE_BUDGET
    };
    sizes.enumerate().take_while(fits).count()
}

/// Views of the items from `offset` that fit a page, and the next offset if any remain.
pub fn take_page<T, V: Serialize>(
    items: Vec<T>,
    offset: usize,
    view: impl Fn(T) -> V,
) -> (Vec<V>, Option<usize>) {
    let (total, mut views) = (items.len(), Vec::new());
    let sizes = items.into_iter().skip(offset).map(view).map(|view| {
        let size = size(&view);
        views.push(view);
        size
    });
    let kept = count_within(sizes);
    views.truncate(kept);
    (views, (offset.saturating_add(kept) < total).then(|| offset + kept))
}

/// [`take_page`] in place.
pub fn keep_page<T: Serialize>(items: &mut Vec<T>, offset: usize) -> Option<usize> {
    let next_offset;
    (*items, next_offset) = take_page(std::mem::take(items), offset, |item| item);
    next_offset
}

/// The text from character `offset` that fits `budget` once escaped, and the next offset if any.
pub fn page(text: &str, offset: usize, budget: usize) -> (&str, Option<usize>) {
    let mut remaining = text.chars();
    if let Some(last_skipped) = offset.checked_sub(1) {
        remaining.nth(last_skipped);
    }
    let text = remaining.as_str();
    let mut used = 0;
    for (count, (at, character)) in text.char_indices().enumerate() {
        used += u8::try_from(character).map_or(0, growth) + character.len_utf8();
        if used > budget {
            return (&text[..at], Some(offset + count));
        }
    }
    (text, None)
}

/// Whether `text` is as long as the kernel's unmarked cut at `limit` UTF-16 units leaves it.
pub fn is_cut(text: &str, limit: usize) -> bool {
    text.encode_utf16().count() >= limit
}

/// The JSON object as it is, or else cut down and with `truncated: <how>`.
pub fn fit(json: String, how_to_get_the_rest: &str) -> String {
    if json.len() < RESULT_LIMIT {
        return json;
    }
    let mut value = serde_json::from_str(&json).unwrap_or_default();
    if !shrink(&mut value, PAGE_BUDGET) {
        value = json!({});
    }
    value["truncated"] = format!("This result was cut to fit. {how_to_get_the_rest}").into();
    value.to_string()
}

/// Cuts long strings and the tails of long lists until `value` fits. False if it cannot.
pub fn shrink(value: &mut Value, budget: usize) -> bool {
    // The largest allowance that fits, found by bisection, keeps as much as possible.
    let (mut low, mut high) = (64, budget);
    let mut best = None;
    while low <= high {
        let allowance = low.midpoint(high);
        let candidate = capped(value, allowance);
        if size(&candidate) <= budget {
            best = Some(candidate);
            low = allowance + allowance / 16;
        } else {
            high = allowance - allowance / 16;
        }
    }
    best.map(|fitted| *value = fitted).is_some()
}

/// A copy in which no string or list takes much more than `allowance` bytes.
fn capped(value: &Value, allowance: usize) -> Value {
    match value {
        Value::String(text) => match page(text, 0, allowance) {
            (whole, None) => whole.into(),
            (start, Some(_)) => format!("{start}{CUT_MARK}").into(),
        },
        Value::Array(items) => {
            let mut used = 0;
            let kept = items.iter().map_while(|item| {
                let item = (used < allowance).then(|| capped(item, allowance))?;
                used += size(&item) + 1;
                Some(item)
            });
            kept.collect()
        }
        Value::Object(fields) => {
            fields.iter().map(|(key, field)| (key.clone(), capped(field, allowance))).collect()
        }
        scalar => scalar.clone(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 48, ..testing::seeded() })]

        #[test]
        fn any_result_fits_and_says_when_it_was_cut(
            item in testing::json(),
            copies in 0..6000usize,
            text in "(?s).{0,20}",
        ) {
            let (items, text) = (vec![item; copies], text.repeat(copies));
            let original = json!({ "id": 7, "items": items, "text": text });
            let sent = fit(original.to_string(), "Ask again.");
            let value: Value = serde_json::from_str(&sent).unwrap();
            prop_assert!(sent.len() < RESULT_LIMIT);
            prop_assert_eq!(&value["id"], 7);
            prop_assert_eq!(value.get("truncated").is_none(), value == original);
        }

        #[test]
        fn pages_join_up_to_the_whole_text(text in "(?s).{0,300}", budget in 6..64usize) {
            let (mut joined, mut offset) = (String::new(), Some(0));
            while let Some(at) = offset {
                let (part, next) = page(&text, at, budget);
                prop_assert!(size(part) <= budget + 2);
                prop_assert_eq!(text_size(part), size(part));
                joined += part;
                offset = next;
            }
            prop_assert_eq!(joined, text);
        }
    }
}
