//! Manifests, snapshots, prompts and waivers as people write them.

use serde_json::{Value, json};

use super::{Verifier, tool};
use crate::support::assert_has;

fn having_lost_b() -> Verifier {
    Verifier::declaring(json!([tool("a"), tool("b")])).tools("snapshot", json!([tool("a")]))
}

fn waiver(changes: Value) -> Value {
    let mut waiver = json!({ "rule": "tool-removed", "tool": "b", "reason": "Retired." });
    waiver.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    json!([waiver])
}

async fn assert_refused(verifier: Verifier, cause: &str) {
    let run = verifier.finish().await;
    assert_eq!((run.code, run.stdout.as_str()), (Some(2), ""), "{cause}");
    assert_has(run.stderr, cause);
}

#[tokio::test]
async fn a_bad_manifest_is_refused_by_cause() {
    let twice = json!({ "tools": [tool("a"), tool("a")] }).to_string();
    for (manifest, cause) in [
        ("{\n\"tools\": [,]}", "line 2"),
        (&"[".repeat(10_000), "recursion limit"),
        ("[]", r#"should look like {"tools""#),
        (r#"{"formatVersion": 3}"#, "formatVersion is 3"),
        (r#"{"tools": []}"#, "declares no tools"),
        (r#"{"tools": [{}]}"#, "tools[0]: it has no name"),
        (r#"{"tools": [{"name": "a", "inputSchema": 1}]}"#, "is not an object"),
        (r#"{"tools": [], "nextCursor": "2"}"#, "only one page"),
        (&twice, "listed twice"),
    ] {
        let verifier = Verifier::new().file("manifest", manifest).tools("snapshot", json!([]));
        assert_refused(verifier, cause).await;
    }
    assert_refused(Verifier::declaring(json!([tool("a")])), "nothing to compare").await;
    assert_refused(having_lost_b().args(&["--read-only"]), "cannot be used with").await;
    assert_refused(having_lost_b().args(&["--save", "x"]), "exactly one").await;
}

#[tokio::test]
async fn files_from_windows_read_like_clean_ones() {
    let saved = |value: Value| format!("\u{feff} {value:#} \n").replace('\n', "\r\n");
    let manifest = saved(json!({ "tools": [tool("a "), tool("b")] }));
    let utf16: Vec<u8> = manifest.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let waivers = saved(json!({ "formatVersion": 1, "waivers": waiver(json!({ "tool": " b " })) }));
    let verifier = Verifier::new().file("manifest", utf16).file("waivers", waivers);
    let report = verifier.tools("snapshot", json!([tool("a")])).report().await;
    assert_eq!((report.code, &report.all("findings")[0]["waived"]), (0, &json!("Retired.")));
}

#[tokio::test]
async fn a_waiver_covers_only_what_it_names() {
    for (changes, code, stale) in [
        (json!({ "target": "snapshot" }), 0, 0),
        (json!({ "target": "snapshot snapshot" }), 0, 0),
        (json!({ "target": "snapshot other.json" }), 1, 1),
        (json!({ "target": "gateway" }), 1, 0),
        (json!({ "tool": "*" }), 0, 0),
        (json!({ "tool": "a" }), 1, 1),
        (json!({ "path": "input" }), 1, 1),
        (json!({ "file": "SKILL.md" }), 1, 1),
        (json!({ "rule": "tool-added" }), 1, 1),
    ] {
        let report = having_lost_b().waivers(waiver(changes.clone())).report().await;
        let found = report.json["targets"][1]["findings"].as_array().unwrap().len();
        assert_eq!((report.code, found), (code, stale), "{changes}");
    }
}

#[tokio::test]
async fn a_bad_waiver_is_refused_by_cause() {
    for (changes, cause) in [
        (json!({ "reason": " " }), "waivers[0]: its reason is empty"),
        (json!({ "rule": "tool-gone" }), "Unknown rule"),
        (json!({ "pth": "input" }), "unknown field `pth`"),
        (json!({ "target": "gatway" }), "unknown variant `gatway`"),
        (json!({ "tool": null }), "needs a tool"),
    ] {
        assert_refused(having_lost_b().waivers(waiver(changes)), cause).await;
    }
    assert_refused(having_lost_b().file("waivers", r#"{"waivers": []}"#), "formatVersion").await;
}

#[tokio::test]
async fn one_failure_hides_no_finding_and_makes_no_waiver_stale() {
    let verifier =
        having_lost_b().args(&["--snapshot", "absent.json", "--mcp-command", "./absent"]);
    let report = verifier.waivers(waiver(json!({ "tool": "a" }))).report().await;
    report.assert_unverified("cannot read absent.json");
    report.assert_unverified("cannot start ./absent");
    assert_eq!(report.at("error"), ["tool-removed b"]);
}

#[tokio::test]
async fn a_snapshot_without_schemas_cannot_vouch_for_them() {
    let verifier = Verifier::declaring(json!([tool("a")]));
    let report = verifier.tools("snapshot", json!([{ "name": "a" }])).report().await;
    report.assert_unverified("no inputSchema for a");
}

#[tokio::test]
async fn prompt_folders_are_walked_and_must_teach_something() {
    let verifier = Verifier::new().args(&["--prompts", ".", "--exclude", "skills/old"]);
    for (file, text) in [
        ("skills/.hidden/SKILL.md", "commonly_gone"),
        ("node_modules/x.js", "commonly_vendored"),
        (".gitignore", "built/"),
        ("built/a.md", "commonly_built"),
        ("skills/old/a.md", "commonly_excluded"),
        ("logo.png", "\0 commonly_binary"),
    ] {
        let path = verifier.folder.path().join(file);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    #[cfg(unix)]
    std::os::unix::fs::symlink("absent", verifier.folder.path().join("link")).unwrap();
    let report = verifier.report().await;
    assert_eq!(report.code, 1, "{report:?}");
    assert_eq!(report.at("error"), ["prompt-unknown-tool commonly_gone"]);
    Verifier::new().file("prompts", "Be kind.").report().await.assert_unverified("Nothing to");
    Verifier::new().args(&["--prompts", "absent"]).report().await.assert_unverified("absent");
}
