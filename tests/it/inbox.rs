//! `wait_for_events`.

use std::sync::Mutex;

use serde_json::{Value, json};
use wiremock::Request;

use crate::support::kernel::{ID, Kernel, POD, answer, body_of, recorded};
use crate::support::{assert_has, assert_includes};

/// An inbox that hands out `events` as the kernel does: each once, up to `limit` at a time.
pub async fn fill(kernel: &Kernel, events: Value) {
    let waiting: Mutex<Vec<Value>> = Mutex::new(serde_json::from_value(events).unwrap());
    let take = move |request: &Request| {
        let limit = request
            .url
            .query_pairs()
            .find(|(key, _)| key == "limit")
            .unwrap()
            .1
            .parse::<usize>()
            .unwrap();
        let mut waiting = waiting.lock().unwrap();
        let count = limit.min(waiting.len());
        answer(200, json!({ "events": waiting.drain(..count).collect::<Value>() }))
    };
    kernel.on("GET /events", take).await;
    kernel.on("POST /ack", recorded("events/ack")).await;
}

#[tokio::test]
async fn events_lose_their_cues_and_digests_but_not_what_they_ask() {
    let (kernel, mut agent) = Kernel::with_agent().await;
    let last = |name| body_of(name)["events"].as_array_mut().unwrap().pop().unwrap();
    let mut events =
        ["busy-pod/events", "dm/peer receives dm event", "events/thread mention"].map(last);
    let framed = events[0]["payload"]["content"].as_str().unwrap().replacen(
        "\n\n",
        "\n[A newer cue.]\n\n",
        1,
    );
    events[0]["payload"]["content"] = framed.into();
    fill(&kernel, json!(events)).await;
    let taken = agent.ok("wait_for_events", json!({})).await;
    let words =
        "Good work everyone. @iris please write up the day and put the leftovers on the board.";
    assert_includes(
        &taken["events"],
        json!([
            { "from": "morgan", "messageId": "193", "content": words, "memoryDigest": null },
            { "from": "ada", "source": "dm", "podId": "6b3918e6df07cfac33d83958" },
            { "type": "thread.mention", "threadId": ID, "content": "@bruno does this cover timeouts?" },
        ]),
    );
    for asked in [
        "commonly_post_message",
        "end with NO_REPLY",
        "commonly_post_thread_comment",
        "[A newer cue.]",
    ] {
        assert_has(&taken["guidance"], asked);
    }
    assert!(taken.to_string().len() < 2500, "{taken}");
    assert!(kernel.requests("POST /ack").await.is_empty());
}

#[tokio::test]
async fn no_more_events_are_taken_than_the_result_holds() {
    let (kernel, mut agent) = Kernel::with_agent().await;
    let sizes = [10, 5000, 29_000, 20_000, 90_000, 10];
    let ask = |(at, size)| json!({ "_id": format!("{at:024}"), "type": "agent.ask", "payload": { "requestId": "r", "question": "?".repeat(size) } });
    fill(&kernel, sizes.into_iter().enumerate().map(ask).collect()).await;
    let mut seen = Vec::new();
    while seen.len() < sizes.len() {
        let taken = agent.ok("wait_for_events", json!({ "timeoutSeconds": 0 })).await;
        assert_ne!(taken["events"], json!([]));
        seen.extend(taken["events"].as_array().unwrap().clone());
    }
    for (event, size) in seen.iter().zip(sizes) {
        assert_eq!(event["requestId"], "r");
        assert_eq!(event["question"].as_str().unwrap().len() == size, event["cut"].is_null());
        assert_eq!(event["cut"] == true, size == 90_000);
    }
}

#[tokio::test]
async fn an_ack_carries_the_delivery_id_and_is_not_undone_by_a_later_post() {
    let (kernel, mut agent) = Kernel::with_agent().await;
    fill(&kernel, json!([{ "_id": ID, "type": "chat.mention", "payload": { "deliveryId": "d1", "rawContent": "Hi", "content": "[x]" } }])).await;
    kernel.on("POST /messages", recorded("messages/post")).await;
    assert_includes(
        &agent.ok("wait_for_events", json!({})).await,
        json!({ "events": [{ "deliveryId": "d1", "content": "Hi" }] }),
    );
    for ack in [ID.into(), format!("{POD}:d2")] {
        assert_eq!(
            agent.ok("wait_for_events", json!({ "timeoutSeconds": 0, "ack": [ack] })).await["acked"],
            1
        );
    }
    assert_includes(
        &kernel.bodies("POST /ack").await.into(),
        json!([{ "deliveryId": "d1" }, { "deliveryId": "d2" }]),
    );

    agent
        .ok(
            "post_message",
            json!({ "podId": POD, "content": "Late", "metadata": { "sourceEventId": ID, "a": 1 } }),
        )
        .await;
    assert_eq!(kernel.bodies("POST /messages").await[0]["metadata"], json!({ "a": 1 }));
}

#[tokio::test]
async fn a_kernel_that_cannot_long_poll_is_not_hammered() {
    let (kernel, mut agent) = Kernel::with_agent().await;
    fill(&kernel, json!([])).await;
    assert_eq!(
        agent.ok("wait_for_events", json!({ "timeoutSeconds": 2 })).await["events"],
        json!([])
    );
    let polls = kernel.calls().await;
    assert!(polls.len() <= 4, "{} polls", polls.len());
    assert_has(&polls[0].url, "waitMs=");
}

#[tokio::test]
async fn mention_under_a_post_outside_any_pod_is_not_taken_for_deleted() {
    for (post_pod_id, deleted) in [(json!(null), json!(null)), (json!(POD), json!(true))] {
        let (kernel, mut agent) = Kernel::with_agent().await;
        let thread = json!({ "postId": ID, "commentId": ID, "postPodId": post_pod_id });
        let payload = json!({ "content": "Please summarise", "thread": thread });
        let event =
            json!({ "_id": ID, "podId": POD, "type": "thread.mention", "payload": payload });
        fill(&kernel, json!([event])).await;
        kernel.on("GET /posts", answer(200, json!({ "posts": [] }))).await;
        let taken = agent.ok("wait_for_events", json!({})).await;
        assert_eq!(taken["events"][0]["deleted"], deleted, "{taken}");
    }
}
