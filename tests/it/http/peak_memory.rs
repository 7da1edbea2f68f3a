//! No request or answer takes more than five times its size in memory, on HTTP or on any other transport.

use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;

use crate::support::assert_has;
use crate::support::fleet::{Fleet, http_server, rpc, text_of};
use crate::support::kernel::{Kernel, POD, TOKEN};
use crate::support::mcp::Mcp;

const SIZE: usize = 15 << 20;

struct Shape {
    name: &'static str,
    tool: &'static str,
    arguments: String,
    /// More members for the request's params.
    beside: String,
    /// Part of the answer.
    expected: &'static str,
}

impl Shape {
    fn request(&self) -> String {
        let Self { tool, arguments, beside, .. } = self;
        let params = format!(r#"{{{beside}"name":"{tool}","arguments":{arguments}}}"#);
        format!(r#"{{"jsonrpc":"2.0","method":"tools/call","params":{params},"id":99}}"#)
    }

    #[track_caller]
    fn check(&self, answer: impl std::fmt::Display, before: usize, after: usize) {
        let growth = after.saturating_sub(before);
        assert!(
            growth <= 5 * (self.arguments.len() + self.beside.len()),
            "{} took {} MiB",
            self.name,
            growth >> 20
        );
        assert_has(answer, self.expected);
    }
}

fn shapes() -> impl Iterator<Item = Shape> {
    let fill = |part: &str| part.repeat(SIZE / part.len());
    let post = |name, metadata: String, expected| Shape {
        name,
        tool: "post_message",
        arguments: format!(r#"{{"podId":"{POD}","content":"Hi","metadata":{{"a":{metadata}}}}}"#),
        beside: String::new(),
        expected,
    };
    let raw = |name, tool, members: String, expected| Shape {
        name,
        tool,
        arguments: format!(r#"{{"podId":"{POD}",{members}}}"#),
        beside: String::new(),
        expected,
    };
    let file = |name, file_name, content: String, expected| {
        let members = format!(r#""fileName":"{file_name}","content":"{content}""#);
        raw(name, "attach_file", members, expected)
    };
    let in_a_string =
        format!(r#""content":"Hi","metadata":"{{\"a\":[{}0]}}""#, "0,".repeat(1_000_000));
    let many = format!(r#"{{"a":"{}"}},"#, "x".repeat(SIZE / 9_000)).repeat(9_000);
    [
        post("zeros", format!("[{}0]", fill("0,")), "20000 JSON values"),
        post("objects", format!("[{}0]", fill(r#"{"a":{}},"#)), "20000 JSON values"),
        post("a string", format!(r#""{}""#, fill("x")), "2097152 bytes"),
        post("an escaped string", format!(r#""\n{}""#, fill("x")), "2097152 bytes"),
        post("many strings", format!("[{many}0]"), "2097152 bytes"),
        raw("JSON in a string", "post_message", in_a_string, "20000 JSON values"),
        file("a text file", "a.txt", format!(r"\n{}", "x".repeat(10_000_000)), "404"),
        file("a file too large", "a.zip", fill("A"), "413"),
        Shape {
            beside: format!(r#""_meta":{{"progressToken":"{}"}},"#, fill("x")),
            ..post("a large envelope", "0".into(), "65536 bytes")
        },
    ]
    .into_iter()
}

/// `None` once the process has ended.
fn peak(pid: u32) -> Option<usize> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.trim().strip_suffix(" kB")?.parse::<usize>().ok()? << 10)
}

#[tokio::test]
async fn over_stdio() {
    for shape in shapes() {
        let kernel = Kernel::start().await;
        let mut agent = Mcp::start(&mut kernel.server()).await;
        agent.ok("whoami", json!({})).await;
        let before = peak(agent.pid()).unwrap();
        agent.write(shape.request().as_bytes()).await;
        shape.check(agent.response(99).await, before, peak(agent.pid()).unwrap());
    }
}

#[tokio::test]
async fn a_kernels_answer() {
    let fill = |part: &str| part.repeat(SIZE / part.len());
    let task = |rest: &str| format!(r#"{{"taskId":"TASK-001","title":"T","status":"done"{rest}}}"#);
    let noted = task(&format!(r#","notes":"{}""#, "x".repeat(400))) + ",";
    for (name, tasks) in [
        ("zeros", task(&format!(r#","odd":[{}0]"#, fill("0,")))),
        ("a million zeros", task(&format!(r#","odd":[{}0]"#, "0,".repeat(1_500_000)))),
        ("objects", fill("{},") + "{}"),
        ("one text", task(&format!(r#","notes":"{}""#, fill("x")))),
        ("many tasks", fill(&noted) + &task("")),
    ] {
        let (kernel, mut agent) = Kernel::with_agent().await;
        let body = format!(r#"{{"tasks":[{tasks}]}}"#);
        let answer = wiremock::ResponseTemplate::new(200).set_body_raw(&*body, "application/json");
        kernel.on(&format!("GET /tasks/{POD}"), answer).await;
        agent.ok("whoami", json!({})).await;
        let before = peak(agent.pid()).unwrap();
        let outcome = agent.call("get_tasks", json!({ "podId": POD })).await;
        let growth = peak(agent.pid()).unwrap() - before;
        assert!(growth <= 5 * body.len(), "{name} took {} MiB", growth >> 20);
        assert_eq!(outcome.is_ok(), !["zeros", "objects"].contains(&name), "{name}");
    }
}

#[tokio::test]
async fn over_both_http_transports() {
    for shape in shapes() {
        for is_sse in [false, true] {
            let kernel = Kernel::start().await;
            let fleet = Fleet::start(&mut http_server(&kernel.0.uri())).await;
            let (mut stream, pid) = (fleet.stream(TOKEN).await, fleet.process.id().unwrap());
            let url = if is_sse { stream.endpoint.clone() } else { format!("{}/mcp", fleet.url) };
            let before = peak(pid).unwrap();
            let mut answer = text_of(rpc(&url, TOKEN, "", Value::Null).body(shape.request())).await;
            if answer.is_empty() {
                answer = stream.next().await.unwrap();
            }
            shape.check(answer, before, peak(pid).unwrap());
        }
    }
}

/// The command's answer, and the last peak seen before it ended.
async fn run_call(tool: &str, arguments: &str) -> (String, usize) {
    let kernel = Kernel::start().await;
    let mut command = kernel.server();
    command.args(["call", tool, "-"]);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let (pid, mut highest) = (child.id().unwrap(), 0);
    child.stdin.take().unwrap().write_all(arguments.as_bytes()).await.unwrap();
    let watching = async {
        while let Some(seen) = peak(pid) {
            highest = seen;
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
    };
    let output = tokio::join!(child.wait_with_output(), watching).0.unwrap();
    (String::from_utf8([output.stdout, output.stderr].concat()).unwrap(), highest)
}

#[tokio::test]
async fn through_the_call_command() {
    let (_, before) =
        run_call("post_message", &json!({ "podId": POD, "content": "Hi" }).to_string()).await;
    for shape in shapes().filter(|shape| shape.beside.is_empty()) {
        let (answer, after) = run_call(shape.tool, &shape.arguments).await;
        shape.check(answer, before, after);
    }
}
