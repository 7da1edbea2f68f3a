//! Decides whether a failed request is tried again, and after how long. It does no I/O.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};

use super::failure::Code::{self, MessageNotPosted, MessageNotThreadable};
use super::failure::Failure;
use super::route::Repeat;

const RETRIES: usize = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(100);

pub struct Retries {
    repeat: Repeat,
    pauses: ExponentialBackoff,
}

impl Retries {
    pub fn new(repeat: Repeat) -> Self {
        let backoff = ExponentialBuilder::new().with_min_delay(FIRST_PAUSE).with_factor(3.0);
        Self { repeat, pauses: backoff.with_jitter().with_max_times(RETRIES).build() }
    }

    /// The pause before another try, if one is safe, may help, and fits the time that is `left`.
    pub fn pause_after(&mut self, failure: &Failure, left: Duration) -> Option<Duration> {
        let is_safe = self.repeat == Repeat::Harmless || !failure.leaves_doubt();
        let pause = match failure {
            Failure::Connection { .. } if is_safe => self.pauses.next(),
            Failure::Refused(refusal) => match refusal.status {
                429 => refusal.retry_after.zip(self.pauses.next()).map(|(a, b)| a.max(b)),
                // The card was turned away by a rule, which a retry would meet again.
                _ if matches!(refusal.code, Some(MessageNotPosted | MessageNotThreadable)) => None,
                409 if refusal.code == Some(Code::RulingInProgress) => self.pauses.next(),
                502..=504 if is_safe => self.pauses.next(),
                _ => None,
            },
            _ => None,
        };
        pause.filter(|pause| *pause < left)
    }
}

#[cfg(test)]
mod tests {
    use super::super::failure::Refusal;
    use super::*;

    const MINUTE: Duration = Duration::from_secs(60);

    fn refused(status: u16, code: Option<Code>, retry_after: Option<Duration>) -> Failure {
        let (details, body) = Default::default();
        Failure::Refused(Box::new(Refusal { status, said: None, code, retry_after, details, body }))
    }

    fn connection(was_sent: bool) -> Failure {
        Failure::Connection { base: String::new(), cause: String::new(), was_sent }
    }

    #[test]
    fn only_what_cannot_double_or_cost_is_tried_again() {
        use Repeat::*;
        for (repeat, failure, tries) in [
            (Harmless, refused(502, None, None), RETRIES),
            (Harmless, connection(true), RETRIES),
            (Harmless, refused(500, None, None), 0),
            (Doubles, refused(429, None, Some(Duration::ZERO)), RETRIES),
            (Costly, refused(503, None, None), 0),
            (Doubles, refused(504, None, None), 0),
            (Doubles, connection(true), 0),
            (Doubles, connection(false), RETRIES),
            (Doubles, refused(503, Some(Code::MessageStoreUnavailable), None), RETRIES),
            (Doubles, refused(503, Some(Code::MessageNotPosted), None), 0),
            (Doubles, refused(409, Some(Code::RulingInProgress), None), RETRIES),
        ] {
            let mut retries = Retries::new(repeat);
            let pauses = std::iter::from_fn(|| retries.pause_after(&failure, MINUTE));
            assert_eq!(pauses.count(), tries, "{repeat:?} {failure:?}");
        }
    }

    #[test]
    fn a_rate_limit_is_waited_out_only_within_the_deadline() {
        let (mut retries, limited) =
            (Retries::new(Repeat::Doubles), refused(429, None, Some(MINUTE)));
        assert_eq!(retries.pause_after(&limited, MINUTE * 2), Some(MINUTE));
        assert_eq!(retries.pause_after(&limited, MINUTE), None);
    }
}
