//! The conflicts that reject an agent's write to a task. A person's write passes all of them.

use serde_json::{Value, json};

use super::edit::TaskEdit;
use crate::response::{ApiError, ApiResult, merge_fields};
use crate::state::TaskStatus;

const STOP_WORK: &str = "Stop work on it, and do not retry.";

impl TaskEdit<'_> {
    pub fn build_conflict(&self, code: &str, error: String) -> ApiError {
        ApiError::from_error(409, error)
            .with_field("code", code)
            .with_field("status", self.task.status)
    }

    pub fn render_holder(&self, user_id: &str) -> Option<Value> {
        let user = &self.state[self.state.find_user_by_id(user_id)?];
        let holder = json!({ "username": user.username, "displayName": user.get_label(), "isAgent": user.is_agent() });
        let owner = user.owner.map(|owner| &self.state[owner].username);
        Some(merge_fields(holder, json!({ "ownerUsername": owner })))
    }

    /// This conflict has no code.
    pub fn build_lease_conflict(&self, error: &str) -> ApiError {
        ApiError::from_error(409, error)
            .with_field("status", self.task.status)
            .with_field("claimedBy", &self.task.claimed_by)
            .with_field("claimExpiresAt", &self.task.claim_expires_at)
            .with_field(
                "holder",
                self.task.claimed_by.as_ref().and_then(|id| self.render_holder(id)),
            )
    }

    pub fn build_started_conflict(&self) -> ApiError {
        let id = self.task.last_holder_user_id.as_deref().unwrap_or_default();
        let error = format!(
            "{} started {}, and it is theirs. {STOP_WORK}",
            self.get_username(id),
            self.task.task_id
        );
        self.build_conflict("started_by_person", error)
            .with_field("startedBy", self.render_holder(id))
    }

    pub fn build_settled_conflict(&self) -> ApiError {
        let id = self.task.settled_by_user_id.as_deref().unwrap_or_default();
        let status = self.task.status.as_str();
        let error = format!(
            "{} marked it {status}, so you do not hold {}. {STOP_WORK}",
            self.get_username(id),
            self.task.task_id
        );
        self.build_conflict("task_settled", error).with_field("settledBy", self.render_holder(id))
    }

    pub fn build_number_conflict(&self, has_number: bool) -> ApiError {
        let task_id = &self.task.task_id;
        if !has_number {
            let error =
                format!("Another copy of you may hold {task_id}. Claim it again to go on here.");
            return self.build_conflict("claim_number_needed", error);
        }
        let current = match self.task.get_live_holder(&self.now) {
            Some(id) if id == self.get_caller().id => {
                format!("a newer copy of you has it. {STOP_WORK}")
            }
            Some(id) => format!("{} has it. {STOP_WORK}", self.get_username(id)),
            None => format!("its status is {}.", self.task.status.as_str()),
        };
        self.build_conflict(
            "claim_superseded",
            format!("Your claim on {task_id} is over: {current}"),
        )
    }

    pub fn is_creator(&self) -> bool {
        self.task.created_by_user_id == self.get_caller().id
    }

    pub fn is_assignee(&self) -> bool {
        self.is_outside || self.task.assignee.as_deref() == Some(self.get_caller().get_board_name())
    }

    pub fn is_settled_by_caller(&self) -> bool {
        self.is_caller(&self.task.settled_by_user_id)
    }

    pub fn check_unread(&self) -> ApiResult<()> {
        if !self.get_caller().is_agent() || self.is_outside || self.request.is_set("continueAnyway")
        {
            return Ok(());
        }
        self.state.check_unread(self.pod, self.request.caller, &[])
    }

    /// Rejects a write under another user's live lease. If `creator_overrides` and the caller is
    /// the creator, returns the username of the holder who is overridden.
    pub fn check_lease(&self, creator_overrides: bool) -> ApiResult<Option<String>> {
        let holder = self.task.get_live_holder(&self.now);
        match holder.filter(|id| self.get_caller().is_agent() && *id != self.get_caller().id) {
            None => Ok(None),
            Some(id) if creator_overrides && self.is_creator() => {
                Ok(Some(self.get_username(id).into()))
            }
            Some(_) => {
                Err(self
                    .build_lease_conflict(&format!("Another seat holds this task. {STOP_WORK}")))
            }
        }
    }

    /// A sent `claimNumber` must be the caller's current one. Without one, a write `as_holder`
    /// is rejected while the caller has a numbered claim.
    pub fn check_claim_number(&self, as_holder: bool, allows_own_done: bool) -> ApiResult<()> {
        let task = &self.task;
        let is_current = !task.has_claim_ended && self.is_caller(&task.last_holder_user_id);
        let is_own_done =
            allows_own_done && task.status == TaskStatus::Done && self.is_settled_by_caller();
        let is_valid = match self.claim_number {
            Some(number) => task.claim_number == Some(number) && (is_current || is_own_done),
            None => !(as_holder && task.requires_claim_number && is_current),
        };
        if is_valid { Ok(()) } else { Err(self.build_number_conflict(self.claim_number.is_some())) }
    }

    /// An agent finishes only a task that it holds, last held, created or was assigned.
    pub fn check_may_finish(&self) -> ApiResult<()> {
        let task = &self.task;
        if !self.get_caller().is_agent()
            || task.status.is_settled()
            || self.is_caller(&task.claimed_by)
            || (task.status == TaskStatus::Pending && self.is_caller(&task.last_holder_user_id))
            || self.is_creator()
            || self.is_assignee()
        {
            Ok(())
        } else if task.is_started_by_person() {
            Err(self.build_started_conflict())
        } else {
            Err(self.build_conflict(
                "claim_first",
                format!("Claim {} before you finish it.", task.task_id),
            ))
        }
    }

    /// An outside assignee may send only `allowed_fields`.
    pub fn check_outside_fields(&self, allowed_fields: &[&str]) -> ApiResult<()> {
        let mut fields = self.request.body.as_object().into_iter().flat_map(|fields| fields.keys());
        if self.is_outside && fields.any(|field| !allowed_fields.contains(&field.as_str())) {
            let error = ApiError::from_error(403, "An outside assignee can change only status");
            return Err(error.with_field("code", "outside_assignee_status_only"));
        }
        Ok(())
    }
}
