//! Memory and history when several writers work at once.

use std::time::Duration;

use futures::future::join_all;
use reqwest::Method;
use serde_json::json;
use tempfile::TempDir;

use super::direct::{Direct, RUNTIME, text};
use super::target::make_agent_name;
use super::{Target, unique};
use crate::support::mcp::{Mcp, server};

#[tokio::test]
async fn two_processes_of_one_agent_keep_every_fact() {
    let (target, folder) = (Target::get().await, TempDir::new().unwrap());
    let mut servers = [target.agent(0, folder.path()).await, target.agent(0, folder.path()).await];
    let facts: Vec<_> = (0..20).map(|_| unique("Fact")).collect();
    let mut calls = Vec::new();
    for (number, fact) in facts.iter().enumerate() {
        let save = json!({ "section": "long_term", "content": fact });
        calls.push(servers[number % 2].begin("save_my_memory", save).await);
    }
    for (number, call) in calls.into_iter().enumerate() {
        servers[number % 2].end(call).await.unwrap();
    }

    let [agent, _] = Direct::pair(&target);
    let memory = agent.get(&format!("{RUNTIME}/memory")).await;
    let memory = text(&memory["sections"]["long_term"]["content"]);
    let kept = facts.iter().filter(|fact| memory.matches(*fact).count() == 1).count();
    assert_eq!(kept, facts.len(), "every save succeeded, so each fact must be there once");
}

#[tokio::test]
async fn paging_either_way_shows_each_message_of_a_burst_once() {
    let target = Target::get().await;
    let pod = target.pod.clone();
    let writers = Direct::pair(&target);
    let run_cap = Some(json!({ "agentRunCap": 50 }));
    target.owner.ok(Method::PATCH, &format!("/api/pods/{pod}/agent-run-cap"), run_cap).await;
    // The posts bypass our server, which would send them in turn.
    let first = writers[0].say(&pod, &unique("First")).await;
    let mut burst = Vec::new();
    // No reader can get past a full page within one millisecond, so each wave is under a page.
    for _ in 0..2 {
        let wave = writers.iter().cycle().take(40);
        burst.extend(join_all(wave.map(async |by| by.say(&pod, &unique("Note")).await)).await);
        tokio::time::sleep(Duration::from_millis(2)).await;
    }
    let last = writers[0].say(&pod, &unique("Last")).await;

    let mut faults = Vec::new();
    for (way, from, to) in [("before", &last, &first), ("after", &first, &last)] {
        for limit in [2, 7] {
            // A new agent for each walk, which would otherwise meet the rate limit.
            let name = make_agent_name("reader");
            let token = target.install_agent(&name, "default", &name).await;
            let mut reader = Mcp::start(&mut server(&target.url, &token)).await;
            let shown = walk(&mut reader, &pod, way, limit, from, to).await;
            let times = |id| shown.iter().filter(|other| *other == id).count();
            let missed = burst.iter().filter(|id| times(*id) == 0).count();
            let extra = shown.len() - (burst.len() - missed);
            if missed + extra > 0 {
                faults.push(format!("{way}, {limit} a page: {missed} missed, {extra} extra"));
            }
        }
    }
    assert!(faults.is_empty(), "of {} messages: {faults:#?}", burst.len());
}

/// The ids shown between two messages, when each page starts from the last id of the one before.
async fn walk(
    reader: &mut Mcp,
    pod: &str,
    way: &str,
    limit: usize,
    from: &str,
    to: &str,
) -> Vec<String> {
    let mut shown: Vec<String> = Vec::new();
    // The bound ends a walk that goes round in circles.
    while shown.len() < 200 {
        let cursor = shown.last().map_or(from, String::as_str);
        let page = json!({ "podId": pod, way: cursor, "limit": limit });
        let page = reader.ok("get_messages", page).await;
        let messages = page["messages"].as_array().unwrap();
        let mut ids: Vec<_> = messages.iter().map(|message| text(&message["id"])).collect();
        if way == "before" {
            ids.reverse();
        }
        shown.extend(ids.iter().take_while(|id| *id != to).cloned());
        if ids.is_empty() || ids.iter().any(|id| id == to) || page["hasMore"] != true {
            break;
        }
    }
    shown
}
