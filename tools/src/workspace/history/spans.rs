//! Plans a scan: cuts a stretch of time into spans that can be paged at once. It does no I/O.
//!
//! Each page shows how dense the history is there, and the span that it belongs to is cut some
//! pages further back. A cut costs about one extra request, where a page reaches past it.

use std::collections::VecDeque;
use std::ops::Range;

use crate::kernel::wire::chat::PAGE_SIZE;
use crate::kernel::{AT_ONCE, Time};

/// How many pages a span should hold.
const PAGES_PER_SPAN: i64 = 8;
/// Most reads end within this many pages, so nothing is read ahead before then.
const PAGES_ALONE: usize = 2;
/// Older spans wait while this many pages are waiting for a newer one.
const MOST_AHEAD: usize = 96;

/// Messages, newest first. No message of the times in `times` is left out, unless `is_crowded`.
pub struct Batch<R> {
    pub rows: Vec<R>,
    pub times: Range<Time>,
    /// One millisecond holds more messages than a page does.
    pub is_crowded: bool,
}

struct Span<R, E> {
    /// What is still to be read. The start tells the spans apart.
    unread: Range<Time>,
    is_reading: bool,
    read: VecDeque<Result<Batch<R>, E>>,
}

pub struct Spans<R, E> {
    /// Newest first.
    spans: VecDeque<Span<R, E>>,
    pages: usize,
}

impl<R, E> Span<R, E> {
    fn new(unread: Range<Time>) -> Self {
        Self { unread, is_reading: false, read: VecDeque::new() }
    }
}

impl<R, E> Spans<R, E> {
    pub fn new(times: Range<Time>) -> Self {
        Self { spans: [Span::new(times)].into(), pages: 0 }
    }

    /// The next batch in order, if it has been read.
    pub fn take(&mut self) -> Option<Result<Batch<R>, E>> {
        while self.spans.front()?.read.is_empty() && self.spans.front()?.unread.is_empty() {
            self.spans.pop_front();
        }
        self.spans.front_mut()?.read.pop_front()
    }

    /// The stretch whose newest page should be asked for now, if any. Newer spans go first.
    pub fn start_read(&mut self) -> Option<Range<Time>> {
        let reading = self.spans.iter().filter(|span| span.is_reading).count();
        let ahead: usize = self.spans.iter().map(|span| span.read.len()).sum();
        let width = if ahead < MOST_AHEAD { AT_ONCE } else { 1 };
        let mut open = self.spans.iter_mut().filter(|span| !span.unread.is_empty()).take(width);
        let span = open.find(|span| !span.is_reading).filter(|_| reading < AT_ONCE)?;
        span.is_reading = true;
        Some(span.unread.clone())
    }

    /// Takes in the answer for `asked`: its rows, oldest first, and whether there are older ones.
    pub fn finish_read(
        &mut self,
        asked: &Range<Time>,
        page: Result<(Vec<R>, bool), E>,
        time_of: impl Fn(&R) -> Time,
    ) {
        let Some(at) = self.spans.iter().position(|span| span.unread == *asked) else { return };
        let batch = page.map(|(rows, has_more)| whole_part(rows, has_more, asked, time_of));
        let span = &mut self.spans[at];
        span.is_reading = false;
        span.unread.end = batch.as_ref().map_or(asked.start, |batch| batch.times.start);
        let covered = asked.end.millis_since(span.unread.end);
        span.read.push_back(batch);
        self.pages += 1;
        if self.pages >= PAGES_ALONE {
            self.cut(at, covered);
        }
    }

    fn cut(&mut self, at: usize, millis_per_page: i64) {
        let open = self.spans.iter().filter(|span| !span.unread.is_empty()).count();
        let unread = &mut self.spans[at].unread;
        let pages_left = unread.end.millis_since(unread.start) / millis_per_page.max(1);
        let pages_kept = match pages_left {
            long if long >= 2 * PAGES_PER_SPAN => PAGES_PER_SPAN,
            short if short >= 4 && open < AT_ONCE => short / 2,
            _ => return,
        };
        let cut = unread.end.plus_millis(-pages_kept * millis_per_page.max(1));
        let older = std::mem::replace(&mut unread.start, cut)..cut;
        self.spans.insert(at + 1, Span::new(older));
    }
}

