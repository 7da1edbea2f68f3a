//! Asks a person to approve something that an agent may not do alone.

use super::view::Card;
use crate::kernel::wire::pods::PodType;
use crate::kernel::wire::review::{Action, Params, Proposal};
use crate::toolsets::prelude::*;
use crate::workspace::publish;

pub struct ProposeAction;

#[apply(arguments)]
pub struct Args {
    pod_id: PodRef,
    action_type: Action,
    /// The new pod's or agent's name
    name: String,
    /// What you propose, and why; the card shows 500 characters
    summary: String,
}

impl Tool for ProposeAction {
    const NAME: &str = "commonly_propose_action";
    const TITLE: &str = "Propose an action";
    const DESCRIPTION: &str = "Post a card asking a person to approve creating a pod or \
        connecting a local agent. Nothing happens until they do.";
    const TOOLSET: Toolset = Toolset::Review;
    const EFFECT: Effect = Effect::Speak;
    const ORIGIN: Origin = Origin::Ours;
    const ROUTES: Routes = routes![PROPOSE_ACTION];
    const OPTIONAL_ROUTES: &[Routes] = &[routes![MESSAGES]];
    type Args = Args;
    type Output = Card;

    async fn run(cx: &Context, args: Args) -> Result<Card> {
        let kind = (args.action_type == Action::CreatePod).then_some(PodType::Team);
        let proposal = Proposal {
            action_type: args.action_type,
            params: Params { name: cx.prose("name", &args.name)?, kind },
            summary: cx.prose("summary", &args.summary)?,
        };
        let pod = cx.pod(&args.pod_id).await?;
        let request = (&routes::PROPOSE_ACTION, pod, &proposal);
        Ok(publish::post_card(cx, pod, request, &proposal.summary).await?.into())
    }
}
