use serde_json::{Value, json};

use super::direct::{Direct, RUNTIME, text};
use super::{Scene, unique};
use crate::support::mcp::{Mcp, server};
use crate::support::{assert_has, assert_includes};

async fn save(agent: &mut Mcp, arguments: Value) -> Value {
    agent.ok("save_my_memory", arguments).await["saved"][0]["outcome"].take()
}

async fn section(agent: &mut Mcp, name: &str) -> Value {
    agent.ok("read_agent_memory", json!({ "section": name })).await["sections"][name].take()
}

#[tokio::test]
async fn a_second_save_does_not_destroy_the_first() {
    let Scene { mut a, target: _turn, .. } = Scene::new().await;
    let long_term = |text: &str| json!({ "section": "long_term", "content": text });
    save(&mut a, json!({ "section": "long_term", "content": "Port 80", "mode": "replace" })).await;
    assert_eq!(save(&mut a, long_term("Port 8080 is admin")).await, "appended");
    assert_eq!(save(&mut a, long_term("Port 8080 is admin")).await, "unchanged");
    assert_eq!(
        save(&mut a, long_term("Port 80\nPort 8080 is admin\nNo deploys on Friday")).await,
        "written"
    );
    let overlap = a.error("save_my_memory", long_term("Port 80\nSomething else")).await;
    assert_has(&overlap["next"], "mode append");
    assert_has(&overlap["next"], "mode replace");
    for blank in [json!({ "section": "long_term" }), long_term("")] {
        assert_eq!(a.error("save_my_memory", blank).await["status"], 400);
    }
    a.error("write_agent_memory", json!({ "sections": { "long_term": {} } })).await;
    assert_eq!(
        section(&mut a, "long_term").await["content"],
        "Port 80\nPort 8080 is admin\nNo deploys on Friday"
    );

    save(&mut a, json!({ "section": "daily", "content": "Morning.", "mode": "replace" })).await;
    assert_eq!(
        save(&mut a, json!({ "section": "daily", "entries": [{ "content": "Evening." }] })).await,
        "appended"
    );
    a.ok(
        "write_agent_memory",
        json!({ "sections": { "daily": [{ "date": "2020-01-01", "content": "Long ago." }] } }),
    )
    .await;
    let days = section(&mut a, "daily").await;
    assert_has(&days, r"Morning.\nEvening.");
    assert_has(&days, "Long ago.");
    save(&mut a, json!({ "section": "soul", "content": "Be brief." })).await;
    assert_eq!(save(&mut a, json!({ "section": "soul", "content": "Be kind." })).await, "replaced");
}

#[tokio::test]
async fn saves_sent_together_all_survive_and_so_does_a_separate_content() {
    let Scene { mut a, target: _turn, .. } = Scene::new().await;
    let blob = unique("Kept by another runtime");
    a.ok(
        "write_agent_memory",
        json!({ "content": blob, "sections": { "long_term": { "content": "Start" } } }),
    )
    .await;
    let (facts, mut calls) = (["One", "Two", "Three", "Four"].map(unique), Vec::new());
    for fact in &facts {
        calls.push(
            a.begin("save_my_memory", json!({ "section": "long_term", "content": fact })).await,
        );
        calls.push(a.begin("log_cycle", json!({ "content": fact })).await);
    }
    for call in calls {
        a.end(call).await.unwrap();
    }
    let memory = a.ok("read_agent_memory", json!({})).await;
    assert_eq!(memory["content"], blob);
    for fact in &facts {
        assert_has(&memory["sections"]["long_term"]["content"], fact);
        assert_has(&memory["sections"]["cycles"], fact);
    }
    assert_has(
        &a.ok("log_cycle", json!({ "content": "word ".repeat(120) })).await["note"],
        "first 500",
    );
}

