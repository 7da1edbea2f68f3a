//! What the HTTP server turns away: foreign hosts, floods, large bodies and stalled clients.

use std::time::Duration;

use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::support::fleet::{Fleet, http_server, rpc, status, text_of};
use crate::support::kernel::{Kernel, POD, TOKEN, recorded};
use crate::support::mcp::tool_call;
use crate::support::{PATIENCE, assert_has, eventually};

pub const OTHER: &str = "cm_agent_other";

pub async fn start(flags: &[&str]) -> (Kernel, Fleet) {
    let kernel = Kernel::start().await;
    // No stalled call may end by itself while a test counts it.
    let mut server = http_server(&kernel.0.uri());
    let fleet = Fleet::start(server.env("COMMONLY_MCP_TIMEOUT_SECONDS", "3600").args(flags)).await;
    (kernel, fleet)
}

async fn connect(fleet: &Fleet, sent: &str) -> TcpStream {
    let mut stream = TcpStream::connect(fleet.url.trim_start_matches("http://")).await.unwrap();
    stream.write_all(sent.as_bytes()).await.map(|()| stream).unwrap()
}

/// A request whose body is announced and never sent.
pub async fn announce(fleet: &Fleet, token: &str, length: usize) -> TcpStream {
    let headers = format!("authorization: Bearer {token}\r\ncontent-length: {length}");
    connect(fleet, &format!("POST /mcp HTTP/1.1\r\nhost: localhost\r\n{headers}\r\n\r\n")).await
}

pub async fn first_bytes(mut stream: TcpStream) -> String {
    let mut bytes = [0; 64];
    let length = tokio::time::timeout(PATIENCE, stream.read(&mut bytes)).await.unwrap().unwrap();
    String::from_utf8_lossy(&bytes[..length]).into()
}

pub async fn until_in_flight(fleet: &Fleet, count: usize) {
    let line = format!("calls_in_flight {count}\n");
    eventually(&line, async || text_of(fleet.get("/metrics")).await.contains(&line)).await;
}

#[tokio::test]
async fn host_and_origin_are_checked_on_both_transports() {
    let (_kernel, fleet) = start(&[
        "--allowed-host",
        "mcp.example,other.example:8443,fd00::5",
        "--allowed-origin",
        "https://app.example",
    ])
    .await;
    for (header, value, expected) in [
        ("host", "localhost:1", 200),
        ("host", "[::1]", 200),
        ("host", "MCP.example:443", 200),
        ("host", "other.example:8443", 200),
        ("host", "[fd00::5]:8080", 200),
        ("host", "other.example", 403),
        ("host", "evil.example", 403),
        ("host", "127.0.0.1.evil.example", 403),
        ("origin", "http://localhost:6274", 200),
        ("origin", "https://app.example", 200),
        ("origin", "http://app.example", 403),
        ("origin", "null", 403),
        ("origin", "http://localhost.evil.example", 403),
    ] {
        for request in [
            fleet.post(TOKEN, "ping", json!({})),
            fleet.get("/sse").bearer_auth(format!("{TOKEN}{}", value.len())),
        ] {
            assert_eq!(status(request.header(header, value)).await, expected, "{header}: {value}");
        }
    }
    assert_eq!(status(fleet.get("/healthz").header("host", "pod.example")).await, 200);
}

#[tokio::test]
async fn large_bodies_and_slow_headers_are_turned_away() {
    let (_kernel, fleet) = start(&[]).await;
    let dawdler = connect(&fleet, "POST /mcp HTTP/1.1\r\nhost: loc").await;
    assert_has(first_bytes(announce(&fleet, TOKEN, 17 << 20).await).await, "413");
    assert_eq!(
        status(fleet.post(TOKEN, "ping", json!({})).header("x", "y".repeat(66_000))).await,
        431
    );
    let mut held = Vec::new();
    for number in 0..8 {
        held.push(announce(&fleet, &format!("{TOKEN}{}", number / 2), 1 << 20).await);
    }
    until_in_flight(&fleet, 8).await;
    assert_has(first_bytes(announce(&fleet, &format!("{TOKEN}0"), 1 << 20).await).await, "429");
    assert_has(first_bytes(announce(&fleet, OTHER, 1 << 20).await).await, "503");
    fleet.call(OTHER, "whoami", json!({})).await.unwrap();
    assert_eq!(first_bytes(dawdler).await, "");
}

