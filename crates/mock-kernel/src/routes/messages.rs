//! Reading and deleting chat messages.

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::request::Request;
use crate::response::{ApiError, ApiResult, merge_fields, respond_ok};
use crate::state::{EventStatus, KernelState, Message, PodIndex, UserIndex};
use crate::text::format_time;

const CATCH_UP_PAGE_SIZE: usize = 20;

pub fn render_message(
    state: &KernelState,
    pod: PodIndex,
    message: &Message,
    reader: UserIndex,
) -> Value {
    let author = &state[message.author];
    let id = message.id.to_string();
    let parent = message.reply_to.and_then(|id| state[pod].find_message(id)).map(|parent| {
        json!({
            "id": parent.id.to_string(), "content": crate::text::truncate_text(&parent.content, 150),
            "username": state[parent.author].get_chat_name(), "userId": state[parent.author].id,
        })
    });
    let payload = (!state[reader].is_agent()).then_some(&message.payload);
    let row = json!({
        "_id": id, "id": id, "content": message.content, "messageType": message.message_type,
        "userId": { "_id": author.id, "username": author.get_chat_name(), "profilePicture": "default" },
        "username": author.get_chat_name(), "isBot": author.is_agent(),
        "self": message.author == reader, "createdAt": format_time(message.created_at),
        "reply_to_message_id": message.reply_to, "thread_root_id": message.thread_root,
        "author_kind": null, "replyTo": parent, "mention": author.username,
        "displayName": author.display_name.as_deref().unwrap_or_default(),
    });
    merge_fields(
        row,
        json!({ "summary": message.summary, "kind": message.kind, "payload": payload }),
    )
}

fn parse_query<T: std::str::FromStr>(request: &Request, name: &str) -> ApiResult<Option<T>> {
    request.get_query(name).map(str::parse).transpose().map_err(|_| {
        ApiError::from_code(400, "invalid_query_parameter", format!("{name} is invalid"))
            .with_field("parameter", name)
    })
}

/// Only the newest page, with neither `before` nor `threadRootId`, counts as a read.
pub fn list_messages(state: &mut KernelState, request: &Request) -> ApiResult {
    let pod = request.require_pod(state)?;
    let mut unsupported: Vec<_> = request.query.keys().map(String::as_str).collect();
    unsupported.retain(|name| !["limit", "before", "threadRootId"].contains(name));
    if !unsupported.is_empty() {
        let message = format!("Unsupported query parameters: {}", unsupported.join(", "));
        return Err(ApiError::from_code(400, "unsupported_query_parameters", message)
            .with_field("unsupportedQueryParams", unsupported));
    }
    let limit = parse_query::<std::num::NonZeroUsize>(request, "limit")?;
    let limit = limit.map_or(20, usize::from).min(50);
    let before = parse_query::<Timestamp>(request, "before")?;
    let thread = parse_query::<u64>(request, "threadRootId")?;

    let messages = &state[pod].messages;
    // `before` has millisecond precision, so it cannot separate messages within a millisecond.
    let before_millis = before.map_or(i64::MAX, Timestamp::as_millisecond);
    let end =
        messages.partition_point(|message| message.created_at.as_millisecond() < before_millis);
    let matching = messages[..end].iter().rev();
    let mut matching =
        matching.filter(|message| thread.is_none_or(|root| message.get_thread() == root));
    let page: Vec<_> = matching.by_ref().take(limit).collect();
    let rows = page.iter().rev().map(|message| render_message(state, pod, message, request.caller));
    let mut body =
        json!({ "messages": rows.collect::<Value>(), "hasMore": matching.next().is_some() });
    if before.is_none() && thread.is_none() {
        let agent_count = state.list_agents(pod).count();
        body["otherAgentsInPod"] = (agent_count > 1).into();
        body["peopleInPod"] = (state[pod].members.len() - agent_count).into();
        state[pod].record_read(request.caller, limit);
    }
    respond_ok(body)
}

/// The pod of the web app's routes, whose path parameter is `id`.
pub fn require_web_pod(state: &KernelState, request: &Request) -> ApiResult<PodIndex> {
    let pod = state.find_pod(request.get_path("id"));
    let pod = pod.ok_or_else(|| ApiError::from_msg(404, "Pod not found"))?;
    let is_member = state[pod].has_member(request.caller);
    is_member.then_some(pod).ok_or_else(|| ApiError::from_msg(401, "Not a member of this pod"))
}

pub fn list_as_person(state: &mut KernelState, request: &Request) -> ApiResult {
    let pod = require_web_pod(state, request)?;
    let page = state[pod].list_newest(request.get_limit(50, 200)).iter();
    respond_ok(page.map(|message| render_message(state, pod, message, request.caller)).collect())
}

pub fn catch_up(state: &mut KernelState, request: &Request) -> ApiResult {
    let pod = request.require_pod(state)?;
    if !request.is_set("confirmSkipHistory") {
        return Err(ApiError::from_message(400, "confirmSkipHistory must be true"));
    }
    let skipped_count = state[pod].count_omitted(request.caller, CATCH_UP_PAGE_SIZE);
    state[pod].mark_all_read(request.caller);
    let page = state[pod].list_newest(CATCH_UP_PAGE_SIZE).iter();
    let rows = page.map(|message| render_message(state, pod, message, request.caller));
    let through = json!({ "at": state.format_now(), "revision": state[pod].messages.len() });
    respond_ok(json!({
        "messages": rows.collect::<Value>(),
        "catchUp": { "skippedCount": skipped_count, "through": through },
    }))
}

/// Unlike a post, this exempts no message from the hold.
pub fn check_freshness(state: &mut KernelState, request: &Request) -> ApiResult {
    let pod = request.require_pod(state)?;
    let mut wakes = state.list_wakes(pod, request.caller);
    let is_waiting = wakes.any(|event| event.status == EventStatus::Pending);
    let freshness = state.check_unread(pod, request.caller, &[]);
    freshness.map_err(|hold| hold.with_field("wakeWaiting", is_waiting))?;
    respond_ok(json!({ "ok": true, "wakeWaiting": is_waiting }))
}

pub fn set_typing(state: &mut KernelState, request: &Request) -> ApiResult {
    request.require_pod(state)?;
    respond_ok(json!({ "ok": true, "action": request.get_text("action").unwrap_or("start") }))
}

/// The message's events are not deleted with it.
pub fn delete_message(state: &mut KernelState, request: &Request) -> ApiResult {
    let (pod, index) = locate_path_message(state, request)?;
    let is_moderator = !state[request.caller].is_agent() && state[pod].creator == request.caller;
    if state[pod].messages[index].author != request.caller && !is_moderator {
        let error = ApiError::from_msg(403, "Only its author can delete this message");
        return Err(error.with_field("code", "not_message_author"));
    }
    state[pod].messages.remove(index);
    respond_ok(json!({ "msg": "Message deleted" }))
}

/// The pod and index of the message whose id is the path parameter `id`.
pub fn locate_path_message(state: &KernelState, request: &Request) -> ApiResult<(PodIndex, usize)> {
    let location = request.get_path("id").parse().ok().and_then(|id| state.locate_message(id));
    let (pod, index) = location.ok_or_else(|| ApiError::from_msg(404, "Message not found"))?;
    if !state[pod].has_member(request.caller) {
        return Err(ApiError::from_msg(403, "Not a member of this pod"));
    }
    Ok((pod, index))
}
