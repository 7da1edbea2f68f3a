//! Streams the cells of an OpenDocument spreadsheet, whose XML is too large to hold as a tree.

use std::collections::HashSet;
use std::io::BufRead;

use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use crate::Failure;
use crate::parsers::grid::{self, Grid};
use crate::parsers::notes::{Gap, Notes};
use crate::parsers::numbering::letters;
use crate::parsers::package::Package;
use crate::parsers::{Result, markdown};

pub(super) fn read(package: &Package, xml: &mut dyn BufRead) -> Result<String> {
    let mut reader = quick_xml::Reader::from_reader(xml);
    reader.config_mut().expand_empty_elements = true;
    let mut sheets = Sheets::new(Grid::new(package.limits.text), package.notes);
    let mut buffer = Vec::new();
    while !sheets.grid.is_full() {
        buffer.clear();
        match reader.read_event_into(&mut buffer).map_err(Failure::damaged)? {
            Event::Start(element) => sheets.start(&element),
            Event::End(element) if element.local_name().as_ref() == "spreadsheet" => break,
            Event::End(element) => sheets.end(element.local_name().as_ref()),
            Event::Text(text) => sheets.words(&text.xml10_content()),
            Event::CData(text) => sheets.words(&text.xml10_content()),
            Event::GeneralRef(name) => {
                let reference = format!("&{};", name.xml10_content());
                sheets.words(&unescape(&reference).map_err(Failure::damaged)?);
            }
            Event::Eof => return Err(Failure::damaged("its sheets end early")),
            _ => {}
        }
    }
    Ok(sheets.grid.finish())
}

struct Sheets<'a> {
    grid: Grid,
    notes: &'a Notes,
    /// The style that is being defined, and those that hide a sheet.
    style: String,
    hiding: HashSet<String>,
    row: u32,
    row_repeats: u32,
    column: u32,
    /// The cells of this row that hold something.
    filled: Vec<Cell>,
    cell: Cell,
    /// The comment or shape that is open, whose text is not the cell's.
    aside: Option<Aside>,
    open_paragraphs: usize,
}

#[derive(Default)]
struct Cell {
    column: u32,
    repeats: u32,
    /// A number, date or truth. It is preferred to the text, which is rounded and localised.
    value: Option<String>,
    formula: Option<String>,
    text: String,
}

struct Aside {
    element: String,
    author: String,
    text: String,
}

impl<'a> Sheets<'a> {
    fn new(grid: Grid, notes: &'a Notes) -> Self {
        Self {
            grid,
            notes,
            style: String::new(),
            hiding: HashSet::new(),
            row: 0,
            row_repeats: 1,
            column: 0,
            filled: Vec::new(),
            cell: Cell::default(),
            aside: None,
            open_paragraphs: 0,
        }
    }

    fn start(&mut self, element: &BytesStart) {
        let attr = |name| attribute(element, name);
        let repeats = |name| attr(name).and_then(|count| count.parse().ok()).unwrap_or(1);
        match element.local_name().as_ref() {
            "p" | "h" | "creator" => self.open_paragraphs += 1,
            "s" | "tab" => self.words(" "),
            "line-break" => self.words("\n"),
            "image" => {
                self.notes.count(Gap::Picture);
                self.grid.aside(&markdown::picture("", &attr("href").unwrap_or_default()));
            }
            "object" | "object-ole" => self.notes.count(Gap::Embedded),
            _ if self.aside.is_some() => {}
            "style" => self.style = attr("name").unwrap_or_default(),
            "table-properties" if attr("display").as_deref() == Some("false") => {
                self.hiding.insert(self.style.clone());
            }
            "table" => {
                let hidden = attr("style-name").is_some_and(|style| self.hiding.contains(&style));
                self.grid.sheet(&attr("name").unwrap_or_default(), hidden);
                self.row = 0;
            }
            "table-row" => (self.column, self.row_repeats) = (0, repeats("number-rows-repeated")),
            "table-cell" | "covered-table-cell" => self.cell = Cell::of(element, self.column),
            name if name == "annotation" || element.name().as_ref().starts_with("draw:") => {
                let (author, text) = Default::default();
                self.aside = Some(Aside { element: name.to_owned(), author, text });
            }
            _ => {}
        }
    }

