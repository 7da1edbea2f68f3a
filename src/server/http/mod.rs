//! One process for a whole fleet: Streamable HTTP at `/mcp`, and the older transport at `/sse`.

mod admission;
mod call;
mod flags;
mod fleet;
mod gate;
mod guards;
mod host;
mod limits;
mod listener;
mod metrics;
mod refusal;
mod running;
mod sse;
mod streamable;
mod tenants;
mod token_check;

use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::Context;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::{Router, middleware};
use commonly_tools::{FilePolicy, Options};
pub use flags::HttpFlags;
use fleet::Fleet;
use tokio_util::sync::CancellationToken;

use super::signal;
use crate::sandbox;
use crate::settings::{self, Settings};

pub async fn serve(
    address: SocketAddr,
    flags: HttpFlags,
    settings: Settings,
) -> anyhow::Result<()> {
    // Unlike a stdio server, this one has an operator who sees it fail.
    settings.problem.map_or(Ok(()), Err)?;
    let endpoint = match settings.options.sandbox {
        true => sandbox::start_endpoint().await?,
        false => settings::endpoint(settings.connection.url()?.value),
    };
    // The Commonly CLI sets `public_seat` and `receipt` for one agent, so a fleet ignores them.
    let options = Arc::new(Options {
        files: FilePolicy::Remote,
        public_seat: false,
        receipt: None,
        running_copy: commonly_tools::RunningCopy::Unknown,
        ..(*settings.options).clone()
    });
    let fleet = Arc::new(Fleet {
        flags,
        selection: Arc::new(settings.selection.without_local_files()),
        tenants: tenants::Tenants::new(endpoint, options.clone()),
        options,
        capacity: limits::Capacity::default(),
        metrics: Arc::default(),
        stopping: CancellationToken::new(),
        drained: CancellationToken::new(),
    });
    signal::forward_to(&fleet.stopping)?;
    let router = Router::new()
        .route("/mcp", post(streamable::post).fallback(streamable::other_method))
        .merge(sse::routes())
        .route("/metrics", get(metrics_page))
        .layer(middleware::from_fn_with_state(fleet.clone(), guards::check_host_and_origin))
        // Kubernetes probes by the pod's address, which is not known in advance.
        .route("/healthz", get(async || "ok\n"))
        .with_state(fleet.clone());
    let socket = listener::bind(address).with_context(|| format!("cannot listen on {address}"))?;
    tracing::info!(address = %socket.local_addr()?, "listening");
    listener::serve(socket, router, &fleet).await;
    fleet.tenants.put_events_back(&fleet.options).await;
    Ok(())
}

async fn metrics_page(State(fleet): State<Arc<Fleet>>) -> impl IntoResponse {
    let page = fleet.metrics.render(fleet.tenants.count(), fleet.capacity.calls_in_flight());
    ([(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], page)
}
