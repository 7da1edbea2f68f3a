//! `--events`: offers mentions and assignments through the MCP Events extension.
//!
//! An open stream is the window, so the kernel is read only while there is one.

mod kinds;
mod log;
mod stream;

use commonly_tools::inbox::{Event, listener};
use kinds::Kind;
use log::Log;
use rmcp::model::{CustomRequest, ErrorCode, JsonObject, ServerConfig};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer};
use serde_json::{Value, json};
use stream::{Params, Stream};
use strum::VariantArray;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::listener::{Contexts, Listener};
use super::way::{Batch, Way, Window, WindowState};

const EXTENSION: &str = "io.modelcontextprotocol/events";
const NOT_FOUND: ErrorCode = ErrorCode(-32023);
const FORBIDDEN: ErrorCode = ErrorCode(-32024);
const UNSUPPORTED: ErrorCode = ErrorCode(-32026);

pub struct Events {
    log: watch::Sender<Log>,
    /// The kind of each open stream.
    streams: watch::Sender<Vec<Kind>>,
    window: WindowState,
    contexts: Contexts,
    stopping: CancellationToken,
}

pub fn introduce(server: &mut ServerConfig) {
    let extensions = server.capabilities.extensions.get_or_insert_default();
    extensions.insert(EXTENSION.into(), JsonObject::new());
}

impl Events {
    pub fn new(contexts: Contexts, stopping: CancellationToken) -> Self {
        let (log, streams) = (watch::Sender::new(Log::new()), watch::Sender::default());
        Self { log, streams, window: WindowState::default(), contexts, stopping }
    }

    pub(super) async fn run(&self, listener: &Listener) -> anyhow::Result<()> {
        let outcome = listener.run(self).await;
        self.log.send_modify(|log| log.ended = outcome.as_ref().err().map(ToString::to_string));
        outcome
    }

    /// The transport keeps a request's `arguments` apart from its other parameters.
    pub async fn answer(
        &self,
        request: CustomRequest,
        arguments: JsonObject,
        context: RequestContext<RoleServer>,
    ) -> Result<Value, ErrorData> {
        match request.method.as_str() {
            "events/list" => {
                let events: Value = Kind::VARIANTS.iter().map(|kind| kind.listing()).collect();
                Ok(json!({
                    "events": events, "resultType": "complete", "ttlMs": 0, "cacheScope": "private",
                }))
            }
            "events/stream" if !arguments.is_empty() => {
                Err(ErrorData::invalid_params("No event takes arguments.", None))
            }
            "events/stream" => self.stream(request.params.unwrap_or_default(), &context).await,
            "events/poll" | "events/subscribe" | "events/unsubscribe" => {
                Err(ErrorData::new(UNSUPPORTED, "Unsupported", None))
            }
            _ => Err(ErrorData::new(ErrorCode::METHOD_NOT_FOUND, request.method, None)),
        }
    }

    async fn stream(
        &self,
        params: Value,
        request: &RequestContext<RoleServer>,
    ) -> Result<Value, ErrorData> {
        let params: Params = serde_json::from_value(params)
            .map_err(|error| ErrorData::invalid_params(error.to_string(), None))?;
        let unknown = || ErrorData::new(NOT_FOUND, "NotFound", Some(json!({ "kind": "event" })));
        let kind = params.name.parse().map_err(|_| unknown())?;
        if let Some(reason) = self.log.borrow().ended.clone() {
            return Err(forbidden(reason));
        }
        let stream = Stream { kind, params, request };
        self.change_streams(|open| open.push(kind));
        // Events of this kind may have come while only the other kind was wanted.
        let _ = listener::reconsider(&(self.contexts)());
        tokio::select! {
            biased;
            () = request.ct.cancelled() => {}
            () = self.stopping.cancelled() => {}
            _ = stream.run(self.log.subscribe()) => {}
        }
        self.change_streams(|open| {
            if let Some(at) = open.iter().position(|other| *other == kind) {
                open.remove(at);
            }
        });
        Ok(json!({ "resultType": "complete", "_meta": stream.meta() }))
    }

    fn change_streams(&self, change: impl FnOnce(&mut Vec<Kind>)) {
        self.streams.send_modify(change);
        let is_open = !self.streams.borrow().is_empty();
        self.window.set(if is_open { Window::Idle } else { Window::Closed });
    }
}

fn forbidden(reason: String) -> ErrorData {
    ErrorData::new(FORBIDDEN, "Forbidden", Some(json!({ "reason": reason })))
}

impl Way for Events {
    const ENDS_ON_REFUSAL: bool = true;
    /// A client may open its stream again while the agent is still answering.
    const AGENT_GOES_WITH_WINDOW: bool = false;

    fn window(&self) -> &WindowState {
        &self.window
    }

    fn carries(&self, event: &Event, _is_open_question: impl FnOnce() -> bool) -> bool {
        Kind::of(event).is_some_and(|kind| self.streams.borrow().contains(&kind))
    }

    async fn deliver(&self, batch: &Batch) -> anyhow::Result<()> {
        for wake in &batch.wakes {
            if let Some(kind) = Kind::of(&wake.event) {
                self.log.send_modify(|log| log.add(kind, wake));
            }
        }
        Ok(())
    }
}
