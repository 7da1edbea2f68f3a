//! Finds out why an agent has no tools, or gets refused.

mod agent;
mod clients;
mod entries;
mod gateway;
mod network;
mod rehearsal;
mod report;
mod seats;
mod wake;

use std::path::Path;

pub use agent::{Who, ask_who};
use commonly_tools::Identity;
use commonly_tools::kernel::Token;
pub use report::{Finding, Report, printable};
pub use wake::advice as wake_advice;

use crate::settings::{ConnectionFlags, FilterFlags, Settings, WakeFlags, endpoint, is_token_set};

/// This shell's connection, and every client's.
pub async fn examine_machine(
    flags: ConnectionFlags,
    filters: FilterFlags,
    offline: bool,
) -> Report {
    let is_shell_set_up = flags.sandbox || flags.instance.is_some() || is_token_set(&flags);
    let mut report = Report::default();
    // First, since the token may be on a descriptor whose number an opened file could take.
    let shell = examine_connection(flags, filters, WakeFlags::default(), offline);
    if is_shell_set_up {
        report.add("this shell", shell.await);
        examine_entries(&mut report, offline).await;
    } else if examine_entries(&mut report, offline).await == 0 {
        report.add("this shell", shell.await);
    }
    report
}

/// Returns how many entries for Commonly there are.
async fn examine_entries(report: &mut Report, offline: bool) -> usize {
    let count = clients::examine(report, offline).await + seats::examine(report, offline).await;
    if count == 0 {
        let what = "No client's config has an entry for Commonly.";
        let fix =
            "Run commonly-mcp setup CLIENT --write, unless a launcher passes the entry itself.";
        report.add("clients", vec![Finding::warn("config", what, fix)]);
    }
    count
}

pub fn examine_gateway(path: &Path) -> Report {
    Report::of(&format!("gateway {}", path.display()), gateway::examine(path))
}

/// What a server started with these flags, in this environment, would meet.
pub async fn examine_connection(
    flags: ConnectionFlags,
    filters: FilterFlags,
    wake: WakeFlags,
    offline: bool,
) -> Vec<Finding> {
    let (settings, wake) = Settings::with_wake(flags, filters, wake);
    let mut findings =
        Vec::from_iter(settings.problem.map(|problem| Finding::problem("settings", problem)));
    if settings.options.sandbox {
        let what = "--sandbox is on, so nothing reaches a real kernel.";
        findings.push(Finding::warn(
            "sandbox",
            what,
            "Run commonly-mcp setup with --instance or --agent.",
        ));
        return findings;
    }
    let (url, credential) = settings.connection.read();
    findings.push(match &url {
        Ok(url) => Finding::ok("url", format!("{}, from {}.", url.value, url.origin)),
        Err(problem) => Finding::problem("url", problem.clone()),
    });
    findings.push(match &credential {
        Ok(credential) => Finding::ok("token", format!("From {}.", credential.origin)),
        Err(problem) => Finding::problem("token", problem.clone()),
    });
    let Some(url) = url.ok().filter(|_| !offline) else { return findings };

    let (kernel, timeout) = (endpoint(url.value.clone()), settings.options.timeout);
    findings.extend(network::route(&url.value));
    match network::reach(&kernel, timeout).await {
        Ok(reached) => findings.push(reached),
        Err(failure) => {
            findings.push(failure);
            return findings;
        }
    }
    if let Ok(credential) = credential {
        let identity = Identity::new(kernel.clone(), Token::fixed(credential.secret));
        let senders = wake.map(|wake| wake.senders);
        findings.extend(agent::identity(identity, settings.options, senders).await);
    }
    findings.push(agent::tools(&kernel, &settings.selection, timeout).await);
    findings
}
