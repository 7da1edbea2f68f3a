//! Nothing is marked read that the model was not shown.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use reqwest::Method;
use serde_json::{Value, json};

use super::direct::{Direct, RUNTIME};
use super::heard::{LABEL, start_with_rita};
use super::{Scene, Target, texts};
use crate::support::mcp::Mcp;
use crate::support::proxy::{Fault, Proxy};
use crate::support::{assert_has, assert_includes};

const STOP: &str = "STOP: do not deploy";

async fn is_held(target: &Target) -> bool {
    let path = format!("{RUNTIME}/pods/{}/send-freshness", target.pod);
    Direct::pair(target)[0].send(Method::GET, &path, None).await.0 == 409
}

/// The first agent, behind a proxy that posts [`STOP`] just before it forwards the first request
/// that `is_trigger`.
async fn start_racing(target: &Target, is_trigger: fn(&str) -> bool) -> Mcp {
    let [_, peer] = Direct::pair(target);
    let shared = Arc::new((peer, target.pod.clone(), AtomicBool::new(false)));
    let proxy = Proxy::start(&target.url, move |request| {
        let shared = shared.clone();
        async move {
            let (peer, pod, has_raced) = &*shared;
            if is_trigger(&request) && !has_raced.swap(true, Ordering::Relaxed) {
                peer.say(pod, STOP).await;
            }
            None
        }
    });
    target.start_agent_at(&proxy.await.url, 90).await
}

/// The first agent, behind a proxy that applies `fault` to requests that contain `route` until the
/// returned flag is cleared.
async fn start_failing(
    target: &Target,
    route: &'static str,
    fault: Fault,
) -> (Mcp, Arc<AtomicBool>) {
    let is_failing = Arc::new(AtomicBool::new(true));
    let flag = is_failing.clone();
    let proxy = Proxy::start(&target.url, move |request| {
        std::future::ready(
            (request.contains(route) && flag.load(Ordering::Relaxed)).then_some(fault),
        )
    });
    (target.start_agent_at(&proxy.await.url, 90).await, is_failing)
}

#[tokio::test]
async fn reading_after_a_time_leaves_an_earlier_unread_message_unread() {
    let mut scene = Scene::new().await;
    let [_, peer] = Direct::pair(&scene.target);
    peer.say(&scene.pod, STOP).await;
    tokio::time::sleep(Duration::from_millis(5)).await;
    peer.say(&scene.pod, "Lunch?").await;
    let stopped_at = peer.read_messages(&scene.pod).await[0]["createdAt"].take();

    assert_eq!(
        texts(&scene.by_a("get_messages", json!({ "after": stopped_at })).await),
        ["Lunch?"]
    );
    assert!(is_held(&scene.target).await);
    assert_eq!(
        texts(&scene.by_a("get_messages", json!({ "after": "1h" })).await),
        [STOP, "Lunch?"]
    );
    assert!(!is_held(&scene.target).await);
}

#[tokio::test]
async fn message_that_arrives_while_reading_forward_is_shown() {
    let target = Target::get().await;
    let [me, peer] = Direct::pair(&target);
    peer.say(&target.pod, "Already read").await;
    me.read_messages(&target.pod).await;
    let is_newest_page =
        |request: &str| request.contains("/messages?") && !request.contains("before");
    let mut agent = start_racing(&target, is_newest_page).await;
    let page = agent.ok("get_messages", json!({ "podId": target.pod, "after": "1h" })).await;
    assert_includes(&page, json!({ "unread": [{ "content": STOP }], "hasMore": true }));
}

#[tokio::test]
async fn message_that_arrives_during_a_roster_read_stops_the_post_and_is_shown() {
    let (scene, _) = start_with_rita().await;
    let mut agent = start_racing(&scene.target, |request| request.contains("/context")).await;
    let post = scene.here(json!({ "content": format!("@{LABEL} deploying now") }));
    let expected = json!({
        "status": 409,
        "body": { "code": "unseen_messages", "posted": false, "messages": [{ "content": STOP }] },
    });
    assert_includes(&agent.error("post_message", post.clone()).await, expected);
    assert_eq!(agent.ok("post_message", post).await["posted"], true);
}

#[tokio::test]
async fn roster_lookup_shows_the_unread_messages_and_finds_a_silent_member() {
    let (mut scene, _) = start_with_rita().await;
    let [me, peer] = Direct::pair(&scene.target);
    peer.say(&scene.pod, "Already read").await;
    me.read_messages(&scene.pod).await;
    peer.say(&scene.pod, STOP).await;
    let opened = scene.a.ok("dm_agent", json!({ "agentName": LABEL })).await;
    assert!(opened["podId"].is_string(), "{opened}");
    let newest_unread = opened["unread"].as_array().unwrap().last().unwrap();
    assert_includes(newest_unread, json!({ "podId": scene.pod, "content": STOP }));
}

#[tokio::test]
async fn answer_to_a_delivered_mention_resolves_a_label_without_a_retry() {
    let (mut scene, _) = start_with_rita().await;
    let request = format!("@{} who reviews this?", scene.target.handles[0]);
    let asked = scene.target.owner.post_as_person(&scene.pod, &request, json!({})).await;
    scene.a.ok("wait_for_events", json!({})).await;
    let answer = json!({ "content": format!("@{LABEL} does."), "threadRootId": asked });
    assert_has(&scene.by_a("post_message", answer).await["note"], "was sent as");
}

