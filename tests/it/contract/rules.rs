//! Each rule against its fixture: `before` is clean, and `after` trips that rule alone.

use std::collections::BTreeSet;

use commonly_mcp::contract::{Level, Rule};
use serde_json::Value;

use super::gateway::Gateway;
use super::{Verifier, kernel, peer_list, read_json, reads};
use crate::support::{assert_has, in_repo};

/// The exit status, and the rules of the findings that are not waived.
async fn run(declared: &Value, targets: &Value) -> (i32, BTreeSet<String>) {
    let mut verifier = match declared.is_array() {
        true => Verifier::declaring(declared.clone()),
        false => Verifier::new().file("manifest", declared.to_string()),
    };
    let mut kernels = Vec::new();
    for (flag, value) in targets.as_object().unwrap() {
        verifier = match flag.as_str() {
            "snapshot" if value.is_object() => verifier.file(flag, value.to_string()),
            "reads" => {
                kernels.push(reads::kernel_answering("/runtime/pods", value.clone()).await);
                reads::reading(verifier, &kernels[0].uri())
            }
            "snapshot" => verifier.tools(flag, value.clone()),
            "prompts" => verifier.file(flag, value.as_str().unwrap()),
            "waivers" => verifier.waivers(value.clone()),
            "gateway" => Gateway::declaring(value.clone()).await.asked_by(verifier),
            _ => {
                kernels.push(kernel::with_routes(value).await);
                verifier.args(&["--kernel", &kernels[0].uri()])
            }
        };
    }
    let report = verifier.report().await;
    let standing = report.all("findings").into_iter().filter(|it| it["waived"].is_null());
    (report.code, standing.map(|it| it["rule"].as_str().unwrap().to_owned()).collect())
}

#[tokio::test]
async fn every_rule_has_a_fixture_that_trips_it() {
    let fixtures = read_json(in_repo("tests/fixtures/contract/rules.json"));
    assert_eq!(fixtures.as_object().unwrap().len(), Rule::ALL.len());
    for rule in Rule::ALL {
        let (id, fixture) = (rule.id(), &fixtures[rule.id()]);
        let also = fixture["also"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let expected = also.chain([id]).map(str::to_owned).collect();
        let code = i32::from(rule.level() == Level::Error);
        assert_eq!(run(&fixture["declared"], &fixture["before"]).await, (0, [].into()), "{id}");
        assert_eq!(run(&fixture["declared"], &fixture["after"]).await, (code, expected), "{id}");
    }
}

#[tokio::test]
async fn rules_are_listed_explained_and_documented() {
    let listed = Verifier::new().args(&["--list-rules"]).finish().await.stdout;
    let manual = std::fs::read_to_string(in_repo("docs/contract.md")).unwrap();
    for rule in Rule::ALL {
        assert_has(&listed, rule.id());
        assert_has(&manual, &format!("`{}`", rule.id()));
    }
    let explained = Verifier::new().args(&["--explain", "tool-removed"]).finish().await;
    assert_has(explained.stdout, "tool-removed (error)");
    let mistyped = Verifier::new().args(&["--explain", "tool-remove"]).finish().await;
    assert_eq!(mistyped.code, Some(2));
    assert_has(mistyped.stderr, r#"the closest is "tool-removed""#);
}

#[tokio::test]
async fn finds_the_update_task_clash_between_the_peers() {
    let (official, extension) = (peer_list("official-0.3.3"), peer_list("openclaw-extension"));
    let compare = |declared: &str, found: &str| {
        Verifier::new().args(&["--manifest", declared, "--snapshot", found]).report()
    };
    let errors = compare(&official, &extension).await.at("error").join("\n");
    assert_has(&errors, "property-removed commonly_update_task input.text");
    assert_has(&errors, "tool-renamed commonly_get_context");
    let errors = compare(&extension, &official).await.at("error").join("\n");
    assert_has(&errors, "required-changed commonly_update_task input.text");
    assert_has(&errors, "property-removed commonly_update_task input.status");

    let upgrade = compare(&official, &peer_list("official-newest")).await;
    assert!(!upgrade.at("error").join("\n").contains("commonly_update_task"));
}

#[tokio::test]
async fn prompts_are_checked_on_the_declared_side_and_on_each_target() {
    let prompt = "Read with commonly_get_context({ podId }).\r\n\r\n\
                  Then commonly_update_task(podId, taskId, { status }).";
    let verifier = Verifier::new().args(&["--snapshot", &peer_list("openclaw-extension")]);
    let report = verifier.file("prompts", prompt).report().await;
    let taught = |target: usize| -> Vec<String> {
        let findings = report.json["targets"][target]["findings"].as_array().unwrap().iter();
        let line = |it: &Value| format!("{} {} {}", it["line"], it["rule"], it["path"]);
        findings.filter(|it| it["file"] == "prompts").map(|it| line(it).replace('"', "")).collect()
    };
    assert_eq!(taught(0), ["1 prompt-unknown-tool "]);
    assert_eq!(
        taught(1),
        ["3 prompt-unknown-argument input.status", "3 prompt-missing-argument input.text"]
    );
}
