//! Writes the report in each output format.

use serde_json::{Value, json};

use super::group::{self, Group};
use super::{Format, Report, Section, Verdict, escape};
use crate::contract::finding::Finding;
use crate::contract::rules::Level;

/// Longer values are shown whole only in JSON.
const VALUE_LIMIT: usize = 200;

/// A section as people read it.
struct Part<'a> {
    section: &'a Section,
    rows: Vec<Row<'a>>,
    /// The line that stands for the info findings.
    folded: Option<String>,
}

struct Row<'a> {
    finding: &'a Finding,
    subject: String,
}

impl Report {
    pub fn render(&self, format: Format, is_verbose: bool) -> String {
        let lines = match format {
            Format::Text => self.text(&self.parts(is_verbose)),
            Format::Json => vec![format!("{:#}", json!(self))],
            Format::Markdown => self.markdown(&self.parts(is_verbose)),
            Format::Github => self.github(&self.parts(is_verbose)),
        };
        lines.join("\n") + "\n"
    }

    /// The targets in trouble come first.
    fn parts(&self, is_verbose: bool) -> Vec<Part<'_>> {
        let mut parts = Vec::new();
        for section in &self.targets {
            let mut groups = group::gather(&section.outcome.findings);
            let may_fold = !is_verbose && self.fail_on > Level::Info;
            let folded = may_fold.then(|| group::fold_info(&mut groups)).flatten();
            let rows =
                groups.iter().map(|it| Row { finding: it.first, subject: it.subject(is_verbose) });
            parts.push(Part { section, rows: rows.collect(), folded });
        }
        parts.sort_by_key(|part| std::cmp::Reverse(part.section.verdict));
        parts
    }

    fn text(&self, parts: &[Part]) -> Vec<String> {
        let mut lines = vec![self.introduction()];
        for Part { section, rows, folded } in parts {
            lines.extend([String::new(), section.heading()]);
            lines.extend(section.outcome.failures.iter().map(|why| format!("  failed   {why}")));
            for Row { finding, subject } in rows {
                let (level, rule) = (finding.standing(), finding.rule.id());
                lines.push(format!("  {level:<8} {rule}: {subject}"));
                lines.push(format!("           {}", finding.account()));
            }
            lines.extend(folded.iter().map(|line| format!("  info     {line}")));
            lines.extend(section.outcome.notes.iter().map(|note| format!("  note     {note}")));
        }
        lines.extend([String::new(), self.conclusion()]);
        lines.iter().map(|line| escape::terminal(line)).collect()
    }

    fn markdown(&self, parts: &[Part]) -> Vec<String> {
        let mut lines = vec![
            "## Tool contract\n".to_owned(),
            format!("**{}**\n", self.conclusion()),
            escape::markdown(&self.introduction()),
        ];
        for Part { section, rows, folded } in parts {
            let outcome = &section.outcome;
            lines.push(format!("\n### {}", escape::markdown(&section.heading())));
            let paragraph = |label, text: &str| format!("\n{label} {}", escape::markdown(text));
            lines.extend(outcome.failures.iter().map(|why| paragraph("**Failed:**", why)));
            if !rows.is_empty() {
                lines.push("\n| Level | Rule | Where | What |\n|---|---|---|---|".to_owned());
            }
            for Row { finding, subject } in rows {
                let (level, rule) = (finding.standing(), finding.rule.id());
                let [subject, account] =
                    [subject, &finding.account()].map(|it| escape::markdown(it));
                lines.push(format!("| {level} | `{rule}` | {subject} | {account} |"));
            }
            lines.extend(folded.iter().map(|line| paragraph("Info:", line)));
            lines.extend(outcome.notes.iter().map(|note| paragraph("Note:", note)));
        }
        lines
    }

    /// Annotations for what needs attention; the rest goes to the log, since GitHub shows few.
    fn github(&self, parts: &[Part]) -> Vec<String> {
        let mut lines = vec![escape::terminal(&self.introduction())];
        for Part { section, rows, folded } in parts {
            let (name, outcome) = (section.name(), &section.outcome);
            lines.push(escape::terminal(&section.heading()));
            for why in &outcome.failures {
                let text = escape::github(&format!("{name}: {why}"));
                lines.push(format!("::error title=could not verify::{text}"));
            }
            lines.extend(rows.iter().map(|row| self.annotation(&name, row)));
            lines.extend(folded.iter().map(|line| format!("info: {line}")));
            lines.extend(outcome.notes.iter().map(|it| escape::terminal(&format!("note: {it}"))));
        }
        lines.push(self.conclusion());
        lines
    }

    fn annotation(&self, target: &str, Row { finding, subject }: &Row) -> String {
        let (rule, text) =
            (finding.rule.id(), format!("{target}: {subject}: {}", finding.account()));
        let command = match (finding.level, &finding.waived) {
            (level, None) if level >= self.fail_on => "error",
            (Level::Warning, None) => "warning",
            _ => return escape::terminal(&format!("{} {rule}: {text}", finding.standing())),
        };
        let place = finding.location.as_ref().map_or_else(String::new, |at| {
            format!("file={},line={},", escape::github_property(&at.file), at.line)
        });
        format!("::{command} {place}title={rule}::{}", escape::github(&text))
    }

    fn introduction(&self) -> String {
        let (declared, time) = (&self.declared, &self.checked_at);
        format!("Declared: {} (tools: {}). Checked at {time}.", declared.source, declared.tools)
    }

    fn conclusion(&self) -> String {
        let sections = self.targets.iter();
        let groups: Vec<_> = sections.flat_map(|it| group::gather(&it.outcome.findings)).collect();
        let [error, warning, info, waived] =
            ["error", "warning", "info", "waived"].map(|standing| {
                let matching = || groups.iter().filter(|group| group.first.standing() == standing);
                match (matching().count(), matching().flat_map(Group::all).count()) {
                    (count, places) if places > count => format!("{count} (in {places} places)"),
                    (count, _) => count.to_string(),
                }
            });
        let verdict = self.verdict.words();
        format!(
            "Result: {verdict}. Errors: {error}, warnings: {warning}, info: {info}, \
             waived: {waived}."
        )
    }
}