#[tokio::test]
async fn read_whose_response_was_lost_holds_the_next_post() {
    let target = Target::get().await;
    Direct::pair(&target)[1].say(&target.pod, STOP).await;
    let fault = Fault { forward_after: Some(Duration::ZERO), status: Some(502) };
    let (mut agent, is_failing) = start_failing(&target, "/messages?", fault).await;
    let post = json!({ "podId": target.pod, "content": "Deploying" });
    agent.error("get_messages", json!({ "podId": target.pod })).await;
    assert_eq!(agent.error("post_message", post.clone()).await["body"]["code"], "unseen_messages");

    is_failing.store(false, Ordering::Relaxed);
    agent.ok("get_messages", json!({ "podId": target.pod })).await;
    agent.ok("post_message", post).await;
}

#[tokio::test]
async fn page_smaller_than_the_lost_one_does_not_release_the_next_post() {
    let target = Target::get().await;
    for content in [STOP, "Lunch?"] {
        Direct::pair(&target)[1].say(&target.pod, content).await;
    }
    let fault = Fault { forward_after: Some(Duration::ZERO), status: Some(502) };
    let (mut agent, _) = start_failing(&target, "/context", fault).await;
    let post = json!({ "podId": target.pod, "content": "Deploying" });
    agent.error("get_context", json!({ "podId": target.pod })).await;
    agent.ok("get_messages", json!({ "podId": target.pod, "limit": 1 })).await;
    assert_has(&agent.error("post_message", post.clone()).await["next"], "at least 12");
    agent.ok("get_messages", json!({ "podId": target.pod, "limit": 12 })).await;
    agent.ok("post_message", post).await;
}

#[tokio::test]
async fn roster_lookup_shows_the_whole_text_of_a_long_unread_message() {
    let (mut scene, _) = start_with_rita().await;
    let content = format!("{}{STOP}", "Background. ".repeat(50));
    scene.target.owner.post_as_person(&scene.pod, &content, json!({})).await;
    let opened = scene.a.ok("dm_agent", json!({ "agentName": LABEL })).await;
    let newest_unread = opened["unread"].as_array().unwrap().last().unwrap();
    assert_includes(newest_unread, json!({ "content": content, "cut": null }));
}

#[tokio::test]
async fn html_404_from_a_proxy_does_not_disable_the_hold_check() {
    let target = Target::get().await;
    Direct::pair(&target)[1].say(&target.pod, STOP).await;
    let fault = Fault { forward_after: None, status: Some(404) };
    let (mut agent, is_failing) = start_failing(&target, "/send-freshness", fault).await;
    let post = json!({ "podId": target.pod, "content": "@priya deploying" });
    assert_has(agent.error("post_message", post.clone()).await, STOP);
    assert!(is_held(&target).await);
    is_failing.store(false, Ordering::Relaxed);
    assert_has(agent.error("post_message", post).await, STOP);
}

#[tokio::test]
async fn read_only_server_leaves_the_hold_in_force() {
    let (scene, _) = start_with_rita().await;
    Direct::pair(&scene.target)[1].say(&scene.pod, STOP).await;
    let mut reader = Mcp::start(scene.target.build_command(0).arg("--read-only")).await;
    for arguments in [json!({}), json!({ "after": "1h" })] {
        assert_eq!(texts(&reader.ok("get_messages", scene.here(arguments)).await), [STOP]);
    }
    reader.ok("get_tasks", scene.here(json!({ "assignee": LABEL }))).await;
    assert_eq!(reader.error("get_context", scene.here(json!({}))).await["status"], 409);
    assert!(is_held(&scene.target).await);
}

fn describe_file(mut fields: Value) -> Value {
    fields["fileName"] = "report.md".into();
    fields["content"] = "Figures".into();
    fields
}

#[tokio::test]
async fn held_attachment_is_not_uploaded_and_an_answering_one_gets_its_card() {
    let mut scene = Scene::new().await;
    let [me, peer] = Direct::pair(&scene.target);
    let earlier = peer.say(&scene.pod, "Already read").await;
    me.read_messages(&scene.pod).await;
    let asked = peer.say(&scene.pod, "Has anyone the report?").await;
    for target in [json!({}), json!({ "replyToMessageId": earlier })] {
        let error = scene.refused("attach_file", describe_file(target)).await;
        assert_eq!(error["body"]["code"], "unseen_messages");
    }
    assert_eq!(scene.by_a("list_files", json!({})).await["files"], json!([]));
    // No event delivered this message, so the kernel does not exempt it.
    let file = describe_file(json!({ "replyToMessageId": asked }));
    assert_eq!(scene.by_a("attach_file", file).await["posted"], true);
}

#[tokio::test]
async fn attachment_in_the_thread_of_a_delivered_mention_is_exempt() {
    let mut scene = Scene::new().await;
    let [me, _] = Direct::pair(&scene.target);
    let root = me.say(&scene.pod, "Starting the report").await;
    let request = format!("@{} attach it here", scene.target.handles[0]);
    scene.target.owner.post_as_person(&scene.pod, &request, json!({ "threadRootId": root })).await;
    me.list(&format!("{RUNTIME}/events?waitMs=20000"), "events").await;
    let file = describe_file(json!({ "threadRootId": root }));
    assert_eq!(scene.by_a("attach_file", file).await["posted"], true);
}
