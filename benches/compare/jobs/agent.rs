//! An agent's turn on a fresh server, and what its calls cost.

use std::time::Instant;

use serde_json::{Value, json};

use crate::client::{Call, Pipe, command};
use crate::measure::{millis, tokens};

#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub calls: f64,
    /// Of the tools' names, their arguments and their results.
    pub tokens: f64,
    pub millis: f64,
}

impl std::ops::Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            calls: self.calls + other.calls,
            tokens: self.tokens + other.tokens,
            millis: self.millis + other.millis,
        }
    }
}

pub struct Agent {
    pipe: Pipe,
    pub cost: Cost,
}

impl Agent {
    pub async fn start(server: &[String], kernel: &str, token: &str) -> Self {
        let mut server = command(server, kernel);
        server.env("COMMONLY_AGENT_TOKEN", token);
        let mut pipe = Pipe::start(server, false).await;
        pipe.list().await;
        Self { pipe, cost: Cost::default() }
    }

    pub async fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.together(tool, [arguments]).await.remove(0)
    }

    /// Calls that a model could make at once. Only the slowest counts as time.
    pub async fn together(
        &mut self,
        tool: &str,
        each: impl IntoIterator<Item = Value>,
    ) -> Vec<Value> {
        let (mut results, mut slowest) = (Vec::new(), 0.0_f64);
        for arguments in each {
            let (call, started) = (Call::new(tool, &arguments), Instant::now());
            let reply = self.pipe.call(&call).await;
            slowest = slowest.max(millis(started.elapsed()));
            let reply: Value = serde_json::from_str(&reply).unwrap();
            let text = reply["result"]["content"][0]["text"].as_str().unwrap();
            self.cost.calls += 1.0;
            self.cost.tokens += tokens(&format!("commonly_{tool}{arguments}")) + tokens(text);
            results.push(serde_json::from_str(text).unwrap_or_else(|_| json!(text)));
        }
        self.cost.millis += slowest;
        results
    }
}

pub fn items(list: &Value) -> impl DoubleEndedIterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

pub fn says(value: &Value, words: &str) -> bool {
    value.as_str().is_some_and(|text| text.contains(words))
}
