//! Orders writes that would race in the kernel, among all the processes of this machine.
//!
//! Calls of one process queue on a mutex, and the first of them takes two locks: a file in the
//! lock directory, and the [`MachineLock`]. Two processes exclude each other if they can both take
//! either one. The operating system releases both if the process dies.

use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use tokio::sync::OwnedMutexGuard;
use tokio::time::timeout_at;
use url::{Host, Url};
use uuid::Uuid;

use super::lock_file::LockFile;
use super::machine_lock::MachineLock;
use super::prelude::*;

const RETRY_LOCK: Duration = Duration::from_millis(5);

type Queue = tokio::sync::Mutex<()>;

/// A queue exists only while some call holds or awaits it.
#[derive(Default)]
pub struct Queues(Mutex<Vec<(Uuid, Weak<Queue>)>>);

/// Until this is dropped, no other call on the same subject runs.
pub struct Turn {
    machine: Option<MachineLock>,
    file: Option<LockFile>,
    _queue_guard: OwnedMutexGuard<()>,
}

impl Context {
    /// Waits until earlier calls on `subject` have ended. A write that outlives this call's
    /// deadline keeps the turn until it has ended too. If no inter-process lock is available, only
    /// the calls of this process are serialised.
    pub(crate) async fn take_turn(&self, subject: &[&str]) -> Result<Arc<Turn>> {
        let port = get_loopback_port(self.identity()?.kernel_url()).unwrap_or_default();
        self.acquire_locks(&[&[&*port.to_string()], subject].concat()).await
    }

    /// [`Self::take_turn`] for a write that loses data in a race: it fails if no inter-process lock
    /// is available. The lock does not depend on the kernel's URL, since one kernel can have several.
    pub(crate) async fn acquire_required_lock(&self, subject: &[&str]) -> Result<Arc<Turn>> {
        let turn = self.acquire_locks(subject).await?;
        if turn.file.is_none() && turn.machine.is_none() {
            let message = "Nothing was written: no inter-process lock is available, and without \
                           one a concurrent write could be lost.";
            let next = "Ask your operator to make ~/.cache/commonly-mcp/locks writable.";
            return Err(Status::Conflict.because(message, next));
        }
        Ok(turn)
    }

    async fn acquire_locks(&self, subject: &[&str]) -> Result<Arc<Turn>> {
        let identity = self.identity()?;
        let key = Uuid::new_v5(&Uuid::NAMESPACE_URL, subject.join("\n").as_bytes());
        let waiting = async {
            let queue_guard = identity.queues.get(key).lock_owned().await;
            let file = match &self.options.lock_folder {
                Some(folder) => {
                    LockFile::wait_for(&folder.join(key.simple().to_string()), RETRY_LOCK).await
                }
                None => None,
            };
            let machine = MachineLock::acquire(key, RETRY_LOCK).await;
            Arc::new(Turn { machine, file, _queue_guard: queue_guard })
        };
        let turn = timeout_at(self.patience.deadline(), waiting).await.map_err(|_| {
            let message = "An earlier call on the same thing is still running; nothing was sent.";
            Status::Unavailable.because(message, "Call again when it has ended.")
        })?;
        self.patience.keep_with_late_writes(&turn);
        Ok(turn)
    }
}

/// Pod ids are unique across real kernels, but each sandbox on loopback uses the same ones.
fn get_loopback_port(kernel_url: &str) -> Option<u16> {
    let url = Url::parse(kernel_url).ok()?;
    let is_loopback = match url.host()? {
        Host::Domain(name) => name == "localhost",
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.is_loopback(),
    };
    url.port_or_known_default().filter(|_| is_loopback)
}

impl Queues {
    fn get(&self, key: Uuid) -> Arc<Queue> {
        let mut queues = lock(&self.0);
        queues.retain(|(_, queue)| queue.strong_count() > 0);
        let running = queues.iter().find(|(other, _)| *other == key);
        running.and_then(|(_, queue)| queue.upgrade()).unwrap_or_else(|| {
            let queue = Arc::default();
            queues.push((key, Arc::downgrade(&queue)));
            queue
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lock_scope_ignores_url_spelling() {
        for url in ["http://localhost:5000", "http://127.0.0.1:5000/", "http://[::1]:5000"] {
            assert_eq!(get_loopback_port(url), Some(5000), "{url}");
        }
        for url in ["https://kernel.example", "http://192.0.2.1:5000"] {
            assert_eq!(get_loopback_port(url), None, "{url}");
        }
    }
}
