//! Reads a Word file: its body, with footnotes, comments, headers and footers.

use std::collections::{HashMap, HashSet};

use super::lists::Lists;
use super::part::Part;
use super::{drawing, math};
use crate::parsers::Result;
use crate::parsers::markdown::{self, Footnotes, Look};
use crate::parsers::xml::{Element, Node};

/// Word's own limit on a table's columns.
const WIDEST_SPAN: usize = 63;

pub(super) fn read(main: &Part, document: Node) -> Result<String> {
    let mut word =
        Word { lists: Lists::of(main)?, asides: HashMap::new(), footnotes: Footnotes::default() };
    let mut order = Vec::new();
    for kind in ["footnote", "endnote", "comment"] {
        main.each_linked(&format!("{kind}s"), |part: &Part, top: Node| {
            for aside in top.each(kind) {
                let key = (kind.to_owned(), aside.attr("id").unwrap_or_default().to_owned());
                let mut text = word.text(part, aside)?;
                if kind == "comment" {
                    text = markdown::comment(None, aside.attr("author").unwrap_or_default(), &text);
                }
                word.asides.insert(key.clone(), text);
                order.push(key);
            }
            Ok(())
        })?;
    }

    let mut out = word.text(main, document)?;
    // Replies, and notes whose mark is gone, have no place in the text.
    let unplaced: Vec<_> = order.iter().filter_map(|key| word.asides.remove(key)).collect();
    unplaced.iter().for_each(|text| markdown::line(&mut out, text));
    let mut seen = HashSet::new();
    for (kind, label) in [("header", "Header: "), ("footer", "Footer: ")] {
        main.each_linked(kind, |part: &Part, top: Node| {
            let text = word.text(part, top)?;
            if seen.insert(text.clone()) {
                markdown::labelled(&mut out, label, &text);
            }
            Ok(())
        })?;
    }
    word.footnotes.write(&mut out);
    Ok(out)
}

struct Word {
    lists: Lists,
    /// Notes and comments that are not yet placed, by kind and id.
    asides: HashMap<(String, String), String>,
    footnotes: Footnotes,
}

/// A paragraph as it is gathered.
#[derive(Default)]
struct Line {
    text: String,
    /// Text boxes and drawings, which follow the paragraph so as not to split a sentence.
    after: String,
}

impl Word {
    fn text(&mut self, part: &Part, node: Node) -> Result<String> {
        let mut out = String::new();
        self.blocks(&mut out, part, node)?;
        Ok(out)
    }

    fn blocks(&mut self, out: &mut String, part: &Part, node: Node) -> Result<()> {
        for child in drawing::children(node) {
            match child.name() {
                "p" => self.paragraph(out, part, child)?,
                "tr" => self.row(out, part, child)?,
                "altChunk" => drawing::write(out, part, child)?,
                _ => self.blocks(out, part, child)?,
            }
        }
        if node.name() == "tbl" {
            markdown::end_table(out);
        }
        Ok(())
    }

    fn paragraph(&mut self, out: &mut String, part: &Part, paragraph: Node) -> Result<()> {
        let standing = self.lists.standing(paragraph);
        let mut line = Line::default();
        self.inline(&mut line, part, paragraph)?;
        match (standing.heading, standing.item) {
            _ if line.text.trim().is_empty() => {}
            (Some(level), Some((_, number))) => {
                markdown::heading(out, level, &format!("{number} {}", line.text));
            }
            (Some(level), None) => markdown::heading(out, level, &line.text),
            (None, Some((depth, marker))) => markdown::item(out, depth, &marker, &line.text),
            (None, None) => markdown::line(out, &line.text),
        }
        out.push_str(&line.after);
        Ok(())
    }

