//! The result of a run, and its verdict.

pub mod escape;
mod group;
mod render;

use std::process::ExitCode;

use jiff::Timestamp;
use serde::Serialize;

use super::finding::Outcome;
use super::rules::Level;
use super::sources::Kind;

const FORMAT_VERSION: u64 = 1;

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Markdown,
    Github,
}

/// In rising order of precedence; the number is the exit status.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Holds = 0,
    Drift = 1,
    Unverified = 2,
}

impl From<Verdict> for ExitCode {
    fn from(verdict: Verdict) -> Self {
        Self::from(verdict as u8)
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    format_version: u64,
    pub verdict: Verdict,
    checked_at: String,
    fail_on: Level,
    declared: Declared,
    counts: Counts,
    targets: Vec<Section>,
}

#[derive(Serialize)]
struct Declared {
    source: String,
    tools: usize,
}

#[derive(Default, Serialize)]
struct Counts {
    error: usize,
    warning: usize,
    info: usize,
    waived: usize,
}

/// What became of one target.
#[derive(Serialize)]
pub struct Section {
    pub kind: Kind,
    pub target: String,
    pub version: Option<String>,
    /// Unverified until the report is made.
    verdict: Verdict,
    #[serde(flatten)]
    pub outcome: Outcome,
}

impl Section {
    pub fn new(kind: Kind, target: String) -> Self {
        let verdict = Verdict::Unverified;
        Self { kind, target, version: None, verdict, outcome: Outcome::default() }
    }

    fn conclude(&mut self, fail_on: Level) {
        let Outcome { findings, failures, .. } = &mut self.outcome;
        findings
            .sort_by_key(|finding| (finding.waived.is_some(), std::cmp::Reverse(finding.level)));
        self.verdict = if !failures.is_empty() {
            Verdict::Unverified
        } else if findings.iter().any(|it| it.waived.is_none() && it.level >= fail_on) {
            Verdict::Drift
        } else {
            Verdict::Holds
        };
    }
}

impl Report {
    pub fn new(source: String, tools: usize, mut targets: Vec<Section>, fail_on: Level) -> Self {
        targets.iter_mut().for_each(|section| section.conclude(fail_on));
        let mut counts = Counts::default();
        for finding in targets.iter().flat_map(|section| &section.outcome.findings) {
            *match finding.level {
                _ if finding.waived.is_some() => &mut counts.waived,
                Level::Error => &mut counts.error,
                Level::Warning => &mut counts.warning,
                Level::Info => &mut counts.info,
            } += 1;
        }
        Self {
            format_version: FORMAT_VERSION,
            verdict: targets.iter().map(|it| it.verdict).max().unwrap_or(Verdict::Unverified),
            checked_at: format!("{:.0}", Timestamp::now()),
            fail_on,
            declared: Declared { source, tools },
            counts,
            targets,
        }
    }
}
