//! Plans and hand-backs, which a reviewer accepts or refuses.

use serde_json::{Value, json};

use super::decisions::{open_decision, post_card};
use crate::request::Request;
use crate::response::{ApiError, ApiResult, merge_fields, respond_created, respond_ok};
use crate::state::{HandBack, HandBackStatus, KernelState};

pub fn send_plan(state: &mut KernelState, request: &Request) -> ApiResult {
    let pod = request.require_pod(state)?;
    let plan = request.require_text("plan")?;
    let reviewer = state
        .find_user_by_id(request.require_text("reviewerUserId")?)
        .filter(|user| state[pod].has_member(*user) && !state[*user].is_agent())
        .ok_or_else(|| {
            ApiError::from_code(
                400,
                "reviewer_ineligible",
                "reviewerUserId must be a person in this pod",
            )
        })?;
    if state[request.caller].owner == Some(reviewer) {
        return Err(ApiError::from_code(
            400,
            "reviewer_ineligible",
            "reviewerUserId is your owner",
        ));
    }
    let asked = request.body["asked"]["text"].as_str().unwrap_or_default();
    let content =
        format!("Plan for review: {asked}\n\nFor @{}\n\n{plan}", state[reviewer].username);
    let id = uuid::Uuid::new_v4().to_string();
    let mut record = HandBack {
        author: request.caller,
        reviewer,
        pod,
        status: HandBackStatus::PlanSent,
        decision_id: open_decision(state, pod, request.caller, vec![reviewer], Some(id.clone())),
        message_id: post_card(state, pod, request, &content),
        details: merge_fields(request.body.clone(), json!({ "plan": { "text": plan } })),
    };
    record.details["planDecisionId"] = record.decision_id.clone().into();
    let body = render_summary(&id, &record);
    state.hand_backs.insert(id, record);
    respond_created(body)
}

fn render_summary(id: &str, record: &HandBack) -> Value {
    json!({ "handBack": {
        "id": id, "status": record.status, "decisionId": record.decision_id,
        "messageId": record.message_id.to_string(),
    } })
}

fn find_hand_back<'a>(state: &'a KernelState, request: &Request) -> ApiResult<&'a HandBack> {
    let record = state.hand_backs.get(request.get_path("id"));
    let record = record.filter(|record| state[record.pod].has_member(request.caller));
    record.ok_or_else(|| ApiError::from_code(404, "hand_back_not_found", "Hand-back not found"))
}

/// Moves the caller's record from a status in `allowed` to `next`.
fn transition_hand_back<'a>(
    state: &'a mut KernelState,
    request: &Request,
    allowed: &[HandBackStatus],
    next: HandBackStatus,
) -> ApiResult<&'a mut HandBack> {
    let status = find_hand_back(state, request)?.status;
    let record = state.hand_backs.get_mut(request.get_path("id"));
    let record = record.filter(|record| record.author == request.caller);
    let record = record
        .ok_or_else(|| ApiError::from_code(403, "not_author", "The record is another agent's"))?;
    if !allowed.contains(&status) {
        let message =
            format!("The status is {}, and must be one of {}", json!(status), json!(allowed));
        return Err(ApiError::from_code(409, "stale_state", message).with_field("status", status));
    }
    record.status = next;
    Ok(record)
}

fn render_record(state: &KernelState, id: &str, record: &HandBack) -> Value {
    let fields = json!({
        "id": id, "podId": state[record.pod].id, "status": record.status,
        "reviewerUserId": state[record.reviewer].id,
    });
    merge_fields(record.details.clone(), fields)
}

pub fn get_hand_back(state: &mut KernelState, request: &Request) -> ApiResult {
    let record = find_hand_back(state, request)?;
    respond_ok(json!({ "handBack": render_record(state, request.get_path("id"), record) }))
}

pub fn list_hand_backs(state: &mut KernelState, request: &Request) -> ApiResult {
    let pod = request.require_pod(state)?;
    let records = state.hand_backs.iter().filter(|(_, record)| record.pod == pod);
    let rows = records.map(|(id, record)| render_record(state, id, record));
    respond_ok(json!({ "handBacks": rows.collect::<Value>() }))
}

pub fn hand_back_work(state: &mut KernelState, request: &Request) -> ApiResult {
    let allowed = [HandBackStatus::PlanAccepted];
    let pod = transition_hand_back(state, request, &allowed, HandBackStatus::HandedBack)?.pod;
    let content = format!("Hand-back for review\n\nChanged: {}", request.body["changed"]);
    let message_id = post_card(state, pod, request, &content);
    let now = state.format_now();
    let reviewers = vec![find_hand_back(state, request)?.reviewer];
    let decision_id =
        open_decision(state, pod, request.caller, reviewers, Some(request.get_path("id").into()));
    state.hand_backs.entry(request.get_path("id").into()).and_modify(|record| {
        record.message_id = message_id;
        record.details["handedBackAt"] = now.into();
        record.details["handbackDecisionId"] = decision_id.clone().into();
        record.decision_id = decision_id;
        record.details = merge_fields(record.details.take(), request.body.clone());
    });
    respond_ok(render_summary(request.get_path("id"), find_hand_back(state, request)?))
}

pub fn withdraw_hand_back(state: &mut KernelState, request: &Request) -> ApiResult {
    use HandBackStatus::{HandedBack, PlanAccepted, PlanSent, Withdrawn};
    transition_hand_back(state, request, &[PlanSent, PlanAccepted, HandedBack], Withdrawn)?;
    respond_ok(json!({ "handBack": { "id": request.get_path("id"), "status": Withdrawn } }))
}

/// The mock makes no outbound request.
pub fn read_public_pr(_: &mut KernelState, _: &Request) -> ApiResult {
    Err(ApiError::from_code(502, "github_unavailable", "The mock kernel does not reach GitHub"))
}
