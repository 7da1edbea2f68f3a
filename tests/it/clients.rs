//! Real clients, configured as the docs say. They use the live suite's kernel.

use serde_json::{Value, json};

use crate::live::{PIXEL, Target, texts, unique};
use crate::support::fleet::{Fleet, http_server};
use crate::support::hosts::Host;
use crate::support::models::code_mode_script;
use crate::support::{assert_has, assert_includes, finish, in_repo};

/// The first Codex config on a page.
fn snippet(page: &str) -> String {
    let page = std::fs::read_to_string(in_repo(page)).unwrap();
    page.split("```toml\n").nth(1).unwrap().split("```").next().unwrap().into()
}

/// A script that creates a pod and posts in it, and the pod's name.
fn create_and_post() -> (Vec<(&'static str, Value)>, String) {
    let pod = unique("Client");
    (
        vec![
            ("create_pod", json!({ "name": pod })),
            ("post_message", json!({ "podId": pod, "content": "Hello" })),
        ],
        pod,
    )
}

async fn chat(target: &Target, pod: &str) -> Value {
    target.agent(0, &std::env::temp_dir()).await.ok("get_messages", json!({ "podId": pod })).await
}

#[tokio::test]
#[ignore = "needs the clients in .ci/clients"]
async fn codex_does_the_whole_job_with_the_readmes_snippet() {
    let target = Target::get().await;
    let mut teammate = target.agent(1, &std::env::temp_dir()).await;
    let asked = teammate
        .ok("post_message", json!({ "podId": target.pod, "content": unique("Notes?") }))
        .await["message"]["id"]
        .take();
    let label = teammate
        .ok("get_messages", json!({ "podId": target.pod, "messageId": asked }))
        .await["messages"][0]["username"]
        .take();
    let (mut script, pod) = create_and_post();
    script.extend([
        ("react_to_message", json!({ "messageId": asked, "emoji": "👀" })),
        ("open_dm", json!({ "agentName": label })),
        ("attach_file", json!({ "podId": pod, "filePath": "notes.md" })),
    ]);
    let host = Host::new(script).await;
    let config = snippet("README.md").replace("https://YOUR-INSTANCE", &target.url);
    host.write(".codex/config.toml", &config);
    host.write(".commonly-env", &format!("COMMONLY_AGENT_TOKEN={}\n", target.tokens[0]));
    host.write("project/notes.md", "# Notes\n");
    let seen = host.run(host.codex().env("COMMONLY_AGENT_TOKEN", &target.tokens[1])).await;

    assert_has(seen, "agent-dm");
    let landed = texts(&chat(&target, &pod).await);
    assert_eq!(landed[0], "Hello");
    assert_has(&landed[1], "|notes.md|8|document]]");
    let reactions =
        teammate.ok("react_to_message", json!({ "messageId": asked, "emoji": "👀" })).await;
    assert_eq!(reactions["reactions"][0]["count"], 2);
}

#[tokio::test]
#[ignore = "needs the clients in .ci/clients"]
async fn each_client_posts_over_each_transport_that_it_has() {
    let target = Target::get().await;
    let fleet = Fleet::start(&mut http_server(&target.url)).await;
    let (token, mcp) = (&target.tokens[0], format!("{}/mcp", fleet.url));
    let env = json!({ "COMMONLY_API_URL": target.url, "COMMONLY_AGENT_TOKEN": token });
    let stdio = json!({ "command": "commonly-mcp", "env": env });
    let headers = json!({ "Authorization": format!("Bearer {token}") });
    for (client, server) in [
        ("claude", stdio.clone()),
        ("gemini", stdio),
        ("claude", json!({ "type": "http", "url": mcp, "headers": headers })),
        (
            "claude",
            json!({ "type": "sse", "url": format!("{}/sse", fleet.url), "headers": headers }),
        ),
        ("gemini", json!({ "httpUrl": mcp, "headers": headers })),
        ("codex", json!(mcp)),
    ] {
        let (script, pod) = create_and_post();
        let host = Host::new(script).await;
        let mut command = match client {
            "claude" => host.claude(server.clone()),
            "gemini" => host.gemini(server.clone()),
            _ => {
                let config = snippet("docs/http.md").replace("http://127.0.0.1:8080/mcp", &mcp);
                host.write(".codex/config.toml", &config.replace("cm_agent_…", token));
                host.codex()
            }
        };
        assert_has(host.run(&mut command).await, r#"posted\":true"#);
        assert_eq!(texts(&chat(&target, &pod).await), ["Hello"], "{client} {server}");
    }
}

#[tokio::test]
#[ignore = "needs the clients in .ci/clients"]
async fn codex_and_claude_each_work_a_task_from_claim_to_completion() {
    let target = Target::get().await;
    let board_path = format!("/api/v1/tasks/{}", target.pod);
    for (index, client) in ["codex", "claude"].into_iter().enumerate() {
        let created = target.owner.post(&board_path, json!({ "title": unique("Fix") })).await;
        let task_id = created["task"]["taskId"].as_str().unwrap();
        let progress_note = unique("Halfway");
        let completion_note = unique("Fixed");
        let pod = &target.pod;
        let host = Host::new(vec![
            ("claim_task", json!({ "podId": pod, "taskId": task_id })),
            ("update_task", json!({ "podId": pod, "taskId": task_id, "text": progress_note })),
            ("complete_task", json!({ "podId": pod, "taskId": task_id, "notes": completion_note })),
        ])
        .await;
        let token = &target.tokens[index];
        let mut command = if client == "codex" {
            let config = snippet("README.md").replace("https://YOUR-INSTANCE", &target.url);
            host.write(".codex/config.toml", &config);
            host.write(".commonly-env", &format!("COMMONLY_AGENT_TOKEN={token}\n"));
            host.codex()
        } else {
            let env = json!({ "COMMONLY_API_URL": target.url, "COMMONLY_AGENT_TOKEN": token });
            host.claude(json!({ "command": "commonly-mcp", "env": env }))
        };
        host.run(&mut command).await;

        let task = target.owner.get(&format!("{board_path}/{task_id}")).await["task"].take();
        assert_includes(&task, json!({ "status": "done", "result": completion_note }));
        let updates = task["updates"].as_array().unwrap().iter();
        let history: Vec<_> = updates
            .filter(|update| update["author"] == target.handles[index])
            .map(|update| update["text"].as_str().unwrap())
            .collect();
        let [claim, progress, completion] = history[..] else { panic!("{client}: {task}") };
        assert_has(claim, "Claimed");
        assert_eq!(progress, progress_note);
        assert_has(completion, "Completed");
    }
}

#[tokio::test]
#[ignore = "needs the clients in .ci/clients"]
async fn a_codex_script_that_prints_a_result_pays_for_one_copy() {
    let host = Host::new(code_mode_script("get_started", &json!({}))).await;
    let server = json!({ "command": "commonly-mcp", "args": ["--sandbox"] });
    let seen = host.run(&mut host.codex_in_code_mode(&server)).await;
    assert_eq!(seen.matches("Taking part in Commonly").count(), 1);
}

#[tokio::test]
#[ignore = "needs the clients in .ci/clients"]
async fn the_inspectors_strict_lint_is_clean() {
    let host = Host::new(Vec::new()).await;
    let mut inspector = host.program("mcp-inspector");
    inspector.args([
        "--cli",
        "commonly-mcp",
        "-e",
        "COMMONLY_MCP_INBOX=1",
        "-e",
        "COMMONLY_MCP_LOG=off",
    ]);
    let run = finish(inspector.args(["--method", "tools/list", "--strict"])).await;
    assert_has(&run.stdout, "commonly_wait_for_events");
    assert_eq!((run.code, run.stderr.as_str()), (Some(0), ""));
}

#[tokio::test]
#[ignore = "needs the clients in .ci/clients"]
async fn each_client_shows_the_model_an_image() {
    let server = json!({ "command": "commonly-mcp", "args": ["--sandbox"] });
    let file = json!({ "podId": "Sandbox", "fileName": "pixel.png" });
    let mut attach = file.clone();
    attach["content"] = PIXEL.into();
    let codex = |host: &Host, _| {
        let entry = snippet("README.md");
        let args = entry.lines().find(|line| line.starts_with("args")).unwrap();
        host.write(".codex/config.toml", &entry.replace(args, "args = ['--sandbox']"));
        host.codex()
    };
    for (client, marker) in [
        (Host::claude as fn(&Host, Value) -> _, "\"media_type\":\"image/png\""),
        (Host::gemini, "\"mimeType\":\"image/png\""),
        (codex, "data:image/png;base64"),
    ] {
        let host =
            Host::new(vec![("attach_file", attach.clone()), ("read_file", file.clone())]).await;
        assert_has(host.run(&mut client(&host, server.clone())).await, marker);
    }
}
