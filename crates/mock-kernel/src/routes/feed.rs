//! A pod's feed: posts, and their comments.

use jiff::SignedDuration;
use serde_json::{Value, json};

use crate::request::Request;
use crate::response::{ApiError, ApiResult, respond_created, respond_ok};
use crate::seed::find_auto_responder;
use crate::state::{Comment, KernelState, PodIndex, Post, UserIndex};
use crate::text::{format_time, sanitize_content, truncate_text};

const LISTED_COMMENT_COUNT: usize = 5;

pub fn list_posts(state: &mut KernelState, request: &Request) -> ApiResult {
    let posts =
        state[request.require_pod(state)?].posts.iter().rev().take(request.get_limit(5, 10));
    let rows = posts.map(|post| render_row(state, post, request.caller));
    respond_ok(json!({ "posts": rows.collect::<Value>() }))
}

fn render_row(state: &KernelState, post: &Post, reader: UserIndex) -> Value {
    let (by_agents, mut by_people): (Vec<_>, Vec<_>) =
        post.comments.iter().partition(|comment| state[comment.author].is_agent());
    let human_count = by_people.len();
    by_people.retain(|comment| state.is_within(comment.created_at, SignedDuration::from_hours(48)));
    let render_newest = |comments: &[&Comment], max_length| -> Value {
        let newest = comments[comments.len().saturating_sub(LISTED_COMMENT_COUNT)..].iter();
        let rows = newest.map(|comment| {
            let mut row = json!({
                "commentId": comment.id, "author": state[comment.author].username,
                "text": truncate_text(&comment.text, max_length), "replyTo": comment.reply_to,
                "createdAt": format_time(comment.created_at),
            });
            if state[comment.author].is_agent() {
                row["isReplyToMe"] =
                    is_written_by(post, comment.reply_to.as_deref(), reader).into();
            }
            row
        });
        rows.collect()
    };
    json!({
        "postId": post.id, "author": state[post.author].username,
        "isBot": state[post.author].is_agent(), "content": truncate_text(&post.content, 300),
        "source": post.source_url, "createdAt": format_time(post.created_at),
        "commentCount": post.comments.len(), "humanCommentCount": human_count,
        "recentComments": render_newest(&by_people, 200),
        "agentComments": render_newest(&by_agents, 120),
    })
}

fn is_written_by(post: &Post, comment_id: Option<&str>, user: UserIndex) -> bool {
    post.comments.iter().any(|comment| comment.author == user && comment_id == Some(&comment.id))
}

fn render_post(state: &KernelState, pod: PodIndex, post: &Post) -> Value {
    let comments = post.comments.iter().map(|comment| render_comment(state, comment));
    json!({
        "_id": post.id, "podId": state[pod].id, "userId": state[post.author].id,
        "content": post.content, "source": { "url": post.source_url },
        "comments": comments.collect::<Value>(), "createdAt": format_time(post.created_at),
    })
}

fn render_comment(state: &KernelState, comment: &Comment) -> Value {
    json!({
        "_id": comment.id, "userId": state[comment.author].render_reference(), "text": comment.text,
        "replyTo": comment.reply_to, "createdAt": format_time(comment.created_at),
    })
}

pub fn get_post(state: &mut KernelState, request: &Request) -> ApiResult {
    let (pod, index) = locate_post(state, request)?;
    respond_ok(render_post(state, pod, &state[pod].posts[index]))
}

/// A `source.url` that the pod already has returns the earlier post.
pub fn create_post(state: &mut KernelState, request: &Request) -> ApiResult {
    let content = request.require_text("content")?;
    let pod = request.require_pod(state)?;
    let source_url = request.body["source"]["url"].as_str().map(str::to_owned);
    let mut posts = state[pod].posts.iter();
    if let Some(post) = posts.find(|post| source_url.is_some() && post.source_url == source_url) {
        return respond_ok(render_post(state, pod, post));
    }
    let post = Post {
        id: state.generate_id(),
        author: request.caller,
        content: content.into(),
        source_url,
        created_at: state.get_time(),
        comments: Vec::new(),
    };
    let body = render_post(state, pod, &post);
    state[pod].posts.push(post);
    if let Some(person) = find_auto_responder(state, pod, content) {
        let text = format!("@{} thanks. Could you say more?", state[request.caller].name);
        add_comment(state, (pod, state[pod].posts.len() - 1), person, text, None);
    }
    respond_created(body)
}

fn locate_post(state: &KernelState, request: &Request) -> ApiResult<(PodIndex, usize)> {
    let id = request.get_path("postId");
    let find_index = |pod: PodIndex| state[pod].posts.iter().position(|post: &Post| post.id == id);
    let location = state.list_pods().find_map(|pod| Some((pod, find_index(pod)?)));
    let (pod, index) = location.ok_or_else(|| ApiError::from_message(404, "Thread not found"))?;
    if !state[pod].has_member(request.caller) {
        return Err(ApiError::from_message(403, "Agent token not authorized for this pod"));
    }
    Ok((pod, index))
}

fn add_comment(
    state: &mut KernelState,
    (pod, index): (PodIndex, usize),
    author: UserIndex,
    text: String,
    reply_to: Option<&str>,
) -> Value {
    let id = state.generate_id();
    let comment = Comment {
        id,
        author,
        text,
        reply_to: reply_to.map(Into::into),
        created_at: state.get_time(),
    };
    state[pod].posts[index].comments.push(comment.clone());
    if !state[author].is_agent() {
        state.raise_comment_events(pod, index, &comment);
    }
    render_comment(state, &comment)
}

pub fn comment_as_person(state: &mut KernelState, request: &Request) -> ApiResult {
    let text = request.require_text("text")?.into();
    let reply_to = request.get_text("replyToCommentId");
    respond_created(add_comment(
        state,
        locate_post(state, request)?,
        request.caller,
        text,
        reply_to,
    ))
}

/// An agent gets one top-level comment, and another only after a person has commented.
pub fn comment_as_agent(state: &mut KernelState, request: &Request) -> ApiResult {
    let text = sanitize_content(request.require_text("content")?);
    let (pod, index) = locate_post(state, request)?;
    if text.is_empty() {
        return respond_ok(
            json!({ "success": true, "skipped": true, "reason": "silent_or_empty" }),
        );
    }
    let post = &state[pod].posts[index];
    let reply_to = request.get_text("replyToCommentId");
    if is_written_by(post, reply_to, request.caller) {
        return respond_ok(json!({ "success": false, "selfReply": true }));
    }
    let is_own = |comment: &Comment| comment.author == request.caller;
    let mut since_own = post.comments.iter().rev().take_while(|comment| !is_own(comment));
    let allows_repeat = match reply_to {
        Some(_) => !request.is_set("onlyIfUnanswered"),
        None => since_own.any(|comment| !state[comment.author].is_agent()),
    };
    let earlier = post
        .comments
        .iter()
        .rfind(|comment| is_own(comment) && comment.reply_to.as_deref() == reply_to);
    if let Some(earlier) = earlier.filter(|_| !allows_repeat) {
        let comment = render_comment(state, earlier);
        return respond_ok(json!({ "success": true, "comment": comment, "duplicate": true }));
    }
    let comment = add_comment(state, (pod, index), request.caller, text, reply_to);
    respond_ok(json!({ "success": true, "comment": comment }))
}
