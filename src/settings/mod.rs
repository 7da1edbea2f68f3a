//! Reads flags, variables and the Commonly CLI's files. No other module reads a variable.

mod address;
mod cli_files;
mod connection;
pub mod contract_secrets;
mod dotenv;
pub mod environment;
mod filters;
mod flags;
mod problem;
pub mod text;
mod token;
mod variables;
mod wake;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub use address::{endpoint, is_loopback, parse_url};
pub use cli_files::{agent_names, agent_path};
use commonly_tools::kernel::wire::chat::Receipt;
use commonly_tools::kernel::wire::tasks::CopyId;
use commonly_tools::{FilePolicy, Options, RunningCopy, Selection};
pub use connection::{Connection, Sourced};
pub use filters::FilterFlags;
pub use flags::ConnectionFlags;
pub use problem::{CODEX_VARIABLES, Problem, advice};
pub use token::{Credential, TOKEN_VARIABLES, check_token, is_token_set};
use variables::variable;
pub use wake::{
    ANYONE, DEFAULT_SERVER_NAME, Senders, WakeClient, WakeFlags, WakeSettings, WakeWay, wake_folder,
};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Settings {
    pub connection: Connection,
    pub selection: Selection,
    pub options: Arc<Options>,
    /// The first wrong setting other than the URL and token. A stdio server starts all the same.
    pub problem: Option<Problem>,
}

impl Settings {
    /// Call this before anything opens a file: it may read an inherited descriptor.
    pub fn resolve(connection: ConnectionFlags, filters: &FilterFlags) -> Self {
        let mut problem = None;
        let sandbox = connection.sandbox;
        let connection = Connection::new(connection);
        let options = Options {
            timeout: noting(timeout(), &mut problem).unwrap_or(DEFAULT_TIMEOUT),
            files: FilePolicy::Local {
                working_dir: std::env::current_dir().unwrap_or_default(),
                home: std::env::home_dir(),
                extra_roots: (variable("COMMONLY_ATTACH_ROOTS").iter())
                    .flat_map(std::env::split_paths)
                    .collect(),
            },
            documents: crate::documents::reader().into(),
            lock_folder: Some(lock_folder()),
            running_copy: read_running_copy(),
            public_seat: noting(filters::is_public_seat(), &mut problem).unwrap_or(true),
            receipt: receipt(),
            ui_card_catalogue: filters.ui_cards(),
            sandbox,
            advice,
        };
        let selection = noting(filters.selection(), &mut problem);
        let selection = selection.unwrap_or_else(|| filters.fallback_selection());
        Self { connection, selection, options: Arc::new(options), problem }
    }

    /// The settings of a stdio server, and how it wakes its client if that is asked for and can
    /// work. If it cannot, `problem` says why.
    pub fn with_wake(
        connection: ConnectionFlags,
        mut filters: FilterFlags,
        flags: WakeFlags,
    ) -> (Self, Option<WakeSettings>) {
        let wake = WakeSettings::resolve(flags, &filters);
        filters.wakes = matches!(wake, Ok(Some(_)));
        let mut settings = Self::resolve(connection, &filters);
        let wake = noting(wake, &mut settings.problem).flatten();
        (settings, wake)
    }
}

/// The value of a setting, or `None` after keeping its problem if that is the first.
fn noting<T>(setting: Result<T, Problem>, first: &mut Option<Problem>) -> Option<T> {
    setting.map_err(|problem| first.get_or_insert(problem)).ok()
}

/// It follows only the home folder, because clients pass on different sets of other variables.
fn lock_folder() -> PathBuf {
    match std::env::home_dir().filter(|home| home.is_dir()) {
        Some(home) => home.join(".cache").join(crate::NAME).join("locks"),
        None => std::env::temp_dir().join("commonly-mcp-locks"),
    }
}

/// An invalid `COMMONLY_COPY_ID` counts as unset, as it does for the kernel and the Commonly CLI.
fn read_running_copy() -> RunningCopy {
    let id = variable("COMMONLY_COPY_ID").and_then(|id| CopyId::parse(&id).ok());
    id.map_or(RunningCopy::Process, RunningCopy::Named)
}

fn timeout() -> Result<Duration, Problem> {
    let Some(text) = variable("COMMONLY_MCP_TIMEOUT_SECONDS") else { return Ok(DEFAULT_TIMEOUT) };
    let seconds = text.parse().ok().filter(|seconds| (0.1..=3600.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or_else(|| {
        Problem::new(
            format!("COMMONLY_MCP_TIMEOUT_SECONDS is {text:?}."),
            "Set it to a number from 0.1 to 3600.",
        )
    })
}

/// Which adapter and model write the messages. A bad value is left out, so that posts still work.
fn receipt() -> Option<Receipt> {
    let mut receipt: serde_json::Map<_, _> =
        serde_json::from_str(&variable("COMMONLY_REPLY_RECEIPT")?).ok()?;
    receipt.retain(|_, value| value.is_string());
    serde_json::from_value(receipt.into()).ok()
}
