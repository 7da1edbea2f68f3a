//! Follows the path from a mention to a turn: who may send it, and how the client gets it.

use std::path::Path;

use commonly_tools::kernel::wire::pods::Installations;

use super::Finding;
use super::entries::run_setup;
use crate::clients::{Client, Entry, Hooks, Place};
use crate::settings::{ANYONE, Senders};
use crate::wake::processes::{CLI_WARNING, is_run_by_cli};
use crate::wake::senders::Allowed;

const CHECK: &str = "wake";

/// The kernel's half of the path.
pub fn senders(senders: &Senders, agent: &Installations) -> Vec<Finding> {
    let owner = agent.owner_user_id.as_deref();
    let mut findings = vec![if Allowed::new(senders, owner).is_err() {
        let fix = "Run setup again with --wake --wake-from and your username.";
        Finding::fail(CHECK, "This kernel names no owner, so nobody can wake the agent.", fix)
    } else if senders.others.iter().any(|who| who == ANYONE) {
        let what = "Anyone who shares a pod with the agent can prompt this client.";
        Finding::warn(CHECK, what, "Name people in --wake-from.")
    } else {
        let owner = owner.filter(|_| senders.in_place_of_owner.is_empty()).map(|_| "its owner");
        let named = senders.in_place_of_owner.iter().chain(&senders.others).map(String::as_str);
        let all: Vec<_> = owner.into_iter().chain(named).collect();
        Finding::ok(CHECK, format!("It can be woken by {}.", all.join(", ")))
    }];
    if is_run_by_cli(agent) {
        let fix = "Stop one of them, or give this client an agent of its own.";
        findings.push(Finding::warn(CHECK, format!("{CLI_WARNING}."), fix));
    }
    findings
}

/// The client's half of the path. An entry without `--wake` has none.
pub fn delivery(entry: &Entry, place: &Place) -> Vec<Finding> {
    let Some(client) = entry.flag_value("--wake") else { return Vec::new() };
    let setup = run_setup(entry, place).replace(" --write", " --wake --write");
    if client != entry.client.to_string() || entry.server_name() != entry.name {
        let what = "--wake or --server-name does not match this entry, so nothing is delivered.";
        return vec![Finding::fail(CHECK, what, setup)];
    }
    match Hooks::read(entry.client, place, &entry.name) {
        Err(problem) => vec![Finding::problem(CHECK, problem)],
        Ok(Some(hooks)) => through_hooks(entry, &hooks, setup),
        Ok(None) => vec![Finding::ok(
            CHECK,
            "Codex needs no hook. A window started with --no-daemon cannot be woken.",
        )],
    }
}

/// What the user must still do.
pub fn advice(entry: &Entry, place: &Place) -> Vec<String> {
    delivery(entry, place).iter().filter_map(Finding::to_do).collect()
}

fn through_hooks(entry: &Entry, hooks: &Hooks, setup: String) -> Vec<Finding> {
    let (program, path) = (entry.command().unwrap_or_default(), hooks.document.path.display());
    let is_direct = Path::new(program).file_name().is_some_and(|name| name == crate::NAME);
    let mut findings = vec![if !is_direct {
        Finding::fail(CHECK, "The hooks cannot find a server that a launcher starts.", setup)
    } else if !hooks.are_complete(program) {
        Finding::fail(CHECK, format!("A hook in {path} is missing or out of date."), setup)
    } else if let Some(switch) = hooks.off_switch() {
        Finding::fail(CHECK, format!("{switch} in {path} turns the hooks off."), "Remove it.")
    } else if entry.client == Client::Gemini {
        Finding::ok(CHECK, "Mentions are handled when a turn ends; an idle window is not reached.")
    } else {
        Finding::ok(CHECK, format!("The hooks are in {path}."))
    }];
    let rule = format!("mcp__{}", entry.name);
    let rules = hooks.document.data["permissions"]["allow"].as_array().into_iter().flatten();
    let is_allowed = rules.filter_map(|it| it.as_str()).any(|it| it.starts_with(&rule));
    if entry.client == Client::Claude && !is_allowed {
        findings.push(Finding::warn(
            CHECK,
            "A woken turn may stop to ask you before it answers.",
            format!("To let it answer alone, add {rule:?} to permissions.allow in {path}."),
        ));
    }
    findings
}
