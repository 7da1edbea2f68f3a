//! A set of members, and the one among them that a name means. It does no I/O.

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::member::{Member, fold};
use crate::kernel::excerpt;
use crate::workspace::history::Row;
use crate::workspace::prelude::*;
use crate::workspace::suggest;

const MAX_CANDIDATES: usize = 50;

#[derive(Default, Clone)]
pub struct Directory {
    pub members: Vec<Member>,
}

impl Directory {
    /// The distinct authors of `rows`, each as their last message there shows them.
    pub fn from_authors<'a>(rows: impl IntoIterator<Item = &'a Row>) -> Self {
        let authors = rows.into_iter().map(|row| (row.author_id(), Member::from(&row.known)));
        Self { members: authors.collect::<IndexMap<_, _>>().into_values().collect() }
    }

    /// Adds the members of `other` that are not here yet.
    pub fn merge(&mut self, other: Self) {
        let known_ids: std::collections::HashSet<_> =
            self.members.iter().filter_map(|member| member.user_id).collect();
        let is_new = |member: &Member| member.user_id.is_none_or(|id| !known_ids.contains(&id));
        self.members.extend(other.members.into_iter().filter(is_new));
    }

    /// The member whose handle or user id is `name`.
    pub fn find_exact(&self, name: &str) -> Option<&Member> {
        self.members.iter().find(|member| member.has_unique_name(name))
    }

    /// The one member that `typed` names. A handle or id outranks another member's label. Several
    /// matches are an error, because a guess could be the wrong party.
    pub fn find(&self, typed: &str) -> Result<Option<&Member>> {
        if let Some(member) = self.find_exact(typed).filter(|_| !super::is_me(typed)) {
            return Ok(Some(member));
        }
        let named: Vec<_> = self.members.iter().filter(|member| member.answers_to(typed)).collect();
        if named.len() > 1 {
            let message = format!("More than one member is called {:?}.", excerpt(typed));
            let candidates: Vec<_> = named.into_iter().map(describe_candidate).collect();
            let error = Status::Conflict.because(message, "Pass a handle from body.candidates.");
            return Err(error.with("candidates", candidates));
        }
        Ok(named.into_iter().next())
    }

    /// [`Self::find`], with an error that lists the candidates if nobody has that name.
    pub fn get(&self, typed: &str) -> Result<&Member> {
        self.find(typed)?.ok_or_else(|| {
            let message = format!("No member is called {:?}.", excerpt(typed));
            let closest = self.likeliest(typed);
            let others = self.members.iter().filter(|member| {
                !member.is_self && !closest.is_some_and(|closest| std::ptr::eq(closest, *member))
            });
            let candidates = closest.into_iter().chain(others).take(MAX_CANDIDATES);
            let candidates: Vec<_> = candidates.map(describe_candidate).collect();
            let next = "Pass a handle from body.candidates.";
            Status::NotFound.because(message, next).with("candidates", candidates)
        })
    }

    /// The other member whose label or handle is nearest to `typed`, if one is close.
    pub fn likeliest(&self, typed: &str) -> Option<&Member> {
        let others = self.members.iter().filter(|member| !member.is_self);
        let names = |member: &Member| [Some(fold(&member.name())), member.handle()];
        let named: Vec<_> = others
            .flat_map(|member| names(member).into_iter().flatten().map(move |name| (name, member)))
            .collect();
        let closest = suggest::closest(&fold(typed), named.iter().map(|(name, _)| &**name))?;
        named.iter().find(|(name, _)| name == closest).map(|(_, member)| *member)
    }
}

fn describe_candidate(member: &Member) -> Value {
    let mut shown =
        json!({ "name": member.name(), "handle": member.handle(), "userId": member.user_id });
    shown["isBot"] = member.is_agent.then_some(true).into();
    shown.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
    shown
}
