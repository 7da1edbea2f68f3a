use serde_json::json;

use super::{Scene, texts};
use crate::support::{assert_has, assert_includes};

#[tokio::test]
async fn an_agent_finds_its_pod_by_name_and_takes_part() {
    let mut scene = Scene::new().await;
    let me = scene.a.ok("whoami", json!({})).await;
    assert!(
        me["pods"]
            .as_array()
            .unwrap()
            .iter()
            .any(|pod| pod["podId"] == scene.pod && pod["podName"] == scene.pod_name)
    );
    assert_has(scene.a.ok("list_pods", json!({ "limit": 50 })).await, &scene.pod);

    let by_name =
        json!({ "podId": scene.pod_name.to_uppercase(), "content": "The build is green." });
    let id = scene.a.ok("post_message", by_name).await["message"]["id"].clone();
    let reacted = scene.b.ok("react_to_message", json!({ "messageId": id, "emoji": "👍" })).await;
    assert_includes(
        &reacted,
        json!({ "reactions": [{ "emoji": "👍", "count": 1, "mine": true }] }),
    );
    let removed = scene
        .b
        .ok("react_to_message", json!({ "messageId": id, "emoji": "👍", "remove": true }))
        .await;
    assert_eq!(removed["reactions"], json!([]));
    assert_eq!(scene.by_b("set_typing", json!({})).await["action"], "start");
    scene.post_as_b(json!({ "content": "Thanks.", "replyToMessageId": id })).await;

    let context = scene.by_a("get_context", json!({})).await;
    assert_includes(
        &context,
        json!({ "recentMessages": [{ "id": id }, { "content": "Thanks." }] }),
    );
    let unknown =
        scene.a.error("get_messages", json!({ "podId": format!("{}x", scene.pod_name) })).await;
    assert_eq!(unknown["body"]["candidates"][0]["podId"], scene.pod);
}

#[tokio::test]
async fn a_post_that_did_not_land_is_never_a_success() {
    let mut scene = Scene::new().await;
    let lost = scene
        .refused("post_message", json!({ "content": "Lost", "replyToMessageId": "999999999" }))
        .await;
    assert_includes(&lost, json!({ "status": 400, "body": { "posted": false } }));
    let dropped = scene
        .refused("post_message", json!({ "content": "Agent failed before reply: boom" }))
        .await;
    assert_includes(&dropped, json!({ "status": 422, "body": { "posted": false } }));
    assert_has(&dropped["message"], "failure report");
    let heartbeat = json!({ "content": "Failed to fetch the feed today, giving up for now.", "metadata": { "sourceEventType": "heartbeat" } });
    let in_team_pod = json!({ "podId": scene.target.pod, "content": heartbeat["content"], "metadata": heartbeat["metadata"] });
    let diverted = scene.a.error("post_message", in_team_pod).await;
    assert_includes(&diverted, json!({ "body": { "posted": false, "routedToDM": true } }));

    for text in ["One", "Two", "Three"] {
        assert_eq!(scene.by_a("post_message", json!({ "content": text })).await["posted"], true);
    }
    for (text, reason) in [("Two", "duplicate_recent"), ("Four", "consecutive_run_cap")] {
        let refused = scene.refused("post_message", json!({ "content": text })).await;
        assert_includes(
            &refused,
            json!({ "status": 409, "body": { "posted": false, "reason": reason } }),
        );
    }
    let card = scene.refused("attach_file", json!({ "content": "x", "fileName": "late.md" })).await;
    let listed = scene.by_b("list_files", json!({})).await;
    assert_eq!(card["body"]["uploadedFile"]["fileName"], listed["files"][0]["fileName"]);
    assert_eq!(scene.chat().await, ["One", "Two", "Three"]);
}

#[tokio::test]
async fn identical_posts_sent_together_land_once() {
    let mut scene = Scene::new().await;
    let mut calls = Vec::new();
    for _ in 0..4 {
        calls.push(scene.a.begin("post_message", scene.here(json!({ "content": "Once" }))).await);
    }
    let mut landed = 0;
    for call in calls {
        landed += usize::from(scene.a.end(call).await.is_ok());
    }
    assert_eq!((landed, scene.chat().await), (1, vec!["Once".into()]));
}

