//! Where a hook finds its window's server, and what the two say: one hello and one verdict.

use std::os::unix::process::parent_id;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::settings::wake_folder;

pub fn socket(server_name: &str) -> PathBuf {
    wake_folder().join(format!("{}-{server_name}", parent_id()))
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Moment {
    /// A turn has begun.
    Busy,
    /// No turn is running, and the hook can wait for as long as it takes.
    Idle,
    /// A turn is ending, and the hook is holding it up.
    Passing,
}

#[derive(Serialize, Deserialize)]
pub struct Hello {
    pub moment: Moment,
    /// The client's id of the turn that has begun or ended.
    pub turn: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Verdict {
    /// What to wake the agent with. Without it, the hook ends in silence.
    pub text: Option<String>,
}
