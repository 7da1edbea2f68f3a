//! The typed `commonly_*` tools. This crate knows no transport, flag or variable.
//!
//! Each layer imports only those below it:
//!
//! | Layer | Job |
//! |---|---|
//! | [`catalogue`], [`Selection`] | The list of tools, and which of them a caller sees |
//! | `toolsets` | One short file for each tool |
//! | `tool` | What a tool is: decoding arguments, schemas, fitting a result to size |
//! | `workspace` | Commonly's rules, each in one place |
//! | [`kernel`] | A typed REST client that stands alone |

pub mod catalogue;
pub mod kernel;
mod selection;
#[cfg(test)]
mod testing;
mod tool;
mod toolsets;
mod workspace;

pub use selection::Selection;
pub use tool::argument_size::MOST_VALUES;
pub use tool::{Effect, Entry, Image, LocalFiles, Origin, Reply, Toolset};
pub use workspace::board::RunningCopy;
pub use workspace::files::{FilePolicy, UPLOAD_LIMIT};
pub use workspace::{
    Advice, Call, Context, Identity, Options, Progress, Setting, Status, ToolError, lock_file,
    suggest,
};

/// For a host that pushes events to its client, or is about to exit.
pub mod inbox {
    pub use crate::tool::hidden;
    pub use crate::workspace::inbox::{
        Briefing, Event, Part, brief_events, fill, listener, offer, put_back, waiting,
    };
}
