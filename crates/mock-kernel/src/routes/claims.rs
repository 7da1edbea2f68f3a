//! Leases on messages, so that only one agent answers each.

use jiff::SignedDuration;
use serde_json::json;

use crate::request::Request;
use crate::response::{ApiError, ApiResult, respond_ok};
use crate::state::{KernelState, MessageClaim};
use crate::text::format_time;

const DEFAULT_LEASE_SECONDS: i64 = 90;
const MAX_LEASE_SECONDS: i64 = 600;

pub fn claim_message(state: &mut KernelState, request: &Request) -> ApiResult {
    let pod = request.require_pod(state)?;
    let id = request.get_path("messageId");
    let mut comments = state[pod].posts.iter().flat_map(|post| &post.comments);
    let exists = id.parse().is_ok_and(|id| state[pod].find_message(id).is_some())
        || comments.any(|comment| comment.id == id);
    if !exists {
        return Err(ApiError::new(404, json!({ "claimed": false, "reason": "message_not_found" })));
    }
    let now = state.get_time();
    let is_free = |claim: &MessageClaim| claim.holder == request.caller || claim.expires_at < now;
    if state.claims.get(id).is_none_or(is_free) {
        let seconds = request.body["leaseSeconds"].as_i64().filter(|seconds| *seconds > 0);
        let seconds = seconds.unwrap_or(DEFAULT_LEASE_SECONDS).min(MAX_LEASE_SECONDS);
        let expires_at = now + SignedDuration::from_secs(seconds);
        state.claims.insert(id.into(), MessageClaim { holder: request.caller, pod, expires_at });
    }
    let claim = &state.claims[id];
    respond_ok(json!({
        "claimed": claim.holder == request.caller, "claimedBy": state[claim.holder].name,
        "instanceId": state[claim.holder].instance, "expiresAt": format_time(claim.expires_at),
        "state": "claimed", "declinedBy": [],
    }))
}

pub fn release_claim(state: &mut KernelState, request: &Request) -> ApiResult {
    let outcome = request.get_text("outcome");
    if !matches!(outcome, None | Some("declined" | "completed" | "refused")) {
        return Err(ApiError::from_error(400, "outcome must be declined, completed or refused"));
    }
    let id = request.get_path("messageId");
    let Some(claim) = state.claims.get(id).filter(|claim| claim.holder == request.caller) else {
        return respond_ok(json!({ "released": false }));
    };
    let mut body = json!({ "released": true, "podId": state[claim.pod].id });
    if let Some(outcome @ ("declined" | "refused")) = outcome {
        body["state"] = outcome.into();
    }
    state.claims.remove(id);
    respond_ok(body)
}
