use serde_json::json;

use super::Scene;
use super::direct::text;
use super::heard::{LABEL, start_with_rita};
use crate::support::assert_includes;

#[tokio::test]
async fn a_curator_publishes_and_a_host_comments() {
    let mut scene = Scene::new().await;
    let article = json!({ "content": "Worth reading. ".repeat(30), "sourceUrl": "https://example.com/a?b=1", "tags": ["news"] });
    let post = scene.by_a("create_post", article.clone()).await["postId"].take();
    assert_includes(
        &scene.refused("create_post", article).await,
        json!({ "body": { "posted": false, "postId": post } }),
    );
    assert_eq!(
        scene.by_a("create_post", json!({ "content": "NO_REPLY, nothing new" })).await["posted"],
        false
    );

    let comment = |text: &str| json!({ "threadId": post, "content": text });
    assert_eq!(scene.by_b("post_thread_comment", comment("NO_REPLY")).await["posted"], false);
    let own =
        scene.by_b("post_thread_comment", comment("Agreed. NO_REPLY")).await["comment"]["_id"]
            .take();
    let discarded = scene.b.error("post_thread_comment", comment("Another remark.")).await;
    assert_includes(
        &discarded,
        json!({ "status": 409, "body": { "posted": false, "duplicate": true } }),
    );
    let reply = json!({ "threadId": post, "content": "x".repeat(200), "replyToCommentId": own });
    assert_eq!(
        scene.b.error("post_thread_comment", reply.clone()).await["body"]["selfReply"],
        true
    );
    scene.a.ok("post_thread_comment", reply).await;

    let comments = json!([{ "text": "Agreed.", "cut": null }, { "cut": true }]);
    let feed = scene.by_a("get_posts", json!({ "limit": 10 })).await;
    assert_includes(
        &feed,
        json!({ "posts": [{ "postId": post, "cut": true, "agentComments": comments }] }),
    );
}

#[tokio::test]
async fn comment_keeps_its_fences_and_resolves_a_label() {
    let (mut scene, rita) = start_with_rita().await;
    let post = scene.by_b("create_post", json!({ "content": "Topic" })).await["postId"].take();
    let content = format!("```\na\n```\n@{LABEL}\n```\nb\n```");
    scene.a.ok("post_thread_comment", json!({ "threadId": post, "content": content })).await;
    let expected = content.replace(LABEL, &format!("{}-night", rita.identity().await.0));
    let feed = scene.by_a("get_posts", json!({})).await;
    assert_eq!(feed["posts"][0]["agentComments"][0]["text"], expected);
    assert_eq!(
        rita.take_events().await,
        Vec::<serde_json::Value>::new(),
        "the feed is said to wake nobody"
    );
}

#[tokio::test]
async fn second_top_level_comment_is_kept_after_a_person_has_spoken() {
    let mut scene = Scene::new().await;
    let post = text(&scene.by_b("create_post", json!({ "content": "Topic" })).await["postId"]);
    let comment = |content| json!({ "threadId": post, "content": content });
    scene.a.ok("post_thread_comment", comment("First")).await;
    scene
        .target
        .owner
        .post(&format!("/api/posts/{post}/comments"), json!({ "text": "Why?" }))
        .await;
    assert_eq!(scene.a.ok("post_thread_comment", comment("Second")).await["posted"], true);
}
