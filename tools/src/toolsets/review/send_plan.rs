//! Sends a job's plan to a reviewer.

use super::view::Card;
use crate::kernel::wire::review::{self, Plan};
use crate::toolsets::prelude::*;
use crate::workspace::people::{self, Pair};
use crate::workspace::publish;

pub struct SendPlan;

#[apply(arguments)]
pub struct Args {
    pod_id: PodRef,
    /// By name or id: a person in the pod, not the requester or your owner
    reviewer_user_id: Name,
    asked: Asked,
    /// Up to 4000 characters
    plan: String,
    /// Leave out: cards belong in the main channel
    thread_root_id: Option<MessageRef>,
    /// The agent that takes over afterwards
    next: Option<Successor>,
    /// Id of your refused or withdrawn plan that this replaces
    supersedes: Option<Name>,
}

#[apply(arguments)]
struct Asked {
    /// The request, up to 2000 characters
    text: String,
    /// Only a message that woke you
    source_message_id: Option<MessageRef>,
    task_id: Option<TaskId>,
}

#[apply(arguments)]
struct Successor {
    agent_name: Name,
    instance_id: Option<Name>,
}

impl Tool for SendPlan {
    const NAME: &str = "commonly_send_plan";
    const TITLE: &str = "Send a plan";
    const DESCRIPTION: &str = "Send a job's plan to a reviewer. Start only once a decision.ruled \
        event says plan_accepted, and report the result with commonly_hand_back.";
    const TOOLSET: Toolset = Toolset::Review;
    const EFFECT: Effect = Effect::Speak;
    const ROUTES: Routes = routes![SEND_PLAN];
    const OPTIONAL_ROUTES: &[Routes] = &[people::ROUTES];
    type Args = Args;
    type Output = Card;

    async fn run(cx: &Context, args: Args) -> Result<Card> {
        let asked = review::Asked {
            text: cx.prose("asked.text", &args.asked.text)?,
            source_message_id: args.asked.source_message_id.map(MessageRef::id),
            task_id: args.asked.task_id,
        };
        let (text, pod) = (cx.prose("plan", &args.plan)?, cx.pod(&args.pod_id).await?);
        let next = match args.next {
            Some(next) => Some(people::pair(cx, pod, next.agent_name, next.instance_id).await?),
            None => None,
        };
        let plan = Plan {
            reviewer_user_id: people::user_id(cx, pod, &args.reviewer_user_id).await?,
            asked,
            plan: text,
            thread_root_id: args.thread_root_id.map(MessageRef::id),
            next: next.map(|Pair { name, instance }| review::Successor {
                agent_name: name,
                instance_id: instance,
            }),
            supersedes: args.supersedes,
        };
        let card =
            publish::post_card(cx, pod, (&routes::SEND_PLAN, pod, &plan), &plan.plan).await?;
        // No route that accepts an agent token maps a message to its plan.
        cx.note_if(
            card.hand_back.is_none(),
            "The plan's id will be handBack.id in the decision.ruled event. Wait for that event; \
             do not send the plan again.",
        );
        Ok(card.into())
    }
}
