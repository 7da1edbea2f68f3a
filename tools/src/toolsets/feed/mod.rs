//! A pod's feed: posts and their comments.

pub mod create_post;
pub mod get_posts;
pub mod post_thread_comment;
