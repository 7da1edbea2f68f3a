//! Whether a mention wakes the client, in which way, and whose mention may.

use std::path::PathBuf;

use super::filters::FilterFlags;
use super::lock_folder;
use super::problem::Problem;
use super::variables::{switch, variable};

pub const DEFAULT_SERVER_NAME: &str = "commonly";
/// In a list of senders, this stands for every sender.
pub const ANYONE: &str = "*";

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum WakeClient {
    Codex,
    Claude,
    Gemini,
}

#[derive(Debug, Default, clap::Args)]
#[command(next_help_heading = "Waking (never beside `commonly agent run`)")]
#[command(group = clap::ArgGroup::new("way").conflicts_with_all(["http", "read_only"]))]
pub struct WakeFlags {
    /// Start a turn in this client on a mention; `setup CLIENT --wake` arranges it
    #[arg(long, value_name = "CLIENT", group = "way")]
    wake: Option<WakeClient>,
    /// Usernames or ids that may wake the agent beside its owner, or * for anyone
    #[arg(long, value_name = "WHO", value_delimiter = ',')]
    wake_from: Vec<String>,
    /// What the client calls this server, if not "commonly"
    #[arg(long, value_name = "NAME", requires = "wake")]
    server_name: Option<String>,
    /// Push mentions into Claude Code as a channel [env: COMMONLY_MCP_CHANNEL]
    #[arg(long, group = "way")]
    channel: bool,
    /// Offer mentions through the MCP Events extension [env: COMMONLY_MCP_EVENTS]
    #[arg(long, group = "way")]
    events: bool,
    /// Serve no tools, and queue mentions in the Codex window that is open in this folder
    /// [env: COMMONLY_MCP_CODEX_BRIDGE]
    #[arg(long, group = "way")]
    codex_bridge: bool,
    /// The thread for --codex-bridge [env: COMMONLY_MCP_CODEX_THREAD]
    #[arg(long, value_name = "ID")]
    codex_thread: Option<String>,
}

#[derive(Debug, Clone)]
pub enum WakeWay {
    Client { client: WakeClient, server_name: String },
    Channel,
    Events,
    CodexBridge { thread: Option<String> },
}

#[derive(Debug, Clone, Default)]
pub struct Senders {
    /// If there are any, these user ids take the owner's place.
    pub in_place_of_owner: Vec<String>,
    /// Usernames, user ids or [`ANYONE`].
    pub others: Vec<String>,
}

pub struct WakeSettings {
    pub way: WakeWay,
    pub senders: Senders,
    /// Open questions wake the agent too, not only mentions.
    pub questions: bool,
}

impl WakeSettings {
    /// `None` unless a flag or a variable asks for waking.
    pub(super) fn resolve(
        flags: WakeFlags,
        filters: &FilterFlags,
    ) -> Result<Option<Self>, Problem> {
        let Some(way) = flags.way()? else { return Ok(None) };
        if filters.is_read_only()? {
            let what = "Waking takes events from the inbox, so it excludes read-only mode.";
            return Err(Problem::new(what, "Turn one of them off."));
        }
        let allowed = variable("COMMONLY_MCP_CHANNEL_ALLOW").unwrap_or_default();
        let senders = Senders {
            in_place_of_owner: names(allowed.split(',')),
            ..Senders::beside_owner(&flags.wake_from)
        };
        Ok(Some(Self { way, senders, questions: switch("COMMONLY_MCP_CHANNEL_QUESTIONS")? }))
    }
}

impl Senders {
    pub fn beside_owner(others: &[impl AsRef<str>]) -> Self {
        let others = names(others.iter().flat_map(|list| list.as_ref().split(',')));
        Self { in_place_of_owner: Vec::new(), others }
    }
}

impl WakeFlags {
    fn way(&self) -> Result<Option<WakeWay>, Problem> {
        let server_name = self.server_name.as_deref().unwrap_or(DEFAULT_SERVER_NAME).into();
        let thread = self.codex_thread.clone().or_else(|| variable("COMMONLY_MCP_CODEX_THREAD"));
        let is_bridge = self.codex_bridge || switch("COMMONLY_MCP_CODEX_BRIDGE")?;
        let asked = [
            self.wake.map(|client| WakeWay::Client { client, server_name }),
            (self.channel || switch("COMMONLY_MCP_CHANNEL")?).then_some(WakeWay::Channel),
            (self.events || switch("COMMONLY_MCP_EVENTS")?).then_some(WakeWay::Events),
            is_bridge.then_some(WakeWay::CodexBridge { thread }),
        ];
        let mut asked = asked.into_iter().flatten();
        match (asked.next(), asked.next()) {
            (way, None) => Ok(way),
            _ => Err(Problem::new(
                "--wake, --channel, --events and --codex-bridge would take each other's events.",
                "Leave only one of them on, as a flag or as a variable.",
            )),
        }
    }
}

fn names<'a>(written: impl Iterator<Item = &'a str>) -> Vec<String> {
    let names = written.map(|name| name.trim().trim_start_matches('@'));
    names.filter(|name| !name.is_empty()).map(Into::into).collect()
}

/// Where listeners keep their locks, and the sockets on which hooks reach them.
pub fn wake_folder() -> PathBuf {
    lock_folder().with_extension("wake")
}
