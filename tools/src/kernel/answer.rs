//! Receives one HTTP answer within limits, and reads it as a result or a failure.

use std::time::Duration;

use jiff::fmt::rfc2822::DateTimeParser;
use reqwest::RequestBuilder;
use reqwest::header::{DATE, HeaderMap, LOCATION, RETRY_AFTER};
use serde::de::DeserializeOwned;

use super::failure::{Code, Details, Failure, Refusal};
use super::json::{self, Open};
use super::route::Spec;
use super::time::Time;
use super::token::Token;

pub const ANSWER_LIMIT: usize = 32 << 20;
pub const VALUE_LIMIT: usize = 2_000_000;
/// An error's body is shown whole up to this size, and otherwise only its start.
const SHOWN_BODY: usize = 16 << 10;
const SHOWN_TEXT: usize = 500;

pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Answer {
    pub(super) async fn receive(request: RequestBuilder, base: String) -> Result<Self, Failure> {
        let broken = |error| Failure::of_transport(&base, &error);
        let mut response = request.send().await.map_err(broken)?;
        let announced = response.content_length().unwrap_or(0);
        let mut body = Vec::with_capacity(announced.min(ANSWER_LIMIT as u64) as usize);
        while let Some(chunk) = response.chunk().await.map_err(broken)? {
            if announced > ANSWER_LIMIT as u64 || body.len() + chunk.len() > ANSWER_LIMIT {
                return Err(Failure::AnswerTooLarge(format!("{} MiB", ANSWER_LIMIT >> 20)));
            }
            body.extend_from_slice(&chunk);
        }
        let headers = std::mem::take(response.headers_mut());
        Ok(Self { status: response.status().as_u16(), headers, body })
    }

    /// Only the start of the body, for an answer that may come from anything and never end.
    pub(super) async fn receive_start(request: RequestBuilder) -> reqwest::Result<Self> {
        let (mut response, mut body) = (request.send().await?, Vec::new());
        while body.len() < SHOWN_BODY
            && let Some(chunk) = response.chunk().await?
        {
            body.extend_from_slice(&chunk);
        }
        let headers = std::mem::take(response.headers_mut());
        Ok(Self { status: response.status().as_u16(), headers, body })
    }

    pub fn header(&self, name: impl reqwest::header::AsHeaderName) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub(super) fn date(&self) -> Option<Time> {
        http_date(self.header(DATE)?)
    }

    /// How many requests the rate limit has left, and how soon it starts afresh.
    pub(super) fn allowance(&self) -> Option<(u64, Duration)> {
        let number = |name| self.header(name)?.trim().parse().ok();
        let reset = number("ratelimit-reset").unwrap_or(60).min(3600);
        Some((number("ratelimit-remaining")?, Duration::from_secs(reset)))
    }

    /// A `Retry-After` header holds seconds or a date.
    fn retry_after(&self) -> Option<Duration> {
        let header = self.header(RETRY_AFTER)?;
        header.trim().parse().map(Duration::from_secs).ok().or_else(|| {
            let millis = http_date(header)?.millis_since(Time::now());
            Some(Duration::from_millis(millis.try_into().unwrap_or(0)))
        })
    }

    pub(super) fn decode<T: DeserializeOwned>(mut self) -> Result<Open<T>, Failure> {
        let status = self.status;
        let text = self.checked_json()?;
        let unreadable = |why: String| Failure::Unreadable { status, why: start(&why).into() };
        let text = str::from_utf8(text).map_err(|error| unreadable(error.to_string()))?;
        json::decode(text).map_err(|error| unreadable(error.to_string()))
    }

    fn checked_json(&mut self) -> Result<&[u8], Failure> {
        if self.body.trim_ascii_start().starts_with(b"<") {
            return Err(Failure::Html(self.status));
        }
        if json::has_more_values_than(&self.body, VALUE_LIMIT) {
            return Err(Failure::AnswerTooLarge(format!("{VALUE_LIMIT} values")));
        }
        json::repair(&mut self.body);
        Ok(if self.status == 204 { b"{}" } else { &self.body })
    }

    /// What an answer that is not a 2xx means.
    pub(super) fn into_failure(mut self, route: &Spec, token: &Token) -> Failure {
        let status = self.status;
        if (300..400).contains(&status) {
            let place = self.header(LOCATION).and_then(|url| url.split(['?', '#']).next());
            return Failure::Redirected { status, to: start(place.unwrap_or("nowhere")).into() };
        }
        json::repair(&mut self.body);
        let text = String::from_utf8_lossy(&self.body);
        let text = token.redact(&text).map_or(text, Into::into);
        let details = serde_json::from_str::<Open<Details>>(&text).ok().map(|open| open.known);
        let is_json = details.is_some();
        let details = details.unwrap_or_default();
        let code = details.code.or(details.rule).or(details.reason);

        let is_for_people_only = route.newer_only && status == 401 && details.msg.is_some();
        let is_absent = status == 404 && !is_json;
        if is_absent || is_for_people_only || code == Some(Code::UnsupportedQueryParameters) {
            let what = match details.unsupported_query_params {
                Some(names) => format!("{} on {route}", start(&names.join(", "))),
                None => route.to_string(),
            };
            return Failure::MissingFeature { what, needs_newer: route.newer_only || is_json };
        }
        let said = details.message.as_ref().or(details.error.as_ref()).or(details.msg.as_ref());
        let whole = (text.len() <= SHOWN_BODY).then(|| serde_json::from_str(&text).ok()).flatten();
        Failure::Refused(Box::new(Refusal {
            status,
            said: said.map(|said| start(said).into()),
            code,
            retry_after: self.retry_after(),
            body: whole.unwrap_or_else(|| start(&text).into()),
            details,
        }))
    }
}

fn http_date(text: &str) -> Option<Time> {
    DateTimeParser::new().parse_timestamp(text).ok().map(Time::from)
}

fn start(text: &str) -> &str {
    &text[..text.floor_char_boundary(SHOWN_TEXT)]
}
