//! Creating a task.

use serde_json::{Value, json};

use super::edit::TaskEdit;
use super::read::{parse_assignee, parse_priority, render_row, require_board};
use crate::request::Request;
use crate::response::{ApiError, ApiResult, respond_created, respond_ok};
use crate::state::{KernelState, Task, TaskStatus};
use crate::text::collapse_whitespace;

/// The same `sourceRef` and title return the existing task. Only a person's request reopens it.
pub fn create_task(state: &mut KernelState, request: &Request) -> ApiResult {
    let pod = require_board(state, request)?;
    let priority = parse_priority(request)?;
    let assignee = parse_assignee(state, pod, request)?;
    let title = request.get_text("title").map(collapse_whitespace);
    let title = title.ok_or_else(|| ApiError::from_error(400, "title is required"))?;
    let get_field = |name| request.get_text(name).map(str::to_owned);
    let source_ref = get_field("sourceRef");
    let is_agent = state[request.caller].is_agent();
    let author = state[request.caller].username.clone();

    let is_same =
        |task: &&Task| source_ref.is_some() && task.source_ref == source_ref && task.title == title;
    if let Some(existing) = state[pod].tasks.iter().find(is_same).cloned() {
        let mut body = json!({ "task": render_row(&existing), "alreadyExists": true });
        if existing.status == TaskStatus::Done && is_agent {
            body["message"] = format!("{} is done, and was not reopened.", existing.task_id).into();
        } else if existing.status == TaskStatus::Done {
            let task = Task { status: TaskStatus::Pending, assignee, result: None, ..existing };
            let mut edit = TaskEdit::new(state, request, pod, task);
            edit.task.clear_holder();
            edit.append_update(format!("Reopened by {author}: its sourceRef was sent again."));
            body = edit.commit(json!({ "alreadyExists": true, "reopened": true }));
        }
        return respond_ok(body);
    }

    let mut text = format!("Created by {author}");
    text.extend(source_ref.as_ref().map(|source| format!(" from {source}")));
    text.extend(assignee.as_ref().map(|assignee| format!(" · assigned to {assignee}")));
    text.extend(get_field("parentTask").map(|parent| format!(" · sub-task of {parent}")));
    let task_num = state[pod].tasks.len() + 1;
    let task = Task {
        id: state.generate_id(),
        pod_id: state[pod].id.clone(),
        task_num,
        task_id: format!("TASK-{task_num:03}"),
        title,
        priority: priority.unwrap_or("P2".into()),
        offered_at: assignee.is_some().then(|| state.format_now()),
        assignee,
        dep: get_field("dep"),
        dep_mock_ok: request.is_set("depMockOk"),
        parent_task: get_field("parentTask"),
        created_by_user_id: state[request.caller].id.clone(),
        source: if is_agent { "agent" } else { "human" }.into(),
        source_ref,
        created_at: state.format_now(),
        ..Task::default()
    };
    let mut edit = TaskEdit::new(state, request, pod, task);
    edit.append_update(text);
    respond_created(edit.commit(Value::Null))
}
