//! What a host needs of the inbox to push events to its client.

use tokio::time::Instant;

use super::acknowledge::acknowledge_answered;
use super::reply::Reply;
use super::{Event, Tray, poll};
use crate::kernel::wire::chat::ReplyTarget;
use crate::workspace::history::{Chat, Row};
use crate::workspace::prelude::*;

/// Returns when an event has come that is not set aside, or at `until`.
pub async fn wait(cx: &Context, until: Instant) -> Result<()> {
    poll::wait_for(cx, until, Tray::fresh).await
}

/// The events that are neither offered nor set aside, oldest first.
pub fn fresh(cx: &Context) -> Result<Vec<Event>> {
    Ok(lock(&cx.identity()?.inbox.tray).fresh())
}

/// Leaves an event that may not wake the agent, unacknowledged, for a wait of the agent's own.
pub fn set_aside(cx: &Context, event: &Event) -> Result<()> {
    lock(&cx.identity()?.inbox.tray).set_aside(event.id);
    Ok(())
}

/// Makes the events that were set aside fresh again.
pub fn reconsider(cx: &Context) -> Result<()> {
    let inbox = &cx.identity()?.inbox;
    lock(&inbox.tray).reconsider();
    inbox.arrivals.send_replace(());
    Ok(())
}

/// For an event that was offered but did not reach the client.
pub fn withdraw_offer(cx: &Context, event: &Event) -> Result<()> {
    lock(&cx.identity()?.inbox.tray).withdraw_offer(event.id);
    Ok(())
}

/// Acknowledges the offered events that the agent has answered through another process.
pub async fn acknowledge_answered_elsewhere(cx: &Context) -> Result<()> {
    let offered = lock(&cx.identity()?.inbox.tray).offered();
    let mut pods = Vec::new();
    for pod in offered.iter().filter_map(|event| event.pod_id) {
        if pods.contains(&pod) {
            continue;
        }
        pods.push(pod);
        let rows = Chat::new(cx, pod).peek().await?.rows;
        for event in offered.iter().filter(|event| event.pod_id == Some(pod)) {
            let replies = rows.iter().filter(|row| may_answer(row, event)).map(|row| {
                let target = ReplyTarget {
                    reply_to_message_id: row.reply_to_message_id,
                    thread_root_id: row.thread_root_id,
                };
                Reply::Message { pod, target }
            });
            let replies: Vec<_> = replies.collect();
            acknowledge_answered(cx, std::slice::from_ref(event), &replies).await;
        }
    }
    Ok(())
}

fn may_answer(row: &Row, event: &Event) -> bool {
    let is_aside = |field| matches!(field, ("kind", "\"progress\"" | "\"fyi\""));
    let asked_at = event.payload.created_at.or(event.created_at);
    row.is_self
        && asked_at.is_some_and(|asked_at| row.created_at >= asked_at)
        && !row.rest.fields().any(is_aside)
}
