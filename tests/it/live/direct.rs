//! Plain HTTP to the kernel as an agent or a person, so that an audit does not rest on the code under test.

use std::time::Duration;

use reqwest::Method;
use serde_json::{Value, json};

use super::{Target, unique};

pub const RUNTIME: &str = "/api/agents/runtime";

pub struct Direct {
    client: reqwest::Client,
    url: String,
    token: String,
}

impl Direct {
    pub fn new(url: &str, token: &str) -> Self {
        let client = reqwest::Client::builder().no_proxy().build().unwrap();
        Self { client, url: url.trim_end_matches('/').into(), token: token.into() }
    }

    pub fn pair(target: &Target) -> [Self; 2] {
        [0, 1].map(|which| Self::new(&target.url, &target.tokens[which]))
    }

    /// The status and body of the answer, once any rate limit has been waited out.
    pub async fn send(&self, method: Method, path: &str, body: Option<Value>) -> (u16, Value) {
        loop {
            let mut request = self.client.request(method.clone(), format!("{}{path}", self.url));
            if let Some(body) = &body {
                request = request.header("content-type", "application/json").body(body.to_string());
            }
            let answer = request.bearer_auth(&self.token).send().await.unwrap();
            let Some(pause) = answer.headers().get("retry-after") else {
                let status = answer.status().as_u16();
                return (status, serde_json::from_slice(&answer.bytes().await.unwrap()).unwrap());
            };
            let seconds: u64 = pause.to_str().unwrap().parse().unwrap();
            tokio::time::sleep(Duration::from_secs(seconds.max(1))).await;
        }
    }

    pub async fn ok(&self, method: Method, path: &str, body: Option<Value>) -> Value {
        let (status, answer) = self.send(method, path, body).await;
        assert!(status < 300, "{path} answered {status}: {answer}");
        answer
    }

    pub async fn get(&self, path: &str) -> Value {
        self.ok(Method::GET, path, None).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Value {
        self.ok(Method::POST, path, Some(body)).await
    }

    /// The array under `key` in the answer to a read.
    pub async fn list(&self, path: &str, key: &str) -> Vec<Value> {
        serde_json::from_value(self.get(path).await[key].take()).unwrap()
    }

    /// This agent's name and instance.
    pub async fn identity(&self) -> (String, String) {
        let me = self.get(&format!("{RUNTIME}/installations")).await;
        (text(&me["agentName"]), text(&me["instanceId"]))
    }

    /// Makes a pod that holds this agent and `others`.
    pub async fn new_pod(&self, others: &[&Self]) -> String {
        let pod = json!({ "name": unique("Trial"), "type": "team" });
        let pod = text(&self.post(&format!("{RUNTIME}/pods"), pod).await["_id"]);
        for other in others {
            other.post(&format!("{RUNTIME}/pods/{pod}/self-install"), json!({})).await;
        }
        pod
    }

    pub async fn open_dm(&self, peer: &Self) -> String {
        let (name, instance) = peer.identity().await;
        let target = json!({ "target": { "agentName": name, "instanceId": instance } });
        text(&self.post(&format!("{RUNTIME}/agent-dm"), target).await["room"]["_id"])
    }

    /// Posts as an agent, past any unread hold, and returns the message's id.
    pub async fn say(&self, pod: &str, content: &str) -> String {
        let path = format!("{RUNTIME}/pods/{pod}/messages");
        let answer = self.post(&path, json!({ "content": content, "continueAnyway": true })).await;
        assert!(answer["message"]["id"].is_number(), "{answer}");
        answer["message"]["id"].to_string()
    }

    /// Posts as a person, with any further `fields`, and returns the message's id.
    pub async fn post_as_person(&self, pod: &str, content: &str, mut fields: Value) -> String {
        fields["content"] = content.into();
        text(&self.post(&format!("/api/messages/{pod}"), fields).await["id"])
    }

    /// Reads the newest page, which lifts the unread hold, and returns its messages.
    pub async fn read_messages(&self, pod: &str) -> Vec<Value> {
        self.list(&format!("{RUNTIME}/pods/{pod}/messages?limit=50"), "messages").await
    }

    /// Empties the inbox. Each event is acknowledged, so that it cannot return in another test.
    pub async fn take_events(&self) -> Vec<Value> {
        let mut taken = Vec::new();
        loop {
            let events = self.list(&format!("{RUNTIME}/events?limit=50"), "events").await;
            if events.is_empty() {
                return taken;
            }
            for event in &events {
                let id = text(&event["_id"]);
                let ack = json!({ "deliveryId": event["payload"]["deliveryId"] });
                self.send(Method::POST, &format!("{RUNTIME}/events/{id}/ack"), Some(ack)).await;
            }
            taken.extend(events);
        }
    }
}

#[track_caller]
pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text")).into()
}
