//! What kernels after August 2026 add, as their source describes it, and the CLI's variables.

use std::time::Duration;

use serde_json::{Value, json};
use wiremock::ResponseTemplate;

use crate::support::kernel::{ID, Kernel, POD, answer, recorded};
use crate::support::mcp::Mcp;
use crate::support::{assert_has, assert_includes};

fn held(count: u32) -> ResponseTemplate {
    answer(
        409,
        json!({ "code": "unseen_messages", "unseenCount": count, "messages": [{ "id": "9", "content": "Wait" }], "message": "Unread." }),
    )
}

fn post() -> Value {
    json!({ "podId": POD, "content": "The build is green again." })
}

#[tokio::test]
async fn the_unread_hold_says_how_to_lift_it_and_leaves_nothing_half_done() {
    let (kernel, mut agent) = Kernel::with_agent().await;
    for (count, advice) in [(3, "commonly_get_messages"), (51, "commonly_catch_up")] {
        kernel.once("POST /messages", held(count)).await;
        let error = agent.error("post_message", post()).await;
        assert_includes(
            &error,
            json!({ "status": 409, "body": { "posted": false, "messages": [{ "content": "Wait" }] } }),
        );
        assert_has(&error["next"], advice);
    }
    kernel.on("GET /send-freshness", held(1)).await;
    kernel.on("POST /updates", held(1)).await;
    let mut attach = json!({ "podId": POD, "content": "x", "fileName": "a.md", "threadRootId": 5 });
    agent.error("attach_file", attach.clone()).await;
    agent.error("update_task", json!({ "podId": POD, "taskId": 1, "text": "x", "prUrl": "https://github.com/o/r/pull/1" })).await;
    for write in ["POST /uploads", "PATCH /TASK-001"] {
        assert!(kernel.requests(write).await.is_empty(), "{write}");
    }

    kernel.on("POST /uploads", recorded("files/upload markdown")).await;
    kernel.on("POST /messages", recorded("messages/post")).await;
    attach["continueAnyway"] = true.into();
    assert_has(&agent.ok("attach_file", attach).await["note"], "ignored threadRootId");
    assert_includes(
        &kernel.bodies("POST /messages").await[2],
        json!({ "continueAnyway": true, "threadRootId": "5" }),
    );
}

#[tokio::test]
async fn a_checkpoint_waits_for_a_post_and_is_turned_back_once_if_that_was_held() {
    let (kernel, mut agent) = Kernel::with_agent().await;
    kernel.once("POST /messages", held(1).set_delay(Duration::from_millis(300))).await;
    kernel.on("POST /messages", recorded("messages/post")).await;
    kernel.on("POST /ack", recorded("events/ack")).await;
    let checkpoint = |event| json!({ "eventId": event, "deliveryId": "d" });
    agent.begin("post_message", post()).await;
    assert_eq!(
        agent.error("checkpoint_event", checkpoint(ID)).await["body"]["code"],
        "checkpoint_turned_back"
    );
    assert!(kernel.requests("POST /ack").await.is_empty());
    agent.ok("checkpoint_event", checkpoint(ID)).await;
    agent.ok("post_message", post()).await;
    agent.ok("checkpoint_event", checkpoint(POD)).await;
}

#[tokio::test]
async fn a_public_seat_stops_writing_after_an_outage_but_not_after_a_refusal() {
    let kernel = Kernel::start().await;
    kernel.on("POST /messages", recorded("messages/post")).await;
    let receipt = r#"{"adapter":"codex","model":"m","effort":3,"other":"x"}"#;
    let mut agent = Mcp::start(
        kernel.server().env("COMMONLY_MCP_PUBLIC_SEAT", "1").env("COMMONLY_REPLY_RECEIPT", receipt),
    )
    .await;
    agent.error("list_artifacts", json!({})).await;
    agent.ok("post_message", post()).await;
    kernel.once("GET /posts", answer(500, json!({}))).await;
    agent.error("get_posts", json!({ "podId": POD })).await;
    assert_has(agent.error("post_message", post()).await, "may no longer write");
    agent.ok("whoami", json!({})).await;
    let posts = kernel.bodies("POST /messages").await;
    assert_eq!(
        (posts.len(), &posts[0]["receipt"]),
        (1, &json!({ "adapter": "codex", "model": "m" }))
    );
}

#[tokio::test]
async fn the_card_catalogue_is_the_users_file() {
    let (kernel, file) = (Kernel::start().await, tempfile::NamedTempFile::new().unwrap());
    std::fs::write(&file, "\u{feff}{\"catalogId\":\"x\",\"strict\":false}\r\n").unwrap();
    let mut agent = Mcp::start(kernel.server().env("COMMONLY_MCP_UI_CARDS", file.path())).await;
    assert_eq!(
        agent.ok("get_ui_card_catalogue", json!({})).await,
        json!({ "catalogId": "x", "strict": false })
    );
    std::fs::write(&file, "[").unwrap();
    assert_has(agent.error("get_ui_card_catalogue", json!({})).await, "COMMONLY_MCP_UI_CARDS");
}

#[tokio::test]
async fn a_long_diff_is_paged_and_a_foreign_url_is_never_forwarded() {
    let (kernel, mut agent) = Kernel::with_agent().await;
    agent.error("read_public_pr", json!({ "url": "https://example.com/o/r/pull/1" })).await;
    assert!(kernel.calls().await.is_empty());
    let diff = "+ \"line\"\n".repeat(20_000);
    let files = vec![json!({ "path": "a/".repeat(60), "status": "added" }); 300];
    kernel
        .on("GET /public-pr", answer(200, json!({ "title": "T", "files": files, "diff": diff })))
        .await;
    let (mut read, mut offset) = (String::new(), json!(0));
    while !offset.is_null() {
        let mut page = agent
            .ok(
                "read_public_pr",
                json!({ "owner": "o", "repo": "r", "number": 1, "offset": offset }),
            )
            .await;
        read += page["diff"].as_str().unwrap();
        offset = page["nextOffset"].take();
    }
    assert!(read == diff);
}
