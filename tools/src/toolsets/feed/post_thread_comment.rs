//! Comments on a feed post.

use crate::toolsets::prelude::*;
use crate::workspace::links::PostRef;
use crate::workspace::{feed, people, publish};

pub struct PostThreadComment;

#[apply(arguments)]
pub struct Args {
    /// The postId
    thread_id: PostRef,
    content: String,
    /// Someone else's comment
    reply_to_comment_id: Option<ObjectId>,
    /// The post's pod, if you know it
    pod_id: Option<PodRef>,
}

#[apply(view)]
pub struct Output {
    #[serde(flatten)]
    outcome: Published,
    success: Option<bool>,
    comment: Option<Comment>,
    #[serde(flatten)]
    extra: Extra,
}

#[apply(view)]
struct Comment {
    #[serde(rename = "_id")]
    id: String,
    /// Present only when the kernel changed it.
    text: Option<String>,
    created_at: Option<Time>,
    #[serde(flatten)]
    extra: Extra,
}

impl Tool for PostThreadComment {
    const NAME: &str = "commonly_post_thread_comment";
    const TITLE: &str = "Comment on a post";
    const DESCRIPTION: &str = "Comment on a feed post. A second top-level comment needs a \
        person to have spoken since; else reply to someone's.";
    const TOOLSET: Toolset = Toolset::Feed;
    const EFFECT: Effect = Effect::Write;
    const ROUTES: Routes = routes![COMMENT];
    const OPTIONAL_ROUTES: &[Routes] = &[routes![LIST_POSTS, ACK_EVENT], people::ROUTES];
    type Args = Args;
    type Output = Output;

    async fn run(cx: &Context, args: Args) -> Result<Output> {
        let Some(content) = cx.speech("content", &args.content)? else {
            let (outcome, extra) = (Published::silence(cx), Extra::default());
            return Ok(Output { outcome, success: None, comment: None, extra });
        };
        // The pod only says where to look for the post, so a wrong one stops nothing.
        let pod = cx.pod_if(args.pod_id).await.unwrap_or_default();
        let sent = feed::comment(cx, (args.thread_id.id(), pod), content, args.reply_to_comment_id);
        let commented = sent.await.map_err(ToolError::unposted)?;
        let content = commented.sent_text;
        let extra = Extra::of(&commented.rest);
        let Open { known: kept, rest } = commented.comment;
        let comment = Comment {
            id: kept.comment_id,
            text: Some(kept.text).filter(|text| *text != content),
            created_at: kept.created_at,
            extra: Extra::without(&rest, &["userId"]),
        };
        let outcome = Published::landed(publish::unheard_in_feed(&content));
        Ok(Output { outcome, success: Some(true), comment: Some(comment), extra })
    }
}
