//! Applies the sentinel, `NO_REPLY`, with which an agent says that it has nothing to say.
//!
//! It is applied here so that it means the same on every kernel and in every kind of text.

use std::collections::HashMap;
use std::ops::Range;

use icu_properties::props::{DefaultIgnorableCodePoint, GeneralCategory};
use icu_properties::{CodePointMapData, CodePointSetData};

pub const SENTINEL: &str = "NO_REPLY";
pub const FENCE: &str = "```";
/// Debris of one runtime, which the kernel treats as silence.
const RUNTIME_ARTIFACT: &str = "RGCTX";
/// Models also write the sentinel in bold, in quotes, in a list or as a heading.
const DECORATION: [char; 12] = ['-', '*', '_', '~', '#', '>', '[', '(', '"', '\'', '“', '‘'];

/// What may be published of `text`, or `None` for silence.
pub fn apply(text: &str) -> Option<String> {
    let fenced = inside_fence(text);
    let inner = trim(fenced.unwrap_or(text));
    let visible: String = inner.chars().filter(|character| !is_invisible(*character)).collect();
    let mut rest = visible.as_str();
    while let Some(after) = rest.strip_prefix(SENTINEL) {
        rest = after.trim_start_matches(is_space);
    }
    if rest.is_empty() || (fenced.is_none() && opens_with_sentinel(&visible)) {
        return None;
    }
    let stripped = strip_bare_runs(trim(text));
    let published = trim(&stripped);
    (!published.is_empty() && published != RUNTIME_ARTIFACT).then(|| published.to_owned())
}

/// Trims as the kernel's JavaScript does.
pub fn trim(text: &str) -> &str {
    text.trim_matches(is_space)
}

fn is_space(character: char) -> bool {
    character == '\u{feff}' || (character.is_whitespace() && character != '\u{85}')
}

fn is_invisible(character: char) -> bool {
    !character.is_ascii()
        && (CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(character)
            || CodePointMapData::<GeneralCategory>::new().get(character) == GeneralCategory::Format)
}

fn inside_fence(text: &str) -> Option<&str> {
    let (_language, body) = text.strip_prefix(FENCE)?.split_once('\n')?;
    body.trim_end_matches(is_space).strip_suffix(FENCE)
}

/// Whether a silenced text may be talk about the sentinel, as in `"NO_REPLY" means silence`.
pub fn may_be_talk(text: &str) -> bool {
    let line = trim(text).lines().next().unwrap_or_default();
    line.starts_with(DECORATION) && line.replace(SENTINEL, "").contains(char::is_alphanumeric)
}

fn opens_with_sentinel(text: &str) -> bool {
    let text = text.trim_start_matches(|mark| is_space(mark) || DECORATION.contains(&mark));
    let after = text.trim_start_matches(SENTINEL).trim_start_matches('_');
    text.starts_with(SENTINEL) && !continues_name(after)
}

/// Whether `after` makes the sentinel before it the start of an identifier, an address, a path or
/// an assignment. `NO_REPLY.Nothing to add` and `NO_REPLY => done` are silence.
fn continues_name(after: &str) -> bool {
    match after.as_bytes() {
        [b'.', first, second, ..] if first.is_ascii_uppercase() => second.is_ascii_uppercase(),
        [b':', b':', next, ..] | [b'@' | b'/' | b'\\' | b'+' | b'-' | b'.', next, ..] => {
            next.is_ascii_alphanumeric()
        }
        [next, ..] if next.is_ascii_alphanumeric() => true,
        _ => starts_with_assignment(after),
    }
}

fn starts_with_assignment(after: &str) -> bool {
    let operator = after.trim_start_matches([' ', '\t']);
    operator.starts_with(":=") || (operator.starts_with('=') && !operator.starts_with("=>"))
}

/// Whether the run of sentinels at `range` is a word of its own, and no side of an assignment.
fn is_bare(text: &str, range: &Range<usize>) -> bool {
    // Chinese and Japanese put no space between words.
    let is_attached = |character: char| character.is_ascii_graphic();
    let (before, after) = (&text[..range.start], &text[range.end..]);
    !before.ends_with(is_attached)
        && !before.trim_end_matches([' ', '\t']).ends_with(['=', ':'])
        && !after.trim_start_matches(['.', ',', ';', '!', '?']).starts_with(is_attached)
        && !starts_with_assignment(after)
}

/// Each run of sentinels that is outside code and touches no word character. The kernel removes
/// all of these from a chat message or a comment, even the one in `NO_REPLY@example.com`.
pub fn find_unquoted_runs(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_word = |character: char| character.is_ascii_alphanumeric() || character == '_';
    let spans = if text.contains(SENTINEL) { code_spans(text) } else { Vec::new() };
    let mut spans = spans.into_iter().peekable();
    let mut code_end = 0;
    text.match_indices(SENTINEL).filter_map(move |(start, _)| {
        while let Some(span) = spans.next_if(|span| span.start < start) {
            code_end = code_end.max(span.end);
        }
        if start < code_end || text[..start].ends_with(is_word) {
            return None;
        }
        let after = text[start..].trim_start_matches(SENTINEL);
        (!after.starts_with(is_word)).then(|| start..text.len() - after.len())
    })
}

