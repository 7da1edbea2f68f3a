//! Generated Word, PowerPoint and Excel files.

use std::io;

use super::zip;

const SCHEMAS: &str = "http://schemas.openxmlformats.org";

/// A spec with a heading, a list, a table, a text box, a footnote and a comment.
pub fn docx() -> io::Result<Vec<u8>> {
    let item = |text| {
        let number = r#"<w:pPr><w:numPr><w:ilvl w:val="0"/><w:numId w:val="1"/></w:numPr></w:pPr>"#;
        format!("<w:p>{number}<w:r><w:t>{text}</w:t></w:r></w:p>")
    };
    let row = |cells: [&str; 2]| {
        let cells = cells.map(|text| format!("<w:tc>{}</w:tc>", paragraph(text)));
        format!("<w:tr>{}</w:tr>", cells.concat())
    };
    let boxed = format!("<w:txbxContent>{}</w:txbxContent>", paragraph("In a box"));
    docx_of(&format!(
        r#"<w:p><w:pPr><w:pStyle w:val="Titre1"/></w:pPr><w:r><w:t>Launch spec</w:t></w:r></w:p>
        <w:p><w:r><w:t>Zoë owns the budget.</w:t></w:r><w:r><w:footnoteReference w:id="2"/></w:r>
        <w:r><w:commentReference w:id="0"/></w:r></w:p>{}{}<w:tbl>{}{}</w:tbl>
        <w:p><w:r><mc:AlternateContent><mc:Choice Requires="w">{boxed}</mc:Choice>
        <mc:Fallback>{boxed}</mc:Fallback></mc:AlternateContent></w:r></w:p>"#,
        item("Design"),
        item("Build"),
        row(["Item", "Cost"]),
        row(["Servers", "1200"]),
    ))
}

