//! Sends one agent's requests, with their deadline and retries.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::FutureExt;
use reqwest::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, HeaderValue};
use serde::de::DeserializeOwned;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::answer::Answer;
use super::endpoint::Endpoint;
use super::failure::{Doubt, Error, Failure};
use super::json::Open;
use super::patience::Patience;
use super::retry::Retries;
use super::route::{Encoded, Path, Payload, Route, Spec};
use super::screen::Screen;
use super::sync::lock;
use super::token::Token;

/// How long a write that has outlived its deadline is waited for in the background.
const LATE_WRITE: Duration = Duration::from_secs(300);
/// Bulk reads leave this many requests of a rate limit for the agent's posts.
const RESERVE: u64 = 30;

pub struct Client {
    pub endpoint: Arc<Endpoint>,
    pub token: Token,
    /// Routes whose rate limit is nearly spent, and when it starts afresh.
    nearly_spent: Mutex<Vec<(&'static Spec, Instant)>>,
}

/// A 2xx answer, for a caller that needs more than its body.
pub struct Reply<T> {
    pub body: T,
    pub status: u16,
    /// Set if an earlier try of this request may have been applied.
    pub earlier_try: Option<Doubt>,
}

impl Client {
    pub fn new(endpoint: Arc<Endpoint>, token: Token) -> Self {
        Self { endpoint, token, nearly_spent: Mutex::default() }
    }

    pub fn screen(&self) -> Screen<'_> {
        Screen(&self.token)
    }

    pub async fn send<P: Path, I: Payload, O: DeserializeOwned>(
        &self,
        route: &'static Route<P, I, O>,
        path: P,
        request: &I,
        patience: &Patience,
    ) -> Result<Open<O>, Error> {
        Ok(self.send_for_reply(route, path, request, patience).await?.body)
    }

    pub async fn send_for_reply<P: Path, I: Payload, O: DeserializeOwned>(
        &self,
        route: &'static Route<P, I, O>,
        path: P,
        request: &I,
        patience: &Patience,
    ) -> Result<Reply<Open<O>>, Error> {
        let (route, sent_at) = (&route.spec, Instant::now());
        let Reply { body, status, earlier_try } =
            self.exchange(route, &path, request, patience).await?;
        let body = body.decode().map_err(|failure| {
            let doubt = (!route.is_read()).then_some(Doubt { sent_at });
            Error { route, failure, doubt }
        })?;
        Ok(Reply { body, status, earlier_try })
    }

    /// One of many reads for a scan or a search. These share a cap across the process, and stop
    /// before they use up a rate limit that the agent needs for posting.
    pub async fn send_in_bulk<P: Path, I: Payload, O: DeserializeOwned>(
        &self,
        route: &'static Route<P, I, O>,
        path: P,
        request: &I,
        patience: &Patience,
    ) -> Result<Open<O>, Error> {
        let fail = |failure| Error { route: &route.spec, failure, doubt: None };
        let _own = patience.bulk_slots.acquire().await;
        let shared = timeout_at(patience.deadline(), self.endpoint.bulk.acquire()).await;
        let _shared = shared.map_err(|_| fail(Failure::TimedOut(patience.timeout)))?;
        if let Some(resets_in) = self.nearly_spent_for(&route.spec) {
            return Err(fail(Failure::Sparing { resets_in }));
        }
        self.send(route, path, request, patience).await
    }

    /// The answer's bytes, for a route that does not answer in JSON.
    pub async fn download<P: Path>(
        &self,
        route: &'static Route<P, (), Answer>,
        path: P,
        patience: &Patience,
    ) -> Result<Vec<u8>, Error> {
        Ok(self.exchange(&route.spec, &path, &(), patience).await?.body.body)
    }

