//! What the requests of one call share: a deadline, cancellation, and a cap on those in flight.

use std::any::Any;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use tokio::sync::Semaphore;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::sync::lock;

/// Requests that one call may have in flight.
pub const AT_ONCE: usize = 8;

type Guard = dyn Any + Send + Sync;

pub struct Patience {
    pub timeout: Duration,
    pub cancel: CancellationToken,
    deadline: Mutex<Instant>,
    has_written: AtomicBool,
    guards: Mutex<Vec<Weak<Guard>>>,
    pub(super) slots: Semaphore,
    /// Taken before a place under the process's cap, so that one call cannot queue for them all.
    pub(super) bulk_slots: Semaphore,
}

impl Patience {
    pub fn new(timeout: Duration, cancel: CancellationToken) -> Self {
        Self {
            timeout,
            cancel,
            deadline: Mutex::new(Instant::now() + timeout),
            has_written: AtomicBool::new(false),
            guards: Mutex::default(),
            slots: Semaphore::new(AT_ONCE),
            bulk_slots: Semaphore::new(AT_ONCE),
        }
    }

    pub fn deadline(&self) -> Instant {
        *lock(&self.deadline)
    }

    pub fn time_left(&self) -> Duration {
        self.deadline().saturating_duration_since(Instant::now())
    }

    /// Moves the deadline, if need be, so that at least `time` is left.
    pub fn allow(&self, time: Duration) {
        let mut deadline = lock(&self.deadline);
        *deadline = (Instant::now() + time).max(*deadline);
    }

    /// A write that outlives the deadline keeps `guard` alive until that write has ended.
    pub fn keep_with_late_writes<T: Any + Send + Sync>(&self, guard: &Arc<T>) {
        lock(&self.guards).push(Arc::downgrade(guard) as Weak<Guard>);
    }

    pub(super) fn guards(&self) -> Vec<Arc<Guard>> {
        lock(&self.guards).iter().filter_map(Weak::upgrade).collect()
    }

    /// From its first write on, a call runs to its end, so that it leaves nothing half done.
    pub(super) fn record_write(&self) {
        self.has_written.store(true, Ordering::Relaxed);
    }

    /// Resolves when the call is cancelled, unless it has written something.
    pub async fn abandoned(&self) {
        self.cancel.cancelled().await;
        if self.has_written.load(Ordering::Relaxed) {
            std::future::pending().await
        }
    }
}
