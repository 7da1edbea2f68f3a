//! Repairs half an emoji in raw JSON.
//!
//! JavaScript cuts strings between the halves of an emoji and writes the half that is left as
//! `\ud83d`. Kernels and clients both send such JSON, which serde refuses whole.

/// The length of `\ud83d`.
const ESCAPE: usize = 6;

/// Replaces each unpaired surrogate escape in `json` with U+FFFD, in place.
pub fn repair(json: &mut [u8]) {
    scan(json, true);
}

/// [`repair`] for a stream of lines. Returns how many bytes are settled: an escape at the end
/// may still get its other half.
pub fn repair_settled(json: &mut [u8]) -> usize {
    scan(json, false)
}

fn scan(json: &mut [u8], is_whole: bool) -> usize {
    let mut at = 0;
    while let Some(found) = json.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += found;
        if !is_whole && json.len() - at < 2 * ESCAPE && !json[at..].contains(&b'\n') {
            return at;
        }
        at += match unit(json, at) {
            Some(0xD800..0xDC00) if matches!(unit(json, at + ESCAPE), Some(0xDC00..0xE000)) => {
                2 * ESCAPE
            }
            Some(0xD800..0xE000) => {
                json[at..at + ESCAPE].copy_from_slice(br"\ufffd");
                ESCAPE
            }
            _ => 2,
        };
    }
    json.len()
}

fn unit(json: &[u8], at: usize) -> Option<u16> {
    let digits = json.get(at..at + ESCAPE)?.strip_prefix(br"\u")?;
    u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing;

    const UNITS: &[u16] = &[0xD83D, 0xDE00, 0x5C, 0x75, 0x64];

    proptest! {
        #![proptest_config(testing::seeded())]

        #[test]
        fn any_utf16_reads_as_its_lossy_text_however_it_is_chunked(
            units in prop::collection::vec(prop::sample::select(UNITS), 0..12),
            chunk in 1..20usize,
        ) {
            let escape = |unit: &u16| match unit {
                0x5C => r"\\".into(),
                0..0x80 => char::from(*unit as u8).to_string(),
                _ => format!(r"\u{unit:04x}"),
            };
            let escaped: String = units.iter().map(escape).collect();
            let line = format!("\"{escaped}\"\n").into_bytes();
            let (mut streamed, mut pending) = (Vec::new(), Vec::new());
            for part in line.chunks(chunk) {
                pending.extend_from_slice(part);
                let settled = repair_settled(&mut pending);
                streamed.extend(pending.drain(..settled));
            }
            let mut whole = line;
            repair(&mut whole);
            prop_assert_eq!(&streamed, &whole);
            let read: String = serde_json::from_slice(&whole).unwrap();
            prop_assert_eq!(read, String::from_utf16_lossy(&units));
        }
    }
}
