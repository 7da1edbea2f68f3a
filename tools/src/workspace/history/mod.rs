//! Reads a chat in any direction, on a kernel that can only page backwards by time.
//!
//! The order is the kernel's: by time, not by id. Times are shown to the millisecond, and a page
//! may end among the messages of one millisecond, so such a group is always read whole.

mod cursor;
mod forward;
mod position;
mod scan;
mod spans;
mod window;

pub use cursor::Bookmarks;
pub use position::{Position, parse_time};
pub use scan::Scan;
pub use window::Wanted;

use super::prelude::*;
use super::unread;
use crate::kernel::wire::chat::{Message, PAGE_SIZE, Page, PageQuery};

pub type Row = Open<Message>;

#[derive(Clone, Copy)]
pub struct Chat<'a> {
    cx: &'a Context,
    pub pod: ObjectId,
    pub thread: Option<MessageId>,
}

/// One answer of the kernel's, in our order.
pub struct Fetched {
    /// Oldest first.
    pub rows: Vec<Row>,
    pub has_more: bool,
    pub rest: Rest,
}

impl<'a> Chat<'a> {
    pub fn new(cx: &'a Context, pod: ObjectId) -> Self {
        Self { cx, pod, thread: None }
    }

    /// The newest messages, for a look-up of our own. It does not lift the unread hold.
    pub async fn peek(self) -> Result<Fetched> {
        self.fetch(PAGE_SIZE, Some(Time::FAR_FUTURE)).await
    }

    /// The newest message since `time` that passes `test`.
    pub async fn find_since(self, time: Time, test: impl Fn(&Row) -> bool) -> Result<Option<Row>> {
        let mut scan = Scan::new(self, time..Time::FAR_FUTURE);
        while let Some(rows) = scan.next().await? {
            if let Some(found) = rows.into_iter().find(&test) {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// The newest page, with which the kernel may mark the pod read. The caller must reveal every
    /// row that the model has not been shown.
    pub async fn fetch_marking_read(self, limit: usize) -> Result<Fetched> {
        unread::send_marking_read(self.cx, self.pod, limit, self.fetch(limit, None)).await
    }

    /// Without `before` or a thread, the kernel counts the page as read.
    async fn fetch(self, limit: usize, before: Option<Time>) -> Result<Fetched> {
        let query = PageQuery { limit, before, thread_root_id: self.thread };
        Ok(self.ordered(self.cx.send(&routes::MESSAGES, self.pod, &query).await?))
    }

    pub async fn fetch_before(self, before: Time, is_bulk: bool) -> Result<Fetched> {
        if !is_bulk {
            return self.fetch(PAGE_SIZE, Some(before)).await;
        }
        let query =
            PageQuery { limit: PAGE_SIZE, before: Some(before), thread_root_id: self.thread };
        Ok(self.ordered(self.cx.send_in_bulk(&routes::MESSAGES, self.pod, &query).await?))
    }

    pub fn ordered(self, Open { known: page, rest }: Open<Page>) -> Fetched {
        let mut rows = self.cx.rows("messages", page.messages);
        rows.sort_by_key(|row| (row.created_at, row.id));
        Fetched { rows, has_more: page.has_more, rest }
    }

    fn note_crowded(self, time: Time) {
        self.cx.note(format!(
            "{PAGE_SIZE} or more messages have the time {time}; the kernel cannot list any others \
             of that time."
        ));
    }
}
