//! Generated OpenDocument files.

use std::io;

use super::zip;

/// The same spec as [`docx`](super::docx).
pub fn odt() -> io::Result<Vec<u8>> {
    let row = |cells: [&str; 2]| {
        format!("<table:table-row>{}</table:table-row>", cells.map(cell).concat())
    };
    let (header, costs) = (row(["Item", "Cost"]), row(["Servers", "1200"]));
    let note = "<text:note><text:note-citation>1</text:note-citation><text:note-body>\
        <text:p>Until May.</text:p></text:note-body></text:note>";
    let comment = "<office:annotation><dc:creator>Ana</dc:creator>\
        <text:p>Is it final?</text:p></office:annotation>";
    let body = format!(
        r#"<text:h text:outline-level="1">Launch spec</text:h>
        <text:p>Zoë owns the budget.{note}{comment}</text:p><text:list text:style-name="Steps">
        <text:list-item><text:p>Design</text:p></text:list-item>
        <text:list-item><text:p>Build</text:p></text:list-item></text:list>
        <table:table>{header}{costs}</table:table><text:p>{}</text:p>"#,
        frame("", "<text:p>In a box</text:p>")
    );
    open_document("text", &body)
}

/// The same slides as [`pptx`](super::pptx).
pub fn odp(slides: usize) -> io::Result<Vec<u8>> {
    let slide = |number| {
        let point = format!("<text:list-item><text:p>Point {number}</text:p></text:list-item>");
        format!(
            "<draw:page>{}{}<presentation:notes>{}</presentation:notes></draw:page>",
            frame("outline", &format!("<text:list>{point}</text:list>")),
            frame("title", &format!("<text:p>Topic {number}</text:p>")),
            frame("notes", &format!("<text:p>Say {number}</text:p>")),
        )
    };
    open_document("presentation", &(1..=slides).map(slide).collect::<String>())
}

/// The sheet `Orders`, with rows like `Order 2`, 2024-01-31 and a formula worth 4.
pub fn ods(rows: usize) -> io::Result<Vec<u8>> {
    let row = |order: usize| {
        let (name, twice) = (cell(&format!("Order {order}")), order * 2);
        format!(
            r#"<table:table-row>{name}<table:table-cell office:value-type="date"
            office:date-value="2024-01-31"><text:p>31/1/24</text:p></table:table-cell>
            <table:table-cell table:formula="of:={order}*2" office:value-type="float"
            office:value="{twice}"/></table:table-row>"#
        )
    };
    let rows: String = (1..=rows).map(row).collect();
    open_document(
        "spreadsheet",
        &format!(r#"<table:table table:name="Orders">{rows}</table:table>"#),
    )
}

/// A `text`, `presentation` or `spreadsheet` with this XML for a body, and the list style `Steps`.
pub fn open_document(kind: &str, body: &str) -> io::Result<Vec<u8>> {
    let declare = |(prefix, name)| {
        format!(r#" xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0""#)
    };
    let own =
        ["office", "text", "table", "style", "presentation"].map(|name| declare((name, name)));
    let spaces = own.concat() + &declare(("draw", "drawing"));
    let content = format!(
        r#"<office:document-content{spaces} xmlns:dc="http://purl.org/dc/elements/1.1/">
        <office:automatic-styles><text:list-style style:name="Steps">
        <text:list-level-style-number text:level="1" style:num-format="1" style:num-suffix="."/>
        </text:list-style></office:automatic-styles>
        <office:body><office:{kind}>{body}</office:{kind}></office:body></office:document-content>"#
    );
    let media = format!("application/vnd.oasis.opendocument.{kind}");
    zip(&[("mimetype", media), ("content.xml", content)])
}

fn cell(text: &str) -> String {
    format!("<table:table-cell><text:p>{text}</text:p></table:table-cell>")
}

fn frame(class: &str, xml: &str) -> String {
    let boxed = format!("<draw:text-box>{xml}</draw:text-box>");
    format!(r#"<draw:frame presentation:class="{class}">{boxed}</draw:frame>"#)
}
