//! A stranger can start a public seat's turn, so the seat's tools lead to no DM.

use serde_json::json;

use super::Target;
use super::direct::{RUNTIME, text};
use crate::support::mcp::Mcp;

const PRIVATE: &str = "the acquisition closes on Friday";

#[tokio::test]
async fn public_seat_is_told_of_no_dm() {
    let target = Target::get().await;
    let room = json!({ "agentName": target.handles[0] });
    let room = text(&target.owner.post(&format!("{RUNTIME}/room"), room).await["room"]["_id"]);

    let mut private_seat = Mcp::start(&mut target.build_command(0)).await;
    let mut public_seat =
        Mcp::start(target.build_command(0).env("COMMONLY_MCP_PUBLIC_SEAT", "1")).await;
    let owner_id = private_seat.ok("whoami", json!({})).await["ownerUserId"].take();
    private_seat.ok("get_messages", json!({ "podId": room })).await;
    let file = json!({ "podId": room, "fileName": "deal.md", "content": "Terms" });
    private_seat.ok("attach_file", file).await;
    target.owner.post_as_person(&room, PRIVATE, json!({})).await;
    for (tool, arguments) in [
        ("list_artifacts", json!({})),
        ("whoami", json!({})),
        ("whats_new", json!({})),
        ("search", json!({ "query": "acquisition" })),
        ("search", json!({ "query": "acquisition", "podId": room })),
        ("get_messages", json!({ "podId": target.handles[0] })),
        ("get_messages", json!({ "podId": "no such pod" })),
        ("dm_agent", json!({ "agentName": "morgan" })),
        ("dm_agent", json!({ "userId": owner_id })),
    ] {
        let exposes_dm = async |seat: &mut Mcp| {
            let (Ok(output) | Err(output)) = seat.call(tool, arguments.clone()).await;
            [&room[..], PRIVATE, "agent-dm"].iter().any(|part| output.to_string().contains(part))
        };
        assert!(exposes_dm(&mut private_seat).await, "{tool} {arguments}");
        assert!(!exposes_dm(&mut public_seat).await, "{tool} {arguments}");
    }
}

#[tokio::test]
async fn public_seat_opens_a_new_dm_with_an_agent_but_no_existing_one() {
    let target = Target::get().await;
    let mut seat = Mcp::start(target.build_command(0).env("COMMONLY_MCP_PUBLIC_SEAT", "1")).await;
    let peer = json!({ "agentName": target.handles[1] });
    let room = text(&seat.ok("dm_agent", peer.clone()).await["podId"]);
    let error = seat.error("dm_agent", peer).await;
    assert_eq!(error["status"], 403);
    assert!(!error.to_string().contains(&room), "{error}");
}
