//! A person's machine: real clients in tmux, set up by `setup`, with a model that answers mentions.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use serde_json::{Value, json};
use tokio::process::Command;
use tokio::sync::{Mutex, MutexGuard};

use crate::support::hosts::Host;
use crate::support::kernel::TOKEN;
use crate::support::{PROGRAM, eventually, finish, in_repo, models};

pub struct Desk {
    host: Host,
    client: &'static str,
    /// While it is set, the model keeps its turn going.
    pub is_busy: Arc<AtomicBool>,
    _alone: MutexGuard<'static, ()>,
}

impl Desk {
    pub async fn new(client: &'static str, kernel: &str, setup_flags: &[&str]) -> Self {
        /// Each window takes much of a small machine.
        static TURN: Mutex<()> = Mutex::const_new(());
        let (_alone, is_busy) = (TURN.lock().await, Arc::<AtomicBool>::default());
        let host = Host::with_model(models::start_answering(is_busy.clone()).await);
        let desk = Self { host, client, is_busy, _alone };
        desk.skip_first_run_questions();
        let mut setup = desk.command(PROGRAM);
        setup.args(["setup", client, "--write", "--instance", kernel]).args(setup_flags);
        let run = finish(setup.env("COMMONLY_AGENT_TOKEN", TOKEN)).await;
        assert_eq!(run.code, Some(0), "{run:#?}");
        desk
    }

    fn skip_first_run_questions(&self) {
        let (host, model) = (&self.host, self.host.model.uri());
        let project = json!(host.workspace().canonicalize().unwrap());
        let codex = format!(
            r#"model = "mock"
            model_provider = "mock"
            check_for_update_on_startup = false
            analytics.enabled = false
            features.plugins = false
            projects.{project}.trust_level = "trusted"
            [model_providers.mock]
            name = "mock"
            base_url = "{model}/v1"
            env_key = "MOCK_KEY"
            wire_api = "responses"
            "#
        );
        host.write(".codex/config.toml", &codex);
        let daemon_settings = json!({ "updater": { "autoUpdateEnabled": false } });
        host.write(".codex/app-server-daemon/settings.json", &daemon_settings.to_string());
        let claude = json!({
            "hasCompletedOnboarding": true,
            "customApiKeyResponses": { "approved": ["dummy"] },
            "projects": { project.as_str().unwrap(): { "hasTrustDialogAccepted": true } },
        });
        host.write(".claude.json", &claude.to_string());
        let permissions = json!({ "allow": ["mcp__commonly"] });
        host.write(".claude/settings.json", &json!({ "permissions": permissions }).to_string());
        let gemini = json!({
            "security": { "auth": { "selectedType": "gemini-api-key" } },
            "privacy": { "usageStatisticsEnabled": false },
            "general": { "enableAutoUpdate": false, "enableAutoUpdateNotification": false },
            "model": { "name": "gemini-2.5-pro" },
            "mcpServers": { "commonly": { "trust": true } },
        });
        host.write(".gemini/settings.json", &gemini.to_string());
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let (mut command, model) = (self.host.command(program), self.host.model.uri());
        command.envs(["MOCK_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"].map(|key| (key, "dummy")));
        command.envs(["ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"].map(|url| (url, &model)));
        command.envs([
            ("LANG", "C.UTF-8"),
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
            ("ENABLE_TOOL_SEARCH", "false"),
            ("GEMINI_CLI_TRUST_WORKSPACE", "true"),
        ]);
        command
    }

    fn program(&self) -> String {
        in_repo(".ci/clients/node_modules/.bin").join(self.client).display().to_string()
    }

    fn tmux_command(&self, args: &[&str]) -> Command {
        let mut tmux = self.command("tmux");
        tmux.args(["-f", "/dev/null", "-S"]).arg(self.host.home.path().join("tmux")).args(args);
        tmux
    }

    async fn tmux(&self, args: &[&str]) -> String {
        let run = finish(&mut self.tmux_command(args)).await;
        assert_eq!(run.code, Some(0), "{run:#?}");
        run.stdout
    }

    /// Opens a window, and waits for its prompt.
    pub async fn open(&self, window: &str) {
        let size = ["-x", "200", "-y", "100"];
        // With more than one word, tmux runs the command without a shell.
        self.tmux(&[&["new", "-d", "-s", window], &size[..], &["env", &self.program()]].concat())
            .await;
        let prompt = match self.client {
            "codex" => "mock default",
            "claude" => "❯",
            _ => "Type your message",
        };
        self.shows(window, prompt).await;
    }

    pub async fn close(&self, window: &str) {
        self.tmux(&["kill-session", "-t", window]).await;
    }

    pub async fn screen(&self, window: &str) -> String {
        self.tmux(&["capture-pane", "-p", "-t", window]).await
    }

    pub async fn shows(&self, window: &str, text: &str) {
        let what = format!("{window} shows {text:?}");
        eventually(&what, async || self.screen(window).await.contains(text)).await;
    }

    pub async fn prompt(&self, window: &str, text: &str) {
        self.enter(window, text, async || self.requests_with(text).await > 0).await;
    }

    /// Types a line, and presses Enter until it is taken: a quick Enter counts as pasted text.
    pub async fn enter(&self, window: &str, line: &str, is_taken: impl AsyncFn() -> bool) {
        self.tmux(&["send-keys", "-t", window, "-l", line]).await;
        self.shows(window, line).await;
        eventually("the line is taken", async || {
            tokio::time::sleep(std::time::Duration::from_millis(500)).await;
            self.tmux(&["send-keys", "-t", window, "Enter"]).await;
            is_taken().await
        })
        .await;
    }

    /// Runs the client once, with no window.
    pub async fn run_once(&self) {
        let args: &[_] = match self.client {
            "codex" => &["exec", "--skip-git-repo-check", "One shot"],
            _ => &["-p", "One shot"],
        };
        let run = finish(self.command(self.program()).args(args)).await;
        assert_eq!((run.code, run.stdout.trim()), (Some(0), "Done."), "{run:#?}");
    }

    pub async fn requests_with(&self, text: &str) -> usize {
        let requests = self.host.model.received_requests().await.unwrap();
        requests.iter().filter(|it| String::from_utf8_lossy(&it.body).contains(text)).count()
    }
}

impl Drop for Desk {
    /// Codex's daemon and its updater outlive every window.
    fn drop(&mut self) {
        let run = |mut command: Command| command.as_std_mut().output().ok();
        if std::thread::panicking() {
            for window in ["first", "second"] {
                let screen = run(self.tmux_command(&["capture-pane", "-p", "-t", window]));
                let screen = screen.map(|output| output.stdout).unwrap_or_default();
                eprintln!("{}", String::from_utf8_lossy(&screen).trim_end());
            }
        }
        run(self.tmux_command(&["kill-server"]));
        for name in ["daemon-updater.pid", "daemon.pid"] {
            let file = self.host.home.path().join(".codex/app-server-daemon").join(name);
            let record = std::fs::read(file).unwrap_or_default();
            if let Some(pid) =
                serde_json::from_slice::<Value>(&record).unwrap_or_default()["pid"].as_u64()
            {
                let mut kill = self.command("sh");
                kill.args(["-c", &format!("kill -KILL {pid}")]);
                run(kill);
            }
        }
    }
}
