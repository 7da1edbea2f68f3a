//! Chat messages, and each agent's read position among them.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{KernelState, Pod, PodIndex, UserIndex};
use crate::response::{ApiError, ApiResult};
use crate::text::{format_time, truncate_text};

const HOLD_PREVIEW_COUNT: usize = 3;

#[derive(Clone)]
pub struct Message {
    pub id: u64,
    pub author: UserIndex,
    pub content: String,
    pub created_at: Timestamp,
    pub thread_root: Option<u64>,
    pub reply_to: Option<u64>,
    pub message_type: &'static str,
    pub summary: Option<String>,
    pub kind: Option<String>,
    /// A card's data, which only people can read.
    pub payload: Value,
    /// Each emoji with a user who added it, in the order of adding.
    pub reactions: Vec<(String, UserIndex)>,
}

pub struct NewMessage<'a> {
    pub author: UserIndex,
    pub content: &'a str,
    pub thread_root: Option<u64>,
    pub reply_to: Option<u64>,
    pub message_type: &'static str,
    pub summary: Option<&'a str>,
    pub kind: Option<&'a str>,
}

pub struct MessageClaim {
    pub holder: UserIndex,
    pub pod: PodIndex,
    pub expires_at: Timestamp,
}

impl<'a> NewMessage<'a> {
    pub fn new(author: UserIndex, content: &'a str) -> Self {
        Self {
            author,
            content,
            thread_root: None,
            reply_to: None,
            message_type: "text",
            summary: None,
            kind: None,
        }
    }
}

impl Message {
    /// The root of the thread that this message is in, or would start.
    pub fn get_thread(&self) -> u64 {
        self.thread_root.unwrap_or(self.id)
    }
}

impl Pod {
    pub fn find_message_index(&self, id: u64) -> Option<usize> {
        self.messages.binary_search_by_key(&id, |message| message.id).ok()
    }

    pub fn find_message(&self, id: u64) -> Option<&Message> {
        Some(&self.messages[self.find_message_index(id)?])
    }

    /// The newest `count` messages, oldest first.
    pub fn list_newest(&self, count: usize) -> &[Message] {
        &self.messages[self.messages.len().saturating_sub(count)..]
    }

    pub fn list_unread(&self, agent: UserIndex) -> impl DoubleEndedIterator<Item = &Message> {
        let position = self.read_positions.get(&agent).copied().unwrap_or_default();
        let start = self.messages.partition_point(|message| message.id <= position);
        self.messages[start..].iter().filter(move |message| message.author != agent)
    }

    /// How many unread messages are older than the newest `page_size`.
    pub fn count_omitted(&self, agent: UserIndex, page_size: usize) -> usize {
        let first_id = self.list_newest(page_size).first().map_or(0, |message| message.id);
        self.list_unread(agent).take_while(|message| message.id < first_id).count()
    }

    /// A read of the newest `page_size` messages counts only if it returns every unread one.
    pub fn record_read(&mut self, agent: UserIndex, page_size: usize) {
        if self.count_omitted(agent, page_size) == 0 {
            self.mark_all_read(agent);
        }
    }

    pub fn mark_all_read(&mut self, agent: UserIndex) {
        self.read_positions.insert(agent, self.messages.last().map_or(0, |message| message.id));
    }
}

impl KernelState {
    pub fn store_message(&mut self, pod: PodIndex, message: NewMessage) -> Message {
        self.store_message_at(pod, message, self.get_time())
    }

    pub fn store_message_at(&mut self, pod: PodIndex, new: NewMessage, time: Timestamp) -> Message {
        self.last_message_id += 1;
        let message = Message {
            id: self.last_message_id,
            author: new.author,
            content: new.content.into(),
            created_at: time,
            thread_root: new.thread_root,
            reply_to: new.reply_to,
            message_type: new.message_type,
            summary: new.summary.map(Into::into),
            kind: new.kind.map(Into::into),
            payload: Value::Null,
            reactions: Vec::new(),
        };
        self[pod].messages.push(message.clone());
        message
    }

    /// The pod of the message with `id`, and the message's index in it.
    pub fn locate_message(&self, id: u64) -> Option<(PodIndex, usize)> {
        self.list_pods().find_map(|pod| Some((pod, self[pod].find_message_index(id)?)))
    }

    pub fn render_preview(&self, message: &Message) -> Value {
        json!({
            "id": message.id.to_string(), "author": self[message.author].get_chat_name(),
            "content": truncate_text(&message.content, 500),
            "createdAt": format_time(message.created_at),
        })
    }

    /// The unread hold: fails if `agent` has an unread message in `pod` that is not in `exempt`.
    pub fn check_unread(&self, pod: PodIndex, agent: UserIndex, exempt: &[u64]) -> ApiResult<()> {
        let unread = self[pod].list_unread(agent).rev();
        let unread: Vec<_> = unread.filter(|message| !exempt.contains(&message.id)).collect();
        if unread.is_empty() {
            return Ok(());
        }
        let previews = unread.iter().take(HOLD_PREVIEW_COUNT);
        let previews: Value = previews.map(|message| self.render_preview(message)).collect();
        let message = format!(
            "Not sent: unseen message count is {}. Read the conversation, catch up, or repeat the \
             request with continueAnyway:true.",
            unread.len()
        );
        Err(ApiError::from_code(409, "unseen_messages", message)
            .with_field("unseenCount", unread.len())
            .with_field("messages", previews))
    }
}
