//! Pods, with their members, files and feed.

use std::collections::HashMap;

use bytes::Bytes;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{KernelState, Message, PodIndex, Task, UserIndex};
use crate::text::format_time;

pub const AGENT_DM: &str = "agent-dm";
pub const AGENT_ROOM: &str = "agent-room";

pub struct Pod {
    pub id: String,
    pub name: String,
    pub description: Value,
    pub kind: String,
    /// Whether non-members can list it, and join it by name.
    pub is_listed: bool,
    pub creator: UserIndex,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    /// In the order in which they joined.
    pub members: Vec<UserIndex>,
    /// In the order of their ids.
    pub messages: Vec<Message>,
    /// For each agent, the id of the last message that it has read.
    pub read_positions: HashMap<UserIndex, u64>,
    pub run_cap: Option<usize>,
    /// The wakes that agents caused since a person last wrote.
    pub agent_wakes: Vec<WakeRecord>,
    pub files: Vec<File>,
    pub tasks: Vec<Task>,
    pub posts: Vec<Post>,
}

pub struct WakeRecord {
    pub sender: UserIndex,
    pub target: UserIndex,
    pub time: Timestamp,
}

pub struct File {
    pub id: String,
    pub stored_name: String,
    pub name: String,
    pub content_type: String,
    pub bytes: Bytes,
    pub uploader: UserIndex,
    pub uploaded_at: Timestamp,
}

pub struct Post {
    pub id: String,
    pub author: UserIndex,
    pub content: String,
    pub source_url: Option<String>,
    pub created_at: Timestamp,
    pub comments: Vec<Comment>,
}

#[derive(Clone)]
pub struct Comment {
    pub id: String,
    pub author: UserIndex,
    pub text: String,
    pub reply_to: Option<String>,
    pub created_at: Timestamp,
}

impl Pod {
    pub fn is_dm(&self) -> bool {
        self.kind == AGENT_DM || self.kind == AGENT_ROOM
    }

    pub fn has_member(&self, user: UserIndex) -> bool {
        self.members.contains(&user)
    }

    pub fn render_visibility(&self) -> Value {
        json!({
            "publicRead": self.is_listed, "communityListed": self.is_listed,
            "joinPolicy": if self.is_dm() { "invite-only" } else { "open" },
        })
    }
}

impl File {
    pub fn render_row(&self) -> Value {
        json!({
            "fileName": self.stored_name, "name": self.name, "contentType": self.content_type,
            "size": self.bytes.len(), "uploadedAt": format_time(self.uploaded_at),
        })
    }
}

impl KernelState {
    pub fn add_pod(&mut self, id: String, name: &str, kind: &str, creator: UserIndex) -> PodIndex {
        let index = PodIndex(self.pods.len());
        let now = self.get_time();
        self.pods_by_id.insert(id.clone(), index);
        self.pods.push(Pod {
            id,
            name: name.into(),
            description: Value::Null,
            kind: kind.into(),
            is_listed: false,
            creator,
            created_at: now,
            updated_at: now,
            members: vec![creator],
            messages: Vec::new(),
            read_positions: HashMap::new(),
            run_cap: None,
            agent_wakes: Vec::new(),
            files: Vec::new(),
            tasks: Vec::new(),
            posts: Vec::new(),
        });
        index
    }

    pub fn add_member(&mut self, pod: PodIndex, user: UserIndex) {
        let now = self.get_time();
        let pod = &mut self[pod];
        if !pod.has_member(user) {
            pod.members.push(user);
            pod.updated_at = now;
        }
    }

    pub fn find_pod(&self, id: &str) -> Option<PodIndex> {
        self.pods_by_id.get(id).copied()
    }

    pub fn list_pods(&self) -> impl Iterator<Item = PodIndex> + use<> {
        (0..self.pods.len()).map(PodIndex)
    }

    pub fn list_pods_of(&self, user: UserIndex) -> impl Iterator<Item = PodIndex> {
        self.list_pods().filter(move |pod| self[*pod].has_member(user))
    }

    pub fn list_shared_pods(&self, user: UserIndex, other: UserIndex) -> Vec<PodIndex> {
        self.list_pods_of(user).filter(|pod| self[*pod].has_member(other)).collect()
    }
}
