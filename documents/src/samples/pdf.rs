//! Generated PDFs.

use std::io;

use lopdf::{Document, Object, Stream, dictionary};

const LINES: usize = 40;

/// What a page holds. `N` below is its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Page {
    /// Forty lines a column, from `left N.1 …` to `right N.40 …`, drawn across the columns.
    Columns,
    /// Only a ruled table, with rows such as `Part N.3`, `30`, `Shelf 3`.
    Table,
    /// Only a picture.
    Scan,
    /// A picture with `Recognised line N.1 …` and so on, invisible, behind it.
    RecognisedScan,
    Blank,
}

/// Pages of two columns.
pub fn pdf(pages: usize) -> io::Result<Vec<u8>> {
    pdf_of(&vec![Page::Columns; pages])
}

pub fn pdf_of(pages: &[Page]) -> io::Result<Vec<u8>> {
    let mut document = Document::with_version("1.5");
    let tree = document.new_object_id();
    let font = document.add_object(dictionary! {
        "Type" => "Font", "Subtype" => "Type1", "BaseFont" => "Helvetica",
    });
    let mut kids = Vec::<Object>::new();
    for (page, number) in pages.iter().zip(1..) {
        let mut resources = dictionary! { "Font" => dictionary! { "F1" => font } };
        if matches!(page, Page::Scan | Page::RecognisedScan) {
            resources.set("XObject", dictionary! { "Scan" => document.add_object(grey_sheet()) });
        }
        let content = Stream::new(dictionary! {}, drawing(*page, number).into_bytes());
        let content = document.add_object(content);
        let page = document.add_object(dictionary! {
            "Type" => "Page", "Parent" => tree, "Contents" => content, "Resources" => resources,
            "MediaBox" => [0, 0, 612, 792].map(Object::from).to_vec(),
        });
        kids.push(page.into());
    }
    let count = kids.len() as i64;
    document.set_object(tree, dictionary! { "Type" => "Pages", "Kids" => kids, "Count" => count });
    let catalog = document.add_object(dictionary! { "Type" => "Catalog", "Pages" => tree });
    document.trailer.set("Root", catalog);
    document.compress();
    let mut bytes = Vec::new();
    document.save_to(&mut bytes)?;
    Ok(bytes)
}

fn grey_sheet() -> Stream {
    let properties = dictionary! {
        "Type" => "XObject", "Subtype" => "Image", "Width" => 850, "Height" => 1100,
        "ColorSpace" => "DeviceGray", "BitsPerComponent" => 8,
    };
    Stream::new(properties, vec![200; 850 * 1100])
}

fn drawing(page: Page, number: usize) -> String {
    const SCAN: &str = "q 612 0 0 792 0 0 cm /Scan Do Q\n";
    let lines = |line: &dyn Fn(usize, usize) -> String| -> String {
        (1..=LINES).map(|at| line(at, 730 - 13 * at)).collect()
    };
    match page {
        Page::Columns => lines(&|at, y| {
            text(54, y, &format!("left {number}.{at} is where the plan is set out for the team"))
                + &text(
                    324,
                    y,
                    &format!("right {number}.{at} is where the work is told as it went"),
                )
        }),
        Page::Table => (0..8).map(|row| table_row(number, row)).collect(),
        Page::Scan => SCAN.to_owned(),
        Page::RecognisedScan => {
            let line = |at, y| text(54, y, &format!("Recognised line {number}.{at} of the letter"));
            SCAN.to_owned() + &lines(&line).replace("BT", "BT 3 Tr")
        }
        Page::Blank => String::new(),
    }
}

fn table_row(page: usize, row: usize) -> String {
    let cells = match row {
        0 => ["Item", "Count", "Place"].map(str::to_owned),
        _ => [format!("Part {page}.{row}"), (row * 10).to_string(), format!("Shelf {row}")],
    };
    let y = 700 - 20 * row;
    let boxed =
        |(cell, x): (&String, usize)| format!("{x} {y} 150 20 re S\n{}", text(x + 5, y + 6, cell));
    cells.iter().zip([72, 222, 372]).map(boxed).collect()
}

fn text(x: usize, y: usize, words: &str) -> String {
    format!("BT /F1 10 Tf {x} {y} Td ({words}) Tj ET\n")
}
