pub mod fleet;
pub mod history;
pub mod hosts;
pub mod kernel;
pub mod mcp;
pub mod models;
pub mod proxy;
pub mod team;
pub mod tls;

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use tokio::process::Command;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_commonly-mcp");
/// Only a hang takes this long; no test measures speed.
pub const PATIENCE: Duration = Duration::from_secs(100);

pub fn in_repo(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A command with an empty environment and no input, which ends with the test.
pub fn clean(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env_clear().env("HOME", "/nonexistent").stdin(Stdio::null()).kill_on_drop(true);
    command
}

#[derive(Debug)]
pub struct Finished {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub async fn finish(command: &mut Command) -> Finished {
    let output =
        tokio::time::timeout(2 * PATIENCE, command.output()).await.expect("it hangs").unwrap();
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    Finished {
        code: output.status.code(),
        stdout: text(&output.stdout),
        stderr: text(&output.stderr),
    }
}

pub async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let waiting = async {
        while !holds().await {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(PATIENCE, waiting)
        .await
        .unwrap_or_else(|_| panic!("never happened: {what}"));
}

/// Asserts that a string, or a value's JSON, contains `part`.
#[track_caller]
pub fn assert_has(whole: impl std::fmt::Display, part: &str) {
    let whole = whole.to_string();
    assert!(whole.contains(part), "{part:?} is not in: {whole}");
}

/// Asserts that `actual` has at least the fields of `expected`; null means absent.
#[track_caller]
pub fn assert_includes(actual: &serde_json::Value, expected: serde_json::Value) {
    use serde_json::Value;
    fn includes(actual: &Value, expected: &Value) -> bool {
        match (actual, expected) {
            (Value::Object(_), Value::Object(fields)) => {
                fields.iter().all(|(key, field)| includes(&actual[key], field))
            }
            (Value::Array(all), Value::Array(items)) => {
                all.len() == items.len()
                    && all.iter().zip(items).all(|(one, item)| includes(one, item))
            }
            _ => actual == expected,
        }
    }
    assert!(includes(actual, &expected), "expected {expected}\n     in {actual}");
}
