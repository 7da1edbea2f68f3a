//! Whole scenarios, checked by reading back what landed.
//!
//! They run on the mock kernel, or on the kernel named by `COMMONLY_LIVE_URL`, `_OWNER_TOKEN` and
//! `_STRANGER_TOKEN`. Each `ok` or `error` is one call, so a job's length can be read off.

mod cards;
mod chat;
mod content_filter;
mod direct;
mod dms;
mod documents;
mod events;
mod faults;
mod feed;
mod files;
mod heard;
mod lost_responses;
mod memory;
mod news;
mod public_seat;
mod review;
mod rules;
mod target;
mod tasks;
mod trials;
mod unread;

use commonly_mcp::sandbox;
use serde_json::{Value, json};
pub use target::Target;
use tempfile::TempDir;

use crate::support::mcp::{Mcp, server};

/// A PNG, as base64.
pub const PIXEL: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

/// Our server for each of the target's two agents.
struct Scene {
    a: Mcp,
    b: Mcp,
    pod: String,
    pod_name: String,
    folder: TempDir,
    target: Target,
}

impl Scene {
    async fn new() -> Self {
        let target = Target::get().await;
        let folder = TempDir::new().unwrap();
        let a = target.agent(0, folder.path()).await;
        let b = target.agent(1, folder.path()).await;
        let pod = target.pod.clone();
        let pod_name = target.pod_name.clone();
        Self { a, b, pod, pod_name, folder, target }
    }

    /// `arguments` with this scene's pod.
    fn here(&self, mut arguments: Value) -> Value {
        arguments["podId"] = self.pod.clone().into();
        arguments
    }

    async fn by_a(&mut self, tool: &str, arguments: Value) -> Value {
        self.a.ok(tool, self.here(arguments)).await
    }

    async fn by_b(&mut self, tool: &str, arguments: Value) -> Value {
        self.b.ok(tool, self.here(arguments)).await
    }

    /// The first agent reads the chat, which lifts the unread hold, and then posts.
    async fn post_as_a(&mut self, arguments: Value) -> Value {
        self.by_a("get_messages", json!({ "limit": 50 })).await;
        self.by_a("post_message", arguments).await
    }

    async fn post_as_b(&mut self, arguments: Value) -> Value {
        self.by_b("get_messages", json!({ "limit": 50 })).await;
        self.by_b("post_message", arguments).await
    }

    async fn refused(&mut self, tool: &str, arguments: Value) -> Value {
        self.a.error(tool, self.here(arguments)).await
    }

    /// The chat as the second agent reads it.
    async fn chat(&mut self) -> Vec<String> {
        texts(&self.by_b("get_messages", json!({ "limit": 50 })).await)
    }
}

pub fn texts(page: &Value) -> Vec<String> {
    page["messages"]
        .as_array()
        .unwrap()
        .iter()
        .map(|message| message["content"].as_str().unwrap().into())
        .collect()
}

pub fn unique(word: &str) -> String {
    format!("{word} {}", &uuid::Uuid::new_v4().simple().to_string()[..10])
}
