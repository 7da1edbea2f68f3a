//! DMs, and the questions that agents put to each other outside the chat.

use super::chat::MentionNotice;
use super::pods::Pod;
use super::prelude::*;

#[apply(request)]
pub struct OpenDm {
    pub target: Target,
    pub origin_pod_id: Option<ObjectId>,
}

#[derive(Clone, serde::Serialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Target {
    UserId(ObjectId),
    /// The kernel stores this name on whichever user's username matches it.
    #[serde(untagged)]
    Agent {
        agent_name: Name,
        instance_id: Name,
    },
}

#[apply(record)]
pub struct Dm {
    pub room: Open<Pod>,
}

#[apply(request)]
pub struct Ask {
    pub target_agent: Name,
    pub target_instance_id: Option<Name>,
    pub question: Prose,
    pub request_id: Name,
}

#[apply(record)]
pub struct Asked {
    pub request_id: String,
    pub expires_at: Option<Time>,
    /// Set if the wake limit has delayed its delivery.
    pub held: Option<Open<MentionNotice>>,
}

#[apply(request)]
pub struct Response {
    pub content: Prose,
}
