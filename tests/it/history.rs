//! `get_messages` on a long chat whose messages share milliseconds, as a real one's do.

use std::sync::Mutex;

use jiff::Timestamp;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};
use wiremock::Request;

use crate::live::texts;
use crate::support::assert_has;
use crate::support::history::start_with_history;
use crate::support::kernel::{Kernel, POD, TOKEN, answer, recorded};
use crate::support::mcp::{Mcp, outcome, server, tool_call};

/// Message `n` of `1..=count` is sent at `n` times 300 µs.
async fn chat(count: i64, text: fn(i64) -> String) -> (Kernel, Mcp) {
    let (kernel, agent) = Kernel::with_agent().await;
    let sent = |id: i64| Timestamp::from_microsecond(1_800_000_000_000_000 + id * 300).unwrap();
    let page = move |request: &Request| {
        let parameter = |name| {
            request
                .url
                .query_pairs()
                .find(|(key, _)| key == name)
                .map(|(_, value)| value.into_owned())
        };
        let before = parameter("before").map_or(Timestamp::MAX, |time| time.parse().unwrap());
        let newest = (1..=count).rev().find(|id| sent(*id) < before).unwrap_or(0);
        let oldest = (newest - parameter("limit").unwrap().parse::<i64>().unwrap() + 1).max(1);
        let message = |id| json!({ "id": id, "content": text(id), "username": "ada", "createdAt": format!("{:.3}", sent(id)) });
        answer(
            200,
            json!({ "messages": (oldest..=newest).map(message).collect::<Value>(), "hasMore": oldest > 1 }),
        )
    };
    kernel.on("GET /messages", page).await;
    (kernel, agent)
}

#[tokio::test]
async fn paging_by_id_in_either_direction_skips_and_repeats_nothing() {
    let (_kernel, mut agent) =
        chat(230, |id| format!("{id} {}", "x".repeat(id as usize * 5))).await;
    for (argument, start, expected) in [("before", 230, 1..230), ("after", 1, 2..231)] {
        let (mut seen, mut cursor, mut has_more) = (Vec::new(), start, true);
        while has_more {
            let page = agent
                .ok("get_messages", json!({ "podId": POD, argument: cursor, "limit": 50 }))
                .await;
            let ids: Vec<i64> = texts(&page)
                .iter()
                .map(|text| text.split(' ').next().unwrap().parse().unwrap())
                .collect();
            cursor = if argument == "before" { ids[0] } else { ids[ids.len() - 1] };
            has_more = page["hasMore"] == true;
            seen.extend(ids);
        }
        seen.sort_unstable();
        assert_eq!(seen, expected.collect::<Vec<_>>());
    }
    assert_eq!(
        agent.error("get_messages", json!({ "podId": POD, "before": 0 })).await["status"],
        404
    );
    assert_has(
        &agent.ok("get_messages", json!({ "podId": POD, "after": 9000 })).await["note"],
        "no message 9000",
    );
}

#[tokio::test]
async fn a_search_reports_progress_stops_at_its_bound_and_can_go_on() {
    let (kernel, mut agent) =
        chat(10_400, |id| if id % 5000 == 1 { format!("Needle {id}") } else { "hay".into() }).await;
    let mut call = tool_call("get_messages", json!({ "podId": POD, "query": "needle" }));
    call["_meta"] = json!({ "progressToken": "p" });
    let first = outcome("get_messages", &agent.request("tools/call", call).await).unwrap();
    assert_eq!(
        (texts(&first), &first["hasMore"]),
        (vec!["Needle 5001".into(), "Needle 10001".into()], &json!(true))
    );
    assert!(agent.notifications.iter().any(|sent| sent["method"] == "notifications/progress"));
    assert!(
        kernel.calls().await.iter().all(|read| read.url.query().unwrap().contains("before=")),
        "it lifts the unread hold"
    );

    let reached = first["note"].as_str().unwrap().rsplit(' ').next().unwrap().trim_end_matches('.');
    let rest = agent
        .ok("get_messages", json!({ "podId": POD, "query": "needle", "before": reached }))
        .await;
    assert_eq!((texts(&rest), &rest["hasMore"]), (vec!["Needle 1".into()], &json!(false)));
}

#[tokio::test]
async fn a_message_larger_than_a_result_can_be_read_whole() {
    let (_kernel, mut agent) = chat(3, |id| format!("{id}é\n").repeat(20_000)).await;
    let mut part = agent.ok("get_messages", json!({ "podId": POD })).await["messages"][2].take();
    let mut text = part["content"].as_str().unwrap().to_owned();
    while !part["nextOffset"].is_null() {
        let more = json!({ "podId": POD, "messageId": part["id"], "offset": part["nextOffset"] });
        part = agent.ok("get_messages", more).await["messages"][0].take();
        text += part["content"].as_str().unwrap();
    }
    assert!(text == "3é\n".repeat(20_000));
}

#[tokio::test]
async fn a_page_that_fails_does_not_lose_what_was_found() {
    let (kernel, mut agent) = Kernel::with_agent().await;
    kernel.once("GET /messages", recorded("busy-pod/messages default")).await;
    kernel
        .on(
            "GET /messages",
            recorded("rate-limits/shared runtime limit").insert_header("retry-after", "50"),
        )
        .await;
    let found = agent.ok("get_messages", json!({ "podId": POD, "query": "passing that on" })).await;
    assert_eq!((texts(&found), &found["hasMore"]), (vec!["Passing that on.".into()], &json!(true)));
    assert_has(&found["note"], "50 s. Stopped after 19 messages");
}

