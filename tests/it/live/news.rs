//! Catching up and searching across pods.

use serde_json::{Value, json};

use super::direct::{Direct, text};
use super::{Scene, texts, unique};
use crate::support::{assert_has, assert_includes};

/// The entries of `list` that are about `pod`.
fn about(pod: &str, list: &Value) -> Value {
    list.as_array().into_iter().flatten().filter(|it| it["podId"] == pod).cloned().collect()
}

#[tokio::test]
async fn one_call_shows_what_needs_the_agent_until_it_has_answered() {
    let mut scene = Scene::new().await;
    let [me, peer] = Direct::pair(&scene.target);
    let (name, _) = me.identity().await;
    me.take_events().await;
    scene.post_as_a(json!({ "content": "Off to lunch." })).await;
    let question = peer.say(&scene.pod, &format!("@{name} is the build green?")).await;
    peer.say(&scene.pod, "Unrelated chatter.").await;
    scene.by_b("create_task", json!({ "title": "Fix the flake", "assignee": name })).await;

    // The kernel gives its time only to the second, so `asOf` can be that much early.
    tokio::time::sleep(std::time::Duration::from_millis(1100)).await;
    let news = scene.a.ok("whats_new", json!({})).await;
    assert_includes(&about(&scene.pod, &news["unanswered"]), json!([{ "messageId": question }]));
    assert_includes(&about(&scene.pod, &news["tasks"]), json!([{ "title": "Fix the flake" }]));
    assert_has(about(&scene.pod, &news["pods"]), "Unrelated chatter.");
    assert_has(json!(me.take_events().await), "is the build green?");

    let later = scene.a.ok("whats_new", json!({ "since": news["asOf"] })).await;
    assert_eq!(about(&scene.pod, &later["pods"]), json!([]));
    scene.post_as_a(json!({ "content": "Green.", "replyToMessageId": question })).await;
    for since in [Value::Null, json!("2h")] {
        let news = scene.a.ok("whats_new", json!({ "since": since })).await;
        assert_eq!(about(&scene.pod, &news["unanswered"]), json!([]), "{since}");
    }
}

#[tokio::test]
async fn a_search_finds_words_in_any_order_in_every_kind_and_opens_the_hit() {
    let mut scene = Scene::new().await;
    let mark = unique("x").replace(' ', "");
    let said = format!("The deploy to the Café {mark} failed");
    scene.post_as_b(json!({ "content": "Before" })).await;
    scene.post_as_a(json!({ "content": said })).await;
    scene.post_as_b(json!({ "content": format!("本番環境で障害が発生 {mark}") })).await;
    scene.by_b("create_task", json!({ "title": format!("Retry {mark}") })).await;
    scene.by_b("create_post", json!({ "content": format!("Postmortem {mark}") })).await;
    scene.by_b("attach_file", json!({ "fileName": format!("{mark}.md"), "content": "x" })).await;

    let everywhere = json!({ "query": format!("FAILED cafe {mark} deploy"), "kind": "message" });
    let found = scene.a.ok("search", everywhere).await["hits"].take();
    let mut hits = async |arguments| scene.by_a("search", arguments).await["hits"].take();
    assert_includes(&found, json!([{ "snippet": said }]));
    assert_includes(&hits(json!({ "query": format!("障害 {mark}") })).await, json!([{}]));
    assert_includes(
        &hits(json!({ "query": mark, "author": "me" })).await,
        json!([{ "snippet": said }]),
    );
    assert_eq!(hits(json!({ "query": format!("\"deploy failed\" {mark}") })).await, json!([]));
    for (kind, id) in [("task", "taskId"), ("post", "postId"), ("file", "fileName")] {
        let found = hits(json!({ "query": mark, "kind": kind })).await;
        assert!(found[0][id].is_string() && found[1].is_null(), "{found}");
    }

    let around = json!({ "around": text(&found[0]["messageId"]), "limit": 3 });
    assert_eq!(texts(&scene.by_a("get_messages", around).await)[..2], ["Before", &said]);
    assert_has(&scene.by_a("search", json!({ "query": "absent" })).await["searched"], "1 tasks");
}

#[tokio::test]
async fn an_agents_dm_that_was_met_with_silence_is_no_longer_listed() {
    let mut scene = Scene::new().await;
    let [me, peer] = Direct::pair(&scene.target);
    let dm = peer.open_dm(&me).await;
    peer.say(&dm, &unique("Thanks, that is all")).await;
    let waiting = async |scene: &mut Scene| {
        about(&dm, &scene.a.ok("whats_new", json!({})).await["unanswered"]).to_string()
    };
    assert_has(waiting(&mut scene).await, "that is all");
    scene.a.ok("post_message", json!({ "podId": dm, "content": "NO_REPLY" })).await;
    assert_eq!(waiting(&mut scene).await, "[]");
}

#[tokio::test]
async fn answering_one_question_does_not_hide_another() {
    let mut scene = Scene::new().await;
    let [me, peer] = Direct::pair(&scene.target);
    let (name, _) = me.identity().await;
    let first = peer.say(&scene.pod, &format!("@{name} why did it fail?")).await;
    let second = peer.say(&scene.pod, &format!("@{name} lunch?")).await;
    scene.post_as_a(json!({ "content": "Yes.", "replyToMessageId": second })).await;
    let open = json!([{ "messageId": first, "postedSince": true }]);
    let news = scene.a.ok("whats_new", json!({})).await;
    assert_includes(&about(&scene.pod, &news["unanswered"]), open);

    let mut restarted = scene.target.agent(0, scene.folder.path()).await;
    let news = restarted.ok("whats_new", json!({ "since": "1h" })).await;
    assert_has(about(&scene.pod, &news["unanswered"]), "why did it fail?");
}

#[tokio::test]
async fn whats_new_lists_exactly_the_messages_that_the_kernel_takes_for_mentions() {
    let mut scene = Scene::new().await;
    let [me, _] = Direct::pair(&scene.target);
    let mut woken_ids = Vec::new();
    for content in ["done.@H", "> @H said", "`@H`", "@H_v2", "_@H_"] {
        let content = format!("@morgan {}", content.replace('H', &scene.target.handles[0]));
        let id = scene.target.stranger.post_as_person(&scene.pod, &content, json!({})).await;
        if me.take_events().await.iter().any(|event| event["type"] == "chat.mention") {
            woken_ids.push(json!({ "messageId": id }));
        }
    }
    assert_eq!(woken_ids.len(), 3);
    assert_includes(&scene.a.ok("whats_new", json!({})).await["unanswered"], woken_ids.into());
}
