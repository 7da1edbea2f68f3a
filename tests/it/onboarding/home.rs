//! A throwaway home folder in which to run `setup` and `doctor`.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::process::Command;

use crate::support::{Finished, PROGRAM, assert_has, clean, finish};

pub const CODEX: &str = ".codex/config.toml";
pub const CLAUDE: &str = ".claude.json";
pub const CURSOR: &str = ".cursor/mcp.json";
pub const GEMINI: &str = ".gemini/settings.json";
pub const DESKTOP: &str = "applications/Claude/claude_desktop_config.json";
pub const VSCODE: &str = "applications/Code/User/mcp.json";
pub const CONFIGS: [(&str, &str); 6] = [
    ("codex", CODEX),
    ("claude", CLAUDE),
    ("claude-desktop", DESKTOP),
    ("cursor", CURSOR),
    ("gemini", GEMINI),
    ("vscode", VSCODE),
];

/// Every secret in these tests holds this, so that one check finds any leak.
pub const SECRET: &str = "s3cr3t";
/// An agent of the sandbox.
pub const TOKEN: &str = "cm_agent_sandbox_s3cr3t";
/// Nothing listens here.
pub const URL: &str = "http://127.0.0.1:9";

pub struct Home(TempDir);

impl Home {
    pub fn new() -> Self {
        let home = Self(TempDir::with_prefix("a user's home").unwrap());
        fs::create_dir(home.path("project")).unwrap();
        // Where macOS keeps what XDG_CONFIG_HOME names on Linux.
        fs::create_dir_all(home.path("Library/Application Support")).unwrap();
        std::os::unix::fs::symlink("Library/Application Support", home.path("applications"))
            .unwrap();
        home
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(path)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).map(|()| path).unwrap()
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// The file that `commonly agent attach` writes.
    pub fn attach(&self, name: &str, url: &str, token: &str) {
        let file = json!({ "instanceUrl": url, "runtimeToken": token });
        self.write(&format!(".commonly/tokens/{name}.json"), file.to_string());
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = clean(PROGRAM);
        command.args(args).current_dir(self.path("project"));
        command.env("HOME", self.path("")).env("XDG_CONFIG_HOME", self.path("applications"));
        command.env("GEMINI_CLI_TRUST_WORKSPACE", "true");
        command.env("PATH", std::path::Path::new(PROGRAM).parent().unwrap());
        command
    }

    pub fn setup(&self, client: &str) -> Command {
        let mut command = self.command(&["setup", client, "--instance", URL, "--write"]);
        command.env("COMMONLY_AGENT_TOKEN", TOKEN);
        command
    }

    pub fn json(&self, path: &str) -> Value {
        serde_json::from_str(&self.read(path)).unwrap()
    }

    /// `setup --write` with nothing else given.
    pub fn switch(&self, client: &str) -> Command {
        self.command(&["setup", client, "--write"])
    }

    pub fn undo(&self, client: &str) -> Command {
        self.command(&["setup", client, "--undo"])
    }

    pub fn doctor(&self, args: &[&str]) -> Command {
        self.command(&[&["doctor", "--json"], args].concat())
    }
}

/// The entry that the official server's docs give.
pub fn official(url: &str, token: &str) -> Value {
    let env = json!({ "COMMONLY_API_URL": url, "COMMONLY_AGENT_TOKEN": token });
    json!({ "command": "npx", "args": ["-y", "@commonlyai/mcp"], "env": env })
}

/// A whole config with that entry.
pub fn official_config(client: &str, url: &str, token: &str) -> String {
    if client == "codex" {
        return format!(
            "# mine\n[mcp_servers.commonly]\ncommand = 'npx'\nargs = ['-y', '@commonlyai/mcp']\n\
             env = {{ COMMONLY_API_URL = '{url}', COMMONLY_AGENT_TOKEN = '{token}' }}\n"
        );
    }
    let key = if client == "vscode" { "servers" } else { "mcpServers" };
    format!("{:#}\n", json!({ key: { "commonly": official(url, token) } }))
}

pub async fn run(command: &mut Command) -> Finished {
    let run = finish(command).await;
    // The sandbox names an agent after its token.
    let output = format!("{}{}", run.stdout, run.stderr);
    let shown = output.lines().filter(|line| !line.contains(", instance ")).collect::<String>();
    assert!(!shown.contains(SECRET), "a secret is shown: {output}");
    run
}

pub async fn succeed(command: &mut Command) -> Finished {
    let run = run(command).await;
    assert_eq!(run.code, Some(0), "{run:#?}");
    run
}

pub async fn refuse(command: &mut Command, cause: &str) {
    let run = run(command).await;
    assert_eq!(run.code, Some(2), "{run:#?}");
    assert_has(run.stderr, cause);
}

pub struct Findings(pub Vec<Value>);

/// Runs `doctor --json`, and holds the report to the rules for every report.
pub async fn diagnose(command: &mut Command) -> Findings {
    let run = run(command).await;
    let report: Value = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{run:#?}"));
    let findings = report["findings"].as_array().unwrap().clone();
    let has_failure = findings.iter().any(|finding| finding["status"] == "fail");
    assert_eq!((run.code, &report["ok"]), (Some(has_failure.into()), &json!(!has_failure)));
    for finding in &findings {
        assert_eq!(finding["fix"].is_string(), finding["status"] != "ok", "{finding}");
    }
    Findings(findings)
}

impl Findings {
    /// `verdict` is a status and a check, like `fail token`; `part` is in its message or fix.
    #[track_caller]
    pub fn assert(&self, verdict: &str, part: &str) -> &Self {
        let says = |finding: &Value, key: &str| {
            finding[key].as_str().is_some_and(|text| text.contains(part))
        };
        let found = self
            .0
            .iter()
            .any(|one| verdict_of(one) == verdict && (says(one, "message") || says(one, "fix")));
        assert!(found, "no {verdict} with {part:?} in {:#}", json!(self.0));
        self
    }

    /// Asserts that these are all the warnings and failures.
    #[track_caller]
    pub fn assert_only(&self, verdicts: &[&str]) -> &Self {
        let troubles: Vec<_> =
            self.0.iter().filter(|one| one["status"] != "ok").map(verdict_of).collect();
        assert_eq!(troubles, verdicts, "{:#}", json!(self.0));
        self
    }
}

fn verdict_of(finding: &Value) -> String {
    format!("{} {}", finding["status"].as_str().unwrap(), finding["check"].as_str().unwrap())
}
