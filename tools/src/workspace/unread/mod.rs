//! The unread hold, and the rule that nothing is marked read that the model was not shown.
//!
//! The kernel rejects a post while others' messages are unread. A read of a pod's newest page or
//! of its context marks them read if the response holds all of them. The roster exists only in the
//! context, so some lookups of ours must make such a read. Each one goes through
//! [`send_marking_read`], and whatever it may have marked is added to the call's result.

mod hold;
mod log;
mod unshown;

pub use hold::HoldCheck;
pub use log::{ReadLog, UnreadMessage};
pub use unshown::UnshownReads;

use super::prelude::*;
use crate::kernel::Failure;

/// Awaits `read`, a request with which the kernel may mark the newest `page_size` messages of
/// `pod` read.
pub async fn send_marking_read<T>(
    cx: &Context,
    pod: ObjectId,
    page_size: usize,
    read: impl Future<Output = Result<T>>,
) -> Result<T> {
    let index = cx.read_log.begin(cx.identity()?, pod, page_size);
    let result = read.await;
    match &result {
        Ok(_) => cx.read_log.record_response(index),
        Err(error) if was_not_served(error) => cx.read_log.discard(index),
        Err(_) => {}
    }
    result
}

/// [`send_marking_read`] for a page that the caller puts in its result whole.
pub async fn send_shown_read<T>(
    cx: &Context,
    pod: ObjectId,
    page_size: usize,
    read: impl Future<Output = Result<T>>,
) -> Result<T> {
    let page = send_marking_read(cx, pod, page_size, read).await?;
    cx.identity()?.unshown_reads.clear_if_covered(pod, page_size);
    Ok(page)
}

fn was_not_served(error: &ToolError) -> bool {
    match error.failure() {
        Some(Failure::Refused(refusal)) => refusal.status < 500,
        Some(Failure::Connection { was_sent, .. }) => !was_sent,
        Some(Failure::MissingFeature { .. } | Failure::Sparing { .. }) => true,
        _ => false,
    }
}

/// Adds `messages`, which a lookup may have marked read, to the call's result.
pub fn reveal(cx: &Context, mut messages: Vec<UnreadMessage>) -> Result<()> {
    let inbox = &cx.identity()?.inbox;
    messages.retain(|message| !inbox.has_shown_message(message.id));
    cx.read_log.add_revealed(messages);
    Ok(())
}

/// Records that the newest `row_count` messages of `pod` may be read without having been shown whole.
pub fn record_unshown(cx: &Context, pod: ObjectId, row_count: usize) -> Result<()> {
    cx.identity()?.unshown_reads.record(pod, row_count);
    Ok(())
}

/// Rejects a write that the kernel would have held, had a read of ours not lifted the hold.
/// `answered_ids` are the messages that the write names, and that the model has therefore seen.
pub fn reject_if_unshown(cx: &Context, pod: ObjectId, answered_ids: &[MessageId]) -> Result<()> {
    let mut messages = cx.read_log.take_revealed(pod);
    messages.retain(|message| !answered_ids.contains(&message.id));
    let unshown_count =
        cx.identity()?.unshown_reads.get_row_count(pod).max(cx.read_log.get_failed_page_size(pod));
    let error = if !messages.is_empty() {
        let message = "Nothing was sent: body.messages were unread, and now count as read.";
        Status::Conflict
            .because(message, "Send it again if it still helps.")
            .with("unseenCount", messages.len())
            .with("messages", messages)
    } else if let Some(row_count) = unshown_count {
        let message = "Nothing was sent: a read of this pod failed or was cut, and may have marked \
                       messages read that you have not seen.";
        let next = format!(
            "Call commonly_get_messages with a limit of at least {row_count}, then send this again."
        );
        Status::Conflict.because(message, next)
    } else {
        return Ok(());
    };
    Err(error.into_unread_hold())
}
