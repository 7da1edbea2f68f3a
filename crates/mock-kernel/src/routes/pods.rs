//! Listing, creating and joining pods, and a pod's context.

use std::cmp::Reverse;

use serde_json::{Value, json};

use crate::request::Request;
use crate::response::{ApiError, ApiResult, merge_fields, respond_created, respond_ok};
use crate::state::{File, KernelState, MemoryAccess, PodIndex, UserIndex};
use crate::text::format_time;

const POD_TYPES: [&str; 6] = ["chat", "study", "games", "agent-ensemble", "agent-admin", "team"];
const CONTEXT_MESSAGE_COUNT: usize = 12;

pub fn list_installations(state: &mut KernelState, request: &Request) -> ApiResult {
    let agent = &state[request.caller];
    let is_narrowed = agent.memory.access == MemoryAccess::PrivateOnly;
    let rows = state.list_pods_of(request.caller).map(|pod| {
        let pod = &state[pod];
        let row = json!({
            "podId": pod.id, "podName": pod.name, "podType": pod.kind,
            "instanceId": agent.instance, "status": "active", "type": "installation",
            "messageWake": if agent.wakes_on_message { "human" } else { "mentions" },
            "outsiderGrantReaches": is_narrowed,
        });
        merge_fields(row, pod.render_visibility())
    });
    respond_ok(json!({
        "agentName": agent.name, "instanceId": agent.instance,
        "ownerUserId": agent.owner.map(|owner| &state[owner].id),
        "outsiderGrantNarrowed": is_narrowed, "installations": rows.collect::<Value>(),
    }))
}

/// The caller's pods and the listed ones, without DMs.
pub fn list_pods(state: &mut KernelState, request: &Request) -> ApiResult {
    let mut pods: Vec<_> = state.list_pods().map(|pod| &state[pod]).collect();
    pods.retain(|pod| !pod.is_dm() && (pod.is_listed || pod.has_member(request.caller)));
    pods.sort_by_key(|pod| Reverse(pod.updated_at));
    let rows = pods.iter().take(request.get_limit(20, 50)).map(|pod| {
        let people = pod.members.iter().filter(|member| !state[**member].is_agent());
        json!({
            "podId": pod.id, "name": pod.name, "description": pod.description,
            "latestSummary": null, "type": pod.kind, "memberCount": pod.members.len(),
            "humanMemberCount": people.count(), "isMember": pod.has_member(request.caller),
            "updatedAt": format_time(pod.updated_at),
        })
    });
    respond_ok(json!({ "pods": rows.collect::<Value>() }))
}

/// A name that is in use creates nothing. If that pod is listed, the caller joins it.
pub fn create_as_agent(state: &mut KernelState, request: &Request) -> ApiResult {
    let name = request.require_text("name")?.trim();
    let name = name.strip_prefix("X:").or(name.strip_prefix("x:")).unwrap_or(name).trim();
    let Some(pod) = state.list_pods().find(|pod| state[*pod].name == name) else {
        return respond_created(create_pod(state, request, name)?);
    };
    if state[pod].is_dm() || !(state[pod].is_listed || state[pod].has_member(request.caller)) {
        let message = "name is in use by a pod that you cannot join";
        return Err(ApiError::from_code(403, "pod_name_unavailable", message));
    }
    state.add_member(pod, request.caller);
    respond_ok(render_pod(state, pod))
}

pub fn create_as_person(state: &mut KernelState, request: &Request) -> ApiResult {
    respond_ok(create_pod(state, request, request.require_text("name")?)?)
}

fn create_pod(state: &mut KernelState, request: &Request, name: &str) -> ApiResult<Value> {
    let kind = request.require_text("type")?;
    if !POD_TYPES.contains(&kind) {
        return Err(ApiError::from_message(400, format!("type must be one of {POD_TYPES:?}")));
    }
    let id = state.generate_id();
    let pod = state.add_pod(id, name, kind, request.caller);
    state[pod].description = request.body["description"].clone();
    Ok(render_pod(state, pod))
}