    /// Tries until there is a 2xx answer, or no safe reason to try again.
    async fn exchange(
        &self,
        route: &'static Spec,
        path: &dyn Path,
        request: &dyn Payload,
        patience: &Patience,
    ) -> Result<Reply<Answer>, Error> {
        let unsent = |failure| Error { route, failure, doubt: None };
        let path = route.fill(&path.segments()).map_err(unsent)?;
        let request = request.encode(route).map_err(unsent)?;
        let mut retries = Retries::new(route.repeat);
        let (mut may_reload, mut doubt) = (true, None::<Doubt>);
        loop {
            let (bearer, sent_at) = (self.token.header(), Instant::now());
            let attempt = self.attempt(route, &path, &request, bearer.clone(), patience);
            let (failure, is_in_flight) = match attempt.await {
                Attempt::Answered(answer) if (200..300).contains(&answer.status) => {
                    if !route.is_read() {
                        patience.record_write();
                    }
                    return Ok(Reply { status: answer.status, body: answer, earlier_try: doubt });
                }
                Attempt::Answered(answer) => {
                    if answer.status == 401 && std::mem::take(&mut may_reload) {
                        self.token.reload();
                        if self.token.header() != bearer {
                            continue;
                        }
                    }
                    (answer.into_failure(route, &self.token), false)
                }
                Attempt::Failed(failure) => (failure, false),
                Attempt::Outlived => (Failure::TimedOut(patience.timeout), true),
            };
            if !route.is_read() && (is_in_flight || failure.leaves_doubt()) {
                doubt.get_or_insert(Doubt { sent_at });
            }
            let pause = retries.pause_after(&failure, patience.time_left());
            tracing::debug!(%route, ?pause, "request failed");
            let Some(pause) = pause else { return Err(Error { route, failure, doubt }) };
            tokio::select! {
                () = sleep(pause) => {}
                () = patience.abandoned() => {
                    return Err(Error { route, failure: Failure::Cancelled, doubt });
                }
            }
        }
    }

    async fn attempt(
        &self,
        route: &'static Spec,
        path: &str,
        request: &Encoded,
        bearer: Option<HeaderValue>,
        patience: &Patience,
    ) -> Attempt {
        let _slot = patience.slots.acquire().await;
        if patience.time_left().is_zero() {
            return Attempt::Failed(Failure::TimedOut(patience.timeout));
        }
        let request = match self.build(route, path, request, bearer).await {
            Ok(request) => request,
            Err(failure) => return Attempt::Failed(failure),
        };
        let mut transfer = Box::pin(Answer::receive(request, self.endpoint.base().into()));
        // A write that has left is never cut off, or its outcome would be unknown.
        let may_abandon = route.is_read() || patience.cancel.is_cancelled();
        let outcome = tokio::select! {
            biased;
            () = patience.abandoned(), if may_abandon => Ok(Err(Failure::Cancelled)),
            outcome = timeout_at(patience.deadline(), &mut transfer) => outcome,
        };
        match outcome {
            Ok(Ok(answer)) => {
                self.learn_from(route, &answer);
                Attempt::Answered(answer)
            }
            Ok(Err(failure)) => Attempt::Failed(failure),
            Err(_) => {
                // If it landed after the next write on the same thing, it would undo that one.
                let guards = patience.guards();
                if !route.is_read() && !guards.is_empty() {
                    tokio::spawn(timeout(LATE_WRITE, transfer).map(|_| drop(guards)));
                }
                Attempt::Outlived
            }
        }
    }

    async fn build(
        &self,
        route: &Spec,
        path: &str,
        request: &Encoded,
        bearer: Option<HeaderValue>,
    ) -> Result<reqwest::RequestBuilder, Failure> {
        let client = self.endpoint.client().await?;
        let to = |query: &str| {
            client.request(route.method.clone(), [self.endpoint.base(), path, query].concat())
        };
        let request = apply_encoded(request, &to);
        let request = request.header(ACCEPT, HeaderValue::from_static("application/json"));
        Ok(bearer
            .into_iter()
            .fold(request, |request, bearer| request.header(AUTHORIZATION, bearer)))
    }

    fn learn_from(&self, route: &'static Spec, answer: &Answer) {
        if let Some(kernel_time) = answer.date() {
            self.endpoint.set_clock(kernel_time);
        }
        if let Some((..=RESERVE, resets_in)) = answer.allowance() {
            let mut nearly_spent = lock(&self.nearly_spent);
            nearly_spent.retain(|(other, _)| *other != route);
            nearly_spent.push((route, Instant::now() + resets_in));
        }
    }

    fn nearly_spent_for(&self, route: &Spec) -> Option<Duration> {
        let nearly_spent = lock(&self.nearly_spent);
        let (_, until) = nearly_spent.iter().find(|(other, _)| *other == route)?;
        until.checked_duration_since(Instant::now())
    }
}

/// `start` begins a request with the given query string.
fn apply_encoded(
    request: &Encoded,
    start: &dyn Fn(&str) -> reqwest::RequestBuilder,
) -> reqwest::RequestBuilder {
    match request {
        Encoded::Query(query) => start(query),
        Encoded::Body(kind, bytes) => start("").header(CONTENT_TYPE, kind).body(bytes.clone()),
        Encoded::WithHeader(name, value, rest) => apply_encoded(rest, start).header(*name, value),
    }
}

enum Attempt {
    Answered(Answer),
    Failed(Failure),
    /// The deadline came before the answer.
    Outlived,
}
