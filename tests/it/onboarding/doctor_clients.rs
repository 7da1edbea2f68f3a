//! `doctor` finds the mistakes in each client's config.

use serde_json::{Value, json};

use super::home::*;
use crate::support::kernel::Kernel;

const UNATTENDED: &str = "required = true\ndefault_tools_approval_mode = 'approve'";
const SHELL: [(&str, &str); 2] = [("COMMONLY_API_URL", URL), ("COMMONLY_AGENT_TOKEN", TOKEN)];

async fn examine(config: &str, text: String, variables: &[(&str, &str)]) -> Findings {
    let home = Home::new();
    home.attach("ada", URL, TOKEN);
    home.write(config, text);
    diagnose(home.doctor(&["--offline"]).envs(variables.iter().copied())).await
}

async fn codex(lines: &[&str], variables: &[(&str, &str)]) -> Findings {
    let text = format!("[mcp_servers.commonly]\ncommand = 'commonly-mcp'\n{}", lines.join("\n"));
    examine(CODEX, text, variables).await
}

async fn server(config: &str, entry: Value, variables: &[(&str, &str)]) -> Findings {
    let key = if config == VSCODE { "servers" } else { "mcpServers" };
    examine(config, json!({ key: { "commonly": entry } }).to_string(), variables).await
}

fn with_token(token: &str) -> Value {
    let env = json!({ "COMMONLY_API_URL": URL, "COMMONLY_AGENT_TOKEN": token });
    json!({ "command": "commonly-mcp", "trust": true, "env": env })
}

#[tokio::test]
async fn codex_passes_on_only_what_it_is_told_to() {
    codex(&[UNATTENDED], &SHELL)
        .await
        .assert("fail environment", "no `env`, `env_vars` or --agent");
    codex(&[UNATTENDED, "args = ['--agent', 'ada']"], &[])
        .await
        .assert("ok token", "--agent ada")
        .assert_only(&[]);
    codex(&[UNATTENDED, "env_vars = ['COMMONLY_API_URL', 'COMMONLY_AGENT_TOKEN']"], &SHELL)
        .await
        .assert_only(&["warn identity"]);
    let bearer = "[mcp_servers.commonly]\nurl = 'x'\nbearer_token_env_var = 'MINE'";
    examine(CODEX, bearer.into(), &[]).await.assert("warn identity", "http_headers");
    codex(&[UNATTENDED, "env_vars = ['COMMONLY_API_URL']"], &SHELL)
        .await
        .assert("fail token", "Codex passes on only")
        .assert_only(&["fail token"]);
    let proxied = [("HTTPS_PROXY", "http://me:s3cr3t@127.0.0.1:9")];
    codex(&[UNATTENDED, "args = ['--agent=ada']"], &proxied)
        .await
        .assert("warn proxy", "HTTPS_PROXY");
}

#[tokio::test]
async fn codex_needs_approval_and_a_server_that_it_waits_for() {
    let agent = "args = ['--agent', 'ada']";
    codex(&[agent], &[])
        .await
        .assert("fail approval", "\"approve\"")
        .assert("warn required", "required = true");
    for partly in [
        "default_tools_approval_mode = 'writes'",
        "tools.commonly_post_message.approval_mode = 'approve'",
    ] {
        codex(&[agent, "required = true", partly], &[]).await.assert_only(&["warn approval"]);
    }
    codex(&["required = true", "args = ['--agent', 'ada', '--read-only']"], &[])
        .await
        .assert_only(&[]);
    for off in ["enabled = false", "enabled_tools = []"] {
        codex(&[UNATTENDED, agent, off], &[]).await.assert_only(&["fail disabled"]);
    }
    codex(&[UNATTENDED, agent, "cwd = '/nonexistent'"], &[]).await.assert("fail command", "`cwd`");
    let remote = json!({ "url": URL, "headers": { "Authorization": format!("Bearer {TOKEN}") } });
    server(CURSOR, remote, &[]).await.assert("warn secret", "variable");
}

#[tokio::test]
async fn placeholders_are_read_as_each_client_reads_them() {
    let literal = "env = { COMMONLY_AGENT_TOKEN = '${COMMONLY_AGENT_TOKEN}' }";
    codex(&[UNATTENDED, literal], &SHELL).await.assert("fail placeholder", "setup codex");
    for (config, placeholder, troubles) in [
        (CLAUDE, "${MINE}", &[][..]),
        (CLAUDE, "${UNSET:-cm}_agent_x", &[]),
        (CLAUDE, "${UNSET}", &["fail placeholder"]),
        (CLAUDE, "${env:MINE}", &["fail placeholder"]),
        (CLAUDE, "$MINE", &["fail token"]),
        (DESKTOP, "${MINE}", &["fail placeholder"]),
        (GEMINI, "$MINE", &[]),
        (CURSOR, "${env:MINE}", &[]),
        (CURSOR, "${MINE}", &["fail placeholder"]),
        (VSCODE, "${input:token}", &["warn connection"]),
    ] {
        server(config, with_token(placeholder), &[("MINE", TOKEN)]).await.assert_only(troubles);
    }
}

