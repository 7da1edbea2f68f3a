//! Finds the lines of a long text that match a query, with the lines around them.

use std::ops::Range;

use crate::workspace::search::{Matcher, preview};

const MOST_PASSAGES: usize = 20;
/// No further passage starts after this many bytes.
const ENOUGH: usize = 8_000;
/// Neighbouring matches share a passage until it has this many lines.
const MOST_LINES: usize = 12;
/// In characters. A longer line is shown only in part.
const LONG_LINE: usize = 300;

#[derive(Debug, PartialEq)]
pub struct Passage {
    /// The character at which its first line starts.
    pub offset: usize,
    /// The number of its first matching line, from 1.
    pub line: usize,
    /// The page mark, sheet, slide or top heading above it.
    pub under: Option<String>,
    pub text: String,
}

#[derive(Debug, Default)]
pub struct Found {
    pub passages: Vec<Passage>,
    /// Matching lines from the starting offset to the end, shown or not.
    pub count: usize,
    /// The first matching line that is not shown.
    pub next_offset: Option<usize>,
}

impl Found {
    fn is_full(&self) -> bool {
        let bytes: usize = self.passages.iter().map(|passage| passage.text.len()).sum();
        self.passages.len() == MOST_PASSAGES || bytes > ENOUGH
    }
}

#[derive(Clone, Copy)]
struct Line<'a> {
    number: usize,
    characters: (usize, usize),
    text: &'a str,
}

/// Searches from character `from`. Only a document, not plain text, `has_marks`.
pub fn find(text: &str, matcher: &Matcher, from: usize, has_marks: bool) -> Found {
    let mut found = Found::default();
    let (mut previous, mut under) = (None::<Line>, None);
    // The numbers of the lines in the last passage.
    let mut shown: Range<usize> = 0..0;
    let mut follows_match = false;
    for line in lines(text) {
        if has_marks && (line.text.starts_with("[page ") || line.text.starts_with("# ")) {
            under = Some(line.text);
        }
        let is_match = line.characters.1 > from && matcher.matches(line.text);
        found.count += usize::from(is_match);
        let goes_on = shown.end == line.number && !(is_match && shown.len() >= MOST_LINES);
        let is_full = is_match && found.is_full();
        match found.passages.last_mut() {
            _ if found.next_offset.is_some() => {}
            Some(passage) if goes_on && (is_match || follows_match) => {
                passage.text.extend(["\n", &shortened(line.text, is_match.then_some(matcher))]);
                shown.end += 1;
            }
            _ if !is_match => {}
            _ if is_full => found.next_offset = Some(line.characters.0),
            _ => {
                let before = previous.filter(|before| before.number >= shown.end);
                let first = before.unwrap_or(line);
                let before = before.map(|before| shortened(before.text, None) + "\n");
                found.passages.push(Passage {
                    offset: first.characters.0,
                    line: line.number,
                    under: under.map(|mark| preview(mark, 80)),
                    text: before.unwrap_or_default() + &shortened(line.text, Some(matcher)),
                });
                shown = first.number..line.number + 1;
            }
        }
        (previous, follows_match) = (Some(line), is_match);
    }
    found
}

fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let mut end = 0;
    text.split_inclusive('\n').enumerate().map(move |(index, text)| {
        let start = end;
        end += text.chars().count();
        Line { number: index + 1, characters: (start, end), text: text.trim_end() }
    })
}

fn shortened(line: &str, matcher: Option<&Matcher>) -> String {
    match matcher {
        _ if line.chars().nth(LONG_LINE).is_none() => line.into(),
        Some(matcher) => matcher.snippet(line),
        None => preview(line, LONG_LINE / 2),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing;

    #[test]
    fn a_match_comes_with_its_neighbours_its_place_and_its_page() {
        let text = "[page 1]\né\n[page 2]\nbefore\nTotal: 7\nafter\nfar";
        let found = find(text, &Matcher::new("total").unwrap(), 0, true);
        let (under, text) = (Some("[page 2]".into()), "before\nTotal: 7\nafter".into());
        assert_eq!(found.passages, [Passage { offset: 20, line: 5, under, text }]);
    }

    proptest! {
        #![proptest_config(testing::seeded())]

        #[test]
        fn paging_shows_every_matching_line(hits in prop::collection::vec(any::<bool>(), 0..400)) {
            let words = hits.iter().map(|is_hit| if *is_hit { "hit" } else { "é" });
            let text: String = words.zip(0..).map(|(word, at)| format!("{word}<{at}>\n")).collect();
            let matcher = Matcher::new("hit").unwrap();
            let (mut shown, mut from) = (String::new(), Some(0));
            while let Some(offset) = from {
                let found = find(&text, &matcher, offset, false);
                for passage in &found.passages {
                    let there: String = text.chars().skip(passage.offset).collect();
                    prop_assert!(there.starts_with(&passage.text));
                    shown += &passage.text;
                }
                from = found.next_offset;
            }
            for line in text.lines().filter(|line| line.starts_with("hit")) {
                prop_assert!(shown.contains(line), "{line}");
            }
        }
    }
}
