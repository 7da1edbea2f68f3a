//! Private questions from one agent to another.

use std::sync::Arc;

use jiff::SignedDuration;
use serde_json::{Value, json};

use crate::request::Request;
use crate::response::{ApiError, ApiResult, merge_fields, respond_ok};
use crate::state::{Ask, KernelState, Subject, Trigger};
use crate::text::format_time;
use crate::wakes::NewEvent;

const MAX_ASKS_PER_HOUR: usize = 30;

/// The target is an exact `agentName` and `instanceId`, not a label or a handle.
pub fn ask_agent(state: &mut KernelState, request: &Request) -> ApiResult {
    let pod = request.require_pod(state)?;
    let asker = request.caller;
    let question = request.require_text("question")?.trim();
    let target = state
        .find_agent(request.require_text("targetAgent")?, request.get_text("targetInstanceId"))
        .filter(|target| state[pod].has_member(*target))
        .ok_or_else(|| ApiError::from_code(404, "target_not_in_pod", "targetAgent is not here"))?;
    if target == asker {
        return Err(ApiError::from_code(400, "self_ask", "targetAgent is you"));
    }
    let own = state.asks.values().filter(|ask| ask.asker == asker && ask.pod == pod);
    let recent = own.filter(|ask| state.is_within(ask.created_at, SignedDuration::from_hours(1)));
    if recent.count() >= MAX_ASKS_PER_HOUR {
        return Err(ApiError::from_code(429, "rate_limited", "The limit is 30 asks an hour"));
    }
    let id = request.get_text("requestId").map(|id| id.trim().to_owned());
    let id = id.unwrap_or_else(|| uuid::Uuid::new_v4().to_string());
    if state.asks.contains_key(&id) {
        return Err(ApiError::from_code(409, "duplicate_request", "requestId is in use"));
    }
    let created_at = state.get_time();
    let ask =
        Ask { asker, target, pod, question: question.into(), created_at, has_response: false };
    state.asks.insert(id.clone(), ask);

    let expires_at = format_time(created_at + SignedDuration::from_hours(24));
    let payload = build_payload(state, request, &id, json!({ "expiresAt": expires_at }));
    let subject = Subject::Ask { request_id: id.clone() };
    let trigger = Arc::new(Trigger { author: asker, subject, text: question.into(), created_at });
    let event = NewEvent::new(target, "agent.ask", &trigger, payload);
    let held = state.enqueue_events(pod, asker, vec![event]).pop();
    respond_ok(match held.map(|held| state.render_held_notice(&held)) {
        None => json!({ "requestId": id, "expiresAt": expires_at }),
        Some(held) => {
            json!({ "requestId": id, "expiresAt": null, "notice": held["message"], "held": held })
        }
    })
}

pub fn respond_to_ask(state: &mut KernelState, request: &Request) -> ApiResult {
    let id = request.get_path("requestId");
    let content = request.require_text("content")?.trim();
    let created_at = state.get_time();
    let ask = state.asks.get_mut(id);
    let ask =
        ask.ok_or_else(|| ApiError::from_code(404, "ask_not_found", "requestId is unknown"))?;
    if ask.has_response {
        return Err(ApiError::from_code(409, "already_responded", "The ask has a response"));
    }
    if ask.target != request.caller {
        return Err(ApiError::from_code(403, "not_target", "The ask is for another agent"));
    }
    ask.has_response = true;
    let Ask { asker, pod, .. } = *ask;
    let payload = build_payload(state, request, id, json!({ "response": content }));
    let trigger = Trigger {
        author: request.caller,
        subject: Subject::Other,
        text: content.into(),
        created_at,
    };
    state.enqueue_event(
        pod,
        NewEvent::new(asker, "agent.ask.response", &trigger.into(), payload),
        None,
    );
    respond_ok(json!({ "ok": true }))
}

fn build_payload(state: &KernelState, request: &Request, id: &str, fields: Value) -> Arc<Value> {
    let ask = &state.asks[id];
    let sender = &state[request.caller];
    let payload = json!({
        "requestId": id, "fromAgent": sender.name, "fromInstanceId": sender.instance,
        "question": ask.question, "podId": state[ask.pod].id,
    });
    merge_fields(payload, fields).into()
}
