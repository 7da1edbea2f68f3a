use std::time::Duration;

use serde_json::{Value, json};

use crate::support::kernel::{Kernel, answer, body_of};
use crate::support::mcp::Mcp;
use crate::support::{assert_has, assert_includes, eventually};

/// The outcome of one call on `memory`, and the writes that it sent.
async fn edit(memory: Value, tool: &str, arguments: Value) -> (Result<Value, Value>, Vec<Value>) {
    let (kernel, mut agent) = Kernel::with_agent().await;
    kernel.keep_memory(memory).await;
    let outcome = agent.call(tool, arguments).await;
    (outcome, [kernel.bodies("PUT /memory").await, kernel.bodies("POST /sync").await].concat())
}

/// Gives the agent its own name, so that a test that stalls the memory lock blocks no other test.
async fn rename_agent(kernel: &Kernel) {
    let mut installations = body_of("auth/installations");
    installations["agentName"] = format!("ada-{}", kernel.0.address().port()).into();
    kernel.on("GET /installations", answer(200, installations)).await;
}

#[tokio::test]
async fn new_text_meets_old_by_the_stated_rules() {
    let old = "Do not deploy on Friday\nPort 80";
    for (content, mode, outcome, stored) in [
        ("Intro\r\nDo not deploy on Friday\r\nPort 80", None, "written", None),
        ("Port 80", None, "unchanged", None),
        ("deploy on Friday", None, "appended", Some(format!("{old}\ndeploy on Friday"))),
        ("Port 80\nNew", Some("append"), "appended", Some(format!("{old}\nPort 80\nNew"))),
        ("Port 80", Some("replace"), "replaced", None),
        ("", Some("replace"), "replaced", None),
    ] {
        let memory = json!({ "content": old, "sections": { "long_term": { "content": old, "visibility": "private" } } });
        let (result, writes) = edit(
            memory,
            "save_my_memory",
            json!({ "section": "long_term", "content": content, "mode": mode }),
        )
        .await;
        assert_eq!(result.unwrap()["saved"][0]["outcome"], outcome);
        let write = json!({ "mode": "patch", "sections": { "long_term": { "content": stored.unwrap_or(content.into()) } } });
        assert_includes(
            &writes.into(),
            if outcome == "unchanged" { json!([]) } else { json!([write]) },
        );
    }
}

#[tokio::test]
async fn an_edit_that_would_lose_or_expose_text_sends_nothing() {
    let memory = json!({ "content": "A\nB", "sections": {
        "long_term": { "content": "A\nB", "visibility": "private" },
        "soul": { "content": "Open", "visibility": "private", "history": [{ "content": "Hidden" }] },
        "shared": { "content": "Team", "visibility": "pod" },
        "daily": [{ "date": "2027-01-01", "content": "Diary", "visibility": "private" }],
    } });
    let day = json!([{ "date": "2027-01-01", "content": "News", "visibility": "pod" }]);
    for (tool, arguments, said) in [
        ("save_my_memory", json!({ "section": "long_term", "content": "B\nC" }), "mode replace"),
        (
            "save_my_memory",
            json!({ "section": "long_term", "content": "C", "visibility": "pod" }),
            "confirmShare",
        ),
        ("save_my_memory", json!({ "section": "soul/2027-01-01", "content": "x" }), "no entries"),
        ("save_my_memory", json!({ "section": "daily", "entries": day }), "confirmShare"),
        ("save_my_memory", json!({ "section": "shared", "content": "New" }), "visibility: pod"),
        ("save_my_memory", json!({ "section": "soul", "content": " " }), "no content"),
        (
            "save_my_memory",
            json!({ "section": "soul", "content": "x", "entries": [{ "content": "y" }] }),
            "either",
        ),
        (
            "save_my_memory",
            json!({ "section": "relationships", "entries": [{ "otherInstanceId": "b", "content": "x" }] }),
            "Unknown field",
        ),
        ("save_my_memory", json!({ "section": "cycles", "content": "x" }), "commonly_log_cycle"),
        ("write_agent_memory", json!({ "content": "" }), "required"),
        (
            "write_agent_memory",
            json!({ "content": "x", "sections": { "shared": { "content": "New" } } }),
            "visibility: pod",
        ),
    ] {
        let (outcome, writes) = edit(memory.clone(), tool, arguments).await;
        assert_has(outcome.unwrap_err(), said);
        assert_eq!(writes, [] as [Value; 0]);
    }
}

