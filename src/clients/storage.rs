//! Writes a file whole or not at all.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

/// Makes a new file that only its owner can read.
pub fn create(path: &Path, content: &[u8]) -> io::Result<()> {
    staged(path, content)?.persist_noclobber(path)?;
    Ok(())
}

/// Replaces a file that still holds `before`, keeping its mode, its owner and any link to it.
pub fn replace(path: &Path, before: &[u8], content: &[u8]) -> io::Result<()> {
    if !path.exists() && !path.is_symlink() {
        return create(path, content);
    }
    let target = fs::canonicalize(path)?;
    let metadata = fs::metadata(&target)?;
    if metadata.permissions().readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    let file = staged(&target, content)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        fchown(file.as_file(), Some(metadata.uid()), Some(metadata.gid()))?;
    }
    file.as_file().set_permissions(metadata.permissions())?;
    // A running Claude Code rewrites its config often.
    if fs::read(&target)? != before {
        return Err(io::Error::other("another program has just changed it"));
    }
    file.persist(&target)?;
    Ok(())
}

/// On Windows a user's profile is already closed to other users, and there is no mode to see.
pub fn is_private(path: &Path) -> bool {
    #[cfg(unix)]
    let is_closed = |file: fs::Metadata| std::os::unix::fs::MetadataExt::mode(&file) & 0o077 == 0;
    #[cfg(not(unix))]
    let is_closed = |_| true;
    fs::metadata(path).is_ok_and(is_closed)
}

pub fn make_private(path: &Path) -> io::Result<()> {
    if is_private(path) {
        return Ok(());
    }
    #[cfg(unix)]
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
    Ok(())
}

/// A temporary file beside `path`, which `tempfile` makes with mode 0600.
fn staged(path: &Path, content: &[u8]) -> io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(path);
    let mut folders = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
    folders.recursive(true).create(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(content)?;
    file.as_file().sync_all()?;
    Ok(file)
}
