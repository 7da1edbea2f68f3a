//! Running the HTTP server: starting, metrics, logs and stopping.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;
use tokio_util::sync::CancellationToken;

use crate::protocol::holding_kernel;
use crate::support::fleet::{Fleet, http_server, rpc, status, text_of};
use crate::support::kernel::{Kernel, POD, TOKEN, recorded};
use crate::support::mcp::{signal, tool_call};
use crate::support::{PROGRAM, assert_has, clean, eventually, finish};

#[tokio::test]
async fn metrics_and_logs_count_calls_and_hold_no_token_or_text() {
    let kernel = Kernel::start().await;
    kernel.once("POST /messages", recorded("messages/post")).await;
    let fleet = Fleet::start(http_server(&kernel.0.uri()).env("COMMONLY_MCP_LOG", "trace")).await;
    for tool in ["post_message", "post_message", "confidential"] {
        let _ = fleet.call(TOKEN, tool, json!({ "podId": POD, "content": "confidential" })).await;
    }
    let metrics = text_of(fleet.get("/metrics")).await;
    for (name, count) in [("calls_total", 2), ("errors_total", 1), ("duration_seconds_count", 2)] {
        assert_has(
            &metrics,
            &format!("commonly_mcp_tool_{name}{{tool=\"commonly_post_message\"}} {count}\n"),
        );
    }
    eventually("the log line", async || {
        fleet.log.lock().unwrap().contains(r#""tool":"commonly_post_message","ok":false"#)
    })
    .await;
    let written = metrics + &fleet.log.lock().unwrap();
    assert!(!written.contains("cm_agent_") && !written.contains("confidential"));
}

#[tokio::test]
async fn sigterm_finishes_accepted_calls_on_both_transports() {
    let (held, release) = (Arc::<AtomicUsize>::default(), CancellationToken::new());
    let kernel = holding_kernel(held.clone(), release.clone()).await;
    let mut fleet = Fleet::start(http_server(&kernel).arg("--inbox")).await;
    let mut stream = fleet.stream(TOKEN).await;
    let post = |text| json!({ "podId": POD, "content": text });
    assert_eq!(
        status(rpc(&stream.endpoint, TOKEN, "tools/call", tool_call("post_message", post("A"))))
            .await,
        202
    );
    let stop = async {
        eventually("all are accepted", async || {
            held.load(Ordering::Relaxed) == 3
                && text_of(fleet.get("/metrics")).await.contains("calls_in_flight 4")
        })
        .await;
        signal(fleet.process.id().unwrap(), "TERM").await;
        eventually("it drains", async || fleet.log.lock().unwrap().contains("draining")).await;
        release.cancel();
    };
    let (write, read, wait, ()) = tokio::join!(
        fleet.call(TOKEN, "post_message", post("B")),
        fleet.call(TOKEN, "get_posts", json!({ "podId": POD })),
        fleet.call(TOKEN, "wait_for_events", json!({ "timeoutSeconds": 240 })),
        stop,
    );
    assert_eq!((write.is_ok(), read.is_ok(), wait.is_ok()), (true, true, false));
    assert_has(stream.next().await.unwrap(), r#""posted":true"#);
    assert_eq!(stream.next().await, None);
    assert!(fleet.process.wait().await.unwrap().success());
}

#[tokio::test]
async fn without_a_kernel_url_it_does_not_start() {
    let run = finish(clean(PROGRAM).args(["--http", "127.0.0.1:0"])).await;
    assert_eq!(run.code, Some(2));
    assert_has(run.stderr, "COMMONLY_API_URL");
}
