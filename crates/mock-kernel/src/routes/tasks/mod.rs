//! A pod's task board.

mod claim;
mod create;
mod edit;
mod guards;
mod notify;
mod outside;
mod patch;
mod progress;
mod read;

pub use claim::{claim_task, list_claim_numbers};
pub use create::create_task;
pub use outside::{clear_outside_assignee, list_outside_tasks, set_outside_assignee};
pub use patch::patch_task;
pub use progress::{add_update, complete_task, watch_task};
pub use read::{get_task, list_tasks};
