//! `--wake codex`: wakes one thread that uses this server, while a window shows it.
//!
//! Codex may share a server among threads, and does not tell it which. So the server puts a mark in
//! what it says about itself, and looks for the threads that know that mark. The server of
//! `codex exec` finds none, and so takes nothing.

use std::collections::HashMap;
use std::time::Duration;

use rmcp::model::ServerConfig;
use tokio::sync::Mutex;
use tokio::time::sleep;

use super::daemon::{Daemon, Thread};
use super::screen::{Screen, Sight};
use crate::wake::frame::Tools;
use crate::wake::listener::Listener;
use crate::wake::way::{Batch, Way, Window, WindowState};

const RECONNECT: Duration = Duration::from_secs(5);
/// A thread's servers connect a moment after it has begun, so a look that finds none is repeated.
const QUICK_LOOKS_MS: [u64; 6] = [100, 200, 400, 800, 1500, 2000];

pub struct OwnWindow {
    server_name: String,
    mark: String,
    window: WindowState,
    memory: Mutex<Memory>,
}

#[derive(Default)]
struct Memory {
    /// The thread that is woken, for as long as it is shown.
    chosen: Option<String>,
    /// When each loaded thread was first seen, in milliseconds.
    first_seen: HashMap<String, i64>,
}

struct Candidate {
    thread: Thread,
    screen: Screen,
    is_own: bool,
    /// When it was last loaded or used, in milliseconds.
    touched: i64,
}

impl OwnWindow {
    pub fn new(server_name: String) -> Self {
        let mark = format!("Process {}", std::process::id());
        Self { server_name, mark, window: WindowState::default(), memory: Mutex::default() }
    }

    pub fn introduce(&self, server: &mut ServerConfig) {
        server.server_info.description = Some(self.mark.clone());
    }

    pub async fn run(&self, listener: &Listener) -> anyhow::Result<()> {
        let watching = async {
            loop {
                if let Err(error) = self.watch().await {
                    tracing::debug!("no Codex window is known: {error:#}");
                }
                self.window.set(Window::Closed);
                sleep(RECONNECT).await;
            }
        };
        tokio::select! {
            outcome = listener.run(self) => outcome,
            outcome = watching => outcome,
        }
    }

    async fn watch(&self) -> anyhow::Result<()> {
        let mut daemon = Daemon::connect().await?;
        let mut pauses = QUICK_LOOKS_MS.iter();
        loop {
            let sight = self.look(&mut daemon).await?;
            self.window.set(sight.window);
            if let Some(pause) = pauses.next().filter(|_| sight.window == Window::Closed) {
                sleep(Duration::from_millis(*pause)).await;
            } else if sight.until_stale(&mut daemon).await? || sight.window != Window::Closed {
                pauses = QUICK_LOOKS_MS.iter();
            }
        }
    }

    /// When the chosen thread is no longer shown, one look finds the window closed. So its events
    /// are put back before the next look chooses another.
    async fn look(&self, daemon: &mut Daemon) -> anyhow::Result<Sight> {
        let mut memory = self.memory.lock().await;
        let all = self.candidates(daemon, &mut memory).await?;
        let chosen = memory.chosen.take();
        let may_be_chosen = |it: &&Candidate| chosen.iter().all(|id| *id == it.thread.id);
        for own in all.iter().filter(|it| it.is_own && is_on_top(it, &all)).filter(may_be_chosen) {
            let sight = Sight::of(&own.thread, Some(own.screen)).await;
            if sight.window != Window::Closed {
                memory.chosen = Some(own.thread.id.clone());
                return Ok(sight);
            }
        }
        Ok(Sight::default())
    }

    /// The threads that have had a window, oldest first.
    async fn candidates(
        &self,
        daemon: &mut Daemon,
        memory: &mut Memory,
    ) -> anyhow::Result<Vec<Candidate>> {
        let (mut threads, now) = (daemon.threads().await?, jiff::Timestamp::now().as_millisecond());
        threads.sort_by(|one, other| one.id.cmp(&other.id));
        memory.first_seen.retain(|id, _| threads.iter().any(|thread| thread.id == *id));
        let mut candidates = Vec::new();
        for thread in threads {
            let first_seen = *memory.first_seen.entry(thread.id.clone()).or_insert(now);
            let Some(screen) = Screen::of(daemon, &thread).await? else { continue };
            let server = daemon.server(&thread, &self.server_name).await?;
            let is_own = server.server_info["description"] == self.mark;
            let touched = thread.last_used().unwrap_or_default().max(first_seen);
            candidates.push(Candidate { thread, screen, is_own, touched });
        }
        Ok(candidates)
    }
}

/// After /new or /resume a window's earlier thread stays loaded for a while, unseen.
fn is_on_top(candidate: &Candidate, all: &[Candidate]) -> bool {
    let in_window = all.iter().filter(|other| other.screen == candidate.screen);
    let top = in_window.max_by_key(|other| (other.touched, other.is_own));
    top.is_some_and(|top| top.thread.id == candidate.thread.id)
}

impl Way for OwnWindow {
    fn window(&self) -> &WindowState {
        &self.window
    }

    async fn deliver(&self, batch: &Batch) -> anyhow::Result<()> {
        let mut daemon = Daemon::connect().await?;
        let sight = self.look(&mut daemon).await?;
        super::queue(&mut daemon, (sight, &self.window), batch, Tools::Here).await
    }
}
