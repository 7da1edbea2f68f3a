//! Posting a chat message, and the checks that can stop an agent's.

use jiff::SignedDuration;
use serde_json::{Value, json};

use super::cards::validate_message_type;
use super::messages::{render_message, require_web_pod};
use crate::request::Request;
use crate::response::{ApiError, ApiResult, merge_fields, respond_ok};
use crate::seed::find_auto_responder;
use crate::state::{EventStatus, KernelState, Message, NewMessage, PodIndex, UserIndex};
use crate::text::{extract_mentions, format_time, sanitize_content, split_code_spans};

const DEFAULT_RUN_CAP: usize = 3;
/// How far past the run cap an agent may post while it owes a person an answer.
const OWED_POST_COUNT: usize = 5;
const DEDUPE_WINDOW_MINUTES: i64 = 30;

pub fn post_as_person(state: &mut KernelState, request: &Request) -> ApiResult {
    let pod = require_web_pod(state, request)?;
    let content = request.get_text("content").or(request.get_text("text"));
    let content = content.ok_or_else(|| ApiError::from_msg(400, "content is required"))?;
    let message = build_message(state, pod, request, content)?;
    let message = state.store_message(pod, message);
    state.raise_message_events(pod, &message);
    let row = render_message(state, pod, &message, request.caller);
    let ids = json!({ "user_id": state[request.caller].id, "pod_id": state[pod].id });
    respond_ok(merge_fields(row, ids))
}

pub fn post_as_agent(state: &mut KernelState, request: &Request) -> ApiResult {
    let pod = request.require_pod(state)?;
    let agent = request.caller;
    let mut content = sanitize_content(request.get_text("content").unwrap_or_default());
    let message_type = validate_message_type(&request.body, &content)?;
    if content.is_empty() {
        return respond_ok(render_skipped("silent_or_empty"));
    }
    if !request.is_set("continueAnyway") {
        state.check_unread(pod, agent, &list_exempt(state, pod, request))?;
    }
    if let Some(body) = check_failure_report(request, &content)
        .or_else(|| check_duplicate(state, pod, agent, &content))
        .or_else(|| check_run_cap(state, pod, agent))
    {
        return respond_ok(body);
    }
    if names_missing_upload(state, pod, &content) {
        content += "\n\n⚠️ _(system note: no file in this pod matches an upload directive above.)_";
    }

    let mut message = build_message(state, pod, request, &content)?;
    message.message_type = message_type;
    message.summary = request.get_text("summary");
    message.kind = request.get_text("kind");
    let may_infer = message.thread_root.is_none()
        && !request.is_set("mainChannel")
        && !matches!(message.kind, Some("progress" | "fyi"));
    let inferred_root = may_infer.then(|| state.infer_thread(pod, agent)).flatten();
    message.thread_root = message.thread_root.or(inferred_root);
    let message = state.store_message(pod, message);
    if let Some(stored) = state[pod].messages.last_mut() {
        stored.payload = request.body["payload"].clone();
    }
    let held_wakes = state.raise_message_events(pod, &message);
    let mut notices = list_non_member_notices(state, pod, &content);
    notices.extend(held_wakes.iter().map(|held| state.render_held_notice(held)));
    if let Some(person) = find_auto_responder(state, pod, &content) {
        let reply = state.store_message(pod, NewMessage::new(person, "Thanks, go on."));
        state.raise_message_events(pod, &reply);
    }

    let notice_texts: Vec<_> =
        notices.iter().filter_map(|notice| notice["message"].as_str()).collect();
    let optional = json!({
        "notice": (!notices.is_empty()).then(|| notice_texts.join(" ")),
        "warnings": inferred_root.map(|root| json!([{
            "code": "thread_root_from_wake",
            "message": format!("Filed in thread {root}, which woke you. mainChannel:true avoids it."),
        }])),
    });
    let row = render_posted(state, pod, &message, request);
    let body =
        json!({ "success": true, "message": row, "summary": null, "mentionNotices": notices });
    respond_ok(merge_fields(body, optional))
}

