//! PDFs.

use commonly_documents::samples::{self, Page};
use commonly_documents::{Failure, Format};
use lopdf::{Document, EncryptionState, EncryptionVersion, Object, Permissions, dictionary};

use crate::{expect, read, whole};

/// One page of two columns, after `change`.
fn changed(change: impl FnOnce(&mut Document)) -> Vec<u8> {
    let mut document = Document::load_mem(&samples::pdf(1).unwrap()).unwrap();
    change(&mut document);
    let mut bytes = Vec::new();
    document.save_to(&mut bytes).unwrap();
    bytes
}

/// The text of a page that has these words, each at its x and y.
fn laid_out(words: &[(u32, u32, &str)]) -> String {
    let draw =
        |(x, y, text): &(u32, u32, &str)| format!("BT /F1 10 Tf {x} {y} Td ({text}) Tj ET\n");
    let content: String = words.iter().map(draw).collect();
    let bytes = changed(|document| {
        document.change_page_content(document.get_pages()[&1], content.into_bytes()).unwrap();
    });
    whole(Format::Pdf, &bytes).replace("[page 1]\n", "")
}

#[test]
fn columns_are_read_down_though_they_are_drawn_across() {
    let text = whole(Format::Pdf, &samples::pdf(3).unwrap());
    let mut rest = text.as_str();
    for page in 1..=3 {
        let column = |side| (1..=40).map(move |line| format!("{side} {page}.{line} is"));
        let mark = [format!("[page {page}]\n")].into_iter();
        for next in mark.chain(column("left")).chain(column("right")) {
            rest = rest.split_once(&next).unwrap_or_else(|| panic!("{next} is misplaced")).1;
        }
    }
}

#[test]
fn a_page_that_is_only_a_table_has_its_mark_and_its_rows() {
    let text = whole(Format::Pdf, &samples::pdf_of(&[Page::Table; 2]).unwrap());
    assert!(text.contains("[page 2]\n|Item|Count|Place|\n|Part 2.1|10|Shelf 1|\n"), "{text}");
}

#[test]
fn an_unruled_table_keeps_empty_cells_and_wrapped_ones() {
    let text = laid_out(&[
        (72, 700, "Work"),
        (300, 700, "Hours"),
        (400, 700, "Cost"),
        (72, 684, "Paint the"),
        (300, 684, "2"),
        (400, 684, "300"),
        (72, 672, "rear bumper"),
        (72, 656, "Total"),
        (400, 656, "300"),
    ]);
    assert_eq!(text, "|Work|Hours|Cost|\n|Paint the rear bumper|2|300|\n|Total||300|\n\n");
}

#[test]
fn a_wordy_table_is_not_taken_for_columns() {
    let (cause, cure) = ("the pump ran dry in the night again", "fit a float switch to the tank");
    let row = |y| [(40, y, "May 3"), (110, y, cause), (340, y, cure)];
    let text = laid_out(&[700, 684, 668, 652].map(row).concat());
    assert_eq!(text, format!("|May 3|{cause}|{cure}|\n").repeat(4) + "\n");
}

#[test]
fn a_wide_table_above_and_below_columns_keeps_its_rows() {
    let (first, second) = ("the first column of words runs on", "the second column of words ends");
    let row = |y| vec![(72, y, "Servers"), (200, y, "4"), (400, y, "1200")];
    let prose = |y| vec![(72, y, first), (324, y, second)];
    let page = [row(700), row(684), prose(660), prose(648), prose(636), row(612), row(596)];
    let table = "|Servers|4|1200|\n|Servers|4|1200|\n\n";
    let (first, second) = ([first; 3].join(" "), [second; 3].join(" "));
    assert_eq!(laid_out(&page.concat()), format!("{table}{first}\n{second}\n{table}"));
}

#[test]
fn wrapped_lines_are_one_paragraph_and_list_items_are_not() {
    let text = laid_out(&[
        (72, 700, "A line that ends inside a long hyphen-"),
        (72, 688, "ated word."),
        (72, 676, "1."),
        (92, 676, "The first of two steps to be taken"),
        (72, 664, "2."),
        (92, 664, "The second"),
    ]);
    let list = "1. The first of two steps to be taken\n2. The second\n";
    assert_eq!(text, format!("A line that ends inside a long hyphenated word.\n{list}"));
}

#[test]
fn a_scan_is_named_as_one() {
    let (text, notes) = expect(Format::Pdf, read(&samples::pdf_of(&[Page::Scan; 2]).unwrap()));
    assert_eq!(text, "[page 1: scan]\n[page 2: scan]\n");
    assert_eq!(notes[0], "Pages that are a scan or a picture, with no text to read: all.");
}

#[test]
fn scanned_and_blank_pages_are_named_among_the_others() {
    let pages = [Page::Columns, Page::Scan, Page::Scan, Page::RecognisedScan, Page::Blank];
    let (text, notes) = expect(Format::Pdf, read(&samples::pdf_of(&pages).unwrap()));
    assert!(
        text.contains("[page 3: scan]\n[page 4: scan with text]\nRecognised line 4.1"),
        "{text}"
    );
    assert!(text.ends_with("[page 5: no text]\n"), "{text}");
    let named: Vec<_> = notes.iter().map(|note| note.rsplit(": ").next().unwrap()).collect();
    assert_eq!(named, ["2-3.", "4.", "5.", "3."], "{notes:?}");
}

#[test]
fn a_comment_follows_its_page() {
    let bytes = changed(|document| {
        let [author, words] = ["Ana", "Check this"].map(Object::string_literal);
        let note = dictionary! { "Subtype" => "Text", "T" => author, "Contents" => words };
        let notes = vec![document.add_object(note).into()];
        document.get_dictionary_mut(document.get_pages()[&1]).unwrap().set("Annots", notes);
    });
    assert!(whole(Format::Pdf, &bytes).ends_with("\n[comment by Ana: Check this]\n"));
}

#[test]
fn only_a_password_to_open_stops_the_reading() {
    let locked = |user_password| {
        changed(|document| {
            document.trailer.set("ID", vec![Object::string_literal("id"); 2]);
            let version = EncryptionVersion::V2 {
                document,
                owner_password: "owner",
                user_password,
                key_length: 128,
                permissions: Permissions::all(),
            };
            let state = EncryptionState::try_from(version).unwrap();
            document.encrypt(&state).unwrap();
        })
    };
    assert_eq!(read(&locked("secret")), Err(Failure::Encrypted));
    assert!(whole(Format::Pdf, &locked("")).contains("right 1.40"));
}
