//! What the HTTP server adds to the handler: metrics, and noticing that a token was revoked.

use std::sync::Arc;
use std::time::Duration;

use commonly_tools::{Effect, Entry, Reply};

use super::metrics::Metrics;
use super::tenants::Tenant;
use crate::server::handler::Host;

pub struct HttpHost {
    pub metrics: Arc<Metrics>,
    pub tenant: Arc<Tenant>,
}

impl Host for HttpHost {
    /// Clients outlive a replica that stops, and still want the answers to their reads.
    fn interrupts_at_stop(&self, tool: &Entry) -> bool {
        tool.is_interruptible() && tool.effect != Effect::Read
    }

    fn on_reply(&self, tool: &'static Entry, reply: &Reply, elapsed: Duration) {
        self.metrics.record_call(tool.name, reply.is_error, elapsed);
        if reply.is_unauthorized {
            self.tenant.standing.doubt();
        }
    }
}
