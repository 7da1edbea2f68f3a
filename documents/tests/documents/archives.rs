//! Zip archives.

use commonly_documents::{Content, Failure, Format, Limit, Limits, samples};

use crate::{expect, read_with, whole};

/// Offsets in an entry's record in the archive's directory.
const FLAGS: usize = 8;
const SIZE: usize = 24;

fn entry(archive: &[u8], name: &str) -> Result<Content, Failure> {
    read_with(Limits::default(), archive, Some(name))
}

fn patch_record(archive: &mut [u8], offset: usize, bytes: &[u8]) {
    let record = archive.windows(4).rposition(|mark| mark == b"PK\x01\x02").unwrap();
    archive[record + offset..][..bytes.len()].copy_from_slice(bytes);
}

#[test]
fn an_archive_is_listed() {
    let archive = samples::zip(&[("docs/", ""), ("docs/会議.txt", "hello")]).unwrap();
    assert_eq!(whole(Format::Zip, &archive), "|entry|bytes|\n|docs/|\n|docs/会議.txt|5|\n");
}

#[test]
fn an_entry_is_read_by_its_bytes_whatever_its_name() {
    let archive = samples::zip(&[
        ("spec.txt", samples::docx().unwrap()),
        ("photo", samples::jpeg(8, 8, 1).unwrap()),
        ("inner.zip", samples::zip(&[("a.txt", "deep")]).unwrap()),
        ("old.log", b"Zo\xEB a d\xE9j\xE0 pay\xE9 le caf\xE9".to_vec()),
    ])
    .unwrap();
    assert!(expect(Format::Docx, entry(&archive, "spec.txt")).0.starts_with("# Launch spec"));
    assert!(matches!(entry(&archive, "photo"), Ok(Content::Picture { .. })));
    assert!(expect(Format::Zip, entry(&archive, "inner.zip")).0.contains("|a.txt|4|"));
    assert_eq!(expect(Format::Text, entry(&archive, "inner.zip/a.txt")).0, "deep");
    let Ok(Content::Text { text, encoding, .. }) = entry(&archive, "old.log") else { panic!() };
    assert_eq!((&*text, encoding.as_deref()), ("Zoë a déjà payé le café", Some("windows-1252")));
    assert_eq!(entry(&archive, "gone"), Err(Failure::NoSuchEntry("gone".to_owned())));
    assert_eq!(entry(&samples::pdf(1).unwrap(), "a"), Err(Failure::NotAnArchive));
}

#[test]
fn an_encrypted_entry_is_listed_as_such_and_refused() {
    let mut archive = samples::zip(&[("pay.txt", "0123456789abcdef")]).unwrap();
    patch_record(&mut archive, FLAGS, &[1]);
    assert!(whole(Format::Zip, &archive).contains("|pay.txt|16|encrypted|"));
    assert_eq!(entry(&archive, "pay.txt"), Err(Failure::Encrypted));
}

#[test]
fn a_zip_bomb_is_listed_but_not_unpacked() {
    let limits = Limits { unpacked: 100_000, ..Limits::default() };
    let refused = Err(Failure::TooLarge(Limit::Unpacked(100_000)));
    let filler = " ".repeat(200_000);
    let mut archive = samples::zip(&[("bomb", &filler)]).unwrap();
    assert!(expect(Format::Zip, read_with(limits, &archive, None)).0.contains("|bomb|200000|"));
    assert_eq!(read_with(limits, &archive, Some("bomb")), refused);
    for document in [
        samples::docx_of(&filler),
        samples::xlsx_of(&[("S", &filler)]),
        samples::open_document("spreadsheet", &filler),
    ] {
        assert_eq!(read_with(limits, &document.unwrap(), None), refused);
    }

    patch_record(&mut archive, SIZE, &10_u32.to_le_bytes());
    let understated = read_with(limits, &archive, Some("bomb"));
    assert!(matches!(understated, Err(Failure::Damaged(_))), "{understated:?}");
}
