//! A fixture on the mock kernel: the agent Ada in two team pods. The test plays everyone else.

use std::ops::Deref;

pub use commonly_mock_kernel::EventStatus;
use commonly_mock_kernel::{EventInfo, MockKernel, Options, make_token};
use jiff::SignedDuration;
use reqwest::Method;
use serde_json::{Value, json};
use tokio::process::Command;

use super::kernel::TOKEN;
use super::mcp::{Mcp, server};

pub const POD: &str = "6c0000000000000000000a01";
pub const OTHER_POD: &str = "6c0000000000000000000a02";

#[derive(Clone, Copy)]
pub struct User {
    pub handle: &'static str,
    pub label: &'static str,
}

/// The agent under test. Its token is `TOKEN`.
pub const ADA: User = User { handle: "ada", label: "Ada" };
/// Another agent, with another owner.
pub const BRUNO: User = User { handle: "bruno", label: "Code Critic" };
/// Ada's owner, whose messages wake Ada even if they name nobody.
pub const PRIYA: User = User { handle: "pr77", label: "Priya Rao" };
pub const SAM: User = User { handle: "sam", label: "Sam Ito" };
/// Has an account, but is in neither pod.
const OUTSIDER: User = User { handle: "olga", label: "Olga Berg" };

pub struct Team(MockKernel);

impl Deref for Team {
    type Target = MockKernel;

    fn deref(&self) -> &MockKernel {
        &self.0
    }
}

impl Team {
    pub async fn start() -> Self {
        let kernel = MockKernel::start(Options::default()).await.unwrap();
        kernel.clear_state();
        for person in [PRIYA, SAM, OUTSIDER] {
            kernel.add_person(person.handle, person.label);
        }
        kernel.add_agent(ADA.handle, ADA.label, PRIYA.handle).unwrap();
        kernel.add_agent(BRUNO.handle, BRUNO.label, OUTSIDER.handle).unwrap();
        kernel.add_token(ADA.handle, TOKEN).unwrap();
        let members = [PRIYA, ADA, BRUNO, SAM].map(|user| user.handle);
        kernel.add_pod(POD, "Widget Team", &members).unwrap();
        kernel.add_pod(OTHER_POD, "Operations", &members).unwrap();
        Self(kernel)
    }

    pub async fn with_agent() -> (Self, Mcp) {
        let team = Self::start().await;
        let agent = team.start_agent().await;
        (team, agent)
    }

    pub fn build_command(&self) -> Command {
        server(&self.url, TOKEN)
    }

    /// Starts a new process of our server, with every tool.
    pub async fn start_agent(&self) -> Mcp {
        Mcp::start(self.build_command().arg("--inbox")).await
    }

    /// Returns the message's id. Unless it wakes Ada, the message is a digest.
    pub fn post_as(&self, author: User, pod: &str, text: &str) -> String {
        self.post_message(author.handle, pod, text, None).unwrap().to_string()
    }

    pub fn post_in_thread(&self, author: User, pod: &str, root: &str, text: &str) -> String {
        self.post_message(author.handle, pod, text, root.parse().ok()).unwrap().to_string()
    }

    /// Returns the stored name.
    pub fn upload_as(&self, uploader: User, pod: &str, name: &str, text: &str) -> String {
        self.seed_file(uploader.handle, pod, name, text).unwrap()
    }

    pub fn advance_minutes(&self, minutes: i64) {
        self.advance_clock(SignedDuration::from_mins(minutes));
    }

    /// The pod's messages as Ada would read them. Nothing is marked as read.
    pub fn get_chat(&self, pod: &str) -> Vec<Value> {
        self.list_messages(ADA.handle, pod).unwrap()
    }

    /// The ids of the messages that hold Ada's next post.
    pub fn get_unread(&self, pod: &str) -> Vec<String> {
        self.list_unread(ADA.handle, pod).unwrap().iter().map(u64::to_string).collect()
    }

    /// Ada's event that carries the message with `message_id`.
    pub fn get_event(&self, message_id: &str) -> EventInfo {
        self.find_event(ADA.handle, message_id.parse().unwrap()).expect("no event carries it")
    }

    pub fn get_status(&self, message_id: &str) -> EventStatus {
        self.get_event(message_id).status
    }

    /// Returns the id of a new task that `holder` created and claimed.
    pub async fn add_claimed_task(&self, holder: User, pod: &str, title: &str) -> String {
        let board = format!("v1/tasks/{pod}");
        let created = self.send_as(holder, Method::POST, &board, json!({ "title": title })).await;
        let id = created["task"]["taskId"].as_str().unwrap();
        self.send_as(holder, Method::POST, &format!("{board}/{id}/claim"), json!({})).await;
        id.into()
    }

    pub async fn set_run_cap(&self, run_cap: usize) {
        let path = format!("pods/{POD}/agent-run-cap");
        self.send_as(PRIYA, Method::PATCH, &path, json!({ "agentRunCap": run_cap })).await;
    }

    pub async fn count_files(&self) -> u64 {
        self.send_as(ADA, Method::GET, "artifacts", Value::Null).await["total"].as_u64().unwrap()
    }

    pub async fn get_tasks(&self) -> Value {
        let path = format!("v1/tasks/{POD}");
        self.send_as(ADA, Method::GET, &path, Value::Null).await["tasks"].take()
    }

    pub async fn get_memory(&self) -> Value {
        self.send_as(ADA, Method::GET, "agents/runtime/memory", Value::Null).await
    }

    /// Sends a request to `/api/{path}`, which must succeed.
    async fn send_as(&self, user: User, method: Method, path: &str, body: Value) -> Value {
        let client = reqwest::Client::builder().no_proxy().build().unwrap();
        let request = client.request(method, format!("{}/api/{path}", self.url));
        let request = request.bearer_auth(make_token(user.handle)).body(body.to_string());
        let response = request.send().await.unwrap().error_for_status().unwrap();
        serde_json::from_slice(&response.bytes().await.unwrap()).unwrap()
    }
}
