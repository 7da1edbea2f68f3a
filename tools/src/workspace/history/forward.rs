//! Reads the messages that follow a moment, however far back it lies.
//!
//! The kernel gives only the newest page before a time. So times ever closer to the moment are
//! tried until a page reaches it, and reading goes on from there in steps of about a page.

use std::ops::Range;

use super::cursor::Cursor;
use super::spans::{Batch, whole_part};
use super::{Chat, Row};
use crate::kernel::wire::chat::PAGE_SIZE;
use crate::workspace::prelude::*;

impl Chat<'_> {
    /// More than `limit` of the oldest messages after `from` and before `end`, or all of them.
    pub(super) async fn following(
        self,
        from: &Cursor,
        end: Time,
        limit: usize,
    ) -> Result<Vec<Row>> {
        let mut unread = from.bound()..end;
        let mut found = Vec::new();
        // Pages that did not reach back to `unread`, the nearest last. Each is used when reached.
        let mut ahead = Vec::<Batch<Row>>::new();
        let mut asked = unread.clone();
        while found.len() <= limit && !unread.is_empty() {
            let batch = match ahead.pop_if(|batch| batch.times.start == unread.start) {
                Some(reached) => reached,
                None => {
                    let page = self.fetch(PAGE_SIZE, Some(asked.end)).await?;
                    whole_part(page.rows, page.has_more, &asked, |row| row.created_at)
                }
            };
            let step = if batch.times.start == unread.start {
                if batch.is_crowded {
                    self.note_crowded(unread.start);
                }
                let growth = if batch.rows.len() < PAGE_SIZE / 3 { 4 } else { 1 };
                found.extend(batch.rows.into_iter().rev().filter(|row| from.is_ahead(row)));
                unread.start = batch.times.end;
                length(&batch.times) * growth
            } else {
                let newest = batch.rows.first().map_or(batch.times.start, |row| row.created_at);
                let about_a_page = newest.millis_since(batch.times.start) * 3 / 4;
                let halfway = batch.times.start.millis_since(unread.start) / 2;
                ahead.push(batch);
                about_a_page.min(halfway)
            };
            let barrier = ahead.last().map_or(unread.end, |batch| batch.times.start);
            asked = unread.start..unread.start.plus_millis(step.max(1)).min(barrier);
        }
        Ok(found)
    }
}

fn length(times: &Range<Time>) -> i64 {
    times.end.millis_since(times.start)
}
