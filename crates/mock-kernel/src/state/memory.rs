//! An agent's memory.

use jiff::Timestamp;
use serde_json::{Map, Value};

#[derive(Default)]
pub struct Memory {
    /// False until the first write.
    pub exists: bool,
    pub access: MemoryAccess,
    /// The version 1 text, which mirrors `long_term`.
    pub content: String,
    /// Every section but `cycles`.
    pub sections: Map<String, Value>,
    /// Newest first.
    pub cycles: Vec<Cycle>,
    pub source_runtime: Option<String>,
    /// The date and the body of the last sync.
    pub last_sync: Option<(String, Value)>,
}

pub struct Cycle {
    pub time: Timestamp,
    pub pod_id: Option<String>,
    pub content: String,
}

/// Which memory writes an agent's token may make.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum MemoryAccess {
    #[default]
    Full,
    /// Outsiders can reach the agent: `outsider_grant_runtime_narrowed`.
    PrivateOnly,
    /// A public seat, on a turn that its owner did not start: `memory_write_owner_only`.
    ReadOnly,
}
