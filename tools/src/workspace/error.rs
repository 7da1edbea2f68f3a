//! A failed call, and the one shape in which a model sees it: `{status, body, message, next}`.

use serde::Serialize;
use serde_json::{Value, json};

use crate::kernel::{self, Code, Doubt, Failure, Refusal};

pub type Result<T, E = ToolError> = std::result::Result<T, E>;

/// Why a call failed. The named refusals are those after which the Commonly CLI lets a public
/// agent go on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Invalid,
    Forbidden,
    NotFound,
    Conflict,
    Gone,
    TooLarge,
    Unprocessable,
    /// Any other status of the kernel's: a bad token, a rate limit, an outage.
    Kernel(u16),
    /// No usable answer came.
    Unavailable,
}

const UNREAD_HOLD_CODE: &str = "unseen_messages";

const REFUSALS: [(Status, u16); 7] = [
    (Status::Invalid, 400),
    (Status::Forbidden, 403),
    (Status::NotFound, 404),
    (Status::Conflict, 409),
    (Status::Gone, 410),
    (Status::TooLarge, 413),
    (Status::Unprocessable, 422),
];

impl Status {
    pub(super) fn of(number: u16) -> Self {
        let refusal = REFUSALS.into_iter().find(|(_, known)| *known == number);
        refusal.map_or(Self::Kernel(number), |(status, _)| status)
    }

    pub fn number(self) -> Option<u16> {
        match self {
            Self::Kernel(number) => Some(number),
            _ => REFUSALS.into_iter().find(|(known, _)| *known == self).map(|(_, number)| number),
        }
    }

    pub fn because(self, message: impl Into<String>, next: impl Into<String>) -> ToolError {
        let (body, setting, doubt, cause) = Default::default();
        let (message, next) = (message.into(), next.into());
        ToolError { status: self, message, next, body, setting, doubt, cause }
    }
}

/// A setting of the host's that may be at fault. Only the host knows how it is changed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Setting {
    KernelUrl,
    Certificates,
    Timeout,
    AttachRoots,
    UiCards,
}

/// The host's sentence on how to change a setting.
pub type Advice = fn(Setting) -> &'static str;

#[derive(Debug, Clone, thiserror::Error)]
#[error("{message} {next}")]
pub struct ToolError {
    pub status: Status,
    pub message: String,
    pub next: String,
    pub(super) body: Option<Box<Value>>,
    pub(super) setting: Option<Setting>,
    /// Set while it is unknown whether a write took effect.
    pub(super) doubt: Option<Doubt>,
    pub(super) cause: Option<Box<kernel::Error>>,
}

impl ToolError {
    pub fn invalid(message: impl Into<String>) -> Self {
        Status::Invalid.because(message, "Correct the arguments and call again.")
    }

    pub(crate) fn cancelled() -> Self {
        Status::Conflict
            .because(Failure::Cancelled.to_string(), "Call again if it is still wanted.")
    }

    /// Adds a field to `body`.
    pub(crate) fn with(mut self, key: &str, value: impl Serialize) -> Self {
        let mut body = match self.body.take().map(|body| *body) {
            Some(object @ Value::Object(_)) => object,
            Some(other) => json!({ "text": other }),
            None => json!({}),
        };
        body[key] = json!(value);
        self.with_body(body)
    }

    pub(crate) fn with_body(self, body: impl Serialize) -> Self {
        Self { body: Some(Box::new(json!(body))), ..self }
    }

    pub(crate) fn blaming(self, setting: Setting) -> Self {
        Self { setting: Some(setting), ..self }
    }

    /// Says what had already happened when this step failed.
    pub(crate) fn after(self, done: &str) -> Self {
        Self { message: format!("{done} {}", self.message), ..self }
    }

    /// Marks the call as having published nothing, unless that is not known.
    pub(crate) fn unposted(self) -> Self {
        if self.doubt.is_some() { self } else { self.with("posted", false) }
    }

    /// Marks a failed look as leaving open whether a write took effect.
    pub(super) fn in_doubt(self) -> Self {
        let doubt = Doubt { sent_at: tokio::time::Instant::now() };
        Self { doubt: Some(doubt), ..self }
    }

    /// Replaces `next` if the error has this status.
    pub(crate) fn advising(self, status: Status, next: &str) -> Self {
        let applies = self.status == status && self.refusal().is_some();
        if applies { Self { next: next.into(), ..self } } else { self }
    }

    /// Adds the host's advice on the setting that may be at fault.
    pub fn advised_by(mut self, advice: Advice) -> Self {
        if let Some(setting) = self.setting.take() {
            self.next = format!("{} {}", self.next, advice(setting)).trim().into();
        }
        self
    }

    pub fn failure(&self) -> Option<&Failure> {
        self.cause.as_ref().map(|cause| &cause.failure)
    }

    /// The kernel's own answer, if it gave an error status.
    pub(crate) fn refusal(&self) -> Option<&Refusal> {
        match self.failure()? {
            Failure::Refused(refusal) => Some(refusal),
            _ => None,
        }
    }

    pub(crate) fn code(&self) -> Option<Code> {
        self.refusal()?.code
    }

    /// Gives a rejection of ours the code of the kernel's unread hold, for which it stands in.
    pub(super) fn into_unread_hold(self) -> Self {
        self.with("code", UNREAD_HOLD_CODE)
    }

    /// Whether a write was rejected for unread messages, by the kernel or by this server.
    pub(super) fn is_unread_hold(&self) -> bool {
        self.body.as_ref().is_some_and(|body| body["code"] == UNREAD_HOLD_CODE)
    }

    /// Whether an earlier try of the failed request may have been applied.
    pub(crate) fn follows_a_lost_answer(&self) -> bool {
        self.cause.as_ref().is_some_and(|cause| cause.doubt.is_some())
    }

    /// Whether a repeat was refused with `status`, as it is when the first try has been applied.
    pub(crate) fn shows_earlier_try_landed(&self, status: Status) -> bool {
        self.status == status && self.refusal().is_some() && self.follows_a_lost_answer()
    }

    /// While the outcome is unknown, names the key with which a repeat is harmless.
    pub(crate) fn resent_with(self, key: &str, value: &str) -> Self {
        match self.doubt {
            Some(_) => Self { next: format!("Send it again with {key} {value}."), ..self },
            None => self,
        }
    }

    pub(crate) fn is_missing_feature(&self) -> bool {
        matches!(self.failure(), Some(Failure::MissingFeature { .. }))
    }

    /// Whether the kernel is in trouble, as opposed to having said no.
    pub fn is_outage(&self) -> bool {
        matches!(self.status, Status::Kernel(_) | Status::Unavailable)
    }

    pub(crate) fn into_json(mut self) -> Value {
        if self.doubt.is_some() {
            self.message += " Whether it took effect is unknown.";
            self = self.with("outcome", "unknown");
        }
        let fields = [
            ("status", self.status.number().map(Value::from)),
            ("body", self.body.map(|body| *body)),
            ("message", Some(self.message.into())),
            ("next", Some(self.next.into())),
        ];
        fields.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
    }
}
