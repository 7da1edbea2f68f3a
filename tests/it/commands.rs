//! The commands for people: `demo`, `tools` and `call`; and the filters.

use serde_json::json;

use crate::support::kernel::{Kernel, POD};
use crate::support::mcp::Mcp;
use crate::support::{PROGRAM, assert_has, clean, finish};

#[tokio::test]
async fn the_demo_runs_with_no_settings_and_whatever_settings_there_are() {
    let demo = finish(
        clean(PROGRAM)
            .arg("demo")
            .env("COMMONLY_MCP_READ_ONLY", "1")
            .env("HTTP_PROXY", "http://127.0.0.1:1"),
    )
    .await;
    assert_eq!(demo.code, Some(0), "{demo:?}");
    for part in [
        "sandbox",
        "post_message",
        "react_to_message",
        "open_dm",
        "attach_file",
        r#""created":true"#,
        "setup codex",
    ] {
        assert_has(&demo.stdout, part);
    }
}

#[tokio::test]
async fn call_tells_a_result_from_a_tool_error_from_misuse() {
    for (arguments, code, output) in [
        (&["whoami"][..], 0, r#""sandbox":true"#),
        (&["commonly_open_dm", r#"{"agentName":"cleo"}"#], 1, "No member is called"),
        (&["whoami", "[1]"], 2, "not a JSON object"),
    ] {
        let run = finish(clean(PROGRAM).args(["call", "--sandbox"]).args(arguments)).await;
        assert_eq!(run.code, Some(code), "{run:?}");
        assert_has(run.stdout + &run.stderr, output);
    }
}

#[tokio::test]
async fn the_contract_check_is_also_a_subcommand() {
    let verify = |snapshot| {
        let mut command = clean(PROGRAM);
        command.args([
            "verify-tool-contract",
            "--manifest",
            "manifests/tools.json",
            "--snapshot",
            snapshot,
        ]);
        async move { finish(&mut command).await.code }
    };
    assert_eq!(verify("manifests/tools.json").await, Some(0));
    assert_eq!(verify("tests/fixtures/official-0.3.3.tools.json").await, Some(1));
    assert_eq!(verify("absent.json").await, Some(2));
}

async fn listed(flags: &[&str], variables: &[(&str, &str)]) -> Vec<String> {
    let run = finish(clean(PROGRAM).arg("tools").args(flags).envs(variables.iter().copied())).await;
    run.stdout
        .lines()
        .map(|line| line.split(' ').next().unwrap().replace("commonly_", ""))
        .collect()
}

#[tokio::test]
async fn filters_narrow_the_one_catalogue() {
    let default = listed(&[], &[]).await;
    assert_eq!(default.len(), commonly_tools::catalogue::all().len() - 1);
    assert!(!default.iter().any(|name| name == "wait_for_events"));
    assert_eq!(
        listed(&["--toolsets", "feed", "--tools", "whoami", "--read-only"], &[]).await,
        ["whoami", "get_posts"]
    );
    assert_eq!(
        listed(&["--inbox"], &[("COMMONLY_MCP_TOOLS", " commonly_whoami, ")]).await,
        ["whoami", "wait_for_events"]
    );
    let variables = [
        ("COMMONLY_MCP_TOOLSETS", "feed"),
        ("COMMONLY_MCP_INBOX", "1"),
        ("COMMONLY_MCP_READ_ONLY", "Yes"),
    ];
    assert_eq!(listed(&[], &variables).await, ["get_posts"]);
    let withheld =
        [("COMMONLY_MCP_WITHHELD_TOOLS", "commonly_create_post, nonsense ,commonly_get_posts")];
    assert_eq!(listed(&["--toolsets", "feed"], &withheld).await, ["post_thread_comment"]);

    let mistyped = finish(clean(PROGRAM).args(["tools", "--toolsets", "taks"])).await;
    assert_eq!(mistyped.code, Some(2));
    assert_has(mistyped.stderr, r#"the closest is "tasks""#);
}

#[tokio::test]
async fn a_hidden_tool_cannot_be_called() {
    let kernel = Kernel::start().await;
    let post = json!({ "podId": POD, "content": "Hello" });
    for flags in [&["--read-only", "--tools", "post_message,whoami"][..], &["--toolsets", "feed"]] {
        let mut agent = Mcp::start(kernel.server().args(flags)).await;
        assert_has(&agent.error("post_message", post.clone()).await["message"], "Unknown tool");
    }
    let mut agent = Mcp::start(kernel.server().args(["--tools", "get_mesages"])).await;
    assert_has(&agent.error("post_message", post).await["message"], "commonly_get_messages");
    assert!(kernel.calls().await.is_empty());
}
