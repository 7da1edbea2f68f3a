//! An agent's events.

use std::collections::VecDeque;
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;
use tokio::sync::Notify;

use super::{PodIndex, UserIndex};

#[derive(Default)]
pub struct Inbox {
    /// Oldest first.
    pub events: VecDeque<Event>,
    /// Notifies long polls that a wake is pending.
    pub signal: Arc<Notify>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventStatus {
    /// Past a wake limit, and not yet deliverable.
    Held,
    Pending,
    Delivered,
    Acked,
    Failed,
}

pub struct Event {
    pub sequence: u64,
    pub pod: PodIndex,
    pub kind: &'static str,
    /// A digest is delivered only beside a wake.
    pub is_digest: bool,
    pub status: EventStatus,
    pub attempts: u32,
    pub created_at: Timestamp,
    /// When it was last delivered, renewed or acknowledged.
    pub updated_at: Timestamp,
    pub delivery_id: Option<String>,
    /// The acknowledgement's `result.outcome`.
    pub outcome: Option<String>,
    /// Acknowledging this event also acknowledges the pod's digests below this sequence number.
    pub digest_watermark: u64,
    pub held_until: Option<Timestamp>,
    pub held_since: Option<Timestamp>,
    pub trigger: Arc<Trigger>,
    /// The later triggers that were joined to this event.
    pub coalesced: Vec<Arc<Trigger>>,
    /// The payload, without the fields that are added at delivery.
    pub payload: Arc<Value>,
}

/// The action that raised an event.
pub struct Trigger {
    pub author: UserIndex,
    pub subject: Subject,
    pub text: String,
    pub created_at: Timestamp,
}

pub enum Subject {
    Message { id: u64, thread_root: Option<u64> },
    Ask { request_id: String },
    Task { task_id: String },
    Other,
}

impl Trigger {
    pub fn get_message_id(&self) -> Option<u64> {
        match self.subject {
            Subject::Message { id, .. } => Some(id),
            _ => None,
        }
    }

    pub fn get_thread_root(&self) -> Option<u64> {
        match self.subject {
            Subject::Message { thread_root, .. } => thread_root,
            _ => None,
        }
    }
}

impl Event {
    pub fn get_id(&self) -> String {
        super::format_object_id(self.sequence)
    }

    pub fn list_triggers(&self) -> impl Iterator<Item = &Trigger> {
        [&self.trigger].into_iter().chain(&self.coalesced).map(Arc::as_ref)
    }

    pub fn carries_message(&self, id: u64) -> bool {
        self.list_triggers().any(|trigger| trigger.get_message_id() == Some(id))
    }

    pub fn is_open(&self) -> bool {
        matches!(self.status, EventStatus::Pending | EventStatus::Delivered)
    }

    /// Sets `status`, which invalidates the current delivery id.
    pub fn end_delivery(&mut self, status: EventStatus) {
        self.status = status;
        self.delivery_id = None;
    }
}
