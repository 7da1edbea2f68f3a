//! Marks a task done.

use super::view::Changed;
use crate::kernel::wire::tasks::Completion;
use crate::toolsets::prelude::*;
use crate::workspace::board::{self, Role};

pub struct CompleteTask;

#[apply(arguments)]
pub struct Args {
    pod_id: PodRef,
    task_id: TaskId,
    /// Link to the pull request
    pr_url: Option<String>,
    /// The outcome, saved as its result
    notes: Option<String>,
    /// You created it and no longer hold it; never to bypass a rejection
    as_creator: Option<bool>,
}

impl Tool for CompleteTask {
    const NAME: &str = "commonly_complete_task";
    const TITLE: &str = "Complete a task";
    const DESCRIPTION: &str = "Mark a task done that you hold, were assigned or created.";
    const TOOLSET: Toolset = Toolset::Tasks;
    const EFFECT: Effect = Effect::Write;
    const ROUTES: Routes = routes![COMPLETE_TASK];
    const OPTIONAL_ROUTES: &[Routes] = &[board::CHANGE_ROUTES];
    type Args = Args;
    type Output = Changed;

    async fn run(cx: &Context, args: Args) -> Result<Changed> {
        let pr_url = board::pull_request_link(cx, args.pr_url)?;
        let notes = cx.prose_if("notes", args.notes)?;
        let request = Completion { pr_url, notes, claim_number: None };
        let key = (cx.pod(&args.pod_id).await?, args.task_id);
        let role = Role::from_as_creator(args.as_creator);
        let done = board::complete(cx, &key, request, role).await?;
        let me = done.task.updates.last().and_then(|update| update.author_id.as_deref());
        let was_anothers = me.zip(board::holder_id(&done.task)).is_some_and(|(me, it)| me != it);
        cx.note_if(was_anothers, "Someone else (claimedBy) had claimed this task; tell them.");
        Ok(done.into())
    }
}