/// `text` without the sentinels that stand as words of their own.
pub fn strip_bare_runs(text: &str) -> String {
    let mut kept = String::with_capacity(text.len());
    let mut copied = 0;
    for range in find_unquoted_runs(text).filter(|range| is_bare(text, range)) {
        kept += &text[copied..range.start];
        copied = range.end;
    }
    kept + &text[copied..]
}

/// The stretches between backtick runs of equal length, in order of their start.
pub fn code_spans(text: &str) -> Vec<Range<usize>> {
    let (mut open, mut spans, mut at) = (HashMap::new(), Vec::new(), 0);
    for run in text.as_bytes().chunk_by(|a, b| (*a == b'`') == (*b == b'`')) {
        if run.starts_with(b"`") {
            match open.remove(&run.len()) {
                Some(start) => spans.push(start..at + run.len()),
                None => drop(open.insert(run.len(), at)),
            }
        }
        at += run.len();
    }
    spans.sort_unstable_by_key(|span| span.start);
    spans
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing;

    #[test]
    fn silences() {
        for text in [
            "NO_REPLY",
            " NO_REPLY \n NO_REPLY",
            "NO_REPLYNO_REPLY",
            "```\nNO_REPLY\n```",
            "```text\r\nNO_REPLY\r\n```\n",
            "NO_REPLY. Nothing to add",
            "NO_REPLY.Nothing to add",
            "NO_REPLY - nothing to add",
            "NO_REPLY => nothing to add",
            "\u{200b}NO_REPLY",
            "NO_\u{ad}REPLY\nprivate",
            "\u{feff} NO_REPLY private",
            "**NO_REPLY** private",
            "__NO_REPLY__\nprivate",
            "> \"NO_REPLY\" private",
            "## [NO_REPLY] private",
            "- NO_REPLY\nprivate",
            "RGCTX",
        ] {
            assert_eq!(apply(text), None, "{text:?}");
        }
    }

    #[test]
    fn mentions_survive() {
        for text in [
            "NO_REPLYING",
            "NO_REPLY_MODE=1",
            "no_reply",
            "`NO_REPLY`",
            "say ``a ` NO_REPLY`` now",
            "```\nNO_REPLY\nis the sentinel\n```",
            "Use:\n```\nNO_REPLY\n```",
        ] {
            assert_eq!(apply(text).as_deref(), Some(text));
        }
    }

    #[test]
    fn a_sentinel_in_an_address_identifier_path_or_assignment_is_kept() {
        for name in [
            "NO_REPLY@example.com",
            "\"NO_REPLY+bounce@example.com\"",
            "team-NO_REPLY@example.com",
            "NO_REPLY-style",
            "NO_REPLY.md",
            "NO_REPLY.TXT",
            "NO_REPLY/index.ts",
            "docs/NO_REPLY",
            r"C:\mail\NO_REPLY",
            "https://example.com/?mode=NO_REPLY&x=1",
            "NO_REPLY=1",
            "NO_REPLY = true",
            "mode = NO_REPLY",
            "mode: NO_REPLY",
            "Flags::NO_REPLY",
            "NO_REPLY::new()",
            "flags.NO_REPLY",
            "$NO_REPLY",
            "${NO_REPLY}",
            "send(NO_REPLY)",
        ] {
            for text in [name.into(), format!("{name} is set"), format!("Use {name}.")] {
                assert_eq!(apply(&text), Some(text));
            }
        }
    }

    #[test]
    fn a_bare_one_elsewhere_is_stripped_and_whitespace_kept() {
        for (text, published) in [
            ("Done NO_REPLY", "Done"),
            ("a NO_REPLYNO_REPLY\n\nb", "a \n\nb"),
            ("éNO_REPLY ` x", "é ` x"),
            ("\u{2800}NO_REPLY x", "\u{2800} x"),
        ] {
            assert_eq!(apply(text).as_deref(), Some(published));
        }
    }

    proptest! {
        #![proptest_config(testing::seeded())]

        #[test]
        fn whatever_follows_an_opening_sentinel_is_silenced(
            opening in "[ \n]{0,2}[\u{200b}\u{2060}]{0,2}(NO_REPLY){1,3}(\n|—|[.:,] | [a-z])",
            rest in "(?s).{0,80}",
        ) {
            prop_assert_eq!(apply(&(opening + &rest)), None);
        }

        #[test]
        fn nothing_but_sentinels_is_ever_removed(text in "(NO_REPLY|`|```|\n| |a|é|_){0,24}") {
            let essence = |text: &str| text.replace(SENTINEL, "").replace([' ', '\n'], "");
            if let Some(published) = apply(&text) {
                prop_assert_eq!(essence(&published), essence(&text));
            }
        }
    }
}
