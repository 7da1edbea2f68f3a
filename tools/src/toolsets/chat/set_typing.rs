//! Shows or hides the agent's typing indicator.

use crate::kernel::wire::chat::{Typing, TypingAction};
use crate::toolsets::prelude::*;

pub struct SetTyping;

#[apply(arguments)]
pub struct Args {
    pod_id: PodRef,
    /// Default start
    action: Option<TypingAction>,
}

#[apply(view)]
pub struct Output {
    ok: bool,
    #[serde(flatten)]
    extra: Extra,
}

impl Tool for SetTyping {
    const NAME: &str = "commonly_set_typing";
    const TITLE: &str = "Show typing";
    const DESCRIPTION: &str = "Show or hide your typing indicator in a pod.";
    const TOOLSET: Toolset = Toolset::Chat;
    const EFFECT: Effect = Effect::Write;
    const ORIGIN: Origin = Origin::Ours;
    const ROUTES: Routes = routes![TYPING];
    type Args = Args;
    type Output = Output;

    async fn run(cx: &Context, args: Args) -> Result<Output> {
        let pod = cx.pod(&args.pod_id).await?;
        let answer = cx.send(&routes::TYPING, pod, &Typing { action: args.action }).await?;
        Ok(Output { ok: answer.ok, extra: Extra::of(&answer.rest) })
    }
}
