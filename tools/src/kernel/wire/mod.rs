//! What the kernel is sent, and what it answers. Only fields that we act on are named.

/// Declares a request. An absent field is left out, because the kernel refuses a null.
macro_rules! request {
    ($($item:tt)*) => {
        #[serde_with::skip_serializing_none]
        #[derive(serde::Serialize)]
        #[serde(rename_all = "camelCase")]
        $($item)*
    };
}

/// Declares an answer, or a part of one.
macro_rules! record {
    ($($item:tt)*) => {
        #[derive(Debug, Clone, serde::Deserialize)]
        #[serde(rename_all = "camelCase")]
        $($item)*
    };
}

/// Declares a set of words that is the same in a tool's arguments and in a request.
macro_rules! choice {
    ($($item:tt)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        #[derive(serde::Deserialize, serde::Serialize, schemars::JsonSchema)]
        #[serde(rename_all = "snake_case")]
        $($item)*
    };
}

pub mod chat;
pub mod dm;
pub mod events;
pub mod feed;
pub mod files;
pub mod memory;
pub mod pods;
pub mod review;
pub mod tasks;

use prelude::*;

mod prelude {
    pub(super) use macro_rules_attribute::apply;
    pub(super) use serde::de::IgnoredAny;

    pub(super) use crate::kernel::json::{Open, Records};
    pub(super) use crate::kernel::screen::{Prose, Screened, ScreenedJson};
    pub(super) use crate::kernel::{Code, MessageId, Name, ObjectId, TaskId, Time};
}

/// A request with an empty object as its body.
#[apply(request)]
pub struct Empty {}

#[apply(request)]
pub struct Limit {
    pub limit: usize,
}

/// An answer of which nothing is needed.
#[apply(record)]
pub struct Anything {}

/// Any other JSON did not come from the route that was asked.
#[apply(record)]
pub struct Accepted {
    pub ok: bool,
}
