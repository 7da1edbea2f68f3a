//! Takes events from the kernel into the tray, and hands them from there to the agent.

use std::sync::atomic::Ordering;
use std::time::Duration;

use tokio::time::{Instant, sleep, sleep_until, timeout_at};
use tokio_util::sync::CancellationToken;

use super::{Digest, Event, Tray, keeper};
use crate::kernel::wire::events::{Poll, Taken};
use crate::workspace::prelude::*;

/// The longest that a kernel holds a poll open.
const LONG_POLL: Duration = Duration::from_secs(25);
/// A poll that nobody waits for is closed after this long, and the kernel then undoes it.
const LINGER: Duration = Duration::from_secs(5);
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(3);

/// Returns when an event waits in the tray, or at `until`. It offers nothing, so cancelling it
/// loses nothing.
pub async fn wait(cx: &Context, until: Instant) -> Result<()> {
    wait_for(cx, until, Tray::waiting).await
}

pub(super) async fn wait_for(
    cx: &Context,
    until: Instant,
    wanted: fn(&Tray) -> Vec<Event>,
) -> Result<()> {
    let inbox = &cx.identity()?.inbox;
    let mut arrivals = inbox.arrivals.subscribe();
    tokio::select! {
        biased;
        () = cx.patience.cancel.cancelled() => Err(ToolError::cancelled()),
        _ = arrivals.wait_for(|()| !wanted(&lock(&inbox.tray)).is_empty()) => Ok(()),
        polled = poll_until(cx, until) => polled,
    }
}

/// Takes one more event, if the kernel has one now. True if it had.
pub async fn fill(cx: &Context) -> bool {
    let taken = cx.patience.cancel.run_until_cancelled(poll(cx, Duration::ZERO)).await;
    matches!(taken, Some(Ok(true)))
}

/// Marks `events` as shown to the agent, and returns those that no other wait has shown, with the
/// digests that came along. Call it last: after it, nothing may fail.
pub fn offer(cx: &Context, events: &[Event]) -> Result<(Vec<ObjectId>, Vec<Digest>)> {
    if cx.patience.cancel.is_cancelled() {
        return Err(ToolError::cancelled());
    }
    let mut tray = lock(&cx.identity()?.inbox.tray);
    let offered = events.iter().map(|event| event.id).filter(|id| tray.offer(*id)).collect();
    Ok((offered, tray.take_digests()))
}

async fn poll_until(cx: &Context, until: Instant) -> Result<()> {
    let endpoint = &cx.identity()?.client.endpoint;
    let (started, mut pause) = (Instant::now(), FIRST_PAUSE);
    if !endpoint.holds_polls.load(Ordering::Relaxed) {
        endpoint.wait_to_poll().await;
    }
    loop {
        let asked_at = Instant::now();
        let hold = until.saturating_duration_since(asked_at).min(LONG_POLL);
        if poll(cx, hold).await? || Instant::now() >= until {
            return Ok(());
        }
        let waited = started.elapsed();
        cx.report(waited.as_millis() as usize, || format!("Waited {} s", waited.as_secs())).await;
        if asked_at.elapsed() < hold {
            // The kernel did not hold the poll open.
            sleep_until(until.min(asked_at + pause)).await;
            pause = (pause * 2).min(LONGEST_PAUSE);
            if timeout_at(until, endpoint.wait_to_poll()).await.is_err() {
                return Ok(());
            }
        }
    }
}

/// Asks for one event, and says whether one came. The request runs on its own, so an answer that
/// is on its way reaches the tray even if the caller has gone.
async fn poll(cx: &Context, hold: Duration) -> Result<bool> {
    let identity = cx.identity()?.clone();
    let (cx, caller_gone) = (cx.detached(), CancellationToken::new());
    let _caller = caller_gone.clone().drop_guard();
    let running = identity.inbox.polls.clone().read_owned().await;
    let mut hang_ups = identity.inbox.hang_ups.subscribe();
    let task = tokio::spawn(async move {
        let _running = running;
        let give_up = async {
            caller_gone.cancelled().await;
            sleep(LINGER).await;
        };
        let is_held = identity.client.endpoint.holds_polls.load(Ordering::Relaxed) && hold > LINGER;
        tokio::select! {
            taken = take(&cx, hold) => taken,
            () = give_up, if is_held => Ok(false),
            _ = hang_ups.changed() => Ok(false),
        }
    });
    task.await.unwrap_or_else(|_| Err(ToolError::cancelled()))
}

async fn take(cx: &Context, hold: Duration) -> Result<bool> {
    let identity = cx.identity()?;
    cx.patience.allow(hold + cx.patience.timeout);
    // One at a time, because each delivery uses up one of the event's attempts.
    let request = Poll { limit: 1, wait_ms: Some(hold.as_millis() as u64).filter(|ms| *ms > 0) };
    let taken = cx.send(&routes::EVENTS, (), &request).await.map_err(|mut error| {
        if error.doubt.is_some() {
            error.next =
                "Wait again: events taken by a lost answer come back in 20 minutes.".into();
        }
        error
    })?;
    if taken.inbox_count.is_some() {
        identity.client.endpoint.holds_polls.store(true, Ordering::Relaxed);
    }
    let fresh = || lock(&identity.inbox.tray).fresh().len();
    let fresh_before = fresh();
    let Taken { events, inbox_count } = taken.known;
    let rows = events.readable.into_iter().map(Event::new).collect();
    lock(&identity.inbox.tray).take_in(rows, inbox_count.unwrap_or(0), Instant::now());
    let has_more = fresh() > fresh_before;
    if has_more {
        identity.inbox.arrivals.send_replace(());
        keeper::start(cx)?;
    }
    Ok(has_more)
}
