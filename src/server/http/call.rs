//! Runs a tool call from `/mcp`. The answer is JSON, or a stream if progress comes first.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use futures::{FutureExt, StreamExt, stream};
use rmcp::model::{
    CallToolRequestParams, JsonRpcMessage, ProgressNotification, ProgressToken, ProtocolVersion,
    RequestId, ServerJsonRpcMessage, ServerResult,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer};
use tokio::sync::mpsc;

use super::sse;
use crate::server::form::Form;
use crate::server::handler::{Handler, progress};
use crate::server::outgoing;
use crate::server::parcel::Parcel;

/// Messages are boxed, because a channel reserves its slots up front.
type Outlet = mpsc::Sender<Box<ServerJsonRpcMessage>>;

pub struct AcceptedCall {
    id: RequestId,
    tool: String,
    form: Form,
    progress_token: Option<ProgressToken>,
    /// The client's revision of the protocol knows no `resultType`.
    is_legacy: bool,
}

impl AcceptedCall {
    pub fn new(request: CallToolRequestParams, context: &RequestContext<RoleServer>) -> Self {
        let version = context.protocol_version();
        Self {
            id: context.id.clone(),
            tool: request.name.into(),
            form: Form::of(context),
            progress_token: context.meta.get_progress_token(),
            is_legacy: version.is_none_or(|version| version < ProtocolVersion::V_2026_07_28),
        }
    }

    pub async fn answer(self, handler: Handler, parcel: Arc<Parcel>) -> Response {
        let (outlet, mut messages) = mpsc::channel(1);
        let cancel_if_client_goes = parcel.cancel.clone().drop_guard();
        // In a task of its own, a write runs to its end even if the client goes.
        tokio::spawn(self.run(handler, parcel, outlet));
        match messages.recv().await {
            Some(first) if matches!(*first, JsonRpcMessage::Notification(_)) => {
                let later = stream::poll_fn(move |cx| {
                    let _lives_as_long_as_the_stream = &cancel_if_client_goes;
                    messages.poll_recv(cx)
                });
                let all = stream::iter([first]).chain(later);
                sse::event_stream(all.filter_map(async |message| sse::event(&message)))
            }
            only => match only.and_then(|message| outgoing::encode(&message).ok()) {
                Some(json) => ([(CONTENT_TYPE, "application/json")], json).into_response(),
                None => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
            },
        }
    }

    async fn run(self, handler: Handler, parcel: Arc<Parcel>, outlet: Outlet) {
        let reports = outlet.clone();
        let progress = self.progress_token.map(|token| {
            progress(token, move |report| {
                let note = JsonRpcMessage::notification(ProgressNotification::new(report).into());
                let (reports, note) = (reports.clone(), Box::new(note));
                Box::pin(async move { drop(reports.send(note).await) })
            })
        });
        let arguments = parcel.take_arguments().unwrap_or_default();
        let running = handler.run(&self.tool, arguments, parcel.cancel.clone(), progress);
        let message = Box::new(match AssertUnwindSafe(running).catch_unwind().await {
            Ok(reply) => {
                let mut result = self.form.result(reply);
                result.result_type.take_if(|_| self.is_legacy);
                JsonRpcMessage::response(ServerResult::CallToolResult(result), self.id)
            }
            Err(_panic) => {
                let error = ErrorData::internal_error("The call failed inside the server.", None);
                JsonRpcMessage::error(error, Some(self.id))
            }
        });
        // The client may send its next call as soon as it has this answer.
        drop(parcel);
        let _ = outlet.send(message).await;
    }
}
