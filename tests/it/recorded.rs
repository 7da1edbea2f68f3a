//! Each tool against a kernel's answers: the request sent, the result, each recorded failure.

use commonly_tools::kernel::Spec;
use commonly_tools::{Selection, catalogue};
use serde_json::{Value, json};
use wiremock::ResponseTemplate;

use crate::support::kernel::{ID, Kernel, POD, RECORDINGS, TOKEN, answer, body_of, recorded};
use crate::support::{assert_has, assert_includes, eventually};

#[derive(Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Case {
    tool: String,
    arguments: Value,
    request: String,
    body: Value,
    /// What a real kernel answered; otherwise `answer` is what a newer one's source says.
    recording: Option<String>,
    answer: Value,
    result: Value,
    /// Reads that guard or confirm the request.
    look_ups: usize,
}

impl Case {
    fn route(&self) -> &str {
        self.request.split('?').next().unwrap()
    }
}

fn cases() -> Vec<Case> {
    let text = include_str!("../fixtures/calls.json").replace("$POD", POD).replace("$ID", ID);
    serde_json::from_str(&text).unwrap()
}

#[tokio::test]
async fn a_field_that_a_newer_kernel_adds_is_passed_on() {
    /// These show records or an outcome of their own, and not the answer around them.
    const ONLY_CONFIRM: [&str; 8] = [
        "create_pod",
        "react_to_message",
        "checkpoint_event",
        "respond_to_ask",
        "create_post",
        "save_my_memory",
        "write_agent_memory",
        "wait_for_events",
    ];
    let mut dropping = Vec::new();
    for case in cases().into_iter().filter(|case| !ONLY_CONFIRM.contains(&&*case.tool)) {
        let mut body = case.recording.as_deref().map_or(case.answer.clone(), body_of);
        if !body.is_object() {
            continue;
        }
        body["brandNew"] = "kept".into();
        let (kernel, mut agent) = Kernel::with_agent().await;
        let response = case.recording.as_deref().map_or(ResponseTemplate::new(200), recorded);
        kernel.on(case.route(), response.set_body_json(body)).await;
        if !agent.ok(&case.tool, case.arguments.clone()).await.to_string().contains("brandNew") {
            dropping.push(case.tool);
        }
    }
    assert_eq!(dropping, [""; 0]);
}

#[tokio::test]
async fn each_tool_sends_its_request_and_reads_the_answer() {
    for case in cases() {
        let (kernel, mut agent) = Kernel::with_agent().await;
        let response =
            case.recording.as_deref().map_or_else(|| answer(200, case.answer.clone()), recorded);
        if case.tool == "save_my_memory" {
            kernel.keep_memory(body_of("memory/empty")).await;
        }
        kernel.on(case.route(), response).await;
        assert_includes(&agent.ok(&case.tool, case.arguments.clone()).await, case.result.clone());
        let request = kernel.requests(case.route()).await.pop().unwrap();
        assert_eq!(
            format!("{} {}", request.method, &request.url[url::Position::BeforePath..]),
            case.request
        );
        let mut body = request.body_json::<Value>().unwrap_or_default();
        // An ask gets a fresh id, by which the kernel tells a resend.
        if let Some(id) = body.get_mut("requestId") {
            *id = "$FRESH".into();
        }
        // So does a cycle, by its timestamp.
        if let Some(ts) = body.pointer_mut("/sections/cycles/append/ts") {
            *ts = "$FRESH".into();
        }
        assert_eq!(body, case.body, "{}", case.tool);
        assert_eq!(request.headers["authorization"], format!("Bearer {TOKEN}"));
        assert_eq!(
            request.headers["user-agent"],
            concat!("commonly-mcp/", env!("CARGO_PKG_VERSION"))
        );
        assert_eq!(request.headers.get("origin"), None);
        let calls = kernel.calls().await;
        let paths: Vec<_> = calls.iter().map(|call| call.url.path()).collect();
        assert!(calls.len() <= 1 + case.look_ups, "{} asked for {paths:?}", case.tool);
    }
}

