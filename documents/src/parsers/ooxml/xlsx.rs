//! Adds to an Excel file's cells what else is on its sheets: comments, text boxes and charts.

use std::collections::HashMap;

use super::drawing;
use super::part::Part;
use crate::parsers::grid::Grid;
use crate::parsers::notes::Gap;
use crate::parsers::xml::{Element, Node};
use crate::parsers::{Result, markdown, workbook};

pub(super) fn read(main: &Part, top: Node) -> Result<String> {
    let paths: HashMap<_, _> =
        top.all("sheet").filter_map(|at| at.attr("name").zip(main.target(at, "id"))).collect();
    workbook::read_xlsx(main.package, |name, grid| match paths.get(name) {
        Some(path) => asides(&Part::links_of(main.package, path)?, grid),
        None => Ok(()),
    })
}

fn asides(sheet: &Part, grid: &mut Grid) -> Result<()> {
    sheet.each_linked("comments", |_: &Part, list: Node| {
        let authors: Vec<_> = list.all("author").map(Element::words).collect();
        for comment in list.all("comment") {
            let author = comment.number("authorId").and_then(|at: usize| authors.get(at));
            // A thread of replies is also saved as a plain comment, with its id for an author.
            let author = author.filter(|name| !name.starts_with("tc=")).map_or("", String::as_str);
            let text: String = comment.all("t").map(Element::words).collect();
            grid.aside(&markdown::comment(comment.attr("ref"), author, &text));
        }
        Ok(())
    })?;
    let embedded = sheet.targets("oleObject").chain(sheet.targets("package"));
    embedded.for_each(|_| sheet.package.notes.count(Gap::Embedded));
    sheet.each_linked("drawing", |part: &Part, top: Node| {
        let mut text = String::new();
        drawing::write(&mut text, part, top)?;
        grid.aside(&text);
        Ok(())
    })
}
