//! Keeps a file from being uploaded when the unread hold would then reject its card.

use crate::kernel::wire::chat::{PAGE_SIZE, ReplyTarget};
use crate::workspace::history::{Chat, Row};
use crate::workspace::prelude::*;
use crate::workspace::unread::{self, HoldCheck, UnreadMessage};

/// Returns the kernel's rejection if the pod has unread messages that the card does not answer.
///
/// The kernel's check takes no reply target, although a post's does. So where the unread messages
/// are all in the target's thread, the card is sent and the kernel decides.
pub async fn check_before_upload(cx: &Context, pod: ObjectId, target: ReplyTarget) -> Result<()> {
    let checked = check_hold(cx, pod, target).await;
    if let Err(error) = &checked {
        cx.identity()?.inbox.record_speech(pod, Some(error));
    }
    checked
}

async fn check_hold(cx: &Context, pod: ObjectId, target: ReplyTarget) -> Result<()> {
    let answered_ids = target.ids();
    unread::reject_if_unshown(cx, pod, &answered_ids)?;
    // If the check fails, the card's own request gives the verdict.
    let Ok(Some(hold)) = HoldCheck::send(cx, pod).await.map(|check| check.hold) else {
        return Ok(());
    };
    if answered_ids.is_empty() {
        return Err(hold.error);
    }
    let chat = Chat::new(cx, pod);
    if hold.listed_ids.len() == hold.unread_count
        && hold.listed_ids.iter().all(|id| answered_ids.contains(id))
    {
        // The model has named every unread message, so they may be marked read.
        let mut rows = chat.fetch_marking_read(PAGE_SIZE).await?.rows;
        rows.retain(|row| !row.is_self && Some(&row.id) > hold.listed_ids.iter().max());
        unread::reveal(cx, rows.iter().map(|row| UnreadMessage::from_message(pod, row)).collect())?;
        return unread::reject_if_unshown(cx, pod, &answered_ids);
    }
    let rows = chat.peek().await?.rows;
    let mut unread_rows = rows.iter().rev().filter(|row| !row.is_self).take(hold.unread_count);
    let is_in_target = |row: &Row| {
        [Some(row.id), row.thread_root_id].iter().flatten().any(|id| answered_ids.contains(id))
    };
    if unread_rows.all(is_in_target) { Ok(()) } else { Err(hold.error) }
}
