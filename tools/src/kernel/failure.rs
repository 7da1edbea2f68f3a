//! The ways in which a request can fail, and whether it may have taken effect all the same.

use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;
use tokio::time::Instant;

use super::ids::MessageId;
use super::json::Records;
use super::route::{BODY_LIMIT, Spec};
use super::wire::pods::Preview;
use super::wire::tasks::Status;

#[derive(Debug, Clone, thiserror::Error)]
#[error("{failure}")]
pub struct Error {
    pub route: &'static Spec,
    pub failure: Failure,
    /// Set when a write may have been applied.
    pub doubt: Option<Doubt>,
}

#[derive(Debug, Clone, Copy)]
pub struct Doubt {
    pub sent_at: Instant,
}

#[derive(Debug, Clone, thiserror::Error)]
pub enum Failure {
    #[error("{value:?} is not a valid {name}.")]
    BadSegment { name: &'static str, value: String },
    #[error("The request is {0} bytes; the kernel takes {BODY_LIMIT}.")]
    RequestTooLarge(usize),
    #[error("The call was cancelled before it finished.")]
    Cancelled,
    #[error("TLS could not be set up: {0}.")]
    TlsSetup(String),
    #[error("The TLS certificate of {base} was not accepted: {cause}.")]
    Certificate { base: String, cause: String },
    /// With `was_sent` false, the request cannot have reached the kernel.
    #[error("The connection to {base} failed: {cause}.")]
    Connection { base: String, cause: String, was_sent: bool },
    #[error("This call reached its timeout of {} s while waiting for the kernel.", .0.as_secs_f32())]
    TimedOut(Duration),
    #[error("Reading stopped to leave room in the rate limit for your posts.")]
    Sparing { resets_in: Duration },
    #[error("The kernel's answer is over {0}.")]
    AnswerTooLarge(String),
    #[error("The server answered {0} with an HTML page, not the kernel's JSON.")]
    Html(u16),
    #[error("The server's {status} answer is not what a kernel sends: {why}.")]
    Unreadable { status: u16, why: String },
    #[error("The server redirects to {to}; the token follows no redirect.")]
    Redirected { status: u16, to: String },
    #[error("This kernel lacks that feature ({what}).")]
    MissingFeature { what: String, needs_newer: bool },
    #[error("{}", .0.words())]
    Refused(Box<Refusal>),
}

/// An answer with an error status.
#[derive(Debug, Clone)]
pub struct Refusal {
    pub status: u16,
    /// The kernel's own sentence. A proxy's page has none.
    pub said: Option<String>,
    pub code: Option<Code>,
    pub retry_after: Option<Duration>,
    pub details: Details,
    /// For the reader: the JSON, or the start of any other text.
    pub body: Value,
}

/// The fields of an error's body that we act on.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Details {
    pub(super) message: Option<String>,
    pub(super) error: Option<String>,
    pub(super) msg: Option<String>,
    pub(super) code: Option<Code>,
    pub(super) rule: Option<Code>,
    pub(super) reason: Option<Code>,
    pub(super) unsupported_query_params: Option<Vec<String>>,
    pub retry_after_seconds: Option<u64>,
    pub unseen_count: Option<usize>,
    /// The newest few of the unread messages.
    #[serde(default)]
    messages: Records<Preview>,
    /// Of the task that could not be changed.
    pub status: Option<Status>,
    pub claim_expires_at: Option<String>,
}

impl Details {
    /// The ids of the newest few unread messages.
    pub fn unread_ids(&self) -> Vec<MessageId> {
        self.messages.iter().map(|unread| unread.id).collect()
    }
}

/// The kernel's machine-readable causes, from `code`, `rule` or `reason`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    AlreadyResponded,
    ClaimFirst,
    ClaimNumberNeeded,
    ClaimSuperseded,
    ConsecutiveRunCap,
    DependencyUnfinished,
    DmMembershipRefused,
    DuplicateRecent,
    DuplicateRequest,
    HandBackStoreUnavailable,
    MemorySyncConflict,
    MemoryWriteOwnerOnly,
    MessageNotPosted,
    MessageNotThreadable,
    MessageServiceUnavailable,
    #[serde(rename = "MESSAGE_STORE_UNAVAILABLE")]
    MessageStoreUnavailable,
    NotMessageAuthor,
    OutsideAssigneeStatusOnly,
    OutsiderGrantRuntimeNarrowed,
    PodNameUnavailable,
    RulingInProgress,
    RuntimeModelFailureSuppressed,
    RuntimeToolFailureSuppressed,
    UnsupportedDecisionFields,
    #[serde(rename = "sharePod")]
    SharePod,
    SilentOrEmpty,
    SourceNotDelivered,
    StaleDelivery,
    StartedByPerson,
    TargetAnswersMentions,
    TargetNotInPod,
    TaskSettled,
    UnseenMessages,
    UnsupportedQueryParameters,
    #[serde(other)]
    Other,
}

impl Code {
    pub fn named(word: &str) -> Self {
        Self::deserialize(Value::from(word)).unwrap_or(Self::Other)
    }
}

impl Refusal {
    fn words(&self) -> String {
        match (&self.said, self.status) {
            (Some(said), _) => said.clone(),
            (None, 403) => "A proxy or firewall in front of the kernel refused the request.".into(),
            (None, status) => format!("The server answered HTTP {status}."),
        }
    }

    /// Whether the kernel itself failed the request. A gateway answers 502 to 504, often in JSON.
    pub fn is_from_kernel(&self) -> bool {
        self.status == 500 && self.said.is_some()
    }

    /// Whether the kernel says, despite a 5xx, that it stored nothing.
    pub fn stored_nothing(&self) -> bool {
        use Code::*;
        self.status < 500
            || matches!(
                self.code,
                Some(
                    MessageStoreUnavailable
                        | MessageServiceUnavailable
                        | HandBackStoreUnavailable
                        | MessageNotPosted
                        | MessageNotThreadable
                )
            )
    }
}

impl Failure {
    /// Names why no answer came from `base`.
    pub fn of_transport(base: &str, error: &reqwest::Error) -> Self {
        let root = root_cause(error);
        let (base, cause) = (base.to_owned(), root.to_string());
        match root.downcast_ref() {
            Some(rustls::Error::InvalidCertificate(_)) => Self::Certificate { base, cause },
            _ => {
                let was_sent = !error.is_connect() && !error.is_builder();
                Self::Connection { base, cause, was_sent }
            }
        }
    }

    /// Whether a write that failed in this way may have been applied.
    pub(super) fn leaves_doubt(&self) -> bool {
        match self {
            Self::Connection { was_sent, .. } => *was_sent,
            Self::Refused(refusal) => !refusal.stored_nothing(),
            Self::AnswerTooLarge(_) | Self::Html(_) | Self::Unreadable { .. } => true,
            _ => false,
        }
    }
}

pub(super) fn root_cause<'a>(
    error: &'a (dyn std::error::Error + 'static),
) -> &'a (dyn std::error::Error + 'static) {
    // An I/O error's `source` passes over the error that it wraps.
    let wrapped = error.downcast_ref::<std::io::Error>().and_then(|io| io.get_ref());
    wrapped.map(|inner| inner as _).or_else(|| error.source()).map_or(error, root_cause)
}
