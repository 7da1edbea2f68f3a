//! `--gateway` and `doctor --gateway-config`, against the releases that `.ci/gateways` installs.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::net::{TcpListener, TcpStream};
use tokio::process::Command;

use super::{Verifier, tool};
use crate::support::{PATIENCE, PROGRAM, assert_has, clean, finish, in_repo};

const OLDER: &str = "2026.3.7";
const CURRENT: &str = "2026.9.6";
const SECRET: &str = "a-secret-for-this-test-only";
const PLUGIN: &str = "module.exports = { id: 'commonly', register(api) { api.registerTool({
    name: 'commonly_a', label: 'A', description: 'Does nothing.',
    parameters: { type: 'object', properties: {} }, execute: async () => ({ content: [] }),
}); } };";
/// With these and the config, it announces nothing, fetches nothing, and starts no other process.
const SWITCHES: [&str; 10] = [
    "DO_NOT_TRACK",
    "OPENCLAW_DISABLE_BONJOUR",
    "OPENCLAW_NO_AUTO_UPDATE",
    "OPENCLAW_NO_RESPAWN",
    "OPENCLAW_OFFLINE",
    "OPENCLAW_SKIP_BROWSER_CONTROL_SERVER",
    "OPENCLAW_SKIP_CANVAS_HOST",
    "OPENCLAW_SKIP_CHANNELS",
    "OPENCLAW_SKIP_CRON",
    "OPENCLAW_SKIP_STARTUP_MODEL_PREWARM",
];

struct OpenClaw {
    version: &'static str,
    home: TempDir,
}

impl OpenClaw {
    fn new(version: &'static str, mut config: Value) -> Self {
        config["update"] = json!({ "checkOnStart": false });
        config["discovery"] = json!({ "mdns": { "mode": "off" } });
        if version == CURRENT {
            config["telemetry"] = json!({ "enabled": false });
            config["models"] = json!({ "catalogRefresh": { "enabled": false } });
        }
        let this = Self { version, home: TempDir::new().unwrap() };
        fs::write(this.config(), config.to_string()).unwrap();
        this
    }

    fn config(&self) -> PathBuf {
        self.home.path().join("openclaw.json")
    }

    fn command(&self, args: &[&str]) -> Command {
        let script = format!("target/gateways/{}/node_modules/openclaw/openclaw.mjs", self.version);
        assert!(in_repo(&script).exists(), "run .ci/gateways first");
        let (mut command, home) = (clean(which::which("node").unwrap()), self.home.path());
        command.arg(in_repo(&script)).args(args).current_dir(home);
        command.env("HOME", home).env("TMPDIR", home).env("OPENCLAW_CONFIG_PATH", self.config());
        command.env("NODE_DISABLE_COMPILE_CACHE", "1").envs(SWITCHES.map(|name| (name, "1")));
        command
    }
}

/// Forwards bytes from another port, as `ssh -L` does.
async fn tunnel_to(port: u16) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("ws://{}", listener.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((mut near, _)) = listener.accept().await {
            tokio::spawn(async move {
                let mut far = TcpStream::connect(("127.0.0.1", port)).await?;
                tokio::io::copy_bidirectional(&mut near, &mut far).await
            });
        }
    });
    url
}

