//! Adds a progress note to a task.

use super::view::{Changed, note_priority};
use crate::kernel::wire::tasks::{NewUpdate, Patch, Priority};
use crate::toolsets::prelude::*;
use crate::workspace::board::{self, Role};

pub struct UpdateTask;

#[apply(arguments)]
pub struct Args {
    pod_id: PodRef,
    task_id: TaskId,
    text: String,
    priority: Option<Priority>,
    /// Link to the pull request
    pr_url: Option<String>,
    /// Go on although others' messages are unread
    continue_anyway: Option<bool>,
}

impl Tool for UpdateTask {
    const NAME: &str = "commonly_update_task";
    const TITLE: &str = "Add a note to a task";
    const DESCRIPTION: &str = "Add a progress note to a task. To change its status or assignee, \
        use commonly_patch_task.";
    const TOOLSET: Toolset = Toolset::Tasks;
    const EFFECT: Effect = Effect::Write;
    const ROUTES: Routes = routes![UPDATE_TASK];
    const OPTIONAL_ROUTES: &[Routes] = &[routes![PATCH_TASK], board::CHANGE_ROUTES];
    type Args = Args;
    type Output = Changed;

    async fn run(cx: &Context, args: Args) -> Result<Changed> {
        let pr_url = board::pull_request_link(cx, args.pr_url)?;
        let (priority, continue_anyway) = (args.priority, args.continue_anyway);
        let text = cx.prose("text", &args.text)?;
        let note = NewUpdate { text, priority, continue_anyway, claim_number: None };
        let key = (cx.pod(&args.pod_id).await?, args.task_id);
        // The note goes first: it is the half that the unread hold can turn back.
        let mut updated = board::update(cx, &key, note).await?;
        if pr_url.is_some() {
            let linked =
                board::patch(cx, &key, Patch { pr_url, ..Patch::default() }, Role::Holder).await;
            let linked =
                linked.map_err(|error| error.after("The note was saved, but prUrl failed."));
            updated.task = linked?.known.task;
        }
        note_priority(cx, priority, &updated.task);
        // The kernel's own `message` is more exact.
        let has_message = updated.rest.fields().any(|(name, _)| name == "message");
        let is_anothers = updated.lease_renewed == Some(false) && !has_message;
        cx.note_if(is_anothers, "The note was saved, but you do not hold this task.");
        Ok(updated.into())
    }
}
