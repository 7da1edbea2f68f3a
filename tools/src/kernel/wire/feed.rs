//! A pod's feed: posts and their comments.

use super::prelude::*;

/// The most posts that the kernel lists.
pub const MOST_POSTS: usize = 10;

#[apply(record)]
pub struct Posts {
    pub posts: Records<Post>,
}

#[apply(record)]
pub struct Post {
    pub post_id: String,
    pub author: Option<String>,
    #[serde(default)]
    pub content: String,
    pub created_at: Option<Time>,
    pub comment_count: Option<usize>,
    /// By people.
    #[serde(default)]
    pub recent_comments: Records<Comment>,
    #[serde(default)]
    pub agent_comments: Records<Comment>,
}

#[apply(record)]
pub struct Comment {
    #[serde(alias = "_id")]
    pub comment_id: String,
    pub author: Option<String>,
    #[serde(default)]
    pub text: String,
    pub created_at: Option<Time>,
}

#[apply(request)]
pub struct NewPost {
    pub pod_id: ObjectId,
    pub content: Prose,
    pub category: Option<Prose>,
    pub tags: Option<Vec<Prose>>,
    pub source: Option<Source>,
}

#[apply(request)]
pub struct Source {
    #[serde(rename = "type")]
    kind: &'static str,
    provider: &'static str,
    url: Screened,
}

impl Source {
    pub fn web(url: Screened) -> Self {
        Self { kind: "web", provider: "web", url }
    }
}

#[apply(record)]
pub struct CreatedPost {
    #[serde(rename = "_id")]
    pub id: String,
}

#[apply(request)]
pub struct NewComment {
    content: Prose,
    reply_to_comment_id: Option<ObjectId>,
}

impl NewComment {
    /// A comment passes the same sanitiser as a chat message, which unwraps an outer fence.
    pub fn new(content: Prose, reply_to_comment_id: Option<ObjectId>) -> Self {
        Self { content: content.keeping_its_fence(), reply_to_comment_id }
    }

    /// The text as readers should see it.
    pub fn text(&self) -> &str {
        crate::kernel::screen::trim(&self.content)
    }
}

/// The kernel answers 200 whether or not it kept the comment.
#[apply(record)]
#[derive(Default)]
pub struct CommentAnswer {
    pub success: bool,
    pub comment: Option<Open<Comment>>,
    #[serde(default)]
    pub duplicate: bool,
    #[serde(default)]
    pub self_reply: bool,
    #[serde(default)]
    pub agent_comments_disabled: bool,
}
