//! Keeps the best hits of a search, however many there are.

use std::cmp::Reverse;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::kernel::{MessageId, ObjectId, Time};

const MOST_HITS: usize = 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Message,
    Task,
    Post,
    File,
}

/// It has the one id that opens its kind.
#[serde_with::skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Hit {
    pub pod_id: ObjectId,
    pub message_id: Option<MessageId>,
    pub task_id: Option<String>,
    pub post_id: Option<String>,
    pub file_name: Option<String>,
    pub author: Option<String>,
    pub created_at: Option<Time>,
    pub snippet: String,
}

#[derive(Default)]
pub struct Hits {
    /// Best first, and of equals the newest.
    best: Vec<(Rank, Hit)>,
    pub total: usize,
}

type Rank = Reverse<(u8, Option<Time>)>;

impl Hits {
    /// `hit` is called only if the hit is among the best so far.
    pub fn add(&mut self, score: u8, time: Option<Time>, hit: impl FnOnce() -> Hit) {
        self.total += 1;
        let rank = Reverse((score, time));
        let place = self.best.partition_point(|(other, _)| *other <= rank);
        if place < MOST_HITS {
            self.best.insert(place, (rank, hit()));
            self.best.truncate(MOST_HITS);
        }
    }

    pub fn into_best(self) -> Vec<Hit> {
        self.best.into_iter().map(|(_, hit)| hit).collect()
    }
}

impl Hit {
    pub fn new(
        pod_id: ObjectId,
        author: Option<&str>,
        created_at: Option<Time>,
        snippet: String,
    ) -> Self {
        let (message_id, task_id, post_id, file_name) = Default::default();
        let author = author.map(Into::into);
        Self { pod_id, message_id, task_id, post_id, file_name, author, created_at, snippet }
    }
}