#[tokio::test]
async fn one_agents_flood_does_not_starve_another() {
    let (kernel, fleet) = start(&[]).await;
    kernel.on("GET /posts", recorded("busy-pod/posts").set_delay(Duration::from_secs(3600))).await;
    let slow = tool_call("get_posts", json!({ "podId": POD }));
    let stream = fleet.stream(TOKEN).await;
    let mut calls = Vec::new();
    for _ in 0..8 {
        calls.push(tokio::spawn(fleet.post(TOKEN, "tools/call", slow.clone()).send()));
        assert_eq!(status(rpc(&stream.endpoint, TOKEN, "tools/call", slow.clone())).await, 202);
    }
    eventually("all reach the kernel", async || kernel.calls().await.len() == 16).await;
    let refused = fleet.post(TOKEN, "tools/list", json!({})).send().await.unwrap();
    assert_eq!(
        (refused.status().as_u16(), refused.headers().contains_key("retry-after")),
        (429, true)
    );
    let _streams = [
        fleet.stream(OTHER).await,
        fleet.stream(OTHER).await,
        fleet.stream(OTHER).await,
        fleet.stream(OTHER).await,
    ];
    assert_eq!(status(fleet.get("/sse").bearer_auth(OTHER)).await, 429);
    fleet.call(OTHER, "whoami", json!({})).await.unwrap();

    calls.iter().for_each(tokio::task::JoinHandle::abort);
    drop(stream);
    until_in_flight(&fleet, 0).await;
}

#[tokio::test]
async fn a_stream_that_is_not_read_stops_taking_requests() {
    let (_kernel, fleet) = start(&[]).await;
    let stalled = fleet.stream(TOKEN).await;
    let mut refusal = String::new();
    for _ in 0..2000 {
        refusal = text_of(rpc(&stalled.endpoint, TOKEN, "tools/list", json!({}))).await;
        if refusal.contains("Read the stream") {
            break;
        }
    }
    assert_has(refusal, "Read the stream");
    fleet.call(OTHER, "whoami", json!({})).await.unwrap();
}

#[tokio::test]
async fn memory_is_kept_for_a_bounded_number_of_tokens() {
    let (_kernel, fleet) = start(&[]).await;
    let mut stream = fleet.stream(TOKEN).await;
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    for number in 0..4200 {
        assert_eq!(
            status(
                client.get(format!("{}/mcp", fleet.url)).bearer_auth(format!("cm_agent_{number}"))
            )
            .await,
            405
        );
    }
    let metrics = text_of(fleet.get("/metrics")).await;
    let kept =
        metrics.lines().find_map(|line| line.strip_prefix("commonly_mcp_identities ")).unwrap();
    assert!(kept.parse::<usize>().unwrap() <= 4096);
    assert_eq!(status(rpc(&stream.endpoint, TOKEN, "ping", json!({}))).await, 202);
    assert_has(stream.next().await.unwrap(), "result");
}

#[tokio::test]
async fn a_connection_that_is_not_read_is_closed() {
    let (_kernel, fleet) = start(&[]).await;
    let body = r#"{"jsonrpc":"2.0","id":1,"method":"tools/list"}"#;
    let request = format!(
        "POST /mcp HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {TOKEN}\r\n\
         content-type: application/json\r\n\
         accept: application/json, text/event-stream\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    );
    let mut stream = connect(&fleet, &request.repeat(400)).await;
    eventually("it is closed", async || stream.write_all(b" ").await.is_err()).await;
}
