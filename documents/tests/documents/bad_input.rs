//! Files that cannot be read, and files that try to cost too much.

use std::io::Cursor;

use commonly_documents::{Failure, Limit, Limits, samples};
use proptest::prelude::*;
use proptest::sample::Index;

use crate::{read, read_with, seeded};

fn one_of_each() -> [Vec<u8>; 9] {
    [
        samples::docx(),
        samples::pptx(2),
        samples::xlsx(5),
        samples::odt(),
        samples::odp(2),
        samples::ods(5),
        samples::pdf(1),
        samples::jpeg(64, 64, 1),
        samples::png(64, 64, 24),
    ]
    .map(Result::unwrap)
}

/// Microsoft's older container, holding one empty stream.
fn compound(stream: &str) -> Vec<u8> {
    let mut container = cfb::CompoundFile::create(Cursor::new(Vec::new())).unwrap();
    container.create_stream(stream).unwrap();
    container.into_inner().into_inner()
}

#[test]
fn unsupported_files_are_named() {
    for (bytes, name) in [
        (compound("WordDocument"), ".doc"),
        (compound("PowerPoint Document"), ".ppt"),
        (b"\x1F\x8B\x08\0".to_vec(), "gzip"),
        (b"\x7FELF\0".to_vec(), "unknown"),
    ] {
        let answer = read(&bytes);
        assert!(
            matches!(&answer, Err(Failure::Unsupported(kind)) if kind.contains(name)),
            "{name}"
        );
    }
}

#[test]
fn encrypted_office_files_are_named() {
    let label = ("mimetype", "application/vnd.oasis.opendocument.text");
    let manifest = ("META-INF/manifest.xml", "<manifest:encryption-data/>");
    for bytes in [
        compound("EncryptedPackage"),
        samples::zip(&[label, manifest, ("content.xml", "?")]).unwrap(),
        samples::zip(&[label, ("encrypted-package", "?")]).unwrap(),
    ] {
        assert_eq!(read(&bytes), Err(Failure::Encrypted));
    }
}

#[test]
fn half_a_file_is_damaged() {
    for (index, bytes) in one_of_each().into_iter().chain([compound("Workbook")]).enumerate() {
        let answer = read(&bytes[..bytes.len() / 2]);
        assert!(matches!(answer, Err(Failure::Damaged(_))), "file {index}: {answer:?}");
    }
}

#[test]
fn deep_nesting_is_refused_even_when_it_overflows_the_stack() {
    for depth in [300, 1_000_000] {
        let bytes = samples::docx_of(&("<a>".repeat(depth) + &"</a>".repeat(depth))).unwrap();
        assert_eq!(read(&bytes), Err(Failure::TooLarge(Limit::Nesting)), "{depth}");
    }
}

#[test]
fn a_file_that_needs_too_much_memory_is_refused() {
    let limits = Limits { memory: 64 << 20, ..Limits::default() };
    let bytes = samples::docx_of(&"<a/>".repeat(2_000_000)).unwrap();
    assert_eq!(read_with(limits, &bytes, None), Err(Failure::TooLarge(Limit::Memory(64 << 20))));
    assert!(read_with(limits, &samples::docx().unwrap(), None).is_ok());
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn a_corrupted_file_is_read_or_blamed_and_never_hangs(
        changes in prop::collection::vec((any::<Index>(), any::<u8>()), 1..6),
    ) {
        for mut bytes in one_of_each() {
            changes.iter().for_each(|(place, byte)| *place.get_mut(&mut bytes) = *byte);
            let answer = read(&bytes);
            let is_our_fault = matches!(answer, Err(Failure::Unavailable(_) | Failure::Timeout));
            prop_assert!(!is_our_fault, "{answer:?}");
        }
    }
}
