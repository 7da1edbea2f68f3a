//! `setup --write`, into an empty HOME or over the official entry, and then the real client.

use commonly_mcp::sandbox;
use serde_json::{Value, json};
use tokio::process::Command;

use super::home::{CLAUDE, CODEX, GEMINI, official, official_config, succeed};
use crate::support::hosts::Host;
use crate::support::mcp::server;
use crate::support::{PROGRAM, assert_has, assert_includes, clean, finish};

const CLAUDE_TURN: [&str; 4] = ["-p", "go", "--allowedTools", "mcp__commonly"];
const MESSAGE: &str = "Posted after setup";

struct Trial {
    host: Host,
    url: String,
}

impl Trial {
    async fn new() -> Self {
        let url = sandbox::start().await.unwrap().to_string();
        let post = ("post_message", json!({ "podId": "Sandbox", "content": MESSAGE }));
        Self { host: Host::new(vec![post]).await, url }
    }

    /// Sets `client` up as the agent `mine`.
    async fn set_up(client: &str) -> Self {
        let trial = Self::new().await;
        let mut setup = server(&trial.url, &sandbox::token("mine"));
        succeed(setup.env("HOME", trial.host.home.path()).args(["setup", client, "--write"])).await;
        trial
    }

    /// Runs `setup` in a shell that holds another agent's token.
    async fn setup(&self, args: &[&str]) {
        let mut setup = clean(PROGRAM);
        setup.env("HOME", self.host.home.path()).current_dir(self.host.workspace());
        setup.env("COMMONLY_AGENT_TOKEN", sandbox::token("stray"));
        succeed(setup.arg("setup").args(args)).await;
    }

    fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.host.home.path().join(path)).unwrap()
    }

    /// The usual test client, but for the flags that would hide the user's config.
    fn claude(&self) -> Command {
        let (usual, mut claude) = (self.host.claude(Value::Null), self.host.program("claude"));
        claude.envs(usual.as_std().get_envs().filter_map(|(name, value)| Some((name, value?))));
        claude
    }

    async fn assert_posts_as(&self, agent: &str, client: &mut Command) {
        self.host.run(client).await;
        let mut reader = server(&self.url, &sandbox::token(agent));
        let page =
            succeed(reader.args(["call", "get_messages", r#"{"podId":"Sandbox","limit":1}"#]))
                .await;
        let page = serde_json::from_str(&page.stdout).unwrap();
        assert_includes(&page, json!({ "messages": [{ "content": MESSAGE, "self": true }] }));
    }
}

#[tokio::test]
#[ignore = "needs the clients in .ci/clients"]
async fn codex_exec_posts() {
    let trial = Trial::set_up("codex").await;
    trial.assert_posts_as("mine", &mut trial.host.codex()).await;
}

#[tokio::test]
#[ignore = "needs the clients in .ci/clients"]
async fn codex_switches_and_goes_back() {
    let trial = Trial::new().await;
    let before = official_config("codex", &trial.url, &sandbox::token("mine"));
    trial.host.write(CODEX, &before);
    trial.setup(&["codex", "--write"]).await;
    trial.assert_posts_as("mine", &mut trial.host.codex()).await;
    trial.setup(&["codex", "--undo"]).await;
    assert_eq!(trial.read(CODEX), before);
}

/// With the overrides that `commonly agent run` makes of the agent's declared server.
#[tokio::test]
#[ignore = "needs the clients in .ci/clients"]
async fn an_attached_codex_does_not_take_the_users_identity() {
    let trial = Trial::new().await;
    trial.host.write(CODEX, &official_config("codex", &trial.url, &sandbox::token("mine")));
    let (path, token) = (".commonly/tokens/ada.json", sandbox::token("attached"));
    let file = json!({ "adapter": "codex", "instanceUrl": trial.url, "runtimeToken": token });
    trial.host.write(path, &file.to_string());
    trial.setup(&["commonly-cli", "--agent", "ada", "--write"]).await;

    let file: Value = serde_json::from_str(&trial.read(path)).unwrap();
    let words = file["environment"]["mcp"][0]["command"].as_array().unwrap();
    let mut codex = trial.host.codex();
    for setting in [
        format!("command={}", words[0]),
        format!("args={}", json!(words[1..])),
        "default_tools_approval_mode='approve'".into(),
        "required=true".into(),
    ] {
        codex.args(["-c", &format!("mcp_servers.commonly.{setting}")]);
    }
    trial.assert_posts_as("attached", &mut codex).await;
}

#[tokio::test]
#[ignore = "needs the clients in .ci/clients"]
async fn claude_posts() {
    let trial = Trial::set_up("claude").await;
    trial.assert_posts_as("mine", trial.claude().args(CLAUDE_TURN)).await;
}

/// `claude mcp add` makes an entry of local scope, which wins over the user's.
#[tokio::test]
#[ignore = "needs the clients in .ci/clients"]
async fn claude_switches_and_goes_back() {
    let trial = Trial::set_up("claude").await;
    let url = format!("COMMONLY_API_URL={}", trial.url);
    let token = format!("COMMONLY_AGENT_TOKEN={}", sandbox::token("local"));
    let mut add = trial.claude();
    add.args(["mcp", "add", "commonly", "-e", &url, "-e", &token]);
    assert_eq!(finish(add.args(["--", "npx", "-y", "@commonlyai/mcp"])).await.code, Some(0));
    let local = || {
        let config: Value = serde_json::from_str(&trial.read(CLAUDE)).unwrap();
        config["projects"].as_object().unwrap().values().next().unwrap()["mcpServers"].clone()
    };
    let before = local();
    assert_has(before.to_string(), "@commonlyai/mcp");

    trial.setup(&["claude", "--write"]).await;
    trial.assert_posts_as("local", trial.claude().args(CLAUDE_TURN)).await;
    trial.setup(&["claude", "--undo"]).await;
    assert_eq!(local(), before);
}

#[tokio::test]
#[ignore = "needs the clients in .ci/clients"]
async fn gemini_switches_and_goes_back() {
    let trial = Trial::new().await;
    let mut gemini = trial.host.gemini(official(&trial.url, &sandbox::token("mine")));
    let before = trial.read(GEMINI);
    trial.setup(&["gemini", "--write"]).await;
    trial.assert_posts_as("mine", &mut gemini).await;
    trial.setup(&["gemini", "--undo"]).await;
    assert_eq!(trial.read(GEMINI), before);
}

#[tokio::test]
#[ignore = "needs the clients in .ci/clients"]
async fn gemini_posts_once_trusted() {
    let trial = Trial::set_up("gemini").await;
    let written = std::fs::read(trial.host.home.path().join(GEMINI)).unwrap();
    let entry = serde_json::from_slice::<Value>(&written).unwrap()["mcpServers"]["commonly"].take();
    trial.assert_posts_as("mine", &mut trial.host.gemini(entry)).await;
}
