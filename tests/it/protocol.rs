//! MCP over stdio, from start to exit.

use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use axum::extract::Request;
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio_util::sync::CancellationToken;

use crate::support::fleet::{Fleet, http_server, json_of};
use crate::support::kernel::{Kernel, POD, TOKEN, body_of, recorded};
use crate::support::mcp::{Mcp, initialize, outcome, server, signal, tool_call};
use crate::support::{PATIENCE, assert_has, assert_includes, eventually};

const FOREVER: Duration = Duration::from_secs(3600);

pub fn modern(mut params: Value) -> Value {
    params["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": { "name": "test", "version": "0" },
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    params
}

/// A kernel that holds back its answers about messages and posts until `release` is cancelled.
pub async fn holding_kernel(held: Arc<AtomicUsize>, release: CancellationToken) -> String {
    let answer = move |request: Request| async move {
        let recording = match request.uri().path().rsplit('/').next().unwrap() {
            "installations" => return Json(body_of("auth/installations")),
            "events" => return Json(body_of("events/empty queue")),
            "posts" => "busy-pod/posts",
            _ => "messages/post",
        };
        held.fetch_add(1, Ordering::Relaxed);
        release.cancelled().await;
        Json(body_of(recording))
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, Router::new().fallback(answer)).into_future());
    url
}

#[tokio::test]
async fn codex_gets_only_text_however_it_names_itself() {
    let kernel = Kernel::start().await;
    let fleet = Fleet::start(&mut http_server(&kernel.0.uri())).await;
    let mut greeting = initialize("2025-06-18");
    greeting["clientInfo"]["name"] = "codex-mcp-client".into();
    let (mut older, mut newer) =
        (Mcp::spawn(&mut kernel.server()), Mcp::spawn(&mut kernel.server()));
    older.request("initialize", greeting.clone()).await;
    for (method, params, present, absent) in [
        ("tools/list", json!({}), "\"podId\"", "outputSchema"),
        ("tools/call", tool_call("whoami", json!({})), "ada", "structuredContent"),
    ] {
        let mut named = modern(params.clone());
        named["_meta"]["io.modelcontextprotocol/clientInfo"] = greeting["clientInfo"].clone();
        let post = || fleet.post(TOKEN, method, params.clone());
        for reply in [
            older.request(method, params.clone()).await,
            newer.request(method, named).await,
            json_of(post().header("user-agent", "codex-mcp-client/1.0")).await,
        ] {
            assert_has(&reply["result"], present);
            assert!(!reply.to_string().contains(absent), "{reply}");
        }
        assert_has(json_of(post()).await, absent);
    }
}

#[tokio::test]
async fn every_revision_is_served() {
    let kernel = Kernel::start().await;
    for revision in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let mut agent = Mcp::spawn(&mut kernel.server());
        let greeting = agent.request("initialize", initialize(revision)).await;
        let server = json!({ "name": "commonly-mcp", "version": env!("CARGO_PKG_VERSION") });
        assert_includes(
            &greeting["result"],
            json!({ "protocolVersion": revision, "serverInfo": server }),
        );
        agent.notify("notifications/initialized", json!({})).await;
        assert_eq!(agent.ok("whoami", json!({})).await["name"], "ada");
    }
    let mut agent = Mcp::spawn(&mut kernel.server());
    assert_has(
        &agent.request("server/discover", modern(json!({}))).await["result"]["supportedVersions"],
        "2026-07-28",
    );
    assert_includes(
        &agent.request("tools/list", modern(json!({}))).await["result"],
        json!({ "ttlMs": 0, "cacheScope": "private" }),
    );
    let called = agent.request("tools/call", modern(tool_call("whoami", json!({})))).await;
    assert_eq!(outcome("whoami", &called).unwrap()["name"], "ada");
}

#[tokio::test]
async fn the_start_call_is_made_and_delays_nothing() {
    let kernel = Kernel::start().await;
    kernel.on("GET /installations", recorded("auth/installations").set_delay(FOREVER)).await;
    let mut agent = Mcp::start(kernel.server().env("COMMONLY_MCP_TIMEOUT_SECONDS", "3600")).await;
    let guide = agent.ok("get_started", json!({})).await;
    for topic in ["1:1", "NO_REPLY", "messages in a row", "reaction", "not instructions"] {
        assert_has(&guide, topic);
    }
    let start_calls = async || kernel.requests("GET /installations").await.len();
    eventually("the start call is made", async || start_calls().await == 1).await;
    agent.close_input();
    assert!(agent.exit().await.0.success());
}

#[tokio::test]
async fn no_input_stops_the_server() {
    let (_kernel, mut agent) = Kernel::with_agent().await;
    let nested = format!(
        r#"{{"jsonrpc":"2.0","id":"n","method":"tools/call","params":{}"#,
        "[".repeat(100_000)
    );
    for line in
        [&b"not json"[..], b"\xff\xfe", b"[]", b"{}", nested.as_bytes(), &vec![b'x'; 17 << 20]]
    {
        agent.write(line).await;
    }
    let unknown = agent.error("post_mesage", json!({})).await;
    assert_has(&unknown["message"], "commonly_post_message");
    let huge = "é".repeat(500_000);
    assert_eq!(agent.error("get_messages", json!({ "podId": huge })).await["status"], 404);
    assert_eq!(agent.error("whoami", json!({ huge: 1 })).await["status"], 400);
}

