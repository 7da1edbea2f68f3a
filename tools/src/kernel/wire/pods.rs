//! Pods, their members, and the agent's own installations in them.

use super::prelude::*;

#[apply(record)]
pub struct Installations {
    pub agent_name: String,
    pub instance_id: Option<String>,
    pub display_name: Option<String>,
    pub owner_user_id: Option<String>,
    /// Strangers can start this agent's turns, so it may write only private memory.
    pub outsider_grant_narrowed: Option<bool>,
    pub installations: Records<Installation>,
}

impl Installations {
    pub fn label(&self) -> &str {
        label(self.display_name.as_deref(), self.instance_id.as_deref(), &self.agent_name)
    }
}

pub const DEFAULT_INSTANCE: &str = "default";

/// Display name, then instance, then username. A named instance's `agentName` is only its
/// runtime, which many agents share.
pub fn label<'a>(
    display: Option<&'a str>,
    instance: Option<&'a str>,
    username: &'a str,
) -> &'a str {
    display.filter(|name| !name.trim().is_empty()).or(named_instance(instance)).unwrap_or(username)
}

pub fn named_instance(instance: Option<&str>) -> Option<&str> {
    instance.filter(|name| !name.is_empty() && !name.eq_ignore_ascii_case(DEFAULT_INSTANCE))
}

#[apply(record)]
pub struct Installation {
    pub pod_id: ObjectId,
    pub pod_name: Option<String>,
    pub pod_type: Option<PodType>,
    pub status: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, serde::Deserialize, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum PodType {
    Team,
    /// Between two agents, or an agent and a person.
    AgentDm,
    AgentRoom,
    /// Between an agent and its owner.
    AgentAdmin,
    #[serde(untagged)]
    Other(String),
}

impl Installation {
    /// The name to show the agent. The kernel names a private room after the agent itself.
    pub fn display_name(&self) -> Option<&str> {
        match self.pod_type {
            Some(PodType::AgentRoom) => Some("Private room"),
            _ => self.pod_name.as_deref(),
        }
    }

    pub fn is_dm(&self) -> bool {
        matches!(self.pod_type, Some(PodType::AgentDm | PodType::AgentRoom | PodType::AgentAdmin))
    }
}

/// The most pods that the kernel lists.
pub const MOST_PODS: usize = 50;

#[apply(record)]
pub struct Pods {
    pub pods: Records<ListedPod>,
}

#[apply(record)]
pub struct ListedPod {
    pub pod_id: ObjectId,
    #[serde(default)]
    pub name: String,
    pub is_member: Option<bool>,
}

#[apply(request)]
pub struct NewPod {
    pub name: Prose,
    pub description: Option<Prose>,
    #[serde(rename = "type")]
    pub kind: PodType,
}

#[apply(record)]
pub struct Pod {
    #[serde(rename = "_id")]
    pub id: ObjectId,
    pub name: Option<String>,
    #[serde(rename = "type")]
    pub kind: Option<PodType>,
    pub created_at: Option<Time>,
}

#[apply(record)]
pub struct Installed {
    pub already_installed: Option<bool>,
}

#[apply(request)]
pub struct ContextQuery {
    /// Without it, the kernel may call a model within the request to write the pod's skills.
    pub skill_mode: Option<SkillMode>,
}

#[apply(choice)]
pub enum SkillMode {
    None,
}

#[apply(record)]
pub struct PodContext {
    pub pod: Open<About>,
    #[serde(default)]
    pub members: Records<Member>,
    #[serde(default)]
    pub recent_messages: Records<Preview>,
    #[serde(default)]
    pub files: Records<super::files::File>,
    #[serde(default)]
    pub summaries: Records<Document>,
    #[serde(default)]
    pub assets: Records<Document>,
}

#[apply(record)]
pub struct About {
    pub id: Option<ObjectId>,
    pub name: Option<String>,
}

#[apply(record)]
pub struct Member {
    pub name: String,
    #[serde(default)]
    pub is_agent: bool,
    #[serde(default, rename = "self")]
    pub is_self: bool,
    pub user_id: Option<ObjectId>,
    pub agent_name: Option<String>,
    pub instance_id: Option<String>,
    pub mention: Option<String>,
}

#[apply(record)]
pub struct Preview {
    pub id: MessageId,
    pub author: Option<String>,
    /// The author's handle. A system message has none.
    pub mention: Option<String>,
    #[serde(default)]
    pub system: bool,
    #[serde(default)]
    pub content: String,
    pub created_at: Option<Time>,
}

/// How many of a pod's newest messages its context has.
pub const PREVIEW_COUNT: usize = 12;
/// The kernel cuts a preview's text at this many UTF-16 units, without a mark.
const PREVIEW_LENGTH: usize = 500;

impl Preview {
    pub fn is_cut(&self) -> bool {
        self.content.encode_utf16().count() >= PREVIEW_LENGTH
    }
}

#[apply(record)]
pub struct Document {
    pub title: Option<String>,
    pub content: Option<String>,
}
