//! Turns a name into the `assignee` that other runtimes match, and matches any spelling of one.

use super::holder;
use crate::kernel::excerpt;
use crate::kernel::wire::tasks::{Status as TaskStatus, Task};
use crate::workspace::people::{Directory, Member, fold, is_me};
use crate::workspace::prelude::*;
use crate::workspace::publish::{Unheard, unheard};

/// Whom a call means by `assignee`.
pub struct Assignee {
    /// Empty to clear it.
    pub stored: Screened,
    member: Option<Member>,
    /// Set if the pod's members were read and none has that name. It lists the candidates.
    unknown_warning: Option<String>,
}

impl Assignee {
    pub async fn find_if(
        cx: &Context,
        pod: ObjectId,
        typed: Option<String>,
    ) -> Result<Option<Self>> {
        match typed {
            Some(typed) => Self::find(cx, pod, &typed).await.map(Some),
            None => Ok(None),
        }
    }

    async fn find(cx: &Context, pod: ObjectId, typed: &str) -> Result<Self> {
        let as_typed = cx.text("assignee", typed.trim().trim_start_matches('@'))?;
        if as_typed.is_empty() {
            return Ok(Self { stored: as_typed, member: None, unknown_warning: None });
        }
        let people = Directory::of(cx, pod).await.ok();
        let member = match &people {
            Some(people) => people.find(typed)?.cloned(),
            None => Some(Member::me(&*cx.me().await?)).filter(|me| me.answers_to(typed)),
        };
        cx.note_if(
            member.is_none() && people.is_none(),
            "The members could not be read, so assignee is as typed.",
        );
        let unknown_warning = people.filter(|_| member.is_none()).map(|people| {
            let names: Vec<_> = match people.likeliest(typed) {
                Some(closest) => vec![format!("{} ({})", closest.assignee(), closest.name())],
                None => people.members.iter().take(10).map(Member::assignee).collect(),
            };
            let (typed, names) = (excerpt(&as_typed), names.join(", "));
            format!("No member is known as {typed:?}. Candidates: {names}.")
        });
        unknown_warning.iter().for_each(|warning| cx.note(warning));
        let stored = cx.text_if("assignee", member.as_ref().map(Member::assignee))?;
        Ok(Self { stored: stored.unwrap_or(as_typed), member, unknown_warning })
    }

    /// Adds the candidates for an unknown `assignee` to a 400, since an error carries no notes.
    pub fn add_candidates(assignee: Option<&Self>, mut error: ToolError) -> ToolError {
        let warning = assignee.and_then(|assignee| assignee.unknown_warning.as_ref());
        if let Some(warning) = warning.filter(|_| error.status == Status::Invalid) {
            error.next = format!("{} {warning}", error.next);
        }
        error
    }

    /// An entry for an assignee who is not on the roster.
    pub fn report_unknown(&self) -> Option<Unheard> {
        let next = "Assign it again with a member's handle, unless that name is meant.";
        let is_unknown = self.unknown_warning.is_some();
        is_unknown.then(|| unheard(&*self.stored, "No member is known by that name.", next))
    }

    pub fn is_on(&self, task: &Task) -> bool {
        let is_as_stored =
            task.assignee.as_deref().is_some_and(|name| fold(name) == fold(&self.stored));
        is_as_stored || self.member.as_ref().is_some_and(|member| is_assigned_to(task, member))
    }
}

fn is_assigned_to(task: &Task, member: &Member) -> bool {
    // A stored "me" meant whoever typed it.
    task.assignee.as_deref().is_some_and(|name| !is_me(name) && member.answers_to(name))
}

/// Assigned to the agent, or held by it.
pub fn is_mine(task: &Task, me: &Member) -> bool {
    let is_held = || holder(task).is_some_and(|holder| me.answers_to(holder));
    // Kernel 3.1.0 keeps `claimedByMe` on a task that was handed back.
    let is_released = task.status == Some(TaskStatus::Pending);
    (task.claimed_by_me.unwrap_or_else(is_held) && !is_released) || is_assigned_to(task, me)
}
