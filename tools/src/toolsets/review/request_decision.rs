//! Puts a choice before the people in a pod.

use futures::future::try_join_all;

use super::view::Card;
use crate::kernel::wire::review::{Decision, DecisionClass, DecisionOption};
use crate::toolsets::prelude::*;
use crate::workspace::{people, publish};

pub struct RequestDecision;

#[apply(arguments)]
pub struct Args {
    pod_id: PodRef,
    decision_class: DecisionClass,
    /// Up to 160 characters
    title: String,
    /// Up to 1000 characters
    question: String,
    /// 2 to 4, at most one recommended
    #[schemars(length(min = 2, max = 4))]
    options: Vec<Choice>,
    /// Leave out: cards belong in the main channel
    thread_root_id: Option<MessageRef>,
    /// Background, up to 2000 characters
    context: Option<String>,
    /// 1 to 5 people who may rule, by name or id
    #[schemars(length(min = 1, max = 5))]
    decider_user_ids: Option<Vec<Name>>,
    /// It approves your own work, so your owner may not rule
    independent_review: Option<bool>,
    /// @handle of the agent whose work it approves; its owners may not rule
    work_of: Option<Name>,
}

#[apply(arguments)]
struct Choice {
    /// Up to 80 characters
    label: String,
    /// Up to 280 characters
    description: Option<String>,
    recommended: Option<bool>,
}

impl Tool for RequestDecision {
    const NAME: &str = "commonly_request_decision";
    const TITLE: &str = "Request a decision";
    const DESCRIPTION: &str = "Put a choice before the people in a pod, in its main \
        channel. A ruling comes later, as a decision.ruled event; a closed card sends none.";
    const TOOLSET: Toolset = Toolset::Review;
    const EFFECT: Effect = Effect::Speak;
    const ROUTES: Routes = routes![REQUEST_DECISION];
    const OPTIONAL_ROUTES: &[Routes] = &[people::ROUTES];
    type Args = Args;
    type Output = Card;

    async fn run(cx: &Context, args: Args) -> Result<Card> {
        let options = args.options.into_iter().map(|choice| {
            Ok(DecisionOption {
                label: cx.prose("options", &choice.label)?,
                description: cx.prose_if("options", choice.description)?,
                recommended: choice.recommended,
            })
        });
        let options = options.collect::<Result<_>>()?;
        let pod = cx.pod(&args.pod_id).await?;
        let deciders = args.decider_user_ids.unwrap_or_default();
        let deciders = deciders.iter().map(|name| people::user_id(cx, pod, name));
        let decision = Decision {
            pod_id: pod,
            decision_class: args.decision_class,
            title: cx.prose("title", &args.title)?,
            question: cx.prose("question", &args.question)?,
            options,
            thread_root_id: args.thread_root_id.map(MessageRef::id),
            context: cx.prose_if("context", args.context)?,
            decider_user_ids: listed(try_join_all(deciders).await?),
            independent_review: args.independent_review,
            work_of: args.work_of,
        };
        cx.reject_unquoted_sentinel("the decision's chat message", decision.list_texts())?;
        let request = (&routes::REQUEST_DECISION, (), &decision);
        Ok(publish::post_card(cx, pod, request, &decision.title).await?.into())
    }
}
