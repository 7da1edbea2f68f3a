//! A page of chat as a model sees it.

use std::collections::BTreeMap;

use crate::kernel::json::Rest;
use crate::toolsets::prelude::*;
use crate::workspace::history::Row;

/// What a message takes beside its text, generously.
const FRAME: usize = 200;
/// On a crowded page, each message keeps at least this much of its text.
const LEAST_TEXT: usize = 300;

#[apply(view)]
pub struct Page {
    messages: Vec<Message>,
    has_more: bool,
    /// Each author's user id, by name.
    users: BTreeMap<String, ObjectId>,
    #[serde(flatten)]
    extra: Extra,
}

#[apply(view)]
struct Message {
    id: MessageId,
    username: String,
    content: String,
    created_at: Time,
    is_bot: Option<bool>,
    #[serde(rename = "self")]
    is_self: Option<bool>,
    message_type: Option<String>,
    mention: Option<String>,
    #[serde(rename = "thread_root_id")]
    thread_root_id: Option<MessageId>,
    #[serde(rename = "reply_to_message_id")]
    reply_to_message_id: Option<MessageId>,
    /// Shown only when the page's `users` would give another id for this name.
    user_id: Option<Author>,
    /// Where to go on reading a text that was too long.
    next_offset: Option<usize>,
    #[serde(flatten)]
    extra: Extra,
}

#[apply(view)]
struct Author {
    #[serde(rename = "_id")]
    id: Option<ObjectId>,
}

fn frame(row: &Row) -> usize {
    let extra: usize = row.rest.fields().map(|(name, json)| name.len() + json.len() + 4).sum();
    FRAME + row.label().len() + extra
}

/// How many of `rows`, at least one, fit a page whole.
pub fn count_fitting(rows: Vec<&Row>) -> usize {
    fit::count_within(rows.into_iter().map(|row| frame(row) + fit::text_size(&row.content)))
}

impl Page {
    /// Shows every row. If they do not all fit, the newest keep their whole text and others are
    /// cut. Each text starts at `offset`.
    pub fn new(cx: &Context, rows: Vec<Row>, has_more: bool, rest: &Rest, offset: usize) -> Self {
        let mut users = BTreeMap::new();
        for row in &rows {
            if let Some(id) = row.author_id().filter(|_| !users.contains_key(row.label())) {
                users.insert(row.label().to_owned(), id);
            }
        }
        let least = |row: &Row| row.content.len().min(LEAST_TEXT);
        let reserved: usize = rows.iter().map(|row| frame(row) + least(row)).sum();
        let mut spare = fit::PAGE_BUDGET.saturating_sub(reserved);
        let mut messages = Vec::with_capacity(rows.len());
        for row in rows.into_iter().rev() {
            let room = spare + least(&row);
            let mut message = Message::new(row, &users);
            // Escaping grows a text, so even one that is short enough may not fit.
            let size = fit::text_size(&message.content);
            if offset > 0 || size > room.max(LEAST_TEXT) {
                let (part, next_offset) = fit::page(&message.content, offset, room.max(LEAST_TEXT));
                (message.content, message.next_offset) = (part.into(), next_offset);
            }
            spare = room.saturating_sub(size);
            messages.push(message);
        }
        messages.reverse();
        cx.note_if(
            messages.iter().any(|message| message.next_offset.is_some()),
            "For the rest of a cut text, pass its messageId, and nextOffset as offset.",
        );
        Self { messages, has_more, users, extra: Extra::of(rest) }
    }
}

impl Message {
    fn new(row: Row, users: &BTreeMap<String, ObjectId>) -> Self {
        let username = row.label().to_owned();
        let other_id = row.author_id().filter(|id| users.get(&username) != Some(id));
        let Open { known: message, rest } = row;
        Self {
            id: message.id,
            content: message.content,
            created_at: message.created_at,
            is_bot: flag(message.is_bot),
            is_self: flag(message.is_self),
            message_type: message.message_type.filter(|kind| kind != "text"),
            mention: message.mention.filter(|handle| !handle.is_empty() && *handle != username),
            thread_root_id: message.thread_root_id,
            reply_to_message_id: message.reply_to_message_id,
            user_id: other_id.map(|id| Author { id: Some(id) }),
            next_offset: None,
            extra: Extra::of(&rest),
            username,
        }
    }
}
