//! Checks a request's headers: its host, its origin, its token, and the tools that it asks for.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use commonly_tools::Selection;
use url::Url;

use super::flags::HttpFlags;
use super::fleet::Fleet;
use super::refusal::Refusal;
use super::tenants::Tenant;
use crate::settings::text::parse_switch;
use crate::settings::{check_token, is_loopback};

pub const HEADER_LIMIT: usize = 64 << 10;

/// Keeps a web page from reaching the server through its visitor's browser.
pub async fn check_host_and_origin(
    State(fleet): State<Arc<Fleet>>,
    request: Request,
    next: Next,
) -> Response {
    let headers = request.headers();
    let forbidden = |message: &str| Refusal::new(StatusCode::FORBIDDEN, message).into_response();
    // hyper's own limit is only on its buffer, which a single read can overshoot.
    let size: usize = headers.iter().map(|(name, value)| name.as_str().len() + value.len()).sum();
    let response = if size > HEADER_LIMIT {
        StatusCode::REQUEST_HEADER_FIELDS_TOO_LARGE.into_response()
    } else if !headers.get(HOST).is_some_and(|host| allows_host(&fleet.flags, host)) {
        forbidden("This Host is not allowed; the operator can add it with --allowed-host.")
    } else if !headers.get_all(ORIGIN).iter().all(|origin| allows_origin(&fleet.flags, origin)) {
        forbidden("This Origin is not allowed; the operator can add it with --allowed-origin.")
    } else {
        next.run(request).await
    };
    fleet.metrics.record_response(response.status());
    response
}

fn allows_host(flags: &HttpFlags, header: &HeaderValue) -> bool {
    Authority::try_from(header.as_bytes()).is_ok_and(|host| {
        let is_named = |allowed: &Authority| {
            allowed.host().eq_ignore_ascii_case(host.host())
                && allowed.port_u16().is_none_or(|port| host.port_u16() == Some(port))
        };
        is_loopback(host.host()) || flags.allowed_host.iter().any(is_named)
    })
}

fn allows_origin(flags: &HttpFlags, header: &HeaderValue) -> bool {
    header.to_str().ok().and_then(|text| Url::parse(text).ok()).is_some_and(|origin| {
        origin.host_str().is_some_and(is_loopback)
            || flags.allowed_origin.iter().any(|allowed| allowed.origin() == origin.origin())
    })
}

/// The tenant whose token the request carries, if the kernel accepts it.
pub async fn authenticate(fleet: &Fleet, headers: &HeaderMap) -> Result<Arc<Tenant>, Refusal> {
    let unauthorized = |message: String| Refusal::new(StatusCode::UNAUTHORIZED, message);
    let bearer =
        headers.get(AUTHORIZATION).and_then(|header| header.to_str().ok()?.split_once(' '));
    let (_, token) =
        bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).ok_or_else(|| {
            unauthorized("Send the agent's token as Authorization: Bearer cm_agent_…".into())
        })?;
    let token = check_token(token, "The Authorization header")
        .map_err(|problem| unauthorized(problem.what))?;
    fleet.tenants.admit(token).await
}

/// The server's tools, less those that the request's headers leave out.
pub fn narrowed(offered: &Arc<Selection>, headers: &HeaderMap) -> Result<Arc<Selection>, Refusal> {
    let header = |name| {
        let values =
            headers.get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes()));
        values.collect::<Vec<_>>().join(",")
    };
    let (toolsets, tools, read_only) =
        (header("x-mcp-toolsets"), header("x-mcp-tools"), header("x-mcp-readonly"));
    let invalid = |message: String| Refusal::new(StatusCode::BAD_REQUEST, message);
    let mut selection = offered.clone();
    if !toolsets.is_empty() || !tools.is_empty() {
        let asked = Selection::named(&toolsets, &tools).map_err(invalid)?;
        selection = Arc::new(asked.keeping(|entry| offered.contains(entry)));
    }
    let not_a_switch = || invalid("X-MCP-Readonly must be true or false.".into());
    if !read_only.is_empty() && parse_switch(&read_only).ok_or_else(not_a_switch)? {
        selection = Arc::new(Arc::unwrap_or_clone(selection).read_only());
    }
    Ok(selection)
}
