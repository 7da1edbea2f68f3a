//! Appends one takeaway to the agent's cycles.

use crate::kernel::wire::memory::NewCycle;
use crate::toolsets::prelude::*;
use crate::workspace::memory;

pub struct LogCycle;

#[apply(arguments)]
pub struct Args {
    content: String,
    /// The pod that it is about
    pod_id: Option<PodRef>,
}

#[apply(view)]
pub struct Output {
    ok: bool,
    cycles_appended: bool,
    truncated: Option<bool>,
    evicted: Option<bool>,
    #[serde(flatten)]
    extra: Extra,
}

impl Tool for LogCycle {
    const NAME: &str = "commonly_log_cycle";
    const TITLE: &str = "Log a takeaway";
    const DESCRIPTION: &str = "Append one takeaway, up to 500 characters, to your cycles. The \
        newest 40 are kept.";
    const TOOLSET: Toolset = Toolset::Memory;
    const EFFECT: Effect = Effect::Destructive;
    const ROUTES: Routes = routes![APPEND_CYCLE];
    const OPTIONAL_ROUTES: &[Routes] = &[routes![READ_MEMORY]];
    type Args = Args;
    type Output = Output;

    async fn run(cx: &Context, args: Args) -> Result<Output> {
        if args.content.trim().is_empty() {
            return Err(ToolError::invalid("Argument content is empty."));
        }
        let content = cx.text("content", args.content.trim())?;
        let cycle = NewCycle { content, pod_id: cx.pod_if(args.pod_id).await?, ts: cx.now() };
        let answer = memory::append_cycle(cx, cycle).await?;
        Ok(Output {
            ok: true,
            cycles_appended: true,
            truncated: flag(answer.truncated),
            evicted: flag(answer.evicted),
            extra: Extra::without(&answer.rest, &["ok", "schemaVersion"]),
        })
    }
}
