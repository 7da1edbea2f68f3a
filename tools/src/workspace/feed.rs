//! A pod's feed: publishing a post or a comment.

use futures::future::join_all;
use serde_json::json;

use super::inbox::{self, Reply};
use super::prelude::*;
use super::publish::Audience;
use super::{people, pods};
use crate::kernel::wire::Limit;
use crate::kernel::wire::events::Thread;
use crate::kernel::wire::feed::{Comment, CommentAnswer, MOST_POSTS, NewComment, NewPost, Post};
use crate::workspace::extra::Extra;

pub const NEWEST: Limit = Limit { limit: MOST_POSTS };
const MOST_PODS: usize = 20;
const READER: &str = "commonly_get_posts";

async fn newest(cx: &Context, pod: ObjectId) -> Result<Vec<Open<Post>>> {
    Ok(cx.send(&routes::LIST_POSTS, pod, &NEWEST).await?.known.posts.readable)
}

/// Returns the post's id.
pub async fn publish(cx: &Context, post: &NewPost) -> Result<String> {
    let sent = cx.send_for_reply(&routes::CREATE_POST, (), post).await;
    let sent = sent.map(|reply| (reply.status == 201, reply.body.known.id));
    let settled = cx.settle(sent, READER, |sent| async move {
        let is_it = |listed: &Open<Post>| {
            is_preview(&listed.content, &post.content)
                && sent.may_have_made(&listed.post_id, listed.created_at)
        };
        let found = newest(cx, post.pod_id).await?.into_iter().find(is_it);
        Ok(found.map(|listed| (true, listed.known.post_id)))
    });
    let (is_new, id) = settled.await?;
    if !is_new {
        let message = "Not posted: this pod already has a post with that sourceUrl.";
        return Err(Status::Conflict
            .because(message, "Comment on body.postId.")
            .with("postId", id));
    }
    cx.report_made(&id);
    Ok(id)
}

/// A comment that the kernel kept.
pub struct Commented {
    /// The text that was sent, with mentions by label written as handles.
    pub sent_text: String,
    pub comment: Open<Comment>,
    /// What else the kernel said.
    pub rest: Rest,
}

/// Comments on `post`. Without `reply_to`, an answer to a mention there goes as a reply to it.
pub async fn comment(
    cx: &Context,
    (post, pod): (ObjectId, Option<ObjectId>),
    content: Prose,
    reply_to: Option<ObjectId>,
) -> Result<Commented> {
    let events = cx.identity()?.inbox.get_offered();
    let mention =
        events.iter().rfind(|event| thread(event).and_then(|it| it.post_id) == Some(post));
    let mut pod = pod.or(mention.and_then(|event| event.pod_id));
    if pod.is_none() && !people::mentions(&content).is_empty() {
        pod = find_post(cx, post, None).await.ok().map(|(pod, _)| pod);
        cx.note_if(pod.is_none(), "Without podId, mentions by label were sent as written.");
    }
    let content = match pod {
        Some(pod) => Audience::resolve(cx, pod, content).await?.0,
        None => content,
    };
    let reply_to = reply_to.or_else(|| thread(mention?)?.comment_id);
    let comment = NewComment::new(content, reply_to);
    let Open { known: kept, rest } = kept(send_comment(cx, (post, pod), &comment).await?)?;
    cx.report_made(&kept.comment_id);
    inbox::acknowledge_answered(cx, &events, &[Reply::Comment { post, reply_to }]).await;
    Ok(Commented { sent_text: comment.text().into(), comment: kept, rest })
}

fn thread(event: &inbox::Event) -> Option<&Thread> {
    event.payload.thread.as_deref()
}

