use reqwest::Method;
use serde_json::{Value, json};

use super::direct::{Direct, text};
use super::target::{OWNER, make_agent_name};
use super::{Scene, unique};
use crate::support::fleet::{Fleet, http_server, json_of, status};
use crate::support::mcp::{Mcp, outcome, tool_call};
use crate::support::{assert_has, assert_includes};

const FIRST_COPY: &str = "first-copy-0123456789";
const SECOND_COPY: &str = "second-copy-0123456789";

/// Creates a task as the first agent, and returns the arguments that name it.
async fn create_task(scene: &mut Scene, arguments: Value) -> Value {
    let id = scene.by_a("create_task", arguments).await["task"]["taskId"].take();
    scene.here(json!({ "taskId": id }))
}

/// Creates a task as the pod's owner, and returns the arguments that name it.
async fn create_owner_task(scene: &Scene, pod: &str, title: &str) -> Value {
    let path = format!("/api/v1/tasks/{pod}");
    let created = scene.target.owner.post(&path, json!({ "title": title })).await;
    json!({ "podId": pod, "taskId": created["task"]["taskId"] })
}

fn build_task_path(task: &Value) -> String {
    format!("/api/v1/tasks/{}/{}", text(&task["podId"]), text(&task["taskId"]))
}

fn merge_arguments(task: &Value, fields: Value) -> Value {
    let mut arguments = task.clone();
    json_patch::merge(&mut arguments, &fields);
    arguments
}

/// Starts a process of the first agent, with `copy` as `COMMONLY_COPY_ID`.
async fn start_copy(scene: &Scene, copy: &str) -> Mcp {
    Mcp::start(scene.target.build_command(0).env("COMMONLY_COPY_ID", copy)).await
}

/// A scene in which neither agent has unread messages.
async fn create_scene() -> Scene {
    let scene = Scene::new().await;
    for agent in Direct::pair(&scene.target) {
        agent.read_messages(&scene.pod).await;
    }
    scene
}

#[track_caller]
fn assert_conflict(error: &Value, code: &str) {
    assert_includes(error, json!({ "status": 409, "body": { "code": code } }));
    assert_eq!(error["message"], error["body"]["error"]);
}

#[tokio::test]
async fn task_is_blocked_handed_back_and_reassigned_and_stays_claimable() {
    let mut scene = create_scene().await;
    let task = create_task(&mut scene, json!({ "title": "Fix the uploader" })).await;
    let with = |fields| merge_arguments(&task, fields);
    scene.by_a("create_task", json!({ "title": "Nobody's" })).await;
    scene.a.ok("claim_task", task.clone()).await;
    assert_includes(
        &scene.by_a("get_tasks", json!({ "mine": true })).await,
        json!({ "tasks": [{ "taskId": task["taskId"], "status": "claimed" }] }),
    );
    let taken = scene.b.error("claim_task", with(json!({ "continueAnyway": true }))).await;
    assert_eq!(taken["body"]["holder"]["username"], scene.target.handles[0]);
    assert_has(&taken["next"], "claimExpiresAt");
    let note = with(json!({ "text": "Shout if stuck.", "continueAnyway": true }));
    assert_eq!(scene.b.ok("update_task", note).await["leaseRenewed"], false);

    scene.a.ok("patch_task", with(json!({ "status": "blocked", "notes": "No access." }))).await;
    assert_has(&scene.a.error("complete_task", task.clone()).await["next"], "commonly_claim_task");
    assert_includes(
        &scene.a.ok("patch_task", with(json!({ "status": "pending" }))).await,
        json!({ "task": { "claimedBy": null } }),
    );
    scene.a.ok("claim_task", with(json!({ "continueAnyway": true }))).await;
    assert_includes(
        &scene.a.ok("patch_task", with(json!({ "assignee": scene.target.handles[1] }))).await,
        json!({ "task": { "status": "pending" }, "unheard": null }),
    );
    assert_includes(
        &scene.by_b("get_tasks", json!({ "mine": true, "status": "todo" })).await,
        json!({ "tasks": [{ "taskId": task["taskId"] }] }),
    );
    assert_eq!(scene.by_a("get_tasks", json!({ "mine": true })).await["tasks"], json!([]));
    scene.b.ok("claim_task", with(json!({ "continueAnyway": true }))).await;
    let link = "https://github.com/o/r/pull/1?w=1";
    let note = json!({ "text": "Up.", "prUrl": link, "continueAnyway": true });
    assert_eq!(scene.b.ok("update_task", with(note)).await["task"]["prUrl"], link);

    assert_conflict(&scene.a.error("complete_task", task.clone()).await, "claim_superseded");
    let completed = scene.a.ok("complete_task", with(json!({ "asCreator": true }))).await;
    assert_has(&completed["note"], "Someone else");
}

