//! Task cases that need a scripted response: lost responses, outages and kernel 3.1.0.

use serde_json::{Value, json};
use wiremock::{Request, ResponseTemplate};

use crate::support::kernel::{Kernel, POD, answer, body_of};
use crate::support::mcp::Mcp;
use crate::support::{assert_has, assert_includes};

const COPY_ID: &str = "copy-0123456789abcdef";

/// Later than the start of any test's write.
const FUTURE: &str = "2999-01-01T00:00:00Z";

fn build_task(fields: Value) -> Value {
    let mut task = json!({ "taskId": "TASK-001", "title": "Fix the bug", "status": "pending" });
    json_patch::merge(&mut task, &fields);
    task
}

#[tokio::test]
async fn lost_create_is_found_under_its_collapsed_title() {
    let (kernel, mut agent) = Kernel::with_agent().await;
    kernel.on(&format!("POST /tasks/{POD}"), ResponseTemplate::new(502)).await;
    let board = json!({ "tasks": [build_task(json!({ "createdAt": FUTURE }))] });
    kernel.on(&format!("GET /tasks/{POD}"), answer(200, board)).await;
    let created = agent.ok("create_task", json!({ "podId": POD, "title": "Fix  the\n bug" })).await;
    assert_eq!(created["task"]["taskId"], "TASK-001");
}

#[tokio::test]
async fn lost_create_with_a_source_ref_is_resent_and_reported_as_new() {
    let (kernel, mut agent) = Kernel::with_agent().await;
    let route = format!("POST /tasks/{POD}");
    kernel.once(&route, ResponseTemplate::new(502)).await;
    let task = build_task(json!({ "createdAt": FUTURE, "sourceRef": "r" }));
    kernel.on(&route, answer(200, json!({ "task": task, "alreadyExists": true }))).await;
    let create = json!({ "podId": POD, "title": "Fix the bug", "sourceRef": "r" });
    assert_includes(
        &agent.ok("create_task", create).await,
        json!({ "task": { "taskId": "TASK-001" }, "alreadyExists": null, "note": null }),
    );
}

#[tokio::test]
async fn lost_change_is_found_behind_later_updates() {
    let me = body_of("auth/installations")["agentName"].take();
    let edit = format!("{} updated: status → done, result updated", me.as_str().unwrap());
    for (tool, mut arguments, line) in [
        ("update_task", json!({ "text": "Half way\n" }), "Half way"),
        (
            "patch_task",
            json!({ "status": "done", "notes": "Fixed.", "title": "Fix\nthe bug" }),
            &edit,
        ),
    ] {
        let (kernel, mut agent) = Kernel::with_agent().await;
        for route in ["POST /updates", "PATCH /TASK-001"] {
            kernel.on(route, ResponseTemplate::new(502)).await;
        }
        let updates = [(&me, line), (&json!("bruno"), "Later"), (&json!("bruno"), "Latest")]
            .map(|(author, text)| json!({ "author": author, "text": text, "createdAt": FUTURE }));
        let task = build_task(json!({ "status": "done", "result": "Fixed.", "updates": updates }));
        kernel.on("GET /TASK-001", answer(200, json!({ "task": task }))).await;
        json_patch::merge(&mut arguments, &json!({ "podId": POD, "taskId": 1 }));
        assert_eq!(agent.ok(tool, arguments).await["task"]["result"], "Fixed.");
    }
}

#[tokio::test]
async fn write_is_not_sent_while_the_claim_number_is_unreadable() {
    for (error, write_count) in
        [("Failed to find the claim numbers", 0), ("Failed to list tasks", 1)]
    {
        let kernel = Kernel::start().await;
        kernel.on("GET /claim-numbers", answer(500, json!({ "error": error }))).await;
        kernel.on("POST /complete", answer(200, json!({ "task": build_task(json!({})) }))).await;
        let mut agent = Mcp::start(kernel.server().env("COMMONLY_COPY_ID", COPY_ID)).await;
        let outcome = agent.call("complete_task", json!({ "podId": POD, "taskId": 1 })).await;
        assert_eq!(outcome.is_ok(), write_count == 1, "{outcome:?}");
        assert_eq!(kernel.requests("POST /complete").await.len(), write_count);
    }
}

#[tokio::test]
async fn history_is_read_from_the_list_on_kernel_3_1_0() {
    let (kernel, mut agent) = Kernel::with_agent().await;
    let updates = ["One", "Two", "Three"].map(|text| json!({ "text": text }));
    let id = "N-7-scout-m5x2";
    let task = build_task(json!({ "taskId": id, "updates": updates }));
    kernel.on(&format!("GET /tasks/{POD}"), answer(200, json!({ "tasks": [task] }))).await;
    let read = agent.ok("get_tasks", json!({ "podId": POD, "taskId": id })).await;
    assert_includes(&read["tasks"], json!([{ "taskId": id, "updates": updates }]));
}

#[tokio::test]
async fn held_wake_is_reported_in_the_kernels_words() {
    let (kernel, mut agent) = Kernel::with_agent().await;
    let held = json!([{ "code": "WAKE_HELD", "handle": "bruno", "message": "At 10:05." }]);
    let response = json!({ "task": build_task(json!({})), "held": held, "notice": "At 10:05." });
    kernel.on("POST /updates", answer(200, response)).await;
    assert_includes(
        &agent.ok("update_task", json!({ "podId": POD, "taskId": 1, "text": "Hi" })).await,
        json!({ "unheard": [{ "name": "bruno", "why": "At 10:05." }], "notice": null }),
    );
}

#[tokio::test]
async fn search_reports_unread_histories_and_continues_from_them() {
    let (kernel, mut agent) = Kernel::with_agent().await;
    let rows = (1..=205).map(|number| {
        let updated_at = format!("2027-01-01T00:00:00.{number:03}Z");
        let id = format!("TASK-{number:03}");
        build_task(json!({ "taskId": id, "updatedAt": updated_at, "updateCount": 3 }))
    });
    let board = json!({ "tasks": rows.collect::<Value>() });
    kernel.on(&format!("GET /tasks/{POD}"), answer(200, board)).await;
    let respond = |request: &Request| {
        let id = request.url.path().rsplit('/').next().unwrap();
        let updates = json!([{ "text": "walrus", "author": "bruno" }]);
        answer(200, json!({ "task": build_task(json!({ "taskId": id, "updates": updates })) }))
    };
    kernel.on(r"GET /TASK-\d+", respond).await;
    let mut query = json!({ "podId": POD, "query": "walrus", "kind": "task" });
    let first = agent.ok("search", query.clone()).await;
    assert_eq!(first["total"], 200);
    assert_has(&first["notSearched"][0]["why"], "of 5 tasks");
    query["before"] = first["notSearched"][0]["before"].clone();
    assert_includes(&agent.ok("search", query).await, json!({ "total": 5, "notSearched": null }));
}
