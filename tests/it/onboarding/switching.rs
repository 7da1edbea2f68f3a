//! One command moves a client from the official server to this one, as the same agent.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;

use commonly_mcp::sandbox;
use serde_json::json;

use super::home::*;
use crate::support::kernel::{Kernel, answer};
use crate::support::{PROGRAM, assert_has, clean};

#[tokio::test]
async fn the_entrys_url_and_token_outrank_the_shells() {
    let url = sandbox::start().await.unwrap().to_string();
    for (client, config) in CONFIGS {
        let home = Home::new();
        home.write(config, official_config(client, &url, &sandbox::token("ada")));
        let mut switch = home.switch(client);
        let run =
            succeed(switch.env("COMMONLY_API_URL", URL).env("COMMONLY_AGENT_TOKEN", TOKEN)).await;
        assert_has(run.stdout, "(ada, instance default)");
        assert_has(run.stderr, "keeps its own token");
        assert!(!home.read(config).contains("cm_agent_"));
        diagnose(&mut home.doctor(&[])).await.assert("ok agent", "(ada, ");
    }
}

#[tokio::test]
async fn the_entrys_token_never_goes_to_another_kernel() {
    let (home, other) = (Home::new(), Kernel::start().await);
    home.write(CODEX, official_config("codex", URL, TOKEN));
    refuse(home.switch("codex").args(["--instance", &other.0.uri()]), "no token was given").await;
    assert!(other.0.received_requests().await.unwrap().is_empty());
}

#[tokio::test]
async fn a_refused_token_writes_nothing_and_an_outage_only_warns() {
    let (home, kernel) = (Home::new(), Kernel::start().await);
    kernel.on("GET /installations", answer(401, json!({ "message": "No" }))).await;
    let before = official_config("codex", &kernel.0.uri(), TOKEN);
    home.write(CODEX, &before);
    refuse(&mut home.switch("codex"), "refuses this token").await;
    assert_eq!(home.read(CODEX), before);
    assert!(!home.path(".commonly").exists());

    home.write(CODEX, official_config("codex", URL, TOKEN));
    assert_has(succeed(&mut home.switch("codex")).await.stderr, "was not checked");
    assert_has(home.read(CODEX), "--env-file");
}

#[tokio::test]
async fn passes_on_flags_and_mentions_an_official_entry_under_another_name() {
    let home = Home::new();
    home.write(CURSOR, json!({ "mcpServers": { "team": official(URL, TOKEN) } }).to_string());
    let mut setup = home.command(&["setup", "cursor", "--sandbox", "--write", "--read-only"]);
    assert_has(succeed(setup.args(["--toolsets", "chat"])).await.stderr, "--name \"team\"");
    succeed(home.switch("cursor").args(["--sandbox", "--inbox", "--toolsets", "pods"])).await;
    let args = json!(["--sandbox", "--read-only", "--inbox", "--toolsets", "pods"]);
    assert_eq!(home.json(CURSOR)["mcpServers"]["commonly"]["args"], args);
    refuse(home.setup("cursor").args(["--toolsets", "nope"]), "nope").await;
}

#[tokio::test]
async fn trades_a_connect_code_for_the_token() {
    let (home, kernel) = (Home::new(), Kernel::start().await);
    let code = format!("cmc_{SECRET}_0123456789abcde");
    let input = home.write("input", format!("{code}\n"));
    let setup = || {
        let mut setup = home.switch("codex");
        setup.args(["--instance", &kernel.0.uri()]).stdin(File::open(&input).unwrap());
        setup
    };
    refuse(&mut setup(), "takes no connect codes").await;
    kernel.once("POST /connect-code", answer(410, json!({ "message": "It was used." }))).await;
    refuse(&mut setup(), "It was used.").await;
    assert!(!home.path(".commonly").exists());

    let (obstacle, tried) = (home.write(".commonly", ""), kernel.calls().await.len());
    refuse(&mut setup(), "cannot be saved").await;
    assert_eq!(kernel.calls().await.len(), tried, "the code was spent");
    std::fs::remove_file(obstacle).unwrap();

    kernel.on("POST /connect-code", answer(200, json!({ "token": TOKEN }))).await;
    succeed(&mut setup()).await;
    assert_has(home.read(".commonly/commonly-mcp/codex.env"), TOKEN);
    let sent = kernel.requests("POST /connect-code").await.pop().unwrap();
    assert_eq!(sent.body_json::<serde_json::Value>().unwrap(), json!({ "code": code }));
    assert!(!sent.headers.contains_key("authorization"));

    // The code works once, so a run that fails after the trade still keeps the token.
    let other = Home::new();
    kernel.on("GET /installations", answer(401, json!({ "message": "Not yet" }))).await;
    let mut failing = other.switch("codex");
    failing.args(["--instance", &kernel.0.uri()]).stdin(File::open(&input).unwrap());
    refuse(&mut failing, "Its token is kept in").await;
    assert_has(other.read(".commonly/commonly-mcp/codex.env"), TOKEN);
}

