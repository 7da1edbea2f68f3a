//! Files as Windows and editors save them read like clean ones.

use serde_json::json;

use super::home::*;
use crate::support::assert_has;
use crate::support::kernel::Kernel;

fn forms(text: &str) -> [Vec<u8>; 5] {
    let crlf = text.replace('\n', "\r\n");
    let utf16 = format!("\u{feff}{crlf}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    [
        text.trim_end().into(),
        format!("\u{feff}{text}").into(),
        format!("\u{feff}{crlf}").into(),
        crlf.into(),
        utf16,
    ]
}

#[tokio::test]
async fn settings_files() {
    let (kernel, home) = (Kernel::start().await, Home::new());
    let url = kernel.0.uri();
    let agent = format!("{:#}\n", json!({ "instanceUrl": url, "runtimeToken": TOKEN }));
    let instances = format!("{:#}\n", json!({ "instances": { "dev": { "url": url } } }));
    let env_file = ["--env-file", "env", "--instance", &url];
    let files: [(_, _, &[&str]); 7] = [
        ("token", format!("{TOKEN}\n"), &["--instance", &url]),
        ("token", format!(" \"{TOKEN}\" \n\n"), &["--instance", &url]),
        (".commonly/config.json", instances, &["--instance", "dev"]),
        (".commonly/tokens/ada.json", agent, &["--agent", "ada"]),
        ("project/env", format!("COMMONLY_TOKEN={TOKEN}\n"), &env_file),
        ("project/env", format!("export COMMONLY_TOKEN='{TOKEN}' # mine\n"), &env_file),
        (
            "project/env",
            format!("# mine\n\nCOMMONLY_API_URL = {url}\nCOMMONLY_AGENT_TOKEN=\"{TOKEN}\"\n"),
            &env_file[..2],
        ),
    ];
    let mut runs = 0;
    for (path, text, flags) in files {
        for form in forms(&text) {
            home.write(path, form);
            let mut call = home.command(&["call", "whoami"]);
            succeed(call.args(flags).env("COMMONLY_TOKEN_FILE", home.path("token"))).await;
            runs += 1;
        }
    }
    let requests = kernel.requests("GET /installations").await;
    assert_eq!(requests.len(), runs);
    assert!(
        requests
            .iter()
            .all(|request| request.headers["authorization"] == format!("Bearer {TOKEN}"))
    );
}

#[tokio::test]
async fn client_configs() {
    let toml = "# é\nnotes = \"\"\"\ntwo\nlines\"\"\"\n\
        [mcp_servers.commonly]\ncommand = 'commonly-mcp'\nargs = ['--sandbox']\n";
    let jsonc = "{\n  // é\n  \"mcpServers\": {\n    \"commonly\": { \
        \"command\": \"commonly-mcp\", \"args\": [\"--sandbox\"] }\n  }\n}\n";
    for (client, config, text) in [("codex", CODEX, toml), ("gemini", GEMINI, jsonc)] {
        let home = Home::new();
        home.write(config, text);
        succeed(&mut home.setup(client)).await;
        let clean = home.read(config);
        for form in forms(text) {
            home.write(config, &form);
            let findings = diagnose(&mut home.doctor(&[])).await;
            findings.assert("warn sandbox", "--sandbox is on");
            if form.contains(&0) {
                findings.assert("warn config", "UTF-16");
            } else if client == "gemini" && form.starts_with("\u{feff}".as_bytes()) {
                findings.assert("warn config", "BOM");
            }
            succeed(&mut home.setup(client)).await;
            let line_end = if form.contains(&b'\r') { "\r\n" } else { "\n" };
            assert_eq!(home.read(config).trim_end(), clean.trim_end().replace('\n', line_end));
        }
    }
}

#[tokio::test]
async fn a_config_with_nothing_in_it() {
    for text in ["", "\u{feff}", "\r\n", "// mine"] {
        let home = Home::new();
        home.write(VSCODE, text);
        succeed(&mut home.setup("vscode")).await;
        assert_has(home.read(VSCODE), text.trim().trim_start_matches('\u{feff}'));
        diagnose(&mut home.doctor(&["--offline"])).await.assert("ok url", URL);
    }
}

#[tokio::test]
async fn gateway_configs() {
    let home = Home::new();
    let (main, included) = (
        forms("{\n// mine\nagents: { $include: 'agents' },\n}\n"),
        forms("{\ndefaults: { heartbeat: { global: true } }\n}\n"),
    );
    for (main, included) in main.into_iter().zip(included) {
        home.write("project/main", main);
        home.write("project/agents", included);
        let findings = diagnose(&mut home.doctor(&["--gateway-config", "main"])).await;
        findings.assert("fail heartbeat", "agents.defaults.heartbeat.global");
    }
}
