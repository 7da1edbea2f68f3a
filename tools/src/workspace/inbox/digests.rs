//! Counts the chat that addressed nobody, which the kernel sends along with wakes. It does no I/O.
//!
//! A poll returns one wake, the newest pending digest of that wake's pod, and how many rows the
//! pod had pending: digests and wakes together.

use std::collections::VecDeque;

use super::Event;
use crate::kernel::ObjectId;

const MAX_DIGESTS: usize = 100;

/// One pod's digests.
pub struct Digest {
    pub newest: Event,
    /// The messages that are certainly digests.
    pub known_count: usize,
    /// The rows still pending at the pod's last poll. They are digests if no wake was left.
    pub pending_count: usize,
}

#[derive(Default)]
pub struct Digests {
    rows: VecDeque<Event>,
    pods: Vec<PodCounts>,
}

struct PodCounts {
    pod: Option<ObjectId>,
    /// Old digests that the kernel has folded into a number.
    folded_count: usize,
    pending_count: usize,
}

impl Digests {
    /// Takes in the digests of one poll, after which `pending_count` rows were left in their pod.
    pub fn add(&mut self, rows: Vec<Event>, folded_count: usize, pending_count: usize) {
        for row in rows {
            self.pods.retain(|counts| counts.pod != row.pod_id);
            self.pods.push(PodCounts { pod: row.pod_id, folded_count, pending_count });
            self.rows.retain(|earlier| earlier.id != row.id);
            self.rows.push_back(row);
        }
        self.rows.drain(..self.rows.len().saturating_sub(MAX_DIGESTS));
        self.pods.retain(|counts| self.rows.iter().any(|row| row.pod_id == counts.pod));
    }

    /// Records that a poll of `pod` returned no digest, so none is pending there.
    pub fn clear_pending(&mut self, pod: Option<ObjectId>) {
        let counts = self.pods.iter_mut().filter(|counts| counts.pod == pod);
        counts.for_each(|counts| counts.pending_count = 0);
    }

    pub fn take_summaries(&mut self) -> Vec<Digest> {
        let Self { rows, pods } = std::mem::take(self);
        let summaries = pods.into_iter().filter_map(|counts| {
            let in_pod = || rows.iter().filter(|row| row.pod_id == counts.pod);
            let newest = in_pod().max_by_key(|row| (row.created_at, row.id))?.clone();
            let known_count = in_pod().count() + counts.folded_count;
            Some(Digest { newest, known_count, pending_count: counts.pending_count })
        });
        summaries.collect()
    }

    pub fn take_rows(&mut self) -> VecDeque<Event> {
        std::mem::take(self).rows
    }
}
