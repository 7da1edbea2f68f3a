//! One agent: its client, and the little that is remembered about it while the process lives.
//!
//! Everything here is bounded, and nothing here is needed to serve a call correctly.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::board::ClaimCache;
use super::files::reading::Readings;
use super::history::Bookmarks;
use super::inbox::Inbox;
use super::people::RosterCache;
use super::pods::Me;
use super::prelude::*;
use super::recent::Recent;
use super::turn::Queues;
use super::unread::UnshownReads;
use crate::kernel::wire::review::{Pull, PullQuery};
use crate::kernel::{Client, Endpoint, Token};

pub struct Identity {
    pub(crate) client: Client,
    pub(crate) inbox: Inbox,
    /// The pull request that is being paged.
    pub(crate) pull: Recent<PullQuery, Arc<Open<Pull>>, 1>,
    pub(super) me: Recent<(), Me, 1>,
    pub(super) bookmarks: Bookmarks,
    pub(super) rosters: RosterCache,
    pub(super) unshown_reads: UnshownReads,
    pub(super) readings: Readings,
    /// When the agent last chose to say nothing in each pod, which leaves no message there.
    pub(super) silences: Recent<ObjectId, Time, 32>,
    pub(super) queues: Queues,
    pub(super) claims: ClaimCache,
    /// Digests of the records that calls have reported as made.
    pub(super) reported: Recent<u64, (), 64>,
    /// This kernel's posts come back without `id`, and were seen to be readable all the same.
    pub(super) lacks_postgres: AtomicBool,
    outage: AtomicBool,
}

impl Identity {
    pub fn new(endpoint: Arc<Endpoint>, token: Token) -> Arc<Self> {
        Arc::new(Self {
            client: Client::new(endpoint, token),
            inbox: Inbox::default(),
            pull: Recent::default(),
            me: Recent::default(),
            bookmarks: Bookmarks::default(),
            rosters: RosterCache::default(),
            unshown_reads: UnshownReads::default(),
            readings: Readings::default(),
            silences: Recent::default(),
            queues: Queues::default(),
            claims: ClaimCache::default(),
            reported: Recent::default(),
            lacks_postgres: AtomicBool::new(false),
            outage: AtomicBool::new(false),
        })
    }

    pub fn kernel_url(&self) -> &str {
        self.client.endpoint.base()
    }

    /// Remembers an outage, for the sake of a public seat.
    pub fn observe(&self, error: &ToolError) {
        self.outage.fetch_or(error.is_outage(), Ordering::Relaxed);
    }

    pub(crate) fn has_seen_outage(&self) -> bool {
        self.outage.load(Ordering::Relaxed)
    }
}
