//! Searching and catching up, where the cost is round trips to a distant kernel.

use std::time::Duration;

use serde_json::json;

use crate::client::{Call, INTERFACES, Interfaces, TOKEN};
use crate::measure::{figure, mebibytes, median_millis, row, table, tokens};
use crate::support::history::start_with_history;

const DELAY_MILLIS: u32 = 50;

pub async fn run() {
    let columns = [&["Job"][..], &INTERFACES, &["Requests", "At once", "Tokens", "Peak MiB"]];
    table("Round trips of waiting, on a kernel 50 ms away", &columns.concat());
    let search = || Call::new("search", &json!({ "query": "needle" }));
    let catch_up = || Call::new("whats_new", &json!({}));
    for (name, pods, messages, call) in [
        ("Search 10,000 messages", 1, 10_000, search()),
        ("Search 99,000 messages", 1, 99_000, search()),
        ("Catch up on 20 pods", 20, 200, catch_up()),
        ("Catch up on 200 pods", 200, 200, catch_up()),
    ] {
        let delay = Duration::from_millis(DELAY_MILLIS.into());
        let archive = start_with_history(pods, messages, delay).await;
        archive.add_token("ada", TOKEN).unwrap();
        let mut interfaces = Interfaces::start(&archive.url).await;
        let mut cells = vec![name.to_owned()];
        for interface in INTERFACES {
            let waited = median_millis(1, async || interfaces.call(interface, &call).await).await;
            cells.push(figure(waited / f64::from(DELAY_MILLIS)));
        }
        archive.take_stats();
        let reply = interfaces.stdio.call(&call).await;
        let result: serde_json::Value = serde_json::from_str(&reply).unwrap();
        let text = result["result"]["content"][0]["text"].as_str().unwrap();
        assert!(!text.contains("\"failed\""), "{text}");
        let stats = archive.take_stats();
        cells.extend(
            [stats.request_count, stats.max_concurrency, tokens(text) as usize]
                .map(|count| count.to_string()),
        );
        cells.push(figure(mebibytes(interfaces.stdio.pid(), "VmHWM")));
        row(&cells);
    }
}
