//! This program as its own document parser: the server starts it again for each file.

use std::path::PathBuf;

use commonly_documents::{Limits, Reader};

const CHILD_ARGUMENT: &str = "--parse-document";

/// Whether this process was started by [`reader`].
pub fn is_child() -> bool {
    std::env::args_os().nth(1).is_some_and(|argument| argument == CHILD_ARGUMENT)
}

pub fn reader() -> Reader {
    Reader::new(this_program(), [CHILD_ARGUMENT], Limits::default())
}

fn this_program() -> PathBuf {
    if cfg!(target_os = "linux") {
        // This still works after an upgrade has replaced the file.
        "/proc/self/exe".into()
    } else {
        std::env::current_exe().unwrap_or_default()
    }
}
