//! Changing a task's fields.

use serde_json::{Value, json};

use super::edit::TaskEdit;
use super::read::{parse_assignee, parse_priority, render_row};
use crate::request::Request;
use crate::response::{ApiError, ApiResult, respond_ok};
use crate::state::{KernelState, TaskStatus};
use crate::text::collapse_whitespace;

/// The fields that only its finisher can change on a task that is done.
const DEFINITION_FIELDS: [&str; 6] =
    ["title", "assignee", "priority", "dep", "depMockOk", "parentTask"];
/// The fields that are written as the task's holder, which may need a claim number.
const HOLDER_FIELDS: [&str; 4] = ["status", "notes", "prUrl", "assignee"];
const MAX_REASON_LENGTH: usize = 300;

struct Patch {
    status: Option<TaskStatus>,
    assignee: Option<String>,
    priority: Option<String>,
    reopen_reason: Option<String>,
}

pub fn patch_task(state: &mut KernelState, request: &Request) -> ApiResult {
    let mut edit = TaskEdit::open(state, request)?;
    edit.check_outside_fields(&["status", "reopenReason", "claimNumber"])?;
    let mut patch = edit.parse_patch()?;
    let overridden = edit.check_lease(true)?;
    if patch.status == Some(TaskStatus::Done) && edit.task.status == TaskStatus::Done {
        patch.status = None;
        if !edit.has_any(&DEFINITION_FIELDS) && !edit.has_any(&["notes", "prUrl"]) {
            edit.check_claim_number(false, true)?;
            return respond_ok(json!({ "task": render_row(&edit.task) }));
        }
    }
    edit.check_patch(&patch)?;
    edit.apply_patch(patch, overridden);
    respond_ok(edit.commit(Value::Null))
}