#[test]
fn every_tool_with_one_request_has_a_case() {
    let cases = cases();
    for entry in catalogue::all().iter().filter(|entry| !entry.routes.is_empty()) {
        let has_case = cases.iter().any(|case| entry.name == format!("commonly_{}", case.tool));
        let makes_several = ["attach_file", "download_file", "search", "whats_new"];
        let is_exempt = makes_several.iter().any(|name| entry.name == format!("commonly_{name}"));
        assert!(has_case != is_exempt, "{} needs a case in calls.json", entry.name);
    }
}

/// Whether a method and path fit a route, whatever ids they have.
fn fits(route: &Spec, method: &str, path: &str) -> bool {
    let (pattern, path) = (route.path.split('/'), path.split('/'));
    route.method == method
        && pattern.clone().count() == path.clone().count()
        && pattern.zip(path).all(|(wanted, found)| wanted.starts_with('{') || wanted == found)
}

#[tokio::test]
async fn each_recorded_failure_keeps_its_status_body_and_words() {
    let attach = Case {
        tool: "attach_file".into(),
        arguments: json!({ "podId": POD, "content": "x", "fileName": "a.md" }),
        request: format!("POST /api/agents/runtime/pods/{POD}/uploads"),
        ..Case::default()
    };
    let mut replayed = 0;
    for case in cases().into_iter().filter(|case| case.recording.is_some()).chain([attach]) {
        let (method, path) = case.route().split_once(' ').unwrap();
        let entry = Selection::everything().find(&case.tool).unwrap();
        let route = entry.all_routes().find(|route| fits(route, method, path)).unwrap();
        let (kernel, mut agent) = Kernel::with_agent().await;
        kernel.on("GET /memory", recorded("memory/empty")).await;
        eventually("the start call", async || {
            !kernel.requests("GET /installations").await.is_empty()
        })
        .await;
        for (name, failure) in
            RECORDINGS.iter().filter(|(_, one)| one["status"].as_u64() >= Some(400))
        {
            let is_missing_feature = failure["body"]["code"] == "unsupported_query_parameters";
            if is_missing_feature
                || !fits(
                    route,
                    failure["method"].as_str().unwrap(),
                    failure["path"].as_str().unwrap(),
                )
            {
                continue;
            }
            kernel.once(case.route(), recorded(name).insert_header("retry-after", "60")).await;
            let error = agent.error(&case.tool, case.arguments.clone()).await;
            assert_eq!(error["status"], failure["status"], "{name}: {error}");
            if let Some(said) =
                ["message", "error", "msg"].iter().find_map(|key| failure["body"][key].as_str())
            {
                assert_includes(&error["body"], failure["body"].clone());
                assert_has(error["message"].as_str().unwrap(), said);
            }
            replayed += 1;
        }
    }
    assert!(replayed > 100, "only {replayed} failures were replayed");
}

#[tokio::test]
async fn whats_new_does_not_attribute_a_system_notice_to_a_member() {
    let (kernel, mut agent) = Kernel::with_agent().await;
    let notice = json!({
        "id": "7", "createdAt": "2027-01-09T08:00:00.000Z", "username": "scout",
        "messageType": "system", "content": "Wakes are paused",
    });
    kernel
        .on("GET /messages", answer(200, json!({ "messages": [notice], "hasMore": false })))
        .await;
    let news = agent.ok("whats_new", json!({})).await;
    assert_eq!(news["pods"][0]["last"], json!(["(system): Wakes are paused"]), "{news}");
}

#[tokio::test]
async fn ask_by_label_on_a_roster_without_agent_names_asks_for_the_name() {
    let (kernel, mut agent) = Kernel::with_agent().await;
    let member = json!({ "name": "Rita Reviewer", "mention": "rita-night", "isAgent": true });
    let context = json!({ "pod": { "id": POD, "name": "Team" }, "members": [member] });
    kernel.on("POST /ask", answer(404, json!({ "message": "target not found" }))).await;
    kernel.on("GET /send-freshness", answer(200, json!({}))).await;
    kernel.on("GET /context", answer(200, context)).await;
    let ask = json!({ "podId": POD, "targetAgent": "Rita Reviewer", "question": "Why?" });
    assert_has(&agent.error("ask_agent", ask).await["next"], "agentName and instance");
}
