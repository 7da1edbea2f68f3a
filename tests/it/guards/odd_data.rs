//! One odd record never hides the others.

use serde_json::{Value, json};

use crate::support::kernel::{Kernel, POD, answer, body_of};

#[tokio::test]
async fn any_field_of_one_record_may_be_null_or_of_another_type() {
    let tasks = format!("GET /tasks/{POD}");
    for (tool, route, recording, list) in [
        ("get_tasks", &*tasks, "busy-pod/tasks", "tasks"),
        ("get_messages", "GET /messages", "busy-pod/messages default", "messages"),
        ("get_posts", "GET /posts", "busy-pod/posts", "posts"),
        ("list_files", "GET /files", "busy-pod/files", "files"),
        ("get_context", "GET /context", "busy-pod/context", "members"),
        ("list_pods", "GET /pods", "busy-pod/pods", "pods"),
    ] {
        let (kernel, mut agent) = Kernel::with_agent().await;
        let mut read = async |body: Value| {
            kernel.once(route, answer(200, body)).await;
            let arguments = if tool == "list_pods" { json!({}) } else { json!({ "podId": POD }) };
            agent.ok(tool, arguments).await
        };
        let sound = body_of(recording);
        let count = |result: &Value| result[list].as_array().unwrap().len();
        let whole = count(&read(sound.clone()).await);
        for field in sound[list][0].as_object().unwrap().keys() {
            for odd in [Value::Null, json!([7])] {
                let mut body = sound.clone();
                body[list][0][field] = odd.clone();
                let result = read(body).await;
                let is_owned = result["note"].to_string().contains("could not be read");
                let least = whole - usize::from(is_owned);
                assert!(count(&result) >= least, "{tool}: {field} {odd}");
                assert!(field != "title" || !is_owned, "a task with no title is still a task");
            }
        }
    }
}

#[tokio::test]
async fn a_new_field_of_the_kernels_never_hides_one_of_ours() {
    let (kernel, mut agent) = Kernel::with_agent().await;
    let mut body = body_of("busy-pod/messages default");
    body["users"] = "the kernel's own".into();
    kernel.on("GET /messages", answer(200, body)).await;
    assert!(agent.ok("get_messages", json!({ "podId": POD })).await["users"].is_object());
}

#[tokio::test]
async fn free_form_data_passes_unchanged() {
    let (kernel, mut agent) = Kernel::with_agent().await;
    let data = json!({
        "approved": false, "reason": null, "items": [{ "done": false, "tags": [] }], "empty": {},
        "profilePicture": "part of the data",
    });
    let mut page = body_of("busy-pod/messages default");
    page["messages"] = json!([page["messages"][0]]);
    page["messages"][0]["payload"] = data.clone();
    kernel.on("GET /messages", answer(200, page)).await;
    let page = agent.ok("get_messages", json!({ "podId": POD })).await;
    assert_eq!(page["messages"][0]["payload"], data);

    let payload = json!({ "approved": false, "ruling": data });
    let event = json!({ "_id": POD, "type": "approval.resolved", "payload": payload });
    kernel.once("GET /events", answer(200, json!({ "events": [event] }))).await;
    let event = agent.ok("wait_for_events", json!({})).await["events"][0].take();
    assert_eq!((&event["approved"], &event["ruling"]), (&json!(false), &data));
}
