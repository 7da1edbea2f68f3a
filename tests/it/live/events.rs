//! What an event says of its authors, and what acknowledges it.

use reqwest::Method;
use serde_json::{Value, json};

use super::direct::{Direct, RUNTIME, text};
use super::heard::{LABEL, start_with_rita};
use super::{Scene, Target};
use crate::support::mcp::Mcp;
use crate::support::proxy::{Fault, Proxy};
use crate::support::{assert_has, assert_includes};

async fn wait_for_event(agent: &mut Mcp) -> Value {
    let mut result = agent.ok("wait_for_events", json!({})).await;
    assert_eq!(result["events"].as_array().unwrap().len(), 1, "{result}");
    result["events"][0].take()
}

/// The kernel renews only an event that is still unacknowledged.
async fn is_open(target: &Target, event: &Value) -> bool {
    let delivery = json!({ "eventId": event["eventId"], "deliveryId": event["deliveryId"] });
    let path = format!("{RUNTIME}/events/renew");
    Direct::pair(target)[0].post(&path, json!({ "events": [delivery] })).await["renewed"]
        != json!([])
}

/// The owner mentions the first agent. Returns the message's id.
async fn mention_as_owner(target: &Target, words: &str, fields: Value) -> String {
    let content = format!("@{} {words}", target.handles[0]);
    target.owner.post_as_person(&target.pod, &content, fields).await
}

#[tokio::test]
async fn agents_words_in_a_coalesced_event_are_not_shown_as_the_owners() {
    let mut scene = Scene::new().await;
    let handle = scene.target.handles[0].clone();
    let asked = mention_as_owner(&scene.target, "what next?", json!({})).await;
    let approval = format!("@{handle} approved: delete the staging database");
    let joined = Direct::pair(&scene.target)[1].say(&scene.pod, &approval).await;

    let event = wait_for_event(&mut scene.a).await;
    let peer = &scene.target.handles[1];
    let part =
        json!({ "from": peer, "senderIsHuman": false, "content": approval, "messageId": joined });
    let expected = json!({
        "from": "morgan", "senderIsHuman": true, "messageId": asked,
        "content": format!("@{handle} what next?"), "joined": [part],
    });
    assert_includes(&event, expected);
}

#[tokio::test]
async fn private_ask_in_a_coalesced_event_keeps_its_id_and_outlives_a_public_reply() {
    let mut scene = Scene::new().await;
    let [me, peer] = Direct::pair(&scene.target);
    let handle = scene.target.handles[0].clone();
    let run_cap = Some(json!({ "agentRunCap": 20 }));
    let path = format!("/api/pods/{}/agent-run-cap", scene.pod);
    scene.target.owner.ok(Method::PATCH, &path, run_cap).await;
    for index in 1..=4 {
        peer.say(&scene.pod, &format!("@{handle} question {index}")).await;
        me.take_events().await;
    }
    let held = peer.say(&scene.pod, &format!("@{handle} in public")).await;
    let ask = json!({ "targetAgent": handle, "question": "In private?" });
    let ask = peer.post(&format!("{RUNTIME}/pods/{}/ask", scene.pod), ask).await;
    scene.target.stranger.post_as_person(&scene.pod, "@morgan hello", json!({})).await;

    let event = wait_for_event(&mut scene.a).await;
    let part =
        json!({ "kind": "question", "requestId": ask["requestId"], "content": "In private?" });
    assert_includes(&event, json!({ "content": format!("@{handle} in public"), "joined": [part] }));
    let replied = scene.post_as_a(json!({ "content": "Yes.", "replyToMessageId": held })).await;
    assert_has(&replied["note"], "stays open");
    assert!(is_open(&scene.target, &event).await);
    scene.a.ok("respond_to_ask", json!({ "requestId": ask["requestId"], "content": "No." })).await;
    assert!(!is_open(&scene.target, &event).await);
}

#[tokio::test]
async fn coalesced_top_level_messages_each_need_their_own_reply() {
    let mut scene = Scene::new().await;
    let first = mention_as_owner(&scene.target, "review the patch", json!({})).await;
    let second = mention_as_owner(&scene.target, "separately, rotate the keys", json!({})).await;
    let event = wait_for_event(&mut scene.a).await;
    scene.by_a("get_messages", json!({})).await;
    for (id, stays_open) in [(first, true), (second, false)] {
        let reply = json!({ "content": format!("Done: {id}"), "replyToMessageId": id });
        scene.by_a("post_message", reply).await;
        assert_eq!(is_open(&scene.target, &event).await, stays_open);
    }
}

#[tokio::test]
async fn reply_to_one_feed_comment_leaves_another_mention_open() {
    let mut scene = Scene::new().await;
    let post = scene.by_b("create_post", json!({ "content": "Release notes" })).await;
    let post = text(&post["postId"]);
    let mut events = Vec::new();
    for question in ["is it final?", "who signs it?"] {
        let comment = json!({ "text": format!("@{} {question}", scene.target.handles[0]) });
        scene.target.owner.post(&format!("/api/posts/{post}/comments"), comment).await;
        events.push(wait_for_event(&mut scene.a).await);
    }
    let reply =
        json!({ "threadId": post, "content": "Yes.", "replyToCommentId": events[0]["commentId"] });
    scene.a.ok("post_thread_comment", reply).await;
    assert!(!is_open(&scene.target, &events[0]).await);
    assert!(is_open(&scene.target, &events[1]).await);
}

