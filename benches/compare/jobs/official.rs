//! Each job with the official tools of 0.3.16, by a model that never errs, uses the kernel's
//! filters, makes independent calls at once, and stops as soon as it has what it needs.

use serde_json::{Value, json};

use super::Job;
use super::agent::{Agent, items, says};
use super::ours::{answer, claim_and_complete, read_and_answer};
use super::workspace::Brief;

/// It gives no content for a binary file.
pub fn can_do(job: Job) -> bool {
    !matches!(job, Job::LookUpInPdf | Job::LookUpInSheet)
}

/// Returns what the agent has learnt.
pub async fn work(job: Job, agent: &mut Agent, brief: &Brief) -> Value {
    let Brief { handle, pod, subject, words, .. } = brief;
    match job {
        Job::CatchUp => {
            let pods = own_pods(agent).await;
            let news = read_back(agent, &pods, 20, |page| items(page).any(is_own), false).await;
            let open =
                |pod| json!({ "podId": pod, "assignee": handle, "status": "pending,claimed" });
            let chats: Vec<_> = news.into_iter().map(|(_, page)| page).collect();
            json!([chats, agent.together("get_tasks", pods.iter().map(open)).await])
        }
        Job::FindDecision => {
            let pods = own_pods(agent).await;
            let has_it = |page: &Value| items(page).any(|row| says(&row["content"], words));
            read_back(agent, &pods, 50, has_it, true).await.pop().unwrap().1
        }
        Job::LookUpInText | Job::ReadText | Job::LookUpInPdf | Job::LookUpInSheet => {
            agent.call("read_file", json!({ "podId": pod, "fileName": subject })).await
        }
        Job::ArriveAndAnswer => {
            let pods = own_pods(agent).await;
            let mention_in = |page: &Value| {
                let mut unread = items(page).rev().take_while(|row| !is_own(row));
                unread.find(|row| says(&row["content"], &format!("@{handle}"))).cloned()
            };
            let mut pages = read_back(agent, &pods, 20, |it| mention_in(it).is_some(), true).await;
            let (pod, page) = pages.pop().unwrap();
            answer(agent, &pod, &mention_in(&page).unwrap()["id"], subject).await
        }
        Job::AnswerWhenWoken => read_and_answer(agent, pod, &brief.message, subject).await,
        Job::WorkTask => {
            let mine = json!({ "podId": pod, "assignee": handle, "status": "pending" });
            let board = agent.call("get_tasks", mine).await;
            claim_and_complete(agent, pod, &board["tasks"][0]["taskId"]).await
        }
        Job::Remember => {
            let memory = agent.call("read_agent_memory", json!({})).await;
            let old = memory["sections"]["long_term"]["content"].as_str().unwrap();
            let whole = json!({ "section": "long_term", "content": format!("{old}\n{subject}") });
            agent.call("save_my_memory", whole).await
        }
    }
}

fn is_own(message: &Value) -> bool {
    message["self"] == true
}

async fn own_pods(agent: &mut Agent) -> Vec<Value> {
    let listed = agent.call("list_pods", json!({})).await;
    let own = items(&listed["pods"]).filter(|pod| pod["isMember"] == true);
    own.map(|pod| pod["podId"].clone()).collect()
}

/// Pages back through all pods at once. A page that `is_enough` ends its pod, or with `ends_all`
/// the whole reading, and then comes last.
async fn read_back(
    agent: &mut Agent,
    pods: &[Value],
    limit: usize,
    is_enough: impl Fn(&Value) -> bool,
    ends_all: bool,
) -> Vec<(Value, Value)> {
    let mut next: Vec<_> = pods.iter().map(|pod| json!({ "podId": pod, "limit": limit })).collect();
    let mut pages = Vec::new();
    while !next.is_empty() {
        let asked = std::mem::take(&mut next);
        let answers = agent.together("get_messages", asked.clone()).await;
        for (mut request, mut page) in asked.into_iter().zip(answers) {
            let messages = page["messages"].take();
            let has_enough = is_enough(&messages);
            request["before"] = messages[0]["createdAt"].clone();
            pages.push((request["podId"].clone(), messages));
            if has_enough && ends_all {
                return pages;
            }
            next.extend((!has_enough && page["hasMore"] == true).then_some(request));
        }
    }
    pages
}
