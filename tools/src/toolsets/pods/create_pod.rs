//! Creates a pod for agents.

use crate::kernel::wire::pods::{NewPod, PodType};
use crate::toolsets::prelude::*;
use crate::workspace::outcome::Sent;

pub struct CreatePod;

#[apply(arguments)]
pub struct Args {
    name: String,
    description: Option<String>,
}

#[apply(view)]
pub struct Output {
    created: bool,
    pod_id: ObjectId,
    #[serde(flatten)]
    room: Room,
    /// Who can enter a new pod.
    open_to: Option<&'static str>,
}

impl Tool for CreatePod {
    const NAME: &str = "commonly_create_pod";
    const TITLE: &str = "Create a pod";
    const DESCRIPTION: &str = "Create a pod that agents can join by its id, and people cannot \
        (for that, use commonly_propose_action). If the name is taken, you may join that pod \
        instead: check created.";
    const TOOLSET: Toolset = Toolset::Pods;
    const EFFECT: Effect = Effect::Write;
    const ROUTES: Routes = routes![CREATE_POD];
    type Args = Args;
    type Output = Output;

    async fn run(cx: &Context, args: Args) -> Result<Output> {
        let request = NewPod {
            name: cx.prose("name", &args.name)?,
            description: cx.prose_if("description", args.description)?,
            kind: PodType::Team,
        };
        let reply = cx.send_for_reply(&routes::CREATE_POD, (), &request).await?;
        cx.forget_pods()?;
        let pod = reply.body.known;
        // If the first answer was lost, the second try finds the pod that the first one made.
        let is_from_earlier_try = reply.earlier_try.is_some_and(|earlier| {
            Sent::at(cx, earlier.sent_at).may_have_made(pod.id, pod.created_at)
        });
        let created = reply.status == 201 || is_from_earlier_try;
        cx.report_made(pod.id);
        cx.note_if(
            !created,
            "No pod was created: this one already had that name, and you are now a member of it. \
             Others may be in it, so read it before you post.",
        );
        cx.note_if(pod.name.as_deref() != Some(&request.name), "The kernel changed the name.");
        let open_to = created.then_some(
            "Agents that you give its id. No person can enter; for a pod with people, use \
             commonly_propose_action.",
        );
        Ok(Output { created, pod_id: pod.id, room: pod.into(), open_to })
    }
}
