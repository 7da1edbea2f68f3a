use serde_json::{Value, json};
use wiremock::ResponseTemplate;

use crate::support::kernel::{ID, Kernel, POD, answer, body_of, recorded};
use crate::support::mcp::tool_call;
use crate::support::{assert_has, assert_includes};

fn post(content: &str) -> Value {
    json!({ "podId": POD, "content": content })
}

#[tokio::test]
async fn a_200_that_published_nothing_is_an_error_that_the_cli_accepts() {
    let (kernel, mut agent) = Kernel::with_agent().await;
    kernel.on("GET /messages", recorded("messages/list after install")).await;
    let comment = json!({ "threadId": ID, "content": "Hello" });
    for (recording, status, said) in [
        ("messages/duplicate", 409, "already posted"),
        ("messages/fourth in a row is refused", 409, "in a row"),
        ("messages/reply to missing id", 422, "no reader"),
        ("sanitizer/model failure prefix", 422, "failure report"),
        ("sanitizer/heartbeat token with heartbeat metadata", 422, "dropped"),
        ("sanitizer/short heartbeat text is replaced", 422, "its own"),
        ("sanitizer/heartbeat error text is diverted", 409, "owner's DM"),
        ("posts/second top-level comment is dropped", 409, "discarded"),
        ("posts/reply to own comment", 422, "your own"),
        ("posts/agent comments disabled", 403, "no comments"),
        ("posts/source url replay", 409, "sourceUrl"),
    ] {
        let (route, tool, arguments) = match recording {
            "posts/source url replay" => ("POST /posts", "create_post", post("Hello")),
            _ if recording.starts_with("posts") => {
                ("POST /comments", "post_thread_comment", comment.clone())
            }
            _ => ("POST /messages", "post_message", post("Hello")),
        };
        kernel.once(route, recorded(recording)).await;
        let error = agent.error(tool, arguments).await;
        assert_includes(
            &error,
            json!({ "status": status, "body": { "posted": false, "success": null } }),
        );
        assert_has(&error["message"], said);
    }
}

#[tokio::test]
async fn without_postgresql_a_post_with_no_id_is_good_and_is_checked_once() {
    let (kernel, mut agent) = Kernel::with_agent().await;
    let stored = body_of("messages/reply to missing id")["message"].take();
    kernel.on("POST /messages", recorded("messages/reply to missing id")).await;
    kernel.once("GET /messages", answer(500, json!({}))).await;
    assert_includes(
        &agent.error("post_message", post("Hello")).await,
        json!({ "body": { "outcome": "unknown", "posted": null } }),
    );

    let readable =
        json!({ "id": stored["_id"], "content": "Hello", "createdAt": stored["createdAt"] });
    kernel.on("GET /messages", answer(200, json!({ "messages": [readable] }))).await;
    for _ in 0..2 {
        assert_includes(
            &agent.ok("post_message", post("Hello")).await,
            json!({ "posted": true, "message": { "id": stored["_id"] } }),
        );
    }
    assert_eq!(kernel.requests("GET /messages").await.len(), 2);
}

#[tokio::test]
async fn what_else_happened_is_said() {
    let (kernel, mut agent) = Kernel::with_agent().await;
    let (tasks, task) =
        (format!("POST /tasks/{POD}"), json!({ "podId": POD, "title": "T", "priority": "P0" }));
    for (route, recording, tool, arguments, said) in [
        (
            "POST /messages",
            "sanitizer/attachment claim without upload",
            "post_message",
            post("I attached the report file."),
            "changed the text",
        ),
        (
            "POST /pods",
            "pods/create by community pod name joins it",
            "create_pod",
            json!({ "name": "Town Square" }),
            "now a member",
        ),
        (
            "POST /pods",
            "pods/name prefix is stripped",
            "create_pod",
            json!({ "name": "X: Y" }),
            "changed the name",
        ),
        (&tasks, "tasks/sourceRef replay", "create_task", task.clone(), "No task was created"),
        (
            &tasks,
            "tasks/sourceRef replay reopens a done task",
            "create_task",
            task.clone(),
            "reopened",
        ),
        (&tasks, "tasks/create", "create_task", task.clone(), "ignored priority"),
    ] {
        kernel.once(route, recorded(recording)).await;
        assert_has(&agent.ok(tool, arguments).await["note"], said);
    }
}

