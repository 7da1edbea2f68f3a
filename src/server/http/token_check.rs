//! Asks the kernel whether it knows a token, and remembers the answer for a while.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::http::StatusCode;
use commonly_tools::kernel::lock;
use commonly_tools::{Call, Context, Identity, Options, Status};
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout};
use tokio_util::sync::CancellationToken;

use super::refusal::Refusal;

const ACCEPTED_FOR: Duration = Duration::from_secs(300);
const REFUSED_FOR: Duration = Duration::from_secs(60);
const CHECK_TIME: Duration = Duration::from_secs(10);
/// These two bound what made-up tokens can cost. Accepted tokens are not subject to them.
const MOST_CHECKS: usize = 32;
const MOST_WAITING: usize = 2048;

/// What is known about one token.
#[derive(Default)]
pub struct Standing {
    verdict: Mutex<Verdict>,
    /// Held during a check, so that requests that arrive together share one.
    asking: tokio::sync::Mutex<()>,
}

#[derive(Default, Clone, Copy)]
enum Verdict {
    #[default]
    Unknown,
    Accepted {
        until: Instant,
    },
    /// It was accepted, but a call has met a 401 since.
    Doubted,
    Refused {
        until: Instant,
    },
}

impl Standing {
    /// Some routes answer 401 to a good token, so a call's 401 only leads to a new check.
    pub fn doubt(&self) {
        let mut verdict = lock(&self.verdict);
        if let Verdict::Accepted { .. } = *verdict {
            *verdict = Verdict::Doubted;
        }
    }

    pub fn is_doubted(&self) -> bool {
        matches!(*lock(&self.verdict), Verdict::Doubted)
    }

    /// `None` when the kernel has to be asked.
    fn remembered(&self) -> Option<Result<(), Refusal>> {
        match *lock(&self.verdict) {
            Verdict::Accepted { until } if Instant::now() < until => Some(Ok(())),
            Verdict::Refused { until } if Instant::now() < until => Some(Err(unknown_token())),
            _ => None,
        }
    }

    fn record(&self, is_accepted: bool) -> Result<(), Refusal> {
        *lock(&self.verdict) = match is_accepted {
            true => Verdict::Accepted { until: Instant::now() + ACCEPTED_FOR },
            false => Verdict::Refused { until: Instant::now() + REFUSED_FOR },
        };
        is_accepted.then_some(()).ok_or_else(unknown_token)
    }
}

pub struct TokenCheck {
    options: Arc<Options>,
    checks: Semaphore,
    waiting: Semaphore,
}

impl TokenCheck {
    pub fn new(options: Arc<Options>) -> Self {
        Self { options, checks: Semaphore::new(MOST_CHECKS), waiting: Semaphore::new(MOST_WAITING) }
    }

    pub async fn verify(&self, who: &Arc<Identity>, standing: &Standing) -> Result<(), Refusal> {
        if let Some(outcome) = standing.remembered() {
            return outcome;
        }
        let was_accepted =
            matches!(*lock(&standing.verdict), Verdict::Accepted { .. } | Verdict::Doubted);
        if was_accepted { self.again(who, standing).await } else { self.first(who, standing).await }
    }

    async fn first(&self, who: &Arc<Identity>, standing: &Standing) -> Result<(), Refusal> {
        let _waiting = self.waiting.try_acquire().map_err(|_| {
            unchecked(&format!("{MOST_WAITING} requests are already waiting for that."))
        })?;
        let check = async {
            let _asking = standing.asking.lock().await;
            if let Some(outcome) = standing.remembered() {
                return outcome;
            }
            let _turn = self.checks.acquire().await;
            let answer = self.ask(who).await;
            standing.record(answer.ok_or_else(|| unchecked("it gave no usable answer."))?)
        };
        timeout(CHECK_TIME, check).await.map_err(|_| unchecked("it did not answer in time."))?
    }

    /// Only a 401 turns an accepted token away. In an outage its calls explain what is wrong.
    async fn again(&self, who: &Arc<Identity>, standing: &Standing) -> Result<(), Refusal> {
        let Ok(_asking) = standing.asking.try_lock() else { return Ok(()) };
        standing.record(timeout(CHECK_TIME, self.ask(who)).await != Ok(Some(false)))
    }

    /// Whether the kernel accepts the token, or `None` if it does not say.
    async fn ask(&self, who: &Arc<Identity>) -> Option<bool> {
        let (identity, options) = (Ok(who.clone()), self.options.clone());
        let call = Call { identity, options, cancel: CancellationToken::new(), progress: None };
        match Context::new(call).installations().await {
            Ok(_) => Some(true),
            Err(error) if error.status == Status::Kernel(401) => Some(false),
            Err(error) => {
                tracing::warn!(status = error.status.number(), "the kernel cannot check a token");
                None
            }
        }
    }
}

fn unknown_token() -> Refusal {
    let message =
        "The kernel does not know this token: it is wrong, revoked, or from another instance.";
    Refusal::new(StatusCode::UNAUTHORIZED, message)
}

fn unchecked(why: &str) -> Refusal {
    let message = format!("The token cannot be checked with the kernel: {why}");
    Refusal::new(StatusCode::SERVICE_UNAVAILABLE, message)
}
