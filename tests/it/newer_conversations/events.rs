//! Nothing that is taken goes unseen, and nothing is acknowledged before it is handled.

use serde_json::{Value, json};

use super::{checkpoint, next_event, replying, saying, wait};
use crate::support::mcp::Mcp;
use crate::support::team::{BRUNO, EventStatus, OTHER_POD, POD, PRIYA, SAM, Team};
use crate::support::{assert_has, assert_includes, eventually};

/// The message ids of the next `count` events, or of fewer if a wait comes back empty.
async fn offered(agent: &mut Mcp, count: usize) -> Vec<Value> {
    let mut ids = Vec::new();
    while ids.len() < count {
        match &wait(agent).await["events"].as_array().unwrap()[..] {
            [] => break,
            events => ids.extend(events.iter().map(|event| event["messageId"].clone())),
        }
    }
    ids
}

#[tokio::test]
async fn a_mention_is_the_event_and_the_chatter_beside_it_is_only_summed_up() {
    let (kernel, mut agent) = Team::with_agent().await;
    let chatter =
        ["Coffee?", "In five.", "Found the flaky test."].map(|it| kernel.post_as(SAM, POD, it));
    let mention = kernel.post_as(PRIYA, POD, "@ada is the build green?");

    let taken = wait(&mut agent).await;
    let expected = json!({
        "type": "chat.mention",
        "podId": POD,
        "messageId": mention,
        "handle": PRIYA.handle,
        "content": "@ada is the build green?",
        "redelivered": null,
        "postedSince": null,
    });
    let meanwhile = json!({ "podId": POD, "count": 3 });
    assert_includes(&taken, json!({ "events": [expected], "meanwhile": [meanwhile] }));
    assert_has(&taken["meanwhile"][0]["last"], "Found the flaky test.");
    assert!(taken["events"][0]["from"].is_string(), "{taken}");
    assert_eq!(kernel.get_status(&mention), EventStatus::Delivered);

    checkpoint(&mut agent, &taken["events"][0]).await.unwrap();
    kernel.advance_minutes(11);
    assert_eq!(kernel.get_status(&mention), EventStatus::Acked);
    assert_eq!(chatter.map(|id| kernel.get_status(&id)), [EventStatus::Acked; 3]);
}

#[tokio::test]
async fn chatter_alone_does_not_end_a_wait() {
    let (kernel, mut agent) = Team::with_agent().await;
    kernel.post_as(SAM, POD, "Lunch is here.");
    let waiting = agent.begin("wait_for_events", json!({ "timeoutSeconds": 90 })).await;
    eventually("it polls", async || kernel.get_stats().poll_count > 0).await;
    let mention = kernel.post_as(BRUNO, POD, "@ada please review my patch.");

    let expected = json!({
        "events": [{ "messageId": mention, "handle": BRUNO.handle }],
        "meanwhile": [{ "podId": POD, "count": 1 }],
    });
    assert_includes(&agent.end(waiting).await.unwrap(), expected);
}

#[tokio::test]
async fn a_burst_across_pods_offers_each_mention_once() {
    let (kernel, mut agent) = Team::with_agent().await;
    let mut mentions = Vec::new();
    for pod in [POD, OTHER_POD] {
        for who in [PRIYA, SAM, BRUNO] {
            kernel.post_as(SAM, pod, "Morning.");
            mentions.push(kernel.post_as(who, pod, "@ada any news?"));
        }
    }
    assert_eq!(offered(&mut agent, mentions.len()).await, mentions);
    let again = agent.ok("wait_for_events", json!({ "timeoutSeconds": 0 })).await;
    assert_eq!(again["events"], json!([]));
}

#[tokio::test]
async fn what_a_cancelled_wait_took_is_offered_by_the_next() {
    let (kernel, mut agent) = Team::with_agent().await;
    let mentions = [PRIYA, SAM].map(|who| kernel.post_as(who, POD, "@ada are you there?"));
    kernel.stall_polls(true);
    let waiting = agent.begin("wait_for_events", json!({})).await;
    eventually("the kernel hands it out", async || {
        kernel.get_status(&mentions[0]) == EventStatus::Delivered
    })
    .await;
    agent.notify("notifications/cancelled", json!({ "requestId": waiting.id })).await;
    // Once a later call has been to the kernel and back, the cancellation has been seen.
    agent.ok("get_tasks", json!({ "podId": POD })).await;
    kernel.stall_polls(false);

    let mut offered = offered(&mut agent, 2).await;
    offered.sort_by_key(Value::to_string);
    assert_eq!(offered, mentions);
}

#[tokio::test]
async fn an_exit_puts_back_what_was_not_handled_for_the_next_process() {
    let (kernel, mut agent) = Team::with_agent().await;
    let handled = kernel.post_as(PRIYA, POD, "@ada thanks, that is all.");
    let event = next_event(&mut agent).await;
    checkpoint(&mut agent, &event).await.unwrap();
    let open = kernel.post_as(SAM, OTHER_POD, "@ada the disk is full.");
    next_event(&mut agent).await;
    agent.close_input();
    assert!(agent.exit().await.0.success());
    assert_eq!(
        [kernel.get_status(&handled), kernel.get_status(&open)],
        [EventStatus::Acked, EventStatus::Pending]
    );

    let event = next_event(&mut kernel.start_agent().await).await;
    assert_includes(&event, json!({ "messageId": open, "redelivered": true, "postedSince": null }));
}

