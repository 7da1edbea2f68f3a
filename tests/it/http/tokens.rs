//! Only a token that the kernel accepts gets any of the server's capacity.

use futures::future::join_all;
use serde_json::json;
use wiremock::ResponseTemplate;

use super::guards::{OTHER, announce, first_bytes, start};
use crate::support::assert_has;
use crate::support::fleet::{rpc, status, text_of};
use crate::support::kernel::{POD, TOKEN, recorded};
use crate::support::mcp::{initialize, tool_call};

#[tokio::test]
async fn a_made_up_token_gets_401_before_its_body_is_read() {
    let (kernel, fleet) = start(&[]).await;
    kernel.on("GET /installations", recorded("auth/unknown token")).await;
    assert_eq!(status(fleet.post(OTHER, "initialize", initialize("2025-11-25"))).await, 401);
    assert_eq!(status(fleet.get("/sse").bearer_auth(OTHER)).await, 401);
    assert_has(first_bytes(announce(&fleet, TOKEN, 15 << 20).await).await, "401");
    assert_has(text_of(fleet.get("/metrics")).await, "commonly_mcp_identities 0\n");
    assert_eq!(kernel.requests("GET /installations").await.len(), 2);
}

#[tokio::test]
async fn requests_that_arrive_together_share_one_check() {
    let (kernel, fleet) = start(&[]).await;
    let pings = (0..12).map(|_| status(fleet.post(TOKEN, "ping", json!({}))));
    assert_eq!(join_all(pings).await, [200; 12]);
    assert_eq!(kernel.requests("GET /installations").await.len(), 1);
}

#[tokio::test]
async fn a_kernel_that_cannot_be_asked_keeps_out_only_new_tokens() {
    let (kernel, fleet) = start(&[]).await;
    let ping = |token| status(fleet.post(token, "ping", json!({})));
    assert_eq!(ping(TOKEN).await, 200);
    kernel.once("GET /installations", ResponseTemplate::new(500)).await;
    assert_eq!((ping(TOKEN).await, ping(OTHER).await), (200, 503));
    assert_eq!(ping(OTHER).await, 200);
}

#[tokio::test]
async fn a_revoked_token_gets_401_but_one_routes_401_does_not_lock_a_token_out() {
    let (kernel, fleet) = start(&[]).await;
    let mut stream = fleet.stream(OTHER).await;
    kernel.on("GET /posts", recorded("auth/unknown token")).await;
    let failed = fleet.call(TOKEN, "get_posts", json!({ "podId": POD })).await;
    assert_eq!(failed.unwrap_err()["status"], 401);
    assert_eq!(status(fleet.post(TOKEN, "ping", json!({}))).await, 200);

    kernel.on("GET /installations", recorded("auth/unknown token")).await;
    let read = tool_call("get_posts", json!({ "podId": POD }));
    assert_eq!(status(fleet.post(TOKEN, "tools/call", read.clone())).await, 401);
    assert_eq!(status(fleet.post(TOKEN, "ping", json!({}))).await, 401);
    assert_eq!(status(rpc(&stream.endpoint, OTHER, "tools/call", read)).await, 202);
    assert_has(stream.next().await.unwrap(), "401");
    assert_eq!(status(rpc(&stream.endpoint, OTHER, "ping", json!({}))).await, 401);
}
