//! Says who the agent is, and where it is installed.

use futures::future::join_all;

use crate::kernel::wire::pods::{Installation, PodType};
use crate::toolsets::prelude::*;
use crate::workspace::history::Chat;

pub struct Whoami;

const MAX_ROOM_LOOKUPS: usize = 8;

#[apply(view)]
pub struct Output {
    name: String,
    agent_name: String,
    instance_id: Option<String>,
    owner_user_id: Option<String>,
    sandbox: Option<bool>,
    pods: Vec<Membership>,
    dms: Vec<Membership>,
    #[serde(flatten)]
    extra: Extra,
}

#[apply(view)]
struct Membership {
    pod_id: ObjectId,
    pod_name: Option<String>,
    /// The person in a private room, once they have written there.
    with: Option<String>,
    #[schemars(with = "Option<String>")]
    pod_type: Option<PodType>,
    status: Option<String>,
    #[serde(flatten)]
    extra: Extra,
}

impl From<&Open<Installation>> for Membership {
    fn from(pod: &Open<Installation>) -> Self {
        Self {
            pod_id: pod.pod_id,
            pod_name: pod.display_name().map(Into::into),
            with: None,
            pod_type: pod.pod_type.clone(),
            status: pod.status.clone().filter(|status| status != "active"),
            extra: Extra::without(&pod.rest, &["instanceId", "type", "runtimeControls"]),
        }
    }
}

impl Tool for Whoami {
    const NAME: &str = "commonly_whoami";
    const TITLE: &str = "Who am I";
    const DESCRIPTION: &str = "Who you are, and the pods and DMs you are in. Any podId argument \
        also takes a pod's name or link.";
    const TOOLSET: Toolset = Toolset::Pods;
    const EFFECT: Effect = Effect::Read;
    const ORIGIN: Origin = Origin::Ours;
    const ROUTES: Routes = routes![INSTALLATIONS];
    const OPTIONAL_ROUTES: &[Routes] = &[routes![MESSAGES]];
    const OVERFLOW: &str = "Pods that are not shown still work by name.";
    type Args = NoArguments;
    type Output = Output;

    async fn run(cx: &Context, _: NoArguments) -> Result<Output> {
        let me = cx.installations().await?;
        let all = cx.rows("pods", me.installations.clone());
        let rooms =
            |dms| all.iter().filter(|pod| pod.is_dm() == dms).map(Membership::from).collect();
        let mut dms: Vec<Membership> = rooms(true);
        let private_rooms = dms.iter_mut().filter(|dm| dm.pod_type == Some(PodType::AgentRoom));
        join_all(private_rooms.take(MAX_ROOM_LOOKUPS).map(|room| add_person(cx, room))).await;
        Ok(Output {
            name: me.label().into(),
            agent_name: me.agent_name.clone(),
            instance_id: me.instance_id.clone(),
            owner_user_id: me.owner_user_id.clone(),
            sandbox: flag(cx.options.sandbox),
            pods: rooms(false),
            dms,
            extra: Extra::of(&me.rest).and("outsiderGrantNarrowed", me.outsider_grant_narrowed),
        })
    }
}

/// Uses the room's messages, because reading its roster could mark them read.
async fn add_person(cx: &Context, room: &mut Membership) {
    if let Ok(page) = Chat::new(cx, room.pod_id).peek().await {
        room.with = page.rows.iter().rfind(|row| !row.is_bot).map(|row| row.label().into());
    }
}
