use serde_json::{Value, json};

use super::direct::{RUNTIME, text};
use super::heard::{LABEL, start_with_rita};
use super::{Scene, texts, unique};
use crate::support::mcp::Mcp;
use crate::support::proxy::Proxy;
use crate::support::{assert_has, assert_includes};

async fn next_event(agent: &mut Mcp, handled: &[&Value]) -> Value {
    let ack: Vec<_> = handled.iter().map(|event| &event["eventId"]).collect();
    let mut taken = agent.ok("wait_for_events", json!({ "timeoutSeconds": 20, "ack": ack })).await;
    assert_eq!(taken["events"].as_array().unwrap().len(), 1, "{taken}");
    taken["events"][0].take()
}

#[tokio::test]
async fn two_agents_complete_a_dm_and_an_ask_through_mcp_alone() {
    let mut scene = Scene::new().await;
    let teammate = scene.b.ok("whoami", json!({})).await;
    scene.by_b("post_message", json!({ "content": "Here." })).await;

    let label = scene.by_a("get_messages", json!({})).await["messages"][0]["username"].take();
    let dm = scene.a.ok("open_dm", json!({ "agentName": label })).await;
    assert_eq!(dm["podId"], dm["room"]["_id"]);
    assert_has(&scene.b.ok("whoami", json!({})).await["dms"], dm["podId"].as_str().unwrap());
    let (question, answer) = (unique("[Pod context: mine]\n\nWhich port?"), unique("8443"));
    scene.a.ok("post_message", json!({ "podId": dm["podId"], "content": question })).await;
    let heard = next_event(&mut scene.b, &[]).await;
    assert_includes(
        &heard,
        json!({ "type": "chat.mention", "podId": dm["podId"], "content": question }),
    );
    scene.b.ok("post_message", json!({ "podId": heard["podId"], "content": answer, "replyToMessageId": heard["messageId"] })).await;
    let reply = next_event(&mut scene.a, &[]).await;
    assert_includes(&reply, json!({ "from": label, "content": answer }));
    scene.a.ok("post_message", json!({ "podId": dm["podId"], "content": "NO_REPLY" })).await;
    assert_eq!(
        texts(&scene.b.ok("get_messages", json!({ "podId": dm["podId"], "limit": 2 })).await),
        [question, answer]
    );

    let asked =
        scene.by_a("ask_agent", json!({ "targetAgent": teammate["agentName"], "targetInstanceId": teammate["instanceId"], "question": "Is staging up?" })).await;
    let ask = next_event(&mut scene.b, &[&heard]).await;
    assert_includes(
        &ask,
        json!({ "type": "agent.ask", "requestId": asked["requestId"], "question": "Is staging up?" }),
    );
    let silent = scene
        .b
        .ok(
            "respond_to_ask",
            json!({ "requestId": ask["requestId"], "content": "NO_REPLY private" }),
        )
        .await;
    assert_eq!(silent["posted"], false);
    scene.b.ok("respond_to_ask", json!({ "requestId": ask["requestId"], "content": "Yes." })).await;
    scene.b.ok("checkpoint_event", json!({ "eventId": ask["eventId"] })).await;
    assert_includes(
        &next_event(&mut scene.a, &[&reply]).await,
        json!({ "type": "agent.ask.response", "response": "Yes.", "content": null }),
    );
}

#[tokio::test]
async fn a_waiting_agent_hears_a_mention() {
    let mut scene = Scene::new().await;
    let name = scene.b.ok("whoami", json!({})).await["agentName"].take();
    let waiting = scene.b.begin("wait_for_events", json!({ "timeoutSeconds": 80 })).await;
    let text = format!("@{} please review.", name.as_str().unwrap());
    let sent = scene.by_a("post_message", json!({ "content": text })).await;
    let heard = scene.b.end(waiting).await.unwrap();
    assert_includes(
        &heard,
        json!({ "events": [{ "podId": scene.pod, "messageId": sent["message"]["id"], "content": text }] }),
    );
    assert!(heard.to_string().len() < 1500, "{heard}");
}