/// Only this response has the id as a number.
fn render_posted(
    state: &KernelState,
    pod: PodIndex,
    message: &Message,
    request: &Request,
) -> Value {
    let mut row = render_message(state, pod, message, request.caller);
    if let Some(fields) = row.as_object_mut() {
        let read_only = ["isBot", "self", "mention", "displayName", "reply_to_message_id"];
        fields.retain(|key, _| !read_only.contains(&key.as_str()));
    }
    row["userId"]["isBot"] = true.into();
    merge_fields(
        row,
        json!({ "_id": message.id, "id": message.id, "payload": request.body["payload"] }),
    )
}

fn parse_message_id(value: &Value) -> Option<u64> {
    value.as_u64().or_else(|| value.as_str()?.parse().ok())
}

/// Validates `replyToMessageId` and `threadRootId`. A reply joins its parent's thread.
fn build_message<'a>(
    state: &KernelState,
    pod: PodIndex,
    request: &Request,
    content: &'a str,
) -> ApiResult<NewMessage<'a>> {
    let reject = |code, message: &str| ApiError::from_code(400, code, message);
    let read_id = |key: &str, code| match &request.body[key] {
        value if value.is_null() || value == "" => Ok(None),
        value => parse_message_id(value)
            .map(Some)
            .ok_or_else(|| reject(code, &format!("{key} must be a positive integer"))),
    };
    let explicit_root = read_id("threadRootId", "thread_root_invalid")?;
    let reply_to = read_id("replyToMessageId", "reply_target_invalid")?;
    let parent = reply_to.map(|id| {
        let missing = || reject("reply_target_unavailable", "replyToMessageId is not in this pod");
        state[pod].find_message(id).ok_or_else(missing)
    });
    let derived_root = parent.transpose()?.map(Message::get_thread);
    if let Some(root) = explicit_root {
        let Some(root_message) = state[pod].find_message(root) else {
            return Err(match state.locate_message(root) {
                Some(_) => reject("thread_root_wrong_pod", "threadRootId is in another pod"),
                None => reject("thread_root_not_found", "threadRootId names no message"),
            });
        };
        if let Some(actual) = root_message.thread_root {
            return Err(reject(
                "thread_root_not_a_root",
                &format!("The thread's root is {actual}"),
            ));
        }
        if derived_root.is_some_and(|derived| derived != root) {
            return Err(reject("thread_root_mismatch", "replyToMessageId is in another thread"));
        }
    }
    let thread_root = explicit_root.or(derived_root);
    Ok(NewMessage { thread_root, reply_to, ..NewMessage::new(request.caller, content) })
}

/// The messages that were delivered as wakes, and that the post names by id or by thread.
fn list_exempt(state: &KernelState, pod: PodIndex, request: &Request) -> Vec<u64> {
    let named =
        ["threadRootId", "replyToMessageId"].map(|key| parse_message_id(&request.body[key]));
    let is_named = |id: Option<u64>| id.is_some() && named.contains(&id);
    let wakes = state.list_wakes(pod, request.caller);
    let wakes =
        wakes.filter(|event| matches!(event.status, EventStatus::Delivered | EventStatus::Acked));
    let triggers = wakes.flat_map(|event| event.list_triggers());
    let triggers = triggers.filter(|trigger| {
        is_named(trigger.get_message_id()) || is_named(trigger.get_thread_root())
    });
    triggers.filter_map(|trigger| trigger.get_message_id()).collect()
}

fn render_skipped(reason: &str) -> Value {
    let guidance = format!("Not posted ({reason}). Nobody saw it.");
    json!({ "posted": false, "guidance": guidance, "success": true, "skipped": true, "reason": reason })
}

/// A runtime's own failure report is not posted.
fn check_failure_report(request: &Request, content: &str) -> Option<Value> {
    let lowercase = content.to_lowercase();
    let after_warning = lowercase.strip_prefix("⚠️").map(str::trim_start);
    let is_tool_failure = after_warning.is_some_and(|rest| {
        rest.starts_with(|first: char| !first.is_ascii() && !first.is_alphanumeric())
            && !rest.contains('\n')
            && rest.trim_end_matches('.').ends_with(" failed")
    });
    let text = after_warning.unwrap_or(&lowercase).trim_start_matches("embedded ");
    if text.starts_with("agent failed before reply:") || text.contains("all models failed (") {
        Some(render_skipped("runtime_model_failure_suppressed"))
    } else if is_tool_failure {
        Some(render_skipped("runtime_tool_failure_suppressed"))
    } else if request.body["metadata"]["sourceEventType"] == "heartbeat"
        && text.starts_with("failed")
    {
        Some(json!({ "success": true, "routedToDM": true, "dmPodId": "0".repeat(24) }))
    } else {
        None
    }
}

