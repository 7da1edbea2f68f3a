//! An inter-process lock that does not depend on the home directory.
//!
//! On Linux it is a socket bound in the abstract namespace, which needs no writable file system.
//! Nothing is read from the socket. On other systems it is a file in the temporary directory.

use std::io;
use std::time::Duration;

use uuid::Uuid;

/// Released on drop, or when the process dies.
pub struct MachineLock {
    #[cfg(target_os = "linux")]
    _handle: std::os::unix::net::UnixDatagram,
    #[cfg(not(target_os = "linux"))]
    _handle: super::lock_file::LockFile,
}

impl MachineLock {
    /// Polls every `interval` until `key` is free. Returns `None` if this lock is unavailable.
    pub async fn acquire(key: Uuid, interval: Duration) -> Option<Self> {
        let name = format!("commonly-mcp-{}.lock", key.simple());
        loop {
            match Self::try_acquire(&name) {
                Ok(Some(lock)) => return Some(lock),
                Ok(None) => tokio::time::sleep(interval).await,
                Err(error) => {
                    tracing::warn!("cannot acquire {name}: {error}");
                    return None;
                }
            }
        }
    }

    /// Returns `None` while another holder has `name`.
    #[cfg(target_os = "linux")]
    fn try_acquire(name: &str) -> io::Result<Option<Self>> {
        use std::os::linux::net::SocketAddrExt;
        use std::os::unix::net::{SocketAddr, UnixDatagram};

        match UnixDatagram::bind_addr(&SocketAddr::from_abstract_name(name)?) {
            Ok(socket) => Ok(Some(Self { _handle: socket })),
            Err(error) if error.kind() == io::ErrorKind::AddrInUse => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Returns `None` while another holder has `name`.
    #[cfg(not(target_os = "linux"))]
    fn try_acquire(name: &str) -> io::Result<Option<Self>> {
        let file = super::lock_file::LockFile::try_take(&std::env::temp_dir().join(name))?;
        Ok(file.map(|file| Self { _handle: file }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lock_is_exclusive_until_dropped() {
        let name = format!("commonly-mcp-test-{}.lock", std::process::id());
        let try_acquire = || MachineLock::try_acquire(&name).unwrap();
        let first = try_acquire().unwrap();
        assert!(try_acquire().is_none());
        drop(first);
        assert!(try_acquire().is_some());
    }
}
