//! The kernel under test, with a new pod and new agents for each test.
//!
//! Everything is provisioned through the kernel's REST API, so the same code runs on the mock and
//! on a real kernel. New agents have their own memory, inbox and rate limit.

use std::path::Path;

use commonly_mcp::sandbox;
use serde_json::json;

use super::direct::{Direct, text};
use super::unique;
use crate::support::mcp::{Mcp, server};

pub struct Target {
    pub url: String,
    /// The person who owns the pod and every agent.
    pub owner: Direct,
    /// Another person in the pod.
    pub stranger: Direct,
    /// Holds both people and both agents.
    pub pod: String,
    pub pod_name: String,
    /// The tokens of the agents `ada-…` and `bruno-…`.
    pub tokens: [String; 2],
    /// Their handles.
    pub handles: [String; 2],
}

/// The stranger's username. On a real kernel they must already share a pod with the owner.
pub const STRANGER: &str = "priya";
/// The owner's username.
pub const OWNER: &str = "morgan";

impl Target {
    pub async fn get() -> Self {
        let read_variable = |name| std::env::var(format!("COMMONLY_LIVE_{name}"));
        let (url, login_tokens) = match read_variable("URL") {
            Ok(url) => {
                let names = ["OWNER_TOKEN", "STRANGER_TOKEN"];
                (url, names.map(|name| read_variable(name).expect(name)))
            }
            Err(_) => {
                (sandbox::start().await.unwrap().into(), [OWNER, STRANGER].map(sandbox::token))
            }
        };
        let [owner, stranger] = login_tokens.map(|token| Direct::new(&url, &token));
        let mut target = Self {
            url,
            owner,
            stranger,
            pod: String::new(),
            pod_name: unique("Team"),
            tokens: Default::default(),
            handles: ["ada", "bruno"].map(make_agent_name),
        };
        target.pod = target.create_pod(&target.pod_name).await;
        for index in 0..2 {
            let name = &target.handles[index];
            target.tokens[index] = target.install_agent(name, "default", name).await;
        }
        target
    }

    /// Creates a team pod with both people in it, and returns its id.
    pub async fn create_pod(&self, name: &str) -> String {
        let pod = self.owner.post("/api/pods", json!({ "name": name, "type": "team" })).await;
        let pod = text(&pod["_id"]);
        self.owner.post(&format!("/api/pods/{pod}/members"), json!({ "username": STRANGER })).await;
        pod
    }

    /// Installs an agent into `pod`, which may be its second one.
    pub async fn install_into(&self, pod: &str, name: &str, instance: &str, label: &str) {
        let installation = json!({
            "agentName": name, "instanceId": instance, "displayName": label, "podId": pod,
            "version": "1.0.0",
            "config": { "runtime": { "runtimeType": "webhook", "host": "byo" } },
            "scopes": ["context:read", "messages:write", "memory:read", "memory:write"],
        });
        self.owner.post("/api/registry/install", installation).await;
    }

    /// Installs a new agent into the target's pod, empties its inbox and returns its token.
    pub async fn install_agent(&self, name: &str, instance: &str, label: &str) -> String {
        self.install_into(&self.pod, name, instance, label).await;
        let path = format!("/api/registry/pods/{}/agents/{name}/runtime-tokens", self.pod);
        let issued = self.owner.post(&path, json!({ "force": true, "instanceId": instance })).await;
        let token = text(&issued["token"]);
        Direct::new(&self.url, &token).take_events().await;
        token
    }

    /// Starts our server as the agent at `index`.
    pub async fn agent(&self, index: usize, directory: &Path) -> Mcp {
        Mcp::start(self.build_command(index).current_dir(directory)).await
    }

    /// Starts our server as the first agent, with `url` in place of the kernel's.
    pub async fn start_agent_at(&self, url: &str, timeout_seconds: u64) -> Mcp {
        let mut command = self.build_command(0);
        command.env("COMMONLY_API_URL", url);
        Mcp::start(command.env("COMMONLY_MCP_TIMEOUT_SECONDS", timeout_seconds.to_string())).await
    }

    pub fn build_command(&self, index: usize) -> tokio::process::Command {
        let mut command = server(&self.url, &self.tokens[index]);
        // Long enough to wait out the kernel's rate limit.
        command.arg("--inbox").env("COMMONLY_MCP_TIMEOUT_SECONDS", "90");
        command
    }
}

/// `stem` with a random suffix, since agent names are global on a kernel.
pub fn make_agent_name(stem: &str) -> String {
    unique(stem).replace(' ', "-")
}
