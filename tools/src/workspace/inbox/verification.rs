//! Checks events against their pods, because the kernel still delivers one whose message has been
//! deleted. It marks nothing read.

use futures::future::join_all;

use super::part::Part;
use super::{Briefing, Event};
use crate::workspace::feed;
use crate::workspace::history::{Chat, Row, Scan};
use crate::workspace::prelude::*;

/// How far the time in an event may be from the time of its message.
const TIME_TOLERANCE_MILLIS: i64 = 2000;

const DELETED: &str = "Where deleted is true, the message was withdrawn: do not act on it.";
const UNVERIFIED: &str = "The pod could not be read, so check that a request still stands there.";

/// The briefings of `events`, in their order, with each deleted message marked.
pub async fn brief_events(cx: &Context, events: &[Event]) -> Vec<Briefing> {
    let mut briefings: Vec<_> = events.iter().map(Briefing::of).collect();
    let mut by_pod = indexmap::IndexMap::<_, Vec<_>>::new();
    for (event, briefing) in events.iter().zip(&mut briefings) {
        if let Some(pod) = event.pod_id {
            by_pod.entry(pod).or_default().push((event, briefing));
        }
    }
    join_all(by_pod.into_iter().map(|(pod, briefings)| verify_in_pod(cx, pod, briefings))).await;
    briefings
}

async fn verify_in_pod(cx: &Context, pod: ObjectId, briefings: Vec<(&Event, &mut Briefing)>) {
    // Nearly every event's message is on the newest page, which all of them then share.
    let has_message =
        briefings.iter().flat_map(|(_, it)| it.parts()).any(|it| it.message_id.is_some());
    let newest_page = match has_message {
        true => Chat::new(cx, pod).peek().await.map(|page| page.rows),
        false => Ok(Vec::new()),
    };
    for (event, briefing) in briefings {
        let verified = match &newest_page {
            Ok(rows) => verify(cx, pod, event, briefing, rows).await,
            Err(error) => Err(error.clone()),
        };
        let has_deleted = briefing.parts().any(|part| part.deleted.is_some());
        briefing.guidance.extend(has_deleted.then(|| DELETED.into()));
        briefing.guidance.extend(verified.is_err().then(|| UNVERIFIED.into()));
    }
}

async fn verify(
    cx: &Context,
    pod: ObjectId,
    event: &Event,
    briefing: &mut Briefing,
    newest_page: &[Row],
) -> Result<()> {
    if let Some((post, comment)) = briefing.thread_id.zip(briefing.comment_id)
        && event.payload.thread.as_ref().is_some_and(|thread| thread.post_pod_id == Some(pod))
        && feed::is_comment_deleted(cx, pod, post, comment).await?
    {
        briefing.first.mark_deleted();
    }
    for part in briefing.parts_mut() {
        let Some(id) = part.message_id else { continue };
        if let Some(row) = newest_page.iter().find(|row| row.id == id) {
            part.update_from(row);
            continue;
        }
        match find_message(Chat::new(cx, pod), id, part).await? {
            Some(row) => part.update_from(&row),
            None => part.mark_deleted(),
        }
    }
    Ok(())
}

/// Reads back from the part's time. An event that the kernel raised about an older message bears
/// its own time, so the search ends only at a message that precedes `id`.
async fn find_message(chat: Chat<'_>, id: MessageId, part: &Part) -> Result<Option<Row>> {
    let end = part.created_at.map(|time| time.plus_millis(TIME_TOLERANCE_MILLIS));
    let mut scan = Scan::new(chat, Time::EPOCH..end.unwrap_or(Time::FAR_FUTURE));
    while let Some(rows) = scan.next().await? {
        let is_past = rows.last().is_some_and(|oldest| oldest.id < id);
        let found = rows.into_iter().find(|row| row.id == id);
        if found.is_some() || is_past {
            return Ok(found);
        }
    }
    Ok(None)
}
