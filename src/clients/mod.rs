//! Each MCP client's config format, shared by `setup` and `doctor`.

mod config;
mod connection;
mod delta;
mod document;
mod entry;
mod environment;
mod folder_trust;
mod history;
mod hooks;
pub mod json;
mod place;
mod revert;
mod seat;
mod storage;
mod token_file;
mod toml;

use std::path::{Path, PathBuf};

pub use config::Config;
pub use connection::Held;
pub use document::{Document, Edit, Format};
pub use entry::{APPROVAL_MODE, Entry};
pub use environment::Unexpanded;
pub use folder_trust::gemini_trusts;
pub use history::{History, Record};
pub use hooks::Hooks;
pub use place::{Place, Scope, project_root};
pub use seat::{Obstacle, Seat};
pub use token_file::TokenFile;

use crate::settings::Problem;
use crate::settings::environment::{
    application_data, claude_desktop_folder, claude_folder, codex_folder, gemini_folder, home,
};

/// Where `setup` keeps tokens, and its records for `--undo`.
pub fn own_folder() -> Result<PathBuf, Problem> {
    Ok(home()?.join(".commonly").join(crate::NAME))
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Client {
    Codex,
    Claude,
    ClaudeDesktop,
    Cursor,
    Gemini,
    Vscode,
}

impl Client {
    /// The config that applies in every folder.
    pub fn user_config(self) -> Result<PathBuf, Problem> {
        Ok(match self {
            Self::Codex => codex_folder()?.join("config.toml"),
            Self::Claude => claude_folder()?.join(".claude.json"),
            Self::ClaudeDesktop => claude_desktop_folder()?.join("claude_desktop_config.json"),
            Self::Cursor => home()?.join(".cursor/mcp.json"),
            Self::Gemini => gemini_folder()?.join("settings.json"),
            Self::Vscode => application_data()?.join("Code/User/mcp.json"),
        })
    }

    /// The config that a project may carry, relative to its root.
    pub fn project_config(self) -> Option<&'static Path> {
        Some(Path::new(match self {
            Self::Codex => ".codex/config.toml",
            Self::Claude => ".mcp.json",
            Self::ClaudeDesktop => return None,
            Self::Cursor => ".cursor/mcp.json",
            Self::Gemini => ".gemini/settings.json",
            Self::Vscode => ".vscode/mcp.json",
        }))
    }

    fn servers_key(self) -> &'static str {
        match self {
            Self::Codex => "mcp_servers",
            Self::Vscode => "servers",
            Self::Claude | Self::ClaudeDesktop | Self::Cursor | Self::Gemini => "mcpServers",
        }
    }

    fn format(self) -> Format {
        match self {
            Self::Codex => Format::Toml,
            Self::Claude | Self::ClaudeDesktop => Format::Json(json::Dialect::Strict),
            Self::Gemini => Format::Json(json::Dialect::Comments),
            Self::Cursor | Self::Vscode => Format::Json(json::Dialect::Jsonc),
        }
    }
}
