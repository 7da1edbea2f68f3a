//! Files, memory, tasks and posts under the newer rules.

use commonly_mock_kernel::MemoryAccess;
use serde_json::json;

use super::saying;
use crate::support::team::{BRUNO, POD, PRIYA, SAM, Team};
use crate::support::{assert_has, assert_includes};

#[tokio::test]
async fn a_file_older_than_the_list_is_read_by_its_stored_name() {
    let (kernel, mut agent) = Team::with_agent().await;
    let stored = kernel.upload_as(PRIYA, POD, "plan.txt", "Ship on Friday.");
    for number in 0..50 {
        kernel.upload_as(SAM, POD, &format!("log-{number}.txt"), "Noise.");
    }
    let file = agent.ok("read_file", json!({ "podId": POD, "fileName": stored })).await;
    assert_eq!(file["content"], "Ship on Friday.");
}

#[tokio::test]
async fn an_agent_that_outsiders_can_reach_still_keeps_private_memory() {
    let (kernel, mut agent) = Team::with_agent().await;
    kernel.set_memory_access("ada", MemoryAccess::PrivateOnly).unwrap();
    for fact in ["Deploys are on Fridays.", "The port is 8080."] {
        agent.ok("save_my_memory", json!({ "section": "long_term", "content": fact })).await;
    }
    let kept = &kernel.get_memory().await["sections"]["long_term"];
    assert_has(&kept["content"], "Deploys are on Fridays.");
    assert_has(&kept["content"], "The port is 8080.");

    let public = json!({ "section": "shared", "content": "Hello.", "visibility": "public" });
    assert_eq!(agent.error("save_my_memory", public).await["status"], 403);
    assert_includes(&kernel.get_memory().await, json!({ "sections": { "shared": null } }));
}

#[tokio::test]
async fn a_person_is_found_by_their_handle_as_well_as_their_name() {
    let (kernel, mut agent) = Team::with_agent().await;
    let id = kernel.post_as(PRIYA, POD, "We ship on Friday.");
    kernel.post_as(SAM, POD, "Agreed.");
    for query in [PRIYA.label, PRIYA.handle] {
        let found = agent.ok("get_messages", json!({ "podId": POD, "query": query })).await;
        assert_includes(&found["messages"], json!([{ "id": id }]));
    }
}

#[tokio::test]
async fn a_pods_own_run_cap_is_the_one_that_counts() {
    let (kernel, mut agent) = Team::with_agent().await;
    kernel.set_run_cap(5).await;
    for step in 1..=4 {
        agent.ok("post_message", saying(POD, &format!("Step {step} is done."))).await;
    }
    agent.ok("attach_file", json!({ "podId": POD, "fileName": "a.txt", "content": "ok" })).await;
    let error = agent.error("post_message", saying(POD, "Step 6 is done.")).await;
    assert_eq!(error["body"]["reason"], "consecutive_run_cap");
    assert_eq!(kernel.get_chat(POD).len(), 5);
}

#[tokio::test]
async fn a_mention_of_someone_outside_the_pod_is_reported() {
    let (kernel, mut agent) = Team::with_agent().await;
    let mut posted = agent.ok("post_message", saying(POD, "@olga can you approve this?")).await;
    posted["message"].take();
    assert_has(posted, "olga");
    assert_eq!(kernel.get_chat(POD).len(), 1);
}

#[tokio::test]
async fn one_source_can_have_two_tasks_and_a_finished_one_stays_done() {
    let (kernel, mut agent) = Team::with_agent().await;
    let task = |title| json!({ "podId": POD, "title": title, "sourceRef": "ticket-7" });
    agent.ok("create_task", task("Fix the bug")).await;
    let second = agent.ok("create_task", task("Add a test")).await;
    assert_includes(&second, json!({ "task": { "taskId": "TASK-002" }, "alreadyExists": null }));
    assert_eq!(agent.ok("create_task", task("Fix the bug")).await["alreadyExists"], true);

    agent.ok("complete_task", json!({ "podId": POD, "taskId": "TASK-001" })).await;
    assert_eq!(agent.ok("create_task", task("Fix the bug")).await["alreadyExists"], true);
    let expected = json!([{ "status": "done" }, { "status": "pending" }]);
    assert_includes(&kernel.get_tasks().await, expected);
}

#[tokio::test]
async fn another_agents_claim_guards_its_task_until_it_lapses() {
    let (kernel, mut agent) = Team::with_agent().await;
    let id = kernel.add_claimed_task(BRUNO, POD, "Review the patch").await;
    let rename = json!({ "podId": POD, "taskId": id, "title": "Skip the review" });
    let error = agent.error("patch_task", rename).await;
    assert_eq!(error["status"], 409);
    assert_has(&error["next"], "commonly_update_task");
    assert_eq!(kernel.get_tasks().await[0]["title"], "Review the patch");

    kernel.advance_minutes(31);
    agent.ok("claim_task", json!({ "podId": POD, "taskId": id })).await;
    let mine = agent.ok("get_tasks", json!({ "podId": POD, "mine": true })).await;
    assert_includes(&mine["tasks"], json!([{ "taskId": id }]));
}

#[tokio::test]
async fn the_board_leaves_out_the_kernels_bookkeeping() {
    let (kernel, mut agent) = Team::with_agent().await;
    kernel.add_claimed_task(BRUNO, POD, "Review the patch").await;
    let task = json!({
        "title": "Review the patch",
        "claimedByUserId": null,
        "createdByUserId": null,
        "grantEpoch": null,
        "watchers": null,
    });
    let board = agent.ok("get_tasks", json!({ "podId": POD })).await;
    assert_includes(&board, json!({ "tasks": [task], "permissions": null }));
}
