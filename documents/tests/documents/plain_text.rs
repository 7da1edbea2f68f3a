//! Decoding plain text, and telling it from documents.

use commonly_documents::{decode_text, is_document, samples};
use encoding_rs::{SHIFT_JIS, UTF_8, UTF_16LE, WINDOWS_1251, WINDOWS_1252};
use proptest::prelude::*;

use crate::seeded;

#[test]
fn legacy_encodings_give_the_right_characters_even_after_much_ascii() {
    for (words, encoding) in [
        ("Zoë a déjà payé le café.", WINDOWS_1252),
        ("会議は明日の午後三時から始まります。", SHIFT_JIS),
        ("Совещание начнётся завтра в три часа.", WINDOWS_1251),
    ] {
        let text = "ok\n".repeat(100_000) + words;
        let bytes = encoding.encode(&text).0;
        assert!(decode_text(&bytes) == Some((text.as_str().into(), encoding)), "{words}");
    }
}

#[test]
fn a_byte_order_mark_decides_and_a_nul_means_binary() {
    assert_eq!(decode_text(b"\xFF\xFEh\0i\0"), Some(("hi".into(), UTF_16LE)));
    assert_eq!(decode_text(b"\xEF\xBB\xBFhi"), Some(("hi".into(), UTF_8)));
    assert_eq!(decode_text(b"h\0i\0"), None);
}

#[test]
fn utf_8_that_is_cut_in_its_last_character_is_still_utf_8() {
    assert_eq!(decode_text(&"会議".as_bytes()[..5]), Some(("会\u{FFFD}".into(), UTF_8)));
}

#[test]
fn a_text_about_pdfs_is_not_one() {
    assert!(!is_document(b"A PDF begins with %PDF-1.7."));
    assert!(is_document(&[b"junk\n", &samples::pdf(1).unwrap()[..]].concat()));
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn valid_utf_8_is_never_changed(letters in prop::collection::vec(any::<char>(), 0..40)) {
        let text = format!("a{}", String::from_iter(letters)).replace('\0', "");
        prop_assert_eq!(decode_text(text.as_bytes()), Some((text.as_str().into(), UTF_8)));
    }
}
