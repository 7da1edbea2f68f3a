//! The tools, one short file for each. A tool calls the workspace, and never another tool.

/// Declares a tool's arguments. A field's doc comment is its description.
macro_rules! arguments {
    ($($item:tt)*) => {
        #[derive(serde::Deserialize, schemars::JsonSchema)]
        #[serde(rename_all = "camelCase")]
        $($item)*
    };
}

/// Declares what a model is shown. `None` is left out.
macro_rules! view {
    ($($item:tt)*) => {
        #[serde_with::skip_serializing_none]
        #[derive(serde::Serialize, schemars::JsonSchema)]
        #[serde(rename_all = "camelCase")]
        $($item)*
    };
}

/// Lists routes by name.
macro_rules! routes {
    ($($name:ident),*) => {
        &[$(&crate::kernel::routes::$name.spec),*]
    };
}

pub mod chat;
pub mod dm;
pub mod feed;
pub mod files;
pub mod inbox;
pub mod memory;
pub mod pods;
pub mod review;
pub mod tasks;
mod views;

/// What every tool needs.
mod prelude {
    pub(super) use macro_rules_attribute::apply;
    pub(super) use serde_json::{Map, Value};

    pub(super) use super::views::*;
    pub(super) use crate::kernel::json::Open;
    pub(super) use crate::kernel::{MessageId, Name, ObjectId, TaskId, Time, routes, wire};
    pub(super) use crate::tool::arguments::offset;
    pub(super) use crate::tool::{Effect, Origin, Tool, Toolset, fit};
    pub(super) use crate::workspace::extra::Extra;
    pub(super) use crate::workspace::links::MessageRef;
    pub(super) use crate::workspace::pods::PodRef;
    pub(super) use crate::workspace::{Context, Result, Routes, Status, ToolError};
}
