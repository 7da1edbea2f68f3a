//! Texts and presentations.

use commonly_documents::{Format, samples};

use crate::{expect, read, whole};

const SPEC: &str = "# Launch spec
Zoë owns the budget.[^1][comment by Ana: Is it final?]
1. Design
2. Build
|Item|Cost|
|Servers|1200|

In a box
[^1]: Until May.
";

/// The text of a Word body, without the sample's unused footnote and comment.
fn word(body: &str) -> (String, Vec<String>) {
    let (text, notes) = expect(Format::Docx, read(&samples::docx_of(body).unwrap()));
    let unplaced = "Until May.\n[comment by Ana: Is it final?]\n";
    (text.strip_suffix(unplaced).unwrap().to_owned(), notes)
}

#[test]
fn word_and_open_document_read_alike() {
    assert_eq!(whole(Format::Docx, &samples::docx().unwrap()), SPEC);
    assert_eq!(whole(Format::Odt, &samples::odt().unwrap()), SPEC);
}

#[test]
fn slides_come_in_the_order_shown_with_titles_first_and_notes() {
    let slide = |at| format!("# Slide {at}\n## Topic {at}\n- Point {at}\nNotes: Say {at}\n");
    let slides: String = (1..=12).map(slide).collect();
    assert_eq!(whole(Format::Pptx, &samples::pptx(12).unwrap()), slides);
    assert_eq!(whole(Format::Odp, &samples::odp(12).unwrap()), slides);
}

#[test]
fn nested_items_are_numbered_as_the_author_sees_them() {
    let item = |depth| {
        let number = format!(r#"<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="1"/></w:numPr>"#);
        format!("<w:p><w:pPr>{number}</w:pPr><w:r><w:t>x</w:t></w:r></w:p>")
    };
    let (text, _) = word(&[0, 1, 1, 0, 1].map(item).concat());
    assert_eq!(text, "1. x\n  1(i) x\n  1(ii) x\n2. x\n  2(i) x\n");
}

#[test]
fn formatting_that_changes_the_meaning_is_kept() {
    let (text, _) = word(
        r#"<w:p><w:del><w:r><w:delText>Pay</w:delText></w:r></w:del>
        <w:ins><w:r><w:t>Owe 10</w:t></w:r></w:ins>
        <w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>2</w:t></w:r>
        <w:r><w:rPr><w:strike/></w:rPr><w:t>to</w:t></w:r>
        <w:r><w:rPr><w:strike/></w:rPr><w:t>day</w:t></w:r>
        <w:r><w:instrText>PAGE</w:instrText></w:r>
        <m:oMath><m:f><m:num><m:t>a</m:t></m:num><m:den><m:t>b</m:t></m:den></m:f>
        </m:oMath></w:p>"#,
    );
    assert_eq!(text, "[deleted: Pay]Owe 10^2~~today~~(a)/(b)\n");
}

#[test]
fn a_row_stays_on_one_line_with_its_columns_in_place() {
    let (text, _) = word(
        r#"<w:tbl><w:tr><w:tc><w:tcPr><w:gridSpan w:val="2"/></w:tcPr>
        <w:p><w:r><w:t>a|b</w:t></w:r></w:p><w:p><w:r><w:t>c</w:t></w:r></w:p></w:tc>
        <w:sdt><w:tc><w:p><w:r><w:t>d</w:t></w:r></w:p></w:tc></w:sdt></w:tr></w:tbl>"#,
    );
    assert_eq!(text, "|a\\|b<br>c||d|\n\n");
}

#[test]
fn a_slides_linked_chart_and_comments_are_read_and_a_missing_part_is_noted() {
    let links = |kinds: &[&str]| {
        let link = |kind| format!(r#"<Relationship Id="{kind}" Type="/{kind}" Target="{kind}"/>"#);
        format!("<Relationships>{}</Relationships>", kinds.iter().map(link).collect::<String>())
    };
    let deck = r#"<presentation xmlns:r="r"><sldIdLst><sldId id="256" r:id="slide"/></sldIdLst>
        </presentation>"#;
    let chart = r#"<chartSpace><title><t>Sales</t></title><ser><tx><v>North</v></tx>
        <cat><pt idx="0"><v>May</v></pt><pt idx="1"><v>June</v></pt></cat>
        <val><pt idx="1"><v>4.4000000000000004</v></pt></val></ser></chartSpace>"#;
    let bytes = samples::zip(&[
        ("_rels/.rels", &*links(&["officeDocument"])),
        ("officeDocument", deck),
        ("_rels/officeDocument.rels", &links(&["slide", "commentAuthors"])),
        ("slide", r#"<sld xmlns:r="r" show="0"><spTree><chart r:id="chart"/></spTree></sld>"#),
        ("_rels/slide.rels", &links(&["chart", "comments", "notesSlide"])),
        ("chart", chart),
        ("comments", r#"<cmLst><cm authorId="1"><text>Source?</text></cm></cmLst>"#),
        ("commentAuthors", r#"<cmAuthorLst><cmAuthor id="1" name="Ana"/></cmAuthorLst>"#),
    ]);
    let (text, notes) = expect(Format::Pptx, read(&bytes.unwrap()));
    let chart = "[chart: Sales]\n||May|June|\n|North||4.4|\n\n";
    assert_eq!(text, format!("# Slide 1 (hidden)\n{chart}[comment by Ana: Source?]\n"));
    assert_eq!(notes, ["Parts that the file names but lacks: 1."]);
}

#[test]
fn what_is_not_read_is_noted() {
    let (text, notes) =
        word(r#"<w:p><w:r><a:pic><a:cNvPr descr="Our logo"/></a:pic></w:r></w:p><w:altChunk/>"#);
    assert_eq!(text, "![Our logo]()\n");
    assert!(notes[0].starts_with("Pictures not shown") && notes[0].ends_with(": 1."), "{notes:?}");
    assert_eq!(notes[1], "Embedded files and objects not read: 1.");
}
