//! `setup` and `doctor` go by the entry that wins, also from a subfolder.

use commonly_mcp::sandbox;
use serde_json::json;
use tokio::process::Command;

use super::home::*;
use crate::support::assert_has;

/// A home whose own entry acts as `mine`, with a git project, and the kernel's URL.
async fn with_project() -> (Home, String) {
    let (home, url) = (Home::new(), sandbox::start().await.unwrap().to_string());
    home.write("project/.git/HEAD", "");
    home.write("project/src/main.rs", "");
    home.attach("mine", &url, &sandbox::token("mine"));
    succeed(home.switch("claude").args(["--agent", "mine"])).await;
    (home, url)
}

fn below(home: &Home, mut command: Command) -> Command {
    command.current_dir(home.path("project/src"));
    command
}

#[tokio::test]
async fn claudes_local_entry_is_the_one_replaced() {
    let (home, url) = with_project().await;
    let mut config = home.json(CLAUDE);
    let project = home.path("project").display().to_string();
    config["projects"][&project]["mcpServers"]["commonly"] =
        official(&url, &sandbox::token("local"));
    home.write(CLAUDE, config.to_string());
    diagnose(&mut below(&home, home.doctor(&[])))
        .await
        .assert("fail scope", "local scope")
        .assert("ok agent", "(local, ");
    refuse(home.switch("claude").args(["--config", ".mcp.json"]), "wins over that file").await;
    let elsewhere = succeed(home.switch("claude").current_dir(home.path(""))).await;
    assert_has(elsewhere.stderr, "Run setup there");

    assert_has(succeed(&mut below(&home, home.switch("claude"))).await.stdout, "(local, ");
    assert_eq!(home.json(CLAUDE)["mcpServers"], config["mcpServers"]);
    diagnose(&mut below(&home, home.doctor(&[])))
        .await
        .assert("ok scope", "It is not used here")
        .assert("ok agent", "(local, ")
        .assert_only(&[]);
}

#[tokio::test]
async fn a_projects_entry_is_named_and_stays_portable() {
    let (home, url) = with_project().await;
    let before = official_config("claude", &url, "${TEAM_TOKEN}");
    let shared = home.write("project/.mcp.json", &before);
    refuse(&mut below(&home, home.switch("claude")), ".mcp.json has a server").await;
    diagnose(&mut below(&home, home.doctor(&[]))).await.assert("fail scope", "--config");

    let mut switch = home.switch("claude");
    succeed(switch.arg("--config").arg(&shared).env("TEAM_TOKEN", sandbox::token("team"))).await;
    let after = home.read("project/.mcp.json");
    assert_has(&after, "\"commonly-mcp\"");
    assert_has(&after, "\"~/.commonly/commonly-mcp/project-claude.env\"");
    diagnose(&mut below(&home, home.doctor(&[]))).await.assert("ok agent", "(team, ");

    let teammate = Home::new();
    let copy = teammate.write("elsewhere/.mcp.json", &after);
    let mut join = teammate.switch("claude");
    let join = join.arg("--config").arg(copy).env("COMMONLY_AGENT_TOKEN", sandbox::token("bob"));
    assert_has(succeed(join).await.stdout, "(bob, ");
    assert_eq!(teammate.read("elsewhere/.mcp.json"), after);
    let rotate = join.args(["--instance", &url]).env("COMMONLY_AGENT_TOKEN", sandbox::token("new"));
    refuse(rotate, "holds another token").await;
    assert_eq!(teammate.read("elsewhere/.mcp.json"), after);

    home.write("project/.mcp.json", after.replace(url.trim_end_matches('/'), URL));
    diagnose(&mut home.doctor(&[])).await.assert("fail url", "belongs to");

    home.write("project/.mcp.json", after);
    succeed(home.undo("claude").arg("--config").arg(&shared)).await;
    assert_eq!(home.read("project/.mcp.json"), before);
    assert_eq!(home.json(CLAUDE)["mcpServers"]["commonly"]["args"], json!(["--agent", "mine"]));
}