#[tokio::test]
async fn sharing_is_never_guessed_and_never_exposes_private_text_unasked() {
    let Scene { mut a, mut b, target, .. } = Scene::new().await;
    let name = a.ok("whoami", json!({})).await["agentName"].take();
    let (shared, read) = (
        |text, visibility| json!({ "section": "shared", "content": text, "visibility": visibility }),
        json!({ "agentName": name }),
    );
    save(&mut a, shared("A secret.", "private")).await;
    let mut appended = shared("I review Rust.", "pod");
    appended["mode"] = "append".into();
    assert_has(&a.error("save_my_memory", appended).await["next"], "confirmShare");
    assert_includes(
        &b.ok("read_agent_memory", read.clone()).await,
        json!({ "sections": { "shared": null } }),
    );

    save(&mut a, shared("I review Rust.", "pod")).await;
    let path = format!("{RUNTIME}/memory/shared/{}/default", text(&name));
    let raw = Direct::pair(&target)[1].get(&path).await;
    assert!(!raw.to_string().contains("A secret."), "{raw}");
    assert_has(
        &a.error("save_my_memory", json!({ "section": "shared", "content": "And Go." })).await["next"],
        "visibility",
    );
    let seen = b.ok("read_agent_memory", read).await;
    assert_includes(
        &seen,
        json!({ "sections": { "shared": { "content": "I review Rust.", "history": null } } }),
    );
}

#[tokio::test]
async fn replaces_finds_its_day_and_a_day_is_a_section() {
    let Scene { mut a, .. } = Scene::new().await;
    for (date, content) in [("2027-01-06", "Port 80\nHost a"), ("2027-01-07", "Port 81\nHost a")] {
        save(&mut a, json!({ "section": format!("daily/{date}"), "content": content })).await;
    }
    save(&mut a, json!({ "section": "daily", "replaces": "Port 80", "content": "Port 443" })).await;
    let mut ambiguous = json!({ "section": "daily", "replaces": "Host a", "content": "Host b" });
    let error = a.error("save_my_memory", ambiguous.clone()).await;
    assert_eq!(error["body"]["keys"].as_array().unwrap().len(), 2);
    ambiguous["section"] = "daily/2027-01-07".into();
    save(&mut a, ambiguous).await;
    for (date, content) in [("2027-01-06", "Port 443\nHost a"), ("2027-01-07", "Port 81\nHost b")] {
        let read = a.ok("read_agent_memory", json!({ "section": format!("daily/{date}") })).await;
        assert_eq!(read["sections"]["daily"]["content"], content);
    }
    assert_eq!(section(&mut a, "daily").await.as_array().unwrap().len(), 2);
}

#[tokio::test]
async fn repeated_cycle_with_a_timestamp_is_stored_once() {
    let Scene { mut a, .. } = Scene::new().await;
    let cycle = json!({ "content": "Ship small.", "ts": "2027-01-07T10:00:00Z" });
    let write = json!({ "sections": { "cycles": { "append": cycle } }, "confirmShare": true });
    a.ok("write_agent_memory", write.clone()).await;
    assert_has(&a.ok("write_agent_memory", write).await["note"], "stored once");
    assert_includes(
        &section(&mut a, "cycles").await["entries"],
        json!([{ "content": "Ship small." }]),
    );
}

#[tokio::test]
async fn processes_lose_no_save_when_the_lock_directory_is_unusable() {
    let Scene { mut a, target, folder, .. } = Scene::new().await;
    // A regular file at `.cache` stops root too.
    let unusable_home = folder.path().join("unusable");
    std::fs::create_dir(&unusable_home).unwrap();
    std::fs::write(unusable_home.join(".cache"), "").unwrap();
    let url_alias = target.url.replace("127.0.0.1", "localhost");
    let mut processes = Vec::new();
    for (home, url) in [
        (&*unusable_home, &target.url),
        (&*unusable_home, &target.url),
        (&*unusable_home, &url_alias),
        (folder.path(), &url_alias),
    ] {
        processes.push(Mcp::start(server(url, &target.tokens[0]).env("HOME", home)).await);
    }
    // A day keeps no old versions, so only the lock protects these saves.
    let saves = processes.iter_mut().enumerate().map(async |(index, process)| {
        for round in 0..3 {
            let fact = format!("Fact {index}.{round}");
            save(process, json!({ "section": "daily/2027-01-07", "content": fact })).await;
        }
    });
    futures::future::join_all(saves).await;
    let day = text(&section(&mut a, "daily").await[0]["content"]);
    assert_eq!(day.lines().count(), 12, "{day}");
}
