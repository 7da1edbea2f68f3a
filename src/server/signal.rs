//! Turns the signals that ask a process to stop into a cancellation.

use std::io;

use tokio_util::sync::CancellationToken;

/// Cancels `stopping` on the first signal. The handlers are in place when this returns.
#[cfg(unix)]
pub fn forward_to(stopping: &CancellationToken) -> io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    for kind in [SignalKind::terminate(), SignalKind::interrupt(), SignalKind::hangup()] {
        let (mut signals, stopping) = (signal(kind)?, stopping.clone());
        tokio::spawn(async move { signals.recv().await.map(|()| stopping.cancel()) });
    }
    Ok(())
}

#[cfg(windows)]
pub fn forward_to(stopping: &CancellationToken) -> io::Result<()> {
    let (mut signals, stopping) = (tokio::signal::windows::ctrl_c()?, stopping.clone());
    tokio::spawn(async move { signals.recv().await.map(|()| stopping.cancel()) });
    Ok(())
}
