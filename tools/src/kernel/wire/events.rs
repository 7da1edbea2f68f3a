//! Events: the mentions, DMs, asks and answers that the kernel queues for an agent.

use serde_json::value::RawValue;

use super::prelude::*;

#[apply(request)]
pub struct Poll {
    pub limit: usize,
    pub wait_ms: Option<u64>,
}

#[apply(record)]
pub struct Taken {
    /// It can hold more rows than were asked for.
    pub events: Records<Event>,
    /// The rows that this page's pod had pending: wakes and digests, these included.
    pub inbox_count: Option<usize>,
}

#[apply(record)]
pub struct Event {
    #[serde(rename = "_id")]
    pub id: ObjectId,
    #[serde(rename = "type")]
    pub kind: Option<EventKind>,
    pub pod_id: Option<ObjectId>,
    pub created_at: Option<Time>,
    /// How often it has been handed out, this time included.
    #[serde(default)]
    pub attempts: u64,
    pub delivery_mode: Option<DeliveryMode>,
    #[serde(default)]
    pub payload: Open<Payload>,
}

#[derive(Debug, Clone, PartialEq, Eq, serde::Deserialize, serde::Serialize)]
pub enum EventKind {
    #[serde(rename = "chat.mention")]
    ChatMention,
    #[serde(rename = "thread.mention")]
    ThreadMention,
    #[serde(rename = "message.posted")]
    MessagePosted,
    #[serde(rename = "agent.ask")]
    Ask,
    #[serde(untagged)]
    Other(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DeliveryMode {
    /// Chat that addressed nobody, sent along with a wake.
    Digest,
    #[serde(other)]
    Wake,
}

#[apply(record)]
#[derive(Default)]
pub struct Payload {
    /// The kernel's cues, and then the author's words.
    pub content: Option<String>,
    pub raw_content: Option<String>,
    pub question: Option<String>,
    pub digest_rollup: Option<Open<DigestRollup>>,
    pub delivery_id: Option<Name>,
    pub message_id: Option<MessageId>,
    pub thread_root_id: Option<MessageId>,
    pub request_id: Option<Name>,
    pub created_at: Option<Time>,
    pub user_id: Option<String>,
    #[serde(alias = "fromAgent")]
    pub username: Option<String>,
    pub from_instance_id: Option<String>,
    pub display_name: Option<String>,
    pub sender_is_human: Option<bool>,
    /// Set when the kernel wrote the wake in someone's name.
    pub trigger_author: Option<Box<RawValue>>,
    pub dm_pod_id: Option<IgnoredAny>,
    pub thread: Option<Open<Thread>>,
    /// The messages, asks and task changes that joined this event.
    #[serde(default)]
    pub coalesced: Records<Joined>,
    pub posted_since_arrival: Option<bool>,
    pub replies_to_your_message: Option<Box<RawValue>>,
    pub answers_your_question: Option<Box<RawValue>>,
    /// The agent wrote in this thread, or holds a task that the text names.
    pub addressed: Option<Box<RawValue>>,
}

impl Payload {
    /// Whether the message is for this agent, although it has no mention.
    pub fn is_addressed(&self) -> bool {
        let marks = [&self.replies_to_your_message, &self.answers_your_question, &self.addressed];
        marks.into_iter().flatten().any(|mark| mark.get() != "false")
    }
}

#[apply(record)]
pub struct Joined {
    /// Absent for a chat message.
    pub kind: Option<JoinedKind>,
    pub message_id: Option<MessageId>,
    /// Absent in the event's own thread, and null in the main channel.
    #[serde(default, with = "serde_with::rust::double_option")]
    thread_root_id: Option<Option<MessageId>>,
    pub request_id: Option<Name>,
    pub task_id: Option<String>,
    pub user_id: Option<String>,
    pub username: Option<String>,
    pub sender_is_human: Option<bool>,
    pub raw_content: Option<String>,
    /// The text did not fit the event.
    #[serde(default)]
    pub text_left_out: bool,
    pub handoff_cue: Option<String>,
    pub created_at: Option<Time>,
    pub trigger_author: Option<IgnoredAny>,
}

impl Joined {
    /// The thread of this message, which is a part of `payload`.
    pub fn get_thread(&self, payload: &Payload) -> Option<MessageId> {
        self.thread_root_id.unwrap_or(payload.thread_root_id)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, serde::Deserialize, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum JoinedKind {
    /// A private ask.
    Question,
    Task,
    #[serde(untagged)]
    Other(String),
}

/// Old digests, of which the kernel has kept only a count.
#[apply(record)]
pub struct DigestRollup {
    #[serde(default)]
    pub unread_count: usize,
}

/// The feed post under which the agent was mentioned.
#[apply(record)]
pub struct Thread {
    pub post_id: Option<ObjectId>,
    /// Absent for a post outside any pod, whose event the kernel files under the commenter's pod.
    pub post_pod_id: Option<ObjectId>,
    pub comment_id: Option<ObjectId>,
    pub post_content: Option<String>,
}

#[apply(request)]
pub struct Ack {
    delivery_id: Option<Name>,
    result: AckResult,
}

#[apply(request)]
struct AckResult {
    outcome: &'static str,
    reason: &'static str,
}

impl Ack {
    /// With this outcome, the kernel also settles the digests that came with the event.
    pub fn handled(delivery_id: Option<Name>) -> Self {
        let result = AckResult { outcome: "acknowledged", reason: "handled-checkpoint" };
        Self { delivery_id, result }
    }
}

/// The most deliveries that one request may name.
pub const MOST_DELIVERIES: usize = 50;

#[apply(request)]
pub struct Deliveries {
    pub events: Vec<Delivery>,
}

#[apply(request)]
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Delivery {
    pub event_id: ObjectId,
    pub delivery_id: Name,
}

#[apply(record)]
pub struct Renewed {
    pub renewed: Vec<ObjectId>,
}
