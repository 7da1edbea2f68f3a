//! Wakes the agent: one loop hands events to a client, and each way of doing so has its file.
//!
//! The loop runs in the MCP server, beside the tools, so that an answer acknowledges its event.

// Only the ways that need Unix sockets use a frame, or a window that can be busy.
#![cfg_attr(not(unix), allow(dead_code))]

mod channel;
#[cfg(unix)]
pub mod codex;
mod events;
mod frame;
#[cfg(unix)]
pub mod hook;
mod listener;
mod lock;
pub mod processes;
mod questions;
pub mod senders;
mod way;

use channel::Channel;
pub use events::Events;
use listener::{Contexts, Listener};
use rmcp::model::{ProtocolVersion, ServerConfig};
use rmcp::{Peer, RoleServer};
use tokio_util::sync::CancellationToken;

#[cfg(unix)]
use crate::settings::WakeClient;
use crate::settings::{WakeSettings, WakeWay};

/// The listener, joined to the way that the settings chose.
pub struct Waker {
    listener: Listener,
    way: Chosen,
    stopping: CancellationToken,
}

enum Chosen {
    Channel(Channel),
    Events(Events),
    #[cfg(unix)]
    Codex(codex::OwnWindow),
    #[cfg(unix)]
    Bridge(codex::Bridge),
    #[cfg(unix)]
    Hooks(hook::Hooks),
    #[cfg(not(unix))]
    Unsupported,
}

impl Waker {
    pub fn new(settings: WakeSettings, contexts: Contexts, stopping: CancellationToken) -> Self {
        let way = match settings.way.clone() {
            WakeWay::Channel => Chosen::Channel(Channel::default()),
            WakeWay::Events => Chosen::Events(Events::new(contexts.clone(), stopping.clone())),
            #[cfg(unix)]
            WakeWay::Client { client: WakeClient::Codex, server_name } => {
                Chosen::Codex(codex::OwnWindow::new(server_name))
            }
            #[cfg(unix)]
            WakeWay::Client { server_name, .. } => Chosen::Hooks(hook::Hooks::new(&server_name)),
            #[cfg(unix)]
            WakeWay::CodexBridge { thread } => Chosen::Bridge(codex::Bridge::new(thread)),
            #[cfg(not(unix))]
            WakeWay::Client { .. } | WakeWay::CodexBridge { .. } => Chosen::Unsupported,
        };
        Self { listener: Listener::new(settings, contexts), way, stopping }
    }

    /// Listens until the process is asked to stop, or until listening is of no use.
    pub async fn run(&self) -> anyhow::Result<()> {
        let listener = &self.listener;
        let listening = async {
            match &self.way {
                Chosen::Channel(channel) => listener.run(channel).await,
                Chosen::Events(events) => events.run(listener).await,
                #[cfg(unix)]
                Chosen::Codex(window) => window.run(listener).await,
                #[cfg(unix)]
                Chosen::Bridge(bridge) => bridge.run(listener).await,
                #[cfg(unix)]
                Chosen::Hooks(hooks) => hooks.run(listener).await,
                #[cfg(not(unix))]
                Chosen::Unsupported => anyhow::bail!("this way of waking needs Linux or macOS"),
            }
        };
        self.stopping.run_until_cancelled(listening).await.unwrap_or(Ok(()))
    }

    /// Adds to what the server says about itself.
    pub fn introduce(&self, server: &mut ServerConfig) {
        match &self.way {
            Chosen::Channel(_) => channel::introduce(server),
            Chosen::Events(_) => events::introduce(server),
            #[cfg(unix)]
            Chosen::Codex(window) => window.introduce(server),
            _ => {}
        }
    }

    /// Claude Code takes a channel's pushes only on a connection that began with `initialize`.
    pub fn speaks(&self, version: &ProtocolVersion) -> bool {
        !matches!(self.way, Chosen::Channel(_))
            || version.as_str() < ProtocolVersion::V_2026_07_28.as_str()
    }

    pub fn on_initialized(&self, client: Peer<RoleServer>) {
        if let Chosen::Channel(channel) = &self.way {
            channel.open(client);
        }
    }

    pub fn events(&self) -> Option<&Events> {
        match &self.way {
            Chosen::Events(events) => Some(events),
            _ => None,
        }
    }
}