/// The part of a page that is known to leave nothing out. Its oldest millisecond may have more
/// messages, so those are left for the next page.
pub fn whole_part<R>(
    mut rows: Vec<R>,
    has_more: bool,
    asked: &Range<Time>,
    time_of: impl Fn(&R) -> Time,
) -> Batch<R> {
    let is_full = rows.len() >= PAGE_SIZE;
    rows.retain(|row| time_of(row) < asked.end);
    let (start, is_crowded) = match rows.first().map(&time_of).filter(|_| has_more) {
        Some(oldest) if oldest < asked.start => (asked.start, false),
        Some(oldest) if oldest.plus_millis(1) < asked.end => (oldest.plus_millis(1), false),
        Some(oldest) => (oldest, is_full),
        None => (asked.start, false),
    };
    rows.retain(|row| time_of(row) >= start);
    rows.reverse();
    Batch { rows, times: start..asked.end, is_crowded }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing;

    /// Scans the newest `wanted` of `times`: what was seen, the rounds of waiting, the requests.
    fn scan(times: &[Time], wanted: usize) -> (Vec<Time>, usize, usize) {
        let mut spans = Spans::<Time, ()>::new(Time::EPOCH..Time::FAR_FUTURE);
        let (mut seen, mut rounds, mut requests) = (Vec::new(), 0, 0);
        loop {
            seen.extend(std::iter::from_fn(|| spans.take()).flat_map(|batch| batch.unwrap().rows));
            let asked: Vec<_> = std::iter::from_fn(|| spans.start_read()).collect();
            if asked.is_empty() || seen.len() >= wanted {
                return (seen, rounds, requests);
            }
            assert!(asked.len() <= AT_ONCE);
            (rounds, requests) = (rounds + 1, requests + asked.len());
            for range in asked {
                let end = times.partition_point(|time| *time < range.end);
                let start = end.saturating_sub(PAGE_SIZE);
                spans
                    .finish_read(&range, Ok((times[start..end].to_vec(), start > 0)), |time| *time);
            }
        }
    }

    fn times(gaps: impl Iterator<Item = i64>) -> Vec<Time> {
        let next = |now: &mut Time, gap| {
            *now = now.plus_millis(gap);
            Some(*now)
        };
        gaps.scan(Time::EPOCH.plus_millis(1_700_000_000_000), next).collect()
    }

    #[test]
    fn ten_thousand_uneven_messages_take_fifty_rounds_and_three_hundred_requests() {
        let noise = |at: i64| (at * 7919 + at * at % 1009) % 1000;
        let shapes: [(&str, &dyn Fn(i64) -> i64); 6] = [
            ("even", &|_| 60_000),
            ("office hours", &|at| if at % 333 == 0 { 57_600_000 } else { noise(at) * 170 }),
            ("short bursts", &|at| if at % 70 == 0 { noise(at) * 40_000 } else { noise(at) }),
            ("long bursts", &|at| if at % 2300 == 0 { 600_000_000 } else { noise(at) / 50 }),
            ("ever busier", &|at| 2_000_000_000 / (at * at / 50 + 100)),
            ("ever quieter", &|at| 1 + at * at / 100),
        ];
        for (name, gap) in shapes {
            for count in [10_000, 30_000] {
                let (seen, rounds, requests) = scan(&times((0..count).map(gap)), 10_000);
                assert!(seen.len() >= 10_000);
                assert!(rounds <= 50 && requests <= 300, "{name}, {count}: {rounds}, {requests}");
            }
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, ..testing::seeded() })]

        #[test]
        fn every_message_is_seen_once_and_in_order(
            gaps in prop::collection::vec(prop_oneof![Just(0), 0..5_i64, 0..1_i64 << 28], 0..3000),
        ) {
            let times = times(gaps.into_iter());
            let newest_first: Vec<_> = times.iter().rev().copied().collect();
            prop_assert_eq!(scan(&times, usize::MAX).0, newest_first);
        }
    }
}
