//! A lock among the processes of this machine. The system frees it if its holder dies.

use std::fs::{DirBuilder, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use same_file::Handle;

/// Its file is removed before the lock is freed, so the folder stays empty.
pub struct LockFile {
    path: PathBuf,
    _handle: Handle,
}

impl LockFile {
    /// Tries again after each `pause`. `None` where no file can be locked, as on a read-only disk.
    pub async fn wait_for(path: &Path, pause: Duration) -> Option<Self> {
        loop {
            match Self::try_take(path) {
                Ok(Some(taken)) => return Some(taken),
                Ok(None) => tokio::time::sleep(pause).await,
                Err(error) => {
                    tracing::warn!("cannot lock {}: {error}", path.display());
                    return None;
                }
            }
        }
    }

    /// `None` while another holds it.
    pub fn try_take(path: &Path) -> io::Result<Option<Self>> {
        let open = || File::options().create(true).append(true).read(true).open(path);
        let file = open().or_else(|_| create_folder_of(path).and_then(|()| open()))?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => return Ok(None),
            locked => locked?,
        }
        // The last holder may have removed the file since it was opened.
        let handle = Handle::from_file(file)?;
        let is_current = Handle::from_path(path).is_ok_and(|current| current == handle);
        Ok(is_current.then(|| Self { path: path.into(), _handle: handle }))
    }
}

impl Drop for LockFile {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.path);
    }
}

/// Only its owner may enter it, because a socket beside a lock can hand out room content.
pub fn create_folder_of(file: &Path) -> io::Result<()> {
    let mut folder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
    folder.recursive(true).create(file.parent().unwrap_or(file))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lock_has_one_holder_and_leaves_no_file() {
        let folder = tempfile::tempdir().unwrap();
        let take = || LockFile::try_take(&folder.path().join("locks/one")).unwrap();
        let first = take().unwrap();
        assert!(take().is_none());
        drop(first);
        assert!(take().is_some());
        assert_eq!(folder.path().join("locks").read_dir().unwrap().count(), 0);
    }
}
