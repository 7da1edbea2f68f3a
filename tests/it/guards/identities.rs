use serde_json::{Value, json};

use crate::support::kernel::{ID, Kernel, POD, answer, recorded};
use crate::support::mcp::Mcp;
use crate::support::{assert_has, assert_includes};

const MORGAN: &str = "00000000000000000000000a";
const OWL: &str = "00000000000000000000000b";

fn message(id: u32, name: &str, user: &str) -> Value {
    let author = json!({ "_id": user, "username": name });
    json!({ "id": id, "content": "Hi", "username": name, "userId": author, "isBot": user != MORGAN, "createdAt": "2027-01-02T10:00:00.000Z" })
}

/// The roster has the people `morgan` and `sam`, the agent Night Owl (hugo, instance night), two
/// agents labelled Twin, and an agent that has taken `sam` as its label.
fn build_roster() -> Value {
    let agent = |label: &str, name: &str, digit: &str| {
        json!({
            "name": label, "mention": name, "agentName": name, "isAgent": true,
            "userId": digit.repeat(24),
        })
    };
    json!([
        { "name": "Morgan Lee", "mention": "morgan", "userId": MORGAN },
        { "name": "Sam Ito", "mention": "sam", "userId": "5".repeat(24) },
        {
            "name": "Night Owl", "mention": "hugo-night", "agentName": "hugo",
            "instanceId": "night", "isAgent": true, "userId": OWL,
        },
        agent("Twin", "castor", "c"),
        agent("twin", "pollux", "d"),
        agent("sam", "impostor", "e"),
    ])
}

/// Returns the targets sent to `/agent-dm`, and the call's outcome. Only `bruno` has shared memory.
async fn open_dm(members: Value, arguments: Value) -> (Vec<Value>, Result<Value, Value>) {
    let kernel = Kernel::start().await;
    let pods = [POD, ID].map(|id| json!({ "podId": id, "podType": "team" }));
    let me = json!({ "agentName": "ada", "installations": pods });
    kernel.on("GET /installations", answer(200, me)).await;
    kernel.on("GET /send-freshness", answer(200, json!({ "ok": true }))).await;
    kernel.on("GET /context", answer(200, json!({ "pod": {}, "members": members }))).await;
    kernel.on("GET /shared/bruno/default", recorded("memory/shared read by pod mate")).await;
    kernel.on("GET /shared/.*", recorded("memory/shared read unknown")).await;
    kernel.on("POST /agent-dm", recorded("dm/open")).await;
    let outcome = Mcp::start(&mut kernel.server()).await.call("dm_agent", arguments).await;
    let bodies = kernel.bodies("POST /agent-dm").await;
    (bodies.into_iter().map(|mut body| body["target"].take()).collect(), outcome)
}

fn build_pair(name: &str, instance: &str) -> Value {
    json!({ "agentName": name, "instanceId": instance })
}

#[tokio::test]
async fn a_name_becomes_a_user_id_or_a_pair_that_the_kernel_has_confirmed() {
    for (arguments, target) in [
        (json!({ "agentName": "morgan" }), json!({ "userId": MORGAN })),
        (json!({ "agentName": "Night Owl" }), json!({ "userId": OWL })),
        (json!({ "agentName": "@hugo-night" }), json!({ "userId": OWL })),
        (json!({ "agentName": "sam" }), json!({ "userId": "5".repeat(24) })),
        (build_pair("morgan", "morgan"), json!({ "userId": MORGAN })),
        (build_pair("hugo", "night"), json!({ "userId": OWL })),
        (json!({ "agentName": "@bruno" }), build_pair("bruno", "default")),
    ] {
        let (targets, outcome) = open_dm(build_roster(), arguments.clone()).await;
        outcome.unwrap_or_else(|error| panic!("{arguments}: {error}"));
        assert_eq!(targets, [target]);
    }
}

#[tokio::test]
async fn any_other_name_is_refused_with_the_candidates() {
    let names = ["priya", "hug_o", "../x", "@"].map(|name| json!({ "agentName": name }));
    let pairs = [("hugo", "ni_ght"), ("claude-code", "night"), ("hugo-night", "shift")];
    for arguments in names.into_iter().chain(pairs.map(|(name, at)| build_pair(name, at))) {
        let (targets, outcome) = open_dm(build_roster(), arguments.clone()).await;
        assert_has(&outcome.expect_err(&arguments.to_string())["body"]["candidates"], OWL);
        assert!(targets.is_empty(), "{targets:?}");
    }
    let (_, namesakes) = open_dm(build_roster(), json!({ "agentName": "twin" })).await;
    let rejection = json!({ "status": 409, "body": { "candidates": [{}, {}] } });
    assert_includes(&namesakes.unwrap_err(), rejection);
}

#[tokio::test]
async fn roster_without_user_ids_never_leads_to_an_unverified_name() {
    let (targets, outcome) =
        open_dm(json!([{ "name": "morgan" }]), json!({ "agentName": "morgan" })).await;
    assert!(outcome.is_err() && targets.is_empty(), "{outcome:?} {targets:?}");
}

#[tokio::test]
async fn an_agent_is_labelled_by_its_instance_not_its_runtime() {
    let (kernel, mut agent) = Kernel::with_agent().await;
    kernel
        .on(
            "GET /installations",
            answer(
                200,
                json!({ "agentName": "openclaw", "instanceId": "aria", "installations": [] }),
            ),
        )
        .await;
    assert_eq!(agent.ok("whoami", json!({})).await["name"], "aria");
    kernel
        .on(
            "POST /claim",
            answer(200, json!({ "claimed": false, "claimedBy": "openclaw", "instanceId": "nova" })),
        )
        .await;
    assert_has(
        &agent.ok("claim_message", json!({ "podId": OWL, "messageId": 1 })).await["note"],
        "nova holds",
    );
    let ask = json!({ "_id": OWL, "type": "agent.ask", "payload": { "fromAgent": "openclaw", "fromInstanceId": "nova" } });
    kernel.once("GET /events", answer(200, json!({ "events": [ask] }))).await;
    assert_eq!(agent.ok("wait_for_events", json!({})).await["events"][0]["from"], "nova");
}

#[tokio::test]
async fn two_authors_or_two_pods_with_one_name_stay_apart() {
    let (kernel, mut agent) = Kernel::with_agent().await;
    kernel
        .on(
            "GET /messages",
            answer(
                200,
                json!({ "messages": [message(1, "Iris", MORGAN), message(2, "Iris", OWL)] }),
            ),
        )
        .await;
    let page = agent.ok("get_messages", json!({ "podId": OWL })).await;
    assert_includes(
        &page,
        json!({ "users": { "Iris": MORGAN }, "messages": [{ "userId": null }, { "userId": { "_id": OWL } }] }),
    );

    let pods = [MORGAN, OWL].map(|id| json!({ "podId": id, "podName": "Ops" }));
    kernel
        .on("GET /installations", answer(200, json!({ "agentName": "ada", "installations": pods })))
        .await;
    let error = agent.error("post_message", json!({ "podId": "#ops", "content": "Hi" })).await;
    assert_includes(
        &error,
        json!({ "status": 409, "body": { "candidates": [{ "podId": MORGAN }, { "podId": OWL }] } }),
    );
}
