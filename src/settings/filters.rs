//! The flags and variables that choose which tools are offered.

use std::path::PathBuf;

use commonly_tools::catalogue::CHECKPOINT_TOOL;
use commonly_tools::{Selection, Toolset};

use super::problem::Problem;
use super::variables::{switch, variable};

#[derive(Debug, Default, Clone, clap::Args)]
#[command(next_help_heading = "Tool selection")]
pub struct FilterFlags {
    /// Offer only these toolsets, comma-separated [env: COMMONLY_MCP_TOOLSETS]
    #[arg(long, value_name = "LIST")]
    pub toolsets: Option<String>,
    /// Offer only these tools, beside any --toolsets [env: COMMONLY_MCP_TOOLS]
    #[arg(long, value_name = "LIST")]
    pub tools: Option<String>,
    /// Offer no tool that changes anything [env: COMMONLY_MCP_READ_ONLY]
    #[arg(long)]
    pub read_only: bool,
    /// Add commonly_wait_for_events; never beside `commonly agent run` [env: COMMONLY_MCP_INBOX]
    #[arg(long)]
    pub inbox: bool,
    /// Replace the bundled UI card catalogue with this JSON file [env: COMMONLY_MCP_UI_CARDS]
    #[arg(long, value_name = "FILE")]
    pub ui_cards: Option<PathBuf>,
    /// Events are pushed, so the agent needs the tools that read and acknowledge them.
    #[arg(skip)]
    pub wakes: bool,
}

impl FilterFlags {
    pub fn selection(&self) -> Result<Selection, Problem> {
        let list = |flag: &Option<String>, name| {
            flag.clone().or_else(|| variable(name)).unwrap_or_default()
        };
        let toolsets = list(&self.toolsets, "COMMONLY_MCP_TOOLSETS");
        let mut selection = Selection::named(&toolsets, &list(&self.tools, "COMMONLY_MCP_TOOLS"))
            .map_err(|what| {
            Problem::new(
                what,
                "Correct --toolsets or --tools, or COMMONLY_MCP_TOOLSETS or COMMONLY_MCP_TOOLS.",
            )
        })?;
        if self.inbox || self.wakes || switch("COMMONLY_MCP_INBOX")? {
            selection = selection.adding(|entry| entry.toolset == Toolset::Inbox);
        }
        if self.wakes {
            selection = selection.adding(|entry| entry.name == CHECKPOINT_TOOL);
        }
        Ok(self.restricted(selection, self.is_read_only()?))
    }

    pub fn is_read_only(&self) -> Result<bool, Problem> {
        Ok(self.read_only || switch("COMMONLY_MCP_READ_ONLY")?)
    }

    /// What to list when a filter is wrong, so that a call can carry the explanation.
    pub(super) fn fallback_selection(&self) -> Selection {
        let default = Selection::everything().keeping(|entry| entry.toolset != Toolset::Inbox);
        self.restricted(default, self.is_read_only().unwrap_or(true))
    }

    pub(super) fn ui_cards(&self) -> Option<PathBuf> {
        self.ui_cards.clone().or_else(|| variable("COMMONLY_MCP_UI_CARDS").map(Into::into))
    }

    fn restricted(&self, mut selection: Selection, read_only: bool) -> Selection {
        let withheld = variable("COMMONLY_MCP_WITHHELD_TOOLS");
        if withheld.is_some() || is_public_seat().unwrap_or(true) {
            selection = selection.restricted(&withheld.unwrap_or_default());
        }
        if read_only { selection.read_only() } else { selection }
    }
}

pub(super) fn is_public_seat() -> Result<bool, Problem> {
    switch("COMMONLY_MCP_PUBLIC_SEAT")
}
