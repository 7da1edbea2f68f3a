//! `--channel`: what is pushed into Claude Code, and what is not.

use serde_json::{Value, json};

use crate::inbox::fill;
use crate::support::kernel::{Kernel, POD, answer};
use crate::support::mcp::Mcp;
use crate::support::{assert_has, assert_includes, eventually};

fn event(number: usize, kind: &str, mut payload: Value) -> Value {
    payload["userId"] = payload.get("userId").cloned().unwrap_or(json!("owner"));
    (payload["messageId"], payload["deliveryId"]) = (json!(number), json!("d"));
    json!({ "_id": format!("{number:024}"), "type": kind, "podId": POD, "payload": payload })
}

/// The message ids that were pushed. No event may have been acknowledged.
async fn pushed(mut events: Vec<(&str, Value)>, variables: &[(&str, &str)]) -> (Vec<String>, Mcp) {
    let kernel = Kernel::start().await;
    let me = json!({ "agentName": "ada", "ownerUserId": "owner", "installations": [] });
    kernel.on("GET /installations", answer(200, me)).await;
    // Events are pushed in order, so this one's push shows that all have been dealt with.
    events.push(("chat.mention", json!({})));
    let last = events.len().to_string();
    let events = (1..).zip(events).map(|(number, (kind, payload))| event(number, kind, payload));
    fill(&kernel, events.collect()).await;
    let mut agent =
        Mcp::start(kernel.server().arg("--channel").envs(variables.iter().copied())).await;
    let mut ids = pushed_through(&mut agent, &last).await;
    ids.pop();
    assert!(kernel.requests("POST /ack").await.is_empty());
    (ids, agent)
}

/// The message ids that have been pushed, once `last` is among them.
pub async fn pushed_through(agent: &mut Mcp, last: &str) -> Vec<String> {
    loop {
        let ids = agent.notifications.iter().map(|sent| &sent["params"]["meta"]["message_id"]);
        let ids: Vec<String> = ids.filter_map(Value::as_str).map(Into::into).collect();
        if ids.iter().any(|id| id == last) {
            return ids;
        }
        agent.read().await;
    }
}

#[tokio::test]
async fn the_tools_that_a_push_needs_are_offered_whatever_the_filter() {
    let kernel = Kernel::start().await;
    let mut agent = Mcp::start(kernel.server().args(["--channel", "--tools", "whoami"])).await;
    let names: Vec<_> = agent.tools().await.iter().map(|tool| tool["name"].clone()).collect();
    assert_eq!(names, ["commonly_whoami", "commonly_checkpoint_event", "commonly_wait_for_events"]);
}

#[tokio::test]
async fn only_an_allowed_senders_mentions_are_pushed() {
    let events = vec![
        ("chat.mention", json!({ "content": "[Pod context: x]\n\nDeploy it" })),
        ("chat.mention", json!({ "userId": "stranger" })),
        ("chat.mention", json!({ "senderIsHuman": false })),
        ("chat.mention", json!({ "triggerAuthor": "kernel" })),
        ("chat.mention", json!({ "coalesced": [{ "userId": "stranger", "messageId": "50" }] })),
        ("heartbeat", json!({})),
        ("message.posted", json!({ "senderIsHuman": true, "content": "Anyone?" })),
        ("thread.mention", json!({})),
    ];
    let (ids, agent) = pushed(events.clone(), &[]).await;
    assert_eq!(ids, ["1", "8"]);
    let meta = json!({ "pod_id": POD, "thread_root_id": "1", "sender_id": "owner", "event_type": "chat.mention" });
    assert_includes(
        &agent.notifications[0],
        json!({ "method": "notifications/claude/channel", "params": { "content": "Deploy it", "meta": meta } }),
    );
    assert_has(&agent.greeting["capabilities"]["experimental"], "claude/channel");
    assert!(agent.greeting["instructions"].as_str().unwrap().len() < 250);
    assert_eq!(
        pushed(events, &[("COMMONLY_MCP_CHANNEL_ALLOW", "owner, stranger")]).await.0,
        ["1", "2", "3", "5", "50", "8"]
    );
}

#[tokio::test]
async fn open_questions_are_pushed_on_request_three_to_a_pod() {
    let said =
        |text: &str| ("message.posted", json!({ "senderIsHuman": true, "rawContent": text }));
    let threaded = (
        "message.posted",
        json!({ "senderIsHuman": true, "rawContent": "Why?", "threadRootId": 1 }),
    );
    let events = vec![
        said("See `a?` at https://x.example/?"),
        threaded,
        said("Up?"),
        said("好吗？"),
        said("\"Really?\""),
        said("Fourth?"),
    ];
    assert_eq!(
        pushed(events, &[("COMMONLY_MCP_CHANNEL_QUESTIONS", "on")]).await.0,
        ["3", "4", "5"]
    );
}

#[tokio::test]
async fn with_nobody_allowed_nothing_is_taken() {
    let kernel = Kernel::start().await;
    let mut agent = Mcp::start(kernel.server().env("COMMONLY_MCP_CHANNEL", "1")).await;
    eventually("it asks for the owner", async || {
        kernel.requests("GET /installations").await.len() == 2
    })
    .await;
    agent.ok("whoami", json!({})).await;
    agent.close_input();
    assert_has(agent.exit().await.1, "COMMONLY_MCP_CHANNEL_ALLOW");
    assert!(kernel.calls().await.is_empty());
}
