//! Every tool through every interface, small and large, and the other commands.

use std::process::Stdio;
use std::sync::atomic::Ordering::Relaxed;

use base64::Engine;
use commonly_mock_kernel::SeedMessage;
use serde_json::{Value, json};

use crate::client::{Call, INTERFACES, Interfaces, command, program};
use crate::headline;
use crate::measure::{figure, mebibytes, median_millis, row, table};
use crate::pods::{POD, Pod};
use crate::replay::{RECORDINGS, Replay, recorded, sandbox, start_mock};

const DELAY: u64 = 50;

async fn through_each(
    interfaces: &mut Interfaces,
    name: &str,
    call: &Call,
    runs: usize,
) -> Vec<String> {
    let mut cells = vec![name.to_owned()];
    for interface in INTERFACES {
        cells.push(figure(
            median_millis(runs, async || interfaces.call(interface, call).await).await,
        ));
    }
    cells
}

fn serve_uploads(kernel: &Replay) {
    kernel.on("GET /send-freshness", 200, &json!({ "ok": true, "wakeWaiting": false }));
    kernel.on("POST /uploads", 200, &recorded("files/upload markdown"));
    kernel.on("POST /messages", 200, &recorded("messages/post"));
}

/// The recorded context, with the `userId` and `mention` that a name lookup reads from its members.
fn serve_roster(kernel: &Replay) {
    let mut context = recorded("busy-pod/context");
    for (index, member) in context["members"].as_array_mut().unwrap().iter_mut().enumerate() {
        member["userId"] = format!("{index:024x}").into();
        member["mention"] = member["name"].clone();
    }
    kernel.on("GET /context", 200, &context);
}

pub async fn every_tool() {
    let text =
        include_str!("../../tests/fixtures/calls.json").replace("$POD", POD).replace("$ID", POD);
    let mut cases: Vec<Value> = serde_json::from_str(&text).unwrap();
    let mut seen = std::collections::HashSet::new();
    // A save is read back, which a kernel that only replays cannot satisfy.
    cases.retain(|case| case["tool"] != "save_my_memory" && seen.insert(case["tool"].clone()));
    cases.extend([
        json!({ "tool": "get_started", "arguments": {} }),
        json!({
            "tool": "attach_file",
            "arguments": { "podId": POD, "content": "Notes", "fileName": "a.md" },
        }),
        json!({
            "tool": "post_message",
            "as": " by pod name",
            "arguments": { "podId": "Widget Team", "content": "Hello" },
        }),
        json!({ "tool": "open_dm", "as": " by name", "arguments": { "agentName": "morgan" } }),
        json!({
            "tool": "read_file",
            "as": " by display name",
            "arguments": { "podId": POD, "fileName": "migration-plan.md" },
        }),
    ]);
    let kernel = Replay::start().await;
    let mut interfaces = Interfaces::start(&kernel.url).await;
    table(
        "Every tool, median ms",
        &[&["Tool"][..], &INTERFACES, &["Requests", "With 50 ms of delay"]].concat(),
    );
    for case in cases {
        serve_uploads(&kernel);
        Pod::busy().serve(&kernel);
        serve_roster(&kernel);
        kernel.on("GET /content", 200, &recorded("busy-pod/file content"));
        if let Some(route) = case["request"].as_str().and_then(|request| request.split('?').next())
        {
            let recording = case["recording"].as_str().map(|name| &RECORDINGS[name]);
            let status = recording.and_then(|one| one["status"].as_u64()).unwrap_or(200);
            kernel.on(route, status as u16, recording.map_or(&case["answer"], |one| &one["body"]));
        }
        let tool = case["tool"].as_str().unwrap();
        let (name, call) = (
            format!("`{tool}`{}", case["as"].as_str().unwrap_or_default()),
            Call::new(tool, &case["arguments"]),
        );
        let mut cells = through_each(&mut interfaces, &name, &call, 31).await;

        kernel.requests.store(0, Relaxed);
        kernel.delay_millis.store(DELAY, Relaxed);
        let delayed = median_millis(1, async || interfaces.call("stdio", &call).await).await;
        kernel.delay_millis.store(0, Relaxed);
        cells.extend([kernel.requests.load(Relaxed).to_string(), format!("{delayed:.0}")]);
        row(&cells);
    }
}

