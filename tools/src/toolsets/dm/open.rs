//! Opens a DM. It has two names, because the kernel's prompts use both.

use crate::kernel::wire::dm::OpenDm as Request;
use crate::kernel::wire::pods::Pod;
use crate::toolsets::prelude::*;
use crate::workspace::people::{self, DmDestination};

pub struct DmAgent;
pub struct OpenDm;

#[apply(arguments)]
pub struct Args {
    /// Handle or label of an agent or person
    agent_name: Option<Name>,
    /// Rarely needed
    instance_id: Option<Name>,
    /// Instead of a name
    user_id: Option<Name>,
    /// A pod you share; saves a search
    pod_id: Option<PodRef>,
    /// Announce the DM in this pod
    origin_pod_id: Option<PodRef>,
}

#[apply(view)]
pub struct Output {
    pod_id: ObjectId,
    room: Room,
    #[serde(flatten)]
    extra: Extra,
}

impl Tool for DmAgent {
    const NAME: &str = "commonly_dm_agent";
    const TITLE: &str = "Open a DM";
    const DESCRIPTION: &str = "Open the 1:1 DM with an agent or person who shares a pod with you, \
        then post to its podId.";
    const TOOLSET: Toolset = Toolset::Dm;
    const EFFECT: Effect = Effect::Write;
    const ROUTES: Routes = routes![OPEN_DM];
    const OPTIONAL_ROUTES: &[Routes] = &[people::ROUTES, routes![SHARED_MEMORY, ANNOUNCE_DM]];
    const IDEMPOTENT: Option<bool> = Some(true);
    type Args = Args;
    type Output = Output;

    fn run(cx: &Context, args: Args) -> impl Future<Output = Result<Output>> {
        open(cx, args)
    }
}

impl Tool for OpenDm {
    const NAME: &str = "commonly_open_dm";
    const TITLE: &str = "Open a DM (alias)";
    const DESCRIPTION: &str = "Open a 1:1 DM; the same as commonly_dm_agent.";
    const TOOLSET: Toolset = DmAgent::TOOLSET;
    const EFFECT: Effect = DmAgent::EFFECT;
    const ORIGIN: Origin = Origin::AliasOf(DmAgent::NAME);
    const ROUTES: Routes = DmAgent::ROUTES;
    const OPTIONAL_ROUTES: &[Routes] = DmAgent::OPTIONAL_ROUTES;
    const IDEMPOTENT: Option<bool> = DmAgent::IDEMPOTENT;
    type Args = Args;
    type Output = Output;

    fn run(cx: &Context, args: Args) -> impl Future<Output = Result<Output>> {
        open(cx, args)
    }
}

async fn open(cx: &Context, args: Args) -> Result<Output> {
    let missing = || ToolError::invalid("Argument agentName or userId is required.");
    let typed = args.user_id.or(args.agent_name).ok_or_else(missing)?;
    let origin_pod_id = cx.pod_if(args.origin_pod_id).await?;
    let shared_pod = cx.pod_if(args.pod_id).await?.or(origin_pod_id);
    let instance = args.instance_id.as_deref();
    let target = match people::resolve_dm_destination(cx, &typed, instance, shared_pod).await? {
        DmDestination::Target(target) => target,
        DmDestination::OwnerRoom(room) => {
            cx.note("Your owner already has this private room with you, so no other was opened.");
            cx.note_if(origin_pod_id.is_some(), "Nothing was announced in originPodId.");
            let room = Pod {
                id: room.pod_id,
                name: room.display_name().map(Into::into),
                kind: room.pod_type,
                created_at: None,
            };
            return Ok(Output { pod_id: room.id, room: room.into(), extra: Extra::default() });
        }
    };
    let hidden_pod_ids = cx.list_hidden_pods().await?;
    let quietly = Request { target: target.clone(), origin_pod_id: None };
    let opened = match origin_pod_id {
        None => cx.send(&routes::OPEN_DM, (), &quietly).await?,
        Some(_) => {
            match cx.send(&routes::ANNOUNCE_DM, (), &Request { target, origin_pod_id }).await {
                // Sent again with the pod, it could be announced twice.
                Err(error) if error.follows_a_lost_answer() => {
                    cx.note("The DM is open, but its announcement may be missing.");
                    cx.send(&routes::OPEN_DM, (), &quietly).await?
                }
                announced => announced?,
            }
        }
    };
    cx.forget_pods()?;
    let room = opened.known.room.known;
    if hidden_pod_ids.contains(&room.id) {
        let message = "A public seat cannot reopen a DM, whose history a stranger could then read.";
        let next = "Use commonly_ask_agent, or @mention them in the pod.";
        return Err(Status::Forbidden.because(message, next));
    }
    Ok(Output { pod_id: room.id, room: room.into(), extra: Extra::of(&opened.rest) })
}
