//! One `events/stream` request: it sends a kind's events from the log, with heartbeats between.

use std::time::Duration;

use jiff::Timestamp;
use rmcp::model::{CustomNotification, ServerNotification};
use rmcp::service::RequestContext;
use rmcp::{RoleServer, ServiceError};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::time::timeout;

use super::kinds::Kind;
use super::log::Log;

const HEARTBEAT_MS: f64 = 30_000.0;
const SHORTEST_HEARTBEAT_MS: f64 = 5_000.0;
const LONGEST_HEARTBEAT_MS: f64 = 60_000.0;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Params {
    #[serde(default)]
    pub name: String,
    cursor: Option<String>,
    max_age_ms: Option<f64>,
    heartbeat_ms: Option<f64>,
}

pub struct Stream<'a> {
    pub kind: Kind,
    pub params: Params,
    pub request: &'a RequestContext<RoleServer>,
}

impl Stream<'_> {
    /// Returns when the log has ended or the client has gone.
    pub async fn run(&self, mut log: watch::Receiver<Log>) -> Result<(), ServiceError> {
        let asked = self.params.heartbeat_ms.filter(|ms| *ms > 0.0).unwrap_or(HEARTBEAT_MS);
        let heartbeat = asked.clamp(SHORTEST_HEARTBEAT_MS, LONGEST_HEARTBEAT_MS) as u64;
        let (mut position, truncated) = log.borrow().resume(self.params.cursor.as_deref());
        let (cursor, replayed) = (log.borrow().cursor(position), log.borrow().head);
        let active = json!({ "cursor": cursor, "truncated": truncated, "heartbeatMs": heartbeat });
        self.send("active", active).await?;
        loop {
            let has_news =
                |log: &Log| log.ended.is_some() || log.next(self.kind, position).is_some();
            let _ = timeout(Duration::from_millis(heartbeat), log.wait_for(has_news)).await;
            let (next, ended, cursor) = {
                let log = log.borrow();
                (log.next(self.kind, position), log.ended.clone(), log.cursor(log.head))
            };
            match (next, ended) {
                (Some(entry), _) => {
                    position = entry.position;
                    if position > replayed || !self.is_too_old(entry.time) {
                        self.send("event", entry.params).await?;
                    }
                }
                (None, Some(reason)) => {
                    return self
                        .send("terminated", json!({ "error": super::forbidden(reason) }))
                        .await;
                }
                (None, None) => self.send("heartbeat", json!({ "cursor": cursor })).await?,
            }
        }
    }

    fn is_too_old(&self, time: Timestamp) -> bool {
        let age = Timestamp::now().duration_since(time).as_millis_f64();
        self.params.max_age_ms.is_some_and(|most| age > most)
    }

    pub fn meta(&self) -> Value {
        json!({ "io.modelcontextprotocol/subscriptionId": self.request.id })
    }

    async fn send(&self, what: &str, mut params: Value) -> Result<(), ServiceError> {
        params["_meta"] = self.meta();
        let notice = CustomNotification::new(format!("notifications/events/{what}"), Some(params));
        self.request.peer.send_notification(ServerNotification::CustomNotification(notice)).await
    }
}
