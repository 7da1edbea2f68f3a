//! A place in a chat's history, as a model names it: a message, or a moment.

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{Span, SpanRelativeTo, Timestamp, Unit};

use crate::kernel::excerpt;
use crate::workspace::links::MessageRef;
use crate::workspace::prelude::*;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Position {
    Message(MessageId),
    Time(Time),
}

impl Position {
    pub fn parse(argument: &str, text: &str, now: Time) -> Result<Self> {
        let message = || MessageRef::parse(text).ok().map(|message| Self::Message(message.id()));
        time(text, now).map(Self::Time).or_else(message).ok_or_else(|| {
            ToolError::invalid(format!(
                "Argument {argument}: {:?} is not a message id, {TIMES}.",
                excerpt(text)
            ))
        })
    }
}

const TIMES: &str = "a time like 2027-01-31T09:00:00Z, or a span like 2h";

pub fn parse_time(argument: &str, text: &str, now: Time) -> Result<Time> {
    let wrong = || format!("Argument {argument}: {:?} is not {TIMES}.", excerpt(text));
    time(text, now).ok_or_else(|| ToolError::invalid(wrong()))
}

fn time(text: &str, now: Time) -> Option<Time> {
    let text = text.trim();
    // Message ids are far below a billion, so such numbers are Unix times.
    let timestamp = match text.parse::<i64>() {
        Ok(seconds @ 1_000_000_000..10_000_000_000) => Timestamp::from_second(seconds).ok(),
        Ok(millis @ 1_000_000_000_000..) => Timestamp::from_millisecond(millis).ok(),
        Ok(_) => return None,
        Err(_) => (text.parse().ok())
            .or_else(|| TimeZone::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok()),
    };
    timestamp.map(Time::from).or_else(|| {
        // jiff would take a time of day, such as 09:30:00, for a span.
        let span = text.parse::<Span>().ok().filter(|_| !text.contains(':'))?;
        let millis = span.abs().total((Unit::Millisecond, SpanRelativeTo::days_are_24_hours()));
        Some(now.plus_millis(-(millis.ok()? as i64)))
    })
}
