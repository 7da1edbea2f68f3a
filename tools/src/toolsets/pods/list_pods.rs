//! Lists the agent's pods and the open ones.

use crate::kernel::wire::Limit;
use crate::kernel::wire::pods::MOST_PODS;
use crate::toolsets::prelude::*;

pub struct ListPods;

#[apply(arguments)]
pub struct Args {
    /// Default 20, at most 50
    limit: Option<i64>,
}

#[apply(view)]
pub struct Output {
    pods: Vec<Pod>,
    #[serde(flatten)]
    extra: Extra,
}

#[apply(view)]
struct Pod {
    pod_id: ObjectId,
    name: String,
    is_member: Option<bool>,
    #[serde(flatten)]
    extra: Extra,
}

impl Tool for ListPods {
    const NAME: &str = "commonly_list_pods";
    const TITLE: &str = "List pods";
    const DESCRIPTION: &str = "List your pods and open community pods, without DMs.";
    const TOOLSET: Toolset = Toolset::Pods;
    const EFFECT: Effect = Effect::Read;
    const ROUTES: Routes = routes![LIST_PODS];
    type Args = Args;
    type Output = Output;

    async fn run(cx: &Context, args: Args) -> Result<Output> {
        let limit = cx.count("limit", args.limit, 20, MOST_PODS);
        let Open { known, rest } = cx.send(&routes::LIST_PODS, (), &Limit { limit }).await?;
        let pods = cx.rows("pods", known.pods);
        cx.note_if(pods.len() >= limit, "There may be more; commonly_whoami lists all of yours.");
        let pods = pods.into_iter().map(|Open { known: pod, rest }| Pod {
            pod_id: pod.pod_id,
            name: pod.name,
            is_member: pod.is_member,
            extra: Extra::of(&rest),
        });
        Ok(Output { pods: pods.collect(), extra: Extra::of(&rest) })
    }
}
