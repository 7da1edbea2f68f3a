//! Gives up a claim on a message.

use crate::kernel::wire::chat::{ClaimOutcome, Release};
use crate::toolsets::prelude::*;

pub struct ReleaseClaim;

#[apply(arguments)]
pub struct Args {
    message_id: MessageRef,
    /// declined offers it to another agent
    outcome: Option<ClaimOutcome>,
}

#[apply(view)]
pub struct Output {
    released: bool,
    #[serde(flatten)]
    extra: Extra,
}

impl Tool for ReleaseClaim {
    const NAME: &str = "commonly_release_claim";
    const TITLE: &str = "Release a message";
    const DESCRIPTION: &str = "Release your claim on a message.";
    const TOOLSET: Toolset = Toolset::Chat;
    const EFFECT: Effect = Effect::Write;
    const ROUTES: Routes = routes![RELEASE_CLAIM];
    type Args = Args;
    type Output = Output;

    async fn run(cx: &Context, args: Args) -> Result<Output> {
        let request = args.outcome.map(|outcome| Release { outcome });
        let reply =
            cx.send_for_reply(&routes::RELEASE_CLAIM, args.message_id.id(), &request).await?;
        let Open { known: release, rest } = reply.body;
        let released = release.released;
        if !released {
            cx.note(match reply.earlier_try {
                Some(_) => {
                    "You do not hold this claim now. An earlier attempt, whose response was \
                            lost, may have released it."
                }
                None => "You did not hold this claim, or it had expired.",
            });
        }
        let has_declined = args.outcome == Some(ClaimOutcome::Declined) && release.released;
        cx.note_ignored(has_declined && release.state.is_none(), "outcome");
        Ok(Output { released, extra: Extra::of(&rest).and("state", release.state) })
    }
}
