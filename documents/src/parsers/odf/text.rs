//! Reads OpenDocument texts and presentations, which are made of the same elements.

use std::collections::{HashMap, HashSet};

use super::CONTENT;
use super::styles::{OUTLINE, Styles};
use crate::Failure;
use crate::parsers::Result;
use crate::parsers::markdown::{self, Footnotes, Look};
use crate::parsers::notes::Gap;
use crate::parsers::numbering::Counter;
use crate::parsers::package::Package;
use crate::parsers::xml::{self, Element, Node};

/// A table in a text has no more columns than this.
const MOST_REPEATS: usize = 1024;

pub(super) fn read(package: &Package) -> Result<String> {
    let content = package.text(CONTENT)?.unwrap_or_default();
    let content = xml::parse(&content)?;
    let shared = package.text("styles.xml")?;
    let shared = shared.as_deref().map(xml::parse).transpose()?;
    let shared = shared.as_ref().map(xml::Document::root_element);
    let body = content.root_element().child("body").ok_or(Failure::damaged("it has no body"))?;

    let mut walker = Walker {
        package,
        styles: Styles::of(shared.into_iter().chain([content.root_element()])),
        changes: body.all("changed-region").filter_map(|at| Some((at.attr("id")?, at))).collect(),
        counters: HashMap::new(),
        footnotes: Footnotes::default(),
        slides: 0,
    };
    let mut out = walker.text(body)?;
    let mut seen = HashSet::new();
    let pages = shared.into_iter().flat_map(|top| top.all("master-page"));
    for margin in pages.flat_map(|page| page.children()) {
        let label = match margin.name().split('-').next() {
            Some("header") => "Header: ",
            Some("footer") => "Footer: ",
            _ => continue,
        };
        let text = walker.text(margin)?;
        if seen.insert(text.clone()) {
            markdown::labelled(&mut out, label, &text);
        }
    }
    walker.footnotes.write(&mut out);
    Ok(out)
}

struct Walker<'a> {
    package: &'a Package<'a>,
    styles: Styles<'a>,
    /// Tracked changes that are not yet placed, by id.
    changes: HashMap<&'a str, Node<'a, 'a>>,
    /// By list style.
    counters: HashMap<String, Counter>,
    footnotes: Footnotes,
    slides: usize,
}

