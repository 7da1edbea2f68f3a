//! `--events`: the MCP Events extension, on the wire.

use serde_json::{Value, json};

use super::reaches;
use crate::inbox::fill;
use crate::support::kernel::{ID, Kernel, answer};
use crate::support::mcp::Mcp;
use crate::support::team::{EventStatus, OTHER_POD, POD, PRIYA, SAM, Team};
use crate::support::{assert_has, assert_includes};

const MENTION: &str = "commonly.mention";

async fn next(agent: &mut Mcp, what: &str) -> Value {
    while agent.notifications.is_empty() {
        agent.read().await;
    }
    let mut notice = agent.notifications.remove(0);
    assert_eq!(notice["method"], format!("notifications/events/{what}"), "{notice}");
    notice["params"].take()
}

#[tokio::test]
async fn it_lists_its_events_and_refuses_what_it_lacks() {
    let kernel = Team::start().await;
    let mut agent = Mcp::start(kernel.build_command().env("COMMONLY_MCP_EVENTS", "1")).await;
    assert_has(&agent.greeting["capabilities"]["extensions"], "io.modelcontextprotocol/events");
    let names =
        json!([{ "name": MENTION, "delivery": ["push"] }, { "name": "commonly.task_assigned" }]);
    assert_includes(&agent.request("events/list", json!({})).await["result"]["events"], names);
    for (method, params, code) in [
        ("events/stream", json!({ "name": "other" }), -32023),
        ("events/stream", json!({ "name": MENTION, "arguments": { "podId": POD } }), -32602),
        ("events/poll", json!({ "name": MENTION }), -32026),
        ("events/other", json!({}), -32601),
    ] {
        assert_eq!(agent.request(method, params).await["error"]["code"], code, "{method}");
    }
    assert_eq!(kernel.get_stats().poll_count, 0);
}

#[tokio::test]
async fn a_stream_carries_the_owners_mentions_and_resumes_from_a_cursor() {
    let kernel = Team::start().await;
    let mut agent = Mcp::spawn(kernel.build_command().arg("--events"));
    let modern = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let found = agent.request("server/discover", json!({ "_meta": modern })).await;
    assert_has(&found["result"]["capabilities"]["extensions"], "io.modelcontextprotocol/events");
    let from = |cursor: &Value| json!({ "name": MENTION, "cursor": cursor, "_meta": modern });
    let stream = agent.send("events/stream", from(&json!("another:1"))).await;
    let active = next(&mut agent, "active").await;
    assert_includes(&active, json!({ "truncated": true, "heartbeatMs": 30_000 }));

    let strangers = kernel.post_as(SAM, OTHER_POD, "@ada not you");
    let asked = kernel.post_as(PRIYA, POD, "@ada which\nport?");
    let event = next(&mut agent, "event").await;
    let data = json!({
        "podId": POD, "messageId": asked, "threadRootId": "", "senderId": kernel.get_user_id(PRIYA.handle).unwrap(),
        "senderName": PRIYA.handle, "eventType": "chat.mention", "excerpt": "@ada which port?",
    });
    assert_eq!(event["data"], data);
    assert_eq!(event["_meta"]["io.modelcontextprotocol/subscriptionId"], stream);

    agent.notify("notifications/cancelled", json!({ "requestId": stream })).await;
    reaches(&kernel, &strangers, EventStatus::Pending).await;
    assert_eq!(kernel.get_status(&asked), EventStatus::Delivered);
    agent.send("events/stream", from(&active["cursor"])).await;
    assert_eq!(next(&mut agent, "active").await["truncated"], false);
    assert_eq!(next(&mut agent, "event").await["cursor"], event["cursor"]);
}

#[tokio::test]
async fn an_assignment_waits_for_its_stream_and_a_refused_token_ends_both() {
    let kernel = Kernel::start().await;
    let task = json!({ "boardWake": true, "wakeReason": "assignee", "taskId": "TASK-1" });
    let events = json!([
        { "_id": ID, "type": "message.posted", "podId": POD, "payload": task },
        { "_id": POD, "type": "chat.mention", "podId": POD, "payload": { "messageId": "7" } },
    ]);
    fill(&kernel, events).await;
    let mut agent = Mcp::start(kernel.server().args(["--events", "--wake-from=*"])).await;
    for (name, field, value) in
        [(MENTION, "messageId", "7"), ("commonly.task_assigned", "taskId", "TASK-1")]
    {
        agent.send("events/stream", json!({ "name": name, "heartbeatMs": 60_000 })).await;
        next(&mut agent, "active").await;
        assert_eq!(next(&mut agent, "event").await["data"][field], value);
    }
    kernel.once("GET /events", answer(401, json!({ "message": "Invalid agent token" }))).await;
    for _ in 0..2 {
        assert_eq!(next(&mut agent, "terminated").await["error"]["code"], -32024);
    }
}
