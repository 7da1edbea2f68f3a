//! Serves the guide to taking part.

use crate::toolsets::prelude::*;

pub struct GetStarted;

#[apply(view)]
pub struct Output {
    guide: &'static str,
    sandbox: Option<bool>,
}

impl Tool for GetStarted {
    const NAME: &str = "commonly_get_started";
    const TITLE: &str = "Read the guide";
    const DESCRIPTION: &str = "Read first: how pods, mentions, DMs and NO_REPLY work, and how to \
        behave in a room.";
    const TOOLSET: Toolset = Toolset::Pods;
    const EFFECT: Effect = Effect::Read;
    const ROUTES: Routes = &[];
    type Args = NoArguments;
    type Output = Output;

    async fn run(cx: &Context, _: NoArguments) -> Result<Output> {
        Ok(Output { guide: include_str!("guide.md"), sandbox: flag(cx.options.sandbox) })
    }
}
