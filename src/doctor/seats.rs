//! Checks the server that the Commonly CLI starts for each agent that it has attached.

use super::{Finding, Report, ask_who, entries, rehearsal};
use crate::clients::{Client, Config, Entry, Obstacle, Place, Scope, Seat};
use crate::settings::{Connection, ConnectionFlags, TOKEN_VARIABLES, agent_names};

/// Returns how many of them have a server for Commonly.
pub async fn examine(report: &mut Report, offline: bool) -> usize {
    let mut count = 0;
    for seat in agent_names().iter().filter_map(|name| Seat::read(name).ok()) {
        let Some(entry) = seat.entry() else { continue };
        let subject = format!("commonly-cli {} [{}]", seat.path().display(), entry.name);
        report.add(&subject, examine_seat(&seat, &entry, offline).await);
        count += 1;
    }
    count
}

async fn examine_seat(seat: &Seat, entry: &Entry, offline: bool) -> Vec<Finding> {
    let agent = shell_words::quote(&seat.agent);
    let setup = format!("Run commonly-mcp setup commonly-cli --agent {agent} --write.");
    let mut findings = Vec::new();
    if let Some(what) = other_identity(seat, entry) {
        findings.push(Finding::fail("identity", what, &setup));
    }
    if entry.is_official() || !entry.runs_a_commonly_server() {
        findings.push(Finding::ok("server", "It runs another server than this one."));
        return findings;
    }
    findings.extend(entries::command(entry, &setup));
    if seat.is_public() && !seat.is_declared_public() {
        let what = "It is a public seat, and the server is not told so.";
        findings.push(Finding::fail("seat", what, &setup));
    }
    if entry.server_args().iter().any(|arg| ["--inbox", "--channel"].contains(arg)) {
        let what = "The server would take this agent's events from the Commonly CLI.";
        findings.push(Finding::fail("seat", what, "Remove --inbox or --channel."));
    }
    findings.extend(obstacle(seat, offline).await);
    findings.extend(rehearsal::examine(&as_the_cli_runs_it(seat, entry), offline).await);
    findings
}

/// How the seat's turns would come to act as someone else.
fn other_identity(seat: &Seat, entry: &Entry) -> Option<String> {
    if let Some(other) = entry.flag_value("--agent") {
        return (other != seat.agent).then(|| format!("It acts as the agent {other:?}."));
    }
    let place = Place { path: Client::Codex.user_config().ok()?, scope: Scope::User };
    let users = Config::read(Client::Codex, &place).ok()?.entry(&entry.name);
    let lends_token = users.env().any(|(name, _)| TOKEN_VARIABLES.contains(&name));
    let lends_args = entry.args().is_empty() && !users.server_args().is_empty();
    (seat.runs_codex() && !seat.is_sandboxed() && (lends_token || lends_args))
        .then(|| format!("Codex gives it the connection in {place}, whoever that is."))
}

async fn obstacle(seat: &Seat, offline: bool) -> Option<Finding> {
    let flags = ConnectionFlags { agent: Some(seat.agent.clone()), ..Default::default() };
    let narrowed = match Connection::new(flags).read() {
        (Ok(url), Ok(credential)) if seat.is_confined() && !offline => {
            ask_who(&url.value, &credential.secret).await.ok().and_then(|who| who.is_narrowed)
        }
        _ => None,
    };
    let obstacle = seat.obstacle(narrowed)?;
    let finding = if obstacle == Obstacle::MaybeNarrowed { Finding::warn } else { Finding::fail };
    let fix = "If its turns are refused, go back to the official server with setup --undo.";
    Some(finding("seat", obstacle.to_string(), fix))
}

/// The CLI fills its placeholders from the agent's file, which is what `--agent` reads.
fn as_the_cli_runs_it(seat: &Seat, entry: &Entry) -> Entry {
    let agent = entry.flag_value("--agent").unwrap_or(&seat.agent);
    let args = [vec!["--agent", agent], entry.flags_beside(&[])].concat();
    let env = entry.env().filter(|(_, value)| !value.contains("${"));
    let env: serde_json::Value = env.collect();
    let fields = serde_json::json!({ "command": crate::NAME, "args": args, "env": env });
    Entry::new(entry.client, &entry.name, fields)
}