#[tokio::test]
async fn omitted_content_and_a_separate_top_level_content_are_kept() {
    let memory = json!({ "content": "Blob", "sections": { "long_term": { "content": "Notes", "visibility": "pod" } } });
    let arguments =
        json!({ "sections": { "long_term": { "visibility": "private", "sameAsContent": true } } });
    let (_, writes) = edit(memory, "write_agent_memory", arguments).await;
    assert_includes(
        &writes.into(),
        json!([{ "content": "Blob", "sections": { "long_term": { "content": "Notes", "visibility": "private" } } }]),
    );
}

#[tokio::test]
async fn writes_run_in_turn_while_other_calls_go_on() {
    let (kernel, mut agent) = Kernel::with_agent().await;
    rename_agent(&kernel).await;
    kernel.on("GET /memory", answer(200, json!({ "content": "" }))).await;
    kernel
        .on("POST /sync", answer(200, json!({ "ok": true })).set_delay(Duration::from_secs(3600)))
        .await;
    agent.begin("log_cycle", json!({ "content": "First" })).await;
    eventually("the first write", async || kernel.calls().await.len() == 1).await;
    agent.begin("save_my_memory", json!({ "section": "soul", "content": "Second" })).await;
    for _ in 0..3 {
        agent.ok("whoami", json!({})).await;
    }
    assert_eq!(kernel.calls().await.len(), 1);
}

#[tokio::test]
async fn a_cut_read_says_not_to_write_it_back_and_can_be_finished() {
    let (kernel, mut agent) = Kernel::with_agent().await;
    let notes = "näher ".repeat(15_000);
    let sections = json!({ "long_term": { "content": notes }, "daily": [{ "date": "2027-01-01", "content": notes }] });
    kernel.on("GET /memory", answer(200, json!({ "content": notes, "sections": sections }))).await;
    assert_has(
        &agent.ok("read_agent_memory", json!({})).await["truncated"],
        "do not write it back",
    );
    for (asked, section) in [("long_term", "long_term"), ("daily/2027-01-01", "daily")] {
        let (mut read, mut offset) = (String::new(), json!(0));
        while !offset.is_null() {
            let mut page =
                agent.ok("read_agent_memory", json!({ "section": asked, "offset": offset })).await;
            assert_has(&page["note"], "do not write it back");
            read += page["sections"][section]["content"].as_str().unwrap();
            offset = page["nextOffset"].take();
        }
        assert!(read == notes);
    }
}

#[tokio::test]
async fn a_write_that_outlives_its_deadline_keeps_its_turn() {
    let kernel = Kernel::start().await;
    rename_agent(&kernel).await;
    kernel.keep_memory(json!({ "content": "" })).await;
    let stalled = answer(200, json!({ "ok": true })).set_delay(Duration::from_secs(3600));
    kernel.once("POST /sync", stalled).await;
    let mut agent = Mcp::start(kernel.server().env("COMMONLY_MCP_TIMEOUT_SECONDS", "2")).await;
    let save = |fact| json!({ "section": "soul", "content": fact });
    assert_eq!(agent.error("save_my_memory", save("First")).await["body"]["outcome"], "unknown");
    assert_has(agent.error("save_my_memory", save("Second")).await, "still running");
    assert_eq!(kernel.requests("POST /sync").await.len(), 1);
}

#[tokio::test]
async fn a_fact_that_another_machine_erased_is_written_again() {
    let (kernel, mut agent) = Kernel::with_agent().await;
    kernel.once("GET /memory", answer(200, json!({ "content": "" }))).await;
    // Our first write is accepted, but the rival's is what stays.
    kernel.once("POST /sync", answer(200, json!({ "ok": true }))).await;
    kernel.keep_memory(json!({ "sections": { "soul": { "content": "Theirs" } } })).await;
    agent
        .ok("save_my_memory", json!({ "section": "soul", "content": "Ours", "mode": "append" }))
        .await;
    let memory = agent.ok("read_agent_memory", json!({})).await;
    assert_eq!(memory["sections"]["soul"]["content"], "Theirs\nOurs");
}

#[tokio::test]
async fn a_memory_too_large_to_send_says_how_to_make_room() {
    let memory = json!({ "sections": { "soul": { "content": "Old fact. ".repeat(11_000) } } });
    let save = json!({ "section": "soul", "content": "New", "mode": "append" });
    let (outcome, writes) = edit(memory, "save_my_memory", save).await;
    assert_has(&outcome.unwrap_err()["next"], "Make room");
    assert_eq!(writes, [] as [Value; 0]);
}

