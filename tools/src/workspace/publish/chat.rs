//! Posts to a chat, and finds out what really happened: the kernel answers 200 to much else.

use std::sync::atomic::Ordering;

use super::audience::{Audience, Unheard};
use super::refusal;
use crate::kernel::screen::trim;
use crate::kernel::wire::chat::{NewMessage, PostAnswer, ReplyTarget, Stored};
use crate::workspace::history::{Chat, Row};
use crate::workspace::inbox::{self, Reply};
use crate::workspace::outcome::Sent;
use crate::workspace::prelude::*;
use crate::workspace::unread;

/// How far our reading of the kernel's clock can be behind.
const CLOCK_LAG_MILLIS: i64 = 1000;

/// A message that landed.
pub struct Posted {
    pub id: Option<MessageId>,
    /// Its `content` is present only if the kernel changed the text.
    pub message: Open<Stored>,
    pub unheard: Vec<Unheard>,
    /// What else the kernel said.
    pub rest: Rest,
}

/// Sends the bare sentinel and nothing else, which is how the kernel learns that a DM has ended.
/// Silence is the agent's answer to the events that a post to `target` would have answered.
pub async fn fall_silent(cx: &Context, pod: ObjectId, target: ReplyTarget) -> Result<()> {
    let identity = cx.identity()?;
    identity.inbox.record_speech(pod, None);
    identity.silences.put(pod, cx.now().plus_millis(CLOCK_LAG_MILLIS));
    let events = identity.inbox.get_offered();
    let sent = cx.send(&routes::POST_MESSAGE, pod, &NewMessage::saying(Prose::silence())).await;
    // Whatever became of it, nothing was published.
    sent.map_err(|error| ToolError { doubt: None, ..error }.unposted())?;
    inbox::acknowledge_answered(cx, &events, &[Reply::Message { pod, target }]).await;
    Ok(())
}

pub async fn post(cx: &Context, pod: ObjectId, message: NewMessage) -> Result<Posted> {
    let posted = deliver(cx, pod, message).await.map_err(ToolError::unposted);
    cx.identity()?.inbox.record_speech(pod, posted.as_ref().err());
    posted
}

async fn deliver(cx: &Context, pod: ObjectId, mut message: NewMessage) -> Result<Posted> {
    // An event that is offered while this call runs is not one that the post answers.
    let events = cx.identity()?.inbox.get_offered();
    let (content, audience) = Audience::resolve(cx, pod, message.content().clone()).await?;
    message.say(content);
    if message.continue_anyway != Some(true) {
        unread::reject_if_unshown(cx, pod, &message.target.ids())?;
    }
    let (mut stored, answer) = send(cx, pod, &message).await?;
    let id = stored.id.or(stored.fallback_id);
    cx.report_made(id);
    note_changes(cx, &message, &mut stored, answer.success.is_some());
    // A response that was lost took the kernel's notices with it.
    let has_lost_notices = answer.success.is_none();
    cx.note_if(
        has_lost_notices,
        "It was posted, but the response that says who was woken was lost.",
    );
    let unheard = audience.list_unheard(message.text(), &answer.mention_notices);
    inbox::acknowledge_post(cx, &events, pod, &message, stored.thread_root_id).await;
    Ok(Posted { id, message: stored, unheard, rest: answer.rest })
}

/// The message as it was stored where readers look, and the rest of the kernel's answer.
async fn send(
    cx: &Context,
    pod: ObjectId,
    message: &NewMessage,
) -> Result<(Open<Stored>, Open<PostAnswer>)> {
    // The kernel's check for duplicates is not atomic.
    let _turn = cx.take_turn(&["post", &pod, message.text()]).await?;
    let sent = cx.send(&routes::POST_MESSAGE, pod, message).await;
    let answer = cx.settle(sent, "commonly_get_messages", |sent| async move {
        Ok(find_own(cx, pod, sent, message.text())
            .await?
            .map(|row| PostAnswer::of(row.known).into()))
    });
    let answer = answer.await?;
    match answer.message.clone() {
        Some(stored) if !answer.fallback_posted => {
            if stored.id.is_none() {
                confirm_readable(cx, pod, &stored, message.target.reply_to_message_id.is_some())
                    .await?;
            }
            Ok((stored, answer))
        }
        _ => Err(refusal::explain(&answer)),
    }
}

/// The agent's message with `text` that a write `sent` just now has left, if it has.
async fn find_own(cx: &Context, pod: ObjectId, sent: Sent<'_>, text: &str) -> Result<Option<Row>> {
    // The kernel may add a paragraph of its own.
    let says_it = |row: &Row| {
        let rest = trim(&row.content).strip_prefix(text);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with("\n\n"))
    };
    let is_it = |row: &Row| {
        row.is_self && says_it(row) && sent.may_have_made(Some(row.id), Some(row.created_at))
    };
    Chat::new(cx, pod).find_since(sent.earliest(), is_it).await
}

fn note_changes(cx: &Context, sent: &NewMessage, stored: &mut Stored, has_echoes: bool) {
    let text = sent.text();
    stored.content.take_if(|stored| trim(stored) == text);
    let changed = "The kernel changed the text; message.content is what readers see.";
    cx.note_if(stored.content.is_some(), changed);
    cx.note_ignored(
        sent.target.thread_root_id.is_some() && stored.thread_root_id.is_none(),
        "threadRootId",
    );
    if has_echoes {
        cx.note_ignored(sent.summary.is_some() && stored.summary.is_none(), "summary");
        cx.note_ignored(sent.kind.is_some() && stored.kind.is_none(), "kind");
        cx.note_if(
            sent.payload.is_some() && stored.payload.is_none(),
            "The kernel posted content as plain text, without the card in payload. It does that \
             for a card that links to a host which it has not approved.",
        );
    }
    let prose = text.split('`').step_by(2).collect::<String>();
    let escapes = r"The text has no line break, and readers see each \n as those two characters.";
    cx.note_if(!text.contains('\n') && prose.contains(r"\n"), escapes);
}

/// A message without `id` went to MongoDB. That is normal on a kernel with no PostgreSQL, and a
/// loss on any other.
async fn confirm_readable(
    cx: &Context,
    pod: ObjectId,
    sent: &Stored,
    is_reply: bool,
) -> Result<()> {
    let lacks_postgres = &cx.identity()?.lacks_postgres;
    if !is_reply && lacks_postgres.load(Ordering::Relaxed) {
        return Ok(());
    }
    let recent = Chat::new(cx, pod).peek().await.map_err(|error| {
        let doubt =
            "The kernel answered without a message id, and reading the pod to check failed.";
        let next = "Look with commonly_get_messages before sending it again.".into();
        ToolError { next, ..error.after(doubt).in_doubt() }
    })?;
    let is_readable = recent.rows.iter().any(|row| Some(row.id) == sent.fallback_id);
    lacks_postgres.store(is_readable, Ordering::Relaxed);
    if is_readable {
        return Ok(());
    }
    let next = match is_reply {
        true => "Most likely replyToMessageId names no message. Send it with a real id, or none.",
        false => "The kernel's message store is failing. Send it again later.",
    };
    let message = "The kernel stored the message where no reader will see it.";
    Err(Status::Unprocessable.because(message, next).with("reason", "message_lost"))
}
