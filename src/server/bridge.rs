//! `--codex-bridge`: a process that serves no tools, and only wakes a Codex window.

use super::handler::Handler;
use super::signal;
use crate::settings::{Settings, WakeSettings};

pub async fn run(settings: Settings, wake: WakeSettings) -> anyhow::Result<()> {
    let handler = Handler::local(settings).await?;
    // A person is watching this process, so it may end over a wrong setting.
    handler.seat.identity()?;
    signal::forward_to(&handler.stopping)?;
    let outcome = handler.waker(wake).run().await;
    // What is queued in Codex outlives this process, and may yet be answered.
    handler.put_events_back(false).await;
    outcome
}
