//! Requests that await a response from an agent or a person.

use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use super::{PodIndex, UserIndex};

pub struct Ask {
    pub asker: UserIndex,
    pub target: UserIndex,
    pub pod: PodIndex,
    pub question: String,
    pub created_at: Timestamp,
    pub has_response: bool,
}

/// A decision card.
pub struct Decision {
    pub agent: UserIndex,
    pub pod: PodIndex,
    /// The people who may rule on it.
    pub deciders: Vec<UserIndex>,
    pub hand_back_id: Option<String>,
    pub is_ruled: bool,
}

pub struct HandBack {
    pub author: UserIndex,
    pub reviewer: UserIndex,
    pub pod: PodIndex,
    pub status: HandBackStatus,
    /// The decision card that is open, or was last.
    pub decision_id: String,
    pub message_id: u64,
    /// The fields that the author sent with the plan and with the work.
    pub details: Value,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum HandBackStatus {
    PlanSent,
    PlanAccepted,
    PlanRefused,
    HandedBack,
    Accepted,
    Refused,
    Withdrawn,
}