#[tokio::test]
async fn replaces_swaps_or_removes_text_that_occurs_once() {
    let memory = json!({ "sections": { "soul": { "content": "Port 80\nHost a\nHost b" } } });
    for (replaces, content, stored) in [
        ("Port 80", "Port 443", Some("Port 443\nHost a\nHost b")),
        ("Host a", "", Some("Port 80\nHost b")),
        ("Host", "Box", None),
        ("Absent", "x", None),
    ] {
        let save = json!({ "section": "soul", "replaces": replaces, "content": content });
        let (outcome, writes) = edit(memory.clone(), "save_my_memory", save).await;
        assert_eq!(outcome.is_ok(), stored.is_some(), "{outcome:?}");
        let written = writes.first().map(|write| write["sections"]["soul"]["content"].clone());
        assert_eq!(written, stored.map(Value::from));
    }
}

#[tokio::test]
async fn displaced_text_is_restored_under_a_third_writers_version() {
    // We read "Base". Another writer stored "Theirs", we replaced it, and a third writer came last.
    for (newest, expected) in [
        ("Base\nOurs\nThird", "Base\nOurs\nThird\nTheirs"),
        ("Base\nThird", "Base\nThird\nOurs\nTheirs"),
    ] {
        let (kernel, mut agent) = Kernel::with_agent().await;
        let build_memory = |soul| json!({ "sections": { "soul": soul } });
        kernel.once("GET /memory", answer(200, build_memory(json!({ "content": "Base" })))).await;
        kernel.once("POST /sync", answer(200, json!({ "ok": true }))).await;
        let history = ["Base\nOurs", "Base\nTheirs", "Base"].map(|text| json!({ "content": text }));
        kernel.keep_memory(build_memory(json!({ "content": newest, "history": history }))).await;
        let save = json!({ "section": "soul", "content": "Ours", "mode": "append" });
        agent.ok("save_my_memory", save).await;
        let memory = agent.ok("read_agent_memory", json!({})).await;
        assert_eq!(memory["sections"]["soul"]["content"], expected);
    }
}

#[tokio::test]
async fn sync_conflict_is_merged_again_from_a_new_read() {
    let (kernel, mut agent) = Kernel::with_agent().await;
    kernel.once("GET /memory", answer(200, json!({ "content": "" }))).await;
    let conflict = json!({ "code": "memory_sync_conflict", "message": "Conflict." });
    kernel.once("POST /sync", answer(409, conflict)).await;
    kernel.keep_memory(json!({ "sections": { "soul": { "content": "Theirs" } } })).await;
    let save = json!({ "section": "soul", "content": "Ours", "mode": "append" });
    agent.ok("save_my_memory", save).await;
    assert_eq!(kernel.bodies("POST /sync").await[1]["sections"]["soul"]["content"], "Theirs\nOurs");
}

#[tokio::test]
async fn cycle_with_a_lost_response_is_resent_with_the_same_timestamp() {
    let (kernel, mut agent) = Kernel::with_agent().await;
    kernel.on("GET /memory", answer(200, json!({ "content": "" }))).await;
    kernel.once("POST /sync", wiremock::ResponseTemplate::new(502)).await;
    let deduped = json!({ "ok": true, "deduped": true, "cyclesAppended": false });
    kernel.on("POST /sync", answer(200, deduped)).await;
    assert_eq!(agent.ok("log_cycle", json!({ "content": "Once" })).await["cyclesAppended"], true);
    let writes = kernel.bodies("POST /sync").await;
    assert!(writes[0]["sections"]["cycles"]["append"]["ts"].is_string());
    assert_eq!(writes[1..], writes[..1]);
}

#[tokio::test]
async fn forbidden_write_is_relayed_and_not_retried() {
    for (code, next) in [
        ("memory_write_owner_only", "No memory write works on this turn"),
        ("outsider_grant_runtime_narrowed", "only private sections"),
    ] {
        let (kernel, mut agent) = Kernel::with_agent().await;
        kernel.on("GET /memory", answer(200, json!({ "content": "" }))).await;
        kernel.on("POST /sync", answer(403, json!({ "code": code, "message": "No." }))).await;
        let save = json!({ "section": "soul", "content": "Text" });
        let error = agent.error("save_my_memory", save).await;
        assert_includes(&error, json!({ "status": 403, "message": "No." }));
        assert_has(&error["next"], next);
        assert_eq!(kernel.requests("POST /sync").await.len(), 1);
    }
}
