//! Restores a file byte for byte from its edited text, without storing what the edit left alone.

use std::ops::Range;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use similar::{Algorithm, DiffTag, capture_diff_slices};

/// The reverse delta of one edit. The only text in it is what the edit removed.
#[derive(Serialize, Deserialize)]
pub struct ReverseDelta {
    /// SHA-256 of the edited file, the only input that the delta applies to.
    edited_digest: Vec<u8>,
    /// `None` if the edit created the file.
    original: Option<Original>,
}

#[derive(Serialize, Deserialize)]
struct Original {
    byte_order_mark: Vec<u8>,
    /// Indexes of the lines that ended in CRLF.
    crlf_lines: Vec<Range<usize>>,
    /// In ascending order.
    splices: Vec<Splice>,
}

/// Replaces `range`, in bytes of the edited text with LF line ends, with `text`.
#[derive(Serialize, Deserialize)]
struct Splice {
    range: Range<usize>,
    text: String,
}

impl ReverseDelta {
    pub fn new(original_bytes: Option<&[u8]>, edited_text: &str) -> Self {
        let original = original_bytes.map(|bytes| {
            let mark_length = Encoding::for_bom(bytes).map_or(0, |(_, length)| length);
            let (text, ..) = UTF_8.decode(bytes);
            Original {
                byte_order_mark: bytes[..mark_length].to_vec(),
                crlf_lines: find_crlf_lines(&text),
                splices: compute_splices(&convert_to_lf(edited_text), &convert_to_lf(&text)),
            }
        });
        Self { edited_digest: Sha256::digest(edited_text).to_vec(), original }
    }

    /// Whether `content` is exactly what the edit wrote.
    pub fn applies_to(&self, content: &[u8]) -> bool {
        Sha256::digest(content)[..] == self.edited_digest
    }

    /// Returns the file before the edit, or `None` if the edit created it.
    /// `edited_bytes` must pass [`Self::applies_to`].
    pub fn restore_original(&self, edited_bytes: &[u8]) -> Result<Option<Vec<u8>>, InvalidDelta> {
        let Some(original) = &self.original else { return Ok(None) };
        let edited_text = convert_to_lf(&String::from_utf8_lossy(edited_bytes));
        let mut text = String::new();
        let mut offset = 0;
        for splice in &original.splices {
            text += edited_text.get(offset..splice.range.start).ok_or(InvalidDelta)?;
            text += &splice.text;
            offset = splice.range.end;
        }
        text += edited_text.get(offset..).ok_or(InvalidDelta)?;

        let mut lines: Vec<String> = text.split('\n').map(Into::into).collect();
        for index in original.crlf_lines.iter().cloned().flatten() {
            lines.get_mut(index).ok_or(InvalidDelta)?.push('\r');
        }
        Ok(Some(encode_text(&lines.join("\n"), &original.byte_order_mark)))
    }
}

/// A range in the delta lies outside the text, so the stored record is corrupt.
#[derive(Debug)]
pub struct InvalidDelta;

fn convert_to_lf(text: &str) -> String {
    text.replace("\r\n", "\n")
}

fn find_crlf_lines(text: &str) -> Vec<Range<usize>> {
    let mut ranges: Vec<Range<usize>> = Vec::new();
    let lines = text.split_inclusive('\n').enumerate();
    for (index, _) in lines.filter(|(_, line)| line.ends_with("\r\n")) {
        match ranges.last_mut() {
            Some(range) if range.end == index => range.end += 1,
            _ => ranges.push(index..index + 1),
        }
    }
    ranges
}

/// Diffs by word, since a minified config has every server on one line. The patience algorithm
/// aligns unique words first, so an unchanged token is never part of a splice.
fn compute_splices(source: &str, target: &str) -> Vec<Splice> {
    let source_words = split_words(source);
    let target_words = split_words(target);
    let mut splices = Vec::new();
    let mut offset = 0;
    for operation in capture_diff_slices(Algorithm::Patience, &source_words, &target_words) {
        let length: usize = source_words[operation.old_range()].iter().map(|word| word.len()).sum();
        if operation.tag() != DiffTag::Equal {
            let text = target_words[operation.new_range()].concat();
            splices.push(Splice { range: offset..offset + length, text });
        }
        offset += length;
    }
    splices
}

fn split_words(text: &str) -> Vec<&str> {
    text.split_inclusive(|character: char| !character.is_alphanumeric()).collect()
}

/// encoding_rs has no UTF-16 encoder.
fn encode_text(text: &str, byte_order_mark: &[u8]) -> Vec<u8> {
    let mut bytes = byte_order_mark.to_vec();
    match Encoding::for_bom(byte_order_mark) {
        Some((encoding, _)) if encoding == UTF_16LE => {
            bytes.extend(text.encode_utf16().flat_map(u16::to_le_bytes));
        }
        Some((encoding, _)) if encoding == UTF_16BE => {
            bytes.extend(text.encode_utf16().flat_map(u16::to_be_bytes));
        }
        _ => bytes.extend(text.as_bytes()),
    }
    bytes
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const TEXT: &str = "(a|bc|é|😀| |\"|\r|\n|\r\n){0,40}";

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn delta_restores_any_encoding_and_line_ends(
            original in TEXT,
            edited in TEXT,
            mark in prop::sample::select(vec![&b""[..], b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"]),
        ) {
            let original = encode_text(&original, mark);
            let delta = ReverseDelta::new(Some(&original), &edited);
            prop_assert!(delta.applies_to(edited.as_bytes()));
            prop_assert_eq!(delta.restore_original(edited.as_bytes()).unwrap(), Some(original));
        }
    }

    #[test]
    fn delta_of_a_large_config_holds_only_the_removed_text() {
        let projects: String =
            (0..20_000).map(|index| format!(r#""p{index}":{{"key":"token{index}"}},"#)).collect();
        let original = format!(r#"{{"a":"removed",{projects}"z":1}}"#);
        let edited = format!(r#"{{"a":"added",{projects}"z":1,"last":2}}"#);
        let delta = serde_json::to_string(&ReverseDelta::new(Some(original.as_bytes()), &edited));
        let delta = delta.unwrap();
        assert!(delta.contains("removed") && !delta.contains("token"), "{delta}");
    }
}