/// The ids of people's messages that woke `agent`, and that it may still owe an answer.
fn list_open_requests(
    state: &KernelState,
    pod: PodIndex,
    agent: UserIndex,
    mentions_only: bool,
) -> Vec<u64> {
    let wakes = state.list_unanswered(pod, agent).filter(|event| {
        let is_running = event.status == EventStatus::Delivered;
        let is_addressed = !mentions_only
            || matches!(event.payload["unnamed"].as_str(), Some("own" | "talking-to"));
        event.kind == "chat.mention" || (is_running && is_addressed)
    });
    let triggers = wakes.flat_map(|event| event.list_triggers());
    let triggers = triggers.filter(|trigger| !state[trigger.author].is_agent());
    triggers.filter_map(|trigger| trigger.get_message_id()).collect()
}

/// A repeat is allowed in a DM, and if a person has asked the agent since its last post.
fn check_duplicate(
    state: &KernelState,
    pod: PodIndex,
    agent: UserIndex,
    content: &str,
) -> Option<Value> {
    let window = SignedDuration::from_mins(DEDUPE_WINDOW_MINUTES);
    let mut own = state[pod].list_newest(60).iter().rev().filter(|message| message.author == agent);
    let last_id = own.clone().next()?.id;
    let duplicate = own.find(|message| {
        message.content.split_whitespace().eq(content.split_whitespace())
            && state.is_within(message.created_at, window)
    })?;
    let was_asked_again =
        list_open_requests(state, pod, agent, true).iter().any(|id| *id > last_id);
    let details = json!({ "duplicate": {
        "id": duplicate.id.to_string(), "createdAt": format_time(duplicate.created_at),
        "dedupeWindowMinutes": DEDUPE_WINDOW_MINUTES,
    } });
    (!state[pod].is_dm() && !was_asked_again)
        .then(|| merge_fields(render_skipped("duplicate_recent"), details))
}

fn check_run_cap(state: &KernelState, pod: PodIndex, agent: UserIndex) -> Option<Value> {
    let run_cap = state[pod].run_cap.unwrap_or(DEFAULT_RUN_CAP);
    let newest_first = || state[pod].messages.iter().rev();
    let run_length = newest_first().take_while(|message| message.author == agent).count();
    if state[pod].is_dm() || run_length < run_cap {
        return None;
    }
    let has_budget = |request_id: u64| {
        let later = newest_first().take_while(|message| message.id > request_id);
        later.filter(|message| message.author == agent).count() < run_cap + OWED_POST_COUNT
    };
    let owes_answer = list_open_requests(state, pod, agent, false).into_iter().any(has_budget);
    (!owes_answer).then(|| {
        json!({
            "success": false, "refused": true, "reason": "consecutive_run_cap",
            "consecutive": run_length,
            "guidance": format!("Not posted: {run_length} consecutive messages are yours. Wait for another member."),
        })
    })
}

fn names_missing_upload(state: &KernelState, pod: PodIndex, content: &str) -> bool {
    let prose = split_code_spans(content).into_iter().filter(|(_, is_code)| !is_code);
    let directives = prose.flat_map(|(span, _)| span.split("[[upload:").skip(1));
    let mut names = directives.filter_map(|directive| directive.split(['|', ']']).next());
    names.any(|name| {
        state[pod].files.iter().all(|file| file.stored_name != name && file.name != name)
    })
}

/// A handle that nobody on the kernel has gets no notice.
fn list_non_member_notices(state: &KernelState, pod: PodIndex, content: &str) -> Vec<Value> {
    let is_member = |handle: &str| {
        state.resolve_mention(pod, handle).is_some()
            || state.find_user(handle).is_some_and(|user| state[pod].has_member(user))
    };
    let handles = extract_mentions(content).into_iter().take(20);
    let handles = handles.filter(|handle| !is_member(handle) && state.is_known_handle(handle));
    let render_notice = |handle| {
        let message = format!("{handle} is not a member of this pod, and was not notified.");
        json!({ "code": "MENTION_NOT_IN_POD", "handle": handle, "message": message })
    };
    handles.map(render_notice).collect()
}
