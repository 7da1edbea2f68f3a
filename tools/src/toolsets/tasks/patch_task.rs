//! Edits a task's fields.

use super::view::{Changed, note_priority};
use crate::kernel::wire::tasks::{Patch, Priority, Status as TaskStatus};
use crate::toolsets::prelude::*;
use crate::workspace::board::{self, Assignee, Link, Role};
use crate::workspace::people;

pub struct PatchTask;

#[apply(arguments)]
pub struct Args {
    pod_id: PodRef,
    task_id: TaskId,
    /// pending hands it back
    status: Option<NewStatus>,
    title: Option<String>,
    /// Handle, label or me; "" clears it
    assignee: Option<String>,
    priority: Option<Priority>,
    /// Task that must be done first; "" clears it
    dep: Option<String>,
    /// Replaces its notes, or if done its result
    notes: Option<String>,
    /// With status: why done or blocked work goes back
    reopen_reason: Option<String>,
    /// You created it and no longer hold it; never to bypass a rejection
    as_creator: Option<bool>,
}

// Not `claimed`: the kernel rejects it, because a claim needs a lease.
#[apply(arguments)]
enum NewStatus {
    Pending,
    Done,
    Blocked,
}

impl From<NewStatus> for TaskStatus {
    fn from(status: NewStatus) -> Self {
        match status {
            NewStatus::Pending => Self::Pending,
            NewStatus::Done => Self::Done,
            NewStatus::Blocked => Self::Blocked,
        }
    }
}

impl Tool for PatchTask {
    const NAME: &str = "commonly_patch_task";
    const TITLE: &str = "Edit a task";
    const DESCRIPTION: &str = "Edit a task: block it, hand it back, reassign or reopen it. Under \
        another's claim, only its creator may.";
    const TOOLSET: Toolset = Toolset::Tasks;
    const EFFECT: Effect = Effect::Destructive;
    const ROUTES: Routes = routes![PATCH_TASK];
    const OPTIONAL_ROUTES: &[Routes] = &[people::ROUTES, board::CHANGE_ROUTES];
    const CLEARABLE: &[&str] = &["assignee", "dep"];
    type Args = Args;
    type Output = Changed;

    async fn run(cx: &Context, args: Args) -> Result<Changed> {
        let mut patch = Patch {
            status: args.status.map(Into::into),
            title: cx.prose_if("title", args.title)?,
            priority: args.priority,
            dep: board::task_link(cx, "dep", args.dep)?,
            notes: cx.prose_if("notes", args.notes)?,
            reopen_reason: cx.prose_if("reopenReason", args.reopen_reason)?,
            ..Patch::default()
        };
        let (pod, sets_dep) = (cx.pod(&args.pod_id).await?, patch.dep.is_some());
        let assignee = Assignee::find_if(cx, pod, args.assignee).await?;
        patch.assignee = assignee.as_ref().map(|assignee| assignee.stored.clone());
        let role = Role::from_as_creator(args.as_creator);
        let patched = board::patch(cx, &(pod, args.task_id), patch, role).await;
        let patched =
            patched.map_err(|error| Assignee::add_candidates(assignee.as_ref(), error))?;
        note_priority(cx, args.priority, &patched.task);
        if sets_dep {
            board::check_links(cx, pod, &patched.task, &[Link::Dep]).await;
        }
        let is_claimed = patched.task.status == Some(TaskStatus::Claimed);
        cx.note_if(
            assignee.is_some() && is_claimed && board::holder(&patched.task).is_some(),
            "claimedBy still holds the task. If that claim should end, set status pending.",
        );
        Ok(Changed::from(patched).with_assignee(assignee))
    }
}
