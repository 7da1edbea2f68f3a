//! Delivers through a hook of Claude Code or Gemini CLI, which asks this server over a socket.
//!
//! The client starts both the server and the hook, so its process id names their socket.

pub mod relay;
mod wire;

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use commonly_tools::lock_file::create_folder_of;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::Mutex;
use tokio::time::timeout;
use wire::{Hello, Moment, Verdict};

use super::frame::{self, Tools};
use super::listener::Listener;
use super::way::{Batch, Way, Window, WindowState};

/// No hook runs when a person interrupts a turn, so after this long a turn counts as ended.
const LONGEST_TURN: Duration = Duration::from_secs(5 * 60);
const LONGEST_HELLO: Duration = Duration::from_secs(5);

pub struct Hooks {
    socket: PathBuf,
    window: WindowState,
    /// The newest hook, which waits for its verdict.
    waiting: Mutex<Option<(UnixStream, Moment)>>,
}

/// Removes a socket's file when the listening ends.
struct Bound<'a>(&'a PathBuf);

impl Drop for Bound<'_> {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(self.0);
    }
}

impl Hooks {
    pub fn new(server_name: &str) -> Self {
        let socket = wire::socket(server_name);
        Self { socket, window: WindowState::default(), waiting: Mutex::default() }
    }

    pub async fn run(&self, listener: &Listener) -> anyhow::Result<()> {
        create_folder_of(&self.socket)?;
        // A server that was killed leaves its file, and process ids are used again.
        let _ = std::fs::remove_file(&self.socket);
        let socket = UnixListener::bind(&self.socket)
            .with_context(|| format!("cannot listen on {}", self.socket.display()))?;
        let _bound = Bound(&self.socket);
        tokio::select! {
            outcome = listener.run(self) => outcome,
            outcome = self.receive_hooks(&socket) => outcome,
        }
    }

    async fn receive_hooks(&self, socket: &UnixListener) -> anyhow::Result<()> {
        let mut ended_turn = None;
        loop {
            let Ok(accepted) = timeout(LONGEST_TURN, socket.accept()).await else {
                if self.waiting.lock().await.is_some() {
                    self.window.set(Window::Idle);
                }
                continue;
            };
            let mut hook = accepted?.0;
            let Some(hello) = read_hello(&mut hook).await else { continue };
            // Hooks run side by side, so a short turn's first can come after its last.
            if hello.moment == Moment::Busy && hello.turn.is_some() && hello.turn == ended_turn {
                let _ = tell(hook, None).await;
                continue;
            }
            let window = match hello.moment {
                Moment::Busy => Window::Busy,
                Moment::Passing => Window::Passing,
                Moment::Idle => {
                    ended_turn = hello.turn;
                    Window::Idle
                }
            };
            let earlier = self.waiting.lock().await.replace((hook, hello.moment));
            self.window.set(window);
            if let Some((earlier, _)) = earlier {
                let _ = tell(earlier, None).await;
            }
        }
    }
}

impl Way for Hooks {
    fn window(&self) -> &WindowState {
        &self.window
    }

    async fn deliver(&self, batch: &Batch) -> anyhow::Result<()> {
        let text = (!batch.wakes.is_empty()).then(|| frame::text(batch, Tools::Here));
        let is_spent = |(_, moment): &mut (_, Moment)| text.is_some() || *moment == Moment::Passing;
        let Some((hook, moment)) = self.waiting.lock().await.take_if(is_spent) else {
            anyhow::ensure!(text.is_none(), "no hook is waiting");
            return Ok(());
        };
        self.window.set(if moment == Moment::Passing { Window::Closed } else { Window::Busy });
        // A window without a hook is deaf, and must leave the listening to another.
        let told = tell(hook, text).await.inspect_err(|_| self.window.set(Window::Closed));
        told.context("the hook has gone")
    }
}

async fn read_hello(hook: &mut UnixStream) -> Option<Hello> {
    let mut line = String::new();
    timeout(LONGEST_HELLO, BufReader::new(hook).read_line(&mut line)).await.ok()?.ok()?;
    serde_json::from_str(&line).ok()
}

async fn tell(mut hook: UnixStream, text: Option<String>) -> io::Result<()> {
    hook.write_all(&serde_json::to_vec(&Verdict { text })?).await
}
