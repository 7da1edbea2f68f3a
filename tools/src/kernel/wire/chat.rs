//! Chat messages, and the claims and reactions on them.

use super::prelude::*;

/// The most messages that one page holds.
pub const PAGE_SIZE: usize = 50;

#[apply(request)]
pub struct PageQuery {
    pub limit: usize,
    /// Exclusive.
    pub before: Option<Time>,
    pub thread_root_id: Option<MessageId>,
}

#[apply(record)]
pub struct Page {
    /// Oldest first.
    pub messages: Records<Message>,
    #[serde(default)]
    pub has_more: bool,
}

#[apply(record)]
pub struct Message {
    pub id: MessageId,
    pub created_at: Time,
    #[serde(default, alias = "author")]
    pub username: String,
    pub display_name: Option<String>,
    /// The handle that reaches the author.
    pub mention: Option<String>,
    pub user_id: Option<Author>,
    #[serde(default)]
    pub content: String,
    #[serde(default)]
    pub is_bot: bool,
    #[serde(default, rename = "self")]
    pub is_self: bool,
    pub message_type: Option<String>,
    #[serde(rename = "thread_root_id")]
    pub thread_root_id: Option<MessageId>,
    #[serde(rename = "reply_to_message_id")]
    pub reply_to_message_id: Option<MessageId>,
    /// Named so that no page keeps 50 of them.
    #[serde(rename = "_id")]
    _copy_of_id: Option<IgnoredAny>,
}

#[apply(record)]
pub struct Author {
    #[serde(rename = "_id")]
    pub id: ObjectId,
}

impl Message {
    /// Whether the kernel wrote it, although it may be stored under a member's name.
    pub fn is_system(&self) -> bool {
        self.message_type.as_deref() == Some("system")
    }

    /// What readers call the author.
    pub fn label(&self) -> &str {
        self.display_name
            .as_deref()
            .filter(|name| !name.trim().is_empty())
            .unwrap_or(&self.username)
    }

    pub fn author_id(&self) -> Option<ObjectId> {
        self.user_id.as_ref().map(|author| author.id)
    }
}

/// The message that a post answers, and the thread that it goes into.
#[apply(request)]
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ReplyTarget {
    pub reply_to_message_id: Option<MessageId>,
    pub thread_root_id: Option<MessageId>,
}

impl ReplyTarget {
    pub fn ids(self) -> Vec<MessageId> {
        self.reply_to_message_id.into_iter().chain(self.thread_root_id).collect()
    }
}

#[apply(request)]
pub struct NewMessage {
    content: Prose,
    #[serde(flatten)]
    pub target: ReplyTarget,
    pub continue_anyway: Option<bool>,
    pub main_channel: Option<bool>,
    pub summary: Option<Prose>,
    pub kind: Option<Kind>,
    pub metadata: Option<ScreenedJson>,
    pub message_type: Option<MessageType>,
    pub payload: Option<ScreenedJson>,
    pub receipt: Option<Receipt>,
}

impl NewMessage {
    pub fn saying(content: Prose) -> Self {
        Self {
            content: content.keeping_its_fence(),
            target: ReplyTarget::default(),
            continue_anyway: None,
            main_channel: None,
            summary: None,
            kind: None,
            metadata: None,
            message_type: None,
            payload: None,
            receipt: None,
        }
    }

    pub fn content(&self) -> &Prose {
        &self.content
    }

    pub fn say(&mut self, content: Prose) {
        self.content = content.keeping_its_fence();
    }

    /// The text as readers should see it.
    pub fn text(&self) -> &str {
        crate::kernel::screen::trim(&self.content)
    }
}

#[apply(choice)]
pub enum Kind {
    Answer,
    Result,
    Progress,
    Ask,
    Fyi,
    Error,
}

#[apply(choice)]
pub enum MessageType {
    Text,
    Card,
}

