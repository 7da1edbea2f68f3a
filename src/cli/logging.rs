//! Logs go to stderr, and never hold a token or a message's text.

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::settings::environment;

#[derive(Debug, Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}

pub fn start(format: Format, default: LevelFilter) {
    let asked = environment::log_level();
    let level = *asked.as_ref().and_then(|level| level.as_ref().ok()).unwrap_or(&default);
    // Libraries log whole requests, so only our own lines are let through.
    let ours =
        Targets::new().with_target("commonly_mcp", level).with_target("commonly_tools", level);
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .with_target(false)
        .log_internal_errors(false);
    let lines = match format {
        Format::Text => lines.boxed(),
        Format::Json => lines.json().flatten_event(true).boxed(),
    };
    tracing_subscriber::registry().with(lines).with(ours).init();
    if let Some(Err(_)) = asked {
        tracing::warn!("COMMONLY_MCP_LOG must be off, error, warn, info, debug or trace");
    }
}
