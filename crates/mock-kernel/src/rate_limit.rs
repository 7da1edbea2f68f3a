//! One fixed window of requests per token.

use std::collections::HashMap;

use axum::http::HeaderMap;
use jiff::{SignedDuration, Timestamp};

use crate::response::ApiError;

const WINDOW: SignedDuration = SignedDuration::from_secs(60);

pub struct RateLimiter {
    limit: u32,
    windows: HashMap<String, Window>,
}

#[derive(Default)]
struct Window {
    ends_at: Timestamp,
    request_count: u32,
}

impl RateLimiter {
    pub fn new(limit: u32) -> Self {
        Self { limit, windows: HashMap::new() }
    }

    /// Counts one request, and writes the `RateLimit-*` headers of its response.
    pub fn count_request(
        &mut self,
        token: &str,
        now: Timestamp,
        headers: &mut HeaderMap,
    ) -> Result<(), ApiError> {
        let window = self.windows.entry(token.into()).or_default();
        if window.ends_at <= now {
            *window = Window { ends_at: now + WINDOW, request_count: 0 };
        }
        window.request_count += 1;
        let reset_seconds = window.ends_at.duration_since(now).as_secs_f64().ceil() as u32;
        if let Ok(policy) = format!("{};w=60", self.limit).parse() {
            headers.insert("ratelimit-policy", policy);
        }
        let remaining = self.limit.saturating_sub(window.request_count);
        headers.insert("ratelimit-limit", self.limit.into());
        headers.insert("ratelimit-remaining", remaining.into());
        headers.insert("ratelimit-reset", reset_seconds.into());
        if window.request_count <= self.limit {
            return Ok(());
        }
        headers.insert("retry-after", reset_seconds.into());
        let message = format!("rate limit exceeded: {} requests per 60s", self.limit);
        Err(ApiError::from_code(429, "rate_limited", message))
    }
}
