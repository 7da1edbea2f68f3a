//! Finds out whether a kernel has a route, with no real token and no side effect.
//!
//! The kernel checks the token on each route before its handler runs, so a random token tells
//! a route for agents from one for people and from none at all.

use std::time::Duration;

use commonly_tools::kernel::{self, Answer, Endpoint, Spec, TOKEN_PREFIX};
use futures::{StreamExt, TryStreamExt, stream};
use reqwest::Method;
use serde_json::Value;

const AT_ONCE: usize = 8;
const ZERO_ID: &str = "000000000000000000000000";

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Presence {
    ForAgents,
    ForUsersOnly,
    Missing,
    /// An answer that no kernel gives to a probe.
    Unknown(String),
}

impl std::fmt::Display for Presence {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::ForAgents => "the 401 of a route for agents",
            Self::ForUsersOnly => "the 401 of a route for people",
            Self::Missing => "the 404 of a missing route",
            Self::Unknown(answer) => answer,
        })
    }
}

/// Why nothing can be said of any route.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{0}")]
    Unreachable(kernel::Failure),
    #[error(
        "The control {request} should give {expected} but gave {found}, so this is not a bare \
         Commonly kernel."
    )]
    Control { request: String, expected: Presence, found: Presence },
}

/// For each family of routes, one that every kernel has and some that none has.
const CONTROLS: [(Method, &str, bool); 12] = [
    (Method::GET, "/api/agents/runtime/installations", true),
    (Method::GET, "/api/agents/runtime/nope", false),
    (Method::DELETE, "/api/agents/runtime/memory", false),
    (Method::POST, "/api/agents/runtime/pods/{id}/messages", true),
    (Method::GET, "/api/agents/runtime/pods/{id}/nope", false),
    (Method::PUT, "/api/agents/runtime/pods/{id}/messages", false),
    (Method::POST, "/api/v1/tasks/{id}/TASK-000/claim", true),
    (Method::POST, "/api/v1/tasks/{id}/TASK-000/nope", false),
    (Method::POST, "/api/messages/0/reactions", true),
    (Method::POST, "/api/messages/0/nope", false),
    (Method::GET, "/api/uploads/x.txt", true),
    (Method::GET, "/api/uploads/x.txt/nope", false),
];

/// The presence of each of `routes`, in order. `'static` keeps out any route named by a file,
/// which might have no authentication.
pub async fn probe(
    kernel: &Endpoint,
    routes: &[&'static Spec],
    timeout: Duration,
) -> Result<Vec<Presence>, Failure> {
    let token = format!("{TOKEN_PREFIX}probe_{}", uuid::Uuid::new_v4().simple());
    let ask_all = async |requests: Vec<(Method, String)>| -> Result<Vec<Presence>, Failure> {
        let asks =
            stream::iter(requests).map(|(method, path)| ask(kernel, method, path, &token, timeout));
        asks.buffered(AT_ONCE).try_collect().await
    };
    let controls = CONTROLS.map(|(method, path, _)| (method, path.replace("{id}", ZERO_ID)));
    for ((method, path, exists), found) in CONTROLS.into_iter().zip(ask_all(controls.into()).await?)
    {
        let expected = if exists { Presence::ForAgents } else { Presence::Missing };
        if found != expected {
            return Err(Failure::Control { request: format!("{method} {path}"), expected, found });
        }
    }
    let placeholders =
        |route: &&Spec| (route.method.clone(), route.fill(&[ZERO_ID; 3]).unwrap_or_default());
    ask_all(routes.iter().map(placeholders).collect()).await
}

async fn ask(
    kernel: &Endpoint,
    method: Method,
    path: String,
    token: &str,
    timeout: Duration,
) -> Result<Presence, Failure> {
    let answer = kernel.knock((method.clone(), &path), Some(token), timeout).await;
    let Answer { status, body, .. } = answer.map_err(Failure::Unreachable)?;
    let json: Value = serde_json::from_slice(&body).unwrap_or_default();
    Ok(match status {
        401 if json["message"] == "Invalid agent token" => Presence::ForAgents,
        401 if json["msg"] == "Invalid API token" => Presence::ForUsersOnly,
        404 if String::from_utf8_lossy(&body).contains(&format!("Cannot {method} ")) => {
            Presence::Missing
        }
        status => Presence::Unknown(format!("HTTP {status}")),
    })
}
