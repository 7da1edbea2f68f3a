//! Limits how often something is done: a burst, and then once in each interval.

use std::time::Duration;

use tokio::time::{Instant, sleep};

pub struct Pace {
    burst: u32,
    interval: Duration,
    /// When all that was done so far would have ended, had it come evenly.
    paid_until: Instant,
}

impl Pace {
    pub fn new(burst: u32, interval: Duration) -> Self {
        Self { burst, interval, paid_until: Instant::now() }
    }

    pub fn count_one(&mut self) {
        self.paid_until = self.paid_until.max(Instant::now()) + self.interval;
    }

    pub fn is_allowed(&self) -> bool {
        self.delay().is_zero()
    }

    pub async fn until_allowed(&self) {
        // Even an empty sleep lasts until the timer's next tick.
        if !self.is_allowed() {
            sleep(self.delay()).await;
        }
    }

    fn delay(&self) -> Duration {
        let debt = self.paid_until.saturating_duration_since(Instant::now());
        debt.saturating_sub(self.interval * self.burst.saturating_sub(1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_is_allowed_and_the_one_after_it_waits() {
        let mut pace = Pace::new(10, Duration::from_secs(15));
        for _ in 0..10 {
            assert!(pace.is_allowed());
            pace.count_one();
        }
        assert!(!pace.is_allowed());
        pace.paid_until -= pace.interval;
        assert!(pace.is_allowed());
    }
}
