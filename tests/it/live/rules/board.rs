//! Claim numbers, conflicts and history on the task board.

use reqwest::Method;
use serde_json::{Value, json};

use crate::live::Target;
use crate::live::direct::Direct;
use crate::support::assert_includes;

#[tokio::test]
async fn each_conflict_has_its_code() {
    let target = Target::get().await;
    let [ada, bruno] = &Direct::pair(&target);
    let board = format!("/api/v1/tasks/{}", target.pod);
    for task in [
        json!({ "title": "One" }),
        json!({ "title": "Two", "dep": "TASK-001" }),
        json!({ "title": "Three" }),
    ] {
        target.owner.post(&board, task).await;
    }
    target
        .owner
        .ok(Method::PATCH, &format!("{board}/TASK-003"), Some(json!({ "status": "claimed" })))
        .await;
    let numbered = json!({ "claimNumbers": true });
    for (agent, path, body, expected) in [
        (ada, "1/complete", json!({}), (409, Some("claim_first"))),
        (ada, "2/claim", json!({}), (409, Some("dependency_unfinished"))),
        (ada, "2/claim", json!({ "ignoreDependency": true }), (200, None)),
        (ada, "3/claim", json!({}), (409, Some("started_by_person"))),
        (ada, "1/claim", numbered.clone(), (200, None)),
        (bruno, "1/claim", json!({}), (409, None)),
        (ada, "1/complete", json!({}), (409, Some("claim_number_needed"))),
        (ada, "1/claim", numbered, (200, None)),
        (ada, "1/complete", json!({ "claimNumber": 1 }), (409, Some("claim_superseded"))),
        (ada, "1/complete", json!({ "claimNumber": 2, "notes": "Shipped" }), (200, None)),
        (bruno, "1/claim", json!({}), (409, Some("task_settled"))),
    ] {
        let (status, response): (_, Value) =
            agent.send(Method::POST, &format!("{board}/TASK-00{path}"), Some(body)).await;
        assert_eq!((status, response["code"].as_str()), expected, "{path}: {response}");
    }
    let row = json!({ "result": "Shipped", "updateCount": 4, "updates": [{}, {}], "claimAuthor": target.handles[0] });
    assert_includes(&ada.get(&board).await["tasks"][0], row);
    assert_includes(
        &ada.get(&format!("{board}/TASK-001")).await["task"],
        json!({ "updates": [{}, {}, {}, {}] }),
    );
}

#[tokio::test]
async fn a_repeated_source_does_not_reopen_a_task_for_an_agent() {
    let target = Target::get().await;
    let [ada, _] = &Direct::pair(&target);
    let board = format!("/api/v1/tasks/{}", target.pod);
    let task = json!({ "title": " Fix \n it", "sourceRef": "ticket-7" });
    assert_eq!(ada.post(&board, task.clone()).await["task"]["title"], "Fix it");
    ada.post(&format!("{board}/TASK-001/complete"), json!({})).await;
    let expected = json!({ "alreadyExists": true, "reopened": null, "task": { "status": "done" } });
    assert_includes(&ada.post(&board, task).await, expected);
    let spaced = json!({ "title": "Two", "assignee": "Two Words" });
    assert_eq!(ada.send(Method::POST, &board, Some(spaced)).await.0, 400);
}
