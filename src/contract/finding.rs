//! The findings of a check, and the parts that it could not verify.

use serde::Serialize;
use serde_json::Value;

use super::rules::{Level, Rule};

#[derive(Debug, Clone, Serialize)]
pub struct Finding {
    pub rule: Rule,
    pub level: Level,
    pub tool: String,
    /// The place in the tool: `input.options[].label`, or a route. Empty for the whole tool.
    pub path: String,
    pub declared: Value,
    pub found: Value,
    /// What breaks.
    pub message: String,
    #[serde(flatten)]
    pub location: Option<Location>,
    /// The reason given by the waiver that covers it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waived: Option<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Location {
    pub file: String,
    pub line: usize,
}

impl Finding {
    pub fn new(rule: Rule, tool: &str, message: impl Into<String>) -> Self {
        Self {
            rule,
            level: rule.level(),
            tool: tool.to_owned(),
            path: String::new(),
            declared: Value::Null,
            found: Value::Null,
            message: message.into(),
            location: None,
            waived: None,
        }
    }

    pub fn at(self, path: impl Into<String>) -> Self {
        Self { path: path.into(), ..self }
    }

    pub fn values(self, declared: impl Into<Value>, found: impl Into<Value>) -> Self {
        Self { declared: declared.into(), found: found.into(), ..self }
    }
}

/// Findings and failures travel together, so that a part that could not be checked hides nothing.
#[derive(Debug, Default, Serialize)]
pub struct Outcome {
    pub findings: Vec<Finding>,
    /// Why some part, or all, could not be verified.
    pub failures: Vec<String>,
    /// Limits of what was compared.
    pub notes: Vec<String>,
}

impl Outcome {
    pub fn absorb(&mut self, other: Self) {
        self.findings.extend(other.findings);
        self.failures.extend(other.failures);
        self.notes.extend(other.notes);
    }
}