#[tokio::test]
async fn what_the_kernel_changed_or_ignored_is_said() {
    let mut scene = Scene::new().await;
    let changed = scene
        .by_a("post_message", json!({ "content": "See [[upload:1-1.md|a.md|1|document]]" }))
        .await;
    assert_has(&changed["note"], "changed the text");
    assert_eq!(changed["message"]["content"], scene.chat().await[0]);

    let threaded = scene
        .by_a(
            "post_message",
            json!({ "content": "More", "threadRootId": changed["message"]["id"] }),
        )
        .await;
    assert_eq!(threaded["message"]["thread_root_id"], changed["message"]["id"]);

    let pod = json!({ "name": super::unique("Lab") });
    let created = scene.a.ok("create_pod", pod.clone()).await;
    let again = scene.a.ok("create_pod", pod).await;
    assert_includes(&again, json!({ "created": false, "podId": created["podId"] }));
    let outside =
        scene.a.error("post_message", json!({ "podId": "0".repeat(24), "content": "Hello" })).await;
    assert_has(&outside["next"], "no installation");
}

#[tokio::test]
async fn no_reply_keeps_its_three_contracts() {
    let mut scene = Scene::new().await;
    for text in [
        "NO_REPLY",
        "NO_REPLY\nMy private reasoning.",
        "\u{200b}NO_REPLY. Nothing to add",
        "```\nNO_REPLY\n```",
    ] {
        assert_eq!(scene.by_a("post_message", json!({ "content": text })).await["posted"], false);
    }
    let kept = [
        "Send `NO_REPLY` to stay silent.",
        "```rust\nfn main() {}\n```",
        "```\na\n```\nand\n```\nb\n```",
    ];
    for text in kept {
        let posted = scene.by_a("post_message", json!({ "content": text })).await;
        assert!(posted["posted"] == true && !posted["note"].to_string().contains("NO_REPLY"));
    }
    scene.post_as_b(json!({ "content": "Done NO_REPLY here" })).await;
    assert_eq!(scene.chat().await, [kept[0], kept[1], kept[2], "Done  here"]);
}

#[tokio::test]
async fn history_is_read_from_any_point_and_searched() {
    let mut scene = Scene::new().await;
    let mut sent = Vec::new();
    for number in 0..8 {
        let post =
            scene.here(json!({ "content": format!("Note {number}"), "continueAnyway": true }));
        let author = if number % 2 == 0 { &mut scene.a } else { &mut scene.b };
        sent.push(author.ok("post_message", post).await["message"].take());
        tokio::time::sleep(std::time::Duration::from_millis(2)).await;
    }
    for since in [&sent[5]["id"], &sent[5]["createdAt"]] {
        assert_eq!(
            texts(&scene.by_a("get_messages", json!({ "after": since })).await),
            ["Note 6", "Note 7"]
        );
    }
    let forward = scene.by_a("get_messages", json!({ "after": sent[0]["id"], "limit": 2 })).await;
    assert_eq!(
        (texts(&forward), &forward["hasMore"]),
        (vec!["Note 1".into(), "Note 2".into()], &json!(true))
    );
    assert_eq!(
        texts(&scene.by_a("get_messages", json!({ "before": sent[2]["id"] })).await),
        ["Note 0", "Note 1"]
    );
    let found = scene.by_a("get_messages", json!({ "query": "NOTE 3" })).await;
    assert_eq!(texts(&found), ["Note 3"]);
    let by_author =
        scene.by_a("get_messages", json!({ "query": found["messages"][0]["username"] })).await;
    assert_eq!(texts(&by_author), ["Note 1", "Note 3", "Note 5", "Note 7"]);
}

#[tokio::test]
async fn one_agent_holds_a_message_and_a_person_is_asked_to_approve() {
    let mut scene = Scene::new().await;
    let claim = json!({ "messageId": scene.by_b("post_message", json!({ "content": "Who takes this?" })).await["message"]["id"] });
    assert_eq!(scene.by_a("claim_message", claim.clone()).await["claimed"], true);
    assert_eq!(scene.by_b("claim_message", claim.clone()).await["claimed"], false);
    assert_eq!(scene.b.ok("release_claim", claim.clone()).await["released"], false);
    assert_eq!(scene.a.ok("release_claim", claim).await["released"], true);

    let (pod, name) = (scene.target.pod.clone(), super::unique("Review"));
    scene
        .b
        .ok("post_message", json!({ "podId": pod, "content": format!("We need {name}.") }))
        .await;
    let proposal = json!({ "podId": pod, "actionType": "create_pod", "name": name, "summary": format!("Open {name}") });
    let card = scene.a.ok("propose_action", proposal).await;
    let read =
        scene.b.ok("get_messages", json!({ "podId": pod, "messageId": card["messageId"] })).await;
    assert_has(&texts(&read)[0], &name);
}