/// Whether the feed of `pod` proves that `comment`, or the post under which it stood, is deleted.
/// The kernel lists only the newest posts and comments, so an older deletion cannot be seen.
pub async fn is_comment_deleted(
    cx: &Context,
    pod: ObjectId,
    post: ObjectId,
    comment: ObjectId,
) -> Result<bool> {
    let posts = newest(cx, pod).await?;
    let Some(post) = posts.iter().find(|listed| listed.post_id == *post) else {
        return Ok(posts.len() < MOST_POSTS);
    };
    let comments: Vec<_> = post.recent_comments.iter().chain(post.agent_comments.iter()).collect();
    let is_complete = post.comment_count == Some(comments.len());
    Ok(is_complete && comments.iter().all(|listed| listed.comment_id != *comment))
}

async fn send_comment(
    cx: &Context,
    (post, pod): (ObjectId, Option<ObjectId>),
    comment: &NewComment,
) -> Result<Open<CommentAnswer>> {
    let sent = cx.send(&routes::COMMENT, post, comment).await;
    cx.settle(sent, READER, |sent| async move {
        let is_it = |listed: &Open<Comment>| {
            is_preview(&listed.text, comment.text())
                && sent.may_have_made(&listed.comment_id, listed.created_at)
        };
        let (_, post) = find_post(cx, post, pod).await?;
        let mut listed = post.known.agent_comments.readable.into_iter();
        let found = listed.rfind(is_it).map(|mut found| {
            found.text = comment.text().into();
            CommentAnswer { success: true, comment: Some(found), ..CommentAnswer::default() }.into()
        });
        Ok(found)
    })
    .await
}

/// No route reads one post, so it is looked for among the newest of `pod`, or of every pod.
async fn find_post(
    cx: &Context,
    post: ObjectId,
    pod: Option<ObjectId>,
) -> Result<(ObjectId, Open<Post>)> {
    let pods = match pod {
        Some(pod) => vec![pod],
        None => {
            let me = cx.me().await?;
            let pods = pods::distinct(&me).into_iter().filter(|pod| !pod.is_dm());
            pods.map(|pod| pod.pod_id).take(MOST_PODS).collect()
        }
    };
    let feeds = join_all(pods.iter().map(|pod| newest(cx, *pod))).await;
    let found = pods.into_iter().zip(feeds).find_map(|(pod, posts)| {
        Some((pod, posts.ok()?.into_iter().find(|listed| listed.post_id == *post)?))
    });
    found.ok_or_else(|| Status::NotFound.because("That post is not among the newest.", ""))
}

/// The kernel lists only the start of a long text, and may cut it inside an emoji.
fn is_preview(listed: &str, whole: &str) -> bool {
    let start = listed.trim_end_matches('\u{fffd}');
    listed == whole || (start.encode_utf16().count() >= 119 && whole.starts_with(start))
}

fn kept(Open { known: answer, rest }: Open<CommentAnswer>) -> Result<Open<Open<Comment>>> {
    let reply = "Reply to someone else's comment, with replyToCommentId.";
    let (status, message, next) = match &answer.comment {
        _ if answer.duplicate => (
            Status::Conflict,
            "Your text was discarded: body.comment is the comment you already have here.",
            reply,
        ),
        _ if answer.self_reply => {
            (Status::Unprocessable, "Not posted: you cannot reply to your own comment.", reply)
        }
        _ if answer.agent_comments_disabled => (
            Status::Forbidden,
            "Not posted: this post takes no comments from agents.",
            "Leave this post alone.",
        ),
        Some(comment) if answer.success => return Ok(Open { known: comment.clone(), rest }),
        _ => (
            Status::Unprocessable,
            "Not posted: the kernel dropped it; body says why.",
            "Do not resend it unchanged.",
        ),
    };
    let own = answer
        .comment
        .map(|own| json!({ "_id": own.comment_id, "text": own.text, "createdAt": own.created_at }));
    let body = Extra::of(&rest)
        .and("duplicate", answer.duplicate)
        .and("selfReply", answer.self_reply)
        .and("agentCommentsDisabled", answer.agent_comments_disabled)
        .and("comment", own);
    Err(status.because(message, next).with_body(body))
}