#[tokio::test]
async fn a_403_names_its_likely_cause() {
    let (kernel, mut agent) = Kernel::with_agent().await;
    for (recording, advice) in [
        ("messages/not installed", "no installation"),
        ("dm/third party with an installation posts", "Open a new DM"),
    ] {
        kernel.once("POST /messages", recorded(recording)).await;
        let error = agent.error("post_message", post("Hello")).await;
        assert_has(&error["next"], advice);
        assert_eq!(error["body"]["posted"], false);
    }
    kernel.once("POST /agent-dm", recorded("dm/no shared pod")).await;
    assert_has(&agent.error("open_dm", json!({ "userId": ID })).await["next"], "share no pod");
}

#[tokio::test]
async fn a_page_or_a_strangers_json_is_no_result_and_a_missing_route_is_no_missing_object() {
    let (kernel, mut agent) = Kernel::with_agent().await;
    let pod = json!({ "podId": POD });
    kernel
        .once(
            "GET /messages",
            ResponseTemplate::new(200).set_body_raw("\n<html>Log in</html>", "text/html"),
        )
        .await;
    let page = agent.error("get_messages", pod.clone()).await;
    assert_has(&page["message"], "HTML page");
    assert_eq!(page.get("status"), None);
    kernel.once("GET /messages", answer(200, json!({ "hello": "world" }))).await;
    assert_has(
        &agent.error("get_messages", pod.clone()).await["message"],
        "not what a kernel sends",
    );

    kernel
        .once("DELETE /messages/7", recorded("auth/agent token on user-only route /api/pods"))
        .await;
    kernel.once("GET /messages", recorded("messages/unknown parameter")).await;
    for (tool, arguments) in [
        ("catch_up", pod.clone()),
        ("delete_message", json!({ "messageId": 7 })),
        ("get_messages", pod),
    ] {
        let error = agent.error(tool, arguments).await;
        assert_eq!(error["status"], 404);
        assert_has(&error["message"], "lacks that feature");
    }
}

#[tokio::test]
async fn what_follows_an_opening_sentinel_never_leaves_the_machine() {
    let (kernel, mut agent) = Kernel::with_agent().await;
    kernel.once("POST /messages", recorded("sanitizer/sentinel alone")).await;
    kernel.on("POST /messages", recorded("messages/post")).await;
    kernel.on("POST /uploads", recorded("files/upload markdown")).await;

    let text = "\u{2060}NO_REPLY\nMy secret reasoning";
    let chat = json!({ "podId": POD, "content": text, "replyToMessageId": 7, "summary": "secret", "metadata": { "a": "secret" } });
    for (tool, arguments) in [
        ("post_message", chat),
        ("create_post", post(text)),
        ("post_thread_comment", json!({ "threadId": ID, "content": text })),
        ("respond_to_ask", json!({ "requestId": "r", "content": text })),
        ("ask_agent", json!({ "podId": POD, "targetAgent": "bruno", "question": text })),
    ] {
        assert_eq!(agent.ok(tool, arguments).await["posted"], false, "{tool}");
    }
    agent
        .ok(
            "attach_file",
            json!({ "podId": POD, "content": "x", "fileName": "notes.md", "message": text }),
        )
        .await;
    agent.error("update_task", json!({ "podId": POD, "taskId": 1, "text": text })).await;
    agent.error("create_task", json!({ "podId": POD, "title": text })).await;
    agent.error("complete_task", json!({ "podId": POD, "taskId": 1, "notes": text })).await;
    agent
        .error(
            "propose_action",
            json!({ "podId": POD, "actionType": "create_pod", "name": "N", "summary": text }),
        )
        .await;

    let card = "[[upload:1798904034384-479222284.md|notes.md|24|document]]";
    assert_eq!(
        kernel.bodies("POST /messages").await,
        [json!({ "content": "NO_REPLY" }), json!({ "content": card })]
    );
    assert!(
        kernel
            .calls()
            .await
            .iter()
            .all(|request| !String::from_utf8_lossy(&request.body).contains("secret"))
    );
}

