//! Lets rmcp check a request to `/mcp`, and answer it unless it is a tool call.
//!
//! rmcp keeps about 60 KB of queues for as long as it serves a request, and a fleet's calls wait
//! for minutes. So a call that it accepts is handed back, to run when those have been freed.

use std::sync::{Arc, Mutex};

use axum::body::Body;
use axum::extract::Request;
use axum::http::header::{AUTHORIZATION, CONTENT_LENGTH};
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use commonly_tools::kernel::lock;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ListToolsResult,
    PaginatedRequestParams, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tokio::sync::Semaphore;

use super::call::AcceptedCall;
use crate::server::Handler;

pub enum Passed {
    Answered(Response),
    Call(AcceptedCall),
}

/// Nothing here waits, and a burst would otherwise have all its queues at once.
static AT_ONCE: Semaphore = Semaphore::const_new(8);

pub async fn pass(handler: Handler, mut head: Parts, envelope: Vec<u8>) -> Passed {
    let _turn = AT_ONCE.acquire().await;
    head.headers.remove(AUTHORIZATION);
    head.headers.remove(CONTENT_LENGTH);
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .disable_allowed_hosts();
    let gate = Gate { handler, accepted: Arc::default() };
    let (accepted, sessions) = (gate.accepted.clone(), Arc::new(NeverSessionManager::default()));
    let service = StreamableHttpService::new(move || Ok(gate.clone()), sessions, config);
    let response = Box::pin(service.handle(Request::from_parts(head, Body::from(envelope)))).await;
    let call = lock(&accepted).take();
    call.map_or_else(|| Passed::Answered(response.into_response()), Passed::Call)
}

#[derive(Clone)]
struct Gate {
    handler: Handler,
    accepted: Arc<Mutex<Option<AcceptedCall>>>,
}

impl ServerHandler for Gate {
    fn get_info(&self) -> ServerConfig {
        self.handler.get_info()
    }

    async fn list_tools(
        &self,
        page: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        self.handler.list_tools(page, context).await
    }

    /// Its result is never sent.
    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        *lock(&self.accepted) = Some(AcceptedCall::new(request, &context));
        Ok(CallToolResult::success(Vec::new()).into())
    }
}