async fn verify_against(version: &'static str) {
    let plugin = TempDir::new().unwrap();
    let manifest = json!({
        "id": "commonly",
        "configSchema": { "type": "object" },
        "contracts": { "tools": ["commonly_a"] },
    });
    fs::write(plugin.path().join("openclaw.plugin.json"), manifest.to_string()).unwrap();
    fs::write(plugin.path().join("index.js"), PLUGIN).unwrap();
    let port = TcpListener::bind("127.0.0.1:0").await.unwrap().local_addr().unwrap().port();
    let config = json!({
        "gateway": {
            "mode": "local", "bind": "loopback", "port": port,
            "auth": { "mode": "token", "token": SECRET }, "controlUi": { "enabled": false },
        },
        "agents": { "defaults": { "heartbeat": { "every": "0m" } } },
        "plugins": { "allow": ["commonly"], "load": { "paths": [plugin.path()] } },
    });
    let openclaw = OpenClaw::new(version, config);
    let log_path = openclaw.home.path().join("log");
    let log = fs::File::create(&log_path).unwrap();
    let mut command = openclaw.command(&["gateway", "run"]);
    let mut gateway = command.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();

    let url = tunnel_to(port).await;
    let check = |tools: Value, secret: &str| {
        let verifier = Verifier::declaring(tools).env("OPENCLAW_GATEWAY_TOKEN", secret);
        verifier.args(&["--gateway", &url, "--timeout", "90"]).report()
    };
    // It listens before it is ready, so only an answer shows that it is.
    let deadline = tokio::time::Instant::now() + 3 * PATIENCE;
    let report = loop {
        let report = check(json!([tool("commonly_a")]), SECRET).await;
        if report.code != 2 {
            break report;
        }
        let may_start = gateway.try_wait().unwrap().is_none() && deadline.elapsed().is_zero();
        assert!(may_start, "{report:?}\n{}", fs::read_to_string(&log_path).unwrap());
        tokio::time::sleep(Duration::from_secs(1)).await;
    };
    assert_eq!(report.code, 0, "{report:?}\n{}", fs::read_to_string(&log_path).unwrap());
    assert_has(&report.json["targets"][0]["version"], version);
    let lost = check(json!([tool("commonly_a"), tool("commonly_b")]), SECRET).await;
    assert_eq!(lost.at("error"), ["gateway-tool-missing commonly_b"], "{lost:?}");
    check(json!([tool("commonly_a")]), "a-wrong-secret").await.assert_unverified("unauthorized");
    gateway.kill().await.unwrap();
}

/// Doctor fails or warns exactly where the release itself refuses the config.
async fn hold_doctor_to(version: &'static str) {
    let agent = |heartbeat: Value| match version {
        OLDER => json!({ "agents": { "list": [{ "id": "main", "heartbeat": heartbeat }] } }),
        _ => json!({ "agents": { "entries": { "main": { "heartbeat": heartbeat } } } }),
    };
    let own_key = if version == OLDER { "includeReasoning" } else { "isolatedSession" };
    let queue = json!({ "messages": { "queue": { "byChannel": { "commonly": "collect" } } } });
    for (config, verdict) in [
        (agent(json!({ "every": "1h", own_key: true })), "ok"),
        (agent(json!({ "global": true })), "fail"),
        (agent(json!({ "fixedPod": true })), "fail"),
        (agent(json!({ "evry": "1h" })), "warn"),
        (json!({ "heartbeat": { "every": "1h" } }), "fail"),
        (queue, "fail"),
    ] {
        let openclaw = OpenClaw::new(version, config.clone());
        let mut doctor = clean(PROGRAM);
        doctor.args(["doctor", "--json", "--gateway-config"]).arg(openclaw.config());
        let ours: Value = serde_json::from_str(&finish(&mut doctor).await.stdout).unwrap();
        let mut statuses = ours["findings"].as_array().unwrap().iter().map(|it| &it["status"]);
        let trouble = statuses.find(|status| *status != "ok").and_then(Value::as_str);
        assert_eq!(trouble.unwrap_or("ok"), verdict, "{config}: {ours}");

        let theirs = finish(&mut openclaw.command(&["config", "validate", "--json"])).await;
        let said = theirs.stdout.replace(char::is_whitespace, "");
        assert_has(said, &format!(r#""valid":{}"#, verdict == "ok"));
    }
}

#[tokio::test]
#[ignore = "needs .ci/gateways"]
async fn the_older_gateway_is_verified_through_a_tunnel() {
    verify_against(OLDER).await;
}

#[tokio::test]
#[ignore = "needs .ci/gateways"]
async fn the_current_gateway_is_verified_through_a_tunnel() {
    verify_against(CURRENT).await;
}

#[tokio::test]
#[ignore = "needs .ci/gateways"]
async fn doctor_agrees_with_the_older_gateway() {
    hold_doctor_to(OLDER).await;
}

#[tokio::test]
#[ignore = "needs .ci/gateways"]
async fn doctor_agrees_with_the_current_gateway() {
    hold_doctor_to(CURRENT).await;
}
