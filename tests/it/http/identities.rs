//! Many agents share one HTTP server, and each sees only what is its own.

use commonly_mcp::sandbox::{self, POD_ID, token};
use futures::future::join_all;
use serde_json::json;

use crate::protocol::modern;
use crate::support::fleet::{CLIENT, Fleet, http_server, json_of, rpc, status, text_of};
use crate::support::kernel::{Kernel, TOKEN};
use crate::support::mcp::{initialize, outcome, tool_call};
use crate::support::{assert_has, assert_includes};

async fn on_sandbox(flags: &[&str]) -> Fleet {
    Fleet::start(http_server(sandbox::start().await.unwrap().as_str()).args(flags)).await
}

#[tokio::test]
async fn two_hundred_identities_at_once_never_cross() {
    let fleet = on_sandbox(&[]).await;
    let turn = async |number: usize| {
        let (name, pod) = (format!("agent{number}"), format!("Pod {number}"));
        let call = async |tool, arguments| fleet.call(&token(&name), tool, arguments).await;
        call("create_pod", json!({ "name": pod })).await.unwrap();
        call("save_my_memory", json!({ "section": "long_term", "content": name })).await.unwrap();
        call("post_message", json!({ "podId": pod, "content": name })).await.unwrap();
        assert_eq!(call("whoami", json!({})).await.unwrap()["name"], name);
        assert_eq!(call("read_agent_memory", json!({})).await.unwrap()["content"], name);
        let chat = call("get_messages", json!({ "podId": pod })).await.unwrap();
        assert_includes(&chat, json!({ "messages": [{ "username": name, "content": name }] }));
        let neighbour =
            call("get_messages", json!({ "podId": format!("Pod {}", number + 1) })).await;
        assert_eq!(neighbour.unwrap_err()["status"], 404);
    };
    join_all((0..200).map(turn)).await;
}

#[tokio::test]
async fn the_servers_own_token_is_never_lent() {
    let kernel = Kernel::start().await;
    let fleet = Fleet::start(http_server(&kernel.0.uri()).env("COMMONLY_AGENT_TOKEN", TOKEN)).await;
    let post = |path| CLIENT.post(format!("{}{path}", fleet.url)).body("{}");
    for request in [
        post("/mcp"),
        post("/messages"),
        fleet.get("/sse"),
        post("/mcp").bearer_auth("eyJ.login"),
        post("/mcp").basic_auth(TOKEN, None::<&str>),
    ] {
        let response = request.send().await.unwrap();
        assert_eq!(response.status(), 401);
        assert_has(response.headers()["www-authenticate"].to_str().unwrap(), "Bearer");
    }
    assert!(kernel.0.received_requests().await.unwrap().is_empty());
}

#[tokio::test]
async fn every_revision_is_served_without_a_session() {
    let (fleet, ada) = (on_sandbox(&[]).await, token("ada"));
    let whoami = tool_call("whoami", json!({}));
    for revision in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let greeting = fleet.post(&ada, "initialize", initialize(revision)).send().await.unwrap();
        assert_eq!(greeting.headers().get("mcp-session-id"), None);
        let call =
            fleet.post(&ada, "tools/call", whoami.clone()).header("mcp-protocol-version", revision);
        assert_eq!(outcome("whoami", &json_of(call).await).unwrap()["name"], "ada");
    }
    let call =
        fleet.post(&ada, "tools/call", modern(whoami)).header("mcp-protocol-version", "2026-07-28");
    let call = call.header("mcp-method", "tools/call").header("mcp-name", "commonly_whoami");
    assert_eq!(outcome("whoami", &json_of(call).await).unwrap()["name"], "ada");
}

#[tokio::test]
async fn progress_turns_the_reply_into_a_stream() {
    // Progress is reported between polls, so the kernel must not hold one for the whole wait.
    let kernel = Kernel::start().await;
    kernel.on("GET /events", crate::support::kernel::answer(200, json!({ "events": [] }))).await;
    let fleet = Fleet::start(http_server(&kernel.0.uri()).arg("--inbox")).await;
    let mut wait = tool_call("wait_for_events", json!({ "timeoutSeconds": 2 }));
    wait["_meta"] = json!({ "progressToken": 1 });
    let events = text_of(fleet.post(&token("ada"), "tools/call", wait)).await;
    assert_has(&events, r#"data: {"jsonrpc":"2.0","method":"notifications/progress""#);
    assert_has(&events, r#""structuredContent":{"events":[]}"#);
}

#[tokio::test]
async fn a_stream_takes_messages_only_from_the_token_that_opened_it() {
    let fleet = on_sandbox(&[]).await;
    let mut stream = fleet.stream(&token("ada")).await;
    let whoami = |name, endpoint: &str| {
        status(rpc(endpoint, &token(name), "tools/call", tool_call("whoami", json!({}))))
    };
    assert_eq!(
        (whoami("bruno", &stream.endpoint).await, whoami("ada", &stream.endpoint).await),
        (404, 202)
    );
    let reply = serde_json::from_str(&stream.next().await.unwrap()).unwrap();
    assert_eq!(outcome("whoami", &reply).unwrap()["name"], "ada");
    let endpoint = stream.endpoint.clone();
    drop(stream);
    crate::support::eventually("the stream is forgotten", async || {
        whoami("ada", &endpoint).await == 404
    })
    .await;
}

#[tokio::test]
async fn a_header_narrows_the_tools_and_never_widens_them() {
    let (fleet, ada) = (on_sandbox(&["--toolsets", "feed,files"]).await, token("ada"));
    let list = || fleet.post(&ada, "tools/list", json!({}));
    let narrowed = json_of(
        list().header("x-mcp-toolsets", "feed, inbox, tasks").header("x-mcp-readonly", "true"),
    )
    .await;
    assert_includes(&narrowed["result"]["tools"], json!([{ "name": "commonly_get_posts" }]));
    let post = fleet.post(
        &ada,
        "tools/call",
        tool_call("create_post", json!({ "podId": POD_ID, "content": "x" })),
    );
    assert_has(text_of(post.header("x-mcp-readonly", "1")).await, "Unknown tool");
    assert_has(text_of(list().header("x-mcp-toolsets", "fead")).await, "closest");
    assert_eq!(status(list().header("x-mcp-readonly", "maybe")).await, 400);
}

#[tokio::test]
async fn a_path_is_neither_offered_nor_read_but_the_largest_inline_file_works() {
    use base64::Engine;
    let (fleet, ada) = (on_sandbox(&[]).await, token("ada"));
    let listed = text_of(fleet.post(&ada, "tools/list", json!({}))).await;
    assert!(!listed.contains("filePath") && !listed.contains("download_file"));
    let local =
        fleet.call(&ada, "attach_file", json!({ "podId": POD_ID, "filePath": "Cargo.toml" })).await;
    assert_eq!(local.unwrap_err()["status"], 403);
    let content =
        base64::prelude::BASE64_STANDARD.encode(vec![0; commonly_tools::UPLOAD_LIMIT as usize]);
    let largest = fleet
        .call(
            &ada,
            "attach_file",
            json!({ "podId": POD_ID, "fileName": "a.zip", "content": content }),
        )
        .await;
    assert_eq!(largest.unwrap()["size"], commonly_tools::UPLOAD_LIMIT);
}
