//! Start-up, memory, CPU and tokens, for us and for the peer.

use std::time::Instant;

use serde_json::{Value, json};
use tokio::process::Command;

use crate::client::{Call, Pipe, command, program};
use crate::measure::{cpu_micros, figure, mebibytes, millis, quantile, row, table, tokens};
use crate::pods::{POD, Pod};
use crate::replay::{Replay, behind_tls, recorded};

const STARTS: usize = 41;
const CALLS: usize = 1200;

type Figures = Vec<(String, f64)>;

pub async fn run(peer: Option<Vec<String>>) {
    let kernel = Replay::start().await;
    kernel.on("POST /reactions", 200, &recorded("reactions/add"));
    let (https, roots) = behind_tls(&kernel).await;
    let mut columns = Vec::new();
    let mut shared_tools = None;
    for server in peer.iter().chain([&vec![program().into()]]) {
        Pod::busy().serve(&kernel);
        let plain = || command(server, &kernel.url);
        let secure = || {
            let mut command = command(server, &https);
            command.env("SSL_CERT_FILE", roots.path()).env("NODE_EXTRA_CA_CERTS", roots.path());
            command
        };
        let renamed = |figures: Figures, how: &str| -> Figures {
            figures.into_iter().map(|(name, value)| (format!("{name} ({how})"), value)).collect()
        };
        let mut figures = [starts(plain).await, load(plain(), false).await].concat();
        figures.extend(renamed(load(plain(), true).await, "stdio on sockets"));
        figures.extend(renamed(
            [starts(secure).await, load(secure(), false).await].concat(),
            "kernel on TLS",
        ));
        figures.extend(costs(server, &kernel, &mut shared_tools).await);
        columns.push(figures);
    }
    table("Beside the peer", &["Figure", "Peer", "Ours", "Peer / ours"]);
    let ours = columns.pop().unwrap();
    for (at, (name, own)) in ours.into_iter().enumerate() {
        let theirs = columns.first().map(|peer| peer[at].1);
        let ratio = theirs.map(|theirs| format!("{}x", figure(theirs / own)));
        row(&[
            name,
            theirs.map(figure).unwrap_or_default(),
            figure(own),
            ratio.unwrap_or_default(),
        ]);
    }
}

fn reaction() -> Call {
    Call::new("react_to_message", &json!({ "messageId": "14", "emoji": "👍" }))
}

fn fifty_messages() -> Call {
    Call::new("get_messages", &json!({ "podId": POD, "limit": 50 }))
}

pub async fn starts(server: impl Fn() -> Command) -> Figures {
    let (mut listed, mut answered, call) = (Vec::new(), Vec::new(), reaction());
    for _ in 0..STARTS {
        let (command, started) = (server(), Instant::now());
        let mut pipe = Pipe::start(command, false).await;
        pipe.list().await;
        listed.push(millis(started.elapsed()));
        pipe.call(&call).await;
        answered.push(millis(started.elapsed()));
        pipe.stop().await;
    }
    vec![
        ("Spawn to `tools/list`, ms".into(), quantile(listed, 0.5)),
        ("Spawn to first result, ms".into(), quantile(answered, 0.5)),
    ]
}

async fn load(server: Command, on_sockets: bool) -> Figures {
    let mut pipe = Pipe::start(server, on_sockets).await;
    pipe.list().await;
    let mut figures = Figures::new();
    for (name, call) in [("a reaction", reaction()), ("50 messages", fifty_messages())] {
        let before = cpu_micros(pipe.pid());
        for _ in 0..CALLS {
            pipe.call(&call).await;
        }
        figures.push((
            format!("Server CPU, {name}, µs"),
            (cpu_micros(pipe.pid()) - before) / CALLS as f64,
        ));
    }
    figures
        .push((format!("Resident after {} calls, MiB", 2 * CALLS), mebibytes(pipe.pid(), "VmRSS")));
    figures
}

/// The first server measured decides which tools both lists are counted on.
async fn costs(
    server: &[String],
    kernel: &Replay,
    shared_tools: &mut Option<Vec<Value>>,
) -> Figures {
    let mut pipe = Pipe::start(command(server, &kernel.url), false).await;
    let list: Value = serde_json::from_str(&pipe.list().await).unwrap();
    let tools = list["result"]["tools"].as_array().unwrap();
    let shared =
        shared_tools.get_or_insert_with(|| tools.iter().map(|tool| tool["name"].clone()).collect());
    let cost = |only_shared: bool| {
        let counted = tools.iter().filter(|tool| !only_shared || shared.contains(&tool["name"]));
        let shown = counted.map(|tool| {
            json!({
                "name": tool["name"],
                "description": tool["description"],
                "inputSchema": tool["inputSchema"],
            })
        });
        tokens(&shown.collect::<Value>().to_string())
    };
    let mut figures = vec![
        (format!("Tokens, the same {} tools", shared.len()), cost(true)),
        ("Tokens, the whole tool list".into(), cost(false)),
    ];

    let here = json!({ "podId": POD });
    let reads = [
        ("50 messages", fifty_messages()),
        ("30 tasks", Call::new("get_tasks", &here)),
        ("context", Call::new("get_context", &here)),
        ("memory", Call::new("read_agent_memory", &json!({}))),
    ];
    let terse = ["ok", "on it", "了解しました", "ship it 🚀", "¿mañana?", "+1"];
    let wordy = [
        "The retry loop holds the lock while it sleeps,",
        "`cargo test -p api`",
        "fails one run in ten.",
        "\n```\nat src/a.rs:41\n```\n",
    ];
    for (title, pod) in [
        ("", Pod::busy()),
        (", a terse pod", Pod::made_of(&terse, 3, 1)),
        (", a wordy pod", Pod::made_of(&wordy, 24, 4)),
    ] {
        pod.serve(kernel);
        let mut total = 0.0;
        for (name, call) in &reads {
            let reply: Value = serde_json::from_str(&pipe.call(call).await).unwrap();
            let text = reply["result"]["content"][0]["text"].as_str().unwrap();
            assert!(
                !text.contains("\"truncated\"") && !text.contains("\"nextOffset\""),
                "{name} was cut, so it would look cheap"
            );
            total += tokens(text);
            figures.extend(title.is_empty().then(|| (format!("Tokens, {name}"), tokens(text))));
        }
        figures.push((format!("Tokens, those four together{title}"), total));
    }
    figures
}
