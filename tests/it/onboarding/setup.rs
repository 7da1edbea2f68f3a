//! `setup` writes each client's config, and damages nothing that was there.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use super::home::*;
use crate::support::kernel::Kernel;
use crate::support::{PROGRAM, assert_has, assert_includes, clean};

const CODEX_TOKEN: &str = ".commonly/commonly-mcp/codex.env";

fn mode(home: &Home, path: &str) -> u32 {
    fs::metadata(home.path(path)).unwrap().permissions().mode() & 0o777
}

#[tokio::test]
async fn writes_what_it_prints_and_keeps_the_token_apart() {
    for (client, config) in CONFIGS {
        let home = Home::new();
        let printed =
            succeed(&mut home.command(&["setup", client, "--instance", URL])).await.stdout;
        assert!(!home.path(config).exists() && !home.path(".commonly").exists());

        succeed(&mut home.setup(client)).await;
        assert_eq!(home.read(config), printed);
        let token_file = format!(".commonly/commonly-mcp/{client}.env");
        assert_eq!(home.read(&token_file), format!("COMMONLY_AGENT_TOKEN={TOKEN}\n"));
        assert_eq!(mode(&home, &token_file), 0o600);

        assert_has(succeed(&mut home.setup(client)).await.stdout, "already has");
        assert_eq!(home.read(config), printed);
        diagnose(&mut home.doctor(&["--offline"]))
            .await
            .assert("ok url", URL)
            .assert("ok token", &token_file);
    }
}

#[tokio::test]
async fn codex_gets_what_unattended_runs_need() {
    let home = Home::new();
    home.attach("ada", URL, TOKEN);
    let mut setup = home.command(&["setup", "codex", "--agent", "ada", "--write"]);
    succeed(setup.env("HTTPS_PROXY", format!("http://me:{SECRET}@127.0.0.1:9"))).await;
    let expected = format!(
        "[mcp_servers.commonly]\ncommand = {PROGRAM:?}\nargs = [\"--agent\", \"ada\"]\n\
         required = true\n\
         default_tools_approval_mode = \"approve\"\nenv_vars = [\"HTTPS_PROXY\"]\n"
    );
    assert_eq!(home.read(CODEX), expected);
    assert!(!home.path(CODEX_TOKEN).exists());
}

#[tokio::test]
async fn keeps_every_other_key_and_comment() {
    let toml = "# mine\nmodel   = 'o'  # why\nwhen = 2026-01-01\n\n\
        [mcp_servers.other]\ncommand = 'x'\n\n[[hooks]]\nn = 1.0\n";
    let jsonc = "// mine\n{\n\t\"inputs\": [1.0, 1e400], /* why */\n\
        \t\"servers\": {\n\t\t\"other\": {}, // é\n\t},\n}\n";
    for (client, config, before) in [("codex", CODEX, toml), ("vscode", VSCODE, jsonc)] {
        let home = Home::new();
        home.write(config, before);
        succeed(&mut home.setup(client)).await;
        let after = home.read(config);
        let mut lines = after.lines();
        assert!(before.lines().all(|old| lines.any(|new| new == old)), "{after}");
        assert_has(&after, "--env-file");
    }
}

