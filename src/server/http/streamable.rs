//! Streamable HTTP at `/mcp`. It keeps no session: each POST carries one message.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::response::Response;
use commonly_tools::Selection;
use rmcp::model::{ClientJsonRpcMessage, ClientNotification, ClientRequest, JsonRpcMessage};

use super::fleet::Fleet;
use super::gate::{self, Passed};
use super::refusal::Refusal;
use super::running::RunningCalls;
use super::{admission, guards};
use crate::server::parcel::Parcel;

pub async fn post(State(fleet): State<Arc<Fleet>>, request: Request) -> Result<Response, Refusal> {
    let (head, body) = request.into_parts();
    let tenant = guards::authenticate(&fleet, &head.headers).await?;
    let handler = fleet.handler(&tenant, &head.headers)?;
    let (ticket, incoming) =
        admission::admit_message(&fleet.capacity, tenant.clone(), body).await?;
    let parcel = Parcel::new(incoming.arguments, ticket);
    track(&tenant.running, incoming.message, &handler.selection, &parcel);
    let response = match gate::pass(handler.clone(), head, incoming.envelope).await {
        Passed::Answered(response) => response,
        Passed::Call(call) => call.answer(handler, parcel).await,
    };
    if tenant.standing.is_doubted() {
        fleet.tenants.verify(&tenant).await?;
    }
    Ok(response)
}

/// A stateless server has no standalone stream to offer, and no session to delete.
pub async fn other_method(
    State(fleet): State<Arc<Fleet>>,
    request: Request,
) -> Result<StatusCode, Refusal> {
    let (head, _) = request.into_parts();
    guards::authenticate(&fleet, &head.headers).await?;
    Ok(StatusCode::METHOD_NOT_ALLOWED)
}

/// Notes a tool call, or acts on a cancel. Without sessions, rmcp ignores every notification.
fn track(
    running: &RunningCalls,
    message: ClientJsonRpcMessage,
    tools: &Selection,
    parcel: &Arc<Parcel>,
) {
    match message {
        JsonRpcMessage::Request(request) => {
            if let ClientRequest::CallToolRequest(call) = request.request
                && let Ok(tool) = tools.find(&call.params.name)
            {
                running.add(request.id, tool.is_interruptible(), parcel);
            }
        }
        JsonRpcMessage::Notification(note) => {
            if let ClientNotification::CancelledNotification(cancel) = note.notification
                && let Some(id) = cancel.params.request_id
            {
                running.cancel(&id);
            }
        }
        _ => {}
    }
}
