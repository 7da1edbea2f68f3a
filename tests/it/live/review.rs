//! Decisions, proposals, plans and hand-backs, ruled on by the pod's people.

use std::sync::Arc;

use reqwest::Method;

use super::direct::{Direct, RUNTIME, text};
use super::target::{OWNER, STRANGER};
use super::*;
use crate::support::{assert_has, assert_includes};

fn build_decision(mut fields: Value) -> Value {
    fields["decisionClass"] = "implementation".into();
    fields["title"] = unique("Database").into();
    fields["question"] = "Which one?".into();
    fields["options"] = json!([{ "label": "Accept", "recommended": true }, { "label": "Refuse" }]);
    fields
}

fn build_plan(scene: &Scene) -> Value {
    let asked = json!({ "text": "Fix the login" });
    scene.here(json!({ "reviewerUserId": STRANGER, "asked": asked, "plan": unique("Add a retry") }))
}

fn build_work(id: &Value, commit: &str) -> Value {
    json!({
        "id": id,
        "changed": [{ "kind": "commit", "ref": commit }],
        "checked": [{ "what": "Login", "how": "Ran its test" }],
        "unverified": [{ "what": "Safari", "why": "No Mac" }],
    })
}

/// Rules on a decision as `person`, and returns the HTTP status.
async fn submit_ruling(person: &Direct, decision_id: &Value, value: &str) -> u16 {
    let path = format!("/api/activity/decisions/{}/choose", text(decision_id));
    person.send(Method::POST, &path, Some(json!({ "value": value, "reason": "Read it" }))).await.0
}

/// Sends a plan, has the reviewer accept it, and returns its id.
async fn create_accepted_plan(scene: &mut Scene) -> Value {
    let mut sent = scene.a.ok("send_plan", build_plan(scene)).await["handBack"].take();
    assert_eq!(submit_ruling(&scene.target.stranger, &sent["decisionId"], "Accept").await, 200);
    sent["id"].take()
}

async fn fetch_user_id(scene: &Scene, username: &str) -> Value {
    let [_, agent] = Direct::pair(&scene.target);
    let members = agent.list(&format!("{RUNTIME}/pods/{}/context", scene.pod), "members").await;
    members.into_iter().find(|member| member["mention"] == username).unwrap()["userId"].take()
}

async fn fetch_record(scene: &Scene, id: &Value) -> Value {
    let [agent, _] = Direct::pair(&scene.target);
    agent.get(&format!("{RUNTIME}/hand-backs/{}", text(id))).await["handBack"].take()
}

