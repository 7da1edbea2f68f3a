//! Claim numbers, with which the kernel rejects the writes of an agent's copy that lost a task.
//!
//! The model never handles a number. A copy keeps sending its number after a rejection, because a
//! write without one would be accepted as the agent's own.

use super::TaskKey;
use crate::kernel::Code;
use crate::kernel::wire::tasks::{
    Claim, ClaimEnd, ClaimNumber, ClaimTask, CopyId, FromCopy, Patch, Status as TaskStatus, Task,
};
use crate::workspace::prelude::*;
use crate::workspace::recent::Recent;

/// Which running copy of the agent makes a call, and so where its claim numbers are stored.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum RunningCopy {
    /// The kernel stores the numbers under this id, so they outlive a process.
    Named(CopyId),
    /// This process is the copy, and stores the numbers in memory.
    Process,
    /// Any copy may be calling, through any replica. No number is stored or sent.
    Unknown,
}

/// The claims of a [`RunningCopy::Process`].
#[derive(Default)]
pub struct ClaimCache(Recent<TaskKey, Claim, 256>);

/// In which capacity the agent completes or edits a task.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Holder,
    /// The write is sent without a claim number.
    Creator,
}

impl Role {
    pub fn from_as_creator(as_creator: Option<bool>) -> Self {
        if as_creator == Some(true) { Self::Creator } else { Self::Holder }
    }
}

/// When a write carries the number of this copy's claim on the task.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum NumberPolicy {
    Never,
    /// Until nobody holds a claim on the task.
    UntilEnded,
    /// Unless the claim has ended and this copy was the last holder.
    UnlessLastHolder,
    Always,
}

impl NumberPolicy {
    pub(super) fn for_patch(patch: &Patch, role: Role) -> Self {
        let has_holder_field =
            patch.assignee.is_some() || patch.notes.is_some() || patch.pr_url.is_some();
        match &patch.status {
            _ if role == Role::Creator => Self::Never,
            Some(TaskStatus::Pending | TaskStatus::Blocked) if patch.reopen_reason.is_some() => {
                Self::UntilEnded
            }
            Some(_) => Self::Always,
            None if has_holder_field => Self::UnlessLastHolder,
            None => Self::Never,
        }
    }

    fn requires_number(self, claim: &Claim) -> bool {
        match self {
            Self::Never => false,
            Self::UntilEnded => claim.over.is_none(),
            Self::UnlessLastHolder => claim.over != Some(ClaimEnd::Own),
            Self::Always => true,
        }
    }
}

/// The number for a write on `key`. Fails if the kernel cannot say which one this copy has.
pub(super) async fn find_number(
    cx: &Context,
    key: &TaskKey,
    policy: NumberPolicy,
) -> Result<Option<ClaimNumber>> {
    let claim = match &cx.options.running_copy {
        _ if policy == NumberPolicy::Never => None,
        RunningCopy::Named(copy) => fetch_claim(cx, copy, key).await?,
        RunningCopy::Process => cx.identity()?.claims.0.get(key),
        RunningCopy::Unknown => None,
    };
    Ok(claim.filter(|claim| policy.requires_number(claim)).map(|claim| claim.claim_number))
}

/// Not cached: another process of the same copy may have claimed the task since.
async fn fetch_claim(cx: &Context, copy: &CopyId, (pod, id): &TaskKey) -> Result<Option<Claim>> {
    let request = FromCopy { copy: Some(copy.clone()), request: () };
    match cx.send(&routes::CLAIM_NUMBERS, (), &request).await {
        Ok(response) => {
            let mut claims = response.known.claims.into_iter();
            Ok(claims.find(|claim| claim.pod_id == *pod && claim.task_id == **id))
        }
        Err(error) if is_unsupported(&error) => Ok(None),
        Err(error) => Err(error.after("Nothing was changed: the claim number could not be read.")),
    }
}

/// Kernel 3.1.0 has no claim numbers, and parses `claim-numbers` as the id of a pod to list.
fn is_unsupported(error: &ToolError) -> bool {
    let said = error.refusal().and_then(|refusal| refusal.said.as_deref());
    matches!(error.status, Status::Invalid | Status::NotFound)
        || said == Some("Failed to list tasks")
}

/// Adds to `request` what identifies this copy to the kernel.
pub(super) fn build_claim(
    cx: &Context,
    key: &TaskKey,
    mut request: ClaimTask,
) -> Result<FromCopy<ClaimTask>> {
    let mut copy = None;
    match &cx.options.running_copy {
        RunningCopy::Named(id) => {
            copy = Some(id.clone());
            request.claim_numbers = Some(true);
        }
        // No `claim_numbers`: the next process could not find the number that it would then need.
        RunningCopy::Process => {
            request.claim_number = cx.identity()?.claims.0.get(key).map(|it| it.claim_number);
        }
        RunningCopy::Unknown => {}
    }
    Ok(FromCopy { copy, request })
}

/// Whether `error` rejected a claim only for lacking `claim_numbers`, which this copy can honour.
pub(super) fn can_take_over(cx: &Context, error: &ToolError) -> bool {
    error.code() == Some(Code::ClaimNumberNeeded) && cx.options.running_copy == RunningCopy::Process
}

/// The usual advice for `claim_number_needed` is to claim again, which needs a known copy.
pub(super) fn advise_unknown_copy(cx: &Context, error: ToolError) -> ToolError {
    if error.code() != Some(Code::ClaimNumberNeeded)
        || cx.options.running_copy != RunningCopy::Unknown
    {
        return error;
    }
    let next = "Claim it once its lease has expired. To take it over sooner, your client must send \
                the X-Commonly-Copy header; tell your operator.";
    ToolError { next: next.into(), ..error }
}

impl ClaimCache {
    /// Stores the number of the claim that `task` shows, unless a later one is stored.
    pub(super) fn record_claim(&self, key: &TaskKey, task: &Task) {
        let stored = self.0.get(key).map(|claim| claim.claim_number);
        if let Some(claim_number) = task.claim_number.filter(|number| Some(*number) >= stored) {
            let (pod_id, task_id) = (key.0, key.1.to_string());
            self.0.put(key.clone(), Claim { pod_id, task_id, claim_number, over: None });
        }
    }

    /// Marks the stored claim as ended, if `task` shows that this process's write ended it.
    pub(super) fn record_end(&self, key: &TaskKey, task: &Task) {
        let has_ended = matches!(task.status, Some(TaskStatus::Pending | TaskStatus::Done));
        let is_ended_claim = |claim: &Claim| task.claim_number == Some(claim.claim_number);
        if let Some(claim) = self.0.get(key).filter(|claim| has_ended && is_ended_claim(claim)) {
            self.0.put(key.clone(), Claim { over: Some(ClaimEnd::Own), ..claim });
        }
    }

    /// For a claim with an unknown outcome, after which the stored number may be outdated.
    pub(super) fn remove_claim(&self, key: &TaskKey) {
        self.0.forget(key);
    }
}
