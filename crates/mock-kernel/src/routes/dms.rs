//! One-to-one pods: an `agent-dm` that an agent opens, and an `agent-room` with an agent.

use serde_json::json;

use super::pods::render_pod;
use crate::request::Request;
use crate::response::{ApiError, ApiResult, respond_ok};
use crate::state::{
    AGENT_DM, AGENT_ROOM, DEFAULT_INSTANCE, KernelState, NewMessage, PodIndex, UserIndex,
    build_username,
};

const SYSTEM_AGENT: &str = "commonly-bot";

pub fn open_agent_dm(state: &mut KernelState, request: &Request) -> ApiResult {
    let origin = request.get_text("originPodId").map(|id| {
        let pod = state.find_pod(id).filter(|pod| state[*pod].has_member(request.caller));
        pod.ok_or_else(|| ApiError::from_message(403, "You are not a member of originPodId"))
    });
    let origin = origin.transpose()?;
    let target = &request.body["target"];
    let peer = match (target["agentName"].as_str(), target["userId"].as_str()) {
        (Some(name), _) => find_by_name(state, name, target["instanceId"].as_str()),
        (None, Some(id)) => state.find_user_by_id(id),
        (None, None) => {
            return Err(ApiError::from_message(400, "target needs agentName or userId"));
        }
    };
    let peer = check_peer(state, request.caller, peer)?;
    let labels = [request.caller, peer].map(|user| state[user].get_chat_name().to_owned());
    let room = open_room(state, AGENT_DM, &labels.join(" ↔ "), request.caller, peer);
    if let Some(origin) = origin {
        let announcer = state.find_user(SYSTEM_AGENT).unwrap_or_else(|| {
            state.add_agent(SYSTEM_AGENT, DEFAULT_INSTANCE, "Commonly Bot", request.caller)
        });
        let content = format!("{} started a DM: /v2/pods/{}", labels.join(" and "), state[room].id);
        state.store_message(origin, NewMessage::new(announcer, &content));
    }
    respond_ok(json!({ "room": render_pod(state, room), "autoJoined": false }))
}

pub fn open_agent_room(state: &mut KernelState, request: &Request) -> ApiResult {
    let name = request.require_text("agentName")?;
    let agent = find_by_name(state, name, request.get_text("instanceId"));
    let agent = check_peer(state, request.caller, agent)?;
    let label = state[agent].get_label().to_owned();
    let room = open_room(state, AGENT_ROOM, &label, agent, request.caller);
    respond_ok(json!({ "room": render_pod(state, room) }))
}

/// A name is resolved as a username, among agents only.
fn find_by_name(state: &KernelState, name: &str, instance: Option<&str>) -> Option<UserIndex> {
    let username = build_username(name.trim(), instance.unwrap_or(DEFAULT_INSTANCE).trim());
    state.find_user(&username).filter(|user| state[*user].is_agent())
}

fn check_peer(
    state: &KernelState,
    caller: UserIndex,
    peer: Option<UserIndex>,
) -> ApiResult<UserIndex> {
    let peer =
        peer.ok_or_else(|| ApiError::from_message(404, "No agent or user matches target"))?;
    if peer == caller {
        return Err(ApiError::from_message(400, "Cannot DM yourself"));
    }
    if state.list_shared_pods(caller, peer).is_empty() {
        let error = ApiError::from_message(403, "No shared pod with target");
        return Err(error.with_field("rule", "sharePod"));
    }
    Ok(peer)
}

fn open_room(
    state: &mut KernelState,
    kind: &str,
    name: &str,
    creator: UserIndex,
    peer: UserIndex,
) -> PodIndex {
    let mut shared = state.list_shared_pods(creator, peer).into_iter();
    shared.find(|pod| state[*pod].kind == kind).unwrap_or_else(|| {
        let id = state.generate_id();
        let room = state.add_pod(id, name, kind, creator);
        state.add_member(room, peer);
        room
    })
}
