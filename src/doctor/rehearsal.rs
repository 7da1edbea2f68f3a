//! Checks a client's entry by running doctor again with that entry's flags and variables.
//!
//! The settings are then resolved by the very code that the server uses. The entry's own command
//! is never run, and only the variables that the server reads are taken from it.

use std::process::Stdio;
use std::time::Duration;

use commonly_tools::kernel::TOKEN_PREFIX;
use tokio::process::Command;

use super::{Finding, Report};
use crate::clients::{Client, Entry, Unexpanded};
use crate::settings::environment::{PROXY_VARIABLES, variable_names};

/// A settings file that never ends, like a FIFO, would block the checks for ever.
const PATIENCE: Duration = Duration::from_secs(120);

pub async fn examine(entry: &Entry, offline: bool) -> Vec<Finding> {
    let rehearse = async {
        let output = tokio::time::timeout(PATIENCE, command(entry, offline)?.output()).await;
        let late = |_| {
            Finding::fail(
                "connection",
                "Its checks did not finish.",
                "See that the files it names are regular files.",
            )
        };
        let output = output.map_err(late)?.map_err(unchecked)?;
        let report: Report = serde_json::from_slice(&output.stdout).map_err(unchecked)?;
        Ok(report.findings)
    };
    rehearse.await.unwrap_or_else(|finding| vec![finding])
}

fn command(entry: &Entry, offline: bool) -> Result<Command, Finding> {
    let expand = |place: &str, text| {
        entry.client.expand(text).map_err(|why| unexpanded(entry.client, place, why))
    };
    let args = entry.server_args().into_iter().map(|arg| expand("`args`", arg));
    let args = args.collect::<Result<Vec<_>, _>>()?;
    let env = entry.env().filter(|(name, _)| is_ours(name) || *name == "SSL_CERT_FILE");
    let env =
        env.map(|(name, value)| Ok((name, expand(name, value)?))).collect::<Result<Vec<_>, _>>()?;
    entry.command().map(|command| expand("`command`", command)).transpose()?;
    if args.iter().any(|arg| arg.contains(TOKEN_PREFIX)) {
        let what = "`args` holds a token, which no flag takes and every process can see.";
        return Err(Finding::fail("arguments", what, "Remove it, and run commonly-mcp setup."));
    }
    if !entry.is_started_plainly() || entry.fields.get("envFile").is_some() {
        return Err(unchecked("its settings are not all in this entry"));
    }

    let mut doctor = Command::new(std::env::current_exe().map_err(unchecked)?);
    doctor
        .args(["doctor", "--json"])
        .args(offline.then_some("--offline"))
        .args(["--", crate::NAME])
        .args(args);
    for name in variable_names() {
        if is_ours(&name) && !entry.inherits(&name) {
            doctor.env_remove(name);
        }
    }
    if let Some(folder) = entry.fields["cwd"].as_str() {
        let folder = expand("`cwd`", folder)?;
        if !std::path::Path::new(&folder).is_dir() {
            return Err(Finding::fail(
                "command",
                "`cwd` is not a folder.",
                "Correct or remove it.",
            ));
        }
        doctor.current_dir(folder);
    }
    // No client passes a descriptor on.
    doctor.env_remove("COMMONLY_TOKEN_FD").envs(env).stdin(Stdio::null()).kill_on_drop(true);
    Ok(doctor)
}

fn is_ours(variable: &str) -> bool {
    variable.starts_with("COMMONLY_") || PROXY_VARIABLES.contains(&variable)
}

fn unexpanded(client: Client, place: &str, why: Unexpanded) -> Finding {
    match why {
        Unexpanded::Literal => Finding::fail(
            "placeholder",
            format!("{place} holds a ${{…}} that {client} passes on literally."),
            match client {
                Client::Codex => "Run commonly-mcp setup codex --instance URL --write.",
                Client::Claude | Client::Gemini => "Write it as ${NAME}.",
                Client::Cursor | Client::Vscode => "Write it as ${env:NAME}.",
                Client::ClaudeDesktop => "Run commonly-mcp setup claude-desktop --write.",
            },
        ),
        Unexpanded::Unset(name) => Finding::fail(
            "placeholder",
            format!("{place} needs the variable {name}, which is not set here."),
            format!("Set it where {client} starts, or run commonly-mcp setup."),
        ),
        Unexpanded::Private => unchecked(format!("only {client} can fill in {place}")),
    }
}

fn unchecked(why: impl std::fmt::Display) -> Finding {
    let fix = "Run doctor with the --agent, or the --instance and token, that it uses.";
    Finding::warn("connection", format!("Not checked: {why}."), fix)
}
