//! A setting that is missing or wrong, together with its fix.

use commonly_tools::{Setting, Status, ToolError};

use super::text::{hide_tokens, is_placeholder};

pub const CODEX_VARIABLES: &str = "Codex passes on only the variables in the `env` \
    table or `env_vars` list of [mcp_servers.commonly], and does not expand ${…}.";

/// It never quotes a secret.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{what} {}", self.fix_for_any_client())]
pub struct Problem {
    pub what: String,
    pub fix: String,
    /// The client may have kept a variable from the server.
    pub concerns_variables: bool,
}

impl Problem {
    pub fn new(what: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { what: hide_tokens(&what.into()), fix: fix.into(), concerns_variables: false }
    }

    pub(super) fn about_variables(self) -> Self {
        Self { concerns_variables: true, ..self }
    }

    /// A server does not know which client started it, and Codex is the one that surprises.
    fn fix_for_any_client(&self) -> String {
        match self.concerns_variables {
            true => format!("{} {CODEX_VARIABLES}", self.fix),
            false => self.fix.clone(),
        }
    }
}

impl From<Problem> for ToolError {
    fn from(problem: Problem) -> Self {
        let next = format!("Tell your operator: {}", problem.fix_for_any_client());
        Status::Unavailable.because(problem.what, next)
    }
}

/// How each setting that a tool may blame is changed here.
pub fn advice(setting: Setting) -> &'static str {
    match setting {
        Setting::KernelUrl => "Check COMMONLY_API_URL.",
        Setting::Certificates => "For a private CA, point SSL_CERT_FILE at its PEM file.",
        Setting::Timeout => "COMMONLY_MCP_TIMEOUT_SECONDS sets the limit.",
        Setting::AttachRoots => "COMMONLY_ATTACH_ROOTS allows more folders.",
        Setting::UiCards => "Have COMMONLY_MCP_UI_CARDS fixed.",
    }
}

pub(super) fn refuse_placeholder(value: &str, origin: &str) -> Result<(), Problem> {
    if is_placeholder(value) {
        let what = format!("{origin} is a literal ${{…}} placeholder that nothing expanded.");
        return Err(Problem::new(what, "Give the value itself.").about_variables());
    }
    Ok(())
}
