//! `verify-tool-contract`.

#[cfg(unix)]
mod action;
mod baselines;
mod corpus;
mod files;
mod gateway;
mod kernel;
mod mcp;
mod oracle;
mod reads;
mod real_gateways;
mod reports;
mod rules;
mod schemas;

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::process::Command;

use crate::support::{Finished, clean, finish};

const VERIFIER: &str = env!("CARGO_BIN_EXE_verify-tool-contract");

/// The program, in a folder of its own.
struct Verifier {
    folder: TempDir,
    command: Command,
}

impl Verifier {
    fn new() -> Self {
        let (folder, mut command) = (TempDir::new().unwrap(), clean(VERIFIER));
        command.current_dir(folder.path());
        Self { folder, command }
    }

    fn declaring(tools: Value) -> Self {
        Self::new().tools("manifest", tools)
    }

    fn args(mut self, args: &[&str]) -> Self {
        self.command.args(args);
        self
    }

    fn env(mut self, name: &str, value: &str) -> Self {
        self.command.env(name, value);
        self
    }

    /// Passes `--flag` a file that is named like it.
    fn file(self, flag: &str, content: impl AsRef<[u8]>) -> Self {
        std::fs::write(self.folder.path().join(flag), content).unwrap();
        self.args(&[&format!("--{flag}"), flag])
    }

    fn tools(self, flag: &str, tools: Value) -> Self {
        self.file(flag, json!({ "tools": tools }).to_string())
    }

    fn waivers(self, waivers: Value) -> Self {
        self.file("waivers", json!({ "formatVersion": 1, "waivers": waivers }).to_string())
    }

    async fn finish(mut self) -> Finished {
        finish(&mut self.command).await
    }

    async fn report(self) -> Report {
        let run = self.args(&["--format", "json"]).finish().await;
        let json = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{run:?}"));
        Report { code: run.code.unwrap(), json }
    }
}

#[derive(Debug)]
struct Report {
    code: i32,
    json: Value,
}

impl Report {
    fn all(&self, field: &str) -> Vec<&Value> {
        let targets = self.json["targets"].as_array().unwrap();
        targets.iter().flat_map(|target| target[field].as_array().unwrap()).collect()
    }

    /// Each finding of `level`, as `rule tool path`.
    fn at(&self, level: &str) -> Vec<String> {
        let line = |finding: &Value| {
            let words = ["rule", "tool", "path"].map(|field| finding[field].as_str().unwrap());
            words.join(" ").trim().to_owned()
        };
        self.all("findings").into_iter().filter(|it| it["level"] == level).map(line).collect()
    }

    #[track_caller]
    fn assert_unverified(&self, cause: &str) {
        assert_eq!((self.code, &self.json["verdict"]), (2, &json!("unverified")), "{self:?}");
        crate::support::assert_has(json!(self.all("failures")), cause);
    }
}

fn tool(name: &str) -> Value {
    json!({ "name": name, "inputSchema": { "type": "object" } })
}

fn peer_list(name: &str) -> String {
    crate::support::in_repo(&format!("tests/fixtures/{name}.tools.json")).display().to_string()
}

fn read_json(path: impl AsRef<std::path::Path>) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}
