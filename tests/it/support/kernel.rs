//! The replay stub, for recorded or malformed responses. Stateful tests use the mock kernel.

use std::sync::{Arc, LazyLock, Mutex};

use serde_json::{Map, Value, json};
use tokio::process::Command;
use wiremock::matchers::{method, path_regex};
use wiremock::{Mock, MockServer, Request, Respond, ResponseTemplate};

use super::mcp::{Mcp, server};

pub const TOKEN: &str = "cm_agent_0123456789abcdef0123456789abcdef";
/// "Widget Team" in the recordings.
pub const POD: &str = "6b3918dedf07cfac33d82e36";
/// Any other object.
pub const ID: &str = "6b3918e5df07cfac33d83617";

pub static RECORDINGS: LazyLock<Map<String, Value>> =
    LazyLock::new(|| serde_json::from_str(include_str!("../../fixtures/kernel.json")).unwrap());

pub fn body_of(name: &str) -> Value {
    RECORDINGS[name]["body"].clone()
}

pub fn recorded(name: &str) -> ResponseTemplate {
    let recording = &RECORDINGS[name];
    let mut response = ResponseTemplate::new(recording["status"].as_u64().unwrap() as u16);
    if let Some(seconds) = recording["retryAfter"].as_u64() {
        response = response.insert_header("retry-after", seconds.to_string());
    }
    match &recording["body"] {
        Value::String(page) => response.set_body_raw(page.clone(), "text/html"),
        body => response.set_body_json(body),
    }
}

pub fn answer(status: u16, body: Value) -> ResponseTemplate {
    ResponseTemplate::new(status).set_body_json(body)
}

pub struct Kernel(pub MockServer);

impl Kernel {
    /// It knows who the agent is, and lacks every other route.
    pub async fn start() -> Self {
        let kernel = Self(MockServer::builder().start().await);
        kernel.reset_routes().await;
        kernel
    }

    /// Forgets every request, and every route but those that it starts with.
    pub async fn reset_routes(&self) {
        let mock = &self.0;
        mock.reset().await;
        Mock::given(path_regex("/installations$"))
            .respond_with(recorded("auth/installations"))
            .with_priority(8)
            .mount(mock)
            .await;
        Mock::given(path_regex(""))
            .respond_with(recorded("auth/unknown route"))
            .with_priority(9)
            .mount(mock)
            .await;
    }

    /// `route` is a method and the end of a path, like `POST /messages`.
    pub async fn on(&self, route: &str, response: impl Respond + 'static) {
        given(route).respond_with(response).mount(&self.0).await;
    }

    /// Answers the next request to `route`, ahead of [`Self::on`].
    pub async fn once(&self, route: &str, response: ResponseTemplate) {
        given(route).respond_with(response).up_to_n_times(1).with_priority(1).mount(&self.0).await;
    }

    /// Serves `memory` and applies writes to it, since each write is read back.
    pub async fn keep_memory(&self, memory: Value) {
        let memory = Arc::new(Mutex::new(memory));
        for route in ["GET /memory", "PUT /memory", "POST /sync"] {
            let memory = memory.clone();
            let respond = move |request: &Request| {
                let mut memory = memory.lock().unwrap();
                let Ok(write) = request.body_json() else { return answer(200, memory.clone()) };
                json_patch::merge(&mut memory, &write);
                answer(200, json!({ "ok": true }))
            };
            self.on(route, respond).await;
        }
    }

    /// Every request but the start call.
    pub async fn calls(&self) -> Vec<Request> {
        let mut requests = self.0.received_requests().await.unwrap();
        requests.retain(|request| !request.url.path().ends_with("/installations"));
        requests
    }

    pub async fn requests(&self, route: &str) -> Vec<Request> {
        let (verb, tail) = route.split_once(' ').unwrap();
        let mut requests = self.0.received_requests().await.unwrap();
        requests.retain(|request| request.method == verb && request.url.path().ends_with(tail));
        requests
    }

    pub async fn bodies(&self, route: &str) -> Vec<Value> {
        self.requests(route).await.iter().map(|request| request.body_json().unwrap()).collect()
    }

    pub fn server(&self) -> Command {
        server(&self.0.uri(), TOKEN)
    }

    pub async fn with_agent() -> (Self, Mcp) {
        let kernel = Self::start().await;
        let agent = Mcp::start(kernel.server().arg("--inbox")).await;
        (kernel, agent)
    }
}

fn given(route: &str) -> wiremock::MockBuilder {
    let (verb, tail) = route.split_once(' ').unwrap();
    Mock::given(method(verb)).and(path_regex(format!("{tail}$")))
}