    fn words(&mut self, words: &str) {
        if self.open_paragraphs > 0 {
            self.aside.as_mut().map_or(&mut self.cell.text, |at| &mut at.text).push_str(words);
        }
    }

    fn end(&mut self, name: &str) {
        if matches!(name, "p" | "h" | "creator") {
            self.words("\n");
            self.open_paragraphs = self.open_paragraphs.saturating_sub(1);
        }
        match (name, &mut self.aside) {
            ("creator", Some(aside)) => aside.author = std::mem::take(&mut aside.text),
            (_, Some(aside)) if aside.element == name => self.end_aside(),
            ("table-cell" | "covered-table-cell", None) => self.end_cell(),
            ("table-row", None) => self.end_row(),
            _ => {}
        }
    }

    fn end_aside(&mut self) {
        match self.aside.take() {
            Some(Aside { element, author, text }) if element == "annotation" => {
                let place = format!("{}{}", letters(self.column), u64::from(self.row) + 1);
                self.grid.aside(&markdown::comment(Some(&place), author.trim(), &text));
            }
            Some(shape) => self.grid.aside(&shape.text),
            None => {}
        }
    }

    fn end_cell(&mut self) {
        let mut cell = std::mem::take(&mut self.cell);
        self.column = self.column.saturating_add(cell.repeats);
        if let Some(value) = cell.value.take() {
            cell.text = value;
        } else if let Some(formula) = cell.formula.take().filter(|_| cell.text.is_empty()) {
            self.notes.count(Gap::Uncalculated);
            cell.text = formula.trim_start_matches("of:").to_owned();
        }
        if cell.repeats > 0 && !cell.text.trim().is_empty() {
            self.filled.push(cell);
        }
    }

    /// A million empty rows are one element, and must cost no more than that.
    fn end_row(&mut self) {
        let rows = self.row..self.row.saturating_add(self.row_repeats);
        self.row = rows.end;
        let filled = std::mem::take(&mut self.filled);
        for row in rows.take_while(|_| !filled.is_empty()) {
            for cell in &filled {
                for column in cell.column..=cell.column.saturating_add(cell.repeats - 1) {
                    if self.grid.is_full() {
                        return;
                    }
                    self.grid.cell((row, column), &cell.text);
                }
            }
        }
    }
}

impl Cell {
    fn of(element: &BytesStart, column: u32) -> Self {
        let mut cell = Self { column, repeats: 1, ..Self::default() };
        let mut is_error = false;
        for found in element.attributes().with_checks(false).flatten() {
            let text: &str = &found.value;
            match found.key.local_name().as_ref() {
                "number-columns-repeated" => cell.repeats = text.parse().unwrap_or(1),
                "value" => cell.value = number(text),
                "date-value" => cell.value = Some(text.replace("T00:00:00", "").replace('T', " ")),
                "time-value" => cell.value = seconds(text).map(grid::clock),
                "boolean-value" => cell.value = Some(text.to_uppercase()),
                "string-value" if !text.is_empty() => cell.value = unescaped(text),
                "formula" => cell.formula = unescaped(text),
                "value-type" => is_error |= text == "error",
                _ => {}
            }
        }
        // An error's name is in the text, and its value is a meaningless 0.
        cell.value.take_if(|_| is_error);
        cell
    }
}

fn attribute(element: &BytesStart, name: &str) -> Option<String> {
    let mut attributes = element.attributes();
    let found =
        attributes.with_checks(false).flatten().find(|at| at.key.local_name().as_ref() == name);
    unescaped(&found?.value)
}

fn unescaped(text: &str) -> Option<String> {
    unescape(text).ok().map(Into::into)
}

fn number(text: &str) -> Option<String> {
    let mut spelled = String::new();
    grid::number(&mut spelled, text.parse().ok()?);
    Some(spelled)
}

/// Reads a duration such as `PT36H30M00S`.
fn seconds(duration: &str) -> Option<f64> {
    let (hours, rest) = duration.strip_prefix("PT")?.split_once('H')?;
    let (minutes, seconds) = rest.strip_suffix('S')?.split_once('M')?;
    let [hours, minutes, seconds] = [hours, minutes, seconds].map(|part| part.parse::<f64>().ok());
    Some(hours? * 3600.0 + minutes? * 60.0 + seconds?)
}
