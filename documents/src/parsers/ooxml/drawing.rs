//! Reads the shapes, tables, charts and pictures that slides, sheets and documents all draw alike.

use super::part::Part;
use super::{chart, math};
use crate::parsers::Result;
use crate::parsers::markdown::{self, Look};
use crate::parsers::notes::Gap;
use crate::parsers::numbering::{Counter, Numerals};
use crate::parsers::xml::{Element, Node};

/// Writes whatever is drawn in `node`.
pub(super) fn write(out: &mut String, part: &Part, node: Node) -> Result<()> {
    match node.name() {
        "sp" => shape(out, part, node),
        "tbl" => table(out, part, node),
        "pic" | "imagedata" => markdown::line(out, &picture(part, node)),
        "oleObj" | "OLEObject" | "altChunk" | "contentPart" => {
            part.package.notes.count(Gap::Embedded);
        }
        "chart" => part.follow(node, "id", |_: &Part, top: Node| {
            if top.find("ser").is_none() && top.find("series").is_some() {
                // Waterfalls and other newer charts keep their values another way.
                part.package.notes.count(Gap::Embedded);
            }
            chart::write(out, top);
            Ok(())
        })?,
        // SmartArt.
        "relIds" => part.follow(node, "dm", |data: &Part, top: Node| {
            top.all("p").for_each(|text| markdown::item(out, 0, "-", &runs(data, text)));
            Ok(())
        })?,
        _ => children(node).try_for_each(|child| write(out, part, child))?,
    }
    Ok(())
}

/// A node's children. Where they are one thing written twice, for new and old readers, only one.
pub(super) fn children<'a, 'input>(
    node: Node<'a, 'input>,
) -> impl Iterator<Item = Node<'a, 'input>> {
    let has_content = |version: &Node| {
        version.descendants().any(|inner| matches!(inner.name(), "t" | "graphicData"))
    };
    let only = (node.name() == "AlternateContent")
        .then(|| node.children().find(has_content).or(node.last_element_child()));
    node.children().filter(move |child| only.is_none_or(|only| only == Some(*child)))
}

/// The role that a slide's layout gives to a shape, such as `title`.
pub(super) fn role<'a>(shape: Node<'a, '_>) -> Option<&'a str> {
    Some(shape.child("nvSpPr")?.find("ph")?.attr("type").unwrap_or("body"))
}

pub(super) fn is_title(node: Node) -> bool {
    matches!(role(node), Some("title" | "ctrTitle"))
}

/// The paragraphs under a node, with no list markers.
pub(super) fn plain(part: &Part, node: Node) -> String {
    let mut text = String::new();
    node.all("p").for_each(|paragraph| markdown::line(&mut text, &runs(part, paragraph)));
    text
}

fn shape(out: &mut String, part: &Part, shape: Node) {
    match role(shape) {
        _ if is_title(shape) => markdown::heading(out, 2, &plain(part, shape)),
        Some("sldNum") => {}
        // A layout gives bullets to its body, and the slide does not repeat that.
        role => paragraphs(out, part, shape, role == Some("body")),
    }
}

pub(super) fn paragraphs(out: &mut String, part: &Part, node: Node, bulleted: bool) {
    let mut counter = Counter::default();
    for paragraph in node.all("p") {
        let text = runs(part, paragraph);
        if text.trim().is_empty() {
            continue;
        }
        let properties = paragraph.child("pPr");
        let property = |name| properties.and_then(|found| found.child(name));
        let depth = properties.and_then(|found| found.number("lvl")).unwrap_or(0);
        if let Some(scheme) = property("buAutoNum") {
            let number = counter.advance(depth, scheme.number("startAt").unwrap_or(1));
            markdown::item(out, depth, &format!("{}.", numerals(scheme).spell(number)), &text);
            continue;
        }
        counter.restart(depth);
        if property("buChar").is_some() || (bulleted && property("buNone").is_none()) {
            markdown::item(out, depth, "-", &text);
        } else {
            markdown::line(out, &text);
        }
    }
}

fn numerals(scheme: Node) -> Numerals {
    match scheme.attr("type").and_then(|name| name.get(..7)) {
        Some("alphaLc") => Numerals::LowerLetter,
        Some("alphaUc") => Numerals::UpperLetter,
        Some("romanLc") => Numerals::LowerRoman,
        Some("romanUc") => Numerals::UpperRoman,
        _ => Numerals::Decimal,
    }
}

fn runs(part: &Part, paragraph: Node) -> String {
    let mut text = String::new();
    for run in children(paragraph) {
        match run.name() {
            "r" | "fld" => {
                let words = run.child("t").map(Element::words).unwrap_or_default();
                let address = run.find("hlinkClick").and_then(|link| part.target(link, "id"));
                let look = run.child("rPr").map(look).unwrap_or_default();
                look.write(&mut text, &markdown::link(&words, address.unwrap_or_default()));
            }
            "br" => text.push('\n'),
            "m" => run.children().for_each(|equation| math::write(&mut text, equation)),
            _ => text.push_str(&runs(part, run)),
        }
    }
    text
}

fn look(properties: Node) -> Look {
    Look {
        struck: properties.attr("strike").is_some_and(|kind| kind != "noStrike"),
        raised: properties.number::<i32>("baseline").is_some_and(|shift| shift > 0),
    }
}

fn table(out: &mut String, part: &Part, table: Node) {
    for row in table.each("tr") {
        markdown::row(out, &row.each("tc").map(|cell| plain(part, cell)).collect::<Vec<_>>());
    }
    markdown::end_table(out);
}

fn picture(part: &Part, picture: Node) -> String {
    part.package.notes.count(Gap::Picture);
    if picture.descendants().any(|node| matches!(node.name(), "videoFile" | "audioFile")) {
        part.package.notes.count(Gap::Embedded);
    }
    // Word keeps the description on the frame around the picture.
    let frame = picture.ancestors().take(4).find_map(|above| above.child("docPr"));
    let description = [picture.find("cNvPr"), frame].into_iter().find_map(|at| at?.attr("descr"));
    let source = picture.find("blip").unwrap_or(picture);
    let path = ["embed", "link", "id"].into_iter().find_map(|name| part.target(source, name));
    markdown::picture(description.unwrap_or_default(), path.unwrap_or_default())
}
