//! Finds text anywhere in the agent's pods: chat, tasks, the feed and file names.

mod hits;
mod matcher;
mod sweep;
mod task_texts;

pub use hits::{Hit, Kind};
pub use matcher::{Matcher, one_line, preview};
pub use sweep::{Coverage, Query, sweep};
