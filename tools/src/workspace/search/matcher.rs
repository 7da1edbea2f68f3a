//! Matches text against a query: all its words, in any order, whatever their case and accents.
//!
//! A word matches inside a longer one, which is what makes text without spaces searchable.

use icu_normalizer::{ComposingNormalizerBorrowed, DecomposingNormalizerBorrowed};

use crate::kernel::wire::chat::Message;
use crate::workspace::prelude::*;

const MOST_TERMS: usize = 32;
/// In characters.
const SNIPPET: usize = 200;
const BEFORE_MATCH: usize = 60;

pub struct Matcher {
    /// Words and quoted phrases, folded.
    terms: Vec<String>,
    /// All of them in the order given.
    phrase: String,
}

impl Matcher {
    pub fn new(query: &str) -> Result<Self> {
        let folded = fold(query);
        let mut terms = Vec::new();
        for (at, part) in folded.split(['"', '“', '”', '「', '」']).enumerate() {
            match at % 2 {
                0 => terms.extend(part.split(' ').map(without_punctuation)),
                _ => terms.push(part.trim()),
            }
        }
        terms.retain(|term| !term.is_empty());
        if !(1..=MOST_TERMS).contains(&terms.len()) {
            let message = format!("Argument query must have 1 to {MOST_TERMS} words or phrases.");
            return Err(ToolError::invalid(message));
        }
        Ok(Self { phrase: terms.join(" "), terms: terms.into_iter().map(Into::into).collect() })
    }

    pub fn matches(&self, text: &str) -> bool {
        self.score(text).is_some()
    }

    /// The words may also be the author's name.
    pub fn matches_message(&self, message: &Message) -> bool {
        let names = [message.label(), &message.username, message.mention.as_deref().unwrap_or("")];
        self.matches(&message.content) || self.matches(&format!("@{}", names.join(" @")))
    }

    /// `None` unless every term is there. Whole words score higher, and the exact phrase highest.
    pub fn score(&self, text: &str) -> Option<u8> {
        let text = fold(text);
        if !self.terms.iter().all(|term| text.contains(term)) {
            return None;
        }
        let are_whole = self.terms.iter().all(|term| has_whole(&text, term));
        Some(u8::from(are_whole) * 2 + u8::from(text.contains(&self.phrase)))
    }

    /// A stretch of `text` around the match, on one line.
    pub fn snippet(&self, text: &str) -> String {
        let characters: Vec<char> = one_line(&composed(text)).chars().collect();
        let (mut folded, mut starts) = (String::new(), Vec::new());
        for character in &characters {
            starts.push(folded.len());
            push_folded(*character, &mut folded);
        }
        let longest = self.terms.iter().max_by_key(|term| term.len());
        let found = folded.find(&self.phrase).or_else(|| folded.find(longest?));
        let at = starts.partition_point(|start| *start < found.unwrap_or(0));
        let end = (at.saturating_sub(BEFORE_MATCH) + SNIPPET).min(characters.len());
        let start = end.saturating_sub(SNIPPET);
        let mark = |is_cut| if is_cut { "…" } else { "" };
        let shown: String = characters[start..end].iter().collect();
        [mark(start > 0), &shown, mark(end < characters.len())].concat()
    }
}

/// The start of `text` on one line, with a mark if there is more.
pub fn preview(text: &str, characters: usize) -> String {
    let mut line = one_line(&text[..text.floor_char_boundary(characters * 8)]);
    let end = line.char_indices().nth(characters).map(|(end, _)| end);
    if end.is_some() || text.len() > characters * 8 {
        line.truncate(end.unwrap_or(line.len()));
        line.push('…');
    }
    line
}

pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// `failed?` asks for `failed`, but `c++` and `#42` mean themselves.
fn without_punctuation(word: &str) -> &str {
    let bare = word.trim_end_matches([',', '.', '?', '!', ';', '。', '、']);
    if bare.is_empty() { word } else { bare }
}

fn has_whole(text: &str, term: &str) -> bool {
    let is_letter = |character: char| character.is_ascii_alphanumeric();
    text.match_indices(term).any(|(at, _)| {
        !text[..at].ends_with(is_letter) && !text[at + term.len()..].starts_with(is_letter)
    })
}

fn composed(text: &str) -> std::borrow::Cow<'_, str> {
    ComposingNormalizerBorrowed::new_nfkc().normalize(text)
}

/// Lower case, without accents, and with each run of white space as one space.
fn fold(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    composed(text).chars().for_each(|character| push_folded(character, &mut folded));
    folded
}

fn push_folded(character: char, folded: &mut String) {
    /// Beyond Latin, Greek and Cyrillic, a mark makes another letter, as in が.
    fn has_accents(character: char) -> bool {
        matches!(character, '\u{c0}'..'\u{530}' | '\u{1e00}'..'\u{2000}')
    }
    match character {
        space if space.is_whitespace() => folded.extend((!folded.ends_with(' ')).then_some(' ')),
        ascii if ascii.is_ascii() => folded.push(ascii.to_ascii_lowercase()),
        'ß' | 'ẞ' => folded.push_str("ss"),
        'ø' | 'Ø' => folded.push('o'),
        'ł' | 'Ł' => folded.push('l'),
        'đ' | 'Đ' => folded.push('d'),
        'ı' => folded.push('i'),
        'ς' => folded.push('σ'),
        '’' | '‘' => folded.push('\''),
        accented if has_accents(accented) => {
            let parts =
                DecomposingNormalizerBorrowed::new_nfd().normalize_iter(accented.to_lowercase());
            folded.extend(parts.filter(|part| !matches!(part, '\u{300}'..='\u{36f}')));
        }
        other => folded.extend(other.to_lowercase()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_match_in_any_order_and_form_and_a_phrase_only_as_given() {
        for (query, text, is_match) in [
            ("deploy failed?", "The deploy to staging FAILED", true),
            ("failed deploy", "The deploy to staging failed", true),
            ("deploy passed", "The deploy to staging failed", false),
            ("\"deploy failed\"", "The deploy to staging failed", false),
            ("“staging failed” the", "The deploy to staging\n failed", true),
            ("cafe strasse", "Café in der Straße", true),
            ("café", "cafe\u{301}", true),
            ("会議 ﾒﾓ", "昨日の会議メモです", true),
            ("かく", "がくせい", false),
        ] {
            assert_eq!(Matcher::new(query).unwrap().matches(text), is_match, "{query}");
        }
        assert!(Matcher::new(" \"\" ").is_err());
    }

    #[test]
    fn the_exact_phrase_beats_whole_words_which_beat_parts() {
        let matcher = Matcher::new("log rate").unwrap();
        let scores =
            ["the log rate", "rate the log", "catalog ratepayers"].map(|t| matcher.score(t));
        assert!(scores[0] > scores[1] && scores[1] > scores[2] && scores[2].is_some());
    }

    #[test]
    fn a_snippet_holds_the_match_as_it_was_written() {
        let text = format!("{} Größe\nzählt {}", "ß".repeat(500), "y".repeat(500));
        let snippet = Matcher::new("grosse").unwrap().snippet(&text);
        assert!(snippet.contains(" Größe zählt ") && snippet.chars().count() == SNIPPET + 2);
    }
}
