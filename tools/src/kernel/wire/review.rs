//! Cards that put a proposal, a choice or finished work before a person; and pull requests.

use super::prelude::*;

#[apply(request)]
pub struct Proposal {
    pub action_type: Action,
    pub params: Params,
    pub summary: Prose,
}

#[apply(choice)]
pub enum Action {
    CreatePod,
    ConnectLocalAgent,
}

#[apply(request)]
pub struct Params {
    pub name: Prose,
    #[serde(rename = "type")]
    pub kind: Option<super::pods::PodType>,
}

#[apply(request)]
pub struct Decision {
    pub pod_id: ObjectId,
    pub decision_class: DecisionClass,
    pub title: Prose,
    pub question: Prose,
    pub options: Vec<DecisionOption>,
    pub thread_root_id: Option<MessageId>,
    pub context: Option<Prose>,
    pub decider_user_ids: Option<Vec<ObjectId>>,
    pub independent_review: Option<bool>,
    /// An agent's handle, with or without `@`.
    pub work_of: Option<Name>,
}

impl Decision {
    /// The texts from which the kernel formats the decision's chat message.
    pub fn list_texts(&self) -> Vec<&Prose> {
        let mut texts = vec![&self.title, &self.question];
        texts.extend(&self.context);
        for option in &self.options {
            texts.push(&option.label);
            texts.extend(&option.description);
        }
        texts
    }
}

#[apply(choice)]
pub enum DecisionClass {
    Strategy,
    Implementation,
    Prioritization,
}

#[apply(request)]
pub struct DecisionOption {
    pub label: Prose,
    pub description: Option<Prose>,
    pub recommended: Option<bool>,
}

#[apply(request)]
pub struct Plan {
    pub reviewer_user_id: ObjectId,
    pub asked: Asked,
    pub plan: Prose,
    pub thread_root_id: Option<MessageId>,
    pub next: Option<Successor>,
    pub supersedes: Option<Name>,
}

#[apply(request)]
pub struct Asked {
    pub text: Prose,
    pub source_message_id: Option<MessageId>,
    pub task_id: Option<TaskId>,
}

#[apply(request)]
pub struct Successor {
    pub agent_name: Name,
    pub instance_id: Option<Name>,
}

/// The answer to posting any card. Each kind has its own id.
#[apply(record)]
#[derive(Default)]
pub struct Card {
    pub approval_id: Option<String>,
    pub decision_id: Option<String>,
    pub message_id: Option<MessageId>,
    pub hand_back: Option<Open<HandBack>>,
}

impl Card {
    /// Returns the id of the card's chat message, which a plan nests in `hand_back`.
    pub fn get_message_id(&self) -> Option<MessageId> {
        self.message_id.or_else(|| self.hand_back.as_ref()?.message_id)
    }
}

#[apply(request)]
pub struct Work {
    pub changed: Vec<Change>,
    pub checked: Vec<Check>,
    pub unverified: Vec<Gap>,
}

#[apply(request)]
pub struct Change {
    pub kind: ChangeKind,
    pub r#ref: Prose,
    pub note: Option<Prose>,
}

#[apply(choice)]
pub enum ChangeKind {
    Pr,
    Commit,
    File,
    Message,
    Url,
}

#[apply(request)]
pub struct Check {
    pub what: Prose,
    pub how: Prose,
}

#[apply(request)]
pub struct Gap {
    pub what: Prose,
    pub why: Option<Prose>,
}

#[apply(request)]
pub struct Withdrawal {
    pub reason: Option<Prose>,
}

#[apply(record)]
pub struct Review {
    pub hand_back: Open<HandBack>,
}

#[apply(record)]
pub struct HandBack {
    pub id: String,
    pub status: ReviewStatus,
    /// Only in the response to a write.
    pub message_id: Option<MessageId>,
    pub handed_back_at: Option<Time>,
    /// Set once the result's card is posted. Until then the kernel may roll the hand-back back.
    pub handback_decision_id: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, serde::Deserialize, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ReviewStatus {
    Withdrawn,
    #[serde(untagged)]
    Other(String),
}

#[apply(request)]
#[derive(Clone, PartialEq, Eq)]
pub struct PullQuery {
    pub owner: Name,
    pub repo: Name,
    pub number: i64,
}

#[apply(record)]
pub struct Pull {
    pub title: Option<String>,
    #[serde(default)]
    pub diff: String,
    #[serde(default)]
    pub truncated: bool,
}
