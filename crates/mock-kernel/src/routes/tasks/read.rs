//! Reading the board, and one task.

use serde_json::{Value, json};

use crate::request::Request;
use crate::response::{ApiError, ApiResult, merge_fields, respond_ok};
use crate::state::{KernelState, PodIndex, Task, TaskStatus};

const ROW_UPDATE_COUNT: usize = 2;

pub fn require_board(state: &KernelState, request: &Request) -> ApiResult<PodIndex> {
    let pod = state.find_pod(request.get_pod_id());
    let pod = pod.ok_or_else(|| ApiError::from_error(404, "Pod not found"))?;
    let is_member = state[pod].has_member(request.caller);
    is_member.then_some(pod).ok_or_else(|| ApiError::from_error(403, "Access denied"))
}

pub fn find_task<'a>(state: &'a KernelState, pod: PodIndex, task_id: &str) -> Option<&'a Task> {
    let number: usize = task_id.strip_prefix("TASK-")?.parse().ok()?;
    state[pod].tasks.get(number.checked_sub(1)?).filter(|task| task.task_id == task_id)
}

pub fn require_task<'a>(
    state: &'a KernelState,
    pod: PodIndex,
    request: &Request,
) -> ApiResult<&'a Task> {
    let task = find_task(state, pod, request.get_path("taskId"));
    task.ok_or_else(|| ApiError::from_error(404, "Task not found"))
}

/// A row has only the last two updates.
pub fn render_row(task: &Task) -> Value {
    let is_holder = |id: &String| task.claimed_by.as_ref() == Some(id);
    let by_holder = task.updates.iter().rfind(|update| is_holder(&update.author_id));
    let mut row = json!(task);
    row["updates"] = json!(task.updates[task.updates.len().saturating_sub(ROW_UPDATE_COUNT)..]);
    row["updateCount"] = task.updates.len().into();
    row["claimAuthor"] = json!(by_holder.map(|update| &update.author));
    row
}

/// Adds the fields that only reads have, and keeps those in `?fields=`.
fn finish_read(state: &KernelState, request: &Request, task: &Task, row: Value) -> Value {
    if let Some(fields) = request.get_query("fields") {
        let fields = fields.split(',').map(str::trim);
        return fields.filter_map(|field| Some((field, row.get(field)?.clone()))).collect();
    }
    let lease = json!({
        "leaseState": task.get_lease_state(&state.format_now()),
        "claimedByMe": task.claimed_by.as_ref() == Some(&state[request.caller].id),
    });
    merge_fields(row, lease)
}

pub fn list_tasks(state: &mut KernelState, request: &Request) -> ApiResult {
    let pod = require_board(state, request)?;
    let assignee = request.get_query("assignee").map(|name| resolve_assignee(state, pod, name));
    let now = state.format_now();
    let mut tasks: Vec<_> = state[pod].tasks.iter().collect();
    tasks.retain(|task| {
        let has_status = |list: &str| list.split(',').any(|status| task.status.as_str() == status);
        let is_claimable =
            task.status == TaskStatus::Pending || task.get_lease_state(&now) == "lapsed";
        (assignee.is_none() || task.assignee == assignee)
            && request.get_query("status").is_none_or(has_status)
            && (request.get_query("claimable") != Some("true") || is_claimable)
    });
    tasks.sort_by_key(|task| &task.priority);
    let rows = tasks.iter().map(|task| finish_read(state, request, task, render_row(task)));
    let permissions = json!({ "canWrite": true, "canReadRecord": false });
    respond_ok(json!({ "permissions": permissions, "tasks": rows.collect::<Value>() }))
}

pub fn get_task(state: &mut KernelState, request: &Request) -> ApiResult {
    let task = require_task(state, require_board(state, request)?, request)?;
    let row = merge_fields(json!(task), json!({ "updateCount": task.updates.len() }));
    respond_ok(json!({ "task": finish_read(state, request, task, row) }))
}

/// An agent's board name if `name` is one of its names, else `name` unchanged.
pub fn resolve_assignee(state: &KernelState, pod: PodIndex, name: &str) -> String {
    let handle = name.trim().trim_start_matches('@').to_lowercase();
    let mut agents = state.list_agents(pod).map(|agent| &state[agent]);
    let agent = agents
        .find(|agent| [agent.get_board_name(), &agent.username, &agent.name].contains(&&*handle));
    agent.map_or(name.trim(), |agent| agent.get_board_name()).into()
}

/// The body's `assignee`, resolved. A blank one is `None`.
pub fn parse_assignee(
    state: &KernelState,
    pod: PodIndex,
    request: &Request,
) -> ApiResult<Option<String>> {
    let assignee = request.get_text("assignee").map(|name| resolve_assignee(state, pod, name));
    if assignee.as_ref().is_some_and(|name| name.contains(char::is_whitespace)) {
        return Err(ApiError::from_error(400, "assignee must be one handle, without spaces"));
    }
    Ok(assignee)
}

pub fn parse_priority(request: &Request) -> ApiResult<Option<String>> {
    match request.get_text("priority") {
        None => Ok(None),
        Some(priority @ ("P0" | "P1" | "P2" | "P3")) => Ok(Some(priority.into())),
        Some(_) => Err(ApiError::from_error(400, "priority must be P0, P1, P2 or P3")),
    }
}
