//! Collects doctor's findings, and writes them as text or JSON.

use std::collections::HashSet;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::settings::Problem;
use crate::settings::text::hide_tokens;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    Ok,
    Warn,
    Fail,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Finding {
    subject: String,
    check: String,
    status: Status,
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    fix: Option<String>,
    /// The client may have kept a variable from the server.
    #[serde(default, rename = "concernsVariables", skip_serializing_if = "std::ops::Not::not")]
    concerns_variables: bool,
}

impl Finding {
    pub fn ok(check: &str, message: impl AsRef<str>) -> Self {
        let message = printable(message.as_ref());
        let (subject, check) = (String::new(), check.into());
        Self { subject, check, status: Status::Ok, message, fix: None, concerns_variables: false }
    }

    pub fn warn(check: &str, message: impl AsRef<str>, fix: impl AsRef<str>) -> Self {
        Self {
            status: Status::Warn,
            fix: Some(printable(fix.as_ref())),
            ..Self::ok(check, message)
        }
    }

    pub fn fail(check: &str, message: impl AsRef<str>, fix: impl AsRef<str>) -> Self {
        Self { status: Status::Fail, ..Self::warn(check, message, fix) }
    }

    /// The message with its fix, if something needs fixing.
    pub fn to_do(&self) -> Option<String> {
        self.fix.as_ref().map(|fix| format!("{} {fix}", self.message))
    }

    pub fn problem(check: &str, problem: Problem) -> Self {
        let Problem { what, fix, concerns_variables } = problem;
        Self { concerns_variables, ..Self::fail(check, what, fix) }
    }

    /// Adds how one client passes on variables, if that bears on the fix.
    pub(super) fn advised(mut self, on_variables: &str) -> Self {
        if std::mem::take(&mut self.concerns_variables) {
            self.fix = self.fix.map(|fix| format!("{fix} {on_variables}"));
        }
        self
    }
}

#[derive(Default, Deserialize)]
pub struct Report {
    pub(super) findings: Vec<Finding>,
}

impl Report {
    pub fn of(subject: &str, findings: Vec<Finding>) -> Self {
        let mut report = Self::default();
        report.add(subject, findings);
        report
    }

    pub(super) fn add(&mut self, subject: &str, findings: Vec<Finding>) {
        let about = |finding| Finding { subject: printable(subject), ..finding };
        self.findings.extend(findings.into_iter().map(about));
    }

    pub fn has_failure(&self) -> bool {
        self.count(Status::Fail) > 0
    }

    pub fn json(&self) -> Value {
        json!({ "ok": !self.has_failure(), "findings": self.findings })
    }

    fn count(&self, status: Status) -> usize {
        self.findings.iter().filter(|finding| finding.status == status).count()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut shown, mut last_agent) = (HashSet::new(), None);
        for section in self.findings.chunk_by(|a, b| a.subject == b.subject) {
            writeln!(f, "{}", section[0].subject)?;
            // Several clients mostly share one kernel, and the report should fit a screen.
            let (new, repeated): (Vec<_>, Vec<_>) = section.iter().partition(|finding| {
                let is_new = match finding.check.as_str() {
                    // With two agents above, "as above" must mean the nearest.
                    "agent" => last_agent.replace(&finding.message) != Some(&finding.message),
                    _ => shown.insert((&finding.check, &finding.message)),
                };
                is_new || finding.status == Status::Fail
            });
            for Finding { check, status, message, fix, .. } in new {
                let label = match status {
                    Status::Ok => "ok",
                    Status::Warn => "warn",
                    Status::Fail => "FAIL",
                };
                writeln!(f, "  {label:<4} {check:<12} {message}")?;
                if let Some(fix) = fix {
                    writeln!(f, "{:20}fix: {fix}", "")?;
                }
            }
            let repeated: Vec<_> = repeated.iter().map(|finding| finding.check.as_str()).collect();
            if !repeated.is_empty() {
                writeln!(f, "       as above:    {}", repeated.join(", "))?;
            }
        }
        writeln!(
            f,
            "\nFailures: {}. Warnings: {}.",
            self.count(Status::Fail),
            self.count(Status::Warn)
        )
    }
}

/// The first few of `names`, and how many more there are.
pub(super) fn some_of(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 8;
    let shown: Vec<_> = names.iter().take(SHOWN).map(AsRef::as_ref).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// Names come from files and from the kernel, so they may hold a token or a terminal's escapes.
pub fn printable(text: &str) -> String {
    hide_tokens(&text.replace(char::is_control, "\u{fffd}"))
}
