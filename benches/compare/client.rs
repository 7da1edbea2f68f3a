//! Thin clients for each interface. They return raw text, so that parsing it is not timed.

use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Stdio;
use std::sync::OnceLock;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::process::{Child, Command};

pub static OURS: OnceLock<String> = OnceLock::new();
pub const TOKEN: &str = "cm_agent_sandbox_ada";

/// Cargo builds the default with the features that the tests' libraries ask for, so it is a
/// little larger than a release.
pub fn program() -> &'static str {
    OURS.get().map_or(env!("CARGO_BIN_EXE_commonly-mcp"), String::as_str)
}

pub fn command(words: &[impl AsRef<str>], kernel: &str) -> Command {
    let mut command = Command::new(words[0].as_ref());
    command
        .args(words[1..].iter().map(AsRef::as_ref))
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap());
    command
        .env("COMMONLY_API_URL", kernel)
        .env("COMMONLY_AGENT_TOKEN", TOKEN)
        // Covers a rate limit window, and the longest search on a slow machine.
        .env("COMMONLY_MCP_TIMEOUT_SECONDS", "90")
        .env("HOME", "/nonexistent");
    command.stderr(Stdio::null()).kill_on_drop(true);
    command
}

fn request(method: &str, params: &Value) -> String {
    format!("{{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"{method}\",\"params\":{params}}}\n")
}

fn initialize() -> String {
    request(
        "initialize",
        &json!({
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": { "name": "bench", "version": "0" },
        }),
    )
}

/// A call, written out once.
pub struct Call {
    tool: String,
    arguments: String,
    pub line: String,
}

impl Call {
    pub fn new(tool: &str, arguments: &Value) -> Self {
        let line = request(
            "tools/call",
            &json!({ "name": format!("commonly_{tool}"), "arguments": arguments }),
        );
        Self { tool: tool.into(), arguments: arguments.to_string(), line }
    }
}

/// A failed call must not be mistaken for a fast one.
pub fn checked(reply: String) -> String {
    assert!(reply.contains("\"content\":[") && !reply.contains("\"isError\":true"), "{reply}");
    assert_complete(&reply);
    reply
}

/// A file that was not converted, or a search that timed out, is not an error result.
fn assert_complete(result: &str) {
    assert!(!result.contains("It cannot be shown") && !result.contains("notSearched"), "{result}");
}

pub struct Pipe {
    process: Child,
    input: Box<dyn AsyncWrite + Unpin>,
    output: BufReader<Box<dyn AsyncRead + Unpin>>,
}

impl Pipe {
    /// Codex gives a server pipes; clients written for Node give it sockets.
    pub async fn start(mut command: Command, on_sockets: bool) -> Self {
        let mut pipe = if on_sockets {
            let [(input, stdin), (output, stdout)] = [(); 2].map(|()| {
                let (ours, theirs) = UnixStream::pair().unwrap();
                ours.set_nonblocking(true).unwrap();
                (tokio::net::UnixStream::from_std(ours).unwrap(), OwnedFd::from(theirs))
            });
            let process = command.stdin(stdin).stdout(stdout).spawn().unwrap();
            Self { process, input: Box::new(input), output: BufReader::new(Box::new(output)) }
        } else {
            let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
            let (input, output) = (process.stdin.take().unwrap(), process.stdout.take().unwrap());
            Self { process, input: Box::new(input), output: BufReader::new(Box::new(output)) }
        };
        pipe.exchange(&initialize()).await;
        pipe.input
            .write_all(b"{\"jsonrpc\":\"2.0\",\"method\":\"notifications/initialized\"}\n")
            .await
            .unwrap();
        pipe
    }

    async fn exchange(&mut self, line: &str) -> String {
        self.input.write_all(line.as_bytes()).await.unwrap();
        let mut reply = String::new();
        assert_ne!(self.output.read_line(&mut reply).await.unwrap(), 0, "the server has ended");
        reply
    }

    pub async fn list(&mut self) -> String {
        self.exchange(&request("tools/list", &json!({}))).await
    }

    pub async fn call(&mut self, call: &Call) -> String {
        checked(self.exchange(&call.line).await)
    }

    pub fn pid(&self) -> u32 {
        self.process.id().unwrap()
    }

    pub async fn stop(mut self) {
        self.process.kill().await.unwrap();
    }
}

pub struct Http {
    pub process: Child,
    pub client: reqwest::Client,
    url: String,
}

impl Http {
    pub async fn start(kernel: &str) -> Self {
        let address =
            std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
        let process = command(&[program(), "--inbox", "--http", &address], kernel).spawn().unwrap();
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        let url = format!("http://{address}");
        for _ in 0..500 {
            if client.get(format!("{url}/healthz")).send().await.is_ok() {
                return Self { process, client, url };
            }
            tokio::time::sleep(std::time::Duration::from_millis(10)).await;
        }
        panic!("the HTTP server did not start");
    }

    pub async fn post(&self, path: &str, token: &str, body: &str) -> String {
        let request = self
            .client
            .post(format!("{}/{path}", self.url))
            .bearer_auth(token)
            .body(body.to_owned());
        let request = request
            .header("content-type", "application/json")
            .header("accept", "application/json, text/event-stream");
        request.send().await.unwrap().error_for_status().unwrap().text().await.unwrap()
    }
}

pub struct Sse {
    events: reqwest::Response,
    endpoint: String,
}

impl Sse {
    pub async fn open(http: &Http, token: &str) -> Self {
        let events =
            http.client.get(format!("{}/sse", http.url)).bearer_auth(token).send().await.unwrap();
        let mut stream = Self { events, endpoint: String::new() };
        stream.endpoint = stream.next().await;
        http.post(&stream.endpoint, token, &initialize()).await;
        stream.next().await;
        stream
    }

    async fn next(&mut self) -> String {
        let mut event = Vec::new();
        while !event.ends_with(b"\n\n") || event.ends_with(b":\n\n") {
            event.extend(self.events.chunk().await.unwrap().unwrap());
        }
        String::from_utf8(event).unwrap().split_once("data: ").unwrap().1.trim_end().into()
    }
}

pub const INTERFACES: [&str; 4] = ["stdio", "HTTP", "SSE", "call"];

/// Our server behind each of the [`INTERFACES`].
pub struct Interfaces {
    pub stdio: Pipe,
    http: Http,
    sse: Sse,
    kernel: String,
}

impl Interfaces {
    pub async fn start(kernel: &str) -> Self {
        let (stdio, http) = (
            Pipe::start(command(&[program(), "--inbox"], kernel), false).await,
            Http::start(kernel).await,
        );
        Self { sse: Sse::open(&http, TOKEN).await, stdio, http, kernel: kernel.into() }
    }

    pub async fn call(&mut self, interface: &str, call: &Call) {
        match interface {
            "stdio" => drop(self.stdio.call(call).await),
            "HTTP" => drop(checked(self.http.post("mcp", TOKEN, &call.line).await)),
            "SSE" => {
                self.http.post(&self.sse.endpoint, TOKEN, &call.line).await;
                checked(self.sse.next().await);
            }
            _ => {
                let mut once =
                    command(&[program(), "call", "--inbox", &call.tool, "-"], &self.kernel);
                let mut process =
                    once.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
                process.stdin.take().unwrap().write_all(call.arguments.as_bytes()).await.unwrap();
                let output = process.wait_with_output().await.unwrap();
                assert!(output.status.success(), "{}", call.tool);
                assert_complete(&String::from_utf8(output.stdout).unwrap());
            }
        }
    }
}