/// A Word file with this XML for a body. It has the style `Titre1`, list 1, footnote 2, comment 0.
pub fn docx_of(body: &str) -> io::Result<Vec<u8>> {
    let style = r#"<w:style w:type="paragraph" w:styleId="Titre1"><w:name w:val="heading 1"/>
        </w:style>"#;
    let numbering = r#"<w:abstractNum w:abstractNumId="0">
        <w:lvl w:ilvl="0"><w:numFmt w:val="decimal"/><w:lvlText w:val="%1."/></w:lvl>
        <w:lvl w:ilvl="1"><w:numFmt w:val="lowerRoman"/><w:lvlText w:val="%1(%2)"/></w:lvl>
        </w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>"#;
    let footnote = format!(r#"<w:footnote w:id="2">{}</w:footnote>"#, paragraph("Until May."));
    let comment =
        format!(r#"<w:comment w:id="0" w:author="Ana">{}</w:comment>"#, paragraph("Is it final?"));
    let mut package = Package::new("wordprocessingml", "w");
    let main = "word/document.xml";
    package.add("", "officeDocument", main, "document", &format!("<w:body>{body}</w:body>"));
    for (kind, xml) in [
        ("styles", style),
        ("numbering", numbering),
        ("footnotes", &footnote),
        ("comments", &comment),
    ] {
        package.add(main, kind, &format!("word/{kind}.xml"), kind, xml);
    }
    package.zip()
}

fn paragraph(text: &str) -> String {
    format!("<w:p><w:r><w:t>{text}</w:t></w:r></w:p>")
}

/// Slides titled `Topic N`, with `Point N` and the note `Say N`. They are stored in reverse.
pub fn pptx(slides: usize) -> io::Result<Vec<u8>> {
    let shape = |role: &str, text: String| {
        format!(
            r#"<p:sp><p:nvSpPr><p:cNvPr id="2" name=""/><p:cNvSpPr/><p:nvPr><p:ph type="{role}"/>
            </p:nvPr></p:nvSpPr><p:spPr/><p:txBody><a:bodyPr/><a:p><a:r><a:t>{text}</a:t></a:r>
            </a:p></p:txBody></p:sp>"#
        )
    };
    let tree = |shapes: String| format!("<p:cSld><p:spTree>{shapes}</p:spTree></p:cSld>");
    let mut package = Package::new("presentationml", "p");
    let main = "ppt/presentation.xml";
    let mut order = String::new();
    for (stored, shown) in (1..).zip((1..=slides).rev()) {
        let path = format!("ppt/slides/slide{stored}.xml");
        let shapes =
            shape("body", format!("Point {shown}")) + &shape("title", format!("Topic {shown}"));
        let id = package.add(main, "slide", &path, "sld", &tree(shapes));
        let notes = tree(shape("body", format!("Say {shown}")));
        package.add(&path, "notesSlide", &format!("ppt/notes/{stored}.xml"), "notes", &notes);
        order.insert_str(0, &format!(r#"<p:sldId id="{}" r:id="{id}"/>"#, 255 + stored));
    }
    let order = format!("<p:sldIdLst>{order}</p:sldIdLst>");
    package.add("", "officeDocument", main, "presentation", &order);
    package.zip()
}

/// The sheet `Orders`, with a header and rows like `Order 2`, 2024-01-02, 2, 2.5 and a formula
/// worth 5. Then the sheet `Summary`, with `Total` and the sum of those formulas.
pub fn xlsx(rows: usize) -> io::Result<Vec<u8>> {
    let text =
        |at: &str, text: &str| format!(r#"<c r="{at}" t="inlineStr"><is><t>{text}</t></is></c>"#);
    let names = [("A1", "Name"), ("B1", "Date"), ("C1", "Count"), ("D1", "Price"), ("E1", "Cost")];
    let mut orders =
        format!(r#"<row r="1">{}</row>"#, names.map(|(at, name)| text(at, name)).concat());
    for order in 1..=rows {
        let (row, day, cost) = (order + 1, 45_292 + (order - 1) % 366, order as f64 * 2.5);
        let name = text(&format!("A{row}"), &format!("Order {order}"));
        orders.extend([
            format!(r#"<row r="{row}">{name}<c r="B{row}" s="1"><v>{day}</v></c>"#),
            format!(r#"<c r="C{row}"><v>{order}</v></c><c r="D{row}"><v>2.5</v></c>"#),
            format!(r#"<c r="E{row}"><f>C{row}*D{row}</f><v>{cost}</v></c></row>"#),
        ]);
    }
    let (label, total) = (text("A1", "Total"), rows as f64 * (rows + 1) as f64 * 1.25);
    let summary =
        format!(r#"<row r="1">{label}<c r="B1"><f>SUM(Orders!E:E)</f><v>{total}</v></c></row>"#);
    xlsx_of(&[("Orders", &orders), ("Summary", &summary)])
}

/// Sheets by name, with the XML of their rows. Style 1 is a date, and style 2 a duration.
pub fn xlsx_of(sheets: &[(&str, &str)]) -> io::Result<Vec<u8>> {
    let mut package = Package::new("spreadsheetml", "");
    let main = "xl/workbook.xml";
    let mut listed = String::new();
    for ((name, rows), number) in sheets.iter().zip(1..) {
        let path = format!("xl/worksheets/sheet{number}.xml");
        let rows = format!("<sheetData>{rows}</sheetData>");
        let id = package.add(main, "worksheet", &path, "worksheet", &rows);
        listed.push_str(&format!(r#"<sheet name="{name}" sheetId="{number}" r:id="{id}"/>"#));
    }
    let styles = r#"<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="46"/></cellXfs>"#;
    package.add(main, "styles", "xl/styles.xml", "styleSheet", styles);
    package.add("", "officeDocument", main, "workbook", &format!("<sheets>{listed}</sheets>"));
    package.zip()
}

/// Gathers parts, with the links and content types that other programs need to open them.
struct Package {
    family: &'static str,
    prefix: &'static str,
    parts: Vec<(String, String)>,
    /// By the path of the part that they lead from.
    links: std::collections::BTreeMap<String, String>,
    types: String,
}

impl Package {
    fn new(family: &'static str, prefix: &'static str) -> Self {
        Self { family, prefix, parts: Vec::new(), links: Default::default(), types: String::new() }
    }

    /// Adds a part whose `top` element holds `xml`, and gives the id of the link `from` another.
    fn add(&mut self, from: &str, kind: &str, path: &str, top: &str, xml: &str) -> String {
        let Self { family, prefix, .. } = *self;
        let media = match top {
            "document" | "presentation" => &format!("{top}.main"),
            "workbook" => "sheet.main",
            _ => kind,
        };
        let media = format!("application/vnd.openxmlformats-officedocument.{family}.{media}+xml");
        self.types.push_str(&format!(r#"<Override PartName="/{path}" ContentType="{media}"/>"#));

        let id = format!("rId{}", self.parts.len() + 1);
        let relationships = format!("{SCHEMAS}/officeDocument/2006/relationships");
        self.links.entry(from.to_owned()).or_default().push_str(&format!(
            r#"<Relationship Id="{id}" Type="{relationships}/{kind}" Target="/{path}"/>"#
        ));

        let colon = if prefix.is_empty() { "" } else { ":" };
        let part = format!(
            r#"<{prefix}{colon}{top} xmlns{colon}{prefix}="{SCHEMAS}/{family}/2006/main"
            xmlns:r="{relationships}" xmlns:a="{SCHEMAS}/drawingml/2006/main"
            xmlns:m="{SCHEMAS}/officeDocument/2006/math"
            xmlns:mc="{SCHEMAS}/markup-compatibility/2006">{xml}</{prefix}{colon}{top}>"#
        );
        self.parts.push((path.to_owned(), part));
        id
    }

    fn zip(mut self) -> io::Result<Vec<u8>> {
        let space = format!("{SCHEMAS}/package/2006");
        for (from, links) in self.links {
            let (folder, name) = from.split_at(from.rfind('/').map_or(0, |slash| slash + 1));
            let xml =
                format!(r#"<Relationships xmlns="{space}/relationships">{links}</Relationships>"#);
            self.parts.push((format!("{folder}_rels/{name}.rels"), xml));
        }
        let types = format!(
            r#"<Types xmlns="{space}/content-types"><Default Extension="rels"
            ContentType="application/vnd.openxmlformats-package.relationships+xml"/>{}</Types>"#,
            self.types
        );
        self.parts.insert(0, ("[Content_Types].xml".to_owned(), types));
        zip(&self.parts.iter().map(|(path, xml)| (path.as_str(), xml)).collect::<Vec<_>>())
    }
}