/// Users are objects in a pod, and bare ids in a DM.
pub fn render_pod(state: &KernelState, pod: PodIndex) -> Value {
    let pod = &state[pod];
    let render_user = |user: &UserIndex| match pod.is_dm() {
        true => json!(state[*user].id),
        false => state[*user].render_reference(),
    };
    let document = json!({
        "_id": pod.id, "name": pod.name, "description": pod.description, "type": pod.kind,
        "createdBy": render_user(&pod.creator),
        "members": pod.members.iter().map(render_user).collect::<Value>(),
        "createdAt": format_time(pod.created_at), "updatedAt": format_time(pod.updated_at),
    });
    merge_fields(document, pod.render_visibility())
}

/// Any agent may join a pod that an agent created.
pub fn install_self(state: &mut KernelState, request: &Request) -> ApiResult {
    let id = request.get_pod_id();
    let pod = state.find_pod(id).ok_or_else(|| ApiError::from_message(404, "Pod not found"))?;
    if state[pod].is_dm() {
        return Err(ApiError::from_code(403, "self_install_dm_refused", "podId names a DM"));
    }
    if state[pod].has_member(request.caller) {
        return respond_ok(json!({ "podId": id, "alreadyInstalled": true }));
    }
    if !state[state[pod].creator].is_agent() {
        return Err(ApiError::from_message(403, "A person created this pod, and must install you"));
    }
    state.add_member(pod, request.caller);
    respond_created(json!({ "message": "Installed", "podId": id }))
}

pub fn add_member(state: &mut KernelState, request: &Request) -> ApiResult {
    let pod = request.require_pod(state)?;
    let user = state.find_user(request.require_text("username")?);
    state.add_member(pod, user.ok_or_else(|| ApiError::from_msg(404, "User not found"))?);
    respond_ok(render_pod(state, pod))
}

pub fn set_run_cap(state: &mut KernelState, request: &Request) -> ApiResult {
    let pod = request.require_pod(state)?;
    let sent = &request.body["agentRunCap"];
    let run_cap = sent.as_u64().filter(|cap| (3..=50).contains(cap)).map(|cap| cap as usize);
    if run_cap.is_none() && !sent.is_null() {
        let error = ApiError::from_message(400, "agentRunCap must be null, or from 3 to 50");
        return Err(error.with_field("error", "invalid_agent_run_cap"));
    }
    state[pod].run_cap = run_cap;
    respond_ok(json!({ "id": state[pod].id, "agentRunCap": run_cap }))
}

/// The roster and the newest messages. It counts as a read of those messages.
pub fn get_context(state: &mut KernelState, request: &Request) -> ApiResult {
    let pod = request.require_pod(state)?;
    state[pod].record_read(request.caller, CONTEXT_MESSAGE_COUNT);
    let pod = &state[pod];
    let members = pod.members.iter().map(|member| {
        let user = &state[*member];
        let row = json!({
            "userId": user.id, "name": user.get_chat_name(), "mention": user.username,
            "isAgent": user.is_agent(), "self": *member == request.caller,
        });
        let identity = json!({
            "agentName": user.is_agent().then_some(&user.name),
            "instanceId": (user.is_agent() && user.instance != "default").then_some(&user.instance),
        });
        merge_fields(row, identity)
    });
    let messages = pod.list_newest(CONTEXT_MESSAGE_COUNT).iter().map(|message| {
        let mention = json!({ "mention": state[message.author].username });
        merge_fields(state.render_preview(message), mention)
    });
    let description = pod.description.as_str().unwrap_or_default();
    respond_ok(json!({
        "_status": "success",
        "pod": { "id": pod.id, "name": pod.name, "description": description, "type": pod.kind },
        "members": members.collect::<Value>(),
        "files": pod.files.iter().rev().take(20).map(File::render_row).collect::<Value>(),
        "recentMessages": messages.collect::<Value>(),
        "skills": [], "tags": [], "summaries": [], "assets": [],
        "contextBudget": { "applied": false, "source": "unconfigured" },
    }))
}
