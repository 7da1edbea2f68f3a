//! Reads and applies waivers: findings that somebody has accepted, with a reason.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use serde::de::IntoDeserializer;
use serde::de::value::Error as NameError;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::files;
use super::finding::Finding;
use super::report::Section;
use super::rules::Rule;
use super::sources::Kind;

const FORMAT_VERSION: u64 = 1;
/// As a `tool`. It must be written out, so that a forgotten key switches no rule off.
const EVERY_TOOL: &str = "*";

pub struct Waivers {
    file: String,
    entries: Vec<Waiver>,
}

struct Waiver {
    rule: Rule,
    kind: Option<Kind>,
    entry: Entry,
}

/// A misspelt key would widen the waiver, so it is refused.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    rule: Trimmed,
    reason: Trimmed,
    tool: Option<Trimmed>,
    path: Option<Trimmed>,
    file: Option<Trimmed>,
    target: Option<Trimmed>,
}

struct Trimmed(String);

impl<'de> Deserialize<'de> for Trimmed {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(|text| Self(text.trim().to_owned()))
    }
}

impl Waivers {
    pub fn read(path: &Path) -> Result<Self> {
        let file = path.display().to_string();
        let entries = parse(&files::read_json(path)?)
            .with_context(|| format!("{file} is not a usable waiver file"))?;
        Ok(Self { file, entries })
    }

    /// Marks the findings that are waived, and reports the waivers that are stale.
    pub fn apply(self, sections: &mut [Section]) -> Section {
        let mut own = Section::new(Kind::Waivers, self.file);
        for (index, waiver) in self.entries.iter().enumerate() {
            let (mut is_used, mut was_tried, mut is_in_doubt) = (false, false, false);
            let of_kind = |section: &&mut Section| waiver.kind.is_none_or(|it| it == section.kind);
            for section in sections.iter_mut().filter(of_kind) {
                was_tried = true;
                is_in_doubt |= !section.outcome.failures.is_empty();
                if !waiver.names(section) {
                    continue;
                }
                for finding in section.outcome.findings.iter_mut().filter(|it| waiver.covers(it)) {
                    finding.waived = Some(waiver.entry.reason.0.clone());
                    is_used = true;
                }
            }
            match (is_used, was_tried && !is_in_doubt) {
                (true, _) => {}
                (false, true) => own.outcome.findings.push(waiver.stale(index)),
                (false, false) => own.outcome.notes.push(format!(
                    "waivers[{index}] was not judged, because its target was not verified."
                )),
            }
        }
        own
    }
}

fn parse(document: &Value) -> Result<Vec<Waiver>> {
    files::check_format_version(&document["formatVersion"], FORMAT_VERSION)?;
    let entries = document["waivers"].as_array().context(r#"it has no "waivers" list"#)?;
    let numbered = |(index, entry)| Waiver::new(entry).with_context(|| format!("waivers[{index}]"));
    entries.iter().enumerate().map(numbered).collect()
}

impl Waiver {
    fn new(entry: &Value) -> Result<Self> {
        let entry = Entry::deserialize(entry)?;
        ensure!(!entry.reason.0.is_empty(), "its reason is empty");
        ensure!(
            entry.tool.is_some() || entry.path.is_some() || entry.file.is_some(),
            r#"it needs a tool, a path or a file; "tool": "{EVERY_TOOL}" waives the whole rule"#
        );
        let kind = |Trimmed(target): &Trimmed| -> Result<Kind, NameError> {
            Kind::deserialize(target.split(' ').next().unwrap_or_default().into_deserializer())
        };
        Ok(Self {
            rule: Rule::named(&entry.rule.0).map_err(|message| anyhow!(message))?,
            kind: entry.target.as_ref().map(kind).transpose().context("target")?,
            entry,
        })
    }

    /// A `target` is a kind, or a kind and the address that the report shows.
    fn names(&self, section: &Section) -> bool {
        let address = self.entry.target.as_ref().and_then(|target| target.0.split_once(' '));
        address.is_none_or(|(_, address)| address.trim() == section.target)
    }

    fn covers(&self, finding: &Finding) -> bool {
        let is = |wanted: &Option<Trimmed>, text| wanted.as_ref().is_none_or(|it| it.0 == text);
        let is_in = |Trimmed(file): &Trimmed| {
            finding.location.as_ref().is_some_and(|at| Path::new(&at.file).ends_with(file))
        };
        finding.rule == self.rule
            && (is(&self.entry.tool, EVERY_TOOL) || is(&self.entry.tool, finding.tool.as_str()))
            && is(&self.entry.path, finding.path.as_str())
            && self.entry.file.as_ref().is_none_or(is_in)
    }

    fn stale(&self, index: usize) -> Finding {
        let tool = self.entry.tool.as_ref().map_or("", |tool| &tool.0);
        let message = format!("No {} finding matches this waiver; delete it.", self.rule.id());
        Finding::new(Rule::WaiverStale, tool, message).at(format!("waivers[{index}]"))
    }
}
