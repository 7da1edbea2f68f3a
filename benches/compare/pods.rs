//! The pods to measure on: the recorded busy one, and made-up ones that nothing was tuned for.

use serde_json::{Value, json};

use crate::replay::{Replay, recorded};

pub const POD: &str = "6b3918dedf07cfac33d82e36";

pub struct Pod {
    messages: Value,
    pub tasks: Value,
    context: Value,
    memory: Value,
}

impl Pod {
    pub fn busy() -> Self {
        let [messages, tasks, context, memory] =
            ["messages limit 500 is capped at 50", "tasks", "context", "memory"]
                .map(|name| recorded(&format!("busy-pod/{name}")));
        Self { messages, tasks, context, memory }
    }

    /// Twelve authors, and texts of up to `longest` pieces drawn from `pieces`.
    pub fn made_of(pieces: &[&str], longest: usize, memory_versions: usize) -> Self {
        let mut state = 7_u64;
        let mut draw = move |below: usize| {
            state = state
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1_442_695_040_888_963_407);
            (state >> 33) as usize % below
        };
        let mut text = |most: usize| {
            json!(
                (0..=draw(most)).map(|_| pieces[draw(pieces.len())]).collect::<Vec<_>>().join(" ")
            )
        };
        let mut pod = Self::busy();
        for (at, message) in each(&mut pod.messages["messages"]).enumerate() {
            let name = format!("member-{}", at * 7 % 12);
            message["userId"]["_id"] =
                format!("6b3918dedf07cfac33d8{:04x}", at * 7 % 12 * 977).into();
            (message["username"], message["content"]) = (name.into(), text(longest));
        }
        for task in each(&mut pod.tasks["tasks"]) {
            task["title"] = text(4);
            task["notes"] = task["notes"].is_string().then(|| text(longest)).into();
            each(&mut task["updates"]).for_each(|update| update["text"] = text(longest / 2 + 1));
        }
        each(&mut pod.context["recentMessages"])
            .for_each(|message| message["content"] = text(longest));
        let long_term = &mut pod.memory["sections"]["long_term"];
        long_term["history"] =
            (0..memory_versions).map(|_| json!({ "content": text(longest * 20) })).collect();
        long_term["content"] = text(longest * 20);
        pod.memory["content"] = long_term["content"].clone();
        pod
    }

    pub fn serve(&self, kernel: &Replay) {
        kernel.on("GET /messages", 200, &self.messages);
        kernel.on(&format!("GET /tasks/{POD}"), 200, &self.tasks);
        kernel.on("GET /context", 200, &self.context);
        kernel.on("GET /memory", 200, &self.memory);
    }
}

fn each(list: &mut Value) -> impl Iterator<Item = &mut Value> {
    list.as_array_mut().unwrap().iter_mut()
}
