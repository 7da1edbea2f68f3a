//! The four formats.

use serde_json::json;

use super::{Verifier, tool};
use crate::support::{assert_has, assert_includes};

fn taking(kind: &str) -> serde_json::Value {
    json!([{ "name": "commonly_a", "inputSchema": { "properties": { "x": { "type": kind } } } }])
}

fn drifted() -> Verifier {
    let snapshot = json!({ "server": "peer 1.2", "tools": taking("integer") });
    Verifier::declaring(taking("string")).file("snapshot", snapshot.to_string())
}

#[tokio::test]
async fn a_finding_gives_the_tool_the_path_both_values_and_what_breaks() {
    let report = drifted().report().await;
    report.json["checkedAt"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
    let finding = json!({
        "rule": "type-changed", "level": "error", "tool": "commonly_a", "path": "input.x",
        "declared": "string", "found": "integer",
        "message": "Calls that send a value of type string are refused.",
    });
    let target = json!({ "kind": "snapshot", "version": "peer 1.2", "findings": [finding] });
    assert_includes(
        &report.json,
        json!({ "formatVersion": 1, "verdict": "drift", "targets": [target] }),
    );

    for format in ["text", "markdown", "github"] {
        let run = drifted().args(&["--format", format]).finish().await;
        assert_eq!(run.code, Some(1));
        for part in [
            "Checked at 2",
            "(peer 1.2)",
            "commonly_a input.x",
            r#"Declared "string", found "integer""#,
        ] {
            assert_has(&run.stdout, part);
        }
    }
}

#[tokio::test]
async fn github_annotations_point_into_prompts() {
    let verifier = Verifier::new().file("prompts", "\ncommonly_gone");
    let run = verifier.args(&["--format", "github", "--snapshot", "absent"]).finish().await;
    assert_has(&run.stdout, "\n::error file=prompts,line=2,title=prompt-unknown-tool::");
    assert_has(&run.stdout, "\n::error title=could not verify::snapshot absent");
}

#[tokio::test]
async fn text_from_a_target_stays_text() {
    let name =
        "x\n::stop-commands::y \u{1b}[2J\u{202e} ##[error] %0A | <img> [a](b) @all https://e.test";
    let render = async |format| {
        let verifier = Verifier::declaring(json!([tool("a")]));
        let verifier = verifier.tools("snapshot", json!([tool("a"), tool(name)]));
        let shown = verifier.args(&["--format", format]).finish().await.stdout;
        assert_has(&shown, "stop-commands");
        for raw in ["\n::stop", "\u{1b}", "\u{202e}", "##["] {
            assert!(!shown.contains(raw), "{format} lets {raw:?} through");
        }
        shown
    };
    render("text").await;
    assert_has(render("github").await, "%250A");
    assert_has(render("markdown").await, r"\| \<img\> \[a\](b) @&#8203;all https\://e.test");
}

async fn text(verifier: Verifier) -> String {
    verifier.finish().await.stdout
}

#[tokio::test]
async fn one_decision_is_one_finding_and_info_folds() {
    let release = |schema: serde_json::Value, is_described: bool| {
        let tool = |n| {
            let description = is_described.then(|| format!("Does {n}."));
            json!({ "name": format!("t{n}"), "description": description, "inputSchema": schema })
        };
        (0..14).map(tool).collect()
    };
    let closed = || {
        let found = release(json!({ "type": "object", "additionalProperties": false }), true);
        Verifier::declaring(release(json!({ "type": "object" }), false)).tools("snapshot", found)
    };
    let shown = text(closed()).await;
    assert_eq!(shown.matches("additional-properties-changed").count(), 1, "{shown}");
    assert_has(&shown, "input.* of 14: t0, t1,");
    assert_has(&shown, "14 compatible-change; --verbose lists them.");
    assert_has(&shown, "Errors: 1 (in 14 places)");
    assert_has(text(closed().args(&["--verbose"])).await, "t13 description");
    let waiver = json!([{ "rule": "additional-properties-changed", "tool": "*", "reason": "Ok." }]);
    assert_eq!(closed().waivers(waiver).report().await.code, 0);
}

#[tokio::test]
async fn findings_are_in_plain_words() {
    let with = |x, y, hints| {
        let schema = json!({ "properties": { "x": x, "y": y } });
        json!([{ "name": "a", "annotations": hints, "inputSchema": schema }])
    };
    let declared = with(json!({ "type": "string" }), json!({ "type": "object" }), json!({}));
    let found = with(
        json!({ "type": "string", "minLength": 1 }),
        json!({ "const": {} }),
        json!({ "destructiveHint": false }),
    );
    let shown = text(Verifier::declaring(declared).tools("snapshot", found)).await;
    assert_has(&shown, "Calls that send an empty string are refused.");
    assert_has(&shown, r#"Declared "any object""#);
    assert_has(&shown, "Declared nothing, found false.");
}

#[tokio::test]
async fn renames_survive_a_change_of_case_or_of_one_word() {
    let list =
        |tools: [(&str, &str); 3]| {
            json!(tools.map(
                |(name, text)| json!({ "name": name, "description": text, "inputSchema": {} })
            ))
        };
    let old = list([("getTinyImage", "A"), ("echo", "Gives back the input"), ("add", "Sums")]);
    let new = list([("get-tiny-image", "B"), ("say", "Gives back the text"), ("zip", "Packs")]);
    let mut errors = Verifier::declaring(old).tools("snapshot", new).report().await.at("error");
    errors.sort();
    assert_eq!(errors, ["tool-removed add", "tool-renamed echo", "tool-renamed getTinyImage"]);
}

#[tokio::test]
async fn prompts_are_grouped_by_tool_with_the_runtime_that_has_it() {
    let prompt = "commonly_read_context\n".repeat(5) + r#"commonly_update_task("6b39", taskId)"#;
    let shown = text(Verifier::new().file("prompts", prompt)).await;
    assert_has(&shown, "commonly_read_context (prompts:1, prompts:2, prompts:3 and 2 more)");
    assert_has(&shown, "OpenClaw's Commonly plugin and the kernel's native runtime");
    assert_has(&shown, "calls it commonly_get_context");
    assert_has(&shown, "The call is refused without text.");
}
