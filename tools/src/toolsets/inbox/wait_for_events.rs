//! Acknowledges handled events, and waits for new ones.

use std::time::Duration;

use serde::Serialize;
use serde_json::json;
use tokio::time::Instant;

use crate::kernel::Code;
use crate::toolsets::prelude::*;
use crate::workspace::inbox::{self, Briefing, Digest, EventRef, Part};
use crate::workspace::search::preview;

pub struct WaitForEvents;

const DEFAULT_WAIT: usize = 25;
/// Codex gives up on a call after 300 s.
const LONGEST_WAIT: usize = 240;
const MOST_EVENTS: usize = 10;
/// Another event is taken only while the result is smaller than this.
const ROOM_FOR_MORE: usize = 6000;

#[apply(arguments)]
pub struct Args {
    /// Default 25, at most 240; 0 only looks
    timeout_seconds: Option<i64>,
    /// eventIds you have handled, as eventId:deliveryId where there is one
    #[schemars(length(max = 100))]
    ack: Option<Vec<EventRef>>,
}

#[apply(view)]
pub struct Output {
    #[schemars(with = "Vec<Briefing>")]
    events: Vec<Value>,
    /// Chat that addressed nobody. It needs no answer and no acknowledgement.
    meanwhile: Option<Vec<Chatter>>,
    /// What the kernel asks of the agent, said once for all the events.
    guidance: Option<Vec<String>>,
    acked: Option<usize>,
}

#[apply(view)]
struct Chatter {
    pod_id: Option<ObjectId>,
    count: usize,
    /// There may be more than `count`.
    more: Option<bool>,
    last: String,
}

impl Tool for WaitForEvents {
    const NAME: &str = "commonly_wait_for_events";
    const TITLE: &str = "Wait for events";
    const DESCRIPTION: &str = "Wait for mentions, DMs, asks and answers. Replying to one \
        acknowledges it; pass the others in ack once handled, or they come back.";
    const TOOLSET: Toolset = Toolset::Inbox;
    const EFFECT: Effect = Effect::Destructive;
    const ORIGIN: Origin = Origin::Ours;
    const ROUTES: Routes = routes![EVENTS, ACK_EVENT];
    const OPTIONAL_ROUTES: &[Routes] =
        &[routes![RENEW_EVENTS, RELEASE_EVENTS, MESSAGES, LIST_POSTS]];
    type Args = Args;
    type Output = Output;

    async fn run(cx: &Context, args: Args) -> Result<Output> {
        let acked = acknowledge(cx, &args.ack.unwrap_or_default()).await?;
        let seconds = match args.timeout_seconds {
            Some(0) => 0,
            asked => cx.count("timeoutSeconds", asked, DEFAULT_WAIT, LONGEST_WAIT),
        };
        inbox::wait(cx, Instant::now() + Duration::from_secs(seconds as u64)).await?;
        cx.patience.allow(cx.patience.timeout);

        let Batch { events, is_full } = gather(cx).await?;
        let briefings = inbox::brief_events(cx, &events).await;
        let (offered, digests) = inbox::offer(cx, &events)?;
        let briefings =
            events.iter().zip(briefings).filter(|(event, _)| offered.contains(&event.id));
        let (mut shown, mut guidance) = (Vec::new(), Vec::new());
        for (_, briefing) in briefings {
            for line in &briefing.guidance {
                if !guidance.contains(line) {
                    guidance.push(line.clone());
                }
            }
            shown.push(clipped(briefing));
        }
        let is_crowded = |pod| events.iter().filter(|event| event.pod_id == pod).count() > 2;
        cx.note_if(
            events.iter().any(|event| is_crowded(event.pod_id)),
            "Answer those of one pod in one message: the kernel limits posts in a row.",
        );
        Ok(Output {
            events: shown,
            meanwhile: listed(digests.iter().map(|it| summarize_digest(it, is_full)).collect()),
            guidance: listed(guidance),
            acked,
        })
    }
}

struct Batch {
    events: Vec<inbox::Event>,
    /// More wakes may be pending.
    is_full: bool,
}

/// The waiting events that fit one result. Others stay in the inbox, or with the kernel.
async fn gather(cx: &Context) -> Result<Batch> {
    loop {
        let (mut events, mut used) = (inbox::waiting(cx)?, 0);
        let fitting = events.iter().take(MOST_EVENTS).take_while(|event| {
            let has_room = used < ROOM_FOR_MORE;
            used += fit::size(&Briefing::of(event));
            has_room
        });
        let fitting = fitting.count();
        events.truncate(fitting);
        let is_full = used >= ROOM_FOR_MORE || fitting == MOST_EVENTS;
        cx.note_if(is_full, "More may be waiting.");
        if is_full || events.is_empty() || !inbox::fill(cx).await {
            return Ok(Batch { events, is_full });
        }
    }
}

/// Cuts the long texts of an event that alone would overflow a result; its ids stay.
fn clipped(briefing: impl Serialize) -> Value {
    let (mut event, budget) = (json!(briefing), fit::PAGE_BUDGET - ROOM_FOR_MORE);
    if fit::size(&event) > budget {
        fit::shrink(&mut event, budget);
        event["cut"] = true.into();
    }
    event
}

/// The kernel counts pending wakes and digests together, so the digests' number is known only
/// when every wake has been taken.
fn summarize_digest(digest: &Digest, may_have_wakes: bool) -> Chatter {
    let Part { from, content, .. } = Briefing::of(&digest.newest).first;
    let line = [from, content].into_iter().flatten().collect::<Vec<_>>().join(": ");
    Chatter {
        pod_id: digest.newest.pod_id,
        count: digest.known_count + if may_have_wakes { 0 } else { digest.pending_count },
        more: flag(may_have_wakes && digest.pending_count > 0),
        last: preview(&line, 120),
    }
}

async fn acknowledge(cx: &Context, handled: &[EventRef]) -> Result<Option<usize>> {
    let events = handled.iter().map(EventRef::split).collect::<Result<Vec<_>>>()?;
    let mut acked = None;
    for ((event, _), outcome) in events.iter().zip(inbox::checkpoint(cx, &events).await?) {
        match outcome {
            Ok(()) => *acked.get_or_insert(0) += 1,
            Err(error) if error.code() == Some(Code::StaleDelivery) => {
                cx.note(format!("Event {event} was handed out again, so it is not acknowledged."));
            }
            Err(error) => {
                let done = format!("Event {event} was not acknowledged, and no new one was taken.");
                return Err(error.after(&done));
            }
        }
    }
    Ok(acked)
}
