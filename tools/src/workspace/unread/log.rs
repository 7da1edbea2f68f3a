//! Records the reads of one call that may have marked messages read, until its result is final.

use std::sync::{Arc, Mutex};

use serde::Serialize;

use crate::kernel::wire::chat::Message;
use crate::kernel::wire::pods::Preview;
use crate::workspace::Identity;
use crate::workspace::prelude::*;

/// A message that a lookup may have marked read, as the model is shown it.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct UnreadMessage {
    pod_id: ObjectId,
    pub(super) id: MessageId,
    author: Option<String>,
    system: Option<bool>,
    content: String,
    created_at: Option<Time>,
    /// Set if `content` is only the start of the text.
    cut: Option<bool>,
}

impl UnreadMessage {
    pub fn from_preview(pod_id: ObjectId, preview: &Preview) -> Self {
        Self {
            pod_id,
            id: preview.id,
            author: preview.author.clone(),
            system: preview.system.then_some(true),
            content: preview.content.clone(),
            created_at: preview.created_at,
            cut: preview.is_cut().then_some(true),
        }
    }

    pub fn from_message(pod_id: ObjectId, message: &Message) -> Self {
        Self {
            pod_id,
            id: message.id,
            author: Some(message.label().into()),
            system: message.is_system().then_some(true),
            content: message.content.clone(),
            cut: None,
            created_at: Some(message.created_at),
        }
    }
}

#[derive(Default)]
pub struct ReadLog {
    reads: Mutex<Vec<MarkingRead>>,
    revealed: Mutex<Vec<UnreadMessage>>,
}

/// If it is dropped while `identity` is set, the pod is recorded as read but not shown.
struct MarkingRead {
    identity: Option<Arc<Identity>>,
    pod: ObjectId,
    page_size: usize,
    has_response: bool,
}

impl Drop for MarkingRead {
    fn drop(&mut self) {
        if let Some(identity) = &self.identity {
            // A page that did not fit the result would not fit again, so a smaller one must do.
            let row_count = if self.has_response { 1 } else { self.page_size };
            identity.unshown_reads.record(self.pod, row_count);
        }
    }
}

impl ReadLog {
    /// Returns the read's index.
    pub(super) fn begin(&self, identity: &Arc<Identity>, pod: ObjectId, page_size: usize) -> usize {
        let mut reads = lock(&self.reads);
        reads.push(MarkingRead {
            identity: Some(identity.clone()),
            pod,
            page_size,
            has_response: false,
        });
        reads.len() - 1
    }

    pub(super) fn record_response(&self, index: usize) {
        lock(&self.reads)[index].has_response = true;
    }

    /// For a request that the kernel did not serve.
    pub(super) fn discard(&self, index: usize) {
        lock(&self.reads)[index].identity = None;
    }

    pub(super) fn get_failed_page_size(&self, pod: ObjectId) -> Option<usize> {
        let reads = lock(&self.reads);
        let has_failed = |read: &&MarkingRead| read.identity.is_some() && !read.has_response;
        reads
            .iter()
            .filter(|read| read.pod == pod)
            .filter(has_failed)
            .map(|read| read.page_size)
            .max()
    }

    pub(super) fn add_revealed(&self, messages: Vec<UnreadMessage>) {
        let mut revealed = lock(&self.revealed);
        revealed.retain(|earlier| messages.iter().all(|message| message.id != earlier.id));
        revealed.extend(messages);
    }

    pub(super) fn take_revealed(&self, pod: ObjectId) -> Vec<UnreadMessage> {
        lock(&self.revealed).extract_if(.., |message| message.pod_id == pod).collect()
    }

    pub fn take_all_revealed(&self) -> Vec<UnreadMessage> {
        std::mem::take(&mut lock(&self.revealed))
    }

    /// Call this when the result goes to the model uncut.
    pub fn confirm_shown(&self) {
        for read in lock(&self.reads).iter_mut().filter(|read| read.has_response) {
            read.identity = None;
        }
    }
}
