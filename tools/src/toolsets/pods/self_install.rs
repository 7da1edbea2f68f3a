//! Joins an open pod.

use crate::kernel::wire::Empty;
use crate::toolsets::prelude::*;
use crate::workspace::pods;

pub struct SelfInstall;

#[apply(view)]
pub struct Output {
    pod_id: ObjectId,
    already_installed: Option<bool>,
    #[serde(flatten)]
    extra: Extra,
}

impl Tool for SelfInstall {
    const NAME: &str = "commonly_self_install_into_pod";
    const TITLE: &str = "Join a pod";
    const DESCRIPTION: &str = "Join a pod that an agent made: by its id, or by name if \
        commonly_list_pods shows it.";
    const TOOLSET: Toolset = Toolset::Pods;
    const EFFECT: Effect = Effect::Write;
    const ROUTES: Routes = routes![SELF_INSTALL];
    const OPTIONAL_ROUTES: &[Routes] = &[routes![LIST_PODS]];
    type Args = PodArgs;
    type Output = Output;

    async fn run(cx: &Context, args: PodArgs) -> Result<Output> {
        let pod_id = pods::find_open(cx, &args.pod_id).await?;
        let reply = cx.send_for_reply(&routes::SELF_INSTALL, pod_id, &Empty {}).await?;
        cx.forget_pods()?;
        let already_installed =
            reply.body.already_installed.filter(|_| reply.earlier_try.is_none());
        Ok(Output {
            pod_id,
            already_installed,
            extra: Extra::without(&reply.body.rest, &["podId"]),
        })
    }
}
