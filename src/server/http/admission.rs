//! Reads the message in a request's body, under the limits on size, time and work in progress.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::http::StatusCode;
use futures::StreamExt;

use super::limits::{Capacity, Place, Work};
use super::refusal::Refusal;
use super::tenants::Tenant;
use crate::server::message::{self, Fault, Incoming, Unreadable};

const LARGE_BODY: usize = 256 << 10;
/// With no room for a call, a body up to this size is still read: it may be a cancel or a ping.
const SMALL_BODY: usize = 8 << 10;
const BODY_READ_TIME: Duration = Duration::from_secs(30);

/// Holds a request's places until it is dropped, and keeps its tenant from being forgotten.
pub struct Ticket {
    tenant: Arc<Tenant>,
    places: Vec<Place>,
}

impl Ticket {
    fn take(&mut self, capacity: &Capacity, work: Work) -> Result<(), Refusal> {
        capacity.take(work, &self.tenant.share).map(|place| self.places.push(place))
    }
}

pub fn admit_stream(capacity: &Capacity, tenant: Arc<Tenant>) -> Result<Ticket, Refusal> {
    let mut ticket = Ticket { tenant, places: Vec::new() };
    ticket.take(capacity, Work::Stream).map(|()| ticket)
}

pub async fn admit_message(
    capacity: &Capacity,
    tenant: Arc<Tenant>,
    body: Body,
) -> Result<(Ticket, Incoming), Refusal> {
    let mut ticket = Ticket { tenant, places: Vec::new() };
    let incoming = match ticket.take(capacity, Work::Call) {
        Ok(()) => {
            let bytes = read(body, message::SIZE_LIMIT, || ticket.take(capacity, Work::LargeBody));
            message::decode(bytes.await?)?
        }
        Err(no_room) => {
            let bytes = read(body, SMALL_BODY, || Ok(())).await.ok();
            let incoming = bytes.and_then(|bytes| message::decode(bytes).ok());
            incoming.filter(|incoming| !incoming.is_call()).ok_or(no_room)?
        }
    };
    Ok((ticket, incoming))
}

/// Calls `on_large` as soon as the body is known to be large, maybe before any of it is read.
async fn read(
    body: Body,
    limit: usize,
    on_large: impl FnOnce() -> Result<(), Refusal>,
) -> Result<Vec<u8>, Refusal> {
    let announced = usize::try_from(body.size_hint().lower()).unwrap_or(usize::MAX);
    let (mut chunks, mut bytes) = (body.into_data_stream(), Vec::new());
    let mut on_large = Some(on_large);
    let reading = async move {
        loop {
            let size = announced.max(bytes.len());
            if size > limit {
                return Err(Unreadable { id: None, fault: Fault::TooLong }.into());
            }
            if let Some(on_large) = on_large.take_if(|_| size > LARGE_BODY) {
                on_large()?;
            }
            bytes.reserve(size - bytes.len());
            let Some(chunk) = chunks.next().await else { return Ok(bytes) };
            let broken = |_| Refusal::new(StatusCode::BAD_REQUEST, "The body broke off.");
            bytes.extend_from_slice(&chunk.map_err(broken)?);
        }
    };
    let late = |_| Refusal::new(StatusCode::REQUEST_TIMEOUT, "The body did not arrive in time.");
    tokio::time::timeout(BODY_READ_TIME, reading).await.map_err(late)?
}
