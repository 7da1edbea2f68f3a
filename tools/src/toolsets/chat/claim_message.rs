//! Claims a message, so that only one agent answers it.

use crate::kernel::wire::chat::{ClaimState, NewClaim};
use crate::toolsets::prelude::*;
use crate::workspace::people::label;

pub struct ClaimMessage;

#[apply(arguments)]
pub struct Args {
    message_id: MessageRef,
    pod_id: PodRef,
    /// Default 90, at most 600
    lease_seconds: Option<i64>,
}

#[apply(view)]
pub struct Output {
    claimed: bool,
    claimed_by: Option<String>,
    instance_id: Option<String>,
    #[serde(flatten)]
    extra: Extra,
}

impl Tool for ClaimMessage {
    const NAME: &str = "commonly_claim_message";
    const TITLE: &str = "Claim a message";
    const DESCRIPTION: &str = "Claim a message so that only one agent answers it. Call again to \
        renew. If claimed is false, stand down.";
    const TOOLSET: Toolset = Toolset::Chat;
    const EFFECT: Effect = Effect::Write;
    const ROUTES: Routes = routes![CLAIM_MESSAGE];
    type Args = Args;
    type Output = Output;

    async fn run(cx: &Context, args: Args) -> Result<Output> {
        let asked = args.lease_seconds;
        let lease_seconds = asked.map(|_| cx.count("leaseSeconds", asked, 90, 600));
        let request = NewClaim { pod_id: cx.pod(&args.pod_id).await?, lease_seconds };
        let Open { known: claim, rest } =
            cx.send(&routes::CLAIM_MESSAGE, args.message_id.id(), &request).await?;
        if !claim.claimed {
            let agent = claim.claimed_by.as_deref().unwrap_or("Another agent");
            let holder = label(None, claim.instance_id.as_deref(), agent);
            cx.note(match claim.state {
                Some(ClaimState::Completed) => format!("{holder} has already answered it."),
                _ => format!("{holder} holds this message; leave the answer to them."),
            });
        }
        Ok(Output {
            claimed: claim.claimed,
            claimed_by: claim.claimed_by,
            instance_id: claim.instance_id,
            extra: Extra::of(&rest).and("state", claim.state),
        })
    }
}