impl Verdict {
    fn words(self) -> &'static str {
        match self {
            Self::Holds => "holds",
            Self::Drift => "drift",
            Self::Unverified => "could not verify",
        }
    }
}

impl Section {
    fn name(&self) -> String {
        format!("{} {}", self.kind, self.target)
    }

    fn heading(&self) -> String {
        let version = self.version.as_ref().map(|version| format!(" ({})", shorten(version)));
        format!("{}{}: {}", self.name(), version.unwrap_or_default(), self.verdict.words())
    }
}

impl Finding {
    fn standing(&self) -> String {
        if self.waived.is_some() { "waived".to_owned() } else { self.level.to_string() }
    }

    fn account(&self) -> String {
        let mut account = self.message.clone();
        if !(self.declared.is_null() && self.found.is_null()) {
            let [declared, found] = contrast(&self.declared, &self.found);
            account += &format!(" Declared {declared}, found {found}.");
        }
        account + &self.waived.as_ref().map_or_else(String::new, |why| format!(" Waived: {why}"))
    }
}

/// Two long values are cut near their first difference, or both would look the same.
fn contrast(declared: &Value, found: &Value) -> [String; 2] {
    let show =
        |value: &Value| if value.is_null() { "nothing".to_owned() } else { value.to_string() };
    let (declared, found) = (show(declared), show(found));
    let shared = declared.bytes().zip(found.bytes()).take_while(|(a, b)| a == b).count();
    let start = declared.floor_char_boundary(shared.saturating_sub(VALUE_LIMIT / 4));
    let is_long = declared.len().max(found.len()) > VALUE_LIMIT;
    [declared, found].map(|text| match is_long && start > 0 {
        true => format!("…{}", shorten(&text[start..])),
        false => shorten(&text),
    })
}

fn shorten(text: &str) -> String {
    let (kept, dropped) = text.split_at(text.floor_char_boundary(VALUE_LIMIT));
    format!("{kept}{}", if dropped.is_empty() { "" } else { "…" })
}