    fn row(&mut self, out: &mut String, part: &Part, row: Node) -> Result<()> {
        let span = |node: Node, properties, name| {
            let columns: usize = node.child(properties)?.child(name)?.number("val")?;
            Some(columns.min(WIDEST_SPAN))
        };
        // Merged and skipped cells are kept as empty ones, so that the columns line up.
        let mut cells = vec![String::new(); span(row, "trPr", "gridBefore").unwrap_or(0)];
        for cell in cells_of(row) {
            let end = cells.len() + span(cell, "tcPr", "gridSpan").unwrap_or(1).max(1);
            cells.push(self.text(part, cell)?);
            cells.resize(end, String::new());
        }
        markdown::row(out, &cells);
        Ok(())
    }

    fn inline(&mut self, line: &mut Line, part: &Part, node: Node) -> Result<()> {
        for child in drawing::children(node) {
            match child.name() {
                "t" | "delText" => look(node).write(&mut line.text, child.text().unwrap_or("")),
                "tab" | "ptab" => line.text.push('\t'),
                "br" | "cr" => line.text.push('\n'),
                "noBreakHyphen" => line.text.push('-'),
                "sym" => line.text.extend(symbol(child)),
                "checkBox" => line.text.push(if is_ticked(child) { '☒' } else { '☐' }),
                "oMath" => math::write(&mut line.text, child),
                "hyperlink" => {
                    let address = part.target(child, "id").unwrap_or_default();
                    self.wrapped(line, part, child, |text| markdown::link(text, address))?;
                }
                "del" => self.wrapped(line, part, child, markdown::deleted)?,
                // A reading aid over Japanese text.
                "rt" => self.wrapped(line, part, child, |text| format!("({text})"))?,
                "footnoteReference" | "endnoteReference" | "commentReference" => {
                    line.text.push_str(&self.place_aside(child));
                }
                "txbxContent" => self.blocks(&mut line.after, part, child)?,
                "pic" | "imagedata" | "chart" | "relIds" | "OLEObject" | "contentPart" => {
                    drawing::write(&mut line.after, part, child)?;
                }
                // WordArt.
                "textpath" => markdown::line(&mut line.after, child.attr("string").unwrap_or("")),
                // Moved text is read where it went to.
                "pPr" | "rPr" | "sdtPr" | "moveFrom" => {}
                _ => self.inline(line, part, child)?,
            }
        }
        Ok(())
    }

    /// Reads `node`, and rewrites the text that it added.
    fn wrapped(
        &mut self,
        line: &mut Line,
        part: &Part,
        node: Node,
        wrap: impl Fn(&str) -> String,
    ) -> Result<()> {
        let before = std::mem::take(&mut line.text);
        self.inline(line, part, node)?;
        line.text = before + &wrap(&line.text);
        Ok(())
    }

    fn place_aside(&mut self, reference: Node) -> String {
        let kind = reference.name().trim_end_matches("Reference");
        let key = (kind.to_owned(), reference.attr("id").unwrap_or_default().to_owned());
        match self.asides.remove(&key) {
            Some(comment) if kind == "comment" => comment,
            Some(note) => self.footnotes.add(&note),
            None => String::new(),
        }
    }
}

/// A form field may be wrapped around a cell.
fn cells_of<'a, 'input>(node: Node<'a, 'input>) -> Vec<Node<'a, 'input>> {
    let cells = |child: Node<'a, 'input>| match child.name() {
        "tc" => vec![child],
        _ => cells_of(child),
    };
    node.children().flat_map(cells).collect()
}

fn look(run: Node) -> Look {
    run.child("rPr").map_or_else(Look::default, |set| Look {
        struck: set.child("strike").or(set.child("dstrike")).is_some_and(is_on),
        raised: set.value("vertAlign") == Some("superscript"),
    })
}

fn is_ticked(check_box: Node) -> bool {
    check_box.child("checked").or(check_box.child("default")).is_some_and(is_on)
}

fn is_on(switch: Node) -> bool {
    !matches!(switch.attr("val"), Some("0" | "false" | "off"))
}

fn symbol(node: Node) -> Option<char> {
    char::from_u32(u32::from_str_radix(node.attr("char")?, 16).ok()?)
}
