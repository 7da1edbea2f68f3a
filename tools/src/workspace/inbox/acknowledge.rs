//! Tells the kernel that the agent has handled an event: by its checkpoint, or by its answer.

use futures::future::join_all;
use tokio::time::timeout_at;

use super::reply::{Reply, answer_all_of, answers_part_of};
use super::{Event, named_event};
use crate::kernel::id;
use crate::kernel::wire::chat::{Kind, NewMessage, ReplyTarget};
use crate::kernel::wire::events::Ack;
use crate::workspace::prelude::*;

id! {
    /// An event's id, alone or as `eventId:deliveryId`.
    EventRef(String), "an eventId, or eventId:deliveryId", |text| {
        ObjectId::parse(text.split(':').next()?).ok().map(|_| text.into())
    }
}

impl EventRef {
    pub fn split(&self) -> Result<(ObjectId, Option<Name>)> {
        let (event, delivery) = self.split_once(':').unwrap_or((self, ""));
        Ok((ObjectId::parse(event).map_err(ToolError::invalid)?, Name::parse(delivery).ok()))
    }
}

/// Acknowledges events, each with its delivery id if the agent gave one, once the agent's answers
/// are really out. The outcomes are in the order given.
pub async fn checkpoint(
    cx: &Context,
    events: &[(ObjectId, Option<Name>)],
) -> Result<Vec<Result<()>>> {
    let inbox = &cx.identity()?.inbox;
    let mut speakers = inbox.speakers.subscribe();
    let is_quiet = timeout_at(cx.patience.deadline(), speakers.wait_for(|count| *count == 0));
    if !events.is_empty() && is_quiet.await.is_err() {
        let message = "A post is still being sent, so nothing was acknowledged.";
        return Err(Status::Conflict.because(message, "Acknowledge it when the post has ended."));
    }
    if events.iter().any(|(event, _)| lock(&inbox.tray).warn_of_held_post(*event)) {
        let message = "Nothing was acknowledged: a post of yours was held for unread messages and \
                       has not been sent since.";
        let next = "Read that pod and post again, or repeat this call to go on without an answer.";
        return Err(Status::Conflict.because(message, next).with("code", "checkpoint_turned_back"));
    }
    Ok(join_all(events.iter().map(|(event, delivery)| ack(cx, *event, delivery.clone()))).await)
}

/// Acknowledges those of `events` that `message` answers. The kernel stored it in `thread`, which
/// it may have chosen itself.
pub async fn acknowledge_post(
    cx: &Context,
    events: &[Event],
    pod: ObjectId,
    message: &NewMessage,
    thread: Option<MessageId>,
) {
    if matches!(message.kind, Some(Kind::Progress | Kind::Fyi)) {
        return;
    }
    let metadata = message.metadata.iter().flat_map(|metadata| metadata.iter());
    let is_in_pod = |id: &ObjectId| events.iter().any(|it| it.id == *id && it.pod_id == Some(pod));
    let named = metadata.filter_map(|(key, value)| named_event(key, value)).filter(is_in_pod);
    let target = ReplyTarget { thread_root_id: thread, ..message.target };
    let mut replies: Vec<_> = named.map(|id| Reply::Event { id }).collect();
    replies.push(Reply::Message { pod, target });
    acknowledge_answered(cx, events, &replies).await;
}

/// Acknowledges those of `events` that `replies` finish answering. The result's note names any that
/// stay open.
pub async fn acknowledge_answered(cx: &Context, events: &[Event], replies: &[Reply]) {
    let Ok(identity) = cx.identity() else { return };
    let acknowledgements = events.iter().map(async |event| {
        let own_replies: Vec<_> = replies.iter().filter(|it| answers_part_of(event, it)).collect();
        if own_replies.is_empty() {
            return;
        }
        let id = event.id;
        let all_replies = lock(&identity.inbox.tray).record_replies(id, &own_replies);
        if !answer_all_of(event, &all_replies) {
            cx.note(format!("Event {id} stays open: another of its parts is still unanswered."));
        } else if let Err(error) = ack(cx, id, None).await {
            cx.note(format!(
                "Event {id} was not acknowledged: {} It will be delivered again unless you pass it \
                 to commonly_checkpoint_event.",
                error.message
            ));
        }
    });
    join_all(acknowledgements).await;
}

async fn ack(cx: &Context, event: ObjectId, delivery: Option<Name>) -> Result<()> {
    let tray = &cx.identity()?.inbox.tray;
    if lock(tray).is_handled(event) {
        return Ok(());
    }
    let delivery = delivery.or_else(|| lock(tray).delivery_id(event));
    cx.send(&routes::ACK_EVENT, event, &Ack::handled(delivery)).await?;
    lock(tray).record_handled(event);
    Ok(())
}
