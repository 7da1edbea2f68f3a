//! Approval cards and decision cards, and a person's ruling on them.

use serde_json::{Value, json};

use crate::request::Request;
use crate::response::{ApiError, ApiResult, merge_fields, respond_created, respond_ok};
use crate::state::{
    Decision, HandBackStatus, KernelState, NewMessage, PodIndex, Subject, Trigger, UserIndex,
};
use crate::text::is_handle_character;
use crate::wakes::NewEvent;

const DECISION_FIELDS: [&str; 10] = [
    "podId",
    "decisionClass",
    "title",
    "question",
    "options",
    "threadRootId",
    "context",
    "deciderUserIds",
    "independentReview",
    "workOf",
];

/// A card goes to the main channel, past the unread hold and the run cap. Returns its message id.
pub fn post_card(state: &mut KernelState, pod: PodIndex, request: &Request, content: &str) -> u64 {
    state.store_message(pod, NewMessage::new(request.caller, content)).id
}

pub fn propose_action(state: &mut KernelState, request: &Request) -> ApiResult {
    let pod = request.require_pod(state)?;
    let content = format!("[approval needed] {}", request.require_text("summary")?);
    let params = &request.body["params"];
    let name = params["name"].as_str().unwrap_or_default();
    if name.is_empty()
        || (request.body["actionType"] == "connect_local_agent"
            && !name.chars().all(is_handle_character))
    {
        return Err(ApiError::from_message(400, "params.name is invalid for this actionType"));
    }
    if state[pod]
        .list_newest(60)
        .iter()
        .any(|message| message.author == request.caller && message.content == content)
    {
        return Err(ApiError::from_message(400, "The card was not posted: duplicate_recent"));
    }
    let message_id = post_card(state, pod, request, &content).to_string();
    let id = state.generate_id();
    if let Some(card) = state[pod].messages.last_mut() {
        card.message_type = "card";
        card.payload = json!({ "kind": "approval-card", "approvalId": id, "params": params });
    }
    respond_ok(json!({ "ok": true, "approvalId": id, "messageId": message_id }))
}

/// Records a decision that `deciders` may rule on, and returns its id.
pub fn open_decision(
    state: &mut KernelState,
    pod: PodIndex,
    agent: UserIndex,
    deciders: Vec<UserIndex>,
    hand_back_id: Option<String>,
) -> String {
    let id = state.generate_id();
    state
        .decisions
        .insert(id.clone(), Decision { agent, pod, deciders, hand_back_id, is_ruled: false });
    id
}

/// A person picks an option, which wakes the agent and advances the card's hand-back.
pub fn rule_on_decision(state: &mut KernelState, request: &Request) -> ApiResult {
    let id = request.get_path("id");
    let pick = request.require_text("value")?;
    let decision = state
        .decisions
        .get_mut(id)
        .ok_or_else(|| ApiError::from_error(404, "Decision not found"))?;
    if !decision.deciders.contains(&request.caller) {
        return Err(ApiError::from_error(403, "You are not one of this decision's deciders"));
    }
    if std::mem::replace(&mut decision.is_ruled, true) {
        return Err(ApiError::from_error(409, "The decision already has a ruling"));
    }
    let Decision { agent, pod, .. } = *decision;
    let mut payload = json!({ "decisionId": id, "pick": pick });
    if let Some(hand_back_id) = &decision.hand_back_id
        && let Some(record) = state.hand_backs.get_mut(hand_back_id)
    {
        let key =
            if record.status == HandBackStatus::PlanSent { "planRuling" } else { "handbackRuling" };
        record.details[key] = json!({ "verdict": pick, "reason": request.body["reason"] });
        payload["threadRootId"] = record.message_id.to_string().into();
        record.status = match (record.status, pick == "Accept") {
            (HandBackStatus::PlanSent, true) => HandBackStatus::PlanAccepted,
            (HandBackStatus::PlanSent, false) => HandBackStatus::PlanRefused,
            (HandBackStatus::HandedBack, true) => HandBackStatus::Accepted,
            (HandBackStatus::HandedBack, false) => HandBackStatus::Refused,
            _ => return Err(ApiError::from_error(409, "The hand-back was withdrawn")),
        };
        payload["handBack"] = json!({ "id": hand_back_id, "status": record.status });
    }
    let trigger = Trigger {
        author: request.caller,
        subject: Subject::Other,
        text: pick.into(),
        created_at: state.get_time(),
    };
    let event = NewEvent::new(agent, "decision.ruled", &trigger.into(), payload.into());
    state.enqueue_events(pod, request.caller, vec![event]);
    respond_ok(json!({ "ok": true }))
}

