//! A raw MCP client on stdio. Every result that it returns has been held to the rules for results.

use std::collections::HashMap;
use std::process::{ExitStatus, Stdio};

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::task::JoinHandle;
use tokio::time::timeout;

use super::{PATIENCE, PROGRAM, clean};

pub struct Mcp {
    child: Child,
    input: Option<ChildStdin>,
    output: Lines<BufReader<ChildStdout>>,
    log: JoinHandle<String>,
    last_id: u64,
    early: HashMap<u64, Value>,
    pub notifications: Vec<Value>,
    pub greeting: Value,
}

/// Our server, set up for the kernel at `url`.
pub fn server(url: &str, token: &str) -> Command {
    let mut command = clean(PROGRAM);
    command.env("COMMONLY_API_URL", url).env("COMMONLY_AGENT_TOKEN", token);
    command
}

pub fn initialize(revision: &str) -> Value {
    json!({ "protocolVersion": revision, "capabilities": {}, "clientInfo": { "name": "test", "version": "0" } })
}

pub fn tool_call(tool: &str, arguments: Value) -> Value {
    json!({ "name": format!("commonly_{tool}"), "arguments": arguments })
}

impl Mcp {
    pub fn spawn(command: &mut Command) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut stderr = child.stderr.take().unwrap();
        let log = tokio::spawn(async move {
            let mut log = String::new();
            stderr.read_to_string(&mut log).await.map(|_| log).unwrap()
        });
        let (input, output) =
            (child.stdin.take(), BufReader::new(child.stdout.take().unwrap()).lines());
        Self {
            child,
            input,
            output,
            log,
            last_id: 0,
            early: HashMap::new(),
            notifications: Vec::new(),
            greeting: Value::Null,
        }
    }

    pub async fn start(command: &mut Command) -> Self {
        let mut mcp = Self::spawn(command);
        mcp.greeting = mcp.request("initialize", initialize("2025-11-25")).await["result"].take();
        mcp.notify("notifications/initialized", json!({})).await;
        mcp
    }

    pub async fn write(&mut self, line: &[u8]) {
        self.input.as_mut().unwrap().write_all(&[line, b"\n"].concat()).await.unwrap();
    }

    pub async fn notify(&mut self, method: &str, params: Value) {
        self.write(
            json!({ "jsonrpc": "2.0", "method": method, "params": params }).to_string().as_bytes(),
        )
        .await;
    }

    pub async fn send(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        let request =
            json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params });
        self.write(request.to_string().as_bytes()).await;
        self.last_id
    }

    /// Reads one message, which is the only thing that stdout may carry.
    pub async fn read(&mut self) {
        let line = timeout(PATIENCE, self.output.next_line()).await.expect("no answer").unwrap();
        let message: Value = serde_json::from_str(&line.expect("the server has ended")).unwrap();
        assert_eq!(message["jsonrpc"], "2.0");
        match message["id"].as_u64() {
            Some(id) => drop(self.early.insert(id, message)),
            None => self.notifications.push(message),
        }
    }

    pub fn has_answered(&self, id: u64) -> bool {
        self.early.contains_key(&id)
    }

    pub async fn response(&mut self, id: u64) -> Value {
        while !self.has_answered(id) {
            self.read().await;
        }
        self.early.remove(&id).unwrap()
    }

    pub async fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params).await;
        self.response(id).await
    }

    pub async fn tools(&mut self) -> Vec<Value> {
        serde_json::from_value(
            self.request("tools/list", json!({})).await["result"]["tools"].take(),
        )
        .unwrap()
    }

    /// Starts a call without waiting for it.
    pub async fn begin(&mut self, tool: &str, arguments: Value) -> Pending {
        Pending { id: self.send("tools/call", tool_call(tool, arguments)).await, tool: tool.into() }
    }

    pub async fn end(&mut self, call: Pending) -> Result<Value, Value> {
        outcome(&call.tool, &self.response(call.id).await)
    }

    pub async fn call(&mut self, tool: &str, arguments: Value) -> Result<Value, Value> {
        let call = self.begin(tool, arguments).await;
        self.end(call).await
    }

    pub async fn ok(&mut self, tool: &str, arguments: Value) -> Value {
        self.call(tool, arguments).await.unwrap_or_else(|error| panic!("{tool} failed: {error}"))
    }

    pub async fn error(&mut self, tool: &str, arguments: Value) -> Value {
        self.call(tool, arguments)
            .await
            .map_or_else(|error| error, |result| panic!("{tool} succeeded: {result}"))
    }

    pub fn close_input(&mut self) {
        self.input = None;
    }

    pub fn pid(&self) -> u32 {
        self.child.id().unwrap()
    }

    /// Waits for the process to end, and returns its status and log.
    pub async fn exit(mut self) -> (ExitStatus, String) {
        let status = timeout(PATIENCE, self.child.wait()).await.expect("it does not exit").unwrap();
        (status, self.log.await.unwrap())
    }
}

pub struct Pending {
    pub id: u64,
    tool: String,
}

/// The result or error in a `tools/call` response.
pub fn outcome(tool: &str, response: &Value) -> Result<Value, Value> {
    let result = &response["result"];
    let text =
        result["content"][0]["text"].as_str().unwrap_or_else(|| panic!("no text in {response}"));
    assert!(text.chars().count() < 40_000, "{tool} returned {} characters", text.chars().count());
    let value: Value = serde_json::from_str(text).unwrap();
    assert_eq!(value.to_string().len(), text.len(), "a key is repeated in {text}");
    if result["isError"] == true {
        assert_eq!(result.get("structuredContent"), None);
        assert!(value["message"].is_string() && value["next"].is_string(), "{value}");
        return Err(value);
    }
    assert_eq!(result["structuredContent"], value);
    let entry = commonly_tools::Selection::everything().find(tool).unwrap();
    let schema = Value::Object((**entry.output_schema()).clone());
    jsonschema::validate(&schema, &value)
        .unwrap_or_else(|error| panic!("{tool}: {error} in {value}"));
    Ok(value)
}

pub async fn signal(pid: u32, name: &str) {
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -{name} {pid}")])
            .status()
            .await
            .unwrap()
            .success()
    );
}
