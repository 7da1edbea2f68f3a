//! The newest events that were delivered, from which a stream can resume.

use std::collections::VecDeque;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::kinds::Kind;
use crate::wake::way::Wake;

const REMEMBERED: usize = 200;

pub struct Log {
    /// Tells this process's cursors from another's.
    run: String,
    entries: VecDeque<Entry>,
    /// How many events there have been. A position is such a count.
    pub head: u64,
    /// Why no more will come.
    pub ended: Option<String>,
}

#[derive(Clone)]
pub struct Entry {
    pub position: u64,
    pub kind: Kind,
    pub time: Timestamp,
    pub params: Value,
}

impl Log {
    pub fn new() -> Self {
        let run = uuid::Uuid::new_v4().simple().to_string();
        Self { run, entries: VecDeque::new(), head: 0, ended: None }
    }

    pub fn add(&mut self, kind: Kind, wake: &Wake) {
        self.head += 1;
        let created = wake.event.created_at.and_then(|time| time.to_string().parse().ok());
        let time = created.unwrap_or_else(Timestamp::now);
        let params = json!({
            "eventId": wake.event.id,
            "name": kind.name(),
            "timestamp": format!("{time:.3}"),
            "data": kind.data(wake),
            "cursor": self.cursor(self.head),
        });
        if self.entries.len() == REMEMBERED {
            self.entries.pop_front();
        }
        self.entries.push_back(Entry { position: self.head, kind, time, params });
    }

    pub fn cursor(&self, position: u64) -> String {
        format!("{}:{position}", self.run)
    }

    /// The position at which a stream starts, and whether it has missed events.
    pub fn resume(&self, cursor: Option<&str>) -> (u64, bool) {
        let Some(cursor) = cursor else { return (self.head, false) };
        let position = cursor.split_once(':').filter(|(run, _)| *run == self.run);
        match position.and_then(|(_, position)| position.parse().ok()) {
            Some(position) if position <= self.head => {
                (position, self.head - position > self.entries.len() as u64)
            }
            _ => (self.head, true),
        }
    }

    pub fn next(&self, kind: Kind, after: u64) -> Option<Entry> {
        self.entries.iter().find(|entry| entry.position > after && entry.kind == kind).cloned()
    }
}
