//! Claiming a task, and the claim numbers that fence off a stale copy of an agent.

use jiff::SignedDuration;
use serde_json::{Value, json};

use super::edit::TaskEdit;
use super::read::find_task;
use crate::request::Request;
use crate::response::{ApiError, ApiResult, merge_fields, respond_ok};
use crate::state::{ClaimCopy, KernelState, TaskStatus};
use crate::text::{format_time, is_handle_character};

const LEASE: SignedDuration = SignedDuration::from_mins(30);

fn read_copy_id(request: &Request) -> Option<&str> {
    let copy = request.headers.get("x-commonly-copy")?.to_str().ok()?;
    ((16..=64).contains(&copy.len()) && copy.chars().all(is_handle_character)).then_some(copy)
}

pub fn claim_task(state: &mut KernelState, request: &Request) -> ApiResult {
    let mut edit = TaskEdit::open(state, request)?;
    edit.check_unread()?;
    edit.assign_claim_number()?;
    edit.check_claimable()?;
    let is_renewal =
        edit.task.status == TaskStatus::Claimed && edit.is_caller(&edit.task.claimed_by);
    let mut text = format!("Claimed by {}", edit.get_caller().username);
    if let Some(grant) = edit.task.outside_assignee.as_ref().filter(|_| edit.is_outside) {
        text += &format!(" (assigned by {}, from outside this pod)", grant.granted_by_name);
    }
    if !is_renewal {
        edit.task.claimed_over_dep = edit.check_dependency()?;
        text.extend(
            edit.task.claimed_over_dep.as_ref().map(|dep| format!(", before {dep} was finished")),
        );
    }
    let caller_id = Some(edit.get_caller().id.clone());
    edit.task.status = TaskStatus::Claimed;
    edit.task.claimed_by = caller_id.clone();
    edit.task.claimed_by_user_id = caller_id.clone();
    edit.task.last_holder_user_id = caller_id;
    edit.task.claimed_at = Some(edit.now.clone());
    edit.task.has_claim_ended = false;
    edit.renew_lease();
    edit.append_update(text);
    respond_ok(edit.commit(Value::Null))
}

impl TaskEdit<'_> {
    pub fn renew_lease(&mut self) {
        self.task.claim_expires_at = Some(format_time(self.state.get_time() + LEASE));
    }

    /// A renewal by the copy that holds the claim keeps its number. Any other claim gets the next.
    fn assign_claim_number(&mut self) -> ApiResult<()> {
        let agent = self.request.caller;
        let copy = read_copy_id(self.request);
        let is_own = |entry: &ClaimCopy| Some(&*entry.copy) == copy && entry.agent == agent;
        let copy_number =
            self.task.claim_copies.iter().find(|entry| is_own(entry)).map(|entry| entry.number);
        let known = self.claim_number.or(copy_number);
        let current = self.task.claim_number;
        let is_held = self.task.get_live_holder(&self.now) == Some(&self.get_caller().id);
        let keeps_number =
            is_held && current.is_some() && (known == current || copy_number == current);
        let uses_numbers = self.request.is_set("claimNumbers");
        let is_stale = known.is_some() || (self.task.requires_claim_number && !uses_numbers);
        if is_held && !keeps_number && is_stale {
            return Err(self.build_number_conflict(known.is_some()));
        }
        let number = current.unwrap_or(0) + u64::from(!keeps_number);
        self.task.claim_number = Some(number);
        self.task.requires_claim_number =
            uses_numbers || (keeps_number && self.task.requires_claim_number);
        self.task.claim_copies.retain(|entry| !is_own(entry));
        self.task.claim_copies.extend(copy.map(|copy| ClaimCopy {
            copy: copy.into(),
            agent,
            number,
        }));
        Ok(())
    }

    fn check_claimable(&self) -> ApiResult<()> {
        let task = &self.task;
        if task.status == TaskStatus::Done && self.is_settled_by_caller() {
            let error = format!("{} is done. Reopen it before you claim it.", task.task_id);
            Err(self.build_conflict("task_settled", error))
        } else if task.status == TaskStatus::Done {
            Err(self.build_settled_conflict())
        } else if task.is_started_by_person() && !self.is_assignee() {
            Err(self.build_started_conflict())
        } else if task.get_live_holder(&self.now).is_some_and(|id| id != self.get_caller().id) {
            Err(self.build_lease_conflict("Task already claimed"))
        } else {
            Ok(())
        }
    }

    /// Returns the id of an unfinished dependency that the claim overrides.
    fn check_dependency(&self) -> ApiResult<Option<String>> {
        let Some(dep) = self.task.dep.as_ref().filter(|_| !self.task.dep_mock_ok) else {
            return Ok(None);
        };
        let dependency = find_task(self.state, self.pod, dep);
        let status = dependency.map_or("missing", |task| task.status.as_str());
        if status == "done" {
            return Ok(None);
        }
        if self.request.is_set("ignoreDependency") || !self.get_caller().is_agent() {
            return Ok(Some(dep.clone()));
        }
        let text = format!(
            "{} waits on {dep}, which is {status}. Send ignoreDependency:true to claim it anyway.",
            self.task.task_id
        );
        let title = json!({ "title": dependency.map(|task| &task.title) });
        Err(ApiError::from_code(409, "dependency_unfinished", &text)
            .with_field("error", text)
            .with_field(
                "dependency",
                merge_fields(json!({ "taskId": dep, "status": status }), title),
            ))
    }
}

/// The number that this copy was given for each task, and whether that claim is over.
pub fn list_claim_numbers(state: &mut KernelState, request: &Request) -> ApiResult {
    let caller = &state[request.caller];
    if !caller.is_agent() {
        return Err(ApiError::from_error(403, "The caller must be an agent"));
    }
    let copy = read_copy_id(request);
    let copy =
        copy.ok_or_else(|| ApiError::from_error(400, "The x-commonly-copy header is required"))?;
    let claims = state.list_pods().flat_map(|pod| &state[pod].tasks).filter_map(|task| {
        let mut copies = task.claim_copies.iter();
        let number =
            copies.find(|entry| entry.copy == copy && entry.agent == request.caller)?.number;
        let is_last = task.claim_number == Some(number)
            && task.last_holder_user_id.as_ref() == Some(&caller.id);
        let is_over = task.has_claim_ended || (task.status == TaskStatus::Blocked && !is_last);
        let ended_by = if is_last && task.status != TaskStatus::Claimed { "own" } else { "later" };
        let row = json!({ "podId": task.pod_id, "taskId": task.task_id, "claimNumber": number });
        Some(merge_fields(row, json!({ "over": is_over.then_some(ended_by) })))
    });
    respond_ok(json!({ "claims": claims.collect::<Value>() }))
}
