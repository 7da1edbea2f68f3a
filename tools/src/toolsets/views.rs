//! Arguments and parts of results that tools of several toolsets share.

use macro_rules_attribute::apply;

use crate::kernel::json::Open;
use crate::kernel::wire::pods::{Pod, PodType};
use crate::kernel::{MessageId, ObjectId, Time};
use crate::workspace::Context;
use crate::workspace::extra::Extra;
use crate::workspace::pods::PodRef;
use crate::workspace::publish::{self, Unheard};

#[apply(arguments)]
pub struct NoArguments {}

#[apply(arguments)]
pub struct PodArgs {
    pub pod_id: PodRef,
}

/// A flag that costs no tokens while it is false.
pub fn flag(is_set: bool) -> Option<bool> {
    is_set.then_some(true)
}

/// A list that costs no tokens while it is empty.
pub fn listed<T>(items: Vec<T>) -> Option<Vec<T>> {
    (!items.is_empty()).then_some(items)
}

/// Whether a text was published, and who of those that it names will not hear of it.
#[apply(view)]
pub struct Published {
    posted: bool,
    reason: Option<&'static str>,
    unheard: Option<Vec<Unheard>>,
}

impl Published {
    pub fn landed(unheard: Vec<Unheard>) -> Self {
        Self { posted: true, reason: None, unheard: listed(unheard) }
    }

    pub fn silence(cx: &Context) -> Self {
        cx.note("Silent, as NO_REPLY asks. Nothing was published.");
        Self { posted: false, reason: Some("silent_or_empty"), unheard: None }
    }
}

/// The outcome of posting to a chat.
#[apply(view)]
pub struct Posted {
    #[serde(flatten)]
    outcome: Published,
    success: Option<bool>,
    message: Option<Stored>,
    #[serde(flatten)]
    extra: Extra,
}

#[apply(view)]
struct Stored {
    id: Option<MessageId>,
    created_at: Option<Time>,
    /// Present only when the kernel changed the text.
    content: Option<String>,
    #[serde(rename = "thread_root_id")]
    thread_root_id: Option<MessageId>,
    #[serde(flatten)]
    extra: Extra,
}

const ECHOES: &[&str] = &[
    "messageType",
    "userId",
    "username",
    "metadata",
    "podId",
    "updatedAt",
    "reply_to_message_id",
    "replyTo",
];

impl Posted {
    pub fn silence(cx: &Context) -> Self {
        let outcome = Published::silence(cx);
        Self { outcome, success: None, message: None, extra: Extra::default() }
    }
}

impl From<publish::Posted> for Posted {
    fn from(posted: publish::Posted) -> Self {
        let Open { known: stored, rest } = posted.message;
        Self {
            outcome: Published::landed(posted.unheard),
            success: Some(true),
            message: Some(Stored {
                id: posted.id,
                created_at: stored.created_at,
                content: stored.content,
                thread_root_id: stored.thread_root_id,
                extra: Extra::without(&rest, ECHOES),
            }),
            extra: Extra::without(&posted.rest, &["summary", "posted", "notice"]),
        }
    }
}

/// What is useful of a pod's document.
#[apply(view)]
pub struct Room {
    #[serde(rename = "_id")]
    id: ObjectId,
    name: Option<String>,
    #[serde(rename = "type")]
    #[schemars(with = "Option<String>")]
    kind: Option<PodType>,
}

impl From<Pod> for Room {
    fn from(pod: Pod) -> Self {
        Self { id: pod.id, name: pod.name, kind: pod.kind }
    }
}
