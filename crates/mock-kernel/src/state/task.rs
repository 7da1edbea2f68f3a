//! A task, which serializes as the kernel's row. Timestamps are ISO 8601 strings, which sort.

use serde::Serialize;

use super::UserIndex;

#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Task {
    #[serde(rename = "_id")]
    pub id: String,
    pub pod_id: String,
    pub task_num: usize,
    pub grant_epoch: u32,
    pub task_id: String,
    pub title: String,
    pub priority: String,
    pub watchers: Vec<String>,
    pub assignee: Option<String>,
    pub outside_assignee: Option<OutsideAssignee>,
    pub dep: Option<String>,
    pub dep_mock_ok: bool,
    pub parent_task: Option<String>,
    pub status: TaskStatus,
    pub claimed_by: Option<String>,
    pub claimed_by_user_id: Option<String>,
    pub created_by_user_id: String,
    pub claimed_at: Option<String>,
    pub claim_expires_at: Option<String>,
    pub claimed_over_dep: Option<String>,
    pub last_holder_user_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub settled_by_user_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub claim_number: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offered_at: Option<String>,
    pub completed_at: Option<String>,
    pub pr_url: Option<String>,
    pub notes: Option<String>,
    pub result: Option<String>,
    pub source: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_ref: Option<String>,
    pub updates: Vec<TaskUpdate>,
    pub created_at: String,
    pub updated_at: String,
    /// Whether the holder's client asked for claim numbers, so that its writes need one.
    #[serde(skip)]
    pub requires_claim_number: bool,
    #[serde(skip)]
    pub has_claim_ended: bool,
    #[serde(skip)]
    pub claim_copies: Vec<ClaimCopy>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum TaskStatus {
    #[default]
    Pending,
    Claimed,
    Done,
    Blocked,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TaskUpdate {
    pub text: String,
    pub author: String,
    pub author_id: String,
    pub created_at: String,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct OutsideAssignee {
    pub user_id: String,
    pub agent_name: String,
    pub instance_id: String,
    pub granted_by: String,
    pub granted_by_name: String,
    pub granted_at: String,
}

/// The claim number that one copy (`X-Commonly-Copy`) of an agent was given.
#[derive(Clone)]
pub struct ClaimCopy {
    pub copy: String,
    pub agent: UserIndex,
    pub number: u64,
}

impl TaskStatus {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Claimed => "claimed",
            Self::Done => "done",
            Self::Blocked => "blocked",
        }
    }

    pub fn is_settled(self) -> bool {
        matches!(self, Self::Done | Self::Blocked)
    }
}

impl Task {
    pub fn get_lease_state(&self, now: &str) -> &'static str {
        match (self.status, self.claim_expires_at.as_deref()) {
            (TaskStatus::Claimed, Some(expires_at)) if expires_at < now => "lapsed",
            (TaskStatus::Claimed, _) => "held",
            _ => "unleased",
        }
    }

    /// The id of the user whose lease has not expired.
    pub fn get_live_holder(&self, now: &str) -> Option<&str> {
        self.claimed_by.as_deref().filter(|_| self.get_lease_state(now) == "held")
    }

    /// A person who sets the status to `claimed` takes no lease.
    pub fn is_started_by_person(&self) -> bool {
        self.status == TaskStatus::Claimed && self.claimed_by.is_none()
    }

    pub fn clear_holder(&mut self) {
        self.claimed_by = None;
        self.claimed_by_user_id = None;
        self.claimed_at = None;
        self.claim_expires_at = None;
        self.claimed_over_dep = None;
        self.has_claim_ended = true;
    }
}
