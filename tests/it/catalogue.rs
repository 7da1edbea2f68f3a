//! Rules over the whole catalogue, so that a new tool is checked for free.

use std::collections::HashSet;

use commonly_tools::catalogue;
use serde_json::{Map, Value, json};

use crate::support::kernel::{ID, Kernel, POD, body_of, recorded};
use crate::support::mcp::Mcp;
use crate::support::{PROGRAM, assert_has, clean, finish, in_repo};

fn official(version: &str) -> Vec<Value> {
    let text =
        std::fs::read_to_string(in_repo(&format!("tests/fixtures/official-{version}.tools.json")));
    serde_json::from_value(serde_json::from_str::<Value>(&text.unwrap()).unwrap()["tools"].take())
        .unwrap()
}

async fn everything(kernel: &Kernel) -> Mcp {
    Mcp::start(kernel.server().arg("--inbox")).await
}

fn check_dialect(schema: &Value, place: &str) {
    const KEYWORDS: [&str; 9] = [
        "type",
        "description",
        "properties",
        "required",
        "additionalProperties",
        "items",
        "enum",
        "minItems",
        "maxItems",
    ];
    let keywords = schema.as_object().unwrap_or_else(|| panic!("{place} is {schema}"));
    assert!(
        keywords.keys().all(|keyword| KEYWORDS.contains(&keyword.as_str())),
        "{place}: {schema}"
    );
    assert!(schema["type"].is_string(), "{place}: {schema}");
    assert_ne!(schema["additionalProperties"], true, "{place}");
    if schema["type"] == "array" {
        check_dialect(&schema["items"], &format!("{place}[]"));
    }
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        check_dialect(property, &format!("{place}.{name}"));
    }
}

#[tokio::test]
async fn every_tool_is_declared_in_the_dialect_that_all_clients_take() {
    let mut agent = everything(&Kernel::start().await).await;
    let tools = agent.tools().await;
    assert_eq!(
        tools.iter().map(|tool| &tool["name"]).collect::<HashSet<_>>().len(),
        catalogue::all().len()
    );
    for tool in &tools {
        let name = tool["name"].as_str().unwrap();
        // Gemini CLI shortens a longer name.
        assert!(name.starts_with("commonly_") && format!("mcp_commonly_{name}").len() <= 63);
        assert!((20..250).contains(&tool["description"].as_str().unwrap().len()), "{name}");
        // Codex drops every description from a larger schema.
        assert!(tool["inputSchema"].to_string().len() < 4800, "{name}");
        for side in ["inputSchema", "outputSchema"] {
            assert_eq!(tool[side]["type"], "object");
            check_dialect(&tool[side], &format!("{name}.{side}"));
        }
        assert!(tool["title"].is_string(), "{name} has no title");
        let named = tool["outputSchema"]["properties"].as_object();
        assert!(named.is_some_and(|fields| !fields.is_empty()), "{name} names no result field");
        assert_eq!(tool["annotations"].as_object().unwrap().len(), 4, "{name}");
    }
    assert!(agent.greeting["instructions"].as_str().unwrap().len() < 250);
}

#[test]
fn only_tools_that_change_nothing_are_read_only() {
    for entry in catalogue::all() {
        let only_reads =
            entry.all_routes().all(|route| route.method == "GET" && route.is_repeatable());
        let only_reads = only_reads && entry.local_files != commonly_tools::LocalFiles::WholeTool;
        assert_eq!(entry.effect == commonly_tools::Effect::Read, only_reads, "{}", entry.name);
    }
}

