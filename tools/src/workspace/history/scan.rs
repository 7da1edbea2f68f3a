//! Walks a chat from newest to oldest, reading several pages at once. It lifts no unread hold.

use std::ops::Range;

use futures::StreamExt;
use futures::future::BoxFuture;
use futures::stream::FuturesUnordered;

use super::spans::Spans;
use super::{Chat, Fetched, Row};
use crate::workspace::prelude::*;

/// How many messages one scan looks at, unless it is told otherwise.
const MOST_SCANNED: usize = 10_000;

pub struct Scan<'a> {
    chat: Chat<'a>,
    spans: Spans<Row, ToolError>,
    reading: FuturesUnordered<BoxFuture<'a, (Range<Time>, Result<Fetched>)>>,
    pub most: usize,
    /// Later pages always yield to the agent's posts; the first does if this is set.
    pub is_bulk: bool,
    pub count: usize,
    /// Everything from this time on has been handed out. As `before`, it goes on from here.
    pub reached: Time,
    floor: Time,
}

impl<'a> Scan<'a> {
    pub fn new(chat: Chat<'a>, times: Range<Time>) -> Self {
        Self {
            chat,
            reached: times.end,
            floor: times.start,
            spans: Spans::new(times),
            reading: FuturesUnordered::new(),
            most: MOST_SCANNED,
            is_bulk: false,
            count: 0,
        }
    }

    pub fn is_done(&self) -> bool {
        self.reached <= self.floor
    }

    /// The next older messages, newest first, with nothing left out between calls.
    pub async fn next(&mut self) -> Result<Option<Vec<Row>>> {
        while !self.is_done() {
            if self.count >= self.most {
                let message = format!("One call looks at about {} messages.", self.most);
                return Err(Status::Unprocessable.because(message, ""));
            }
            if let Some(batch) = self.spans.take() {
                let batch = batch?;
                if batch.is_crowded {
                    self.chat.note_crowded(batch.times.start);
                }
                (self.reached, self.count) = (batch.times.start, self.count + batch.rows.len());
                return Ok(Some(batch.rows));
            }
            while let Some(times) = self.spans.start_read() {
                let is_bulk = std::mem::replace(&mut self.is_bulk, true);
                let page = self.chat.fetch_before(times.end, is_bulk);
                self.reading.push(Box::pin(async move { (times, page.await) }));
            }
            let Some((times, page)) = self.reading.next().await else { break };
            let page = page.map(|page| (page.rows, page.has_more));
            self.spans.finish_read(&times, page, |row| row.created_at);
        }
        Ok(None)
    }

    /// [`Self::next`] for a call that makes one scan, and reports its progress.
    pub async fn next_reporting(&mut self) -> Result<Option<Vec<Row>>> {
        let count = self.count;
        if count > 0 {
            self.chat.cx.report(count, || format!("Looked at {count} messages")).await;
        }
        self.next().await
    }
}
