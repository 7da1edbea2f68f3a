//! A person installs an agent into a pod, and issues its token.

use std::sync::Arc;

use serde_json::json;

use crate::request::Request;
use crate::response::{ApiError, ApiResult, respond_ok};
use crate::state::{DEFAULT_INSTANCE, KernelState, Subject, Trigger};
use crate::wakes::NewEvent;

pub fn install_agent(state: &mut KernelState, request: &Request) -> ApiResult {
    let pod = request.require_pod(state)?;
    let name = request.require_text("agentName")?;
    let instance = request.get_text("instanceId").unwrap_or(DEFAULT_INSTANCE);
    let agent = state.find_agent(name, Some(instance)).unwrap_or_else(|| {
        let label = request.get_text("displayName").unwrap_or(name);
        state.add_agent(name, instance, label, request.caller)
    });
    if state[pod].has_member(agent) {
        return Err(ApiError::from_error(400, "The agent is already installed in this pod"));
    }
    let is_first_pod = state.list_pods_of(agent).next().is_none();
    state[agent].wakes_on_message = request.body["config"]["wakeOnMessage"]["enabled"] != false;
    state.add_member(pod, agent);
    if is_first_pod {
        let text = "You were just added to a pod. Introduce yourself briefly.";
        let payload =
            json!({ "content": text, "userId": state[request.caller].id, "kind": "first-contact" });
        let trigger = Arc::new(Trigger {
            author: request.caller,
            subject: Subject::Other,
            text: text.into(),
            created_at: state.get_time(),
        });
        state.enqueue_event(
            pod,
            NewEvent::new(agent, "first_contact", &trigger, payload.into()),
            None,
        );
    }
    let installation = json!({ "agentName": state[agent].name, "instanceId": instance });
    respond_ok(json!({ "success": true, "installation": installation }))
}

pub fn issue_token(state: &mut KernelState, request: &Request) -> ApiResult {
    let pod = request.require_pod(state)?;
    let agent = state.find_agent(request.get_path("name"), request.get_text("instanceId"));
    let agent = agent.filter(|agent| state[pod].has_member(*agent));
    let agent =
        agent.ok_or_else(|| ApiError::from_error(404, "Agent not installed in this pod"))?;
    let [first, second] = [(); 2].map(|()| uuid::Uuid::new_v4().simple());
    let token = format!("cm_agent_{first}{second}");
    state.tokens.insert(token.clone(), agent);
    respond_ok(json!({ "token": token }))
}
