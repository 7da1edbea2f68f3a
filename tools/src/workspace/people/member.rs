//! One person or agent, and the names by which they can be addressed.

use crate::kernel::wire::chat::Message;
use crate::kernel::wire::pods::{self, DEFAULT_INSTANCE, Installations, named_instance};
use crate::workspace::prelude::*;

/// What identifies an agent to the kernel.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pair {
    pub name: Name,
    pub instance: Option<Name>,
}

impl Pair {
    /// `None` unless both are spelt as the kernel spells them.
    pub fn new(name: &str, instance: Option<&str>) -> Option<Self> {
        let instance = named_instance(instance).map(Name::parse).transpose().ok()?;
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
        let name = Name::parse(name).ok().filter(|name| name.bytes().all(is_plain))?;
        Some(Self { name, instance })
    }

    pub fn instance_or_default(&self) -> Result<Name> {
        Name::parse(self.instance.as_deref().unwrap_or(DEFAULT_INSTANCE))
            .map_err(ToolError::invalid)
    }

    /// The kernel folds an instance that repeats the name into the bare name.
    pub fn username(&self) -> String {
        match &self.instance {
            Some(instance) if *instance != self.name => format!("{}-{instance}", self.name),
            _ => self.name.to_string(),
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Member {
    /// The name that readers see. Its owner chooses it, so it need not be unique.
    pub label: Option<String>,
    pub user_id: Option<ObjectId>,
    pub is_agent: bool,
    pub is_self: bool,
    pub pair: Option<Pair>,
    /// The handle that the kernel gives for them. Absent if no mention reaches them.
    pub(super) mention: Option<String>,
}

impl Member {
    pub fn me(me: &Installations) -> Self {
        let pair = Pair::new(&me.agent_name, me.instance_id.as_deref());
        Self {
            label: me.display_name.clone(),
            user_id: None,
            is_agent: true,
            is_self: true,
            mention: pair.as_ref().map(Pair::username),
            pair,
        }
    }

    /// The caller, with the label and user id that its own messages among `rows` show.
    pub fn seen_in<'a>(self, rows: impl IntoIterator<Item = &'a Open<Message>>) -> Self {
        match rows.into_iter().filter(|row| row.is_self).max_by_key(|row| row.created_at) {
            Some(own) => Self { label: Some(own.label().into()), user_id: own.author_id(), ..self },
            None => self,
        }
    }

    pub fn name(&self) -> String {
        self.label.clone().or_else(|| self.handle()).unwrap_or_default()
    }

    /// What to write after `@`, if anything reaches them.
    pub fn handle(&self) -> Option<String> {
        self.mention.clone()
    }

    /// The form of `assignee` that the kernel, the web app and other runtimes match.
    pub fn assignee(&self) -> String {
        let short_name =
            self.pair.as_ref().map(|pair| pair.instance.as_ref().unwrap_or(&pair.name));
        let short_name = short_name.map(|name| name.to_lowercase());
        short_name.or_else(|| self.handle()).unwrap_or_else(|| self.name())
    }

    /// Whether `name` is the handle or the user id, which no two members share.
    pub fn has_unique_name(&self, name: &str) -> bool {
        let name = fold(name);
        self.mention.as_ref().is_some_and(|handle| handle.eq_ignore_ascii_case(&name))
            || self.user_id.is_some_and(|id| *id == name)
    }

    /// Whether `token`, the word after an `@`, is their handle or an alias of it. An agent's
    /// aliases are its name, its instance, and its label in the form of a handle.
    pub fn is_woken_by(&self, token: &str) -> bool {
        let of_pair = self.pair.iter().flat_map(|pair| {
            let instance = pair.instance.as_deref();
            let full_name = format!("{}-{}", pair.name, instance.unwrap_or(DEFAULT_INSTANCE));
            [Some(pair.name.to_string()), instance.map(Into::into), Some(full_name)]
        });
        let of_label = self.label.as_deref().filter(|_| self.is_agent).map(slug);
        let mut handles = [self.handle(), of_label].into_iter().chain(of_pair).flatten();
        handles.any(|handle| !handle.is_empty() && handle.eq_ignore_ascii_case(token))
    }

    /// Whether `typed` is their id, label or any handle, with or without `@`, or `me`.
    pub fn answers_to(&self, typed: &str) -> bool {
        let typed = fold(typed);
        (self.is_self && is_me(&typed))
            || self.has_unique_name(&typed)
            || self.label.as_deref().is_some_and(|label| fold(label) == typed)
            || self.is_woken_by(&typed)
    }
}

impl From<&pods::Member> for Member {
    fn from(listed: &pods::Member) -> Self {
        let name = listed.agent_name.as_deref();
        Self {
            label: Some(listed.name.clone()),
            user_id: listed.user_id,
            is_agent: listed.is_agent,
            is_self: listed.is_self,
            pair: name.and_then(|name| Pair::new(name, listed.instance_id.as_deref())),
            mention: listed.mention.clone().filter(|handle| !handle.is_empty()),
        }
    }
}

impl From<&Message> for Member {
    fn from(message: &Message) -> Self {
        Self {
            label: Some(message.label().into()),
            user_id: message.author_id(),
            is_agent: message.is_bot || message.is_self,
            is_self: message.is_self,
            pair: None,
            mention: message.mention.clone().filter(|handle| !handle.is_empty()),
        }
    }
}

pub fn is_me(typed: &str) -> bool {
    fold(typed) == "me"
}

/// The form in which names are compared: `@Night Owl` and `night-owl` are the same.
pub fn fold(name: &str) -> String {
    let words: Vec<_> = name.trim().trim_start_matches('@').split_whitespace().collect();
    words.join("-").to_lowercase()
}

/// The alias that the kernel makes of an agent's label.
fn slug(label: &str) -> String {
    let lower = label.to_lowercase();
    let words = lower.split(|character: char| !character.is_ascii_alphanumeric());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-")
}
