//! The pods that a failed, cancelled or truncated call may have marked read.

use crate::kernel::ObjectId;
use crate::kernel::wire::chat::PAGE_SIZE;
use crate::workspace::recent::Recent;

/// For each such pod, how many of its newest messages the model must be shown before it posts.
#[derive(Default)]
pub struct UnshownReads(Recent<ObjectId, usize, 64>);

impl UnshownReads {
    pub(super) fn record(&self, pod: ObjectId, row_count: usize) {
        let earlier_count = self.get_row_count(pod).unwrap_or(0);
        self.0.put(pod, row_count.max(earlier_count).min(PAGE_SIZE));
    }

    pub(super) fn get_row_count(&self, pod: ObjectId) -> Option<usize> {
        self.0.get(&pod)
    }

    /// A page smaller than the lost one may lack messages that were marked read.
    pub(super) fn clear_if_covered(&self, pod: ObjectId, page_size: usize) {
        if self.get_row_count(pod).is_some_and(|row_count| row_count <= page_size) {
            self.0.forget(&pod);
        }
    }
}
