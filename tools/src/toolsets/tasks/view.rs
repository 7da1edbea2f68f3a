//! A task as a model sees it: without bookkeeping, or what an earlier status left behind.

use crate::kernel::wire::tasks::{self, Lease, Priority, Status as TaskStatus};
use crate::toolsets::prelude::*;
use crate::workspace::board::{self, Assignee};
use crate::workspace::publish::{Unheard, unheard};

const BOOKKEEPING: [&str; 11] = [
    "_id",
    "podId",
    "taskNum",
    "rescueDeferrals",
    "createdByUserId",
    "lastHolderUserId",
    "settledByUserId",
    "offeredAt",
    "grantEpoch",
    "watchers",
    "watcherDeliveryPendingAt",
];

#[apply(view)]
pub struct Task {
    /// Set for a task in a pod that the agent is not in.
    pod: Option<Pod>,
    task_id: String,
    pub title: String,
    status: String,
    assignee: Option<String>,
    priority: Option<String>,
    outside_assignee: Option<OutsideAssignee>,
    dep: Option<String>,
    dep_mock_ok: Option<bool>,
    parent_task: Option<String>,
    pr_url: Option<String>,
    pub notes: Option<String>,
    pub result: Option<String>,
    source_ref: Option<String>,
    /// The holder's name where the kernel gives it, else the kernel's user id.
    claimed_by: Option<String>,
    claimed_by_me: Option<bool>,
    claim_expires_at: Option<Time>,
    lease_state: Option<&'static str>,
    completed_at: Option<Time>,
    source: Option<String>,
    created_at: Option<Time>,
    claimed_at: Option<Time>,
    updated_at: Option<Time>,
    update_count: Option<usize>,
    pub updates: Option<Vec<Update>>,
    #[serde(flatten)]
    extra: Extra,
}

#[apply(view)]
struct Pod {
    id: ObjectId,
    name: Option<String>,
}

#[apply(view)]
struct OutsideAssignee {
    agent_name: Option<String>,
    instance_id: Option<String>,
    granted_by_name: Option<String>,
}

#[apply(view)]
#[derive(Clone)]
pub struct Update {
    pub text: String,
    /// `text` continues the previous entry's.
    pub continued: Option<bool>,
    author: Option<String>,
    created_at: Option<Time>,
    #[serde(flatten)]
    extra: Extra,
}

impl Task {
    pub fn brief(Open { known: task, rest }: Open<tasks::Task>) -> Self {
        let is = |status| task.status == Some(status);
        let (is_claimed, is_done) = (is(TaskStatus::Claimed), is(TaskStatus::Done));
        let is_pending = is(TaskStatus::Pending);
        Self {
            claimed_by: board::holder(&task).map(Into::into),
            pod: task.pod.map(|pod| Pod { id: pod.id, name: pod.name }),
            task_id: task.task_id,
            title: task.title,
            status: task.status.map(|status| status.to_string()).unwrap_or_default(),
            assignee: task.assignee,
            priority: task.priority,
            outside_assignee: task.outside_assignee.map(|agent| OutsideAssignee {
                agent_name: agent.agent_name,
                instance_id: agent.instance_id,
                granted_by_name: agent.granted_by_name,
            }),
            dep: task.dep,
            dep_mock_ok: task.dep_mock_ok.and_then(flag),
            parent_task: task.parent_task,
            pr_url: task.pr_url,
            notes: task.notes,
            result: task.result,
            source_ref: task.source_ref,
            claimed_by_me: task.claimed_by_me.filter(|is_mine| *is_mine && !is_pending),
            claim_expires_at: task.claim_expires_at.filter(|_| is_claimed),
            lease_state: (task.lease_state == Some(Lease::Lapsed)).then_some("lapsed"),
            completed_at: task.completed_at.filter(|_| is_done),
            source: None,
            created_at: None,
            claimed_at: None,
            updated_at: None,
            update_count: task.update_count,
            updates: None,
            extra: Extra::without(&rest, &BOOKKEEPING),
        }
    }

    pub fn with_history(task: Open<tasks::Task>) -> Self {
        let updates = task.updates.iter().map(|update| Update {
            text: update.text.clone().unwrap_or_default(),
            continued: None,
            author: update.author.clone(),
            created_at: update.created_at,
            extra: Extra::of(&update.rest),
        });
        Self {
            source: task.source.clone(),
            created_at: task.created_at,
            claimed_at: task.claimed_at,
            updated_at: task.updated_at,
            updates: listed(updates.collect()),
            ..Self::brief(task)
        }
    }
}

/// The answer to any change of a task.
#[apply(view)]
pub struct Changed {
    task: Task,
    lease_renewed: Option<bool>,
    already_exists: Option<bool>,
    reopened: Option<bool>,
    unheard: Option<Vec<Unheard>>,
    #[serde(flatten)]
    extra: Extra,
}

impl From<Open<tasks::Changed>> for Changed {
    fn from(Open { known: changed, rest }: Open<tasks::Changed>) -> Self {
        let held = changed.held.iter();
        let held = held.map(|wake| unheard(&wake.handle, &wake.message, "Do not send it again."));
        // `notice` repeats the messages in `held`.
        let unheard = listed(held.collect());
        let extra = Extra::without(&rest, if unheard.is_some() { &["notice"] } else { &[] });
        Self {
            task: Task::brief(changed.task),
            lease_renewed: changed.lease_renewed,
            already_exists: flag(changed.already_exists),
            reopened: flag(changed.reopened),
            unheard,
            extra,
        }
    }
}

impl Changed {
    /// An agent outside the pod can read a task's history only in the response to its own write.
    pub fn from_claim(claimed: Open<tasks::Changed>) -> Self {
        let is_outside =
            claimed.task.outside_assignee.is_some() && claimed.task.has_whole_history();
        let whole = is_outside.then(|| Task::with_history(claimed.task.clone()));
        let changed = Self::from(claimed);
        Self { task: whole.unwrap_or(changed.task), ..changed }
    }

    /// Adds `assignee` to `unheard` if no member has that name.
    pub fn with_assignee(mut self, assignee: Option<Assignee>) -> Self {
        if let Some(unknown) = assignee.and_then(|assignee| assignee.report_unknown()) {
            self.unheard.get_or_insert_default().push(unknown);
        }
        self
    }
}

pub fn note_priority(cx: &Context, asked: Option<Priority>, task: &tasks::Task) {
    let is_ignored = asked.is_some_and(|asked| task.priority.as_deref() != Some(asked.as_ref()));
    cx.note_ignored(is_ignored, "priority");
}
