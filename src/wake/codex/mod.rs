//! Delivers to Codex, by queueing a message in a thread of its daemon.

mod bridge;
mod daemon;
mod own_window;
mod screen;

pub use bridge::Bridge;
use daemon::Daemon;
pub use own_window::OwnWindow;
use screen::Sight;

use super::frame::{self, Tools};
use super::way::{Batch, Window, WindowState};

/// Queues the batch in the thread of a sight that was taken just now.
async fn queue(
    daemon: &mut Daemon,
    (sight, window): (Sight, &WindowState),
    batch: &Batch,
    tools: Tools,
) -> anyhow::Result<()> {
    let Some(first) = batch.wakes.first() else { return Ok(()) };
    if sight.window == Window::Closed {
        window.set(Window::Closed);
        anyhow::bail!("the window has closed");
    }
    let id = format!("commonly-{}", first.event.id);
    daemon.queue(&sight.thread, &id, &frame::text(batch, tools)).await
}