#[tokio::test]
async fn replaces_the_official_server_and_loses_nothing() {
    let toml = r#"[mcp_servers.commonly]
command = "npx" # one
args = [
  "-y", # two
  "@commonlyai/mcp@latest",
]
default_tools_approval_mode = "prompt"
[mcp_servers.commonly.env]
# three
COMMONLY_AGENT_TOKEN = "cm_agent_old_s3cr3t" # four
KEPT = "yes"
"#;
    let jsonc = r#"{ "mcpServers": { "commonly": {
  "command": "npx", // one
  "args": ["-y", /* two */ "@commonlyai/mcp@latest"], "mode": "prompt",
  "env": {
    // three
    "COMMONLY_AGENT_TOKEN": "cm_agent_old_s3cr3t", // four
    "KEPT": "yes"
  } } } }"#;
    for (client, config, before) in [("codex", CODEX, toml), ("cursor", CURSOR, jsonc)] {
        let home = Home::new();
        home.write(config, before);
        succeed(&mut home.setup(client)).await;
        let after = home.read(config);
        for kept in [" one", " two", " three", " four", "KEPT", "\"prompt\""] {
            assert_eq!(after.matches(kept).count(), 1, "{kept} in {after}");
        }
        assert!(!after.contains(SECRET) && !after.contains("npx"), "{after}");
        assert_has(home.read(&format!(".commonly/commonly-mcp/{client}-2.env")), "cm_agent_old_");
        succeed(&mut home.setup(client)).await;
        assert_eq!(home.read(config), after);
    }
}

#[tokio::test]
async fn edits_every_way_of_writing_a_toml_table() {
    for before in [
        "mcp_servers = { other = { command = 'x' } }",
        "mcp_servers.commonly.command = 'x'\n[after]\nkey = 1",
        "[mcp_servers]\ncommonly = { command = 'x', env = { COMMONLY_API_URL = 'old' } }",
        "[mcp_servers.commonly.tools.commonly_react]\napproval_mode = 'approve'\n# the end",
    ] {
        let home = Home::new();
        home.write(CODEX, before);
        succeed(&mut home.setup("codex")).await;
        diagnose(&mut home.doctor(&["--offline"])).await.assert("ok url", URL).assert_only(&[]);
    }
}

#[tokio::test]
async fn a_new_token_keeps_the_old_one_and_the_users_flags() {
    let home = Home::new();
    let args = ["--agent=old", "--read-only", "--instance", "old", "--toolsets", "chat"];
    home.write(
        CLAUDE,
        json!({
            "mcpServers": { "commonly": { "command": "/bin/commonly-mcp-0.1", "args": args } },
        })
        .to_string(),
    );
    succeed(&mut home.setup("claude")).await;
    succeed(home.setup("claude").env("COMMONLY_AGENT_TOKEN", "cm_agent_$other#'s3cr3t")).await;

    assert_has(home.read(".commonly/commonly-mcp/claude.env"), TOKEN);
    let second = home.path(".commonly/commonly-mcp/claude-2.env");
    let kernel = Kernel::start().await;
    let mut whoami = clean(PROGRAM);
    whoami.args(["call", "whoami", "--instance", &kernel.0.uri(), "--env-file"]).arg(&second);
    succeed(&mut whoami).await;
    let sent = &kernel.requests("GET /installations").await[0];
    assert_eq!(sent.headers["authorization"], "Bearer cm_agent_$other#'s3cr3t");
    let config: Value = serde_json::from_str(&home.read(CLAUDE)).unwrap();
    let args =
        json!(["--instance", URL, "--env-file", second, "--read-only", "--toolsets", "chat"]);
    assert_includes(&config["mcpServers"]["commonly"], json!({ "type": "stdio", "args": args }));
}

#[tokio::test]
async fn leaves_a_file_that_it_cannot_edit_untouched() {
    let deep = "[".repeat(100_000);
    let docker = b"[mcp_servers.commonly]\ncommand = 'docker'\n\
        args = ['--name', 'commonly-mcp', 's3cr3t']";
    let cases: [(_, _, &[u8], _); 11] = [
        ("codex", CODEX, docker, "runs something else"),
        ("codex", CODEX, b"a = 1\ntoken = s3cr3t\n", "syntax error at line 2"),
        ("codex", CODEX, b"mcp_servers = 1", "\"mcp_servers\" that is not a table"),
        ("codex", CODEX, b"# caf\xe9", "not UTF-8"),
        ("codex", CODEX, b"[mcp_servers.commonly]\nurl = 'x'", "another --name"),
        ("claude", CLAUDE, b"{\n\"a\": s3cr3t }", "line 2"),
        ("claude", CLAUDE, b"{} // Claude Code reads no comments", "syntax error"),
        ("claude", CLAUDE, b"[]", "does not hold a JSON object"),
        ("cursor", CURSOR, b"{ \"mcpServers\": [] }", "not an object"),
        ("cursor", CURSOR, b"{ \"mcpServers\": {}, \"mcpServers\": {} }", "a key twice"),
        ("cursor", CURSOR, deep.as_bytes(), "nesting depth"),
    ];
    for (client, config, before, cause) in cases {
        let home = Home::new();
        let path = home.write(config, before);
        refuse(&mut home.setup(client), cause).await;
        assert_eq!(fs::read(path).unwrap(), before);
        assert!(!home.path(".commonly").exists());
    }
}

