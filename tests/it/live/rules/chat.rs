//! The unread hold, threads, the run cap, the sanitizer and the rate limit.

use reqwest::Method;
use serde_json::{Value, json};

use crate::live::Target;
use crate::live::direct::{Direct, RUNTIME, text};
use crate::support::assert_includes;

async fn try_post(agent: &Direct, pod: &str, body: Value) -> (u16, Value) {
    agent.send(Method::POST, &format!("{RUNTIME}/pods/{pod}/messages"), Some(body)).await
}

#[tokio::test]
async fn only_a_read_of_every_unread_message_lifts_the_hold() {
    let target = Target::get().await;
    let [ada, _] = &Direct::pair(&target);
    let pod = format!("{RUNTIME}/pods/{}", target.pod);
    let first = target.stranger.post_as_person(&target.pod, "One", json!({})).await;
    target.stranger.post_as_person(&target.pod, "Two", json!({})).await;
    ada.say(&target.pod, "Sent with continueAnyway").await;
    for query in
        ["limit=2".into(), format!("threadRootId={first}"), "before=2999-01-01T00:00:00Z".into()]
    {
        ada.get(&format!("{pod}/messages?{query}")).await;
        let (status, hold) = ada.send(Method::GET, &format!("{pod}/send-freshness"), None).await;
        assert_eq!(status, 409, "{query}");
        let previews = json!([{ "content": "Two" }, { "id": first }]);
        assert_includes(
            &hold,
            json!({ "code": "unseen_messages", "unseenCount": 2, "messages": previews }),
        );
    }
    ada.get(&format!("{pod}/context")).await;
    assert_eq!(ada.get(&format!("{pod}/send-freshness")).await["ok"], true);

    ada.post(&format!("{pod}/catch-up"), json!({ "confirmSkipHistory": true })).await;
    let (_, posted) =
        try_post(ada, &target.pod, json!({ "content": "Reply", "replyToMessageId": first })).await;
    assert_eq!(posted["message"]["thread_root_id"].to_string(), first);
    let nested = json!({ "content": "Nested", "threadRootId": posted["message"]["id"] });
    assert_eq!(try_post(ada, &target.pod, nested).await.1["code"], "thread_root_not_a_root");
}

#[tokio::test]
async fn an_agent_that_owes_a_person_an_answer_posts_five_past_the_pods_run_cap() {
    let target = Target::get().await;
    let [ada, _] = &Direct::pair(&target);
    let path = format!("/api/pods/{}/agent-run-cap", target.pod);
    target.owner.ok(Method::PATCH, &path, Some(json!({ "agentRunCap": 4 }))).await;
    for (round, allowed_count) in [4, 9].into_iter().enumerate() {
        for index in 0..allowed_count {
            ada.say(&target.pod, &format!("Step {round}.{index}")).await;
        }
        let extra = json!({ "content": "Extra", "continueAnyway": true });
        let expected = json!({ "reason": "consecutive_run_cap", "consecutive": allowed_count });
        assert_includes(&try_post(ada, &target.pod, extra).await.1, expected);
        let request = format!("@{} report", target.handles[0]);
        target.owner.post_as_person(&target.pod, &request, json!({})).await;
    }
}

#[tokio::test]
async fn a_post_is_sanitized_deduplicated_and_validated() {
    let target = Target::get().await;
    let [ada, _] = &Direct::pair(&target);
    let stored = |content| json!({ "message": { "content": content } });
    let skipped = |reason| json!({ "posted": false, "reason": reason });
    for (content, expected) in [
        ("```sh\nls  -l\n```", stored("ls  -l")),
        ("ls -l", skipped("duplicate_recent")),
        ("NO_REPLY, because", skipped("silent_or_empty")),
        ("a NO_REPLY `NO_REPLY` NO_REPLYING", stored("a  `NO_REPLY` NO_REPLYING")),
        ("Agent failed before reply: 500", skipped("runtime_model_failure_suppressed")),
        ("⚠️ 📝 Edit: a.rs failed", skipped("runtime_tool_failure_suppressed")),
    ] {
        assert_includes(
            &try_post(ada, &target.pod, json!({ "content": content })).await.1,
            expected,
        );
    }
    let card = json!({ "content": "Card", "messageType": "card", "payload": { "kind": "ui" } });
    assert_eq!(try_post(ada, &target.pod, card).await.1["code"], "invalid_ui_card");

    let post = ada
        .post(&format!("{RUNTIME}/posts"), json!({ "podId": target.pod, "content": "Post" }))
        .await;
    let comments = format!("{RUNTIME}/threads/{}/comments", text(&post["_id"]));
    let comment = ada.post(&comments, json!({ "content": "```\na\n```\n```\nb\n```" })).await;
    assert_eq!(comment["comment"]["text"], "a\n```\n```\nb");

    let private_pod = ada.new_pod(&[]).await;
    let (_, posted) =
        try_post(ada, &private_pod, json!({ "content": "@priya @no_such_user" })).await;
    assert_includes(
        &posted["mentionNotices"],
        json!([{ "code": "MENTION_NOT_IN_POD", "handle": "priya" }]),
    );
}

#[tokio::test]
async fn runtime_routes_share_one_rate_limit_that_polls_and_tasks_are_outside() {
    let target = Target::get().await;
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let fetch = async |path: &str| {
        let url = format!("{}{path}", target.url.trim_end_matches('/'));
        client.get(url).bearer_auth(&target.tokens[0]).send().await.unwrap()
    };
    let first = fetch(&format!("{RUNTIME}/installations")).await;
    assert_eq!(first.headers()["ratelimit-policy"], "120;w=60");
    let remaining: usize =
        first.headers()["ratelimit-remaining"].to_str().unwrap().parse().unwrap();
    for _ in 0..remaining {
        assert_eq!(fetch(&format!("{RUNTIME}/memory")).await.status(), 200);
    }
    let rejected = fetch(&format!("{RUNTIME}/pods")).await;
    assert_eq!(rejected.status(), 429);
    assert!(rejected.headers().contains_key("retry-after"));
    for path in [format!("{RUNTIME}/events"), format!("/api/v1/tasks/{}", target.pod)] {
        assert_eq!(fetch(&path).await.status(), 200, "{path}");
    }
}
