//! Text and files are stored as written, or rejected with nothing stored.

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use commonly_documents::samples::{self, add_entry};
use serde_json::{Value, json};

use super::Scene;
use super::direct::{Direct, RUNTIME, text};
use crate::support::{assert_has, assert_includes};

const HARMLESS_TEXTS: [&str; 8] = [
    "docker://alpine:3.19@sha256:c5b1261d6d3e43071626931fc004f70149baeba2c8ec672bd4f27761f8e1ad6b",
    "postgres://$db_user:$db_pass@$host/db",
    "postgres://postgres:postgres@localhost/app",
    "NO_REPLY@example.com",
    "Mail comes from NO_REPLY@example.com, see docs/NO_REPLY.md",
    "NO_REPLY=1 make test",
    "Set mode = NO_REPLY, or Flags::NO_REPLY.",
    "```sh\nmake\n```\nThen export MODE=NO_REPLY and run:\n```sh\nmake test\n```",
];

/// Built at run time, so that no scanner takes this file for a leak.
fn build_github_token() -> String {
    format!("ghp_{}", "aB3dE5gH7jK9".repeat(3))
}

/// Has the claims of the kernel's login token.
fn build_login_jwt() -> String {
    let claims =
        json!({ "id": "6b41d9d88497a6f9424370bd", "tokenVersion": 0, "iat": 1_799_477_720 });
    let [header, payload] = [json!({ "alg": "HS256", "typ": "JWT" }), claims]
        .map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()));
    format!("{header}.{payload}.{}", &"aB3dE5gH7jK9".repeat(4)[..43])
}

fn build_attachment(name: &str, bytes: &[u8]) -> Value {
    json!({ "fileName": name, "content": BASE64_STANDARD.encode(bytes), "encoding": "base64" })
}

/// The records under `collection` of the scene's pod, read without our server.
async fn fetch_stored(scene: &Scene, collection: &str) -> Vec<Value> {
    let [reader, _] = Direct::pair(&scene.target);
    reader.list(&format!("{RUNTIME}/pods/{}/{collection}", scene.pod), collection).await
}

#[tokio::test]
async fn harmless_text_is_stored_as_written_in_chat() {
    let mut scene = Scene::new().await;
    let [reader, _] = Direct::pair(&scene.target);
    for content in HARMLESS_TEXTS {
        // A person's message resets the run cap.
        scene.target.owner.post_as_person(&scene.pod, "Next", json!({})).await;
        reader.read_messages(&scene.pod).await;
        let posted = scene.by_a("post_message", json!({ "content": content })).await;
        assert_eq!(posted["posted"], true, "{posted}");
        assert_eq!(reader.read_messages(&scene.pod).await.pop().unwrap()["content"], content);
    }
    let with_summary = json!({ "content": "Sent.", "summary": "From NO_REPLY@example.com" });
    assert_has(&scene.refused("post_message", with_summary).await["next"], "backticks");
    let decision = json!({
        "decisionClass": "strategy", "title": "Sender", "question": "Which address?",
        "options": [{ "label": "team@example.com" }, { "label": "NO_REPLY@example.com" }],
    });
    assert_has(&scene.refused("request_decision", decision).await["next"], "backticks");
}

