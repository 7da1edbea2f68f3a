//! Commonly's rules, each in one place. This layer knows the kernel client, and no tool.
//!
//! | Home | Owns |
//! |---|---|
//! | [`pods`] | Who the caller is; from a pod's name or link to its id |
//! | [`people`] | Who is in a pod; from any name to one member; which handle wakes them |
//! | [`history`] | The order of messages, paging and scanning |
//! | [`unread`] | The unread hold; nothing is marked read that the model was not shown |
//! | [`publish`] | Sending text, finding out what happened, and saying who will not hear |
//! | [`inbox`] | Taking, holding and acknowledging events |
//! | [`memory`] | Read, merge, write and confirm, under one lock |
//! | [`board`], [`feed`], [`files`] | Tasks; posts and comments; files |
//! | [`news`], [`search`] | Reading across all pods |
//! | [`outcome`], [`turn`] | A write whose answer was lost; writes that would race |

mod advice;
pub mod board;
mod context;
mod error;
pub mod extra;
pub mod feed;
pub mod files;
pub mod history;
mod identity;
pub mod inbox;
pub mod links;
pub mod lock_file;
mod machine_lock;
pub mod memory;
pub mod news;
pub mod outcome;
pub mod people;
pub mod pods;
pub mod publish;
mod recent;
mod screening;
pub mod search;
pub mod suggest;
pub mod turn;
pub mod unread;

pub use context::{Call, Context, Options, Progress, Routes};
pub use error::{Advice, Result, Setting, Status, ToolError};
pub use identity::Identity;

/// What every home needs.
mod prelude {
    pub(super) use super::{Context, Result, Routes, Status, ToolError};
    pub(super) use crate::kernel::json::{Open, Rest};
    pub(super) use crate::kernel::screen::{Prose, Screened};
    pub(super) use crate::kernel::{MessageId, Name, ObjectId, TaskId, Time, lock, routes};
}
