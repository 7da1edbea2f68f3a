//! A write whose connection is cut is polled for until the deadline, and never called absent.

use std::time::Duration;

use serde_json::{Value, json};

use super::direct::Direct;
use super::{Target, texts};
use crate::support::assert_includes;
use crate::support::mcp::Mcp;
use crate::support::proxy::{Fault, Proxy};

/// The first agent, whose every write is cut off and reaches the kernel after `forward_after`.
async fn start_agent(
    target: &Target,
    forward_after: Option<Duration>,
    timeout_seconds: u64,
) -> Mcp {
    let fault = Fault { forward_after, status: None };
    let cut_writes =
        move |request: String| std::future::ready((!request.starts_with("GET")).then_some(fault));
    let proxy = Proxy::start(&target.url, cut_writes).await;
    target.start_agent_at(&proxy.url, timeout_seconds).await
}

#[tokio::test]
async fn write_that_lands_two_seconds_after_the_cut_is_a_success() {
    let target = Target::get().await;
    let mut agent = start_agent(&target, Some(Duration::from_secs(2)), 90).await;
    let pod = &target.pod;
    let writes = [
        ("post_message", json!({ "podId": pod, "content": "Late" })),
        ("create_post", json!({ "podId": pod, "content": "Late" })),
        ("create_task", json!({ "podId": pod, "title": "Late  and   spaced" })),
    ];
    let mut calls = Vec::new();
    for (tool, arguments) in writes {
        calls.push(agent.begin(tool, arguments).await);
    }
    for call in calls {
        agent.end(call).await.unwrap();
    }
    let [me, _] = Direct::pair(&target);
    assert_eq!(texts(&json!({ "messages": me.read_messages(pod).await })), ["Late"]);
    let tasks = Value::from(me.list(&format!("/api/v1/tasks/{pod}"), "tasks").await);
    assert_includes(&tasks, json!([{ "title": "Late and spaced" }]));
}

#[tokio::test]
async fn write_that_is_never_found_stays_unknown() {
    let target = Target::get().await;
    let mut agent = start_agent(&target, None, 3).await;
    let error =
        agent.error("post_message", json!({ "podId": target.pod, "content": "Lost" })).await;
    assert_includes(&error, json!({ "body": { "outcome": "unknown", "posted": null } }));
}