/// A kernel whose chat starts with 120 of `rows` (id, microseconds), gains one with each request,
/// and fails the requests that `failures` marks.
async fn unruly(rows: Vec<(u32, i64)>, failures: Vec<bool>) -> (Kernel, Mcp) {
    let (kernel, agent) = Kernel::with_agent().await;
    let requests = Mutex::new(0);
    let page = move |request: &Request| {
        let mut requests = requests.lock().unwrap();
        *requests += 1;
        if failures.get(*requests) == Some(&true) {
            return answer(500, json!({}));
        }
        let query: std::collections::HashMap<_, _> = request.url.query_pairs().collect();
        let before = query.get("before").map_or(Timestamp::MAX, |time| time.parse().unwrap());
        let sent = |micros| Timestamp::from_microsecond(1_700_000_000_000_000 + micros).unwrap();
        let stored = rows.iter().take(120 + *requests).filter(|row| sent(row.1) < before);
        let message = |&(id, micros): &(u32, i64)| json!({ "id": id, "content": id.to_string(), "createdAt": format!("{:.3}", sent(micros)) });
        let mut older: Vec<_> = stored.map(message).collect();
        let page = older.split_off(older.len().saturating_sub(query["limit"].parse().unwrap()));
        answer(200, json!({ "messages": page, "hasMore": !older.is_empty() }))
    };
    kernel.on("GET /messages", page).await;
    (kernel, agent)
}

#[tokio::test]
async fn paging_shows_each_message_once_despite_shuffles_ties_arrivals_and_failures() {
    let ids = Just((1..=140).collect::<Vec<u32>>()).prop_shuffle();
    let gap = prop_oneof![Just(0), 1..900_i64, 1000..90_000_000_i64];
    let failures = prop::collection::vec(prop::bool::weighted(0.15), 60);
    let chats = (ids, prop::collection::vec(gap, 140), failures, 3..50, any::<bool>());
    let mut runner = TestRunner::deterministic();
    for case in 0..24 {
        let (ids, gaps, failures, limit, is_forward) =
            chats.new_tree(&mut runner).unwrap().current();
        // The first and the last of the opening 120 each have a millisecond to themselves.
        let gap = |(at, gap): (usize, i64)| if [1, 119, 120].contains(&at) { 5000 } else { gap };
        let times = gaps.into_iter().enumerate().map(gap).scan(0, |time, gap| {
            *time += gap;
            Some(*time)
        });
        let (_kernel, mut agent) = unruly(ids.iter().copied().zip(times).collect(), failures).await;
        let (argument, start) = if is_forward { ("after", ids[0]) } else { ("before", ids[119]) };
        let (mut seen, mut cursor) = (Vec::new(), start);
        for _ in 0..200 {
            let asked = json!({ "podId": POD, argument: cursor, "limit": limit });
            let Ok(page) = agent.call("get_messages", asked).await else { continue };
            let shown: Vec<u32> = texts(&page).iter().map(|id| id.parse().unwrap()).collect();
            cursor = *if is_forward { shown.last() } else { shown.first() }.unwrap_or(&cursor);
            seen.extend(shown);
            if page["hasMore"] == false {
                break;
            }
        }
        let range = if is_forward { 1..120.max(seen.len() + 1) } else { 0..119 };
        let mut expected = ids[range].to_vec();
        seen.sort_unstable();
        expected.sort_unstable();
        assert_eq!(seen, expected, "case {case}: {argument}, {limit} at a time");
    }
}

#[tokio::test]
async fn a_search_of_uneven_history_finds_all_within_its_budget_of_requests() {
    let archive = start_with_history(1, 10_000, std::time::Duration::from_millis(5)).await;
    let mut agent = Mcp::start(&mut server(&archive.url, TOKEN)).await;
    let found = agent.ok("search", json!({ "query": "needle", "kind": "message" })).await;
    assert_eq!((&found["total"], found.get("notSearched")), (&json!(100), None));
    assert_has(&found["searched"], "10000 messages");
    let stats = archive.take_stats();
    assert!(stats.request_count <= 300 && (2..=8).contains(&stats.max_concurrency), "{stats:?}");
}

#[tokio::test]
async fn reading_on_into_a_page_that_was_fetched_does_not_creep_up_to_it() {
    let (kernel, mut agent) = chat(1000, |id| id.to_string()).await;
    let page = agent.ok("get_messages", json!({ "podId": POD, "limit": 50, "before": 951 })).await;
    let earlier = kernel.calls().await.len();
    let on = json!({ "podId": POD, "after": page["messages"][0]["createdAt"] });
    assert_eq!(texts(&agent.ok("get_messages", on).await).len(), 50);
    let requests = kernel.calls().await.len() - earlier;
    assert!(requests <= 4, "{requests}");
}

#[tokio::test]
async fn a_hit_and_both_its_sides_are_read_at_once() {
    let archive = start_with_history(1, 140, std::time::Duration::from_millis(300)).await;
    let mut agent = Mcp::start(&mut server(&archive.url, TOKEN)).await;
    let found = agent.ok("search", json!({ "query": "needle", "kind": "message" })).await;
    let hit = &found["hits"][0];
    archive.take_stats();
    let around = json!({ "podId": hit["podId"], "around": hit["messageId"], "limit": 5 });
    let shown = texts(&agent.ok("get_messages", around).await);
    assert!(shown.len() == 5 && shown[2].contains("needle"), "{shown:?}");
    assert_eq!(archive.take_stats().max_concurrency, 3);
}
