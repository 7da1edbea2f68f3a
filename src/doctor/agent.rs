//! Asks the kernel who the agent is, and which tools it can serve.

use std::sync::Arc;
use std::time::Duration;

use commonly_tools::kernel::wire::pods::Installations;
use commonly_tools::kernel::{Client, Endpoint, Failure, Patience, Spec, Token, routes};
use commonly_tools::{Call, Context, Entry, Identity, Options, Selection, Status};
use secrecy::SecretString;
use tokio_util::sync::CancellationToken;
use url::Url;

use super::report::{printable, some_of};
use super::{Finding, wake};
use crate::contract::probe::{Presence, probe};
use crate::settings::{Senders, advice, endpoint};
use crate::wake::processes::is_run_by_cli;

const PATIENCE: Duration = Duration::from_secs(15);

pub struct Who {
    pub name: String,
    /// The kernel's `outsiderGrantNarrowed`, which older kernels lack.
    pub is_narrowed: Option<bool>,
    pub has_owner: bool,
    pub is_run_by_cli: bool,
}

pub async fn ask_who(url: &Url, token: &SecretString) -> Result<Who, Failure> {
    let client = Client::new(endpoint(url.clone()), Token::fixed(token.clone()));
    let patience = Patience::new(PATIENCE, CancellationToken::new());
    let answer = client.send(&routes::INSTALLATIONS, (), &(), &patience).await;
    let agent = answer.map_err(|error| error.failure)?;
    Ok(Who {
        name: name(&agent),
        is_narrowed: agent.outsider_grant_narrowed,
        has_owner: agent.owner_user_id.is_some(),
        is_run_by_cli: is_run_by_cli(&agent),
    })
}

fn name(agent: &Installations) -> String {
    let instance = agent.instance_id.as_deref().unwrap_or("default");
    printable(&format!("{} ({}, instance {instance})", agent.label(), agent.agent_name))
}

/// `senders` are those who may wake the agent, if waking is on.
pub async fn identity(
    identity: Arc<Identity>,
    options: Arc<Options>,
    senders: Option<Senders>,
) -> Vec<Finding> {
    let call =
        Call { identity: Ok(identity), options, cancel: CancellationToken::new(), progress: None };
    match Context::new(call).installations().await {
        Ok(agent) => {
            let mut findings =
                vec![Finding::ok("agent", format!("{}.", name(&agent))), pods(&agent)];
            findings.extend(senders.iter().flat_map(|senders| wake::senders(senders, &agent)));
            findings
        }
        Err(error) if error.status == Status::Kernel(401) => vec![Finding::fail(
            "agent",
            "The kernel does not know this token: it is wrong, revoked, or from another instance.",
            "Issue a new runtime token for the agent, and run commonly-mcp setup with --instance.",
        )],
        Err(error) => {
            let error = error.advised_by(advice);
            vec![Finding::fail("agent", error.message, error.next)]
        }
    }
}

fn pods(agent: &Installations) -> Finding {
    let (dms, pods): (Vec<_>, Vec<_>) = agent.installations.iter().partition(|pod| pod.is_dm());
    let names: Vec<_> =
        pods.iter().map(|pod| pod.pod_name.as_deref().unwrap_or(&pod.pod_id)).collect();
    let fix = "Ask a member to add the agent to a pod.";
    match (names.len(), dms.len()) {
        (0, 0) => Finding::fail("pods", "It is installed in no pod, so every pod refuses it.", fix),
        (0, _) => Finding::warn("pods", "It is only in DMs, so every other pod refuses it.", fix),
        (_, 0) => Finding::ok("pods", format!("{}.", some_of(&names))),
        (_, dms) => Finding::ok("pods", format!("{}; DMs: {dms}.", some_of(&names))),
    }
}

pub async fn tools(kernel: &Endpoint, offered: &Selection, timeout: Duration) -> Finding {
    let total = offered.entries().count();
    if total == 0 {
        let fix = "Loosen --toolsets, --tools, --read-only or COMMONLY_MCP_WITHHELD_TOOLS.";
        return Finding::fail("tools", "The filters leave no tool.", fix);
    }
    let mut routes: Vec<&Spec> = offered.entries().flat_map(|tool| tool.routes).copied().collect();
    routes.sort_by_key(|route| (route.path, route.method.as_str()));
    routes.dedup();
    let unchecked = |why: String| {
        let fix = "Run doctor again, against the kernel itself if a proxy rewrites its answers.";
        Finding::warn("tools", format!("Not checked. {why}"), fix)
    };
    let mut lacking = Vec::new();
    match probe(kernel, &routes, timeout).await {
        Err(failure) => return unchecked(failure.to_string()),
        Ok(presences) => {
            for (route, presence) in routes.into_iter().zip(presences) {
                match presence {
                    Presence::ForAgents => {}
                    Presence::Missing | Presence::ForUsersOnly => lacking.push(route),
                    Presence::Unknown(answer) => {
                        return unchecked(format!("{route} got {answer}."));
                    }
                }
            }
        }
    }
    let is_unsupported = |tool: &&Entry| tool.routes.iter().any(|route| lacking.contains(route));
    let unsupported: Vec<_> = offered
        .entries()
        .filter(is_unsupported)
        .map(|tool| tool.name.trim_start_matches("commonly_"))
        .collect();
    let supported =
        format!("This kernel supports {} of the {total} offered", total - unsupported.len());
    if unsupported.is_empty() {
        return Finding::ok("tools", format!("{supported}."));
    }
    Finding::warn(
        "tools",
        format!("{supported}; not {}.", unsupported.join(", ")),
        "They need a newer Commonly. Each says so when called, and names what works instead.",
    )
}