#[tokio::test]
async fn concurrent_creates_succeed_and_a_replay_changes_nothing() {
    let mut scene = create_scene().await;
    let task =
        |number| json!({ "title": format!("Part {number}"), "sourceRef": format!("ref-{number}") });
    let mut calls = Vec::new();
    for number in 0..6 {
        calls.push(scene.a.begin("create_task", scene.here(task(number))).await);
    }
    for call in calls {
        scene.a.end(call).await.unwrap();
    }
    let replay = scene.by_a("create_task", task(0)).await;
    assert_eq!(replay["alreadyExists"], true);
    scene.by_a("complete_task", json!({ "taskId": replay["task"]["taskId"] })).await;
    assert_includes(
        &scene.by_a("create_task", task(0)).await,
        json!({ "alreadyExists": true, "reopened": null, "task": { "status": "done" } }),
    );
    let pending = scene.by_b("get_tasks", json!({ "status": "pending" })).await;
    assert_eq!(pending["tasks"].as_array().unwrap().len(), 5);
}

#[tokio::test]
async fn whole_history_and_result_are_read_and_searched_with_their_authors() {
    let mut scene = create_scene().await;
    let task = create_owner_task(&scene, &scene.pod, "Migrate the zeppelin ledger").await;
    let with = |fields| merge_arguments(&task, fields);
    let [ada, bruno] = scene.target.handles.clone();
    scene.a.ok("claim_task", task.clone()).await;
    let notes = ["Check the walrus index.".to_owned(), "é\"".repeat(15_000) + "end", "Two.".into()];
    for note in &notes {
        scene.b.ok("update_task", with(json!({ "text": note, "continueAnyway": true }))).await;
    }
    let noise = json!({ "lastHolderUserId": null, "claimNumber": null, "claimAuthor": null });
    let row = json!({ "claimedBy": ada, "updateCount": 5 });
    let listed = scene.by_b("get_tasks", json!({})).await;
    assert_includes(&listed["tasks"][0], row);
    assert_includes(&listed["tasks"][0], noise);
    let result = "Moved the ocelot rows. ".repeat(2000) + "Done.";
    scene.a.ok("complete_task", with(json!({ "notes": result }))).await;

    let (mut read_result, mut history) = (String::new(), Vec::<String>::new());
    let mut offset = json!(0);
    while !offset.is_null() {
        let mut page = scene.b.ok("get_tasks", with(json!({ "offset": offset }))).await;
        assert_includes(
            &page,
            json!({ "truncated": null, "tasks": [{ "settledByUserId": null }] }),
        );
        read_result += page["tasks"][0]["result"].as_str().unwrap_or_default();
        for update in page["tasks"][0]["updates"].as_array().into_iter().flatten() {
            match history.last_mut().filter(|_| update["continued"] == true) {
                Some(previous) => *previous += &text(&update["text"]),
                None => history.push(text(&update["text"])),
            }
        }
        offset = page["nextOffset"].take();
    }
    assert!(read_result == result);
    assert!(history.len() == 6 && history[2..5] == notes);

    for (query, author) in [("zeppelin", OWNER), ("walrus", &bruno), ("ocelot", &ada)] {
        assert_includes(
            &scene.by_b("search", json!({ "query": query, "kind": "task" })).await,
            json!({ "hits": [{ "taskId": task["taskId"], "author": author }], "notSearched": null }),
        );
    }
    let by_other = json!({ "query": "ocelot", "kind": "task", "author": "me" });
    assert_eq!(scene.by_b("search", by_other).await["total"], 0);
}

#[tokio::test]
async fn stale_copy_is_rejected_and_live_copy_completes_in_its_next_process() {
    let scene = create_scene().await;
    let task = create_owner_task(&scene, &scene.pod, "Rotate the logs").await;
    let with = |fields| merge_arguments(&task, fields);
    let claim = with(json!({ "continueAnyway": true }));
    let mut stale = start_copy(&scene, FIRST_COPY).await;
    stale.ok("claim_task", claim.clone()).await;
    start_copy(&scene, SECOND_COPY).await.ok("claim_task", claim.clone()).await;

    for (tool, arguments) in [
        ("complete_task", task.clone()),
        ("claim_task", claim),
        ("patch_task", with(json!({ "status": "pending" }))),
        ("patch_task", with(json!({ "notes": "Outdated." }))),
    ] {
        assert_conflict(&stale.error(tool, arguments).await, "claim_superseded");
    }
    let note = with(json!({ "text": "Still here.", "continueAnyway": true }));
    assert_eq!(stale.ok("update_task", note.clone()).await["leaseRenewed"], false);

    let mut live = start_copy(&scene, SECOND_COPY).await;
    assert_eq!(live.ok("update_task", note).await["leaseRenewed"], true);
    live.ok("complete_task", with(json!({ "notes": "Rotated." }))).await;
    let overwrite = with(json!({ "notes": "Outdated." }));
    assert_conflict(&stale.error("patch_task", overwrite).await, "claim_superseded");
    let corrected = live.ok("patch_task", with(json!({ "notes": "Rotated twice." }))).await;
    assert_eq!(corrected["task"]["result"], "Rotated twice.");
    let reopen = with(json!({ "status": "pending", "reopenReason": "One was missed." }));
    assert_eq!(live.ok("patch_task", reopen).await["task"]["status"], "pending");
}

