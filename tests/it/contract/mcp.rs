//! `--mcp-url`, `--mcp-command` and `--save`.

use commonly_mcp::sandbox;
use serde_json::{Value, json};
use tempfile::TempDir;
use wiremock::matchers::{any, header, method};
use wiremock::{Mock, MockServer, Request, ResponseTemplate};

use super::{Verifier, read_json, tool};
use crate::support::fleet::{Fleet, http_server};
use crate::support::kernel::{TOKEN, answer};
use crate::support::{PROGRAM, assert_has};

const BEARER: &str = "the-mcp-bearer";

/// A server of the older protocol, whose `tools/list` answers `page(cursor)`.
async fn server(page: fn(Option<&str>) -> Value) -> MockServer {
    let respond = move |request: &Request| {
        let request: Value = request.body_json().unwrap();
        let (field, value) = match request["method"].as_str().unwrap() {
            _ if request["id"].is_null() => return ResponseTemplate::new(202),
            "tools/list" => ("result", page(request["params"]["cursor"].as_str())),
            "initialize" => (
                "result",
                json!({
                    "protocolVersion": "2025-06-18",
                    "capabilities": { "tools": {} },
                    "serverInfo": { "name": "mock", "version": "7" },
                }),
            ),
            _ => ("error", json!({ "code": -32601, "message": "Method not found" })),
        };
        answer(200, json!({ "jsonrpc": "2.0", "id": request["id"], field: value }))
    };
    let server = MockServer::builder().start().await;
    let allowed =
        Mock::given(method("POST")).and(header("authorization", format!("Bearer {BEARER}")));
    allowed.respond_with(respond).mount(&server).await;
    let refusal = ResponseTemplate::new(401).insert_header("www-authenticate", "Bearer");
    Mock::given(any()).respond_with(refusal).mount(&server).await;
    server
}

fn two_pages(cursor: Option<&str>) -> Value {
    match cursor {
        None => json!({ "tools": [tool("a")], "nextCursor": "more" }),
        Some(_) => json!({ "tools": [tool("b")] }),
    }
}

fn asking(server: &MockServer) -> Verifier {
    let verifier = Verifier::declaring(json!([tool("a"), tool("b")]));
    verifier.env("COMMONLY_VERIFY_MCP_TOKEN", BEARER).args(&["--mcp-url", &server.uri()])
}

fn own_server(flags: &str) -> String {
    format!("{} --sandbox {flags}", shell_words::quote(PROGRAM))
}

#[tokio::test]
async fn the_built_server_matches_the_catalogue() {
    let verify = |flags| {
        Verifier::new().args(&["--fail-on", "info", "--mcp-command", &own_server(flags)]).report()
    };
    let report = verify("").await;
    assert_eq!(report.code, 0, "{report:?}");
    assert_has(&report.json["targets"][0]["version"], commonly_mcp::VERSION);
    assert_has(verify("--read-only").await.at("error").join("\n"), "removed commonly_post_message");
}

#[tokio::test]
async fn the_built_server_matches_the_catalogue_over_http_too() {
    let fleet = Fleet::start(&mut http_server(sandbox::start().await.unwrap().as_str())).await;
    let verifier = Verifier::new().env("COMMONLY_VERIFY_MCP_TOKEN", &sandbox::token("ada"));
    let url = format!("{}/mcp", fleet.url);
    let report = verifier.args(&["--fail-on", "info", "--mcp-url", &url]).report().await;
    assert_eq!(report.code, 0, "{report:?}");
}

#[tokio::test]
async fn every_page_is_read_and_can_be_saved() {
    let (server, folder) = (server(two_pages).await, TempDir::new().unwrap());
    let saved = folder.path().join("saved.json").display().to_string();
    assert_eq!(asking(&server).args(&["--save", &saved]).report().await.code, 0);
    let expected = json!({
        "formatVersion": 2, "server": "mock 7", "tools": [tool("a"), tool("b")],
        "instructions": null, "prompts": [], "resources": [], "resourceTemplates": [],
    });
    assert_eq!(read_json(&saved), expected);

    let failed = Verifier::new().args(&["--mcp-url", &server.uri(), "--save", &saved]);
    failed.report().await.assert_unverified("COMMONLY_VERIFY_MCP_TOKEN");
    assert_eq!(read_json(&saved), expected);
}

#[tokio::test]
async fn endless_paging_is_refused() {
    let circular = server(|_| json!({ "tools": [], "nextCursor": "again" })).await;
    asking(&circular).report().await.assert_unverified("repeats a cursor");
    let endless = server(|cursor| {
        let page: u32 = cursor.map_or(0, |page| page.parse().unwrap());
        json!({ "tools": [], "nextCursor": (page + 1).to_string() })
    });
    let endless = endless.await;
    asking(&endless).args(&["--timeout", "100"]).report().await.assert_unverified("1000 pages");
}

#[tokio::test]
async fn the_bearer_follows_no_redirect() {
    let (elsewhere, moved) = (server(two_pages).await, MockServer::builder().start().await);
    let redirect = ResponseTemplate::new(307).insert_header("location", elsewhere.uri());
    Mock::given(any()).respond_with(redirect).mount(&moved).await;
    asking(&moved).report().await.assert_unverified("307");
    assert!(elsewhere.received_requests().await.unwrap().is_empty());
}

#[tokio::test]
async fn a_url_that_is_no_server_says_why_without_its_query() {
    let website = MockServer::builder().start().await;
    let verifier = Verifier::new().args(&["--mcp-url", &format!("{}/?key=private", website.uri())]);
    let report = verifier.report().await;
    report.assert_unverified("404");
    assert!(!report.json.to_string().contains("private"));
}

#[cfg(unix)]
#[tokio::test]
async fn a_command_that_fails_says_why_and_gets_no_secret() {
    let script =
        format!("/bin/sh -c 'echo \"no ${{OPENCLAW_GATEWAY_TOKEN:-secret}}, {TOKEN}\" >&2'");
    let verifier = Verifier::new().env("OPENCLAW_GATEWAY_TOKEN", "operator-access");
    let report = verifier.args(&["--mcp-command", &script]).report().await;
    report.assert_unverified("its stderr ended: no secret, cm_agent_[hidden]");
    assert!(!report.json.to_string().contains(TOKEN));

    let silent = Verifier::new().args(&["--mcp-command", "/bin/sleep 60", "--timeout", "1"]);
    silent.report().await.assert_unverified("timed out after 1 s");
}
