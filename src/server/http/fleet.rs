//! The state that all requests to the HTTP server share.

use std::sync::Arc;

use axum::http::{HeaderMap, StatusCode};
use commonly_tools::kernel::wire::tasks::{COPY_HEADER, CopyId};
use commonly_tools::{Options, RunningCopy, Selection};
use tokio_util::sync::CancellationToken;

use super::flags::HttpFlags;
use super::guards;
use super::host::HttpHost;
use super::limits::Capacity;
use super::metrics::Metrics;
use super::refusal::Refusal;
use super::tenants::{Tenant, Tenants};
use crate::server::handler::Handler;
use crate::server::seat::Seat;

pub struct Fleet {
    pub flags: HttpFlags,
    pub selection: Arc<Selection>,
    pub options: Arc<Options>,
    pub tenants: Tenants,
    pub capacity: Capacity,
    pub metrics: Arc<Metrics>,
    pub stopping: CancellationToken,
    /// Cancelled when the last call has ended, after `stopping`.
    pub drained: CancellationToken,
}

impl Fleet {
    pub fn handler(&self, tenant: &Arc<Tenant>, headers: &HeaderMap) -> Result<Handler, Refusal> {
        Ok(Handler {
            seat: Arc::new(Seat::Known(tenant.identity.clone())),
            selection: guards::narrowed(&self.selection, headers)?,
            options: self.resolve_options(headers)?,
            stopping: self.stopping.clone(),
            host: Arc::new(HttpHost { metrics: self.metrics.clone(), tenant: tenant.clone() }),
        })
    }

    /// One token can serve several running copies of an agent, so each request names its own.
    fn resolve_options(&self, headers: &HeaderMap) -> Result<Arc<Options>, Refusal> {
        let Some(header) = headers.get(COPY_HEADER).filter(|header| !header.is_empty()) else {
            return Ok(self.options.clone());
        };
        let id = CopyId::parse(header.to_str().unwrap_or_default()).map_err(|_| {
            let message = "X-Commonly-Copy must be 16 to 64 letters, digits, `_` and `-`.";
            Refusal::new(StatusCode::BAD_REQUEST, message)
        })?;
        Ok(Arc::new(Options { running_copy: RunningCopy::Named(id), ..(*self.options).clone() }))
    }
}
