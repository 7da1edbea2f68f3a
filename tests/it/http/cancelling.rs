//! A cancel reaches the right call, whatever else the token is doing.

use std::time::Duration;

use reqwest::RequestBuilder;
use serde_json::{Value, json};
use tokio::task::JoinHandle;

use super::guards::{OTHER, start, until_in_flight};
use crate::support::fleet::{Fleet, json_of, rpc, status};
use crate::support::kernel::{Kernel, POD, TOKEN, recorded};
use crate::support::mcp::{outcome, tool_call};
use crate::support::{assert_has, eventually};

const FOREVER: Duration = Duration::from_secs(3600);

async fn on_a_stalled_kernel() -> (Kernel, Fleet) {
    let (kernel, fleet) = start(&["--inbox"]).await;
    kernel.on("GET /posts", recorded("busy-pod/posts").set_delay(FOREVER)).await;
    kernel.on("GET /events", recorded("events/empty queue")).await;
    (kernel, fleet)
}

fn send(url: &str, token: &str, mut message: Value) -> RequestBuilder {
    message["jsonrpc"] = "2.0".into();
    rpc(url, token, "", Value::Null).body(message.to_string())
}

fn call(id: u32, tool: &str, arguments: Value) -> Value {
    json!({ "id": id, "method": "tools/call", "params": tool_call(tool, arguments) })
}

fn wait(id: u32) -> Value {
    call(id, "wait_for_events", json!({ "timeoutSeconds": 240 }))
}

fn cancel(id: u32) -> Value {
    json!({ "method": "notifications/cancelled", "params": { "requestId": id } })
}

async fn assert_cancelled(reply: JoinHandle<Value>) {
    assert_has(outcome("wait_for_events", &reply.await.unwrap()).unwrap_err(), "cancelled");
}

#[tokio::test]
async fn a_cancel_ends_only_that_call_of_that_token() {
    let (kernel, fleet) = on_a_stalled_kernel().await;
    let url = format!("{}/mcp", fleet.url);
    let read = |id| call(id, "get_posts", json!({ "podId": POD }));
    let cancelled = tokio::spawn(json_of(send(&url, TOKEN, wait(1))));
    let _other_id = tokio::spawn(json_of(send(&url, TOKEN, read(2))));
    let _other_token = tokio::spawn(json_of(send(&url, OTHER, read(1))));
    eventually("all run", async || {
        kernel.requests("GET /posts").await.len() == 2
            && !kernel.requests("GET /events").await.is_empty()
    })
    .await;
    assert_eq!(status(send(&url, TOKEN, cancel(1))).await, 202);
    assert_cancelled(cancelled).await;
    until_in_flight(&fleet, 2).await;
}

#[tokio::test]
async fn an_id_that_two_clients_share_cancels_the_wait_and_not_the_write() {
    let (kernel, fleet) = on_a_stalled_kernel().await;
    let url = format!("{}/mcp", fleet.url);
    fleet.call(TOKEN, "whoami", json!({})).await.unwrap();
    // The post stalls while it looks up the pod's name. It has sent nothing, so it could be ended.
    kernel.on("GET /installations", recorded("auth/installations").set_delay(FOREVER)).await;
    let post = call(1, "post_message", json!({ "podId": "A new pod", "content": "Hello" }));
    let looked_up = kernel.requests("GET /installations").await.len();
    let _write = tokio::spawn(json_of(send(&url, TOKEN, post)));
    eventually("the post runs", async || {
        kernel.requests("GET /installations").await.len() > looked_up
    })
    .await;
    let waiting = tokio::spawn(json_of(send(&url, TOKEN, wait(1))));
    eventually("the wait runs", async || !kernel.calls().await.is_empty()).await;
    assert_eq!(status(send(&url, TOKEN, cancel(1))).await, 202);
    assert_cancelled(waiting).await;
    until_in_flight(&fleet, 1).await;
}

#[tokio::test]
async fn cancels_pings_and_notifications_pass_when_calls_are_refused() {
    let (kernel, fleet) = on_a_stalled_kernel().await;
    let stream = fleet.stream(TOKEN).await;
    let read = |id| call(id, "get_posts", json!({ "podId": POD }));
    // The cancel in the first round frees one place, which the second round fills.
    let mcp = format!("{}/mcp", fleet.url);
    for (url, answered, first, last) in [(&mcp, 200, 0, 16), (&stream.endpoint, 202, 16, 17)] {
        for id in first..last {
            tokio::spawn(send(url, TOKEN, read(id)).send());
        }
        eventually("all run", async || kernel.calls().await.len() == last as usize).await;
        assert_eq!(status(send(url, TOKEN, read(99))).await, 429);
        assert_eq!(status(rpc(url, TOKEN, "ping", json!({}))).await, answered);
        let note = json!({ "method": "notifications/roots/list_changed" });
        assert_eq!(status(send(url, TOKEN, note)).await, 202);
        assert_eq!(status(send(url, TOKEN, cancel(first))).await, 202);
        until_in_flight(&fleet, 15).await;
    }
}
