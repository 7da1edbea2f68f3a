//! `record`: asks one target what it offers, and writes that down as a baseline.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::args::Servers;
use super::files;
use super::report::escape;
use super::sources::Asking;
use crate::settings::contract_secrets::Secrets;

/// Gives the lines to print.
pub async fn record(file: &Path, servers: &Servers) -> Result<String> {
    let mut secrets = Secrets::of_environment();
    let [target] = &servers.targets(&mut secrets)?[..] else {
        bail!("record needs exactly one --mcp-command, --mcp-url, --mcp-config or --gateway");
    };
    files::refuse_overwriting(file, servers.config())?;
    let asking = Asking { timeout: servers.timeout(), secrets: &secrets, wants_extras: true };
    let name = format!("{} {}", target.kind(), target.label(&secrets));
    let found = (target.list(asking).await)
        .map_err(|error| anyhow!(escape::terminal(&secrets.hide(&format!("{error:#}")))))
        .with_context(|| format!("nothing was recorded from {}", escape::terminal(&name)))?;
    ensure!(!found.is_empty(), "nothing was recorded: the target offers nothing to compare");
    found.save(file)?;
    let (file, contents) = (file.display(), found.contents());
    let lines = [
        format!("Recorded {} in {file} ({contents}).", found.version.unwrap_or(name)),
        "To check, run the same command with --manifest in place of record.".to_owned(),
    ];
    Ok(lines.map(|line| escape::terminal(&line) + "\n").concat())
}
