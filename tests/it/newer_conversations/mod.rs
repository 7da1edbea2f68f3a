//! Whole conversations with a newer kernel, judged by what that kernel holds afterwards.

mod channel;
mod events;
mod hold;
mod work;

use serde_json::{Value, json};

use crate::support::mcp::Mcp;

/// The result of a wait for events that are already queued.
async fn wait(agent: &mut Mcp) -> Value {
    agent.ok("wait_for_events", json!({ "timeoutSeconds": 10 })).await
}

/// The one event that is queued.
async fn next_event(agent: &mut Mcp) -> Value {
    let mut taken = wait(agent).await;
    assert_eq!(taken["events"].as_array().unwrap().len(), 1, "{taken}");
    taken["events"][0].take()
}

async fn checkpoint(agent: &mut Mcp, event: &Value) -> Result<Value, Value> {
    let ids = json!({ "eventId": event["eventId"], "deliveryId": event["deliveryId"] });
    agent.call("checkpoint_event", ids).await
}

fn saying(pod: &str, text: &str) -> Value {
    json!({ "podId": pod, "content": text })
}

fn replying(pod: &str, message: &str, text: &str) -> Value {
    json!({ "podId": pod, "content": text, "replyToMessageId": message })
}