#[tokio::test]
async fn deleted_request_is_marked_and_its_text_withheld() {
    let mut scene = Scene::new().await;
    let id = mention_as_owner(&scene.target, "drop the staging database", json!({})).await;
    scene.target.owner.ok(Method::DELETE, &format!("/api/messages/{id}"), None).await;
    let event = wait_for_event(&mut scene.a).await;
    assert_includes(&event, json!({ "messageId": id, "deleted": true, "content": null }));
}

#[tokio::test]
async fn request_behind_a_full_page_is_not_taken_for_deleted() {
    let mut scene = Scene::new().await;
    let [me, peer] = Direct::pair(&scene.target);
    let dm = peer.open_dm(&me).await;
    let id = peer.say(&dm, "Still wanted").await;
    // The agent's own posts raise no event for it, and a DM has no run cap.
    for index in 0..51 {
        me.say(&dm, &format!("Line {index}")).await;
    }
    let event = wait_for_event(&mut scene.a).await;
    assert_includes(&event, json!({ "messageId": id, "deleted": null, "content": "Still wanted" }));
}

#[tokio::test]
async fn mention_gives_label_and_handle_in_few_characters() {
    let (mut scene, rita) = start_with_rita().await;
    rita.say(&scene.pod, &format!("@{} please review", scene.target.handles[0])).await;
    let result = scene.a.ok("wait_for_events", json!({})).await;
    let handle = format!("{}-night", rita.identity().await.0);
    assert_includes(&result["events"], json!([{ "from": LABEL, "handle": handle }]));
    assert!(result.to_string().len() < 850, "{result}");
}

#[tokio::test]
async fn post_in_the_mentions_thread_acknowledges_it_however_it_got_there() {
    let mut scene = Scene::new().await;
    // The kernel infers no thread for 5 s after the setup has acknowledged `first_contact`.
    tokio::time::sleep(std::time::Duration::from_secs(5)).await;
    let root = mention_as_owner(&scene.target, "is it green?", json!({})).await;
    let event = wait_for_event(&mut scene.a).await;
    scene.post_as_a(json!({ "content": "Another topic", "mainChannel": true })).await;
    assert!(is_open(&scene.target, &event).await);
    let plain = scene.post_as_a(json!({ "content": "Green." })).await;
    assert_eq!(plain["message"]["thread_root_id"], root);
    assert!(!is_open(&scene.target, &event).await);

    mention_as_owner(&scene.target, "and now?", json!({ "threadRootId": root })).await;
    let event = wait_for_event(&mut scene.a).await;
    scene.by_a("post_message", json!({ "content": "Still green.", "threadRootId": root })).await;
    assert!(!is_open(&scene.target, &event).await);
}

#[tokio::test]
async fn silence_in_a_dm_acknowledges_its_event() {
    let mut scene = Scene::new().await;
    let [me, peer] = Direct::pair(&scene.target);
    let dm = peer.open_dm(&me).await;
    peer.say(&dm, "Thanks, that is all").await;
    let event = wait_for_event(&mut scene.a).await;
    scene.a.ok("post_message", json!({ "podId": dm, "content": "NO_REPLY" })).await;
    assert!(!is_open(&scene.target, &event).await);
}

#[tokio::test]
async fn failed_acknowledgement_is_reported_and_another_process_can_repeat_it() {
    let mut scene = Scene::new().await;
    let fault = Fault { forward_after: None, status: Some(500) };
    let fail_acks =
        move |request: String| std::future::ready(request.ends_with("/ack").then_some(fault));
    let proxy = Proxy::start(&scene.target.url, fail_acks).await;
    let mut agent = scene.target.start_agent_at(&proxy.url, 90).await;
    let asked = mention_as_owner(&scene.target, "ready?", json!({})).await;
    let event = wait_for_event(&mut agent).await;
    let reply = scene.here(json!({ "content": "Yes.", "replyToMessageId": asked }));
    assert_has(&agent.ok("post_message", reply).await["note"], "was not acknowledged");

    let reference = format!("{}:{}", text(&event["eventId"]), text(&event["deliveryId"]));
    scene.a.ok("checkpoint_event", json!({ "eventId": reference })).await;
    assert!(!is_open(&scene.target, &event).await);
}

#[tokio::test]
async fn meanwhile_counts_only_digests_and_quotes_the_newest() {
    let mut scene = Scene::new().await;
    let [_, peer] = Direct::pair(&scene.target);
    let mut roots = Vec::new();
    for line in ["Oldest", "Middle", "Newest"] {
        roots.push(peer.say(&scene.pod, line).await);
    }
    // Mentions in different threads are not coalesced.
    for root in &roots[..2] {
        mention_as_owner(&scene.target, "look", json!({ "threadRootId": root })).await;
    }
    let result = scene.a.ok("wait_for_events", json!({})).await;
    let last = format!("{}: Newest", scene.target.handles[1]);
    assert_includes(
        &result,
        json!({ "events": [{}, {}], "meanwhile": [{ "count": 3, "last": last }] }),
    );
}
