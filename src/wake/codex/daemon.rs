//! A client of Codex's daemon, which holds the threads that its windows show.

use std::time::Duration;

use anyhow::{Context, bail};
use futures::{SinkExt, StreamExt};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::net::UnixStream;
use tokio::time::timeout;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;

use crate::settings::environment::codex_folder;

const SOCKET: &str = "app-server-control/app-server-control.sock";
const PATIENCE: Duration = Duration::from_secs(30);
const CHANGES: [&str; 3] = ["thread/started", "thread/status/changed", "thread/closed"];

pub struct Daemon {
    socket: WebSocketStream<UnixStream>,
    last_id: u64,
    /// Some thread has changed since [`Self::changed`] last returned.
    has_changed: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Thread {
    pub id: String,
    pub cwd: Option<std::path::PathBuf>,
    #[serde(default)]
    ephemeral: bool,
    parent_thread_id: Option<String>,
    #[serde(default)]
    preview: String,
    recency_at: Option<i64>,
    #[serde(default)]
    status: Value,
}

impl Thread {
    pub fn is_busy(&self) -> bool {
        self.status["type"] == "active"
    }

    /// In milliseconds. For a thread with no turn yet, the daemon gives the present time.
    pub fn last_used(&self) -> Option<i64> {
        self.recency_at.filter(|_| !self.preview.is_empty()).map(|seconds| seconds * 1000)
    }
}

impl Daemon {
    pub async fn connect() -> anyhow::Result<Self> {
        let path = codex_folder()?.join(SOCKET);
        // The path may be too long for a socket. What it links to is short.
        let target = path.canonicalize().unwrap_or_else(|_| path.clone());
        let stream = UnixStream::connect(target).await.with_context(|| {
            format!("Codex's daemon is not at {}; open Codex first", path.display())
        })?;
        let config = WebSocketConfig::default().read_buffer_size(8192);
        let opening =
            tokio_tungstenite::client_async_with_config("ws://localhost/", stream, Some(config));
        let (socket, _) = timeout(PATIENCE, opening).await.context("Codex does not answer")??;
        let mut daemon = Self { socket, last_id: 0, has_changed: false };
        let hello = json!({
            "clientInfo": { "name": crate::NAME, "version": crate::VERSION },
            "capabilities": { "experimentalApi": true },
        });
        daemon.call::<Value>("initialize", hello).await?;
        daemon.send(json!({ "jsonrpc": "2.0", "method": "initialized" })).await?;
        Ok(daemon)
    }

    /// The loaded threads that a person may be looking at.
    pub async fn threads(&mut self) -> anyhow::Result<Vec<Thread>> {
        #[derive(Deserialize)]
        struct Loaded {
            data: Vec<String>,
        }
        #[derive(Deserialize)]
        struct Read {
            thread: Thread,
        }
        let mut threads = Vec::new();
        for id in self.call::<Loaded>("thread/loaded/list", json!({})).await?.data {
            // A thread may be unloaded between the two calls.
            let read = self.try_call::<Read>("thread/read", json!({ "threadId": id })).await?;
            threads.extend(read.ok().map(|read| read.thread));
        }
        threads.retain(|thread| !thread.ephemeral && thread.parent_thread_id.is_none());
        Ok(threads)
    }

    /// What a thread knows of one of its MCP servers. It is empty if there is no such server.
    pub async fn server(&mut self, thread: &Thread, name: &str) -> anyhow::Result<Server> {
        // Without the name, Codex would start a new copy of every server.
        let query =
            json!({ "threadId": thread.id, "serverName": name, "detail": "toolsAndAuthOnly" });
        let listed = self.try_call::<Servers>("mcpServerStatus/list", query).await?;
        Ok(listed.ok().and_then(|listed| listed.data.into_iter().next()).unwrap_or_default())
    }

    /// Never `turn/start`, which would take over a turn that the person has just begun.
    pub async fn queue(&mut self, thread: &str, id: &str, text: &str) -> anyhow::Result<()> {
        let input = json!([{ "type": "text", "text": text }]);
        let message = json!({ "threadId": thread, "clientUserMessageId": id, "input": input });
        self.call::<Value>("thread/queue/add", message).await.map(drop)
    }

    /// Returns when a thread has begun, ended, or begun or ended a turn.
    pub async fn changed(&mut self) -> anyhow::Result<()> {
        while !std::mem::take(&mut self.has_changed) {
            self.receive().await?;
        }
        Ok(())
    }

    async fn call<T: DeserializeOwned>(
        &mut self,
        method: &str,
        params: Value,
    ) -> anyhow::Result<T> {
        let answer = self.try_call(method, params).await?;
        answer.or_else(|why| bail!("Codex refused {method}: {why}"))
    }

    /// The inner error is Codex's refusal, after which the connection is still of use.
    async fn try_call<T: DeserializeOwned>(
        &mut self,
        method: &str,
        params: Value,
    ) -> anyhow::Result<Result<T, String>> {
        self.last_id += 1;
        let id = self.last_id;
        let exchange = async {
            self.send(json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }))
                .await?;
            loop {
                let message = self.receive().await?;
                if message.method.is_none() && message.id == id {
                    return Ok(match message.result {
                        Some(result) => Ok(serde_json::from_str(result.get())?),
                        None => Err(message.error["message"].to_string()),
                    });
                }
            }
        };
        timeout(PATIENCE, exchange).await.context("Codex does not answer")?
    }

    async fn send(&mut self, message: Value) -> anyhow::Result<()> {
        Ok(self.socket.send(Message::text(message.to_string())).await?)
    }

    /// A request of Codex's, such as for an approval, is the person's to answer and is left alone.
    async fn receive(&mut self) -> anyhow::Result<Incoming> {
        loop {
            let frame = self.socket.next().await.context("Codex's daemon has ended")?;
            if let Message::Text(text) = frame.context("Codex's daemon has ended")? {
                let message: Incoming = serde_json::from_str(&text)?;
                self.has_changed |=
                    message.method.as_deref().is_some_and(|it| CHANGES.contains(&it));
                return Ok(message);
            }
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Incoming {
    id: Value,
    method: Option<String>,
    result: Option<Box<serde_json::value::RawValue>>,
    error: Value,
}

#[derive(Deserialize)]
struct Servers {
    data: Vec<Server>,
}

/// It leaves out the server's tools, which are most of the answer.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Server {
    pub http_origin: Option<String>,
    pub server_info: Value,
}