pub fn request_decision(state: &mut KernelState, request: &Request) -> ApiResult {
    let pod = request.require_pod(state)?;
    let options = request.body["options"].as_array().map_or(&[][..], Vec::as_slice);
    let deciders = validate_decision(state, pod, request, options)?;
    let mut content =
        format!("{}\n\n{}", request.require_text("title")?, request.require_text("question")?);
    content.extend(request.get_text("context").map(|context| format!("\n\nContext: {context}")));
    content += "\n\nOptions:";
    for option in options {
        content += &format!("\n- {}", option["label"].as_str().unwrap_or_default());
        content.extend((option["recommended"] == true).then_some(" (recommended)"));
        content.extend(option["description"].as_str().map(|text| format!(" — {text}")));
    }
    let message_id = post_card(state, pod, request, &content).to_string();
    let id = open_decision(state, pod, request.caller, deciders, None);
    let warnings = request.get_text("threadRootId").map(|root| {
        let message = format!("The card is in the main channel, not in thread {root}.");
        json!([{ "code": "decision_card_top_level", "message": message }])
    });
    let body = json!({
        "decisionId": id, "messageId": message_id, "threadRootId": message_id,
        "status": "pending",
    });
    respond_created(merge_fields(body, json!({ "warnings": warnings })))
}

/// Returns the people who may rule on the decision.
fn validate_decision(
    state: &KernelState,
    pod: PodIndex,
    request: &Request,
    options: &[Value],
) -> ApiResult<Vec<UserIndex>> {
    let reject = |code, message: &str| Err(ApiError::from_code(400, code, message));
    let mut fields = request.body.as_object().into_iter().flat_map(|fields| fields.keys());
    if let Some(field) = fields.find(|field| !DECISION_FIELDS.contains(&field.as_str())) {
        return reject("unsupported_decision_fields", &format!("{field} is not supported"));
    }
    if !(2..=4).contains(&options.len()) {
        return reject("invalid_options", "options must have 2 to 4 items");
    }
    if options.iter().filter(|option| option["recommended"] == true).count() > 1 {
        return reject("multiple_recommended", "At most one option can be recommended");
    }
    let mut reviewed = request.is_set("independentReview").then_some(request.caller);
    if let Some(handle) = request.get_text("workOf") {
        if request.body["independentReview"] == false {
            return reject("invalid_workOf", "workOf implies independentReview");
        }
        reviewed = state.resolve_mention(pod, &handle.trim_start_matches('@').to_lowercase());
        if reviewed.is_none() {
            return reject("work_agent_not_found", "workOf names no agent in this pod");
        }
    }
    for id in request.body["deciderUserIds"].as_array().into_iter().flatten() {
        let decider = id.as_str().and_then(|id| state.find_user_by_id(id));
        if !decider.is_some_and(|user| state[pod].has_member(user) && !state[user].is_agent()) {
            return reject("decider_not_member", "deciderUserIds must be people in this pod");
        }
        if reviewed.is_some_and(|agent| state[agent].owner == decider) {
            return reject("decider_is_owner", "An agent's owner cannot approve its work");
        }
    }
    let named = request.body["deciderUserIds"].as_array();
    let is_eligible = |user: &UserIndex| {
        !state[*user].is_agent()
            && reviewed.is_none_or(|agent| state[agent].owner != Some(*user))
            && named.is_none_or(|ids| ids.iter().any(|id| *id == state[*user].id))
    };
    Ok(state[pod].members.iter().copied().filter(is_eligible).collect())
}
