//! Spreadsheets.

use commonly_documents::{Format, Limits, samples};
use proptest::prelude::*;

use crate::{expect, read, read_with, seeded, whole};

fn ods(rows: &str) -> Vec<u8> {
    let sheet = format!(r#"<table:table table:name="S">{rows}</table:table>"#);
    samples::open_document("spreadsheet", &sheet).unwrap()
}

#[test]
fn every_sheet_has_its_name_its_dates_and_its_formulas_values() {
    assert_eq!(
        whole(Format::Xlsx, &samples::xlsx(2).unwrap()),
        "# Sheet: Orders\n|Name|Date|Count|Price|Cost|\n|Order 1|2024-01-01|1|2.5|2.5|\n\
         |Order 2|2024-01-02|2|2.5|5|\n# Sheet: Summary\n|Total|7.5|\n"
    );
    assert_eq!(
        whole(Format::Ods, &samples::ods(2).unwrap()),
        "# Sheet: Orders\n|Order 1|2024-01-31|2|\n|Order 2|2024-01-31|4|\n"
    );
}

#[test]
fn values_read_as_a_spreadsheet_shows_them() {
    let row = r#"<row><c><v>0.30000000000000004</v></c><c s="1"><v>45292.75</v></c>
        <c s="1"><v>0.5</v></c><c s="2"><v>1.5</v></c><c t="b"><v>1</v></c>
        <c t="e"><v>#DIV/0!</v></c><c><v>1E+300</v></c><c><f>A1*2</f></c></row>"#;
    let (text, notes) = expect(Format::Xlsx, read(&samples::xlsx_of(&[("S", row)]).unwrap()));
    let cells = "|0.3|2024-01-01 18:00:00|12:00:00|36:00:00|TRUE|#DIV/0!|1e300|=A1*2|";
    assert_eq!(text, format!("# Sheet: S\n{cells}\n"));
    assert_eq!(notes, ["Formulas saved without a value, shown as formulas: 1."]);
}

#[test]
fn a_cell_in_the_far_corner_costs_one_line() {
    let far = "# Sheet: S\n(row 1048576)\n|(column XFD) 7|\n";
    let row = r#"<row r="1048576"><c r="XFD1048576"><v>7</v></c></row>"#;
    assert_eq!(whole(Format::Xlsx, &samples::xlsx_of(&[("S", row)]).unwrap()), far);
    let rows = r#"<table:table-row table:number-rows-repeated="1048575"/><table:table-row>
        <table:table-cell table:number-columns-repeated="16383"/>
        <table:table-cell office:value="7"/></table:table-row>"#;
    assert_eq!(whole(Format::Ods, &ods(rows)), far);
}

#[test]
fn a_comment_follows_the_rows_and_names_its_cell() {
    let rows = "<table:table-row><table:table-cell/><table:table-cell><office:annotation>\
        <dc:creator>Ana</dc:creator><text:p>Why?</text:p></office:annotation>\
        <text:p>R&amp;D</text:p></table:table-cell></table:table-row>";
    assert_eq!(
        whole(Format::Ods, &ods(rows)),
        "# Sheet: S\n||R&D|\n[comment on B1 by Ana: Why?]\n"
    );
}

#[test]
fn a_long_text_is_cut_after_a_whole_row_and_says_so() {
    let limits = Limits { text: 1000, ..Limits::default() };
    let endless = ods(r#"<table:table-row table:number-rows-repeated="4000000000">
        <table:table-cell table:number-columns-repeated="9" office:value="1"/></table:table-row>"#);
    for (format, bytes) in [(Format::Xlsx, samples::xlsx(500).unwrap()), (Format::Ods, endless)] {
        let (text, notes) = expect(format, read_with(limits, &bytes, None));
        assert!((900..=1000).contains(&text.len()) && text.ends_with("|\n"), "{text}");
        assert!(notes[0].starts_with("The text is cut after"), "{notes:?}");
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn every_cell_can_be_found_at_its_row_and_column(
        cells in prop::collection::btree_map((1..30_usize, 0..12_u8), any::<i32>(), 1..40),
    ) {
        let xml = cells.iter().map(|((row, column), value)| {
            let column = char::from(b'A' + column);
            format!(r#"<row r="{row}"><c r="{column}{row}"><v>{value}</v></c></row>"#)
        });
        let bytes = samples::xlsx_of(&[("S", &xml.collect::<String>())]).unwrap();
        let mut found = std::collections::BTreeMap::new();
        let mut row = 1;
        for line in whole(Format::Xlsx, &bytes).lines().skip(1) {
            if let Some(number) = line.strip_prefix("(row ") {
                row = number.trim_end_matches(')').parse().unwrap();
                continue;
            }
            let values = line.split('|').skip(1).zip(0_u8..);
            found.extend(values.filter_map(|(text, at)| Some(((row, at), text.parse().ok()?))));
            row += 1;
        }
        prop_assert_eq!(found, cells);
    }
}
