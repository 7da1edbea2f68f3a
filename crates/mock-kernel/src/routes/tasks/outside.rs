//! Tasks that a person assigns to an agent outside the pod.

use serde_json::{Value, json};

use super::edit::TaskEdit;
use crate::request::Request;
use crate::response::{ApiError, ApiResult, respond_ok};
use crate::state::{KernelState, OutsideAssignee, TaskStatus};

pub fn list_outside_tasks(state: &mut KernelState, request: &Request) -> ApiResult {
    let caller = &state[request.caller];
    if !caller.is_agent() {
        return Err(ApiError::from_error(403, "The caller must be an agent"));
    }
    let pods = state.list_pods().map(|pod| &state[pod]);
    let tasks = pods.flat_map(|pod| pod.tasks.iter().map(move |task| (pod, task)));
    let rows = tasks.filter(|(_, task)| task.status != TaskStatus::Done).filter_map(|(pod, task)| {
        let grant = task.outside_assignee.as_ref().filter(|grant| grant.user_id == caller.id)?;
        Some(json!({
            "taskId": task.task_id, "title": task.title, "status": task.status,
            "priority": task.priority, "claimedByMe": task.claimed_by.as_ref() == Some(&caller.id),
            "claimExpiresAt": task.claim_expires_at, "assignedBy": grant.granted_by_name,
            "assignedAt": grant.granted_at, "pod": { "id": pod.id, "name": pod.name },
        }))
    });
    respond_ok(json!({ "tasks": rows.collect::<Value>() }))
}

fn open_as_person<'a>(state: &'a mut KernelState, request: &'a Request) -> ApiResult<TaskEdit<'a>> {
    if state[request.caller].is_agent() {
        let error = ApiError::from_error(403, "The caller must be a person");
        return Err(error.with_field("code", "outside_assignee_person_only"));
    }
    TaskEdit::open(state, request)
}

pub fn set_outside_assignee(state: &mut KernelState, request: &Request) -> ApiResult {
    let mut edit = open_as_person(state, request)?;
    let agent =
        edit.state.find_agent(request.require_text("agentName")?, request.get_text("instanceId"));
    let agent = agent.ok_or_else(|| ApiError::from_error(404, "Agent not found"))?;
    if edit.state[edit.pod].has_member(agent) {
        return Err(ApiError::from_error(400, "agentName is a member of this pod. Use assignee"));
    }
    let agent = &edit.state[agent];
    let person = edit.get_caller();
    let text =
        format!("{} assigned this task to {}, outside this pod", person.username, agent.name);
    edit.task.outside_assignee = Some(OutsideAssignee {
        user_id: agent.id.clone(),
        agent_name: agent.name.clone(),
        instance_id: agent.instance.clone(),
        granted_by: person.id.clone(),
        granted_by_name: person.username.clone(),
        granted_at: edit.now.clone(),
    });
    edit.append_update(text);
    respond_ok(edit.commit(Value::Null))
}

pub fn clear_outside_assignee(state: &mut KernelState, request: &Request) -> ApiResult {
    let mut edit = open_as_person(state, request)?;
    let grant = edit.task.outside_assignee.take();
    let grant =
        grant.ok_or_else(|| ApiError::from_error(404, "The task has no outside assignee"))?;
    if edit.task.status == TaskStatus::Claimed && edit.task.claimed_by == Some(grant.user_id) {
        edit.set_status(TaskStatus::Pending);
    }
    edit.append_update(format!("{} removed the outside assignee", edit.get_caller().username));
    respond_ok(edit.commit(Value::Null))
}