#[tokio::test]
async fn a_reply_acknowledges_the_event_that_it_answers_and_no_other() {
    let (kernel, mut agent) = Team::with_agent().await;
    let mentions = [PRIYA, SAM].map(|who| kernel.post_as(who, POD, "@ada which port is it?"));
    assert_eq!(offered(&mut agent, 2).await, mentions);

    let mut reply = replying(POD, &mentions[1], "8080.");
    assert_eq!(agent.error("post_message", reply.clone()).await["body"]["code"], "unseen_messages");
    assert_eq!(
        kernel.get_status(&mentions[1]),
        EventStatus::Delivered,
        "a held reply answers nothing"
    );

    reply["continueAnyway"] = true.into();
    agent.ok("post_message", reply).await;
    assert_eq!(kernel.get_chat(POD)[2]["thread_root_id"].to_string(), mentions[1]);
    assert_eq!(
        mentions.map(|id| kernel.get_status(&id)),
        [EventStatus::Delivered, EventStatus::Acked]
    );
}

#[tokio::test]
async fn a_plain_answer_lands_in_the_thread_of_the_mention_in_hand() {
    let (kernel, mut agent) = Team::with_agent().await;
    let mention = kernel.post_as(PRIYA, POD, "@ada which port is it?");
    next_event(&mut agent).await;
    agent.ok("get_messages", json!({ "podId": POD })).await;
    agent.ok("post_message", saying(POD, "8080.")).await;
    assert_eq!(kernel.get_chat(POD)[1]["thread_root_id"].to_string(), mention);
}

#[tokio::test]
async fn an_event_that_comes_back_says_so_and_that_the_agent_has_posted_since() {
    let (kernel, mut agent) = Team::with_agent().await;
    let mention = kernel.post_as(PRIYA, POD, "@ada please migrate the database.");
    let first = next_event(&mut agent).await;
    agent.ok("get_messages", json!({ "podId": POD })).await;
    let progress = json!({ "podId": POD, "content": "Halfway there.", "kind": "progress" });
    agent.ok("post_message", progress).await;
    kernel.advance_minutes(11);

    let second = next_event(&mut agent).await;
    let expected = json!({
        "eventId": first["eventId"],
        "content": "@ada please migrate the database.",
        "redelivered": true,
        "postedSince": true,
    });
    assert_includes(&second, expected);
    assert_ne!(second["deliveryId"], first["deliveryId"]);
    agent.ok("checkpoint_event", json!({ "eventId": second["eventId"] })).await;
    assert_eq!(kernel.get_status(&mention), EventStatus::Acked);
}

#[tokio::test]
async fn a_late_checkpoint_leaves_the_event_to_the_process_that_now_has_it() {
    let (kernel, mut slow) = Team::with_agent().await;
    let mention = kernel.post_as(PRIYA, POD, "@ada please migrate the database.");
    let lapsed = next_event(&mut slow).await;
    kernel.advance_minutes(11);
    let mut other = kernel.start_agent().await;
    let current = next_event(&mut other).await;

    let refusal = checkpoint(&mut slow, &lapsed).await.unwrap_err();
    assert_includes(&refusal, json!({ "status": 409, "body": { "code": "stale_delivery" } }));
    slow.close_input();
    slow.exit().await;
    assert_eq!(kernel.get_status(&mention), EventStatus::Delivered);
    checkpoint(&mut other, &current).await.unwrap();
    assert_eq!(kernel.get_status(&mention), EventStatus::Acked);
}

#[tokio::test]
async fn a_frame_before_the_known_ones_costs_neither_the_guidance_nor_the_handle() {
    let (kernel, mut agent) = Team::with_agent().await;
    kernel.post_as(PRIYA, POD, "@ada please deploy.");
    next_event(&mut agent).await;
    // A new process has said no guidance yet.
    let mut other = kernel.start_agent().await;
    kernel.post_as(SAM, POD, "@ada wait for my fix!");

    let taken = wait(&mut other).await;
    assert_has(&taken["guidance"], "commonly_post_message");
    let expected = json!({ "content": "@ada wait for my fix!", "handle": SAM.handle });
    assert_includes(&taken["events"], json!([expected]));
}

#[tokio::test]
async fn mentions_that_the_kernel_joined_are_all_shown() {
    let (kernel, mut agent) = Team::with_agent().await;
    kernel.post_as(PRIYA, POD, "@ada please deploy.");
    kernel.post_as(PRIYA, POD, "@ada to staging, I mean.");
    let event = next_event(&mut agent).await;
    assert_has(&event["content"], "please deploy.");
    assert_has(&event["joined"][0]["content"], "to staging, I mean.");
}
