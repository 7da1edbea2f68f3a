//! The kernel's rules for text and timestamps.

use jiff::Timestamp;

const SENTINEL: &str = "NO_REPLY";

/// ISO 8601 with milliseconds, as JavaScript serializes a date.
pub fn format_time(time: Timestamp) -> String {
    format!("{time:.3}")
}

/// Keeps the first `max_length` UTF-16 code units, and adds no marker.
pub fn truncate_text(text: &str, max_length: usize) -> String {
    let mut length = 0;
    let fits = |character: &char| {
        length += character.len_utf16();
        length <= max_length
    };
    text.chars().take_while(fits).collect()
}

pub fn collapse_whitespace(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub fn is_handle_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-')
}

/// The distinct lowercase handles after any `@`, even in code, a quote or an email address.
pub fn extract_mentions(text: &str) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    let suffixes = text.split('@').skip(1);
    let handles = suffixes.filter_map(|rest| rest.split(|next| !is_handle_character(next)).next());
    let handles = handles.filter(|handle| handle.len() >= 2).map(str::to_lowercase);
    handles.filter(|handle| seen.insert(handle.clone())).collect()
}

pub fn slugify_label(label: &str) -> String {
    let label = label.to_lowercase();
    let words = label.split(|character: char| !character.is_ascii_alphanumeric());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-")
}

/// What is stored of an agent's message or comment. An empty result means that it is skipped.
pub fn sanitize_content(content: &str) -> String {
    let fenced = content
        .strip_prefix("```")
        .and_then(|rest| rest.split_once('\n')?.1.trim_end().strip_suffix("```"));
    let text = fenced.unwrap_or(content).trim();
    if text.split(SENTINEL).all(|rest| rest.trim().is_empty()) {
        return String::new();
    }
    if fenced.is_some() {
        return text.into();
    }
    if text.starts_with(SENTINEL) && !text.trim_start_matches(SENTINEL).starts_with(is_word) {
        return String::new();
    }
    let spans = split_code_spans(text).into_iter();
    let spans =
        spans.map(|(span, is_code)| if is_code { span.into() } else { strip_sentinel(span) });
    spans.collect::<String>().trim().into()
}

/// Splits `text` into spans, each with whether it is between equal runs of backticks.
pub fn split_code_spans(mut text: &str) -> Vec<(&str, bool)> {
    let mut spans = Vec::new();
    while let Some(start) = text.find('`') {
        let body = text[start..].trim_start_matches('`');
        let delimiter = &text[start..text.len() - body.len()];
        let body_length = body.find(delimiter).map(|index| index + delimiter.len());
        let end = start + delimiter.len() + body_length.unwrap_or(0);
        spans.extend([(&text[..start], false), (&text[start..end], true)]);
        text = &text[end..];
    }
    spans.push((text, false));
    spans
}

fn is_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

fn strip_sentinel(text: &str) -> String {
    let words = text.split_inclusive(|character| !is_word(character));
    let words = words.map(|word| match word.trim_start_matches(SENTINEL) {
        rest if rest.starts_with(is_word) => word,
        rest => rest,
    });
    words.collect()
}
