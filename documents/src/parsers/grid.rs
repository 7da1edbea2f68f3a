//! Writes a spreadsheet's cells as rows, one cell at a time, so that no sheet is held whole.

use std::fmt::Write;

use super::markdown;
use super::numbering::letters;

/// After more empty cells than this, naming the column is shorter and clearer.
const WIDEST_GAP: u32 = 16;

/// A row and a column, both from 0.
pub(super) type Place = (u32, u32);

pub(super) struct Grid {
    out: String,
    most: usize,
    /// The last cell of the row that is still open.
    last: Option<Place>,
    /// What goes under the current sheet's rows.
    asides: String,
}

impl Grid {
    pub fn new(most: usize) -> Self {
        Self { out: String::new(), most, last: None, asides: String::new() }
    }

    /// Whether the text is past its limit, so that reading on is wasted.
    pub fn is_full(&self) -> bool {
        self.out.len() + self.asides.len() > self.most
    }

    pub fn sheet(&mut self, name: &str, hidden: bool) {
        self.end_sheet();
        markdown::section(&mut self.out, &format!("Sheet: {name}"), hidden);
    }

    pub fn cell(&mut self, (row, column): Place, text: &str) {
        if text.trim().is_empty() {
            return;
        }
        let next_column = match self.last {
            Some((last_row, last_column)) if last_row == row => last_column.saturating_add(1),
            _ => self.open_row(row),
        };
        match column.checked_sub(next_column) {
            Some(gap @ 0..=WIDEST_GAP) => (0..gap).for_each(|_| self.out.push('|')),
            _ => self.out.extend(["(column ", &letters(column), ") "]),
        }
        markdown::cell(&mut self.out, text);
        self.last = Some((row, column));
    }

    /// Keeps a comment or a drawing's text until the sheet's rows have ended.
    pub fn aside(&mut self, text: &str) {
        markdown::line(&mut self.asides, text);
    }

    pub fn finish(mut self) -> String {
        self.end_sheet();
        self.out
    }

    /// Gives the first column. A row's number is told only where it cannot be counted.
    fn open_row(&mut self, row: u32) -> u32 {
        let expected = self.last.map_or(0, |(last_row, _)| last_row.saturating_add(1));
        self.close_row();
        if row != expected {
            self.out.push_str(&format!("(row {})\n", u64::from(row) + 1));
        }
        self.out.push('|');
        0
    }

    fn close_row(&mut self) {
        if self.last.take().is_some() {
            self.out.push('\n');
        }
    }

    fn end_sheet(&mut self) {
        self.close_row();
        self.out.push_str(&std::mem::take(&mut self.asides));
    }
}

/// Writes 15 digits at most, as spreadsheets do, so that 0.1 + 0.2 is 0.3.
pub(super) fn number(out: &mut String, value: f64) {
    let start = out.len();
    // Writing to a string cannot fail.
    let _ = write!(out, "{value}");
    if out.len() - start > 16 {
        out.truncate(start);
        let rounded: f64 = format!("{value:.14e}").parse().unwrap_or(value);
        let is_plain = (1e-9..1e21).contains(&rounded.abs());
        let _ = if is_plain { write!(out, "{rounded}") } else { write!(out, "{rounded:e}") };
    }
}

/// A time of day or a duration, as `36:30:00`.
pub(super) fn clock(seconds: f64) -> String {
    let sign = if seconds < 0.0 { "-" } else { "" };
    let whole = seconds.abs().round() as u64;
    format!("{sign}{:02}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60)
}
