//! `setup --wake`, its undoing, and what `doctor` says of it.

use serde_json::json;
use tokio::process::Command;

use crate::onboarding::home::{CLAUDE, CODEX, GEMINI, Home, diagnose, refuse, succeed};
use crate::support::assert_has;
use crate::support::kernel::{Kernel, TOKEN};
use crate::support::team::Team;

const SETTINGS: &str = ".claude/settings.json";

fn setup(home: &Home, url: &str, client: &str, more: &[&str]) -> Command {
    let mut command = home.command(&["setup", client, "--wake", "--write", "--instance", url]);
    command.args(more).env("COMMONLY_AGENT_TOKEN", TOKEN);
    command
}

#[tokio::test]
async fn hooks_join_the_users_own_once_and_undo_takes_them_out() {
    let (kernel, own) = (Team::start().await, json!([{ "hooks": [{ "command": "say done" }] }]));
    for (client, file, event) in [("claude", SETTINGS, "Stop"), ("gemini", GEMINI, "AfterAgent")] {
        let (home, before) = (Home::new(), format!("{:#}\n", json!({ "hooks": { event: own } })));
        home.write(file, &before);
        succeed(&mut setup(&home, &kernel.url, client, &[])).await;
        let once = home.read(file);
        succeed(&mut setup(&home, &kernel.url, client, &[])).await;
        assert_eq!(home.read(file), once);
        let groups = home.json(file)["hooks"][event].take();
        assert_eq!((&groups[0], groups.as_array().unwrap().len()), (&own[0], 2));
        assert_has(&groups[1], &format!("commonly-mcp hook {client}"));

        succeed(&mut home.undo(client)).await;
        assert_eq!(home.read(file), before);
    }
}

#[tokio::test]
async fn it_writes_nothing_that_could_not_work() {
    let (ownerless, kernel, home) = (Kernel::start().await, Team::start().await, Home::new());
    refuse(&mut setup(&home, &ownerless.0.uri(), "claude", &[]), "--wake-from").await;
    refuse(&mut setup(&home, &kernel.url, "cursor", &[]), "--inbox").await;
    home.write(SETTINGS, r#"{"hooks": {"Stop": "mine"}}"#);
    refuse(&mut setup(&home, &kernel.url, "claude", &[]), "not a list").await;
    assert!(!home.path(CLAUDE).exists());
}

#[tokio::test]
async fn senders_are_replaced_and_codex_passes_its_folder_on() {
    let (kernel, home) = (Kernel::start().await, Home::new());
    for who in ["sam", "@morgan, --kim"] {
        let mut setup = setup(&home, &kernel.0.uri(), "codex", &["--wake-from", who]);
        succeed(setup.env("CODEX_HOME", home.path(".codex"))).await;
    }
    assert_has(home.read(CODEX), r#".env", "--wake", "codex", "--wake-from=morgan,--kim"]"#);
    assert_has(home.read(CODEX), r#"env_vars = ["CODEX_HOME"]"#);
}

#[tokio::test]
async fn doctor_follows_the_path_and_names_what_is_left_to_do() {
    let (kernel, home) = (Team::start().await, Home::new());
    let said = succeed(&mut setup(&home, &kernel.url, "claude", &[])).await.stdout;
    assert_has(said, "permissions.allow");
    // Only its command line matters.
    let mut cli = Command::new("sh");
    cli.args(["-c", "read line", "commonly", "agent", "run", "ada"]);
    let _cli = cli.stdin(std::process::Stdio::piped()).kill_on_drop(true).spawn().unwrap();
    let findings = diagnose(&mut home.doctor(&[])).await;
    findings.assert("ok wake", "its owner").assert("ok wake", "The hooks are in");
    findings.assert("warn wake", "ask you").assert("warn wake", "commonly agent run");

    let mut settings = home.json(SETTINGS);
    settings["hooks"]["Stop"] = json!([]);
    home.write(SETTINGS, settings.to_string());
    diagnose(&mut home.doctor(&[])).await.assert("fail wake", "missing");
}
