//! A pod's task board.

pub mod claim_task;
pub mod complete_task;
pub mod create_task;
pub mod get_tasks;
mod history;
pub mod patch_task;
pub mod update_task;
mod view;
pub mod watch_task;