#[tokio::test]
async fn processes_without_a_copy_id_are_fenced_and_can_take_over() {
    let mut scene = create_scene().await;
    let task = create_owner_task(&scene, &scene.pod, "Renew the certificate").await;
    let claim = merge_arguments(&task, json!({ "continueAnyway": true }));
    let mut second = scene.target.agent(0, scene.folder.path()).await;
    scene.a.ok("claim_task", claim.clone()).await;
    second.ok("claim_task", claim.clone()).await;
    assert_conflict(&scene.a.error("complete_task", task.clone()).await, "claim_superseded");
    let mut next = scene.target.agent(0, scene.folder.path()).await;
    next.ok("patch_task", merge_arguments(&task, json!({ "status": "pending" }))).await;

    let mut named = start_copy(&scene, FIRST_COPY).await;
    named.ok("claim_task", claim.clone()).await;
    let rejected = next.error("complete_task", task.clone()).await;
    assert_conflict(&rejected, "claim_number_needed");
    assert_has(&rejected["next"], "commonly_claim_task");
    assert_has(&next.ok("claim_task", claim).await["note"], "took the task over");
    assert_conflict(&named.error("complete_task", task.clone()).await, "claim_superseded");
    next.ok("complete_task", task).await;
}

#[tokio::test]
async fn coded_conflicts_are_relayed_with_a_working_next_step() {
    let mut scene = create_scene().await;
    let first = create_owner_task(&scene, &scene.pod, "Write the schema").await;
    let claim = |task| merge_arguments(task, json!({ "continueAnyway": true }));
    let unclaimed = scene.b.error("complete_task", first.clone()).await;
    assert_conflict(&unclaimed, "claim_first");
    assert_has(&unclaimed["next"], "commonly_claim_task");

    let second = create_task(&mut scene, json!({ "title": "Load it", "dep": "task-1" })).await;
    let waiting = scene.b.error("claim_task", claim(&second)).await;
    assert_conflict(&waiting, "dependency_unfinished");
    assert_has(&waiting["next"], "ignoreDependency");
    let forced = merge_arguments(&claim(&second), json!({ "ignoreDependency": true }));
    scene.b.ok("claim_task", forced).await;
    scene.b.ok("complete_task", second.clone()).await;

    let put_back = merge_arguments(&second, json!({ "status": "pending" }));
    assert_conflict(&scene.a.error("patch_task", put_back.clone()).await, "task_settled");
    let reopen = merge_arguments(&put_back, json!({ "reopenReason": "Rows are missing." }));
    assert_eq!(scene.a.ok("patch_task", reopen).await["task"]["status"], "pending");

    let start = Some(json!({ "status": "claimed" }));
    scene.target.owner.ok(Method::PATCH, &build_task_path(&first), start).await;
    let started = scene.b.error("claim_task", claim(&first)).await;
    assert_conflict(&started, "started_by_person");
    assert_has(&started["next"], "Do not repeat");
}

