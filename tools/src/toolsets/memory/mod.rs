//! The agent's own memory, and what teammates share of theirs.

mod edits;
pub mod log_cycle;
pub mod read;
pub mod save;
pub mod write;
