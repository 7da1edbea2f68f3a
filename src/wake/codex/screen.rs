//! Tells whether a Codex window is open, which the daemon does not say.
//!
//! Each window serves its threads some tools on a loopback port. That port closes with it.

use std::net::SocketAddr;
use std::time::Duration;

use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};

use super::daemon::{Daemon, Thread};
use crate::wake::way::Window;

const WINDOWS_SERVER: &str = "codex_tui";
const CHECK_EVERY: Duration = Duration::from_secs(1);
/// The daemon says nothing when a window takes up a thread that is already loaded.
const LOOK_AGAIN: Duration = Duration::from_secs(10);

/// Two threads with the same screen were opened in the same window.
#[derive(Clone, Copy, PartialEq)]
pub struct Screen(SocketAddr);

impl Screen {
    pub async fn of(daemon: &mut Daemon, thread: &Thread) -> anyhow::Result<Option<Self>> {
        let origin = daemon.server(thread, WINDOWS_SERVER).await?.http_origin;
        let address = origin.and_then(|origin| origin.strip_prefix("http://")?.parse().ok());
        Ok(address.filter(|address: &SocketAddr| address.ip().is_loopback()).map(Self))
    }

    pub async fn is_open(self) -> bool {
        TcpStream::connect(self.0).await.is_ok()
    }
}

/// What one look at the daemon found.
#[derive(Default)]
pub struct Sight {
    pub window: Window,
    pub thread: String,
    screen: Option<Screen>,
}

impl Sight {
    /// A thread whose window cannot be told counts as shown.
    pub async fn of(thread: &Thread, screen: Option<Screen>) -> Self {
        if let Some(screen) = screen
            && !screen.is_open().await
        {
            return Self::default();
        }
        let window = if thread.is_busy() { Window::Busy } else { Window::Idle };
        Self { window, thread: thread.id.clone(), screen }
    }

    /// Returns when another look may find something else, and says whether the daemon said so.
    pub async fn until_stale(&self, daemon: &mut Daemon) -> anyhow::Result<bool> {
        let closing = async {
            let Some(screen) = self.screen else { return std::future::pending().await };
            while screen.is_open().await {
                sleep(CHECK_EVERY).await;
            }
        };
        tokio::select! {
            changed = daemon.changed() => changed.map(|()| true),
            _ = timeout(LOOK_AGAIN, closing) => Ok(false),
        }
    }
}
