//! Lets one window of this machine listen for an agent. The system frees the lock if it dies.

use std::path::PathBuf;
use std::time::Duration;

use commonly_tools::kernel::wire::pods::Installations;
use commonly_tools::lock_file::LockFile;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use crate::settings::wake_folder;

const RETRY: Duration = Duration::from_millis(500);

pub struct AgentLock {
    path: PathBuf,
    held: Option<LockFile>,
}

impl AgentLock {
    /// It is named after the agent and not its token, of which it may have several.
    pub fn new(kernel: &str, me: &Installations) -> Self {
        let instance = me.instance_id.as_deref().unwrap_or_default();
        let name = format!("{} {instance} {kernel}", me.agent_name);
        let name = utf8_percent_encode(&name, NON_ALPHANUMERIC).to_string();
        Self { path: wake_folder().join(name), held: None }
    }

    pub async fn take(&mut self) {
        if self.held.is_none() {
            self.held = LockFile::wait_for(&self.path, RETRY).await;
        }
    }

    /// Where no file can be locked, every window listens. Each event still goes to only one.
    pub fn try_take(&mut self) -> bool {
        if self.held.is_none() {
            let Ok(taken) = LockFile::try_take(&self.path) else { return true };
            self.held = taken;
        }
        self.held.is_some()
    }

    pub fn free(&mut self) {
        self.held = None;
    }
}
