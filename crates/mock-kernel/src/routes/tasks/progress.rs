//! Progress notes, completion and watching.

use serde_json::{Value, json};

use super::edit::TaskEdit;
use super::read::{parse_priority, render_row, require_board, require_task};
use crate::request::Request;
use crate::response::{ApiError, ApiResult, respond_ok};
use crate::state::{KernelState, TaskStatus};

/// The note is saved even from a stale copy, but only the holder's renews the lease.
pub fn add_update(state: &mut KernelState, request: &Request) -> ApiResult {
    let priority = parse_priority(request)?;
    let text =
        request.get_text("text").ok_or_else(|| ApiError::from_error(400, "text is required"))?;
    let mut edit = TaskEdit::open(state, request)?;
    edit.check_outside_fields(&["text", "claimNumber", "continueAnyway"])?;
    edit.check_unread()?;
    let number_error = edit.check_claim_number(true, true).err();
    if let Some(priority) = priority {
        edit.check_lease(false)?;
        if edit.get_caller().is_agent()
            && edit.task.status == TaskStatus::Done
            && !edit.is_settled_by_caller()
        {
            return Err(edit.build_settled_conflict());
        }
        if number_error.is_none() || edit.claim_number.is_none() {
            edit.task.priority = priority;
        }
    }
    let is_renewed = number_error.is_none()
        && edit.task.status == TaskStatus::Claimed
        && edit.is_caller(&edit.task.claimed_by);
    if is_renewed {
        edit.renew_lease();
    }
    edit.append_update(text.trim().into());
    let message = number_error.map(|error| {
        format!("Your note was saved. {}", error.get_field("error").as_str().unwrap_or_default())
    });
    respond_ok(edit.commit(json!({ "leaseRenewed": is_renewed, "message": message })))
}

pub fn complete_task(state: &mut KernelState, request: &Request) -> ApiResult {
    let mut edit = TaskEdit::open(state, request)?;
    edit.check_outside_fields(&["prUrl", "claimNumber"])?;
    let overridden = edit.check_lease(true)?;
    edit.check_claim_number(true, true)?;
    edit.check_may_finish()?;
    let status = edit.task.status;
    if status.is_settled() && edit.get_caller().is_agent() && !edit.is_settled_by_caller() {
        return Err(edit.build_settled_conflict());
    }
    if status.is_settled() {
        let error = format!("Task is already {}", status.as_str());
        return Err(ApiError::from_error(409, error).with_field("status", status));
    }
    let mut text = format!("Completed by {}", edit.get_caller().username);
    if let Some(url) = request.get_text("prUrl") {
        text += &format!(" · PR: {url}");
        edit.task.pr_url = Some(url.into());
    }
    text.extend(overridden.map(|holder| format!(" (overrode {holder}'s live claim)")));
    if let Some(notes) = request.get_text("notes") {
        edit.task.result = Some(notes.into());
    }
    edit.set_status(TaskStatus::Done);
    edit.append_update(text);
    respond_ok(edit.commit(Value::Null))
}

pub fn watch_task(state: &mut KernelState, request: &Request) -> ApiResult {
    let is_following = request.body["following"].as_bool();
    let is_following =
        is_following.ok_or_else(|| ApiError::from_error(400, "following must be a boolean"))?;
    let pod = require_board(state, request)?;
    let index = require_task(state, pod, request)?.task_num - 1;
    let caller_id = state[request.caller].id.clone();
    let task = &mut state[pod].tasks[index];
    task.watchers.retain(|id| *id != caller_id);
    task.watchers.extend(is_following.then_some(caller_id));
    respond_ok(json!({ "task": render_row(task) }))
}