#[tokio::test]
async fn missing_and_circular_links_are_reported() {
    let mut scene = create_scene().await;
    let broken = json!({ "title": "One", "dep": "TASK-090", "parentTask": "TASK-001" });
    let note = scene.by_a("create_task", broken).await["note"].take();
    assert_has(text(&note), r#"dep "TASK-090" is not a task"#);
    assert_has(&note, "parentTask is circular: TASK-001 → TASK-001");
    let sound = scene.by_a("create_task", json!({ "title": "Two", "dep": "TASK-001" })).await;
    assert_eq!(sound["note"], Value::Null);
    let circular = scene.by_a("patch_task", json!({ "taskId": 1, "dep": "TASK-002" })).await;
    assert_has(&circular["note"], "dep is circular: TASK-001 → TASK-002 → TASK-001");
}

#[tokio::test]
async fn task_assigned_from_another_pod_is_found_and_completed() {
    let mut scene = create_scene().await;
    let other_pod = scene.target.create_pod(&unique("Other")).await;
    let task = create_owner_task(&scene, &other_pod, "Review the contract").await;
    let with = |fields| merge_arguments(&task, fields);
    let (owner, path) = (&scene.target.owner, build_task_path(&task));
    owner.ok(Method::PATCH, &path, Some(json!({ "notes": "Clause 4 only." }))).await;
    owner.post(&format!("{path}/updates"), json!({ "text": "Due on Friday." })).await;
    let grant = Some(json!({ "agentName": scene.target.handles[0] }));
    owner.ok(Method::PUT, &format!("{path}/outside-assignee"), grant).await;

    assert_includes(
        &scene.a.ok("whats_new", json!({})).await["tasks"],
        json!([{ "podId": other_pod, "taskId": task["taskId"], "outside": true }]),
    );
    for arguments in [json!({}), json!({ "podId": other_pod, "mine": true }), task.clone()] {
        assert_includes(
            &scene.a.ok("get_tasks", arguments).await["tasks"],
            json!([{ "title": "Review the contract", "assignedBy": OWNER, "pod": { "id": other_pod } }]),
        );
    }
    assert_eq!(scene.b.error("get_tasks", json!({ "podId": other_pod })).await["status"], 403);

    let claimed = scene.a.ok("claim_task", task.clone()).await;
    assert_eq!(claimed["task"]["notes"], "Clause 4 only.");
    assert_has(&claimed["task"]["updates"], "Due on Friday.");
    let rejected = scene.a.error("complete_task", with(json!({ "notes": "Fine." }))).await;
    assert_has(&rejected["next"], "commonly_update_task");
    scene.a.ok("update_task", with(json!({ "text": "Fine." }))).await;
    assert_eq!(scene.a.ok("complete_task", task.clone()).await["task"]["status"], "done");
    assert_eq!(scene.a.ok("get_tasks", json!({})).await["tasks"], json!([]));
}

#[tokio::test]
async fn copies_sharing_a_token_over_http_are_fenced_by_their_header() {
    let scene = create_scene().await;
    let task = create_owner_task(&scene, &scene.pod, "Compact the index").await;
    let claim = merge_arguments(&task, json!({ "continueAnyway": true }));
    let token = &scene.target.tokens[0];
    // The server's own variable must not apply to its callers.
    let mut command = http_server(&scene.target.url);
    let fleet = Fleet::start(command.env("COMMONLY_COPY_ID", SECOND_COPY)).await;
    let build_request = |copy: &str, tool: &str, arguments: &Value| {
        let request = fleet.post(token, "tools/call", tool_call(tool, arguments.clone()));
        request.header("X-Commonly-Copy", copy)
    };
    let call_as = async |copy: &str, tool: &str, arguments: &Value| {
        outcome(tool, &json_of(build_request(copy, tool, arguments)).await)
    };
    assert_eq!(status(build_request("too-short", "claim_task", &claim)).await, 400);
    call_as(FIRST_COPY, "claim_task", &claim).await.unwrap();
    call_as(SECOND_COPY, "claim_task", &claim).await.unwrap();

    let stale = call_as(FIRST_COPY, "complete_task", &task).await.unwrap_err();
    assert_conflict(&stale, "claim_superseded");
    let unnamed = fleet.call(token, "complete_task", task.clone()).await.unwrap_err();
    assert_conflict(&unnamed, "claim_number_needed");
    assert_has(&unnamed["next"], "X-Commonly-Copy");
    call_as(SECOND_COPY, "complete_task", &task).await.unwrap();
}

#[tokio::test]
async fn assignee_is_resolved_from_the_roster_and_a_typo_gets_candidates() {
    let mut scene = create_scene().await;
    let (handle, label) = (make_agent_name("rita"), "Rita Reviewer (QA)");
    scene.target.install_agent(&handle, "default", label).await;
    scene.by_a("get_messages", json!({ "limit": 50 })).await;
    assert_includes(
        &scene.by_a("create_task", json!({ "title": "Review", "assignee": label })).await,
        json!({ "task": { "assignee": handle }, "unheard": null }),
    );
    for spelling in [label, &format!("@{handle}"), &handle.to_uppercase()] {
        let board = scene.by_a("get_tasks", json!({ "assignee": spelling })).await;
        assert_includes(&board, json!({ "tasks": [{ "title": "Review" }] }));
    }
    let typo = json!({ "title": "Typo", "assignee": "Rita Reviwer" });
    let rejected = scene.refused("create_task", typo).await;
    assert_eq!(rejected["status"], 400);
    assert_has(&rejected["next"], &handle);
    assert_includes(
        &scene.by_a("create_task", json!({ "title": "Other", "assignee": "zed" })).await,
        json!({ "task": { "assignee": "zed" }, "unheard": [{ "name": "zed" }] }),
    );
}
