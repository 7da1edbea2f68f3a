//! How much work may be in progress, per token and overall. Past a limit, a request is refused.

use std::sync::Arc;

use axum::http::StatusCode;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::refusal::Refusal;

/// The kinds of work, in the order of `LIMITS`.
#[derive(Clone, Copy)]
pub enum Work {
    Call,
    Stream,
    LargeBody,
}

struct Limit {
    what: &'static str,
    overall: usize,
    per_token: usize,
}

const LIMITS: [Limit; 3] = [
    Limit { what: "calls in flight", overall: 1280, per_token: 16 },
    Limit { what: "open streams", overall: 1280, per_token: 4 },
    Limit { what: "large requests in flight", overall: 8, per_token: 2 },
];
const CALLS: usize = Work::Call as usize;

/// The free places of the whole server.
pub struct Capacity([Arc<Semaphore>; 3]);
/// The free places of one token.
pub struct Share([Arc<Semaphore>; 3]);
/// One place in a token's share and one in the server's capacity, until it is dropped.
pub type Place = [OwnedSemaphorePermit; 2];

impl Default for Capacity {
    fn default() -> Self {
        Self(LIMITS.map(|limit| Arc::new(Semaphore::new(limit.overall))))
    }
}

impl Default for Share {
    fn default() -> Self {
        Self(LIMITS.map(|limit| Arc::new(Semaphore::new(limit.per_token))))
    }
}

impl Capacity {
    pub fn take(&self, work: Work, share: &Share) -> Result<Place, Refusal> {
        let Limit { what, overall, per_token } = LIMITS[work as usize];
        let own = share.0[work as usize].clone().try_acquire_owned().map_err(|_| {
            let message = format!("One token may have {per_token} {what}.");
            Refusal::new(StatusCode::TOO_MANY_REQUESTS, message)
        })?;
        let shared = self.0[work as usize].clone().try_acquire_owned().map_err(|_| {
            let message = format!("The server is at its {overall} {what}.");
            Refusal::new(StatusCode::SERVICE_UNAVAILABLE, message)
        })?;
        Ok([own, shared])
    }

    pub fn calls_in_flight(&self) -> usize {
        LIMITS[CALLS].overall - self.0[CALLS].available_permits()
    }

    /// Waits for the calls in flight, and admits no more.
    pub async fn drain(&self) {
        if let Ok(all) = self.0[CALLS].acquire_many(LIMITS[CALLS].overall as u32).await {
            all.forget();
        }
    }
}
