//! Renews the events in hand, and puts back those that the agent will not handle.

use std::time::Duration;

use tokio::time::{Instant, sleep, timeout};

use crate::kernel::wire::events::{Deliveries, Delivery, MOST_DELIVERIES};
use crate::workspace::prelude::*;

/// The kernel hands an event out again ten minutes after its last renewal.
const EVERY: Duration = Duration::from_secs(60);
/// At exit, how long an answer that is on its way is waited for, and then the release.
const LAST_ANSWER: Duration = Duration::from_millis(300);
const LAST_RELEASE: Duration = Duration::from_secs(2);

/// Starts the identity's keeper, unless it is running. It ends when it has nothing to do.
pub(super) fn start(cx: &Context) -> Result<()> {
    let identity = cx.identity()?.clone();
    if std::mem::replace(&mut lock(&identity.inbox.tray).has_keeper, true) {
        return Ok(());
    }
    let template = cx.detached();
    tokio::spawn(async move {
        loop {
            sleep(EVERY).await;
            let (chores, goes_on) = {
                let mut tray = lock(&identity.inbox.tray);
                let chores = tray.chores(Instant::now());
                tray.has_keeper = !chores.renew.is_empty();
                (chores, tray.has_keeper)
            };
            let cx = template.detached();
            release(&cx, &chores.release).await;
            renew(&cx, &chores.renew).await;
            if !goes_on {
                return;
            }
        }
    });
    Ok(())
}

/// For a host that is about to exit or to stop listening. `offered` also puts back what the agent
/// has seen but not handled, which is right when the agent ends with the process.
pub async fn put_back(cx: &Context, offered: bool) {
    let Ok(identity) = cx.identity() else { return };
    let _ = timeout(LAST_ANSWER, identity.inbox.polls.write()).await;
    // A poll that is still open would take the events straight back.
    identity.inbox.hang_ups.send_replace(());
    let _ = timeout(LAST_ANSWER, identity.inbox.polls.write()).await;
    let deliveries = lock(&identity.inbox.tray).give_up(offered);
    let _ = timeout(LAST_RELEASE, release(cx, &deliveries)).await;
}

async fn release(cx: &Context, deliveries: &[Delivery]) {
    for some in deliveries.chunks(MOST_DELIVERIES) {
        let request = Deliveries { events: some.into() };
        if let Err(error) = cx.send(&routes::RELEASE_EVENTS, (), &request).await {
            tracing::debug!("events were not put back: {}", error.message);
        }
    }
}

async fn renew(cx: &Context, deliveries: &[Delivery]) {
    for some in deliveries.chunks(MOST_DELIVERIES) {
        let request = Deliveries { events: some.into() };
        let (Ok(answer), Ok(identity)) =
            (cx.send(&routes::RENEW_EVENTS, (), &request).await, cx.identity())
        else {
            continue;
        };
        let mut tray = lock(&identity.inbox.tray);
        for lost in some.iter().filter(|held| !answer.renewed.contains(&held.event_id)) {
            // It may have come back to this very tray meanwhile, under another delivery id.
            if tray.delivery_id(lost.event_id).as_ref() == Some(&lost.delivery_id) {
                tray.let_lapse(lost.event_id);
            }
        }
    }
}