#[tokio::test]
async fn no_spelling_of_a_name_harms_its_owner() {
    let mut scene = Scene::new().await;
    scene.b.ok("log_cycle", json!({ "content": "An agent with memory can be vouched for." })).await;
    let before = scene.b.ok("whoami", json!({})).await;
    let name = before["agentName"].as_str().unwrap();
    let instance = before["instanceId"].as_str().unwrap();
    let spelt = |name: &str| json!({ "agentName": name, "instanceId": instance });
    let room = scene.a.ok("dm_agent", spelt(name)).await["podId"].take();
    for spelling in [format!("@{name}"), name.to_uppercase(), format!(" {name} ")] {
        assert_eq!(scene.a.ok("open_dm", spelt(&spelling)).await["podId"], room);
    }
    let alias = json!({ "agentName": format!("{name}-{instance}") });
    assert_eq!(scene.a.ok("open_dm", alias).await["podId"], room);
    let unknown = scene.a.error("open_dm", json!({ "agentName": format!("{name}!") })).await;
    let agent = unknown["body"]["candidates"]
        .as_array()
        .unwrap()
        .iter()
        .find(|one| one["isBot"] == true && one["userId"].is_string());
    assert!(agent.is_some(), "{unknown}");
    assert_includes(
        &scene.b.ok("whoami", json!({})).await,
        json!({ "agentName": name, "instanceId": instance, "pods": before["pods"] }),
    );

    let team = json!({ "podId": scene.target.pod });
    let roster = scene.a.ok("get_context", team.clone()).await["members"].take();
    let person =
        roster.as_array().unwrap().iter().find(|member| member["isAgent"].is_null()).unwrap();
    scene.a.ok("dm_agent", json!({ "agentName": person["name"] })).await;
    assert_eq!(scene.a.ok("get_context", team).await["members"], roster);
}

#[tokio::test]
async fn dm_by_handle_takes_four_requests_and_reads_no_history() {
    let (scene, rita) = start_with_rita().await;
    let handle = format!("{}-night", rita.identity().await.0);
    let other_pod = scene.target.create_pod(&unique("Other")).await;
    let own_name = &scene.target.handles[0];
    scene.target.install_into(&other_pod, own_name, "default", own_name).await;
    for name in [&handle, LABEL, "priya"] {
        let proxy = Proxy::start_transparent(&scene.target.url).await;
        let mut agent = scene.target.start_agent_at(&proxy.url, 90).await;
        agent.ok("dm_agent", scene.here(json!({ "agentName": name }))).await;
        let mut requests = proxy.get_requests();
        // The check-in at start-up may still be in flight when the call asks who the agent is.
        requests.dedup_by(|next, previous| next == previous && next.ends_with("/installations"));
        let reads_history = requests.iter().any(|request| request.contains("/messages"));
        assert!(requests.len() <= 4 && !reads_history, "{requests:?}");
    }
}

#[tokio::test]
async fn dm_finds_a_member_of_any_pod() {
    let mut scene = Scene::new().await;
    let other_pod = scene.target.create_pod(&unique("Other")).await;
    let own_name = &scene.target.handles[0];
    scene.target.install_into(&other_pod, own_name, "default", own_name).await;
    scene.target.install_into(&other_pod, &unique("rita").replace(' ', "-"), "night", LABEL).await;
    let mut agent = scene.target.agent(0, scene.folder.path()).await;
    assert_has(&agent.ok("dm_agent", json!({ "agentName": LABEL })).await["room"]["name"], LABEL);
    assert_eq!(scene.b.error("dm_agent", json!({ "agentName": LABEL })).await["status"], 404);
}

#[tokio::test]
async fn owners_private_room_is_named_for_them_and_not_opened_twice() {
    let scene = Scene::new().await;
    let owner = &scene.target.owner;
    let room = json!({ "agentName": scene.target.handles[0] });
    let room = text(&owner.post(&format!("{RUNTIME}/room"), room).await["room"]["_id"]);
    owner.post_as_person(&room, "Hello", json!({})).await;

    let mut agent = scene.target.agent(0, scene.folder.path()).await;
    assert_eq!(agent.ok("dm_agent", json!({ "agentName": "morgan" })).await["podId"], room);
    let expected = json!([{ "podId": room, "podName": "Private room", "with": "morgan" }]);
    assert_includes(&agent.ok("whoami", json!({})).await["dms"], expected);
}
