//! `doctor` finds the mistakes in an OpenClaw gateway's config.

use serde_json::{Value, json};

use super::home::*;

async fn examine(files: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Findings {
    let home = Home::new();
    for (path, text) in files {
        home.write(&format!("project/{}", path.as_ref()), text);
    }
    diagnose(&mut home.doctor(&["--gateway-config", files[0].0.as_ref()])).await
}

async fn examine_one(config: Value) -> Findings {
    examine(&[("moltbot.json", config.to_string())]).await
}

#[tokio::test]
async fn a_sound_config_passes() {
    let config = r#"{
      // JSON5
      gateway: { auth: { token: 's3cr3t' }, port: 0x4965, ratio: .5, most: +Infinity, note: 'a\
b' },
      agents: {
        defaults: { model: { primary: 'openrouter/free' },
                    heartbeat: { every: '30m', activeHours: { start: '09:00' } } },
        list: [{ id: 'dev', model: 'openai-codex/gpt' }, ],
      },
      channels: { commonly: { heartbeat: { global: true } },
                  slack: { heartbeat: { showOk: true } } },
      messages: { queue: { mode: 'queue', byChannel: { discord: 'collect' } },
                  inbound: { byChannel: { commonly: 5 } } },
    }"#;
    assert_eq!(examine(&[("moltbot.json", config)]).await.assert_only(&[]).0.len(), 4);
}

#[tokio::test]
async fn heartbeat_keys_outside_the_schema() {
    let config = json!({
        "heartbeat": {},
        "agents": {
            "defaults": { "heartbeat": { "global": true, "activeHours": { "days": SECRET } } },
            "list": [{ "id": SECRET }, { "heartbeat": { "every": "1h", "fixedPod": SECRET } }],
        },
        "channels": { "slack": { "accounts": { "main": { "heartbeat": { "every": "1h" } } } } },
    });
    let paths = ": heartbeat, agents.defaults.heartbeat.global, agents.list[1].heartbeat.fixedPod.";
    examine_one(config).await.assert("fail heartbeat", paths).assert_only(&["fail heartbeat"]);
    examine_one(json!({ "agents": { "defaults": { "heartbeat": true } } }))
        .await
        .assert("fail heartbeat", "agents.defaults.heartbeat.");
}

#[tokio::test]
async fn only_what_every_release_refuses_is_a_failure() {
    let entry = |heartbeat| json!({ "agents": { "entries": { "a": { "heartbeat": heartbeat } } } });
    examine_one(entry(json!({ "isolatedSession": true }))).await.assert_only(&[]);
    let global = examine_one(entry(json!({ "global": true }))).await;
    global.assert("fail heartbeat", "agents.entries.a.heartbeat.global");
    let unknown = examine_one(entry(json!({ "evry": 1, "activeHours": { "days": SECRET } }))).await;
    unknown.assert("warn heartbeat", "heartbeat.evry, agents.entries.a.heartbeat.activeHours.days");
    let channel = json!({ "channels": { "slack": { "heartbeat": { "every": "1h" } } } });
    examine_one(channel).await.assert("warn heartbeat", "channels.slack.heartbeat.every");
}

#[tokio::test]
async fn a_queue_for_the_commonly_channel() {
    let config = json!({ "messages": { "queue": { "byChannel": { "commonly": SECRET } } } });
    examine_one(config).await.assert("fail queue", "messages.queue.byChannel.commonly");
}

#[tokio::test]
async fn a_codex_model_in_the_default_chain() {
    let codex = "openai-codex/s3cr3t";
    for (model, path) in [
        (json!(codex), "agents.defaults.model."),
        (json!({ "primary": codex }), "agents.defaults.model.primary."),
        (
            json!({ "primary": "a/b", "fallbacks": ["c/d", codex] }),
            "agents.defaults.model.fallbacks[1].",
        ),
        (json!({ "fallbacks": ["Smart"] }), "agents.defaults.model.fallbacks[0]."),
    ] {
        let defaults = json!({ "model": model, "models": { codex: { "alias": "smart" } } });
        examine_one(json!({ "agents": { "defaults": defaults } }))
            .await
            .assert("warn models", path);
    }
}

#[tokio::test]
async fn too_few_concurrent_turns() {
    let fleet = |count, defaults| {
        json!({
            "agents": { "defaults": defaults, "list": vec![json!({}); count] },
        })
    };
    examine_one(fleet(20, json!({})))
        .await
        .assert("warn concurrency", "default of 4")
        .assert("warn concurrency", "about 16");
    examine_one(fleet(20, json!({ "maxConcurrent": 9 }))).await.assert_only(&["warn concurrency"]);
    examine_one(fleet(20, json!({ "maxConcurrent": 16 }))).await.assert_only(&[]);
    examine_one(fleet(8, json!({}))).await.assert_only(&[]);
}

#[tokio::test]
async fn includes_merge_as_in_the_gateway() {
    let findings = examine(&[
        ("main", "{ agents: { $include: ['parts/a', 'parts/b'], defaults: { model: 'a/b' } } }"),
        ("parts/a", "{ list: [{}], defaults: { model: 'openai-codex/overridden' } }"),
        ("parts/b", "{ list: [{ heartbeat: { $include: 'beat' } }] }"),
        ("parts/beat", "{ global: true }"),
    ]);
    findings
        .await
        .assert("fail heartbeat", "agents.list[1].heartbeat.global")
        .assert_only(&["fail heartbeat"]);
}

#[tokio::test]
async fn a_config_that_cannot_be_loaded_names_the_cause() {
    let nested = |depth| format!("{}1{}", "{a:".repeat(depth), "}".repeat(depth));
    for (main, cause) in [
        ("{\n token: s3cr3t }", "syntax error at line 2"),
        ("", "is empty"),
        ("[]", "does not hold an object"),
        ("{ a: [{ $include: 's3cr3t' }] }", "a[0].$include in"),
        ("{ $include: 5 }", "not a path"),
        ("{ $include: '.' }", "not a regular file"),
        ("{ $include: 'loop' }", "makes a cycle"),
        ("{ $include: '../outside' }", "leads out of"),
        ("{ $include: 'list', a: 1 }", "keys beside it"),
        (&nested(200), "more than 128 deep"),
        (&nested(100_000), "nesting depth"),
    ] {
        let files = [
            ("main", main),
            ("loop", "{ $include: 'main' }"),
            ("../outside", "{}"),
            ("list", "[]"),
        ];
        examine(&files).await.assert("fail config", cause);
    }
    diagnose(&mut Home::new().doctor(&["--gateway-config", "absent"]))
        .await
        .assert("fail config", "cannot be read");
}

#[tokio::test]
async fn includes_have_limits() {
    let chain = |depth: usize, width| {
        let link =
            |level: usize| json!({ "$include": vec![(level + 1).to_string(); width] }).to_string();
        let links = (0..depth).map(|level| (level.to_string(), link(level)));
        links.chain([(depth.to_string(), "{}".into())]).collect::<Vec<_>>()
    };
    examine(&chain(10, 1)).await.assert_only(&[]);
    examine(&chain(11, 1)).await.assert("fail config", "more than 10 includes deep");
    examine(&chain(10, 50)).await.assert("fail config", "past 1000 files");
}
