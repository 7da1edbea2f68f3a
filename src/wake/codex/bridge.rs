//! `--codex-bridge`: wakes one thread from a process of its own.

use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Context, bail};
use commonly_tools::inbox::listener::acknowledge_answered_elsewhere;

use super::daemon::Daemon;
use super::screen::{Screen, Sight};
use crate::wake::frame::Tools;
use crate::wake::listener::Listener;
use crate::wake::way::{Batch, Way, Window, WindowState};

/// How often a pod is read for the agent's answer, while one is due.
const LOOK_FOR_ANSWERS: Duration = Duration::from_secs(5);

pub struct Bridge {
    thread: OnceLock<String>,
    window: WindowState,
}

impl Bridge {
    pub fn new(thread: Option<String>) -> Self {
        let thread = thread.map_or_else(OnceLock::new, OnceLock::from);
        Self { thread, window: WindowState::default() }
    }

    /// It ends when Codex unloads the thread or its daemon goes away.
    pub async fn run(&self, listener: &Listener) -> anyhow::Result<()> {
        let mut daemon = Daemon::connect().await?;
        if self.thread.get().is_none() {
            let thread = only_thread_here(&mut daemon).await?;
            self.thread.get_or_init(|| thread);
        }
        let watching = async {
            loop {
                let sight = self.look(&mut daemon).await?;
                self.window.set(sight.window);
                sight.until_stale(&mut daemon).await?;
            }
        };
        // The agent answers through its own MCP server, which knows nothing of these events.
        let acknowledging = async {
            loop {
                tokio::time::sleep(LOOK_FOR_ANSWERS).await;
                if let Err(error) = acknowledge_answered_elsewhere(&listener.context()).await {
                    tracing::warn!("cannot look for the agent's answer: {error}");
                }
            }
        };
        tokio::select! {
            outcome = listener.run(self) => outcome,
            outcome = watching => outcome,
            outcome = acknowledging => outcome,
        }
    }

    async fn look(&self, daemon: &mut Daemon) -> anyhow::Result<Sight> {
        let id = self.thread.get().context("no thread is chosen")?;
        let threads = daemon.threads().await?;
        let Some(thread) = threads.iter().find(|thread| thread.id == *id) else {
            let open: Vec<_> = threads.iter().map(|thread| &thread.id).collect();
            bail!("Codex has no open thread {id:?}; it has {open:?}");
        };
        Ok(Sight::of(thread, Screen::of(daemon, thread).await?).await)
    }
}

async fn only_thread_here(daemon: &mut Daemon) -> anyhow::Result<String> {
    let folder = std::env::current_dir()?.canonicalize()?;
    let mut here = Vec::new();
    for thread in daemon.threads().await? {
        let its_folder = thread.cwd.as_ref().and_then(|cwd| cwd.canonicalize().ok());
        let sight = Sight::of(&thread, Screen::of(daemon, &thread).await?).await;
        if its_folder.as_ref() == Some(&folder) && sight.window != Window::Closed {
            here.push(thread.id);
        }
    }
    let folder = folder.display();
    match here.as_slice() {
        [only] => Ok(only.clone()),
        [] => bail!("no Codex window is open in {folder}; open one, or pass --codex-thread"),
        _ => {
            bail!("Codex has several threads in {folder}; pass --codex-thread with one of {here:?}")
        }
    }
}

impl Way for Bridge {
    const ENDS_ON_REFUSAL: bool = true;

    fn window(&self) -> &WindowState {
        &self.window
    }

    async fn deliver(&self, batch: &Batch) -> anyhow::Result<()> {
        let mut daemon = Daemon::connect().await?;
        let sight = self.look(&mut daemon).await?;
        super::queue(&mut daemon, (sight, &self.window), batch, Tools::Elsewhere).await
    }
}