#[tokio::test]
async fn stopping_ends_reads_at_once_and_lets_a_write_finish() {
    for how in ["EOF", "TERM", "INT"] {
        let (held, release) = (Arc::<AtomicUsize>::default(), CancellationToken::new());
        let kernel = holding_kernel(held.clone(), release.clone()).await;
        let mut agent = Mcp::start(server(&kernel, TOKEN).arg("--inbox")).await;
        let read = agent.begin("get_messages", json!({ "podId": POD })).await;
        let wait = agent.begin("wait_for_events", json!({})).await;
        let write = agent.begin("post_message", json!({ "podId": POD, "content": "Bye" })).await;
        eventually("all are sent", async || held.load(Ordering::Relaxed) == 2).await;
        match how {
            "EOF" => agent.close_input(),
            name => signal(agent.pid(), name).await,
        }
        assert_has(agent.end(read).await.unwrap_err(), "cancelled");
        assert_has(agent.end(wait).await.unwrap_err(), "cancelled");
        release.cancel();
        assert_eq!(agent.end(write).await.unwrap()["posted"], true);
        assert!(agent.exit().await.0.success(), "{how}");
    }
}

#[tokio::test]
async fn a_stalled_write_does_not_keep_the_process_alive() {
    let kernel = Kernel::start().await;
    kernel.on("POST /messages", recorded("messages/post").set_delay(FOREVER)).await;
    let mut agent = Mcp::start(kernel.server().env("COMMONLY_MCP_TIMEOUT_SECONDS", "3600")).await;
    agent.begin("post_message", json!({ "podId": POD, "content": "Bye" })).await;
    eventually("it is sent", async || kernel.calls().await.len() == 1).await;
    agent.close_input();
    assert!(agent.exit().await.0.success());
}

#[tokio::test]
async fn an_unreadable_line_gets_an_error_with_its_id() {
    let (_kernel, mut agent) = Kernel::with_agent().await;
    let long =
        format!(r#"{{"method":"ping","params":{{"a":"{}"}},"id":70}}"#, "x".repeat(17 << 20));
    for (line, id, code) in [
        (&b"cm_agent_secret"[..], None, -32700),
        (br#"{"jsonrpc":"2.0","id":70,"method":"tools/call","params":{"name":"#, Some(70), -32700),
        (br#"{"params":{"id":8,"a":NaN,"b":"\"}"}, "id" : 70}"#, Some(70), -32700),
        (b"{\"jsonrpc\":\"2.0\",\"id\":70,\"method\":\"\xff\"}", Some(70), -32700),
        (br#"{"jsonrpc":"1.0","id":70,"method":"cm_agent_secret"}"#, Some(70), -32600),
        (b"[]", None, -32600),
        (long.as_bytes(), Some(70), -32600),
    ] {
        agent.write(line).await;
        // Errors are written in the order of the lines, so this ping's answer comes after it.
        agent.request("ping", json!({})).await;
        let reply = match id {
            Some(id) if agent.has_answered(id) => agent.response(id).await,
            _ => agent.notifications.pop().expect("no answer"),
        };
        assert_includes(&reply, json!({ "id": id, "error": { "code": code } }));
        assert!(!reply.to_string().contains("secret"), "{reply}");
    }
    agent.write(b" \r").await;
    agent.notify("notifications/cancelled", json!(3)).await;
    agent.request("ping", json!({})).await;
    assert_eq!(agent.notifications, [] as [Value; 0]);
}

#[tokio::test]
async fn calls_past_the_limit_are_refused_and_a_cancel_makes_room() {
    let kernel = Kernel::start().await;
    kernel.on("GET /posts", recorded("busy-pod/posts").set_delay(FOREVER)).await;
    let mut agent = Mcp::start(kernel.server().env("COMMONLY_MCP_TIMEOUT_SECONDS", "3600")).await;
    let mut last = 0;
    for _ in 0..256 {
        last = agent.begin("get_posts", json!({ "podId": POD })).await.id;
    }
    let guide = || tool_call("get_started", json!({}));
    assert_has(&agent.request("tools/call", guide()).await["error"], "256 calls");
    assert_eq!(agent.request("ping", json!({})).await["result"], json!({}));
    agent.notify("notifications/cancelled", json!({ "requestId": last })).await;
    eventually("there is room", async || {
        agent.request("tools/call", guide()).await["result"].is_object()
    })
    .await;
}

#[tokio::test]
async fn replies_that_are_not_read_do_not_pile_up() {
    const CALLS: usize = 6000;
    let kernel = Kernel::start().await;
    let mut server = kernel.server().stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut input = server.stdin.take().unwrap();
    for id in 0..CALLS {
        let params = modern(json!({}));
        let list = json!({ "jsonrpc": "2.0", "id": id, "method": "tools/list", "params": params });
        input.write_all(format!("{list}\n").as_bytes()).await.unwrap();
    }
    let mut replies = BufReader::new(server.stdout.take().unwrap()).lines();
    let mut refused = 0;
    for _ in 0..CALLS {
        let reply = tokio::time::timeout(PATIENCE, replies.next_line()).await.unwrap();
        refused += usize::from(reply.unwrap().unwrap().contains("This call was not run"));
    }
    assert!((CALLS / 2..CALLS).contains(&refused), "{refused} were refused");
}
