//! What users stored with the last release, or wrote against its tools, still works.

use std::collections::BTreeMap;

use commonly_mcp::sandbox;
use serde_json::{Value, json};

use crate::onboarding::home::{CONFIGS, Home, diagnose, succeed};
use crate::support::mcp::Mcp;
use crate::support::{PROGRAM, assert_has, clean, finish, in_repo};

/// The verifier's exit code and its JSON report, run among the stored files.
async fn verify(arguments: &[&str]) -> (Option<i32>, String) {
    let mut verifier = clean(PROGRAM);
    verifier.args(["verify-tool-contract", "--format", "json"]).args(arguments);
    let run = finish(verifier.current_dir(in_repo("tests/fixtures/released"))).await;
    (run.code, run.stdout + &run.stderr)
}

#[tokio::test]
async fn no_tool_of_its_manifests_has_a_breaking_change() {
    // The release listed the card tool only with --ui-cards, which must still be accepted.
    let server = format!("{} --sandbox --inbox --ui-cards tools.json", shell_words::quote(PROGRAM));
    for manifest in ["tools.json", "saved.json"] {
        let (code, report) = verify(&["--manifest", manifest, "--mcp-command", &server]).await;
        assert_eq!(code, Some(0), "{report}");
    }
}

#[tokio::test]
async fn its_waivers_still_waive_every_finding() {
    let check =
        ["--manifest", "declared.json", "--snapshot", "actual.json", "--prompts", "prompts"];
    assert_eq!(verify(&check).await.0, Some(1));
    let waiving = [&check[..], &["--waivers", "waivers.json", "--fail-on", "info"]].concat();
    let (code, report) = verify(&waiving).await;
    assert_eq!(code, Some(0), "{report}");
}

fn arguments_of_entry(client: &str, config: &str) -> Vec<String> {
    if client == "codex" {
        let config: toml_edit::DocumentMut = config.parse().unwrap();
        let arguments = config["mcp_servers"]["commonly"]["args"].as_array().unwrap();
        return arguments.iter().map(|word| word.as_str().unwrap().into()).collect();
    }
    let config: Value = serde_json::from_str(config).unwrap();
    let servers = config.get("mcpServers").unwrap_or(&config["servers"]);
    serde_json::from_value(servers["commonly"]["args"].clone()).unwrap()
}

#[tokio::test]
async fn each_entry_that_its_setup_wrote_acts_as_its_agent_and_needs_no_rewriting() {
    let homes: BTreeMap<String, BTreeMap<String, String>> =
        serde_json::from_str(include_str!("../fixtures/released/homes.json")).unwrap();
    let url = sandbox::start().await.unwrap();
    for files in homes.values() {
        let home = Home::new();
        for (path, text) in files {
            let text = (text.replace("$PROGRAM", PROGRAM))
                .replace("$HOME/", home.path("").to_str().unwrap())
                .replace("$URL", url.as_str().trim_end_matches('/'))
                .replace("$TOKEN", &sandbox::token("stored"));
            home.write(path, text);
        }
        for (client, path) in CONFIGS {
            let config = home.read(path);
            let mut server = home.command(&[]);
            let mut agent = Mcp::start(server.args(arguments_of_entry(client, &config))).await;
            assert_eq!(agent.ok("whoami", json!({})).await["name"], "stored", "{client}");
            assert_has(succeed(&mut home.switch(client)).await.stdout, "already has the server");
            assert_eq!(home.read(path), config);
        }
        let findings = diagnose(&mut home.doctor(&[])).await;
        assert!(findings.0.iter().all(|finding| finding["status"] != "fail"), "{:?}", findings.0);
    }
}
