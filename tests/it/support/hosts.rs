//! Real MCP clients from npm, run with an empty HOME, a dummy key and a scripted model.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::process::Command;
use wiremock::MockServer;

use super::models::{self, Script};
use super::{PROGRAM, clean, finish, in_repo};

pub struct Host {
    pub home: TempDir,
    pub model: MockServer,
}

impl Host {
    pub async fn new(script: Script) -> Self {
        Self::with_model(models::start(script).await)
    }

    pub fn with_model(model: MockServer) -> Self {
        let host = Self { home: TempDir::new().unwrap(), model };
        std::fs::create_dir(host.workspace()).unwrap();
        host
    }

    pub fn workspace(&self) -> PathBuf {
        self.home.path().join("project")
    }

    /// Writes a file under HOME.
    pub fn write(&self, path: &str, text: &str) -> PathBuf {
        let path = self.home.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, text).map(|()| path).unwrap()
    }

    /// A program from `.ci/clients`, with our server on its PATH.
    pub fn program(&self, name: &str) -> Command {
        let program = in_repo(".ci/clients/node_modules/.bin").join(name);
        assert!(program.exists(), "run `npm ci` in .ci/clients first");
        self.command(program)
    }

    /// Any program, with this HOME.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let inherited = std::env::var_os("PATH").unwrap();
        let folders = [Path::new(PROGRAM).parent().unwrap().into()]
            .into_iter()
            .chain(std::env::split_paths(&inherited));
        let mut command = clean(program);
        command.env("HOME", self.home.path()).env("PATH", std::env::join_paths(folders).unwrap());
        command.current_dir(self.workspace());
        command
    }

    /// `codex exec`, whose MCP servers come from `~/.codex/config.toml`.
    pub fn codex(&self) -> Command {
        // A model that Codex does not know gets each tool declared, and calls it directly.
        self.codex_with(&["-m", "mock"])
    }

    /// `codex exec` with its default model, which calls `server`'s tools from scripts.
    pub fn codex_in_code_mode(&self, server: &Value) -> Command {
        let env = server["env"].as_object().into_iter().flatten();
        let env: String = env.map(|(name, value)| format!("env.{name} = {value}\n")).collect();
        let (command, args) = (&server["command"], &server["args"]);
        let entry = format!("command = {command}\nargs = {args}\nrequired = true\n{env}");
        let approval = "default_tools_approval_mode = 'approve'";
        self.write(".codex/config.toml", &format!("[mcp_servers.commonly]\n{entry}{approval}\n"));
        self.codex_with(&[])
    }

    fn codex_with(&self, flags: &[&str]) -> Command {
        let provider = format!(
            r#"model_providers.mock={{name="mock",base_url="{}/v1",env_key="MOCK_KEY",wire_api="responses"}}"#,
            self.model.uri()
        );
        let mut command = self.program("codex");
        command
            .env("MOCK_KEY", "dummy")
            .args(["exec", "--skip-git-repo-check", "--json"])
            .args(flags);
        for setting in [
            &provider,
            "model_provider=mock",
            "check_for_update_on_startup=false",
            "analytics.enabled=false",
            "features.plugins=false",
        ] {
            command.args(["-c", setting]);
        }
        command.arg("go");
        command
    }

    /// `claude -p` with `server` as its one MCP server.
    pub fn claude(&self, server: Value) -> Command {
        let config =
            self.write("mcp.json", &json!({ "mcpServers": { "commonly": server } }).to_string());
        let mut command = self.program("claude");
        command.env("ANTHROPIC_BASE_URL", self.model.uri()).env("ANTHROPIC_API_KEY", "dummy");
        command
            .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
            .env("ENABLE_TOOL_SEARCH", "false");
        command
            .args([
                "-p",
                "go",
                "--strict-mcp-config",
                "--allowedTools",
                "mcp__commonly",
                "--mcp-config",
            ])
            .arg(config);
        command
    }

    /// `gemini -p` with `server` as its one MCP server.
    pub fn gemini(&self, mut server: Value) -> Command {
        server["trust"] = true.into();
        let settings = json!({
            "security": { "auth": { "selectedType": "gemini-api-key" } },
            "privacy": { "usageStatisticsEnabled": false },
            "general": { "enableAutoUpdate": false, "enableAutoUpdateNotification": false },
            "mcpServers": { "commonly": server },
        });
        self.write(".gemini/settings.json", &settings.to_string());
        let mut command = self.program("gemini");
        command.env("GOOGLE_GEMINI_BASE_URL", self.model.uri()).env("GEMINI_API_KEY", "dummy");
        command.env("GEMINI_CLI_TRUST_WORKSPACE", "true").args([
            "-m",
            "gemini-2.5-pro",
            "-p",
            "go",
        ]);
        command
    }

    /// Runs a client to its end, and returns the last thing that it sent to the model.
    pub async fn run(&self, client: &mut Command) -> String {
        let run = finish(client).await;
        assert_eq!(run.code, Some(0), "{run:#?}");
        let requests = self.model.received_requests().await.unwrap();
        let mut bodies =
            requests.iter().map(|request| String::from_utf8_lossy(&request.body).into_owned());
        bodies
            .rfind(|body| body.contains("commonly_post_message"))
            .unwrap_or_else(|| panic!("the model saw no tools: {run:#?}"))
    }
}
