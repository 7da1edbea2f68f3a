//! The messages that one call asks for. Paging either way shows each message once, or says
//! exactly what it could not reach.

use std::collections::VecDeque;

use super::cursor::{Cursor, Direction};
use super::{Chat, Position, Row, Scan};
use crate::workspace::prelude::*;
use crate::workspace::search::Matcher;
use crate::workspace::unread::{self, UnreadMessage};

pub struct Wanted {
    pub limit: usize,
    pub before: Option<Position>,
    pub after: Option<Position>,
    pub query: Option<Matcher>,
}

pub struct Window {
    /// Oldest first.
    pub rows: Vec<Row>,
    pub has_more: bool,
    /// What the newest page carried beside its messages.
    pub rest: Rest,
    direction: Direction,
    from: Option<Cursor>,
    /// The kernel has counted every row as read, so none may be left out.
    is_counted: bool,
    /// The rows are all that follows a place which the agent has seen.
    reaches_the_end: bool,
}

impl Window {
    fn new(rows: Vec<Row>, has_more: bool, direction: Direction, from: Option<Cursor>) -> Self {
        let rest = Rest::default();
        Self { rows, has_more, rest, direction, from, is_counted: false, reaches_the_end: false }
    }

    pub fn reads_forward(&self) -> bool {
        self.direction == Direction::Newer
    }

    /// Leaves what does not fit to the next page. `count_fitting` gets the rows in reading order.
    pub fn keep(&mut self, count_fitting: impl Fn(Vec<&Row>) -> usize) {
        let count = self.rows.len();
        if self.reads_forward() {
            self.rows.truncate(count_fitting(self.rows.iter().collect()));
        } else if !self.is_counted {
            self.rows.drain(..count - count_fitting(self.rows.iter().rev().collect()));
        }
        self.has_more |= self.rows.len() < count;
    }
}