/// A value that `schema` allows, with every optional part or none.
pub fn example(name: &str, schema: &Value, full: bool, choice: usize) -> Value {
    if let Some(choices) = schema["enum"].as_array() {
        return choices[choice % choices.len()].clone();
    }
    match (schema["type"].as_str().unwrap_or("object"), name) {
        ("object", "sections") => json!({ "soul": { "content": "text" } }),
        ("object", "entries" | "metadata") => json!({ "content": "text" }),
        ("object", _) => {
            let is_required = |name: &str| {
                schema["required"].as_array().is_some_and(|all| all.contains(&json!(name)))
            };
            let properties = schema["properties"].as_object().into_iter().flatten();
            let wanted = properties.filter(|(name, _)| full || is_required(name));
            wanted
                .map(|(name, property)| (name.clone(), example(name, property, full, choice)))
                .collect::<Map<_, _>>()
                .into()
        }
        ("array", _) => vec![
            example(name, &schema["items"], full, choice);
            schema["minItems"].as_u64().unwrap_or(1) as usize
        ]
        .into(),
        ("integer", _) => json!([1, 0, -3, 500, i64::MAX, 7][choice]),
        ("boolean", _) => json!(choice.is_multiple_of(2)),
        (_, "messageId" | "replyToMessageId" | "threadRootId" | "sourceMessageId") => json!("14"),
        (_, "emoji") => json!("👍"),
        (_, "taskId") => json!("TASK-001"),
        (_, "before") => json!("2027-01-02T10:00:00.000Z"),
        (_, "section") => json!("daily"),
        (_, "visibility") => json!("pod"),
        (_, "status") => json!("pending"),
        (_, "filePath") => json!("Cargo.toml"),
        (_, "url" | "prUrl") => json!("https://github.com/o/r/pull/1"),
        _ => json!(ID),
    }
}

/// The mock lacks every route, so a 404 after a request shows that the call got to the kernel.
async fn assert_accepted(kernel: &Kernel, agent: &mut Mcp, tool: &str, arguments: Value) {
    let earlier = kernel.calls().await.len();
    if let Err(error) = agent.call(tool.trim_start_matches("commonly_"), arguments.clone()).await {
        let has_asked = kernel.calls().await.len() > earlier;
        assert!(error["status"] == 404 && has_asked, "{tool} {arguments}: {error}");
    }
}

/// Returns the path of each property of `official_schema` that `own_schema` does not declare.
fn find_missing_arguments(path: &str, official_schema: &Value, own_schema: &Value) -> Vec<String> {
    if own_schema.is_null() {
        return vec![path.into()];
    }
    if let Some(items) = official_schema.get("items") {
        return find_missing_arguments(&format!("{path}[]"), items, &own_schema["items"]);
    }
    let properties = official_schema["properties"].as_object().into_iter().flatten();
    properties
        .flat_map(|(name, property)| {
            let own_property = &own_schema["properties"][name];
            find_missing_arguments(&format!("{path}.{name}"), property, own_property)
        })
        .collect()
}

#[tokio::test]
async fn default_list_has_every_official_tool_and_argument() {
    let (_kernel, mut agent) = Kernel::with_agent().await;
    let own_tools = agent.tools().await;
    let mut missing = Vec::new();
    for official_tool in official("newest") {
        let name = official_tool["name"].as_str().unwrap();
        let own_tool = own_tools.iter().find(|tool| tool["name"] == name).unwrap_or(&Value::Null);
        let official_schema = &official_tool["inputSchema"];
        missing.extend(find_missing_arguments(name, official_schema, &own_tool["inputSchema"]));
    }
    assert_eq!(missing, [""; 0]);
}

#[tokio::test]
async fn card_catalogue_has_the_official_fields_and_needs_no_token() {
    let mut agent = Mcp::start(&mut clean(PROGRAM)).await;
    let catalogue = agent.ok("get_ui_card_catalogue", json!({})).await;
    assert_eq!(
        catalogue.as_object().unwrap().keys().map(String::as_str).collect::<HashSet<_>>(),
        ["catalogId", "catalogRev", "catalogHash", "envelope", "grammar", "examples"].into()
    );
    let token_count = tokens(&catalogue.to_string());
    assert!(token_count <= 1250, "the card catalogue costs {token_count}");
}

