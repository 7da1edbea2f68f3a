//! `setup commonly-cli` switches an attached agent, and `doctor` checks it.

use serde_json::{Value, json};
use tokio::process::Command;

use super::home::*;
use crate::support::PROGRAM;
use crate::support::kernel::{Kernel, answer, body_of};

const FILE: &str = ".commonly/tokens/ada.json";

/// As `commonly agent attach codex` leaves it. `narrowed` is what the kernel says of the agent.
async fn attached(sandbox: Value, narrowed: Option<bool>) -> (Home, Kernel) {
    let (home, kernel) = (Home::new(), Kernel::start().await);
    let mut agent = body_of("auth/installations");
    agent["outsiderGrantNarrowed"] = json!(narrowed);
    kernel.on("GET /installations", answer(200, agent)).await;
    let env = official("${COMMONLY_API_URL}", "${COMMONLY_AGENT_TOKEN}")["env"].take();
    let servers = json!([
        { "name": "notes", "command": ["notes"] },
        { "name": "commonly", "command": ["npx", "-y", "@commonlyai/mcp@latest"], "env": env },
    ]);
    let file = json!({
        "instanceUrl": kernel.0.uri(), "runtimeToken": TOKEN, "adapter": "codex",
        "environment": { "mcp": servers, "sandbox": sandbox },
    });
    home.write(FILE, format!("{file:#}"));
    (home, kernel)
}

fn setup(home: &Home, flags: &[&str]) -> Command {
    home.command(&[&["setup", "commonly-cli", "--agent", "ada"], flags].concat())
}

#[tokio::test]
async fn an_attached_agent_acts_as_itself_and_goes_back() {
    let (home, _kernel) = attached(json!({}), None).await;
    let mut before = home.json(FILE);
    home.write(CODEX, official_config("codex", URL, TOKEN));
    diagnose(&mut home.doctor(&["--offline"])).await.assert("fail identity", "commonly-cli");
    refuse(&mut setup(&home, &["--write", "--inbox"]), "events").await;
    refuse(&mut home.switch("commonly-cli"), "--agent NAME").await;
    succeed(&mut setup(&home, &[])).await;
    assert_eq!(home.json(FILE), before);

    succeed(&mut setup(&home, &["--write", "--read-only"])).await;
    let mut after = home.json(FILE);
    let command = json!([PROGRAM, "--agent", "ada", "--read-only"]);
    assert_eq!(after["environment"]["mcp"][1]["command"], command);
    let findings = diagnose(&mut home.doctor(&["--offline"])).await;
    findings.assert("ok token", "--agent ada");
    assert!(findings.0.iter().all(|finding| finding["check"] != "identity"));

    for file in [&mut before, &mut after] {
        file["savedAt"] = json!("later");
        file["environment"]["mcp"][0]["command"] = json!(["newer-notes"]);
    }
    home.write(FILE, after.to_string());
    succeed(&mut setup(&home, &["--undo"])).await;
    assert_eq!(home.json(FILE), before);
}

#[tokio::test]
async fn a_public_seat_is_declared() {
    let (home, _kernel) = attached(json!({ "trust": "public" }), Some(false)).await;
    succeed(&mut setup(&home, &["--write"])).await;
    let mut file = home.json(FILE);
    let env = &mut file["environment"]["mcp"][1]["env"];
    let token = "${COMMONLY_AGENT_TOKEN}";
    assert_eq!(*env, json!({ "COMMONLY_AGENT_TOKEN": token, "COMMONLY_MCP_PUBLIC_SEAT": "1" }));
    let findings = diagnose(&mut home.doctor(&[])).await;
    findings.assert("ok agent", "instance");
    assert!(findings.0.iter().all(|finding| finding["check"] != "seat"));

    env["COMMONLY_MCP_PUBLIC_SEAT"] = json!("0");
    home.write(FILE, file.to_string());
    diagnose(&mut home.doctor(&[])).await.assert("fail seat", "public seat");
}

#[tokio::test]
async fn refuses_where_the_cli_would_refuse_every_turn() {
    for (sandbox, narrowed, flags, cause) in [
        (json!({ "trust": "workspace" }), Some(true), &["--write", "--force"][..], "every turn"),
        (json!({ "mode": "microvm" }), Some(false), &["--write", "--force"], "microVM"),
        (json!({ "trust": "public" }), None, &["--write"], "add --force"),
    ] {
        let (home, _kernel) = attached(sandbox, narrowed).await;
        let before = home.read(FILE);
        refuse(&mut setup(&home, flags), cause).await;
        assert_eq!(home.read(FILE), before);
    }
    let (home, _kernel) = attached(json!({ "trust": "public" }), None).await;
    succeed(&mut setup(&home, &["--write", "--force"])).await;
    diagnose(&mut home.doctor(&[])).await.assert("warn seat", "every turn");
}
