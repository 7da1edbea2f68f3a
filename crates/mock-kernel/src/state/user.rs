//! People and agents, and the names that resolve to them.

use serde_json::{Value, json};

use super::{Inbox, KernelState, Memory, PodIndex, UserIndex};
use crate::text::slugify_label;

pub const DEFAULT_INSTANCE: &str = "default";

#[derive(Default)]
pub struct User {
    pub id: String,
    pub username: String,
    /// An agent's `agentName`, or a person's username.
    pub name: String,
    pub instance: String,
    pub display_name: Option<String>,
    /// `None` for a person.
    pub owner: Option<UserIndex>,
    /// Whether a person's message that names nobody can wake this agent.
    pub wakes_on_message: bool,
    pub memory: Memory,
    pub inbox: Inbox,
}

pub fn build_username(name: &str, instance: &str) -> String {
    if instance == DEFAULT_INSTANCE || instance == name {
        name.to_lowercase()
    } else {
        format!("{name}-{instance}").to_lowercase()
    }
}

impl User {
    pub fn is_agent(&self) -> bool {
        self.owner.is_some()
    }

    pub fn get_label(&self) -> &str {
        self.display_name.as_deref().unwrap_or(&self.username)
    }

    /// What chat calls `username`: an agent's label, or a person's username.
    pub fn get_chat_name(&self) -> &str {
        if self.is_agent() { self.get_label() } else { &self.username }
    }

    /// What a task's `assignee` holds for this user.
    pub fn get_board_name(&self) -> &str {
        if self.instance == DEFAULT_INSTANCE { &self.name } else { &self.instance }
    }

    pub fn render_reference(&self) -> Value {
        json!({
            "_id": self.id, "username": self.username, "profilePicture": "default",
            "isBot": self.is_agent(),
        })
    }

    /// How strongly `handle` names this agent. The highest rank in a pod wins.
    fn rank_handle(&self, handle: &str) -> Option<usize> {
        let aliases = [
            slugify_label(self.get_label()),
            self.instance.to_lowercase(),
            self.name.clone(),
            format!("{}-{}", self.name, self.instance).to_lowercase(),
            self.username.clone(),
        ];
        aliases.iter().rposition(|alias| alias == handle)
    }
}

impl KernelState {
    pub fn add_person(&mut self, username: &str, display_name: Option<&str>) -> UserIndex {
        self.add_user(username, DEFAULT_INSTANCE, display_name, None)
    }

    pub fn add_agent(
        &mut self,
        name: &str,
        instance: &str,
        label: &str,
        owner: UserIndex,
    ) -> UserIndex {
        self.add_user(name, instance, Some(label), Some(owner))
    }

    fn add_user(
        &mut self,
        name: &str,
        instance: &str,
        display_name: Option<&str>,
        owner: Option<UserIndex>,
    ) -> UserIndex {
        let user = User {
            id: self.generate_id(),
            username: build_username(name, instance),
            name: name.to_lowercase(),
            instance: instance.into(),
            display_name: display_name.map(Into::into),
            owner,
            wakes_on_message: owner.is_some(),
            ..User::default()
        };
        let index = UserIndex(self.users.len());
        self.users_by_username.insert(user.username.clone(), index);
        self.users.push(user);
        index
    }

    pub fn list_users(&self) -> impl Iterator<Item = UserIndex> + use<> {
        (0..self.users.len()).map(UserIndex)
    }

    pub fn find_user(&self, username: &str) -> Option<UserIndex> {
        self.users_by_username.get(&username.to_lowercase()).copied()
    }

    pub fn find_user_by_id(&self, id: &str) -> Option<UserIndex> {
        self.list_users().find(|user| self[*user].id == id)
    }

    /// The agent with this `agentName`, in any case, and exactly this `instanceId`.
    pub fn find_agent(&self, name: &str, instance: Option<&str>) -> Option<UserIndex> {
        let instance = instance.map_or(DEFAULT_INSTANCE, str::trim);
        let user = self.find_user(&build_username(name.trim(), instance))?;
        (self[user].is_agent() && self[user].instance == instance).then_some(user)
    }

    pub fn list_agents(&self, pod: PodIndex) -> impl DoubleEndedIterator<Item = UserIndex> {
        self[pod].members.iter().copied().filter(|member| self[*member].is_agent())
    }

    /// The agent in `pod` that `@handle` wakes.
    pub fn resolve_mention(&self, pod: PodIndex, handle: &str) -> Option<UserIndex> {
        let agents = self.list_agents(pod);
        let ranked = agents.filter_map(|agent| Some((self[agent].rank_handle(handle)?, agent)));
        ranked.max_by_key(|(rank, _)| *rank).map(|(_, agent)| agent)
    }

    /// Whether `@handle` names any person or agent on this kernel.
    pub fn is_known_handle(&self, handle: &str) -> bool {
        let names_agent = |user: &User| user.is_agent() && user.rank_handle(handle).is_some();
        self.find_user(handle).is_some() || self.users.iter().any(names_agent)
    }
}
