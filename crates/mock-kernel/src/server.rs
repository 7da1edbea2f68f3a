//! HTTP: rate limit, authentication, dispatch and long polls.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use axum::Router;
use axum::extract::{DefaultBodyLimit, Path, Query, State};
use axum::http::header::AUTHORIZATION;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{Html, IntoResponse};
use axum::routing::{get, on};
use bytes::Bytes;
use serde_json::json;
use tokio::sync::watch;

use crate::control::Options;
use crate::rate_limit::RateLimiter;
use crate::request::{Parameters, Request, parse_body};
use crate::response::{ApiError, ApiResult, respond_ok};
use crate::routes::{self, Access, Handler, RUNTIME, Route};
use crate::seed;
use crate::state::{KernelState, UserIndex};

/// The largest upload, and room for its multipart framing.
const MAX_BODY_BYTES: usize = 11 << 20;
const MAX_POLL_WAIT_MILLIS: u64 = 25_000;

pub struct Server {
    pub state: Mutex<KernelState>,
    pub stats: Mutex<RequestStats>,
    /// While true, a poll takes its events but does not respond.
    pub polls_stalled: watch::Sender<bool>,
    rate_limiter: Option<Mutex<RateLimiter>>,
    latency: Duration,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct RequestStats {
    pub request_count: usize,
    pub poll_count: usize,
    /// The most requests that were within `Options::latency` at once, not counting
    /// `/installations`, which a client sends at startup.
    pub max_concurrency: usize,
    pub(crate) concurrency: usize,
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Counts a request in `concurrency` until it ends or is cancelled.
struct InFlight<'a> {
    stats: &'a Mutex<RequestStats>,
    weight: usize,
}

impl Drop for InFlight<'_> {
    fn drop(&mut self) {
        lock(self.stats).concurrency -= self.weight;
    }
}

impl Server {
    pub fn new(options: &Options) -> Arc<Self> {
        Arc::new(Self {
            state: seed::build_state().into(),
            stats: Mutex::default(),
            polls_stalled: watch::Sender::new(false),
            rate_limiter: options.rate_limit.map(|limit| RateLimiter::new(limit).into()),
            latency: options.latency,
        })
    }

    pub fn build_router(self: Arc<Self>) -> Router {
        let mut router = Router::new();
        for route in routes::list_routes() {
            let path = route.path.clone();
            let method = route.method;
            let route = Arc::new(route);
            let serve = async move |State(server): State<Arc<Self>>,
                                    Path(path): Path<Parameters>,
                                    Query(query): Query<Parameters>,
                                    headers: HeaderMap,
                                    body: Bytes| {
                let mut response_headers = HeaderMap::new();
                server.simulate_latency(&route).await;
                let result = async {
                    let caller = server.admit_request(&route, &headers, &mut response_headers)?;
                    let (body, upload) = parse_body(&headers, body).await;
                    let request = Request { caller, path, query, headers, body, upload };
                    match route.handler {
                        Handler::Immediate(handle) => handle(&mut lock(&server.state), &request),
                        Handler::LongPoll => server.poll_events(&request).await,
                    }
                };
                let result = result.await;
                (response_headers, result).into_response()
            };
            router = router.route(&path, on(method, serve));
        }
        let not_found = async |method: Method, uri: Uri| {
            (StatusCode::NOT_FOUND, Html(format!("<pre>Cannot {method} {}</pre>", uri.path())))
        };
        let health = async || respond_ok(json!({ "status": "healthy", "version": "1.0.0" }));
        router
            .route("/api/health", get(health))
            .fallback(not_found)
            .method_not_allowed_fallback(not_found)
            .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
            .with_state(self)
    }

    async fn simulate_latency(&self, route: &Route) {
        lock(&self.stats).request_count += 1;
        if self.latency.is_zero() {
            return;
        }
        let weight = usize::from(!route.path.ends_with("/installations"));
        {
            let mut stats = lock(&self.stats);
            stats.concurrency += weight;
            stats.max_concurrency = stats.max_concurrency.max(stats.concurrency);
        }
        let _in_flight = InFlight { stats: &self.stats, weight };
        tokio::time::sleep(self.latency).await;
    }

    /// Applies the rate limit, then authenticates the bearer token.
    fn admit_request(
        &self,
        route: &Route,
        headers: &HeaderMap,
        response_headers: &mut HeaderMap,
    ) -> ApiResult<UserIndex> {
        let header = headers.get(AUTHORIZATION).and_then(|header| header.to_str().ok());
        let token = header.and_then(|header| header.strip_prefix("Bearer ")).unwrap_or_default();
        let mut state = lock(&self.state);
        let is_runtime = route.path.starts_with(RUNTIME);
        if let Some(limiter) = &self.rate_limiter
            && is_runtime
            && !matches!(route.handler, Handler::LongPoll)
        {
            lock(limiter).count_request(token, state.get_time(), response_headers)?;
        }
        let caller = seed::authenticate_token(&mut state, token);
        let caller = caller.filter(|caller| match route.access {
            Access::Agent => state[*caller].is_agent(),
            Access::Person => !state[*caller].is_agent(),
            Access::Anyone => true,
        });
        let caller = caller.ok_or_else(|| match route.access {
            Access::Agent if token.is_empty() => ApiError::from_message(401, "Missing agent token"),
            Access::Agent | Access::Anyone if is_runtime || token.starts_with("cm_agent_") => {
                ApiError::from_message(401, "Invalid agent token")
            }
            _ => ApiError::from_msg(401, "Token is not valid"),
        })?;
        state.run_timers(caller);
        Ok(caller)
    }

    async fn poll_events(&self, request: &Request) -> ApiResult {
        lock(&self.stats).poll_count += 1;
        let wait = request.get_query("waitMs").filter(|_| request.get_query("onlyIds").is_none());
        let wait_millis = wait.and_then(|millis| millis.parse().ok()).unwrap_or(0);
        let wait = Duration::from_millis(wait_millis.min(MAX_POLL_WAIT_MILLIS));
        let deadline = tokio::time::Instant::now() + wait;
        let signal = lock(&self.state)[request.caller].inbox.signal.clone();
        let page = loop {
            // Created before the inbox is read, so that no notification is missed.
            let notified = signal.notified();
            let page = routes::take_event_page(&mut lock(&self.state), request);
            if page["inboxCount"] != 0 || tokio::time::timeout_at(deadline, notified).await.is_err()
            {
                break page;
            }
        };
        // `self` owns the sender, so the channel cannot be closed.
        drop(self.polls_stalled.subscribe().wait_for(|is_stalled| !is_stalled).await);
        respond_ok(page)
    }
}
