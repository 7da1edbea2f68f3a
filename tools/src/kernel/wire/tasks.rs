//! A pod's task board.

use super::prelude::*;
use crate::kernel::route::Encoded;
use crate::kernel::{Failure, Payload, Spec, id};

pub const COPY_HEADER: &str = "X-Commonly-Copy";

id! {
    /// Identifies one running copy of an agent. It is not a secret.
    CopyId(String), "a copy id of 16 to 64 letters, digits, `_` and `-`", |text| {
        let is_id_byte = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
        ((16..=64).contains(&text.len()) && text.bytes().all(is_id_byte)).then(|| text.into())
    }
}

/// A request with [`COPY_HEADER`], if `copy` is set.
pub struct FromCopy<T> {
    pub copy: Option<CopyId>,
    pub request: T,
}

impl<T: Payload> Payload for FromCopy<T> {
    fn encode(&self, route: &Spec) -> Result<Encoded, Failure> {
        let encoded = self.request.encode(route)?;
        Ok(match &self.copy {
            Some(copy) => Encoded::WithHeader(COPY_HEADER, copy.to_string(), encoded.into()),
            None => encoded,
        })
    }
}

/// Increases with each new claim on a task. The kernel rejects a write with an outdated one.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Deserialize, serde::Serialize,
)]
pub struct ClaimNumber(u64);

/// The claims that one copy has won.
#[apply(record)]
pub struct Claims {
    pub claims: Vec<Claim>,
}

#[apply(record)]
pub struct Claim {
    pub pod_id: ObjectId,
    pub task_id: String,
    pub claim_number: ClaimNumber,
    /// Set once nobody holds a claim on the task.
    pub over: Option<ClaimEnd>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ClaimEnd {
    /// This copy was the last holder.
    Own,
    /// Somebody else has had the task since.
    #[serde(other)]
    Later,
}

#[derive(Debug, Clone, PartialEq, Eq, serde::Deserialize, serde::Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    Pending,
    Claimed,
    Done,
    Blocked,
    #[serde(untagged)]
    #[strum(to_string = "{0}")]
    Other(String),
}

#[derive(
    Debug, Clone, Copy, serde::Deserialize, serde::Serialize, schemars::JsonSchema, strum::AsRefStr,
)]
pub enum Priority {
    P0,
    P1,
    P2,
    P3,
}

#[apply(request)]
#[derive(Default)]
pub struct TaskQuery {
    #[serde(serialize_with = "comma_list", skip_serializing_if = "Vec::is_empty")]
    pub status: Vec<Status>,
}

fn comma_list<S: serde::Serializer>(list: &[Status], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&list.iter().map(Status::to_string).collect::<Vec<_>>().join(","))
}

#[apply(record)]
pub struct Board {
    pub tasks: Records<Task>,
}

#[apply(record)]
pub struct TaskResponse {
    pub task: Open<Task>,
}

/// The most rows that `assigned-to-me` returns.
pub const MAX_OUTSIDE_TASKS: usize = 100;

#[apply(record)]
pub struct OutsideTasks {
    pub tasks: Records<Task>,
}

#[apply(record)]
pub struct TaskPod {
    pub id: ObjectId,
    pub name: Option<String>,
}

/// The agent outside the pod to which a person has assigned a task.
#[apply(record)]
pub struct OutsideAssignee {
    pub agent_name: Option<String>,
    pub instance_id: Option<String>,
    pub granted_by_name: Option<String>,
}

#[apply(record)]
pub struct Task {
    pub task_id: String,
    #[serde(default)]
    pub title: String,
    pub status: Option<Status>,
    pub assignee: Option<String>,
    pub priority: Option<String>,
    pub dep: Option<String>,
    pub parent_task: Option<String>,
    pub pr_url: Option<String>,
    pub dep_mock_ok: Option<bool>,
    /// The request.
    pub notes: Option<String>,
    /// The notes that were sent with the completion.
    pub result: Option<String>,
    /// The holder's user id.
    pub claimed_by: Option<String>,
    /// The holder's username.
    pub claim_author: Option<String>,
    pub claim_number: Option<ClaimNumber>,
    pub outside_assignee: Option<OutsideAssignee>,
    /// Set only in [`OutsideTasks`].
    pub pod: Option<TaskPod>,
    pub claimed_by_user_id: Option<String>,
    pub claimed_by_me: Option<bool>,
    pub claimed_at: Option<Time>,
    pub claim_expires_at: Option<Time>,
    pub lease_state: Option<Lease>,
    pub completed_at: Option<Time>,
    pub source: Option<String>,
    pub source_ref: Option<String>,
    pub created_at: Option<Time>,
    pub updated_at: Option<Time>,
    /// Oldest first. With `update_count`, these may be only the newest ones.
    #[serde(default)]
    pub updates: Records<Update>,
    pub update_count: Option<usize>,
}

impl Task {
    pub fn has_whole_history(&self) -> bool {
        self.update_count.is_none_or(|count| count <= self.updates.len() + self.updates.unreadable)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Lease {
    Lapsed,
    #[serde(other)]
    Other,
}

#[apply(record)]
pub struct Update {
    pub text: Option<String>,
    /// A username.
    pub author: Option<String>,
    pub author_id: Option<String>,
    pub created_at: Option<Time>,
    #[serde(rename = "_id")]
    _id: Option<IgnoredAny>,
}

/// The answer to any change of a task.
#[apply(record)]
pub struct Changed {
    pub task: Open<Task>,
    pub lease_renewed: Option<bool>,
    #[serde(default)]
    pub already_exists: bool,
    #[serde(default)]
    pub reopened: bool,
    /// The wakes that this change caused and the kernel has postponed.
    #[serde(default)]
    pub held: Records<HeldWake>,
}

#[apply(record)]
pub struct HeldWake {
    pub handle: String,
    pub message: String,
}

#[apply(request)]
pub struct NewTask {
    pub title: Prose,
    pub assignee: Option<Screened>,
    pub dep: Option<Screened>,
    pub dep_mock_ok: Option<bool>,
    pub parent_task: Option<Screened>,
    pub priority: Option<Priority>,
    pub source: Option<Screened>,
    pub source_ref: Option<Screened>,
}

#[apply(request)]
#[derive(Clone, Default)]
pub struct ClaimTask {
    pub continue_anyway: Option<bool>,
    pub ignore_dependency: Option<bool>,
    /// Makes the kernel require the claim's number on this agent's later writes as the holder.
    pub claim_numbers: Option<bool>,
    pub claim_number: Option<ClaimNumber>,
}

#[apply(request)]
pub struct NewUpdate {
    pub text: Prose,
    pub priority: Option<Priority>,
    pub continue_anyway: Option<bool>,
    pub claim_number: Option<ClaimNumber>,
}

#[apply(request)]
pub struct Completion {
    pub pr_url: Option<Screened>,
    pub notes: Option<Prose>,
    pub claim_number: Option<ClaimNumber>,
}

/// An empty `assignee` or `dep` clears it.
#[apply(request)]
#[derive(Default)]
pub struct Patch {
    pub status: Option<Status>,
    pub title: Option<Prose>,
    pub assignee: Option<Screened>,
    pub priority: Option<Priority>,
    pub dep: Option<Screened>,
    pub notes: Option<Prose>,
    pub pr_url: Option<Screened>,
    pub reopen_reason: Option<Prose>,
    pub claim_number: Option<ClaimNumber>,
}

#[apply(request)]
pub struct Watch {
    pub following: bool,
}
