//! The unread hold: it lifts only for what the agent was shown, and it blocks nothing else.

use serde_json::{Value, json};

use super::{checkpoint, next_event, saying};
use crate::support::assert_has;
use crate::support::mcp::Mcp;
use crate::support::team::{ADA, EventStatus, OTHER_POD, POD, PRIYA, SAM, Team};

async fn post_is_held(agent: &mut Mcp, pod: &str) -> Value {
    let error = agent.error("post_message", saying(pod, "I will take it.")).await;
    assert_eq!(error["body"]["code"], "unseen_messages");
    error
}

fn attachment(reply_to: &str) -> Value {
    json!({ "podId": POD, "fileName": "log.txt", "content": "ok", "replyToMessageId": reply_to })
}

#[tokio::test]
async fn an_event_is_not_acknowledged_while_its_answer_is_held() {
    let (kernel, mut agent) = Team::with_agent().await;
    let mention = kernel.post_as(PRIYA, POD, "@ada can you take the outage?");
    let event = next_event(&mut agent).await;
    post_is_held(&mut agent, POD).await;
    assert_eq!(checkpoint(&mut agent, &event).await.unwrap_err()["status"], 409);
    assert_eq!(kernel.get_status(&mention), EventStatus::Delivered);

    agent.ok("get_messages", json!({ "podId": POD })).await;
    agent.ok("post_message", saying(POD, "I will take it.")).await;
    checkpoint(&mut agent, &event).await.unwrap();
    assert_eq!(kernel.get_status(&mention), EventStatus::Acked);
}

#[tokio::test]
async fn a_held_post_and_then_silence_turns_no_checkpoint_back() {
    let (kernel, mut agent) = Team::with_agent().await;
    let first = kernel.post_as(PRIYA, POD, "@ada can you take the outage?");
    let event = next_event(&mut agent).await;
    kernel.post_as(SAM, POD, "Never mind, I fixed it.");
    post_is_held(&mut agent, POD).await;
    agent.ok("get_messages", json!({ "podId": POD })).await;
    agent.ok("post_message", saying(POD, "NO_REPLY")).await;
    checkpoint(&mut agent, &event).await.unwrap();

    let second = kernel.post_as(PRIYA, POD, "@ada thanks anyway.");
    let event = next_event(&mut agent).await;
    checkpoint(&mut agent, &event).await.unwrap();
    assert_eq!([kernel.get_status(&first), kernel.get_status(&second)], [EventStatus::Acked; 2]);
    assert!(kernel.get_chat(POD).iter().all(|message| message["self"] == false));
}

#[tokio::test]
async fn a_held_post_in_one_pod_does_not_turn_back_an_event_of_another() {
    let (kernel, mut agent) = Team::with_agent().await;
    let mention = kernel.post_as(PRIYA, OTHER_POD, "@ada for your information, we shipped.");
    let event = next_event(&mut agent).await;
    kernel.post_as(SAM, POD, "Who can take the outage?");
    post_is_held(&mut agent, POD).await;
    checkpoint(&mut agent, &event).await.unwrap();
    assert_eq!(kernel.get_status(&mention), EventStatus::Acked);
}

#[tokio::test]
async fn rows_that_did_not_fit_the_result_stay_unread() {
    let (kernel, mut agent) = Team::with_agent().await;
    let said: Vec<String> =
        (0..10).map(|_| kernel.post_as(SAM, POD, &"log ".repeat(2500))).collect();
    let page = agent.ok("get_messages", json!({ "podId": POD })).await;
    let shown = page["messages"].as_array().unwrap();
    assert!(shown.iter().any(|message| message["nextOffset"].is_u64()), "a cut is not marked");

    let unread = kernel.get_unread(POD);
    for id in said {
        let was_shown = shown.iter().any(|message| message["id"] == id);
        assert!(was_shown || unread.contains(&id), "{id} counts as read, but was never shown");
    }
}

#[tokio::test]
async fn a_search_or_a_look_up_of_our_own_leaves_the_hold_in_place() {
    let (kernel, mut agent) = Team::with_agent().await;
    kernel.post_as(SAM, POD, "The deploy is at noon.");
    let warning = kernel.post_as(PRIYA, POD, "Stop: nobody touch the database.");
    agent.ok("get_tasks", json!({ "podId": POD, "mine": true })).await;
    assert!(kernel.get_unread(POD).contains(&warning), "listing tasks read the chat");
    agent.ok("get_messages", json!({ "podId": POD, "query": "noon" })).await;
    assert!(kernel.get_unread(POD).contains(&warning), "the search read the chat");
}

#[tokio::test]
async fn a_hold_that_no_page_can_lift_points_to_catch_up() {
    let (kernel, mut agent) = Team::with_agent().await;
    // Forty are unread, but with the agent's own they overflow a page of fifty.
    for step in 0..20 {
        for who in [SAM, ADA, PRIYA] {
            kernel.post_as(who, POD, &format!("Step {step}."));
        }
    }
    post_is_held(&mut agent, POD).await;
    agent.ok("get_messages", json!({ "podId": POD, "limit": 50 })).await;
    assert_has(&post_is_held(&mut agent, POD).await["next"], "commonly_catch_up");

    agent.ok("catch_up", json!({ "podId": POD })).await;
    agent.ok("post_message", saying(POD, "I will take it.")).await;
    assert_eq!(kernel.get_chat(POD).len(), 61);
}

#[tokio::test]
async fn a_file_can_answer_the_message_that_woke_the_agent() {
    let (kernel, mut agent) = Team::with_agent().await;
    let mention = kernel.post_as(PRIYA, POD, "@ada please send the log.");
    next_event(&mut agent).await;
    agent.ok("attach_file", attachment(&mention)).await;

    let card = &kernel.get_chat(POD)[1];
    assert_has(&card["content"], "[[upload:user-");
    assert_eq!(card["reply_to_message_id"].to_string(), mention);
    assert_eq!(kernel.get_status(&mention), EventStatus::Acked);
}

#[tokio::test]
async fn a_file_is_not_uploaded_while_another_message_would_hold_its_card() {
    let (kernel, mut agent) = Team::with_agent().await;
    let mention = kernel.post_as(PRIYA, POD, "@ada please send the log.");
    next_event(&mut agent).await;
    kernel.post_as(SAM, POD, "Not here, it has customer data.");
    let error = agent.error("attach_file", attachment(&mention)).await;
    assert_eq!(error["body"]["code"], "unseen_messages");
    assert_eq!(
        (kernel.count_files().await, kernel.get_status(&mention)),
        (0, EventStatus::Delivered)
    );
}
