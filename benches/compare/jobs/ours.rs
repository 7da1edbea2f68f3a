//! Each job as our guide teaches it, with default arguments. A pod is read before a post there.

use serde_json::{Value, json};

use super::Job;
use super::agent::{Agent, items};
use super::workspace::Brief;

/// Returns what the agent has learnt.
pub async fn work(job: Job, agent: &mut Agent, brief: &Brief) -> Value {
    let Brief { pod, subject, words, .. } = brief;
    match job {
        Job::CatchUp => agent.call("whats_new", json!({})).await,
        Job::FindDecision => {
            let hit = agent.call("search", json!({ "query": words })).await["hits"][0].take();
            let around = json!({ "podId": hit["podId"], "around": hit["messageId"] });
            agent.call("get_messages", around).await
        }
        Job::LookUpInText | Job::LookUpInPdf | Job::LookUpInSheet => {
            let file = json!({ "podId": pod, "fileName": subject, "query": words });
            agent.call("read_file", file).await
        }
        Job::ReadText => {
            agent.call("read_file", json!({ "podId": pod, "fileName": subject })).await
        }
        Job::ArriveAndAnswer => {
            let news = agent.call("whats_new", json!({})).await;
            let asking = items(&news["unanswered"]).next_back().unwrap();
            read_and_answer(agent, &asking["podId"], &asking["messageId"], subject).await
        }
        Job::AnswerWhenWoken => read_and_answer(agent, pod, &brief.message, subject).await,
        Job::WorkTask => {
            let mine = json!({ "podId": pod, "mine": true, "status": "pending" });
            let board = agent.call("get_tasks", mine).await;
            claim_and_complete(agent, pod, &board["tasks"][0]["taskId"]).await
        }
        Job::Remember => {
            let fact = json!({ "section": "long_term", "content": subject });
            agent.call("save_my_memory", fact).await
        }
    }
}

/// The same calls on both servers, as are those below.
pub async fn read_and_answer(agent: &mut Agent, pod: &Value, mention: &Value, text: &str) -> Value {
    agent.call("get_messages", json!({ "podId": pod })).await;
    answer(agent, pod, mention, text).await
}

pub async fn answer(agent: &mut Agent, pod: &Value, mention: &Value, text: &str) -> Value {
    let reply = json!({ "podId": pod, "content": text, "replyToMessageId": mention });
    agent.call("post_message", reply).await
}

pub async fn claim_and_complete(agent: &mut Agent, pod: &Value, task: &Value) -> Value {
    agent.call("claim_task", json!({ "podId": pod, "taskId": task })).await;
    let update = json!({ "podId": pod, "taskId": task, "text": "Reproduced on staging." });
    agent.call("update_task", update).await;
    agent.call("complete_task", json!({ "podId": pod, "taskId": task, "notes": "Merged." })).await
}