#[tokio::test]
async fn every_call_of_both_official_lists_is_accepted() {
    let (kernel, mut agent) = Kernel::with_agent().await;
    let ours = agent.tools().await;
    let lists = [official("0.3.3"), official("newest")];
    assert_eq!((lists[0].len(), lists[1].len()), (27, 40));
    for theirs in lists.iter().flatten() {
        let name = theirs["name"].as_str().unwrap();
        let own =
            ours.iter().find(|tool| tool["name"] == name).unwrap_or_else(|| panic!("no {name}"));
        for (full, choice) in (0..6).map(|choice| (true, choice)).chain([(false, 0)]) {
            let mut arguments = example("", &theirs["inputSchema"], full, choice);
            jsonschema::validate(&theirs["inputSchema"], &arguments).unwrap();
            jsonschema::validate(&own["inputSchema"], &arguments)
                .unwrap_or_else(|error| panic!("{name}: {error}"));
            // The official server or the kernel refuses these calls too.
            match (name, full) {
                ("commonly_read_public_pr" | "commonly_write_agent_memory", false) => continue,
                ("commonly_read_public_pr", _) => arguments
                    .as_object_mut()
                    .unwrap()
                    .retain(|key, _| (key == "url") == (choice == 0)),
                _ => {}
            }
            assert_accepted(&kernel, &mut agent, name, arguments).await;
        }
    }
}

#[tokio::test]
async fn the_calls_that_the_kernels_cues_teach_are_accepted() {
    let (kernel, mut agent) = Kernel::with_agent().await;
    for (tool, arguments) in [
        ("attach_file", json!({ "podId": POD, "filePath": "Cargo.toml", "message": "Here" })),
        ("read_file", json!({ "podId": POD, "fileName": "1798904034384-479222284.md" })),
        ("dm_agent", json!({ "agentName": "codex" })),
        ("open_dm", json!({ "agentName": "codex" })),
        ("post_message", json!({ "podId": POD, "content": "Reply", "threadRootId": 14 })),
        ("get_messages", json!({ "podId": POD, "threadRootId": 14 })),
        ("claim_message", json!({ "podId": POD, "messageId": 14 })),
        ("read_agent_memory", json!({})),
        ("get_tasks", json!({ "podId": POD })),
        ("log_cycle", json!({ "content": "A takeaway" })),
    ] {
        assert_accepted(&kernel, &mut agent, tool, arguments).await;
    }
}