/// Starts our server as the first agent, behind a proxy that forwards every request and replaces
/// the response to each review write with a 502.
async fn start_agent_losing_responses(target: &Target) -> Mcp {
    let kernel = Arc::new(Direct::new(&target.url, &target.tokens[0]));
    let forward_request = move |method: Method, uri: axum::http::Uri, body: String| async move {
        let is_lost = method == Method::POST && uri.path().contains("/hand-backs");
        let body = serde_json::from_str(&body).ok();
        let (status, body) = kernel.send(method, &uri.to_string(), body).await;
        let (status, body) =
            if is_lost { (502, "Bad gateway".into()) } else { (status, body.to_string()) };
        let content_type = if is_lost { "text/html" } else { "application/json" };
        let status = axum::http::StatusCode::from_u16(status).unwrap();
        (status, [("content-type", content_type)], body)
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let router = axum::Router::new().fallback(forward_request);
    tokio::spawn(async move { axum::serve(listener, router).await });
    Mcp::start(server(&url, &target.tokens[0]).env("COMMONLY_MCP_TIMEOUT_SECONDS", "10")).await
}

#[tokio::test]
async fn decision_goes_to_the_main_channel_and_only_its_decider_rules() {
    let mut scene = Scene::new().await;
    let root = scene.target.owner.post_as_person(&scene.pod, "Storage", json!({})).await;
    let decider_id = fetch_user_id(&scene, STRANGER).await;
    let fields = json!({ "threadRootId": root, "deciderUserIds": [decider_id] });
    let card = scene.by_a("request_decision", build_decision(fields)).await;
    assert_eq!(card["threadRootId"], card["messageId"]);
    assert_has(&card["warnings"], "main channel");
    let [agent, _] = Direct::pair(&scene.target);
    let messages = agent.read_messages(&scene.pod).await;
    let message = messages.iter().find(|message| message["id"] == card["messageId"]).unwrap();
    assert_eq!(message["thread_root_id"], Value::Null);

    assert_eq!(submit_ruling(&scene.target.owner, &card["decisionId"], "Accept").await, 403);
    assert_eq!(submit_ruling(&scene.target.stranger, &card["decisionId"], "Refuse").await, 200);
    let events = agent.take_events().await;
    let ruling = events.iter().find(|event| event["type"] == "decision.ruled").unwrap();
    assert_eq!(ruling["payload"]["pick"], "Refuse");
}

#[tokio::test]
async fn independent_review_and_work_of_exclude_the_owner() {
    let mut scene = Scene::new().await;
    let colleague = format!("@{}", scene.target.handles[1]);
    for mut fields in [json!({ "independentReview": true }), json!({ "workOf": colleague })] {
        let card = scene.by_a("request_decision", build_decision(fields.clone())).await;
        assert_eq!(submit_ruling(&scene.target.owner, &card["decisionId"], "Accept").await, 403);
        assert_eq!(submit_ruling(&scene.target.stranger, &card["decisionId"], "Accept").await, 200);
        fields["deciderUserIds"] = json!([fetch_user_id(&scene, OWNER).await]);
        let error = scene.refused("request_decision", build_decision(fields)).await;
        assert_eq!(error["body"]["code"], "decider_is_owner");
    }
    let error = scene.refused("request_decision", build_decision(json!({ "workOf": "@nobody" })));
    assert_eq!(error.await["body"]["code"], "work_agent_not_found");
}

#[tokio::test]
async fn proposal_is_stored_and_each_rejection_keeps_its_own_cause() {
    let mut scene = Scene::new().await;
    let name = unique("Launch");
    let proposal = json!({ "actionType": "create_pod", "name": name, "summary": "For the launch" });
    let card = scene.by_a("propose_action", proposal.clone()).await;
    let stored = scene.target.owner.get(&format!("/api/messages/{}", scene.pod)).await;
    let stored = stored.as_array().unwrap().iter().find(|row| row["id"] == card["messageId"]);
    assert_includes(
        &stored.unwrap()["payload"],
        json!({ "approvalId": card["approvalId"], "params": { "name": name } }),
    );
    assert_has(&scene.refused("propose_action", proposal).await["message"], "duplicate_recent");

    let invalid = json!({ "actionType": "connect_local_agent", "name": "A B", "summary": "Help" });
    let error = scene.refused("propose_action", invalid).await;
    assert_has(&error["message"], "params.name");
    assert_has(&error["next"], "Correct");
}

#[tokio::test]
async fn plan_is_accepted_handed_back_and_accepted_again() {
    let mut scene = Scene::new().await;
    let mut plan = build_plan(&scene);
    plan["next"] = json!({ "agentName": scene.target.handles[1] });
    let sent = scene.a.ok("send_plan", plan.clone()).await["handBack"].take();
    let work = build_work(&sent["id"], "abc1234");
    assert_eq!(sent["status"], "plan_sent");
    let error = scene.a.error("hand_back", work.clone()).await;
    assert_includes(&error["body"], json!({ "code": "stale_state", "status": "plan_sent" }));

    assert_eq!(submit_ruling(&scene.target.stranger, &sent["decisionId"], "Accept").await, 200);
    assert_eq!(scene.b.error("hand_back", work.clone()).await["body"]["code"], "not_author");
    let result = scene.a.ok("hand_back", work.clone()).await["handBack"].take();
    assert_eq!(result["status"], "handed_back");
    assert_eq!(submit_ruling(&scene.target.stranger, &result["decisionId"], "Accept").await, 200);

    let id = json!({ "id": sent["id"] });
    let record = scene.b.ok("get_hand_back", id.clone()).await["handBack"].take();
    assert_includes(&record, work);
    assert_includes(
        &record,
        json!({
            "status": "accepted", "plan": { "text": plan["plan"] }, "next": plan["next"],
            "handbackRuling": { "reason": "Read it" },
        }),
    );
    assert_eq!(scene.a.error("withdraw_hand_back", id).await["body"]["code"], "stale_state");
}

#[tokio::test]
async fn withdrawn_plan_can_be_superseded_and_the_owner_cannot_review() {
    let mut scene = Scene::new().await;
    let mut plan = build_plan(&scene);
    plan["reviewerUserId"] = OWNER.into();
    assert_eq!(scene.a.error("send_plan", plan).await["body"]["code"], "reviewer_ineligible");

    let id = scene.a.ok("send_plan", build_plan(&scene)).await["handBack"]["id"].take();
    let withdrawn = scene.a.ok("withdraw_hand_back", json!({ "id": id, "reason": "Moot" })).await;
    assert_eq!(withdrawn["handBack"]["status"], "withdrawn");
    assert_eq!(fetch_record(&scene, &id).await["status"], "withdrawn");
    let mut plan = build_plan(&scene);
    plan["supersedes"] = id.clone();
    let successor = scene.a.ok("send_plan", plan).await["handBack"]["id"].take();
    assert_eq!(fetch_record(&scene, &successor).await["supersedes"], id);
}

#[tokio::test]
async fn lost_plan_response_names_the_event_that_has_the_plan_id() {
    let scene = Scene::new().await;
    let mut agent = start_agent_losing_responses(&scene.target).await;
    let card = agent.ok("send_plan", build_plan(&scene)).await;
    assert_has(&card, "handBack.id in the decision.ruled event");

    let path = format!("/api/pods/{}/hand-backs", scene.pod);
    let [record] = &scene.target.owner.list(&path, "handBacks").await[..] else {
        panic!("expected exactly one plan");
    };
    let status = submit_ruling(&scene.target.stranger, &record["planDecisionId"], "Accept").await;
    assert_eq!(status, 200);
    let events = Direct::pair(&scene.target)[0].take_events().await;
    let ruling = events.iter().find(|event| event["type"] == "decision.ruled").unwrap();
    assert_includes(
        &ruling["payload"],
        json!({ "threadRootId": card["messageId"], "handBack": { "id": record["id"] } }),
    );
}

#[tokio::test]
async fn lost_hand_back_response_is_a_success_only_for_the_call_that_was_stored() {
    let mut scene = Scene::new().await;
    let id = create_accepted_plan(&mut scene).await;
    let mut agent = start_agent_losing_responses(&scene.target).await;
    let result = agent.ok("hand_back", build_work(&id, "abc1234")).await;
    assert_eq!(result["handBack"]["status"], "handed_back");
    agent.error("hand_back", build_work(&id, "def5678")).await;
    assert_eq!(fetch_record(&scene, &id).await["changed"][0]["ref"], "abc1234");

    let withdrawn = agent.ok("withdraw_hand_back", json!({ "id": id })).await;
    assert_eq!(withdrawn["handBack"]["status"], "withdrawn");
}
