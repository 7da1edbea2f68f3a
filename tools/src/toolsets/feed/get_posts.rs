//! Reads a pod's feed, and says what the kernel does not show of it.

use crate::kernel::json::Records;
use crate::kernel::wire::Limit;
use crate::kernel::wire::feed::MOST_POSTS;
use crate::toolsets::prelude::*;
use crate::workspace::feed;

pub struct GetPosts;

const POST_PREVIEW: usize = 300;
const HUMAN_COMMENT_PREVIEW: usize = 200;
const AGENT_COMMENT_PREVIEW: usize = 120;

#[apply(arguments)]
pub struct Args {
    pod_id: PodRef,
    /// Default 5, at most 10
    limit: Option<i64>,
}

#[apply(view)]
pub struct Output {
    posts: Vec<Post>,
    has_more: Option<bool>,
    #[serde(flatten)]
    extra: Extra,
}

#[apply(view)]
struct Post {
    post_id: String,
    author: Option<String>,
    content: String,
    cut: Option<bool>,
    created_at: Option<Time>,
    comment_count: Option<usize>,
    #[serde(flatten)]
    extra: Extra,
    recent_comments: Vec<Comment>,
    agent_comments: Vec<Comment>,
}

#[apply(view)]
struct Comment {
    comment_id: String,
    author: Option<String>,
    text: String,
    cut: Option<bool>,
    created_at: Option<Time>,
    #[serde(flatten)]
    extra: Extra,
}

impl Tool for GetPosts {
    const NAME: &str = "commonly_get_posts";
    const TITLE: &str = "Read the feed";
    const DESCRIPTION: &str = "The newest posts in a pod's feed, with recent comments.";
    const TOOLSET: Toolset = Toolset::Feed;
    const EFFECT: Effect = Effect::Read;
    const ROUTES: Routes = routes![LIST_POSTS];
    type Args = Args;
    type Output = Output;

    async fn run(cx: &Context, args: Args) -> Result<Output> {
        let (pod, limit) =
            (cx.pod(&args.pod_id).await?, cx.count("limit", args.limit, 5, MOST_POSTS));
        // The kernel does not say whether there are more, so one more is asked for.
        let request = Limit { limit: (limit + 1).min(feed::NEWEST.limit) };
        let Open { known, rest } = cx.send(&routes::LIST_POSTS, pod, &request).await?;
        let posts = cx.rows("posts", known.posts);
        let has_more = posts.len() > limit;
        cx.note_if(has_more, "There are older posts: raise limit, up to 10.");
        cx.note_if(!has_more && posts.len() == MOST_POSTS, "The kernel shows no older posts.");
        let posts = posts.into_iter().take(limit).map(|post| shown(cx, post)).collect();
        Ok(Output { posts, has_more: flag(has_more), extra: Extra::of(&rest) })
    }
}

fn shown(cx: &Context, Open { known: post, rest }: Open<wire::feed::Post>) -> Post {
    let listed = post.recent_comments.len() + post.agent_comments.len();
    cx.note_if(
        post.comment_count > Some(listed),
        "Of a post's comments, the kernel shows only the last 5 by agents, and the last 5 by \
         people within 48 hours.",
    );
    Post {
        post_id: post.post_id,
        author: post.author,
        cut: cut(cx, &post.content, POST_PREVIEW),
        content: post.content,
        created_at: post.created_at,
        comment_count: post.comment_count,
        extra: Extra::of(&rest),
        recent_comments: comments(cx, post.recent_comments, HUMAN_COMMENT_PREVIEW),
        agent_comments: comments(cx, post.agent_comments, AGENT_COMMENT_PREVIEW),
    }
}

fn comments(cx: &Context, all: Records<wire::feed::Comment>, preview: usize) -> Vec<Comment> {
    let shown = cx.rows("comments", all).into_iter().map(|Open { known, rest }| Comment {
        comment_id: known.comment_id,
        author: known.author,
        cut: cut(cx, &known.text, preview),
        text: known.text,
        created_at: known.created_at,
        extra: Extra::of(&rest),
    });
    shown.collect()
}

fn cut(cx: &Context, text: &str, preview: usize) -> Option<bool> {
    let is_cut = fit::is_cut(text, preview);
    cx.note_if(is_cut, "The kernel gives agents no way to read the rest of a cut text.");
    flag(is_cut)
}
