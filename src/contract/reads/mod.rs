//! `--reads`: runs the read-only tools on a live kernel, and judges the answers that they decode.
//!
//! The tools forgive an odd answer, so a result proves little. What counts is what the decoder saw.
//! No result or error text is ever shown, because either may quote a pod's content.

mod expected;
mod tally;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use commonly_tools::kernel::json::watch;
use commonly_tools::kernel::wire::pods::{Installation, Installations};
use commonly_tools::kernel::{Client, Endpoint, Failure, Patience, Time, Token, routes};
use commonly_tools::{Call, FilePolicy, Identity, Options, Selection};
use serde_json::{Value, json};

use self::tally::Tally;
use super::finding::Outcome;
use super::list::PREFIX;
use crate::settings::Settings;
use crate::settings::contract_secrets::{AGENT_TOKEN, agent_token};

/// More would only spend the agent's rate limit.
const MOST_PODS: usize = 10;
/// Only such a file is read, so that no document is downloaded and parsed.
const PLAIN_TEXT: [&str; 2] = ["text/plain", "text/markdown"];

pub fn token() -> Result<String> {
    agent_token().with_context(|| format!("--reads needs an agent's token in {AGENT_TOKEN}"))
}

/// Runs those of `wanted` that only read.
pub async fn check(
    kernel: Arc<Endpoint>,
    wanted: &BTreeSet<&str>,
    timeout: Duration,
) -> Result<Outcome> {
    let token = token()?;
    let token = || Token::fixed(token.as_str().into());
    let tools = (Selection::everything().read_only())
        .keeping(|entry| wanted.contains(entry.name) && !entry.routes.is_empty());
    let mut tour = Tour {
        client: Client::new(kernel.clone(), token()),
        identity: Identity::new(kernel, token()),
        options: Arc::new(options(timeout)),
        tools,
        ran: BTreeSet::new(),
        failures: BTreeSet::new(),
        notes: BTreeSet::new(),
        tally: Tally::default(),
    };
    if let Some(me) = tour.installations().await? {
        tour.visit(&me).await;
    }
    Ok(tour.finish())
}

/// The server's own options, without its access to local files.
fn options(timeout: Duration) -> Options {
    let usual = Settings::resolve(Default::default(), &Default::default()).options;
    Options { timeout, files: FilePolicy::Remote, ..Arc::unwrap_or_clone(usual) }
}

struct Tour {
    /// Lists the pods to read.
    client: Client,
    identity: Arc<Identity>,
    options: Arc<Options>,
    tools: Selection,
    ran: BTreeSet<&'static str>,
    failures: BTreeSet<String>,
    notes: BTreeSet<String>,
    tally: Tally,
}

impl Tour {
    /// `None` if the answer cannot be read, which is a finding.
    async fn installations(&mut self) -> Result<Option<Installations>> {
        let patience = self.patience();
        let (answer, seen) =
            watch(self.client.send(&routes::INSTALLATIONS, (), &(), &patience)).await;
        let is_explained = self.tally.add("commonly_whoami", seen);
        match answer.map_err(|error| error.failure) {
            Ok(me) => Ok(Some(me.known)),
            Err(_) if is_explained => Ok(None),
            Err(Failure::Refused(refusal)) => {
                bail!("it answered HTTP {} to the token in {AGENT_TOKEN}", refusal.status)
            }
            Err(other) => Err(other.into()),
        }
    }

    async fn visit(&mut self, me: &Installations) {
        for tool in ["whoami", "list_pods", "read_agent_memory", "list_artifacts"] {
            self.run(tool, json!({})).await;
        }
        let is_active = |pod: &&Installation| pod.status.as_ref().is_none_or(|it| it == "active");
        let mut pods: Vec<_> =
            me.installations.iter().map(|it| &it.known).filter(is_active).collect();
        pods.sort_by_key(|pod| pod.is_dm());
        if pods.len() > MOST_PODS {
            self.notes.insert(format!("Pods read in full: {MOST_PODS} of {}.", pods.len()));
        }
        for pod in pods.iter().take(MOST_PODS) {
            self.visit_pod(pod).await;
        }
        match pods.first() {
            Some(pod) => {
                self.run("search", json!({ "podId": pod.pod_id, "query": "the", "after": "1d" }))
                    .await;
                self.run("whats_new", json!({ "since": "1h" })).await;
            }
            None if me.installations.unreadable > 0 => {}
            None => {
                self.failures.insert("The agent is in no pod, so no pod was read.".into());
            }
        }
    }

    async fn visit_pod(&mut self, pod: &Installation) {
        let here = || json!({ "podId": pod.pod_id });
        // With `before`, the kernel does not count the page as read.
        let page = json!({ "podId": pod.pod_id, "limit": 50, "before": Time::FAR_FUTURE });
        self.run("get_messages", page).await;
        if !pod.is_dm() {
            self.run("get_tasks", here()).await;
            self.run("get_posts", here()).await;
        }
        let files = self.run("list_files", here()).await;
        let is_text = |file: &&Value| {
            file["contentType"].as_str().is_some_and(|kind| PLAIN_TEXT.contains(&kind))
        };
        if let Some(file) = files["files"].as_array().into_iter().flatten().find(is_text) {
            self.run("read_file", json!({ "podId": pod.pod_id, "fileName": file["fileName"] }))
                .await;
        }
        // `get_context` is never run: the kernel marks the pod as read, even a message that has
        // only just arrived.
    }

    /// The tool's result; null if it failed or is not wanted.
    async fn run(&mut self, tool: &str, arguments: Value) -> Value {
        let (Ok(entry), Value::Object(arguments)) = (self.tools.find(tool), arguments) else {
            return Value::Null;
        };
        let call = Call {
            identity: Ok(self.identity.clone()),
            options: self.options.clone(),
            cancel: Default::default(),
            progress: None,
        };
        let (reply, seen) = watch(self.tools.call(entry.name, call, arguments)).await;
        self.ran.insert(entry.name);
        let is_explained = self.tally.add(entry.name, seen);
        let shown: Value = serde_json::from_str(&reply.text).unwrap_or_default();
        if reply.is_error && !is_explained {
            let status = shown["status"].as_u64().map(|status| format!(" with status {status}"));
            self.failures.insert(format!(
                "{} failed{}; `commonly-mcp call` shows why.",
                entry.name,
                status.unwrap_or_default()
            ));
        }
        if reply.is_error { Value::Null } else { shown }
    }

    fn patience(&self) -> Patience {
        Patience::new(self.options.timeout, Default::default())
    }

    fn finish(self) -> Outcome {
        let mut outcome = self.tally.judge();
        let idle = self.tools.entries().map(|entry| entry.name).filter(|it| !self.ran.contains(it));
        let idle: Vec<_> = idle.map(|name| name.trim_start_matches(PREFIX)).collect();
        outcome.notes.push(match &idle[..] {
            [] => format!("Tools run: {}.", self.ran.len()),
            _ => format!("Tools run: {}. Not run: {}.", self.ran.len(), idle.join(", ")),
        });
        if self.tools.entries().next().is_none() {
            outcome.failures.push("Nothing to read: no declared tool is read-only.".into());
        }
        outcome.notes.extend(self.notes);
        outcome.failures.extend(self.failures);
        outcome
    }
}
