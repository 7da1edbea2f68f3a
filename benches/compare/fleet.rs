//! The HTTP server under load. Every loop is bounded in count.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use commonly_mcp::sandbox::{POD_ID, token};
use futures::future::join_all;
use serde_json::json;

use crate::client::{Call, Http, Sse, checked};
use crate::measure::{figure, mebibytes, millis, quantile, row, table};
use crate::replay::{Replay, sandbox};

const WAIT_SECONDS: u64 = 8;
const IDENTITIES: usize = 1000;

/// Calls per second, and the median and 99th percentile in ms.
async fn hammer(at_once: usize, calls_each: usize, call: impl AsyncFn(usize, usize)) -> [f64; 3] {
    let worker = async |worker| {
        let mut samples = Vec::new();
        for turn in 0..calls_each {
            let started = Instant::now();
            call(worker, turn).await;
            samples.push(millis(started.elapsed()));
        }
        samples
    };
    let started = Instant::now();
    let samples = join_all((0..at_once).map(worker)).await.concat();
    [
        samples.len() as f64 / started.elapsed().as_secs_f64(),
        quantile(samples.clone(), 0.5),
        quantile(samples, 0.99),
    ]
}

pub async fn run() {
    rlimit::increase_nofile_limit(16_384).unwrap();
    let kernel = sandbox().await;
    let tokens: Vec<_> = (0..IDENTITIES).map(|number| token(&format!("agent{number}"))).collect();
    let read = Call::new("get_messages", &json!({ "podId": POD_ID }));
    let (http, route) =
        (Http::start(&kernel).await, format!("{kernel}/api/agents/runtime/pods/{POD_ID}/messages"));

    table("HTTP: reading a short chat, 32 at once", &["Path", "Calls/s", "Median ms", "p99 ms"]);
    let direct = hammer(32, 1000, async |worker, _| {
        http.client
            .get(&route)
            .bearer_auth(&tokens[worker])
            .send()
            .await
            .unwrap()
            .error_for_status()
            .unwrap()
            .text()
            .await
            .unwrap();
    });
    row(&[vec!["The sandbox, directly".into()], direct.await.map(figure).into()].concat());
    let through = hammer(32, 1000, async |worker, _| {
        drop(checked(http.post("mcp", &tokens[worker], &read.line).await))
    });
    row(&[vec!["Through `/mcp`".into()], through.await.map(figure).into()].concat());

    table(
        "1,000 identities, 20,000 calls a round",
        &["Load", "Resident MiB after each of 6 rounds", "Peak MiB", "Calls/s"],
    );
    let by_name = Call::new("get_messages", &json!({ "podId": "Sandbox" }));
    for (name, at_once, with_streams) in [
        ("50 at once", 50, false),
        ("All at once", IDENTITIES, false),
        ("50 at once, and an SSE stream each", 50, true),
    ] {
        let (http, mut streams, mut resident, mut rate) =
            (Http::start(&kernel).await, Vec::new(), Vec::new(), 0.0);
        for token in tokens.iter().filter(|_| with_streams) {
            streams.push(Sse::open(&http, token).await);
        }
        let pid = http.process.id().unwrap();
        for _ in 0..6 {
            let call = async |worker: usize, turn: usize| {
                checked(
                    http.post(
                        "mcp",
                        &tokens[(turn * at_once + worker) % IDENTITIES],
                        &by_name.line,
                    )
                    .await,
                );
            };
            [rate, ..] = hammer(at_once, 20_000 / at_once, call).await;
            resident.push(figure(mebibytes(pid, "VmRSS")));
        }
        row(&[name.into(), resident.join(", "), figure(mebibytes(pid, "VmHWM")), figure(rate)]);
    }
    waiting(&tokens).await;
}

/// Every agent waits for events three times over, and asks for progress as Codex does.
async fn waiting(tokens: &[String]) {
    table("1,000 agents all waiting for events", &["Kernel", "Peak MiB"]);
    let wait = Call::new("wait_for_events", &json!({ "timeoutSeconds": WAIT_SECONDS }));
    let wait = wait.line.replace(r#""params":{"#, r#""params":{"_meta":{"progressToken":1},"#);
    for (name, hold_seconds, answer) in [
        ("An older one, which is polled", 0, json!({ "events": [] })),
        ("A newer one, which holds polls", WAIT_SECONDS, json!({ "events": [], "inboxCount": 0 })),
    ] {
        let kernel = Replay::start().await;
        kernel.on("GET /events", 200, &answer);
        let http = Http::start(&kernel.url).await;
        let look = Call::new("wait_for_events", &json!({ "timeoutSeconds": 0 }));
        checked(http.post("mcp", &tokens[0], &look.line).await);
        // A token is checked at its first request, which must not be held.
        let greet = Call::new("whoami", &json!({}));
        hammer(IDENTITIES, 1, async |at, _| drop(http.post("mcp", &tokens[at], &greet.line).await))
            .await;
        kernel.delay_millis.store(hold_seconds * 1000, Relaxed);
        hammer(IDENTITIES, 3, async |at, _| {
            drop(checked(http.post("mcp", &tokens[at], &wait).await))
        })
        .await;
        row(&[name.into(), figure(mebibytes(http.process.id().unwrap(), "VmHWM"))]);
    }
}