#[tokio::test]
async fn respects_a_link_and_a_mode() {
    let home = Home::new();
    let target = home.write("dotfiles/claude.json", "{}");
    symlink(&target, home.path(CLAUDE)).unwrap();
    fs::set_permissions(&target, Permissions::from_mode(0o440)).unwrap();
    refuse(&mut home.setup("claude"), "read-only").await;

    fs::set_permissions(&target, Permissions::from_mode(0o640)).unwrap();
    succeed(&mut home.setup("claude")).await;
    assert!(home.path(CLAUDE).is_symlink());
    assert_has(home.read("dotfiles/claude.json"), "commonly");
    assert_eq!(mode(&home, CLAUDE), 0o640);
    assert_eq!(fs::read_dir(home.path("dotfiles")).unwrap().count(), 1);
}

#[tokio::test]
async fn writes_where_the_user_or_the_client_says() {
    let home = Home::new();
    for (client, variable, config) in [
        ("codex", "CODEX_HOME", "moved/config.toml"),
        ("claude", "CLAUDE_CONFIG_DIR", "moved/.claude.json"),
        ("gemini", "GEMINI_CLI_HOME", "moved/.gemini/settings.json"),
    ] {
        succeed(home.setup(client).env(variable, home.path("moved"))).await;
        assert_has(home.read(config), "--env-file");
    }
    succeed(home.setup("claude").args(["--config", ".mcp.json", "--name", "second"])).await;
    assert_has(home.read("project/.mcp.json"), "\"second\"");
}

#[tokio::test]
async fn takes_the_token_from_stdin_or_an_env_file() {
    for flags in [&[][..], &["--env-file", ".commonly-env"]] {
        let home = Home::new();
        home.write("project/.commonly-env", format!("COMMONLY_TOKEN={TOKEN}\n"));
        let input = home
            .write("input", if flags.is_empty() { format!("{TOKEN}\r\n") } else { String::new() });
        let mut setup = home.setup("codex");
        succeed(
            setup.env_remove("COMMONLY_AGENT_TOKEN").args(flags).stdin(File::open(input).unwrap()),
        )
        .await;
        assert_has(home.read(CODEX_TOKEN), TOKEN);
    }
}

#[tokio::test]
async fn refuses_bad_input_and_writes_nothing() {
    let home = Home::new();
    home.attach("$ada", URL, TOKEN);
    refuse(&mut home.command(&["setup", "codex", "--write"]), "COMMONLY_API_URL is not set").await;
    refuse(home.setup("codex").env_remove("COMMONLY_AGENT_TOKEN"), "no token was given").await;
    refuse(home.setup("codex").env("COMMONLY_AGENT_TOKEN", "eyJs3cr3t"), "a person's login").await;
    refuse(home.setup("codex").args(["--agent", TOKEN]), "never an argument").await;
    refuse(home.setup("codex").args(["--name", "a.b"]), "only letters").await;
    refuse(home.setup("gemini").args(["--agent", "$ada"]), "as a variable").await;
    assert!(![CODEX, GEMINI, CODEX_TOKEN].iter().any(|path| home.path(path).exists()));
}
