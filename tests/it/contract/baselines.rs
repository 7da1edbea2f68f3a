//! `record`, the baselines that it writes, and the ways to name a server.

use serde_json::{Value, json};
use tempfile::TempDir;
use wiremock::matchers::{header, method};
use wiremock::{Mock, MockServer, Request, ResponseTemplate};

use super::{Verifier, kernel, read_json, tool};
use crate::support::kernel::answer;
use crate::support::{Finished, PROGRAM, assert_has, assert_includes, in_repo};

const KEY: &str = "key-0123456789";

/// A server that wants `X-Key`, and carelessly quotes it.
async fn server() -> MockServer {
    start_server(json!({ "tools": [tool("a")] })).await
}

async fn start_server(tool_list: Value) -> MockServer {
    let respond = move |request: &Request| {
        let request: Value = request.body_json().unwrap();
        let result = match request["method"].as_str().unwrap() {
            _ if request["id"].is_null() => return ResponseTemplate::new(202),
            "initialize" => json!({
                "protocolVersion": "2025-06-18",
                "capabilities": { "tools": {}, "prompts": {}, "resources": {} },
                "serverInfo": { "name": "mock", "version": "7" },
                "instructions": format!("Your key is {KEY}."),
            }),
            "tools/list" => tool_list.clone(),
            "prompts/list" => json!({ "prompts": [{ "name": "greet" }] }),
            "resources/list" => json!({ "resources": [{ "uri": "note://1", "name": "One" }] }),
            _ => {
                let error = json!({ "code": -32601, "message": "Method not found" });
                return answer(
                    200,
                    json!({ "jsonrpc": "2.0", "id": request["id"], "error": error }),
                );
            }
        };
        answer(200, json!({ "jsonrpc": "2.0", "id": request["id"], "result": result }))
    };
    let server = MockServer::builder().start().await;
    Mock::given(method("POST"))
        .and(header("x-key", KEY))
        .respond_with(respond)
        .mount(&server)
        .await;
    server
}

async fn run(folder: &TempDir, args: &[&[&str]]) -> Finished {
    let mut verifier = Verifier::new().env("MINE", KEY).args(&args.concat());
    verifier.command.current_dir(folder.path());
    let run = verifier.finish().await;
    assert!(!format!("{run:?}").contains(KEY), "{run:?}");
    run
}

#[tokio::test]
async fn two_commands_lead_from_no_baseline_to_a_failing_check() {
    let folder = TempDir::new().unwrap();
    let configure = |args: &[&str]| {
        let config = json!({ "mcpServers": { "ours": { "command": PROGRAM, "args": args } } });
        std::fs::write(folder.path().join(".mcp.json"), config.to_string()).unwrap();
    };
    let target = ["--mcp-config", ".mcp.json"];
    configure(&["--sandbox"]);
    assert_eq!(run(&folder, &[&["record", "base.json"], &target]).await.code, Some(0));
    let recorded = read_json(folder.path().join("base.json"));

    configure(&["--sandbox", "--read-only"]);
    let check = run(&folder, &[&["--manifest", "base.json"], &target]).await;
    assert_eq!(check.code, Some(1));
    assert_has(check.stdout, "commonly_post_message");

    let saving = ["--manifest", "base.json", "--save", "./base.json"];
    assert_has(run(&folder, &[&saving, &target]).await.stderr, "will not write it");
    assert_eq!(read_json(folder.path().join("base.json")), recorded);
}

