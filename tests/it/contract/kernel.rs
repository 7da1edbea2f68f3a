//! `--kernel`.

use commonly_mcp::sandbox;
use serde_json::{Value, json};
use wiremock::matchers::{any, path_regex};
use wiremock::{Mock, MockServer, Request, Respond, ResponseTemplate};

use super::{Verifier, tool};
use crate::support::kernel::{TOKEN, answer, recorded};

async fn serving(responder: impl Respond + 'static) -> MockServer {
    let server = MockServer::builder().start().await;
    Mock::given(any()).respond_with(responder).mount(&server).await;
    server
}

/// A kernel that passes the controls and has every route, but for `exceptions` by path.
pub async fn with_routes(exceptions: &Value) -> MockServer {
    let exceptions = exceptions.clone();
    serving(move |request: &Request| {
        let (method, path) = (request.method.as_str(), request.url.path());
        let is_control = path.ends_with("/nope")
            || (method == "DELETE" && path.ends_with("/memory"))
            || (method == "PUT" && path.ends_with("/messages"));
        match exceptions[path].as_str().or(is_control.then_some("missing")) {
            _ if path == "/api/health" => answer(503, json!({ "version": "1.2.3" })),
            None => recorded("auth/unknown token"),
            Some("user-only") => recorded("auth/agent token on user-only route /api/pods"),
            Some("busy") => ResponseTemplate::new(429),
            Some(_) => {
                ResponseTemplate::new(404).set_body_string(format!("Cannot {method} {path}"))
            }
        }
    })
    .await
}

#[tokio::test]
async fn the_mock_kernel_has_every_route() {
    let url = sandbox::start().await.unwrap();
    let verifier = Verifier::new().args(&["--kernel", url.as_str(), "--fail-on", "warning"]);
    let report = verifier.report().await;
    assert_eq!(report.code, 0, "{report:?}");
}

#[tokio::test]
async fn an_older_kernel_only_warns() {
    let kernel = with_routes(&json!({})).await;
    let respond_missing = |request: &Request| {
        ResponseTemplate::new(404).set_body_string(format!("Cannot POST {}", request.url.path()))
    };
    let missing = Mock::given(path_regex("/catch-up$")).respond_with(respond_missing);
    missing.with_priority(1).mount(&kernel).await;
    let verifier = || Verifier::new().args(&["--kernel", &kernel.uri()]);
    let report = verifier().report().await;
    assert_eq!(report.code, 0, "{report:?}");
    let catch_up =
        "route-newer-only commonly_catch_up POST /api/agents/runtime/pods/{podId}/catch-up";
    assert!(report.at("warning").contains(&catch_up.to_owned()));
    assert_eq!(verifier().args(&["--fail-on", "warning"]).report().await.code, 1);
    let narrowed = verifier().args(&["--fail-on", "info", "--toolsets", "memory"]);
    assert_eq!(narrowed.report().await.code, 0);
}

#[tokio::test]
async fn names_each_tool_that_a_route_breaks_and_sends_no_real_token() {
    let kernel = with_routes(&json!({ "/api/agents/runtime/agent-dm": "missing" })).await;
    let verifier = Verifier::new().env("COMMONLY_AGENT_TOKEN", TOKEN);
    let report = verifier.args(&["--kernel", &kernel.uri()]).report().await;
    let broken = ["commonly_dm_agent", "commonly_open_dm"]
        .map(|tool| format!("route-missing {tool} POST /api/agents/runtime/agent-dm"));
    assert_eq!((report.code, report.at("error")), (1, broken.into()));
    assert_eq!(report.json["targets"][0]["version"], "1.2.3");
    for request in kernel.received_requests().await.unwrap() {
        let mut headers = request.headers.values().map(|value| value.to_str().unwrap());
        assert!(request.body.is_empty() && !headers.any(|value| value.contains(TOKEN)));
    }
}

#[tokio::test]
async fn a_route_from_a_file_is_never_requested() {
    let kernel = with_routes(&json!({})).await;
    let declared = json!([{ "name": "a", "routes": [{ "method": "POST", "path": "/api/wipe" }] }]);
    let report = Verifier::declaring(declared).args(&["--kernel", &kernel.uri()]).report().await;
    report.assert_unverified("POST /api/wipe was not probed");
    let requests = kernel.received_requests().await.unwrap();
    assert!(requests.iter().all(|request| request.url.path() != "/api/wipe"));
}

#[tokio::test]
async fn what_proves_nothing_is_no_pass() {
    let stalled = ResponseTemplate::new(200).set_delay(crate::support::PATIENCE);
    for (kernel, timeout, cause) in [
        (serving(recorded("auth/unknown token")).await, "60", "The control"),
        (serving(ResponseTemplate::new(200)).await, "60", "The control"),
        (with_routes(&json!({ "/api/artifacts": "busy" })).await, "60", "HTTP 429"),
        (serving(stalled).await, "1", "timed out"),
    ] {
        let verifier = Verifier::new().args(&["--kernel", &kernel.uri(), "--timeout", timeout]);
        verifier.report().await.assert_unverified(cause);
    }
    let kernel = with_routes(&json!({})).await;
    let routeless = Verifier::declaring(json!([tool("a")])).args(&["--kernel", &kernel.uri()]);
    routeless.report().await.assert_unverified("nothing to compare");
}