impl TaskEdit<'_> {
    fn has_any(&self, fields: &[&str]) -> bool {
        fields.iter().any(|field| self.request.body.get(field).is_some())
    }

    fn parse_patch(&self) -> ApiResult<Patch> {
        let request = self.request;
        let reject = |error| Err(ApiError::from_error(400, error));
        let reopen_reason = request.body["reopenReason"].as_str().map(collapse_whitespace);
        if reopen_reason
            .as_ref()
            .is_some_and(|reason| !(1..=MAX_REASON_LENGTH).contains(&reason.chars().count()))
        {
            return reject("reopenReason must have 1 to 300 characters");
        }
        if self.has_any(&["title"]) && request.get_text("title").is_none() {
            return reject("title is required");
        }
        if !self.has_any(&DEFINITION_FIELDS) && !self.has_any(&HOLDER_FIELDS) {
            return reject("No updatable fields provided");
        }
        let status = match request.get_text("status") {
            None => None,
            Some("pending" | "todo" | "open") => Some(TaskStatus::Pending),
            Some("done" | "completed" | "complete" | "finished") => Some(TaskStatus::Done),
            Some("blocked") => Some(TaskStatus::Blocked),
            Some("claimed" | "in_progress") if !self.get_caller().is_agent() => {
                Some(TaskStatus::Claimed)
            }
            Some(_) => {
                return reject(
                    "status must be pending, done or blocked. An agent claims with commonly_claim_task",
                );
            }
        };
        let assignee = parse_assignee(self.state, self.pod, request)?;
        Ok(Patch { status, assignee, priority: parse_priority(request)?, reopen_reason })
    }

    fn check_patch(&self, patch: &Patch) -> ApiResult<()> {
        if !self.get_caller().is_agent() {
            return Ok(());
        }
        let moves_back = matches!(patch.status, Some(TaskStatus::Pending | TaskStatus::Blocked));
        if !self.may_change_settled(patch, moves_back) {
            return Err(self.build_settled_conflict());
        }
        self.check_claim_number(
            self.has_any(&HOLDER_FIELDS),
            !moves_back || patch.reopen_reason.is_some(),
        )?;
        if patch.status == Some(TaskStatus::Done) {
            return self.check_may_finish();
        }
        let takes_over =
            moves_back || patch.assignee.as_deref() == Some(self.get_caller().get_board_name());
        if takes_over && self.task.is_started_by_person() && !self.is_assignee() {
            return Err(self.build_started_conflict());
        }
        Ok(())
    }

    /// With a reason, a task that another user settled can be reopened by its creator, and by an
    /// agent with the same owner as its finisher.
    fn may_change_settled(&self, patch: &Patch, moves_back: bool) -> bool {
        let task = &self.task;
        if !task.status.is_settled() || self.is_settled_by_caller() {
            return true;
        }
        let is_done = task.status == TaskStatus::Done;
        if moves_back && patch.reopen_reason.is_some() {
            let finisher =
                task.settled_by_user_id.as_ref().and_then(|id| self.state.find_user_by_id(id));
            let has_same_owner =
                finisher.is_some_and(|user| self.state[user].owner == self.get_caller().owner);
            return if is_done {
                self.is_creator() || has_same_owner
            } else {
                patch.status == Some(TaskStatus::Pending)
            };
        }
        let replaces_url = self.has_any(&["prUrl"])
            && task.pr_url.as_deref().is_some_and(|url| self.request.body["prUrl"] != url);
        !(patch.status.is_some()
            || self.has_any(&["notes"])
            || replaces_url
            || (is_done && self.has_any(&DEFINITION_FIELDS)))
    }

    pub fn set_status(&mut self, status: TaskStatus) {
        let caller_id = Some(self.get_caller().id.clone());
        let task = &mut self.task;
        match status {
            TaskStatus::Pending => task.clear_holder(),
            TaskStatus::Claimed if task.status == status => {}
            TaskStatus::Claimed => {
                task.clear_holder();
                task.last_holder_user_id = caller_id;
            }
            TaskStatus::Done | TaskStatus::Blocked => {
                task.claimed_by_user_id = None;
                task.settled_by_user_id = caller_id;
            }
        }
        if status == TaskStatus::Done {
            task.has_claim_ended = true;
            task.grant_epoch += 1;
            task.completed_at = Some(self.now.clone());
        }
        task.status = status;
    }

    /// Ends the claim of a holder other than `assignee`. Returns their username if it is released.
    fn reassign_task(&mut self, assignee: Option<String>, keeps_status: bool) -> Option<String> {
        let is_new = assignee.is_some() && assignee != self.task.assignee;
        self.task.assignee = assignee;
        let holder =
            &self.state[self.state.find_user_by_id(self.task.last_holder_user_id.as_ref()?)?];
        if !is_new || self.task.assignee.as_deref() == Some(holder.get_board_name()) {
            return None;
        }
        let username = holder.username.clone();
        self.task.has_claim_ended = true;
        let is_released = !keeps_status
            && self.task.status == TaskStatus::Claimed
            && self.task.claimed_by.is_some();
        is_released.then(|| {
            self.set_status(TaskStatus::Pending);
            username
        })
    }

    fn apply_patch(&mut self, patch: Patch, overridden: Option<String>) {
        let request = self.request;
        let get_field = |name| request.get_text(name).map(str::to_owned);
        let mut changes = Vec::new();
        let mut released = None;
        let previous_result = self.task.result.clone();
        if self.has_any(&["assignee"]) {
            changes.push(format!(
                "reassigned to {}",
                patch.assignee.as_deref().unwrap_or("unassigned")
            ));
            released = self.reassign_task(patch.assignee, patch.status.is_some());
        }
        if let Some(status) = patch.status {
            let reason = patch.reopen_reason.map(|reason| format!(" (reason: {reason})"));
            changes.push(format!("status → {}{}", status.as_str(), reason.unwrap_or_default()));
            if self.task.status == TaskStatus::Done {
                self.task.result = None;
            }
            self.set_status(status);
        }
        let task = &mut self.task;
        for (name, label, field) in [
            ("dep", "dep →", &mut task.dep),
            ("parentTask", "parent →", &mut task.parent_task),
            ("prUrl", "PR:", &mut task.pr_url),
        ] {
            if request.body.get(name).is_some() {
                *field = get_field(name);
                changes.push(format!("{label} {}", field.as_deref().unwrap_or("none")));
            }
        }
        if let Some(notes) = request.body["notes"].as_str() {
            let (name, field) = match task.status {
                TaskStatus::Done => ("result", &mut task.result),
                _ => ("notes", &mut task.notes),
            };
            if field.replace(notes.into()).unwrap_or_default() != notes {
                changes.push(format!("{name} updated"));
            }
        }
        if let Some(priority) = patch.priority {
            changes.push(format!("priority → {priority}"));
            task.priority = priority;
        }
        if let Some(title) =
            request.get_text("title").map(collapse_whitespace).filter(|title| *title != task.title)
        {
            changes.push("title updated".into());
            task.title = title;
        }
        task.dep_mock_ok = request.body["depMockOk"].as_bool().unwrap_or(task.dep_mock_ok);
        changes.extend(overridden.map(|holder| format!("overrode {holder}'s live claim")));
        changes.extend(released.map(|holder| format!("released {holder}'s claim")));
        if let Some(result) = previous_result.filter(|result| Some(result) != task.result.as_ref())
        {
            self.append_update(format!("Previous result:\n{result}"));
        }
        if !changes.is_empty() {
            self.append_update(format!(
                "{} updated: {}",
                self.get_caller().username,
                changes.join(", ")
            ));
        }
    }
}
