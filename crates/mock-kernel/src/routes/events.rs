//! Polling, acknowledging, renewing and releasing events.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::request::Request;
use crate::response::{ApiError, ApiResult, respond_ok};
use crate::state::{Event, EventStatus, KernelState};

/// An event with this many attempts can no longer be released.
const RELEASE_CEILING: u32 = 6;

/// Delivers one pod's pending wakes, oldest first, and then its newest digests.
pub fn take_event_page(state: &mut KernelState, request: &Request) -> Value {
    let events = &state[request.caller].inbox.events;
    let pending =
        || events.iter().enumerate().filter(|(_, event)| event.status == EventStatus::Pending);
    let Some((_, head)) = pending().find(|(_, event)| !event.is_digest) else {
        return json!({ "events": [], "inboxCount": 0 });
    };
    let inbox_count = pending().filter(|(_, event)| event.pod == head.pod).count();
    let only_ids = request.get_query("onlyIds");
    let is_selected =
        |event: &Event| only_ids.map_or(event.pod == head.pod, |ids| ids.contains(&event.get_id()));
    let selected = pending().filter(|(_, event)| is_selected(event)).map(|(index, _)| index);
    let (mut digests, mut wakes): (Vec<_>, Vec<_>) =
        selected.partition(|index| events[*index].is_digest);
    let limit = request.get_limit(20, 50);
    if wakes.is_empty() {
        digests.clear();
    } else if only_ids.is_none() && digests.is_empty() {
        wakes.truncate(limit);
    } else if only_ids.is_none() {
        // One digest always fits, so a limit of 1 returns two rows.
        wakes.truncate((limit - 1).max(1));
        digests.drain(..digests.len().saturating_sub((limit - wakes.len()).max(1)));
        state[request.caller].inbox.events[wakes[0]].digest_watermark = state.generate_sequence();
    }
    let rows =
        wakes.into_iter().chain(digests).map(|index| state.deliver_event(request.caller, index));
    json!({ "events": rows.collect::<Value>(), "inboxCount": inbox_count })
}

pub fn acknowledge_event(state: &mut KernelState, request: &Request) -> ApiResult {
    let id = request.get_path("eventId");
    if id.len() != 24 || !id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Err(ApiError::from_code(400, "invalid_event_id", "eventId must be an object id"));
    }
    let now = state.get_time();
    let events = &mut state[request.caller].inbox.events;
    let Some(event) = events.iter_mut().find(|event| event.is_open() && event.get_id() == id)
    else {
        return respond_ok(json!({ "success": true }));
    };
    if request.get_text("deliveryId").is_some_and(|id| event.delivery_id.as_deref() != Some(id)) {
        return Err(ApiError::from_code(409, "stale_delivery", "The event was requeued since"));
    }
    let outcome = request.body["result"]["outcome"].as_str();
    event.end_delivery(EventStatus::Acked);
    event.updated_at = now;
    event.outcome = outcome.map(Into::into);
    let consumes_digests = matches!(
        (outcome, request.body["result"]["reason"].as_str()),
        (None | Some("posted" | "acknowledged"), _)
            | (Some("no_action"), None | Some("silent_or_empty"))
    );
    let pod = event.pod;
    let watermark = if consumes_digests { event.digest_watermark } else { 0 };
    for digest in events.iter_mut().filter(|event| event.is_digest && event.pod == pod) {
        if digest.sequence < watermark {
            digest.end_delivery(EventStatus::Acked);
        }
    }
    respond_ok(json!({ "success": true }))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Delivery {
    event_id: String,
    delivery_id: String,
}

/// The events whose current delivery is named in the body.
fn find_deliveries<'a>(
    state: &'a mut KernelState,
    request: &Request,
) -> ApiResult<Vec<&'a mut Event>> {
    let deliveries = Vec::<Delivery>::deserialize(&request.body["events"]).ok();
    let deliveries = deliveries.filter(|deliveries| (1..=50).contains(&deliveries.len()));
    let deliveries = deliveries.ok_or_else(|| {
        ApiError::from_message(400, "events must have 1 to 50 pairs of eventId and deliveryId")
    })?;
    let is_named = |event: &Event| {
        deliveries.iter().any(|delivery| {
            event.delivery_id.as_ref() == Some(&delivery.delivery_id)
                && event.get_id() == delivery.event_id
        })
    };
    Ok(state[request.caller].inbox.events.iter_mut().filter(|event| is_named(event)).collect())
}

pub fn renew_events(state: &mut KernelState, request: &Request) -> ApiResult {
    let now = state.get_time();
    let mut renewed = Vec::new();
    for event in find_deliveries(state, request)? {
        event.updated_at = now;
        renewed.push(event.get_id());
    }
    respond_ok(json!({ "renewed": renewed }))
}

/// A release does not refund the delivery's attempt.
pub fn release_events(state: &mut KernelState, request: &Request) -> ApiResult {
    let mut released = Vec::new();
    let mut at_ceiling = Vec::new();
    for event in find_deliveries(state, request)? {
        if event.attempts < RELEASE_CEILING {
            event.end_delivery(EventStatus::Pending);
            released.push(event.get_id());
        } else {
            at_ceiling.push(event.get_id());
        }
    }
    state[request.caller].inbox.signal.notify_waiters();
    respond_ok(json!({ "released": released, "atCeiling": at_ceiling }))
}
