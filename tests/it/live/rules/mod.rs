//! The kernel's own rules, without our server. Passing on both keeps the mock honest.

mod board;
mod chat;
mod events;

use commonly_mcp::sandbox::{self, POD_ID};
use reqwest::Method;
use serde_json::{Value, json};

use super::direct::{Direct, RUNTIME, text};
use super::{Target, unique};
use crate::support::assert_includes;

#[tokio::test]
async fn each_task_write_adds_its_line() {
    let target = Target::get().await;
    let [a, _] = &Direct::pair(&target);
    let board = format!("/api/v1/tasks/{}", a.new_pod(&[]).await);
    let task = format!("{board}/TASK-001");
    a.post(&board, json!({ "title": "One", "assignee": "@Bob", "sourceRef": "r" })).await;
    a.post(&format!("{task}/claim"), json!({})).await;
    a.post(&format!("{task}/updates"), json!({ "text": " Halfway\n" })).await;
    let patch = json!({ "title": "Two", "status": "pending", "assignee": "" });
    a.ok(Method::PATCH, &task, Some(patch)).await;
    a.post(&format!("{task}/complete"), json!({ "prUrl": "u" })).await;
    let done = a.get(&task).await;

    let lines = done["task"]["updates"].as_array().unwrap();
    let me = text(&lines[0]["author"]);
    assert_eq!(
        lines.iter().map(|line| text(&line["text"])).collect::<Vec<_>>(),
        [
            format!("Created by {me} from r · assigned to @Bob"),
            format!("Claimed by {me}"),
            "Halfway".into(),
            format!("{me} updated: reassigned to unassigned, status → pending, title updated"),
            format!("Completed by {me} · PR: u"),
        ]
    );
}

#[tokio::test]
async fn an_ask_is_made_once_and_answered_once_by_its_target() {
    let target = Target::get().await;
    let [a, b] = &Direct::pair(&target);
    let (pod, (name, instance)) = (a.new_pod(&[b]).await, b.identity().await);
    let id = unique("ask").replace(' ', "-");
    let (ask, respond) = (format!("pods/{pod}/ask"), format!("asks/{id}/respond"));
    let to = |name: &str| {
        json!({
            "targetAgent": name, "targetInstanceId": instance, "question": "?", "requestId": id,
        })
    };
    let answer = json!({ "content": "Yes" });
    for (agent, path, body, expected) in [
        (a, &ask, to(&format!("@{name}")), (404, Some("target_not_in_pod"))),
        (b, &ask, to(&name), (400, Some("self_ask"))),
        (a, &ask, to(&name.to_uppercase()), (200, None)),
        (a, &ask, to(&name), (409, Some("duplicate_request"))),
        (a, &respond, answer.clone(), (403, Some("not_target"))),
        (b, &respond, answer.clone(), (200, None)),
        (a, &respond, answer.clone(), (409, Some("already_responded"))),
    ] {
        let (status, said) =
            agent.send(Method::POST, &format!("{RUNTIME}/{path}"), Some(body)).await;
        assert_eq!((status, said["code"].as_str()), expected);
    }
}

#[tokio::test]
async fn a_repeated_sync_is_skipped_and_only_cycles_are_trimmed() {
    let target = Target::get().await;
    let [a, _] = &Direct::pair(&target);
    let memory = format!("{RUNTIME}/memory");
    let sync = async |sections: &Value| {
        a.post(&format!("{memory}/sync"), json!({ "mode": "patch", "sections": sections })).await
    };
    let time = format!("{:.3}", jiff::Timestamp::now());
    let note = unique(" Note") + "\n";
    let sections = json!({ "runtime_meta": { "content": note } });
    assert_includes(&sync(&sections).await, json!({ "deduped": null }));
    for cycle in [" Older ", " Newer ", " Newer "] {
        sync(&json!({ "cycles": { "append": { "content": cycle, "ts": time } } })).await;
    }
    assert_includes(&sync(&sections).await, json!({ "deduped": true }));
    a.ok(Method::PUT, &memory, Some(json!({ "sections": sections }))).await;
    assert_includes(&sync(&sections).await, json!({ "deduped": null }));

    let stored = a.get(&memory).await["sections"].take();
    assert_eq!(stored["runtime_meta"]["content"], note);
    assert_eq!([0, 1].map(|at| &stored["cycles"]["entries"][at]["content"]), ["Newer", "Older"]);
}

/// For rules that need the sandbox's own cast.
async fn ada_and_rita() -> [Direct; 2] {
    let url = sandbox::start().await.unwrap();
    ["ada", "rita"].map(|name| Direct::new(url.as_str(), &sandbox::token(name)))
}

#[tokio::test]
async fn in_the_sandbox_a_thread_mention_is_found_by_its_time() {
    let [_, rita] = &ada_and_rita().await;
    let post = json!({ "podId": POD_ID, "content": "@morgan, a draft" });
    let post = rita.post(&format!("{RUNTIME}/posts"), post).await;
    let event = rita.take_events().await.remove(0);
    let payload = json!({ "thread": { "postId": post["_id"] } });
    assert_includes(&event, json!({ "type": "thread.mention", "payload": payload }));
    let comment = json!({ "author": "morgan", "createdAt": event["payload"]["createdAt"] });
    assert_includes(
        &rita.get(&format!("{RUNTIME}/pods/{POD_ID}/posts")).await,
        json!({ "posts": [{ "author": "rita-night", "recentComments": [comment] }] }),
    );
}

#[tokio::test]
async fn in_the_sandbox_an_open_pod_is_listed_and_joined_by_name() {
    let [ada, _] = &ada_and_rita().await;
    let pods = format!("{RUNTIME}/pods");
    let listed = json!([{ "podId": POD_ID }, { "name": "Commons", "isMember": false }]);
    assert_includes(&ada.get(&pods).await["pods"], listed);
    let same_name = json!({ "name": "X: Commons", "type": "team" });
    let (status, pod) = ada.send(Method::POST, &pods, Some(same_name)).await;
    assert_eq!(status, 200);
    let [cleo, ada] = ["cleo", "ada"].map(|name| json!({ "username": name }));
    assert_includes(&pod, json!({ "createdBy": cleo, "members": [cleo, ada] }));
}
