//! Finds out what became of a write whose answer was lost, by reading what it would have left.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use tokio::time::{Instant, sleep};

use super::prelude::*;
use crate::kernel::Refusal;

/// The least time allowed for read-backs, even if that is past the call's deadline.
const MIN_READ_BACK_TIME: Duration = Duration::from_secs(5);
/// The delay between read-backs doubles from the first value up to the second.
const MIN_DELAY: Duration = Duration::from_millis(250);
const MAX_DELAY: Duration = Duration::from_secs(4);
/// No read-back is started with less time left than this.
const DEADLINE_MARGIN: Duration = Duration::from_millis(500);
/// The kernel's database may keep a slightly different time.
const CLOCK_SLACK_MILLIS: i64 = 500;

/// The moment at which a write was sent.
#[derive(Clone, Copy)]
pub struct Sent<'a> {
    cx: &'a Context,
    at: Instant,
}

impl<'a> Sent<'a> {
    pub fn at(cx: &'a Context, at: Instant) -> Self {
        Self { cx, at }
    }

    /// The earliest time that the kernel can have given to a record of this write.
    pub fn earliest(self) -> Time {
        let ago = self.at.elapsed().as_millis() as i64 + CLOCK_SLACK_MILLIS;
        self.cx.now().plus_millis(-ago)
    }

    pub fn precedes(self, time: Option<Time>) -> bool {
        time >= Some(self.earliest())
    }

    /// Whether `record` can be this write's: it is recent, and no earlier call has reported it.
    pub fn may_have_made(self, record: impl Hash, time: Option<Time>) -> bool {
        let reported = self.cx.identity().map(|identity| identity.reported.get(&digest(record)));
        self.precedes(time) && matches!(reported, Ok(None))
    }
}

impl Context {
    /// The time on the kernel's clock.
    pub(crate) fn now(&self) -> Time {
        self.identity().map_or_else(|_| Time::now(), |identity| identity.client.endpoint.now())
    }

    /// Keeps a later look from taking `record` for the result of another, identical write.
    pub(crate) fn report_made(&self, record: impl Hash) {
        if let Ok(identity) = self.identity() {
            identity.reported.put(digest(record), ());
        }
    }

    /// Passes `written` on, unless its outcome is unknown: then `look` is polled for what the write
    /// would have left, until the deadline. `reader` is the tool with which the agent can go on.
    ///
    /// The kernel cannot be asked whether a request is still running. So a write that is never
    /// found stays unknown.
    pub(crate) async fn settle<'a, T, Looking: Future<Output = Result<Option<T>>>>(
        &'a self,
        written: Result<T>,
        reader: &str,
        look: impl Fn(Sent<'a>) -> Looking,
    ) -> Result<T> {
        let mut error = match written {
            Ok(value) => return Ok(value),
            Err(error) => error,
        };
        let Some(doubt) = error.doubt else { return Err(error) };
        error.next = format!(
            "It may still arrive. Wait a minute and check with {reader} before sending it again."
        );
        // The kernel's own error response means that its work on the request has ended.
        let has_ended = error.refusal().is_some_and(Refusal::is_from_kernel);
        let backoff = ExponentialBuilder::new().with_min_delay(MIN_DELAY).with_max_delay(MAX_DELAY);
        let mut delays = backoff.with_max_times(if has_ended { 1 } else { usize::MAX }).build();
        self.patience.allow(MIN_READ_BACK_TIME.min(self.patience.timeout));
        loop {
            if let Ok(Some(landed)) = look(Sent::at(self, doubt.sent_at)).await {
                return Ok(landed);
            }
            let time_left = self.patience.time_left().saturating_sub(DEADLINE_MARGIN);
            let Some(delay) = delays.next().filter(|_| !time_left.is_zero()) else {
                return Err(error);
            };
            if self.patience.cancel.run_until_cancelled(sleep(delay.min(time_left))).await.is_none()
            {
                return Err(error);
            }
        }
    }
}

fn digest(record: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    record.hash(&mut hasher);
    hasher.finish()
}