impl Walker<'_> {
    fn text(&mut self, node: Node) -> Result<String> {
        let mut out = String::new();
        node.children().try_for_each(|child| self.block(&mut out, child))?;
        Ok(out)
    }

    fn block(&mut self, out: &mut String, node: Node) -> Result<()> {
        match node.name() {
            "p" | "h" => self.paragraph(out, node, None)?,
            "list" => self.list(out, node, "", 0)?,
            "table" => {
                out.push_str(&self.text(node)?);
                markdown::end_table(out);
            }
            "table-row" => self.row(out, node)?,
            "page" => self.slide(out, node)?,
            "frame" => self.frame(out, node)?,
            "notes" => markdown::labelled(out, "Notes: ", &self.text(node)?),
            "annotation" => markdown::line(out, &self.comment(node)?),
            "footer-decl" => markdown::labelled(out, "Footer: ", &node.words()),
            "tracked-changes" | "forms" => {}
            _ => node.children().try_for_each(|child| self.block(out, child))?,
        }
        Ok(())
    }

    fn slide(&mut self, out: &mut String, slide: Node) -> Result<()> {
        self.slides += 1;
        markdown::section(out, &format!("Slide {}", self.slides), self.styles.is_hidden(slide));
        let mut shapes: Vec<_> = slide.children().collect();
        shapes.sort_by_key(|shape| shape.attr("class") != Some("title"));
        shapes.into_iter().try_for_each(|shape| self.block(out, shape))
    }

    /// A frame's first child is its content. A picture after that is only a preview of it.
    fn frame(&mut self, out: &mut String, frame: Node) -> Result<()> {
        let Some(content) = frame.first_element_child() else { return Ok(()) };
        let path = content.attr("href").unwrap_or_default();
        match (content.name(), frame.attr("class")) {
            (_, Some("page-number")) => {}
            (_, Some("title")) => markdown::heading(out, 2, &self.text(content)?),
            ("image", _) => {
                self.package.notes.count(Gap::Picture);
                let description = frame.child("desc").or(frame.child("title")).map(Element::words);
                markdown::line(out, &markdown::picture(&description.unwrap_or_default(), path));
                self.block(out, content)?;
            }
            ("object", _) => self.object(out, path)?,
            ("object-ole" | "plugin", _) => self.package.notes.count(Gap::Embedded),
            _ => self.block(out, content)?,
        }
        Ok(())
    }

    /// A chart is read as its titles and its table of values, and an equation as its source.
    fn object(&mut self, out: &mut String, path: &str) -> Result<()> {
        let path = format!("{}/{CONTENT}", path.trim_start_matches("./").trim_end_matches('/'));
        let text = self.package.text(&path)?;
        let document = text.as_deref().map(xml::parse).transpose()?;
        let top = document.as_ref().map(xml::Document::root_element);
        if let Some(chart) = top.and_then(|top| top.child("body")?.child("chart")) {
            markdown::line(out, "[chart]");
            // Its frames are not followed, since an object could name itself.
            let parts = chart.descendants().filter(|at| matches!(at.name(), "title" | "table"));
            for part in parts.filter(|part| part.find("object").is_none()) {
                self.block(out, part)?;
            }
        } else if let Some(equation) = top.filter(|top| top.name() == "math") {
            markdown::line(out, &equation.find("annotation").unwrap_or(equation).words());
        } else {
            self.package.notes.count(Gap::Embedded);
        }
        Ok(())
    }

    fn list(&mut self, out: &mut String, list: Node, inherited: &str, depth: usize) -> Result<()> {
        let style = list.attr("style-name").unwrap_or(inherited);
        let continues =
            list.attr("continue-numbering") == Some("true") || list.attr("continue-list").is_some();
        if depth == 0 && !continues {
            self.counters.remove(style);
        }
        for item in list.children().filter(Node::is_element) {
            for (place, child) in item.children().filter(Node::is_element).enumerate() {
                match child.name() {
                    "list" => {
                        if place == 0 && item.name() == "list-item" {
                            // An item that holds only a deeper list still takes a number.
                            self.number(style, depth, None);
                        }
                        self.list(out, child, style, depth + 1)?;
                    }
                    "p" | "h" if place == 0 && item.name() == "list-item" => {
                        let number = self.number(style, depth, item.number("start-value"));
                        self.paragraph(out, child, Some((depth, number)))?;
                    }
                    _ => self.block(out, child)?,
                }
            }
        }
        Ok(())
    }

    fn number(&mut self, style: &str, depth: usize, start: Option<u32>) -> Option<String> {
        self.styles.number(style, depth, start, self.counters.entry(style.to_owned()).or_default())
    }

    /// `item` is the depth and number of the list item that the paragraph begins.
    fn paragraph(
        &mut self,
        out: &mut String,
        node: Node,
        item: Option<(usize, Option<String>)>,
    ) -> Result<()> {
        let mut after = String::new();
        let text = self.inline(node, self.styles.look(node), &mut after)?;
        if node.name() == "h" {
            let level = node.number("outline-level").unwrap_or(1_usize).clamp(1, 10);
            let number = match item {
                Some((_, number)) => number,
                None if node.attr("is-list-header") == Some("true") => None,
                None => self.number(OUTLINE, level - 1, node.number("start-value")),
            };
            markdown::heading(out, level, &format!("{} {text}", number.unwrap_or_default()));
        } else if let Some((depth, number)) = item {
            markdown::item(out, depth, number.as_deref().unwrap_or("-"), &text);
        } else if self.styles.is_title(node) {
            markdown::heading(out, 1, &text);
        } else {
            markdown::line(out, &text);
        }
        out.push_str(&after);
        Ok(())
    }

    /// Frames and shapes go to `after`, so as not to split a sentence.
    fn inline(&mut self, node: Node, look: Look, after: &mut String) -> Result<String> {
        let mut text = String::new();
        for child in node.children() {
            let is_drawn = child.tag_name().namespace().is_some_and(|of| of.contains(":drawing:"));
            match child.name() {
                _ if child.is_text() => look.write(&mut text, &child.words().replace('\n', " ")),
                // An equation is part of its sentence.
                "frame"
                    if child.attr("anchor-type") == Some("as-char")
                        && child.child("object").is_some() =>
                {
                    let mut object = String::new();
                    self.frame(&mut object, child)?;
                    match object.trim_end() {
                        equation if !equation.contains('\n') => text.push_str(equation),
                        _ => after.push_str(&object),
                    }
                }
                _ if is_drawn => self.block(after, child)?,
                "s" => text.push(' '),
                "tab" => text.push('\t'),
                "line-break" => text.push('\n'),
                "a" => {
                    let words = self.inline(child, look, after)?;
                    text.push_str(&markdown::link(&words, child.attr("href").unwrap_or_default()));
                }
                "note" => {
                    let note = self.text(child)?;
                    text.push_str(&self.footnotes.add(&note));
                }
                "annotation" => text.push_str(&self.comment(child)?),
                "change" => {
                    if let Some(change) =
                        child.attr("change-id").and_then(|id| self.changes.remove(id))
                    {
                        text.push_str(&markdown::deleted(&self.text(change)?));
                    }
                }
                "ruby-text" => text.push_str(&format!("({})", child.words())),
                _ => {
                    let own = self.styles.look(child);
                    let look = Look { struck: look.struck || own.struck, ..own };
                    text.push_str(&self.inline(child, look, after)?);
                }
            }
        }
        Ok(text)
    }

    fn comment(&mut self, node: Node) -> Result<String> {
        let author = node.child("creator").map(Element::words).unwrap_or_default();
        Ok(markdown::comment(None, &author, &self.text(node)?))
    }

    fn row(&mut self, out: &mut String, row: Node) -> Result<()> {
        let mut cells = Vec::new();
        for cell in row.children().filter(Node::is_element) {
            let repeats = cell.number("number-columns-repeated").unwrap_or(1).min(MOST_REPEATS);
            cells.extend(std::iter::repeat_n(self.text(cell)?, repeats));
        }
        for _ in 0..row.number("number-rows-repeated").unwrap_or(1).min(MOST_REPEATS) {
            markdown::row(out, &cells);
        }
        Ok(())
    }
}
