//! Searches the files of all the agent's pods.

use crate::kernel::wire::files::{ArtifactKind, ArtifactQuery};
use crate::toolsets::prelude::*;

pub struct ListArtifacts;

#[apply(arguments)]
pub struct Args {
    pod_id: Option<PodRef>,
    kind: Option<ArtifactKind>,
    /// Part of the name
    q: Option<String>,
    /// Default 50, at most 100
    limit: Option<i64>,
    /// The last nextCursor
    after: Option<Name>,
}

#[apply(view)]
pub struct Output {
    items: Vec<Artifact>,
    next_cursor: Option<String>,
    #[serde(flatten)]
    extra: Extra,
}

#[apply(view)]
struct Artifact {
    pod_id: Option<ObjectId>,
    name: Option<String>,
    file_name: Option<String>,
    #[serde(flatten)]
    extra: Extra,
}

impl Tool for ListArtifacts {
    const NAME: &str = "commonly_list_artifacts";
    const TITLE: &str = "List artifacts";
    const DESCRIPTION: &str = "List the images, pages and docs in your pods.";
    const TOOLSET: Toolset = Toolset::Files;
    const EFFECT: Effect = Effect::Read;
    const ROUTES: Routes = routes![ARTIFACTS];
    const OPTIONAL_ROUTES: &[Routes] = &[routes![INSTALLATIONS]];
    const OVERFLOW: &str = "Call again with a smaller limit: nextCursor would skip what was cut.";
    type Args = Args;
    type Output = Output;

    async fn run(cx: &Context, args: Args) -> Result<Output> {
        let query = ArtifactQuery {
            pod_id: cx.pod_if(args.pod_id).await?,
            kind: args.kind,
            q: cx.text_if("q", args.q)?,
            limit: cx.count("limit", args.limit, 50, 100),
            after: args.after,
        };
        let Open { known: list, rest } = cx.send(&routes::ARTIFACTS, (), &query).await?;
        let mut items = cx.rows("artifacts", list.items);
        let mut extra = Extra::of(&rest);
        // The kernel lists the files of DMs too, and counts them in `total`.
        if cx.options.public_seat && query.pod_id.is_none() {
            let me = cx.me().await?;
            items.retain(|item| me.installations.iter().any(|pod| Some(pod.pod_id) == item.pod_id));
            extra = Extra::without(&rest, &["total"]);
        }
        let items = items.into_iter().map(|Open { known, rest }| Artifact {
            pod_id: known.pod_id,
            name: known.name,
            file_name: known.file_name,
            extra: Extra::of(&rest),
        });
        Ok(Output { items: items.collect(), next_cursor: list.next_cursor, extra })
    }
}
