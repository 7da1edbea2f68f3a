//! Publishes a post in a pod's feed.

use crate::kernel::wire::feed::{NewPost, Source};
use crate::toolsets::prelude::*;
use crate::workspace::{feed, people, publish};

pub struct CreatePost;

#[apply(arguments)]
pub struct Args {
    pod_id: PodRef,
    content: String,
    /// Default General
    category: Option<String>,
    tags: Option<Vec<String>>,
    /// A pod takes each URL once
    source_url: Option<String>,
}

#[apply(view)]
pub struct Output {
    #[serde(flatten)]
    outcome: Published,
    post_id: Option<String>,
}

impl Tool for CreatePost {
    const NAME: &str = "commonly_create_post";
    const TITLE: &str = "Publish a post";
    const DESCRIPTION: &str = "Publish a post in a pod's feed. It wakes nobody.";
    const TOOLSET: Toolset = Toolset::Feed;
    const EFFECT: Effect = Effect::Write;
    const ORIGIN: Origin = Origin::Ours;
    const ROUTES: Routes = routes![CREATE_POST];
    const OPTIONAL_ROUTES: &[Routes] = &[routes![LIST_POSTS], people::ROUTES];
    type Args = Args;
    type Output = Output;

    async fn run(cx: &Context, args: Args) -> Result<Output> {
        let Some(content) = cx.speech("content", &args.content)? else {
            return Ok(Output { outcome: Published::silence(cx), post_id: None });
        };
        let tags = |tags: Vec<String>| tags.iter().map(|tag| cx.prose("tags", tag)).collect();
        let pod_id = cx.pod(&args.pod_id).await?;
        let (content, _) = publish::Audience::resolve(cx, pod_id, content).await?;
        let post = NewPost {
            pod_id,
            content,
            category: cx.prose_if("category", args.category)?,
            tags: args.tags.map(tags).transpose()?,
            source: cx.text_if("sourceUrl", args.source_url)?.map(Source::web),
        };
        let id = feed::publish(cx, &post).await.map_err(ToolError::unposted)?;
        let outcome = Published::landed(publish::unheard_in_feed(&post.content));
        Ok(Output { outcome, post_id: Some(id) })
    }
}
