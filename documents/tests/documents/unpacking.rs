//! `Reader::unpack` returns all the text in a file, or names what it left out.

use std::io::{Cursor, Write};

use commonly_documents::samples::{self, add_entry};
use commonly_documents::{Limits, Reader, Unpacked};
use lopdf::{Document, Object, Stream, dictionary};

use crate::run;

const MARKER: &str = "a-marker-that-must-be-found";

fn unpack_with(limits: Limits, bytes: &[u8]) -> Unpacked {
    run(Reader::new(env!("CARGO_BIN_EXE_read-document"), ["--child"], limits).unpack(bytes))
        .unwrap()
}

fn build_compound_file(streams: &[(&str, &[u8])]) -> Vec<u8> {
    let mut container = cfb::CompoundFile::create(Cursor::new(Vec::new())).unwrap();
    for (name, bytes) in streams {
        container.create_stream(name).unwrap().write_all(bytes).unwrap();
    }
    container.into_inner().into_inner()
}

fn build_pdf(attachment: &[u8], title: &str) -> Vec<u8> {
    let mut document = Document::load_mem(&samples::pdf(1).unwrap()).unwrap();
    let mut stream = Stream::new(dictionary! {}, attachment.repeat(20));
    stream.compress().unwrap();
    let stream_id = document.add_object(stream);
    document.add_object(dictionary! { "EF" => dictionary! { "F" => stream_id } });
    let title = Object::String(title.into(), lopdf::StringFormat::Hexadecimal);
    document.add_object(dictionary! { "Title" => title });
    let mut bytes = Vec::new();
    document.save_to(&mut bytes).unwrap();
    bytes
}

/// Deterministic bytes with the entropy of compressed data.
fn generate_noise() -> Vec<u8> {
    let next = |state: &u64| Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1));
    std::iter::successors(Some(7), next).take(4096).map(|state| (state >> 56) as u8).collect()
}

#[test]
fn text_is_found_in_every_part_of_a_container() {
    let marker = MARKER.as_bytes();
    let docx = samples::docx().unwrap();
    let with_notes = add_entry(&docx, "word/embeddings/notes.txt", marker).unwrap();
    let archive = samples::zip(&[("a.txt", MARKER.repeat(20))]).unwrap();
    let ole_package = [b"\x02\0a.zip\0", &archive[..], b"\0\0"].concat();
    let attribute = format!("<?xml version=\"1.0\"?><a target=\"{MARKER}\"/>");
    for (bytes, expected_path) in [
        (with_notes.clone(), "word/embeddings/notes.txt"),
        (add_entry(&docx, "customXml/a.xml", attribute.as_bytes()).unwrap(), "customXml/a.xml"),
        (add_entry(&samples::odt().unwrap(), "Scripts/a.py", marker).unwrap(), "Scripts/a.py"),
        (
            add_entry(&samples::pptx(1).unwrap(), "ppt/a.docx", &with_notes).unwrap(),
            "ppt/a.docx/word/embeddings/notes.txt",
        ),
        (
            add_entry(&docx, "ole.bin", &build_compound_file(&[("Native", &ole_package)])).unwrap(),
            "ole.bin/Native/a.txt",
        ),
        (samples::zip(&[("a.zip", samples::zip(&[(MARKER, "")]).unwrap())]).unwrap(), "a.zip"),
        (build_pdf(marker, ""), "embedded object"),
        (build_pdf(b"", MARKER), "PDF properties"),
    ] {
        let unpacked = unpack_with(Limits::default(), &bytes);
        let is_found = unpacked
            .texts()
            .any(|(path, text)| path.starts_with(expected_path) && text.contains(MARKER));
        assert!(is_found, "{expected_path}");
        assert_eq!(unpacked.gaps, [""; 0], "{expected_path}");
    }
}

#[test]
fn ordinary_files_have_no_gaps() {
    let noise = generate_noise();
    let media = [
        ("a.png", samples::png(8, 8, 0).unwrap()),
        ("a.tif", [b"II*\0", &noise[..]].concat()),
        ("a.mp4", [b"\0\0\0\x18ftypmp42", &noise[..]].concat()),
        ("a.db", b"\0\x01\x02 records".repeat(500)),
    ];
    for bytes in [
        samples::pdf(2).unwrap(),
        samples::docx().unwrap(),
        samples::pptx(2).unwrap(),
        samples::xlsx(5).unwrap(),
        samples::ods(5).unwrap(),
        samples::zip(&media).unwrap(),
        build_compound_file(&[("WordDocument", &[0; 32]), ("Data", &noise)]),
    ] {
        assert_eq!(unpack_with(Limits::default(), &bytes).gaps, [""; 0]);
    }
}

#[test]
fn each_part_that_is_left_out_is_named_with_its_cause() {
    let wrap = |bytes: &[u8]| samples::zip(&[("part", bytes)]).unwrap();
    let mut duplicated = samples::zip(&[("name-1", "a"), ("name-2", "b")]).unwrap();
    while let Some(index) = duplicated.windows(6).position(|name| name == b"name-2") {
        duplicated[index + 5] = b'1';
    }
    let limits = Limits { text: 50_000, unpacked: 200_000, ..Limits::default() };
    for (bytes, expected) in [
        (wrap(b"\x1F\x8B\x08\0"), "\"part\": the file is a gzip archive"),
        (wrap(&generate_noise()), "compressed or encrypted data"),
        (wrap(b"%PDF-1.7\n cut"), "damaged"),
        (duplicated, "same name"),
        (build_compound_file(&[("EncryptedPackage", b"data")]), "encrypted"),
        (build_compound_file(&[("WordDocument", &[1; 32])]), "encrypted"),
        ((0..9).fold(b"text".to_vec(), |inner, _| wrap(&inner)), "nesting"),
        (wrap(&[b'a'; 60_000]), "limit of 50000 bytes"),
        (wrap(&[b'a'; 300_000]), "unpacked"),
    ] {
        let gaps = unpack_with(limits, &bytes).gaps;
        assert!(gaps.concat().contains(expected), "expected {expected:?} in {gaps:?}");
    }
}