#[tokio::test]
async fn a_baseline_holds_all_that_a_server_offers_and_no_secret() {
    let (server, folder) = (server().await, TempDir::new().unwrap());
    let url = server.uri();
    let target = ["--mcp-url", &url, "--header-env", "X-Key=MINE"];
    let unrecorded = run(&folder, &[&target]).await;
    assert_eq!(unrecorded.code, Some(2));
    assert_has(unrecorded.stdout, "record FILE");

    assert_has(run(&folder, &[&["record", "base.json"], &target]).await.stdout, "prompts: 1");
    let expected = json!({
        "instructions": "Your key is [hidden].",
        "prompts": [{ "name": "greet" }],
        "resources": [{ "uri": "note://1" }],
    });
    assert_includes(&read_json(folder.path().join("base.json")), expected);

    let claude = json!({ "mcpServers": {
        "a": { "type": "http", "url": url, "headers": { "X-Key": "${MINE}" } },
        "b": { "command": "absent" },
    } });
    let codex = format!("[mcp_servers.a]\nurl = '{url}'\nenv_http_headers = {{ X-Key = 'MINE' }}");
    for (file, text) in [(".mcp.json", claude.to_string()), ("config.toml", codex)] {
        std::fs::write(folder.path().join(file), text).unwrap();
        let strict = ["--manifest", "base.json", "--fail-on", "info"];
        let check = run(&folder, &[&strict, &["--mcp-config", file, "--server", "a"]]).await;
        assert_eq!(check.code, Some(0), "{check:?}");
    }
    assert_has(run(&folder, &[&["--mcp-config", ".mcp.json"]]).await.stderr, "give --server");
    let failed = run(&folder, &[&["record", "other.json", "--mcp-url", &url]]).await;
    assert_eq!((failed.code, folder.path().join("other.json").exists()), (Some(2), false));
}

#[tokio::test]
async fn files_of_format_1_still_open_whole() {
    let file = in_repo("tests/fixtures/contract/manifest-format-1.json");
    let mut changed = read_json(&file);
    changed["tools"][0]["inputSchema"]["properties"]["podId"]["type"] = json!("integer");
    let kernel = kernel::with_routes(&json!({})).await;
    let waiver = json!({
        "rule": "type-changed", "tool": "commonly_get_context", "path": "input.podId",
        "target": "snapshot", "reason": "Known.",
    });
    let verifier = Verifier::new().file("snapshot", changed.to_string()).waivers(json!([waiver]));
    let verifier =
        verifier.args(&["--manifest", file.to_str().unwrap(), "--kernel", &kernel.uri()]);
    let report = verifier.report().await;
    assert_eq!((report.code, &report.json["counts"]["waived"]), (0, &json!(1)), "{report:?}");
    assert_eq!(report.json["declared"]["tools"], 2);
}

#[tokio::test]
async fn short_secret_is_hidden_in_a_baseline_and_identifiers_are_kept() {
    let directory = TempDir::new().unwrap();
    let schema = json!({
        "type": "object",
        "properties": { "postgres": { "type": "string", "enum": ["postgres"], "default": "hunter2" } },
    });
    let build_list = |description: &str| {
        let tool =
            json!({ "name": "postgres_query", "description": description, "inputSchema": schema });
        json!({ "tools": [tool] })
    };
    let list = build_list("Runs postgres_query on db://u:postgres@h with hunter2, 1 to 100 rows");
    let server = start_server(list).await;
    let target = ["--mcp-url", &server.uri(), "--header-env", "X-Key=MINE"];
    let mut verifier = Verifier::new().args(&["record", "base.json"]).args(&target);
    verifier.command.current_dir(directory.path()).envs([
        ("MINE", KEY),
        ("PGPASSWORD", "postgres"),
        ("API_KEY", "hunter2"),
        ("USE_API_KEY", "1"),
        ("TOKEN_LIMIT", "100"),
    ]);
    let run = verifier.finish().await;
    assert_eq!(run.code, Some(0), "{run:?}");
    let mut expected =
        build_list("Runs postgres_query on db://u:[hidden]@h with [hidden], 1 to 100 rows");
    expected["tools"][0]["inputSchema"]["properties"]["postgres"]["default"] = "[hidden]".into();
    assert_includes(&read_json(directory.path().join("base.json")), expected);
}

#[tokio::test]
async fn short_secret_is_hidden_in_a_failed_servers_stderr() {
    let directory = TempDir::new().unwrap();
    let server = json!({
        "command": "/bin/sh",
        "args": ["-c", "echo \"bad login $DB_PASSWORD, $API_KEY, $0\" >&2", "${PIN}"],
        "env": { "DB_PASSWORD": "swordfish" },
    });
    let config = directory.path().join(".mcp.json");
    std::fs::write(&config, json!({ "mcpServers": { "db": server } }).to_string()).unwrap();
    let verifier = Verifier::new().env("API_KEY", "hunter2").env("PIN", "4821");
    let verifier = verifier.args(&["--mcp-config", config.to_str().unwrap()]);
    verifier.report().await.assert_unverified("bad login [hidden], [hidden], [hidden]");
}