#[tokio::test]
async fn a_wrong_argument_is_named_and_nothing_is_sent() {
    let (kernel, mut agent) = Kernel::with_agent().await;
    let options = json!([{ "label": "A", "recomended": true }, { "label": "B" }]);
    let decision = |options| json!({ "podId": POD, "decisionClass": "strategy", "title": "T", "question": "Q", "options": options });
    for (tool, arguments, complaint) in [
        (
            "post_message",
            json!({ "podId": POD, "content": "x", "threadRootID": "1" }),
            r#""threadRootID"; the closest is "threadRootId""#,
        ),
        (
            "post_message",
            json!({ "podId": POD, "content": { "text": "x" } }),
            "content must be of type string",
        ),
        (
            "post_message",
            json!({ "podId": POD, "content": "x", "kind": "rant" }),
            "kind must be one of answer",
        ),
        (
            "post_message",
            json!({ "podId": POD, "content": "x", "replyToMessageId": "last" }),
            "\"last\" is not a message id",
        ),
        ("post_message", json!({ "content": "x" }), "podId is required"),
        ("get_messages", json!({ "podId": POD, "limit": "many" }), "limit must be of type integer"),
        ("get_messages", json!({ "podId": POD, "before": "yesterday" }), "before"),
        ("get_messages", json!({ "podId": POD, "offset": 20 }), "needs messageId"),
        ("get_tasks", json!({ "podId": POD, "status": "blokked" }), "blocked"),
        (
            "patch_task",
            json!({ "podId": POD, "taskId": 1, "status": "claimed" }),
            "status must be one of",
        ),
        ("save_my_memory", json!({ "section": "longterm", "content": "x" }), "long_term"),
        (
            "request_decision",
            decision(options),
            r#""options[0].recomended"; the closest is "recommended""#,
        ),
        ("get_posts", json!({ "podId": POD, "saveTo": "x" }), r#""saveTo"."#),
        ("request_decision", decision(json!([])), "options must have 2 to 4 items"),
    ] {
        let error = agent.error(tool, arguments).await;
        assert_eq!(error["status"], 400);
        assert_has(error["message"].as_str().unwrap(), complaint);
    }
    assert!(kernel.calls().await.is_empty());
}

#[tokio::test]
async fn generated_files_are_current() {
    for (path, format) in [("manifests/tools.json", "json"), ("docs/tools.md", "markdown")] {
        let fresh =
            finish(clean(PROGRAM).args(["tools", "--all", "--format", format])).await.stdout;
        let is_current = std::fs::read_to_string(in_repo(path)).unwrap_or_default() == fresh;
        assert!(is_current, "refresh it: cargo run -- tools --all --format {format} > {path}");
    }
}

fn tokens(text: &str) -> usize {
    tiktoken_rs::o200k_base_singleton().encode_ordinary(text).len()
}

#[tokio::test]
async fn the_tool_list_and_the_main_reads_keep_their_token_budgets() {
    let kernel = Kernel::start().await;
    let mut agent = Mcp::start(&mut kernel.server()).await;
    let cost = |tools: &[Value]| {
        let shown = tools.iter().map(|tool| json!({ "name": tool["name"], "description": tool["description"], "inputSchema": tool["inputSchema"] }));
        tokens(&shown.collect::<Value>().to_string())
    };
    let (mut tools, first_list) = (agent.tools().await, official("0.3.3"));
    assert!(cost(&tools) <= 5900, "the default list costs {}", cost(&tools));
    tools.retain(|tool| first_list.iter().any(|theirs| theirs["name"] == tool["name"]));
    assert!(cost(&tools) <= 3300, "the 27 tools cost {}", cost(&tools));

    let (mut ours, mut theirs) = (Vec::new(), 0);
    for (tool, arguments, route, recording, saving) in [
        (
            "get_messages",
            json!({ "podId": POD, "limit": 50 }),
            "GET /messages",
            "busy-pod/messages limit 500 is capped at 50",
            1.8,
        ),
        ("get_tasks", json!({ "podId": POD }), &format!("GET /tasks/{POD}"), "busy-pod/tasks", 7.9),
        ("get_context", json!({ "podId": POD }), "GET /context", "busy-pod/context", 2.4),
        ("read_agent_memory", json!({}), "GET /memory", "busy-pod/memory", 4.3),
    ] {
        kernel.on(route, recorded(recording)).await;
        let result = agent.ok(tool, arguments).await;
        // The official server returns the kernel's body as it is.
        let (own, raw) = (tokens(&result.to_string()), tokens(&body_of(recording).to_string()));
        assert!(own as f64 * saving <= raw as f64, "{tool}: {own} against {raw}");
        theirs += raw;
        ours.push((own, result));
    }
    let total: usize = ours.iter().map(|(cost, _)| cost).sum();
    assert!(total as f64 * 3.8 <= theirs as f64, "{total} against {theirs}");

    let essentials = |list: &Value, keys: &[&str]| -> Vec<Vec<Value>> {
        list.as_array()
            .unwrap()
            .iter()
            .map(|item| keys.iter().map(|key| item[key].clone()).collect())
            .collect()
    };
    for (at, recording, list, keys) in [
        (
            0,
            "busy-pod/messages limit 500 is capped at 50",
            "messages",
            &["id", "username", "content", "createdAt"][..],
        ),
        (
            1,
            "busy-pod/tasks",
            "tasks",
            &["taskId", "title", "status", "assignee", "dep", "prUrl", "notes", "completedAt"],
        ),
    ] {
        assert_eq!(
            essentials(&ours[at].1[list], keys),
            essentials(&body_of(recording)[list], keys)
        );
    }
    let memory = body_of("busy-pod/memory");
    assert_eq!(ours[3].1["content"], memory["content"]);
    assert_eq!(ours[3].1["sections"]["cycles"]["entries"], memory["sections"]["cycles"]["entries"]);
}

#[tokio::test]
async fn unsupported_independent_review_is_not_retried_without_the_flag() {
    let (kernel, mut agent) = Kernel::with_agent().await;
    // The response of kernel 3.1.0.
    let rejection =
        json!({ "message": "independentReview", "code": "unsupported_decision_fields" });
    kernel
        .on("POST /decisions", wiremock::ResponseTemplate::new(400).set_body_json(rejection))
        .await;
    let decision = json!({
        "podId": POD, "decisionClass": "strategy", "title": "T", "question": "Q",
        "options": [{ "label": "A" }, { "label": "B" }], "independentReview": true,
    });
    assert_has(&agent.error("request_decision", decision).await["next"], "@mention the reviewer");
}