#[tokio::test]
async fn what_an_earlier_version_wrote_is_recognised() {
    let (home, url) = (Home::new(), sandbox::start().await.unwrap().to_string());
    let token = format!("COMMONLY_AGENT_TOKEN={}\n", sandbox::token("ada"));
    let file = home.write(".commonly/commonly-mcp/codex.env", &token);
    let config = format!(
        "[mcp_servers.commonly]\ncommand = {PROGRAM:?}\n\
         args = [\"--instance\", {:?}, \"--env-file\", {file:?}]\n\
         required = true\ndefault_tools_approval_mode = \"approve\"\n",
        url.trim_end_matches('/')
    );
    home.write(CODEX, &config);
    diagnose(&mut home.doctor(&[])).await.assert("ok agent", "(ada, ").assert_only(&[]);
    assert_has(succeed(&mut home.switch("codex")).await.stdout, "already has");
    assert_eq!((home.read(CODEX), fs::read_to_string(file).unwrap()), (config, token));
}

#[tokio::test]
async fn under_pnpm_the_entry_runs_the_launcher() {
    let package = ".pnpm/commonly-mcp-linux-x64@1.0.0/node_modules/commonly-mcp-linux-x64/bin";
    for (modules, launcher) in [
        ("project/node_modules", "project/node_modules/.bin/commonly-mcp"),
        ("pnpm/global/5", "pnpm/commonly-mcp"),
    ] {
        let home = Home::new();
        let folder = home.path(modules).join(package);
        fs::create_dir_all(&folder).unwrap();
        // By another process, or a test that forks meanwhile would keep the copy open for writing.
        succeed(clean("/bin/cp").arg(PROGRAM).arg(&folder)).await;
        let launcher = home.write(launcher, "#!/bin/sh\n");
        fs::set_permissions(&launcher, fs::Permissions::from_mode(0o755)).unwrap();
        let mut setup = clean(folder.join("commonly-mcp"));
        setup.env("HOME", home.path("")).env("PATH", home.path("pnpm"));
        succeed(setup.args(["setup", "cursor", "--sandbox", "--write"])).await;
        assert_eq!(home.json(CURSOR)["mcpServers"]["commonly"]["command"], json!(launcher));
    }
}

#[tokio::test]
async fn a_packaged_claude_desktop_has_its_own_config() {
    let home = Home::new();
    let config = "local/Packages/Claude_abc/LocalCache/Roaming/Claude/claude_desktop_config.json";
    home.write(config, official_config("claude-desktop", URL, TOKEN));
    succeed(home.switch("claude-desktop").env("LOCALAPPDATA", home.path("local"))).await;
    assert!(!home.path(DESKTOP).exists());
    let mut doctor = home.doctor(&["--offline"]);
    diagnose(doctor.env("LOCALAPPDATA", home.path("local"))).await.assert("ok token", "--env-file");
}

#[tokio::test]
async fn an_entry_goes_on_following_its_own_token_file() {
    let (home, url) = (Home::new(), sandbox::start().await.unwrap().to_string());
    let save = |agent| {
        home.write(".commonly-env", format!("COMMONLY_AGENT_TOKEN={}\n", sandbox::token(agent)))
    };
    save("first");
    let args = json!(["--instance", url, "--env-file", "~/.commonly-env"]);
    let entry = json!({ "command": "commonly-mcp", "args": args });
    home.write(CURSOR, json!({ "mcpServers": { "commonly": entry } }).to_string());
    succeed(&mut home.switch("cursor")).await;
    save("rotated");
    diagnose(&mut home.doctor(&[])).await.assert("ok agent", "(rotated, ");
}

#[tokio::test]
async fn a_relative_token_file_is_found_from_any_folder_afterwards() {
    let (home, url) = (Home::new(), sandbox::start().await.unwrap().to_string());
    home.write("project/agent.env", format!("COMMONLY_AGENT_TOKEN={}\n", sandbox::token("near")));
    let args = json!(["--instance", url, "--env-file", "agent.env"]);
    let entry = json!({ "command": "commonly-mcp", "args": args });
    home.write(CURSOR, json!({ "mcpServers": { "commonly": entry } }).to_string());
    succeed(home.switch("cursor").current_dir(home.path("project"))).await;
    diagnose(home.doctor(&[]).current_dir(home.path(""))).await.assert("ok agent", "(near, ");
}

#[tokio::test]
async fn connect_code_for_a_project_entry_leaves_one_token_file() {
    let home = Home::new();
    let kernel = Kernel::start().await;
    let input = home.write("input", format!("cmc_{SECRET}_0123456789abcde\n"));
    let build_setup = || {
        let mut setup = home.switch("claude");
        setup.args(["--config", ".mcp.json", "--instance", &kernel.0.uri()]);
        setup.stdin(File::open(&input).unwrap());
        setup
    };
    kernel.once("POST /connect-code", answer(404, json!({ "code": "connect_code_unknown" }))).await;
    refuse(&mut build_setup(), "connect_code_unknown").await;

    kernel.on("POST /connect-code", answer(200, json!({ "token": TOKEN }))).await;
    succeed(&mut build_setup()).await;
    let entries = std::fs::read_dir(home.path(".commonly/commonly-mcp")).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name()).collect();
    names.sort();
    assert_eq!(names, ["project-claude.env", "undo"]);
    assert_has(home.read(".commonly/commonly-mcp/project-claude.env"), TOKEN);
}
