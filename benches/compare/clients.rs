//! Tokens where the model pays them: in the requests that real clients send.

use serde_json::{Value, json};

use crate::client::{TOKEN, program};
use crate::measure::{figure, row, table, tokens};
use crate::pods::{POD, Pod};
use crate::replay::Replay;
use crate::support::hosts::Host;
use crate::support::models::{code_mode_script, parts_of};

/// The first and the last of the 50 messages start so.
const FIRST_AND_LAST: [&str; 2] = ["Morning all.", "Done. The write-up"];

pub async fn run(peer: Option<Vec<String>>) {
    let kernel = Replay::start().await;
    Pod::busy().serve(&kernel);
    let columns = ["Client", "Tool list", "Per tool", "50 messages", "Ratio for 50 messages"];
    table("Tokens in real clients' requests: peer / ours", &columns);
    for client in ["Codex", "Claude Code", "Gemini CLI"] {
        let mut costs = Vec::new();
        for server in peer.iter().chain([&vec![program().into()]]) {
            costs.push(cost(client, server, &kernel.url).await);
        }
        let pair = |at: usize| {
            costs.iter().map(|cost| format!("{:.0}", cost[at])).collect::<Vec<_>>().join(" / ")
        };
        let ratio = costs.get(1).map(|ours| format!("{}x", figure(costs[0][2] / ours[2])));
        row(&[client.into(), pair(0), pair(1), pair(2), ratio.unwrap_or_default()]);
    }
}

/// The tokens of all the tools, of one on average, and of 50 messages.
async fn cost(client: &str, server: &[String], kernel: &str) -> [f64; 3] {
    let arguments = json!({ "podId": POD, "limit": 50 });
    let env = json!({ "COMMONLY_API_URL": kernel, "COMMONLY_AGENT_TOKEN": TOKEN });
    let entry = json!({ "command": server[0], "args": server[1..], "env": env });
    let script = match client {
        "Codex" => code_mode_script("get_messages", &arguments),
        _ => vec![("get_messages", arguments)],
    };
    let host = Host::new(script).await;
    let mut command = match client {
        "Codex" => host.codex_in_code_mode(&entry),
        "Claude Code" => host.claude(entry),
        _ => host.gemini(entry),
    };
    let request: Value = serde_json::from_str(&host.run(&mut command).await).unwrap();
    let parts = parts_of(&request);
    let texts = || parts.iter().filter_map(|part| part.as_str());

    // A script prints Codex's entries. The others declare them in the request.
    let printed = texts().find(|text| text.starts_with(r#"[{"name":"mcp__commonly"#));
    let tools: Vec<Value> = match printed {
        Some(printed) => serde_json::from_str(printed).unwrap(),
        None => {
            let is_ours = |part: &&&Value| {
                part["description"].is_string() && part["name"].to_string().contains("commonly_")
            };
            parts.iter().filter(is_ours).map(|part| (*part).clone()).collect()
        }
    };
    let listed = tokens(&json!(tools).to_string());
    let copies: Vec<_> = texts().filter(|text| text.contains(FIRST_AND_LAST[0])).collect();
    let is_whole = |text: &&str| text.contains(FIRST_AND_LAST[1]) && !text.contains("truncated");
    assert!(!copies.is_empty() && copies.iter().all(is_whole), "{client} cut or lost the result");
    [listed, listed / tools.len() as f64, copies.into_iter().map(tokens).sum()]
}