/// Which adapter and model wrote a message, as the host reports it.
#[apply(request)]
#[derive(Debug, Clone, serde::Deserialize)]
pub struct Receipt {
    pub adapter: String,
    pub model: Option<String>,
    pub effort: Option<String>,
}

/// The kernel answers 200 whether or not it posted the message.
#[apply(record)]
#[derive(Default)]
pub struct PostAnswer {
    pub message: Option<Open<Stored>>,
    pub reason: Option<String>,
    #[serde(default, rename = "routedToDM")]
    pub routed_to_dm: bool,
    #[serde(default)]
    pub fallback_posted: bool,
    /// How many messages in a row met the run cap.
    pub consecutive: Option<usize>,
    #[serde(default)]
    pub mention_notices: Records<MentionNotice>,
    pub success: Option<bool>,
}

impl PostAnswer {
    /// Stands in for a lost answer, whose message was found in the chat. It has no `success`.
    pub fn of(found: Message) -> Self {
        let stored = Stored {
            id: Some(found.id),
            created_at: Some(found.created_at),
            content: Some(found.content),
            thread_root_id: found.thread_root_id,
            ..Stored::default()
        };
        Self { message: Some(stored.into()), ..Self::default() }
    }

    pub fn code(&self) -> Option<Code> {
        self.reason.as_deref().map(Code::named)
    }
}

#[apply(record)]
pub struct MentionNotice {
    pub code: Option<NoticeCode>,
    pub handle: Option<String>,
    pub message: Option<String>,
    /// When a held wake is delivered, unless a person writes first.
    pub until: Option<Time>,
}

#[derive(Debug, Clone, PartialEq, Eq, serde::Deserialize, serde::Serialize)]
pub enum NoticeCode {
    #[serde(rename = "MENTION_NOT_IN_POD")]
    NotInPod,
    #[serde(rename = "WAKE_HELD")]
    WakeHeld,
    #[serde(untagged)]
    Other(String),
}

#[apply(record)]
#[derive(Default)]
pub struct Stored {
    /// Absent if the message went to MongoDB.
    pub id: Option<MessageId>,
    #[serde(rename = "_id")]
    pub fallback_id: Option<MessageId>,
    pub created_at: Option<Time>,
    pub content: Option<String>,
    #[serde(rename = "thread_root_id")]
    pub thread_root_id: Option<MessageId>,
    pub summary: Option<String>,
    pub kind: Option<String>,
    pub payload: Option<IgnoredAny>,
}

#[apply(request)]
pub struct CatchUp {
    pub confirm_skip_history: bool,
}

#[apply(request)]
pub struct Typing {
    pub action: Option<TypingAction>,
}

#[apply(choice)]
pub enum TypingAction {
    Start,
    Stop,
}

#[apply(request)]
pub struct NewClaim {
    pub pod_id: ObjectId,
    pub lease_seconds: Option<usize>,
}

#[apply(record)]
pub struct Claim {
    pub claimed: bool,
    pub claimed_by: Option<String>,
    pub instance_id: Option<String>,
    pub state: Option<ClaimState>,
}

#[derive(Debug, Clone, PartialEq, Eq, serde::Deserialize, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ClaimState {
    Completed,
    #[serde(untagged)]
    Other(String),
}

#[apply(request)]
pub struct Release {
    pub outcome: ClaimOutcome,
}

#[apply(choice)]
pub enum ClaimOutcome {
    Declined,
    Completed,
}

#[apply(record)]
pub struct Released {
    pub released: bool,
    pub state: Option<ClaimState>,
}

#[apply(request)]
pub struct NewReaction {
    pub emoji: Name,
}

#[apply(record)]
pub struct Reactions {
    pub reactions: Records<Reaction>,
}

#[apply(record)]
pub struct Reaction {
    pub emoji: String,
    #[serde(default)]
    pub count: u64,
    #[serde(default)]
    pub mine: bool,
}