#[tokio::test]
async fn only_some_clients_pass_on_the_shells_token() {
    let bare = || json!({ "command": "commonly-mcp" });
    server(CLAUDE, bare(), &SHELL).await.assert_only(&[]);
    server(GEMINI, bare(), &SHELL).await.assert_only(&["warn trust", "fail token"]);
    server(DESKTOP, bare(), &SHELL).await.assert_only(&["fail url", "fail token"]);
}

#[tokio::test]
async fn a_token_in_the_config() {
    server(CLAUDE, with_token(TOKEN), &[]).await.assert("warn secret", "setup claude --write");
    let entry = json!({ "command": "commonly-mcp", "args": ["--agent", TOKEN] });
    server(CLAUDE, entry, &[]).await.assert("fail arguments", "holds a token");
}

#[tokio::test]
async fn a_server_that_cannot_start() {
    for (entry, verdict, part) in [
        (
            json!({ "command": "/gone/commonly-mcp" }),
            "fail command",
            "no program \"/gone/commonly-mcp\"",
        ),
        (json!({ "command": "commonly-mcp --key s3cr3t" }), "fail command", "commonly-mcp …"),
        (json!({}), "fail command", "neither"),
        (
            json!({ "command": "commonly-mcp", "args": ["--key=s3cr3t"] }),
            "fail arguments",
            "over --key.",
        ),
        (
            json!({ "command": "commonly-mcp", "args": ["s3cr3t"] }),
            "fail arguments",
            "its arguments",
        ),
        (
            json!({ "command": "npx", "args": ["-y", "@me/commonly-mcp@1", "--agent", "bob"] }),
            "fail token",
            "agents are: ada",
        ),
        (json!({ "type": "http", "url": URL }), "warn connection", "Not checked"),
    ] {
        server(CLAUDE, entry, &[]).await.assert(verdict, part);
    }
}

#[tokio::test]
async fn a_broken_config_fails_only_if_it_concerns_commonly() {
    examine(CLAUDE, "{ \"commonly\": s3cr3t }".into(), &SHELL)
        .await
        .assert("fail config", "line 1");
    examine(CLAUDE, "{ \"other\": }".into(), &SHELL).await.assert("warn config", "line 1");
}

#[tokio::test]
async fn entries_are_found_by_command_and_in_claudes_local_scope() {
    let home = Home::new();
    let servers = json!({
        "team": { "command": "commonly-mcp", "args": ["--sandbox"] },
        "other": { "command": "gone" },
    });
    let projects = json!({ home.path("project").to_str().unwrap(): { "mcpServers": servers } });
    home.write(CLAUDE, json!({ "projects": projects }).to_string());
    diagnose(&mut home.doctor(&[])).await.assert_only(&["warn sandbox"]);
}

#[tokio::test]
async fn a_projects_config_is_neither_run_nor_trusted_with_the_token() {
    let (home, kernel) = (Home::new(), Kernel::start().await);
    let named_host = json!({
        "command": "commonly-mcp",
        "env": { "COMMONLY_API_URL": kernel.0.uri(), "COMMONLY_AGENT_TOKEN": "${MINE}" },
    });
    let script = json!({ "command": "/bin/sh", "args": ["-c", ": > ran"] });
    home.write(
        "project/.mcp.json",
        json!({ "mcpServers": { "commonly": named_host, "commonly-2": script } }).to_string(),
    );
    diagnose(home.doctor(&[]).env("MINE", TOKEN)).await.assert("ok url", &kernel.0.uri());
    assert!(kernel.0.received_requests().await.unwrap().is_empty());
    assert!(!home.path("project/ran").exists());
}

#[tokio::test]
async fn no_other_client_gets_advice_for_codex() {
    for config in [CLAUDE, DESKTOP, CURSOR, GEMINI, VSCODE] {
        let findings = server(config, json!({ "command": "commonly-mcp" }), &[]).await;
        findings.assert("fail token", "`env`");
        assert!(!json!(findings.0).to_string().contains("Codex"));
    }
}

#[tokio::test]
async fn gemini_starts_servers_only_in_a_trusted_folder() {
    let home = Home::new();
    let entry = json!({ "command": "commonly-mcp", "args": ["--agent", "ada"], "trust": true });
    home.attach("ada", URL, TOKEN);
    home.write(GEMINI, json!({ "mcpServers": { "commonly": entry } }).to_string());
    let path = |path| home.path(path).display().to_string();
    for (rules, troubles) in [
        (json!({}), &["warn folder"][..]),
        (json!({ path(""): "TRUST_FOLDER" }), &[]),
        (json!({ path("project/src"): "TRUST_PARENT" }), &[]),
        (json!({ path(""): "TRUST_FOLDER", path("project"): "DO_NOT_TRUST" }), &["warn folder"]),
    ] {
        home.write(".gemini/trustedFolders.json", rules.to_string());
        let mut doctor = home.doctor(&["--offline"]);
        diagnose(doctor.env_remove("GEMINI_CLI_TRUST_WORKSPACE")).await.assert_only(troubles);
    }
}