impl Chat<'_> {
    pub async fn read(self, wanted: &Wanted) -> Result<Window> {
        let is_plain = wanted.before.is_none() && wanted.query.is_none();
        if is_plain && wanted.after.is_none() {
            // With `before`, the kernel marks nothing read.
            let read = self.fetch(wanted.limit, self.cx.is_read_only.then_some(Time::FAR_FUTURE));
            let page = match self.may_mark_read() {
                true => unread::send_shown_read(self.cx, self.pod, wanted.limit, read).await?,
                false => read.await?,
            };
            let window = Window::new(page.rows, page.has_more, Direction::Older, None);
            return Ok(Window { rest: page.rest, is_counted: self.may_mark_read(), ..window });
        }
        let before = match wanted.before {
            Some(position) => Some(self.locate(position, Direction::Older).await?),
            None => None,
        };
        let Some(after) = wanted.after else { return self.older(before, wanted).await };
        let mut window = match self.cursor(after, Direction::Newer) {
            Some(from) if wanted.query.is_none() => self.newer(from, before, wanted.limit).await?,
            from => self.newer_by_scan(after, from, before, wanted).await?,
        };
        window.reaches_the_end = is_plain && self.may_mark_read();
        Ok(window)
    }

    pub async fn read_one(self, id: MessageId) -> Result<Window> {
        let row = self.find(id).await?;
        Ok(Window::new(vec![row], false, Direction::Older, None))
    }

    /// About `limit` messages with `id` in their middle.
    pub async fn read_around(self, id: MessageId, limit: usize) -> Result<Window> {
        let (middle, (mut older, newer)) = match self.remembered_time(id) {
            Some(time) => futures::try_join!(self.find(id), self.both_sides(id, time, limit))?,
            None => {
                let middle = self.find(id).await?;
                let sides = self.both_sides(id, middle.created_at, limit).await?;
                (middle, sides)
            }
        };
        self.cx.note_if(newer.has_more, "For newer ones, pass the last id as after.");
        older.rows.push(middle);
        older.rows.extend(newer.rows);
        Ok(Window { is_counted: true, ..older })
    }

    /// Call this with what the agent will see. It remembers where paging goes on, and lifts the
    /// unread hold if the agent has now been shown every unread message.
    pub async fn mark_shown(self, window: &mut Window) -> Result<()> {
        // The kernel marks a pod read only if the page holds every unread message. So a page of
        // this size marks none but these rows, and any that have arrived since.
        if window.reaches_the_end
            && !window.has_more
            && window.rows.iter().any(|row| !row.is_self)
            && let Ok(page) = self.fetch_marking_read(window.rows.len()).await
        {
            let is_unshown = |row: &&Row| window.rows.iter().all(|shown| shown.id != row.id);
            let unshown = page.rows.iter().filter(is_unshown);
            let unshown: Vec<_> =
                unshown.map(|row| UnreadMessage::from_message(self.pod, row)).collect();
            window.has_more = !unshown.is_empty();
            unread::reveal(self.cx, unshown)?;
        }
        self.bookmark_page(&window.rows, window.from.as_ref(), window.direction);
        Ok(())
    }

    fn may_mark_read(self) -> bool {
        self.thread.is_none() && !self.cx.is_read_only
    }

    async fn both_sides(self, id: MessageId, time: Time, limit: usize) -> Result<(Window, Window)> {
        let side = Wanted { limit: limit / 2, before: None, after: None, query: None };
        futures::try_join!(
            self.older(Some(Cursor::at_message(id, time, Direction::Older)), &side),
            self.newer(Cursor::at_message(id, time, Direction::Newer), None, (limit - 1) / 2),
        )
    }

    async fn locate(self, position: Position, direction: Direction) -> Result<Cursor> {
        match (self.cursor(position, direction), position) {
            (Some(cursor), _) => Ok(cursor),
            (None, Position::Time(time)) => Ok(Cursor::at_time(time, direction)),
            (None, Position::Message(id)) => Ok(Cursor::at(&self.find(id).await?, direction)),
        }
    }

    async fn find(self, id: MessageId) -> Result<Row> {
        let times = self.remembered_time(id).map(|time| time..time.plus_millis(1));
        let mut scan = Scan::new(self, times.unwrap_or(Time::EPOCH..Time::FAR_FUTURE));
        while let Some(rows) = scan.next_reporting().await.map_err(|why| unreached(why, &scan))? {
            if let Some(found) = rows.into_iter().find(|row| row.id == id) {
                return Ok(found);
            }
        }
        let next = "Use an id from this pod's messages, or a time.";
        Err(Status::NotFound.because(format!("This pod has no message {id}."), next))
    }

    async fn older(self, from: Option<Cursor>, wanted: &Wanted) -> Result<Window> {
        let end = from.as_ref().map_or(Time::FAR_FUTURE, Cursor::bound);
        let mut scan = Scan::new(self, Time::EPOCH..end);
        let mut found = Vec::new();
        while found.len() < wanted.limit {
            match scan.next_reporting().await {
                Ok(Some(rows)) => {
                    found.extend(rows.into_iter().filter(|row| wanted.takes(row, from.as_ref())));
                }
                Ok(None) => break,
                // What was found so far is worth more than the error alone.
                Err(error) if scan.count > 0 && !self.cx.patience.cancel.is_cancelled() => {
                    self.cx.note(error.to_string().trim_end());
                    self.cx.note(format!(
                        "Stopped after {} messages; older ones were not looked at. To go on, call \
                         again with before {}.",
                        scan.count, scan.reached
                    ));
                    break;
                }
                Err(error) => return Err(error),
            }
        }
        let has_more = found.len() > wanted.limit || !scan.is_done();
        found.truncate(wanted.limit);
        found.reverse();
        Ok(Window::new(found, has_more, Direction::Older, from))
    }

    async fn newer(self, from: Cursor, before: Option<Cursor>, limit: usize) -> Result<Window> {
        let end = before.as_ref().map_or(Time::FAR_FUTURE, Cursor::bound);
        let mut rows = self.following(&from, end, limit).await?;
        rows.retain(|row| before.as_ref().is_none_or(|before| before.is_ahead(row)));
        let has_more = rows.len() > limit;
        rows.truncate(limit);
        Ok(Window::new(rows, has_more, Direction::Newer, Some(from)))
    }

    /// Walks back to `after`, keeping the oldest matches. Short of it there would be a gap, so
    /// then nothing is shown.
    async fn newer_by_scan(
        self,
        after: Position,
        mut from: Option<Cursor>,
        before: Option<Cursor>,
        wanted: &Wanted,
    ) -> Result<Window> {
        let start = from.as_ref().map_or(Time::EPOCH, Cursor::bound);
        let end = before.as_ref().map_or(Time::FAR_FUTURE, Cursor::bound);
        let mut scan = Scan::new(self, start..end);
        let (mut found, mut has_more) = (VecDeque::new(), false);
        // Where the message would be, if it turns out to have been deleted.
        let mut stand_in = None;
        while let Some(rows) = scan.next_reporting().await.map_err(|why| unreached(why, &scan))? {
            let anchor = rows.iter().find(|row| after == Position::Message(row.id));
            let is_last = anchor.is_some();
            from = from.or(anchor.map(|row| Cursor::at(row, Direction::Newer)));
            for row in rows {
                if matches!(after, Position::Message(id) if row.id < id) && stand_in.is_none() {
                    stand_in = Some(Cursor::at(&row, Direction::Newer));
                }
                if wanted.takes(&row, from.as_ref()) && wanted.takes(&row, before.as_ref()) {
                    found.push_front(row);
                    has_more |= found.len() > wanted.limit;
                    found.truncate(wanted.limit);
                }
            }
            if is_last {
                break;
            }
        }
        if let (None, Position::Message(id)) = (&from, after) {
            self.cx.note(format!("This pod has no message {id}; these follow where it would be."));
            let from = stand_in.unwrap_or(Cursor::at_time(Time::EPOCH, Direction::Newer));
            return Box::pin(self.newer_by_scan(after, Some(from), before, wanted)).await;
        }
        Ok(Window::new(found.into(), has_more, Direction::Newer, from))
    }
}

impl Wanted {
    fn takes(&self, row: &Row, cursor: Option<&Cursor>) -> bool {
        cursor.is_none_or(|cursor| cursor.is_ahead(row))
            && self.query.as_ref().is_none_or(|query| query.matches_message(row))
    }
}

fn unreached(error: ToolError, scan: &Scan) -> ToolError {
    if scan.count == 0 {
        return error;
    }
    let reached =
        format!("That place is not among the {} messages since {}.", scan.count, scan.reached);
    let next = format!("{} Or pass its time as before or after, without a query.", error.next);
    ToolError { next: next.trim_start().into(), ..error.after(&reached) }
}