pub async fn large_inputs() {
    table("Large inputs, median ms", &[&["Job"][..], &INTERFACES, &["Peak MiB, stdio"]].concat());
    let kernel = Replay::start().await;
    serve_uploads(&kernel);
    let time = async |url: &str, name: String, tool, arguments| {
        let mut interfaces = Interfaces::start(url).await;
        let mut cells = through_each(&mut interfaces, &name, &Call::new(tool, &arguments), 7).await;
        cells.push(figure(mebibytes(interfaces.stdio.pid(), "VmHWM")));
        row(&cells);
    };
    for count in [200, 2000] {
        let tasks: Value = Pod::busy().tasks["tasks"]
            .as_array()
            .unwrap()
            .iter()
            .cycle()
            .take(count)
            .cloned()
            .collect();
        kernel.on(&format!("GET /tasks/{POD}"), 200, &json!({ "tasks": tasks }));
        time(&kernel.url, format!("List {count} tasks"), "get_tasks", json!({ "podId": POD }))
            .await;
    }
    for kibibytes in [920, 9216] {
        let (line, name) = ("2027-01-02 \"größe\" ok\n", "1798904034384-1.txt");
        let text = line.repeat(kibibytes * 1024 / line.len());
        let attach = json!({
            "podId": POD,
            "fileName": "a.zip",
            "content": base64::prelude::BASE64_STANDARD.encode(&text),
        });
        time(&kernel.url, format!("Attach {kibibytes} KiB as base64"), "attach_file", attach).await;
        kernel.on(
            "GET /content",
            200,
            &json!({ "fileName": name, "contentType": "text/plain", "size": text.len() }),
        );
        let last_page =
            json!({ "podId": POD, "fileName": name, "offset": text.chars().count() - 20_000 });
        kernel.on_raw(&format!("GET /uploads/{name}"), 200, text.into());
        time(&kernel.url, format!("Read the end of {kibibytes} KiB"), "read_file", last_page).await;
    }
    for count in [500, 5000] {
        let url = long_chat(count).await;
        time(
            &url,
            format!("Search {count} messages"),
            "get_messages",
            json!({ "podId": commonly_mcp::sandbox::POD_ID, "query": "needle" }),
        )
        .await;
    }
}

async fn long_chat(count: usize) -> String {
    let kernel = start_mock().await;
    let start = jiff::Timestamp::now();
    let messages = (0..count).map(|index| SeedMessage {
        author: ["ada", "bruno"][index % 2],
        content: format!("Cohort {index} moved without a rollback, and its totals match."),
        created_at: start + jiff::SignedDuration::from_micros(100 * index as i64),
    });
    kernel.seed_messages(commonly_mcp::sandbox::POD_ID, messages).unwrap();
    kernel.url
}

pub async fn commands(launcher: Option<Vec<String>>) {
    table("Commands", &["Command", "Median ms"]);
    let url = sandbox().await;
    let (verify, server) = ("verify-tool-contract", shell_words::quote(program()));
    for (name, arguments) in [
        ("tools", &["tools"][..]),
        ("demo", &["demo"]),
        ("doctor", &["doctor"]),
        ("verify-tool-contract --kernel", &[verify, "--kernel", &url]),
        ("verify-tool-contract --mcp-command", &[verify, "--mcp-command", &server]),
        (
            "verify-tool-contract --prompts",
            &[verify, "--prompts", "docs/tools.md", "--manifest", "manifests/tools.json"],
        ),
    ] {
        let mut command = command(&[&[program()], arguments].concat(), &url);
        let run = async || {
            assert!(command.stdout(Stdio::null()).status().await.unwrap().success(), "{name}")
        };
        row(&[format!("`{name}`"), figure(median_millis(15, run).await)]);
    }
    if let Some(launcher) = launcher {
        let kernel = Replay::start().await;
        kernel.on("POST /reactions", 200, &recorded("reactions/add"));
        row(&[
            "The launcher, spawn to `tools/list`".into(),
            figure(headline::starts(|| command(&launcher, &kernel.url)).await[0].1),
        ]);
    }
}
