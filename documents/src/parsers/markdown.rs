//! The one way that every format writes its headings, lists, tables and asides.
//!
//! A paragraph is one line and nothing is padded, since a model pays for every token.

/// Adds `text` as a line, unless it is blank.
pub(super) fn line(out: &mut String, text: &str) {
    labelled(out, "", text);
}

/// Adds `text` after `label`, unless it is blank.
pub(super) fn labelled(out: &mut String, label: &str, text: &str) {
    let text = text.trim();
    if !text.is_empty() {
        out.extend([label, text, "\n"]);
    }
}

pub(super) fn heading(out: &mut String, level: usize, text: &str) {
    labelled(out, &format!("{} ", "#".repeat(level.clamp(1, 6))), &one_line(text));
}

/// The heading of a slide or a sheet.
pub(super) fn section(out: &mut String, name: &str, hidden: bool) {
    heading(out, 1, &format!("{name}{}", if hidden { " (hidden)" } else { "" }));
}

/// `depth` counts from 0.
pub(super) fn item(out: &mut String, depth: usize, marker: &str, text: &str) {
    labelled(out, &format!("{}{marker} ", "  ".repeat(depth.min(9))), text);
}

/// Adds a row unless it is blank. Empty cells at its end are left off.
pub(super) fn row(out: &mut String, cells: &[String]) {
    if let Some(last) = cells.iter().rposition(|text| !text.trim().is_empty()) {
        out.push('|');
        cells[..=last].iter().for_each(|text| cell(out, text));
        out.push('\n');
    }
}

/// Adds a cell and its closing bar, keeping the row on one line.
pub(super) fn cell(out: &mut String, text: &str) {
    for character in text.trim().chars() {
        match character {
            '|' => out.push_str("\\|"),
            '\n' => out.push_str("<br>"),
            '\r' => {}
            other => out.push(other),
        }
    }
    out.push('|');
}

/// Keeps a table apart from one that follows it.
pub(super) fn end_table(out: &mut String) {
    if out.ends_with("|\n") {
        out.push('\n');
    }
}

pub(super) fn link(text: &str, address: &str) -> String {
    if text.trim().is_empty() || address.is_empty() || address.starts_with('#') || text == address {
        text.to_owned()
    } else {
        format!("[{text}]({address})")
    }
}

pub(super) fn picture(description: &str, path: &str) -> String {
    format!("![{}]({path})", one_line(description))
}

/// `about` names the place, such as a cell, when the comment does not stand there.
pub(super) fn comment(about: Option<&str>, author: &str, text: &str) -> String {
    let about = about.map(|place| format!(" on {place}")).unwrap_or_default();
    let by = if author.is_empty() { "" } else { " by " };
    format!("[comment{about}{by}{author}: {}]", one_line(text))
}

/// Text that a tracked change takes away.
pub(super) fn deleted(text: &str) -> String {
    if text.trim().is_empty() { String::new() } else { format!("[deleted: {}]", one_line(text)) }
}

/// Footnotes, numbered as they are met and written after the text.
#[derive(Default)]
pub(super) struct Footnotes(Vec<String>);

impl Footnotes {
    /// Keeps a footnote, and gives the mark that stands for it.
    pub fn add(&mut self, text: &str) -> String {
        self.0.push(one_line(text));
        format!("[^{}]", self.0.len())
    }

    pub fn write(&self, out: &mut String) {
        for (text, number) in self.0.iter().zip(1..) {
            labelled(out, &format!("[^{number}]: "), text);
        }
    }
}

/// The two kinds of formatting that change what a text means.
#[derive(Clone, Copy, Default)]
pub(super) struct Look {
    pub struck: bool,
    pub raised: bool,
}

impl Look {
    pub fn write(self, out: &mut String, text: &str) {
        let struck = self.struck && !text.trim().is_empty();
        if struck && out.ends_with("~~") {
            // Editors split one struck phrase into many runs.
            out.truncate(out.len() - 2);
        } else if struck {
            out.push_str("~~");
        }
        // Ten squared must not read as 102. "1st" needs no mark.
        if self.raised && text.starts_with(|first: char| first.is_ascii_digit() || first == '-') {
            out.push('^');
        }
        out.extend([text, if struck { "~~" } else { "" }]);
    }
}

pub(super) fn one_line(text: &str) -> String {
    text.split_ascii_whitespace().collect::<Vec<_>>().join(" ")
}
