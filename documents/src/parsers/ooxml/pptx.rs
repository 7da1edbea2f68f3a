//! Reads a PowerPoint file: its slides in the order shown, with their notes and comments.

use std::collections::HashMap;

use super::drawing;
use super::part::Part;
use crate::parsers::xml::{Element, Node};
use crate::parsers::{Result, markdown};

/// Names by id.
type Authors = HashMap<String, String>;

pub(super) fn read(main: &Part, presentation: Node) -> Result<String> {
    let authors = authors(main)?;
    let mut out = String::new();
    let order = presentation.each("sldIdLst").flat_map(|list| list.each("sldId"));
    for (listed, number) in order.zip(1..) {
        main.follow(listed, "id", |part: &Part, slide: Node| {
            let hidden = matches!(slide.attr("show"), Some("0" | "false"));
            markdown::section(&mut out, &format!("Slide {number}"), hidden);
            shapes(&mut out, part, slide)?;
            speaker_notes(&mut out, part)?;
            comments(&mut out, part, &authors)
        })?;
    }
    Ok(out)
}

/// The title goes first. The rest keep the order in which a screen reader says them.
fn shapes(out: &mut String, part: &Part, slide: Node) -> Result<()> {
    let mut shapes: Vec<_> = slide.find("spTree").iter().flat_map(Node::children).collect();
    shapes.sort_by_key(|shape| !drawing::is_title(*shape));
    shapes.into_iter().try_for_each(|shape| drawing::write(out, part, shape))
}

fn speaker_notes(out: &mut String, slide: &Part) -> Result<()> {
    slide.each_linked("notesSlide", |part: &Part, page: Node| {
        let mut text = String::new();
        // The other shapes are the printed page's number, date, header and footer.
        for shape in page.all("sp").filter(|at| matches!(drawing::role(*at), None | Some("body"))) {
            drawing::paragraphs(&mut text, part, shape, false);
        }
        markdown::labelled(out, "Notes: ", &text);
        Ok(())
    })
}

fn comments(out: &mut String, slide: &Part, authors: &Authors) -> Result<()> {
    slide.each_linked("comments", |part: &Part, list: Node| {
        for comment in list.descendants().filter(|node| matches!(node.name(), "cm" | "reply")) {
            let author = comment.attr("authorId").and_then(|id| authors.get(id));
            let text = match comment.child("txBody") {
                Some(body) => drawing::plain(part, body),
                None => comment.child("text").map(Element::words).unwrap_or_default(),
            };
            markdown::line(out, &markdown::comment(None, author.map_or("", String::as_str), &text));
        }
        Ok(())
    })
}

fn authors(main: &Part) -> Result<Authors> {
    let mut authors = Authors::new();
    // Comments with replies, since 2021, have a list of their own.
    for kind in ["commentAuthors", "authors"] {
        main.each_linked(kind, |_: &Part, list: Node| {
            let named = list.children().filter_map(|at| at.attr("id").zip(at.attr("name")));
            authors.extend(named.map(|(id, name)| (id.to_owned(), name.to_owned())));
            Ok(())
        })?;
    }
    Ok(authors)
}
