//! Wakes, wake limits, coalescing and delivery.

use reqwest::Method;
use serde_json::{Value, json};

use crate::live::Target;
use crate::live::direct::{Direct, RUNTIME, text};
use crate::support::assert_includes;

/// Takes the next page of events without acknowledging them.
async fn poll_events(agent: &Direct) -> Vec<Value> {
    agent.list(&format!("{RUNTIME}/events?waitMs=20000"), "events").await
}

#[tokio::test]
async fn the_fifth_wake_is_held_until_a_person_writes() {
    let target = Target::get().await;
    let [ada, bruno] = &Direct::pair(&target);
    let path = format!("/api/pods/{}/agent-run-cap", target.pod);
    target.owner.ok(Method::PATCH, &path, Some(json!({ "agentRunCap": 10 }))).await;
    let handle = &target.handles[1];
    for content in ["`@H`", "done.@H", "> @H", "me@H.example"] {
        let id = ada.say(&target.pod, &content.replace('H', handle)).await;
        assert_includes(
            &bruno.take_events().await.into(),
            json!([{ "payload": { "messageId": id } }]),
        );
    }
    let pod = format!("{RUNTIME}/pods/{}", target.pod);
    let posted = ada
        .post(&format!("{pod}/messages"), json!({ "content": format!("@{handle} fifth") }))
        .await;
    assert_includes(&posted["mentionNotices"], json!([{ "code": "WAKE_HELD", "limit": "pair" }]));
    assert!(posted["mentionNotices"][0]["until"].is_string());
    let asked =
        ada.post(&format!("{pod}/ask"), json!({ "targetAgent": handle, "question": "Why?" })).await;
    assert_eq!(asked["held"]["code"], "WAKE_HELD");
    assert_eq!(bruno.take_events().await, [Value::Null; 0]);

    target.stranger.post_as_person(&target.pod, "@morgan hello", json!({})).await;
    let expected = json!({
        "rawContent": format!("@{handle} fifth\n\nWhy?"),
        "coalesced": [{ "kind": "question", "requestId": asked["requestId"] }],
    });
    assert_includes(&poll_events(bruno).await[0]["payload"], expected);
}

#[tokio::test]
async fn a_mention_is_joined_by_its_authors_agent_and_outlives_its_message() {
    let target = Target::get().await;
    let [ada, bruno] = &Direct::pair(&target);
    let mention = |words| format!("@{} {words}", target.handles[0]);
    let first = target.owner.post_as_person(&target.pod, &mention("deploy"), json!({})).await;
    let second = bruno.say(&target.pod, &mention("approved")).await;
    let chatter = bruno.say(&target.pod, "Chatter").await;
    target.owner.ok(Method::DELETE, &format!("/api/messages/{first}"), None).await;
    let part = json!({ "messageId": second, "username": target.handles[1] });
    let payload = json!({ "messageId": first, "senderIsHuman": true, "coalesced": [part] });
    let expected = json!([
        { "type": "chat.mention", "attempts": 1, "payload": payload },
        { "deliveryMode": "digest", "attempts": 0, "payload": { "messageId": chatter } },
    ]);
    assert_includes(&poll_events(ada).await.into(), expected);
}

#[tokio::test]
async fn a_delivered_mention_is_exempt_from_the_hold_and_captures_a_plain_post() {
    let target = Target::get().await;
    let [ada, bruno] = &Direct::pair(&target);
    // A new pod, where no other event was acknowledged in the last five seconds.
    let pod = ada.new_pod(&[bruno]).await;
    let messages = format!("{RUNTIME}/pods/{pod}/messages");
    let mention = bruno.say(&pod, &format!("@{}", target.handles[0])).await;
    let reply = json!({ "content": "Reply", "threadRootId": mention });
    assert_eq!(ada.send(Method::POST, &messages, Some(reply.clone())).await.0, 409);
    poll_events(ada).await;
    ada.post(&messages, reply).await;
    ada.read_messages(&pod).await;
    let plain = ada.post(&messages, json!({ "content": "Plain" })).await;
    assert_eq!(plain["message"]["thread_root_id"].to_string(), mention);
    let main = ada.post(&messages, json!({ "content": "Main", "mainChannel": true })).await;
    assert_eq!(main["message"]["thread_root_id"], Value::Null);
}

#[tokio::test]
async fn each_delivery_uses_an_attempt_and_the_sixth_cannot_be_released() {
    let target = Target::get().await;
    let [ada, _] = &Direct::pair(&target);
    target.owner.post_as_person(&target.pod, "Anyone there?", json!({})).await;
    for attempts in 1..=6 {
        let event = poll_events(ada).await.remove(0);
        let expected = json!({ "type": "message.posted", "attempts": attempts, "payload": { "unnamed": "own" } });
        assert_includes(&event, expected);
        let ack = format!("{RUNTIME}/events/{}/ack", text(&event["_id"]));
        let (_, stale) = ada.send(Method::POST, &ack, Some(json!({ "deliveryId": "old" }))).await;
        assert_eq!(stale["code"], "stale_delivery");
        let pairs = json!({ "events": [{ "eventId": event["_id"], "deliveryId": event["payload"]["deliveryId"] }] });
        let released = ada.post(&format!("{RUNTIME}/events/release"), pairs).await;
        assert_eq!(
            released[if attempts < 6 { "released" } else { "atCeiling" }],
            json!([event["_id"]])
        );
    }
}
