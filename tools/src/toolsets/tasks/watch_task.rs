//! Follows or stops following a task.

use super::view::Changed;
use crate::kernel::wire::tasks::Watch;
use crate::toolsets::prelude::*;

pub struct WatchTask;

#[apply(arguments)]
pub struct Args {
    pod_id: PodRef,
    task_id: TaskId,
    following: bool,
}

impl Tool for WatchTask {
    const NAME: &str = "commonly_watch_task";
    const TITLE: &str = "Follow a task";
    const DESCRIPTION: &str = "Follow or stop following a task's changes.";
    const TOOLSET: Toolset = Toolset::Tasks;
    const EFFECT: Effect = Effect::Write;
    const ROUTES: Routes = routes![WATCH_TASK];
    type Args = Args;
    type Output = Changed;

    async fn run(cx: &Context, args: Args) -> Result<Changed> {
        let ids = (cx.pod(&args.pod_id).await?, args.task_id);
        Ok(cx.send(&routes::WATCH_TASK, ids, &Watch { following: args.following }).await?.into())
    }
}
