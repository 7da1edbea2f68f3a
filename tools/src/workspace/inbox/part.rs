//! One author's contribution to an event. The kernel can coalesce several into one delivery.

use schemars::JsonSchema;
use serde::Serialize;

use super::cues::{self, Sender};
use crate::kernel::wire::events::{Joined, JoinedKind, Payload};
use crate::workspace::history::Row;
use crate::workspace::people;
use crate::workspace::prelude::*;

#[serde_with::skip_serializing_none]
#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Part {
    /// For a joined part that is no chat message: `question` for a private ask, or `task`.
    #[schemars(with = "Option<String>")]
    pub kind: Option<JoinedKind>,
    pub from: Option<String>,
    /// What to write after `@` to reach the author.
    pub handle: Option<String>,
    pub user_id: Option<String>,
    pub sender_is_human: Option<bool>,
    pub content: Option<String>,
    /// The message has been deleted, so its text is withheld.
    pub deleted: Option<bool>,
    /// The kernel left the text out, and it could not be read from the chat.
    pub text_left_out: Option<bool>,
    pub message_id: Option<MessageId>,
    pub thread_root_id: Option<MessageId>,
    pub request_id: Option<Name>,
    pub task_id: Option<String>,
    pub created_at: Option<Time>,
}

impl Part {
    /// The part that raised the event. `cue_lines` are the cues before its text.
    pub fn from_payload(payload: &Payload, cue_lines: &[&str], content: Option<&str>) -> Self {
        let sender = cue_lines.iter().find_map(|cue| cues::parse_sender(cue));
        let Sender { label, handle } = sender.unwrap_or_default();
        let display_name = payload.display_name.as_deref().or(label);
        let instance = payload.from_instance_id.as_deref();
        let username = payload.username.as_deref();
        // The cue leaves the handle out where it equals the label.
        let handle = handle.or(label.filter(|label| Some(*label) == username));
        Self {
            from: username.map(|name| people::label(display_name, instance, name).into()),
            handle: handle.map(Into::into),
            user_id: payload.user_id.clone(),
            sender_is_human: payload.sender_is_human,
            content: content.map(Into::into),
            message_id: payload.message_id.filter(|_| payload.thread.is_none()),
            thread_root_id: payload.thread_root_id,
            request_id: payload.request_id.clone(),
            created_at: payload.created_at,
            ..Self::default()
        }
    }

    pub fn from_joined(joined: &Joined, payload: &Payload) -> Self {
        let is_same_author = joined.user_id.is_some() && joined.user_id == payload.user_id;
        let inherited = payload.sender_is_human.filter(|_| is_same_author);
        Self {
            kind: joined.kind.clone(),
            from: joined.username.clone(),
            user_id: joined.user_id.clone().filter(|id| !id.is_empty()),
            sender_is_human: joined.sender_is_human.or(inherited),
            content: joined.raw_content.clone().filter(|_| !joined.text_left_out),
            text_left_out: joined.text_left_out.then_some(true),
            message_id: joined.message_id,
            thread_root_id: joined.message_id.and(joined.get_thread(payload)),
            request_id: joined.request_id.clone(),
            task_id: joined.task_id.clone(),
            created_at: joined.created_at,
            ..Self::default()
        }
    }

    /// Adds what the chat's own record of the message says.
    pub(super) fn update_from(&mut self, row: &Row) {
        self.from = Some(row.label().into());
        self.handle = row.mention.clone().filter(|handle| !handle.is_empty());
        self.sender_is_human = Some(!row.is_bot);
        if self.text_left_out.take().is_some() {
            self.content = Some(row.content.clone());
        }
    }

    pub(super) fn mark_deleted(&mut self) {
        self.content = None;
        self.text_left_out = None;
        self.deleted = Some(true);
    }
}