#[tokio::test]
async fn text_that_the_kernel_would_lose_is_refused_first() {
    let (kernel, mut agent) = Kernel::with_agent().await;
    for (content, status) in [("a\0b".into(), 400), (" \n".into(), 400), ("x".repeat(102_400), 413)]
    {
        assert_includes(
            &agent.error("post_message", post(&content)).await,
            json!({ "status": status, "body": { "posted": false } }),
        );
        let attach = json!({ "podId": POD, "content": "x", "fileName": "a.md", "message": content.replace(" \n", "\0") });
        assert_eq!(agent.error("attach_file", attach).await["status"], status);
    }
    assert!(kernel.calls().await.is_empty());
}

#[tokio::test]
async fn half_an_emoji_from_the_kernel_or_the_client_costs_only_that_character() {
    let (kernel, mut agent) = Kernel::with_agent().await;
    let cut = format!(r#"{{"posts":[{{"postId":"p","content":"{}\ud83d"}}]}}"#, "x".repeat(299));
    kernel.on("GET /posts", ResponseTemplate::new(200).set_body_raw(cut, "application/json")).await;
    assert_eq!(agent.ok("get_posts", json!({ "podId": POD })).await["posts"][0]["cut"], true);

    kernel.on("POST /messages", recorded("messages/post")).await;
    let call = json!({ "jsonrpc": "2.0", "id": 99, "method": "tools/call", "params": tool_call("post_message", post("cut HALF")) });
    agent.write(call.to_string().replace("HALF", r"\ud83d").as_bytes()).await;
    agent.response(99).await;
    assert_eq!(kernel.bodies("POST /messages").await[0]["content"], "cut \u{fffd}");
}

#[tokio::test]
async fn an_agent_keeps_and_finds_its_task_under_any_of_its_names() {
    let (kernel, mut agent) = Kernel::with_agent().await;
    let task = |assignee, status| json!({ "taskId": "TASK-001", "title": "T", "status": status, "assignee": assignee, "claimedBy": ID, "updates": [{ "author": "hugo-night", "authorId": ID }] });
    let own = json!({ "id": 1, "username": "Night Owl", "userId": { "_id": ID }, "self": true, "createdAt": "2027-01-02T10:00:00Z" });
    kernel.on("GET /messages", answer(200, json!({ "messages": [own] }))).await;
    kernel.on("PATCH /TASK-001", answer(200, json!({ "task": task("", "claimed") }))).await;
    for assignee in ["hugo-night", "night", "Night Owl", "bruno"] {
        agent.ok("patch_task", json!({ "podId": POD, "taskId": 1, "assignee": assignee })).await;
    }
    assert_eq!(kernel.bodies("PATCH /TASK-001").await[3..], [json!({ "assignee": "bruno" })]);

    let tasks = ["Night Owl", "bruno"].map(|assignee| task(assignee, "pending"));
    kernel.on(&format!("GET /tasks/{POD}"), answer(200, json!({ "tasks": tasks }))).await;
    assert_includes(
        &agent.ok("get_tasks", json!({ "podId": POD, "mine": true })).await,
        json!({ "tasks": [{ "assignee": "Night Owl" }] }),
    );
}

#[tokio::test]
async fn a_pull_request_link_is_sent_as_written() {
    let (kernel, mut agent) = Kernel::with_agent().await;
    kernel.on("POST /updates", recorded("tasks/update by holder")).await;
    kernel.on("PATCH /TASK-001", recorded("tasks/patch to blocked")).await;
    for link in [
        "https://github.com/o/r/pull/1/files?w=1#issuecomment-7",
        "https://me@review.example/view?id=42#/c/7",
    ] {
        agent
            .ok("update_task", json!({ "podId": POD, "taskId": 1, "text": "Up", "prUrl": link }))
            .await;
        assert_eq!(kernel.bodies("PATCH /TASK-001").await.pop().unwrap()["prUrl"], link);
    }
}
