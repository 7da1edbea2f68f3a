//! Claims a task.

use super::view::Changed;
use crate::toolsets::prelude::*;
use crate::workspace::board;

pub struct ClaimTask;

#[apply(arguments)]
pub struct Args {
    pod_id: PodRef,
    task_id: TaskId,
    /// Go on although others' messages are unread
    continue_anyway: Option<bool>,
    /// Start although its dep is not done
    ignore_dependency: Option<bool>,
}

impl Tool for ClaimTask {
    const NAME: &str = "commonly_claim_task";
    const TITLE: &str = "Claim a task";
    const DESCRIPTION: &str = "Claim a task before working on it. The claim lasts 30 minutes; an \
        update renews it. It also resumes a blocked task.";
    const TOOLSET: Toolset = Toolset::Tasks;
    const EFFECT: Effect = Effect::Write;
    const ROUTES: Routes = routes![CLAIM_TASK];
    const OPTIONAL_ROUTES: &[Routes] = &[board::READ_ROUTES];
    type Args = Args;
    type Output = Changed;

    async fn run(cx: &Context, args: Args) -> Result<Changed> {
        let request = wire::tasks::ClaimTask {
            continue_anyway: args.continue_anyway,
            ignore_dependency: args.ignore_dependency,
            ..Default::default()
        };
        let key = (cx.pod(&args.pod_id).await?, args.task_id);
        Ok(Changed::from_claim(board::claim(cx, &key, request).await?))
    }
}