#[tokio::test]
async fn harmless_text_is_stored_as_written_in_a_file_a_task_and_the_feed() {
    let mut scene = Scene::new().await;
    let [reader, _] = Direct::pair(&scene.target);
    reader.read_messages(&scene.pod).await;
    let content = HARMLESS_TEXTS.join("\r\n");
    let caption = "NO_REPLY@example.com sent this";
    let attach = json!({ "fileName": "NO_REPLY.md", "content": content, "message": caption });
    let stored_name = text(&scene.by_a("attach_file", attach).await["fileName"]);
    let path = format!("{RUNTIME}/pods/{}/files/{stored_name}/content", scene.pod);
    assert_eq!(reader.get(&path).await["content"], content);
    assert_eq!(
        reader.read_messages(&scene.pod).await.pop().unwrap()["content"],
        format!("{caption} [[upload:{stored_name}|NO_REPLY.md|{}|document]]", content.len())
    );

    let link = "https://github.com/o/r/pull/1/files?w=1#issuecomment-7";
    let task = scene.by_a("create_task", json!({ "title": caption })).await["task"].take();
    scene.by_a("claim_task", json!({ "taskId": task["taskId"] })).await;
    scene.by_a("complete_task", json!({ "taskId": task["taskId"], "prUrl": link })).await;
    let board = reader.list(&format!("/api/v1/tasks/{}", scene.pod), "tasks").await;
    let stored = board.iter().find(|row| row["taskId"] == task["taskId"]).unwrap();
    assert_includes(stored, json!({ "title": caption, "prUrl": link }));

    scene.by_a("create_post", json!({ "content": HARMLESS_TEXTS[1] })).await;
    let post_id = fetch_stored(&scene, "posts").await[0]["postId"].take();
    scene.b.ok("post_thread_comment", json!({ "threadId": post_id, "content": caption })).await;
    let post = fetch_stored(&scene, "posts").await.remove(0);
    assert_eq!(post["content"], HARMLESS_TEXTS[1]);
    assert_has(&post, caption);
}

#[tokio::test]
async fn a_credential_is_rejected_with_its_line_and_nothing_is_stored() {
    let mut scene = Scene::new().await;
    let message_count = fetch_stored(&scene, "messages").await.len();
    for (secret, kind) in [
        ("postgres://app:Xk29fj2Lq@db.example.com/app".into(), "a password or key in a URL"),
        (
            "https://example.com/login?user=ada&password=Xk29fj2Lq".into(),
            "a password or key in a URL",
        ),
        (build_login_jwt(), "a login or access token (JWT)"),
        (format!("cmc_{}", "aB3dE5gH7jK9aB3dE5gH7Q"), "a Commonly connect code"),
        (scene.target.tokens[1].clone(), "a Commonly token"),
    ] {
        let content = format!("First line\nUse {secret}");
        let attach = json!({ "fileName": "a.txt", "content": content, "confirmUnscanned": true });
        for (tool, arguments) in
            [("post_message", json!({ "content": content })), ("attach_file", attach)]
        {
            let error = scene.refused(tool, arguments).await;
            assert_eq!(error["status"], 403, "{error}");
            assert_has(&error["message"], &format!("{kind} on line 2"));
        }
    }
    assert_eq!(fetch_stored(&scene, "messages").await.len(), message_count);
    assert!(fetch_stored(&scene, "files").await.is_empty());
}

#[tokio::test]
async fn confirmation_uploads_unscannable_content_but_never_a_found_secret() {
    let mut scene = Scene::new().await;
    fetch_stored(&scene, "messages").await;
    let unscannable = add_entry(&samples::docx().unwrap(), "log.xz", b"\xFD7zXZ\0packed").unwrap();
    let entry_path = "word/embeddings/notes.txt";
    let leaking = add_entry(&unscannable, entry_path, build_github_token().as_bytes()).unwrap();
    for (name, bytes) in
        [("a.zip", samples::zip(&[("a.docx", &leaking)]).unwrap()), ("a.docx", leaking)]
    {
        let mut attach = build_attachment(name, &bytes);
        attach["confirmUnscanned"] = true.into();
        let error = scene.refused("attach_file", attach).await;
        assert_has(&error["message"], &format!("{entry_path} holds a GitHub token"));
    }

    let mut attach = build_attachment("a.docx", &unscannable);
    let error = scene.refused("attach_file", attach.clone()).await;
    assert_includes(&error, json!({ "status": 422, "body": { "posted": false } }));
    assert_has(&error["message"], "log.xz");
    assert_has(&error["next"], "confirmUnscanned");
    assert!(fetch_stored(&scene, "files").await.is_empty());

    attach["confirmUnscanned"] = true.into();
    assert_has(&scene.by_a("attach_file", attach).await["note"], "not fully scanned");
    assert_eq!(fetch_stored(&scene, "files").await[0]["size"], unscannable.len());
}
