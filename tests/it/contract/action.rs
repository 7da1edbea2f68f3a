//! The GitHub Action's script, run as a runner would, against a release on a mock server.

use std::fs;

use tempfile::TempDir;
use tokio::process::Command;
use wiremock::matchers::path;
use wiremock::{Mock, MockServer, ResponseTemplate};

use crate::support::{Finished, PROGRAM, assert_has, clean, finish, in_repo};

const ARCHIVE: &str = "commonly-mcp-linux-x64.tar.gz";

async fn shell(folder: &TempDir, script: &str) {
    let mut command = Command::new("sh");
    command.args(["-ec", script]).env("REPO", in_repo("")).current_dir(folder.path());
    let run = finish(&mut command).await;
    assert_eq!(run.code, Some(0), "{run:?}");
}

/// Runs the step on a release whose list of checksums `edit` has gone over.
async fn step(edit: fn(String) -> String) -> (Finished, TempDir) {
    let (folder, releases) = (TempDir::new().unwrap(), MockServer::builder().start().await);
    let launcher = format!("#!/bin/sh\nexec {} \"$@\"\n", shell_words::quote(PROGRAM));
    fs::write(folder.path().join("launcher"), launcher).unwrap();
    fs::write(folder.path().join("a $(touch obeyed).md"), "Call commonly_gone.").unwrap();
    let pack = format!(
        "mkdir bin; install launcher bin/commonly-mcp; tar -czf {ARCHIVE} bin
         {{ sha256sum {ARCHIVE} || shasum -a 256 {ARCHIVE}; }} > SHA256SUMS"
    );
    shell(&folder, &pack).await;
    let sums = edit(fs::read_to_string(folder.path().join("SHA256SUMS")).unwrap());
    let archive = fs::read(folder.path().join(ARCHIVE)).unwrap();
    for (name, bytes) in [(ARCHIVE, archive), ("SHA256SUMS", sums.into_bytes())] {
        let asset = format!("/owner/name/releases/download/v{}/{name}", commonly_mcp::VERSION);
        let response = ResponseTemplate::new(200).set_body_bytes(bytes);
        Mock::given(path(asset)).respond_with(response).mount(&releases).await;
    }
    let mut runner = clean(in_repo("action/verify.sh"));
    runner.current_dir(folder.path()).env("PATH", std::env::var_os("PATH").unwrap());
    runner.env("RUNNER_TEMP", folder.path()).env("GITHUB_SERVER_URL", releases.uri()).envs([
        ("RUNNER_OS", "Linux"),
        ("RUNNER_ARCH", "X64"),
        ("GITHUB_STEP_SUMMARY", "summary.md"),
        ("INPUT_REPOSITORY", "owner/name"),
        ("INPUT_PROMPTS", "a $(touch obeyed).md\n\n"),
    ]);
    (finish(&mut runner).await, folder)
}

#[tokio::test]
async fn the_step_annotates_writes_the_summary_and_fails_on_drift() {
    let (run, folder) = step(|sums| sums).await;
    assert_eq!(run.code, Some(1), "{run:?}");
    assert_has(run.stdout, "::error file=a $(touch obeyed).md,line=1,title=prompt-unknown-tool::");
    let summary = fs::read_to_string(folder.path().join("summary.md")).unwrap();
    assert_has(summary, "| error | `prompt-unknown-tool` | commonly_gone");
    assert!(!folder.path().join("obeyed").exists());
}

#[tokio::test]
async fn an_archive_with_another_checksum_is_not_run() {
    let (run, folder) = step(|sums| "0".repeat(64) + &sums[64..]).await;
    assert_eq!((run.code, folder.path().join("summary.md").exists()), (Some(2), false));
    assert_has(run.stdout, "checksum");
}

/// actionlint checks an action, and the inputs given to it, only where a workflow uses it by path.
#[tokio::test]
#[ignore = "needs actionlint and shellcheck"]
async fn the_action_and_its_example_pass_the_linters() {
    let lint = r#"mkdir -p .git .github/workflows; cp "$REPO/action.yml" .
        sed 's|uses: OWNER/.*|uses: ./|' "$REPO/manifests/examples/tool-contract.yml" \
            > .github/workflows/example.yml
        actionlint; shellcheck "$REPO/action/verify.sh" "$REPO/.ci/gateways""#;
    shell(&TempDir::new().unwrap(), lint).await;
}
