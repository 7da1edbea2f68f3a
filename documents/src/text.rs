//! Decodes plain text, whatever its encoding.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

/// As in git, a file is binary if it has a NUL this near its start.
const BINARY_REACH: usize = 8_000;
/// Guessing is slow, and more evidence than this does not change the guess.
const EVIDENCE: usize = 256 * 1024;

/// The text and its encoding, or `None` if the bytes are binary.
///
/// A byte order mark decides first, then valid UTF-8, then the guess of Firefox's detector.
pub fn decode_text(bytes: &[u8]) -> Option<(Cow<'_, str>, &'static Encoding)> {
    if let Some((encoding, mark)) = Encoding::for_bom(bytes) {
        return Some((encoding.decode_without_bom_handling(&bytes[mark..]).0, encoding));
    }
    if !is_text(bytes) {
        return None;
    }
    let encoding = match str::from_utf8(bytes) {
        Ok(text) => return Some((Cow::Borrowed(text), UTF_8)),
        // A log that was cut inside its last character is still UTF-8.
        Err(cut) if cut.error_len().is_none() && !bytes[..cut.valid_up_to()].is_ascii() => UTF_8,
        Err(_) => guess(bytes),
    };
    Some((encoding.decode_without_bom_handling(bytes).0, encoding))
}

/// Whether [`decode_text`] accepts the bytes. It reads only their start.
pub fn is_text(bytes: &[u8]) -> bool {
    Encoding::for_bom(bytes).is_some() || !bytes[..bytes.len().min(BINARY_REACH)].contains(&0)
}

/// The bytes read as UTF-16 and as UTF-32, both of which hide ASCII from a byte search.
pub fn extract_wide_texts(bytes: &[u8]) -> Vec<String> {
    if memchr::memchr(0, bytes).is_none() {
        return Vec::new();
    }
    let utf16 = match Encoding::for_bom(bytes).filter(|(encoding, _)| *encoding != UTF_8) {
        Some((encoding, _)) => encoding.decode(bytes).0.into_owned(),
        None => extract_wide_ascii(bytes, 2),
    };
    vec![utf16, extract_wide_ascii(bytes, 4)]
}

/// The ASCII characters in code units of `unit_size` bytes, with a space for each gap.
fn extract_wide_ascii(bytes: &[u8], unit_size: usize) -> String {
    let mut text = String::new();
    let mut previous_end = 0;
    // In either byte order, a NUL or the file's end follows each letter.
    for end in memchr::memchr_iter(0, bytes).chain([bytes.len()]) {
        if let Some(&letter @ 1..0x80) = bytes[..end].last() {
            text.extend((end != previous_end + unit_size).then_some(' '));
            text.push(letter.into());
            previous_end = end;
        }
    }
    text
}

fn guess(bytes: &[u8]) -> &'static Encoding {
    let end = bytes.len().min(Encoding::ascii_valid_up_to(bytes) + EVIDENCE);
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&bytes[..end], end == bytes.len());
    detector.guess(None, Utf8Detection::Allow)
}
