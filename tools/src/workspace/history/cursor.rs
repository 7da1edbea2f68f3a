//! Where paging goes on from: a time, and which messages of that millisecond were already shown.
//!
//! A model pages with a message's id. The time of the ids at both ends of each page is remembered,
//! so that the next page needs no search and can tell apart messages that share that time.

use super::{Chat, Position, Row};
use crate::workspace::prelude::*;
use crate::workspace::recent::Recent;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Older,
    Newer,
}

#[derive(Debug, Clone)]
pub struct Cursor {
    pub time: Time,
    direction: Direction,
    ties: Ties,
}

/// Which messages of the cursor's own millisecond lie ahead of it.
#[derive(Debug, Clone)]
enum Ties {
    None,
    /// Those on the far side of this id.
    Beyond(MessageId),
    /// All but these.
    Unshown(Vec<MessageId>),
}

type Place = (ObjectId, Option<MessageId>, Direction, MessageId);

#[derive(Default)]
pub struct Bookmarks(Recent<Place, Cursor, 96>);

impl Cursor {
    pub fn at(row: &Row, direction: Direction) -> Self {
        Self::at_message(row.id, row.created_at, direction)
    }

    pub fn at_message(id: MessageId, time: Time, direction: Direction) -> Self {
        Self { time, direction, ties: Ties::Beyond(id) }
    }

    pub fn at_time(time: Time, direction: Direction) -> Self {
        Self { time, direction, ties: Ties::None }
    }

    pub fn is_ahead(&self, row: &Row) -> bool {
        let onward = match self.direction {
            Direction::Older => std::cmp::Ordering::Less,
            Direction::Newer => std::cmp::Ordering::Greater,
        };
        match &self.ties {
            Ties::Beyond(id) if row.created_at == self.time => row.id.cmp(id) == onward,
            Ties::Unshown(shown) if row.created_at == self.time => !shown.contains(&row.id),
            _ => row.created_at.cmp(&self.time) == onward,
        }
    }

    /// The bound of a read that holds all that lies ahead: its end, or its start.
    pub fn bound(&self) -> Time {
        match (self.direction, &self.ties) {
            (Direction::Older, Ties::None) => self.time,
            (Direction::Older, _) | (Direction::Newer, Ties::None) => self.time.plus_millis(1),
            (Direction::Newer, _) => self.time,
        }
    }

    /// The cursor after `shown`, whose far end is `last`. `earlier` is where they were read from.
    fn past(last: &Row, shown: &[Row], earlier: Option<&Self>, direction: Direction) -> Self {
        let tied = shown.iter().filter(|row| row.created_at == last.created_at).map(|row| row.id);
        let earlier = earlier.filter(|earlier| earlier.time == last.created_at);
        let ties = match earlier.map(|earlier| &earlier.ties) {
            Some(Ties::Beyond(_)) => Ties::Beyond(last.id),
            Some(Ties::Unshown(before)) => Ties::Unshown(tied.chain(before.clone()).collect()),
            _ => Ties::Unshown(tied.collect()),
        };
        Self { time: last.created_at, direction, ties }
    }
}

impl Chat<'_> {
    /// The cursor for `position`, if that can be told without reading.
    pub(super) fn cursor(self, position: Position, direction: Direction) -> Option<Cursor> {
        let bookmarks = &self.cx.identity().ok()?.bookmarks.0;
        let is_here =
            |place: &Place| (place.0, place.1, place.2) == (self.pod, self.thread, direction);
        match position {
            Position::Message(id) => bookmarks.get(&(self.pod, self.thread, direction, id)),
            // Paging by the first message's `createdAt` is the kernel's own way.
            Position::Time(time) => bookmarks
                .find(|place, cursor| {
                    is_here(place) && cursor.time == time && matches!(cursor.ties, Ties::Unshown(_))
                })
                .or(Some(Cursor::at_time(time, direction))),
        }
    }

    pub(super) fn remembered_time(self, id: MessageId) -> Option<Time> {
        let cursor = |direction| self.cursor(Position::Message(id), direction);
        cursor(Direction::Older).or_else(|| cursor(Direction::Newer)).map(|cursor| cursor.time)
    }

    /// Remembers where a message is, so that the chat around it can be read without a search.
    pub fn bookmark(self, id: MessageId, time: Time) {
        for direction in [Direction::Older, Direction::Newer] {
            self.remember(id, Cursor::at_message(id, time, direction));
        }
    }

    /// Remembers both ends of a page that was read in `direction`, from `earlier`.
    pub(super) fn bookmark_page(
        self,
        shown: &[Row],
        earlier: Option<&Cursor>,
        direction: Direction,
    ) {
        let Some((oldest, newest)) = shown.first().zip(shown.last()) else { return };
        let (far, near, back) = match direction {
            Direction::Older => (oldest, newest, Direction::Newer),
            Direction::Newer => (newest, oldest, Direction::Older),
        };
        self.remember(far.id, Cursor::past(far, shown, earlier, direction));
        // After the newest page, a message that arrives within the same millisecond is still new.
        let is_whole_group = earlier.is_none() && oldest.created_at != newest.created_at;
        let turning_back = match is_whole_group {
            true => Cursor::past(near, shown, None, back),
            false => Cursor::at(near, back),
        };
        self.remember(near.id, turning_back);
    }

    fn remember(self, id: MessageId, cursor: Cursor) {
        if let Ok(identity) = self.cx.identity() {
            identity.bookmarks.0.put((self.pod, self.thread, cursor.direction, id), cursor);
        }
    }
}
