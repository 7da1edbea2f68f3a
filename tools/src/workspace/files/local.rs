//! Decides which local files may be attached, and reads one with no gap between check and open.

use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Dir, File, OpenOptions};

use super::upload::{UPLOAD_LIMIT, check_size};
use crate::workspace::Setting;
use crate::workspace::prelude::*;

const KEY_NAMES: [&str; 4] = ["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"];
const SECRET_EXTENSIONS: [&str; 13] = [
    "pem", "key", "p12", "pfx", "jks", "keystore", "kdbx", "ppk", "gpg", "asc", "ovpn", "env",
    "token",
];
const INLINE: &str = "Pass the file's content and fileName instead.";

#[derive(Debug, Clone)]
pub enum FilePolicy {
    /// The caller is on another machine, so a path would name the server's own file.
    Remote,
    Local {
        working_dir: PathBuf,
        home: Option<PathBuf>,
        extra_roots: Vec<PathBuf>,
    },
}

impl FilePolicy {
    /// Whether the caller shares this machine's files.
    pub fn is_local(&self) -> bool {
        matches!(self, Self::Local { .. })
    }

    pub(super) fn read(&self, typed: &Path) -> Result<Vec<u8>> {
        let Self::Local { working_dir, home, extra_roots } = self else {
            return Err(Status::Forbidden
                .because("filePath is not available: this server is remote.", INLINE));
        };
        let home = home.as_ref().and_then(|home| home.canonicalize().ok());
        let holds_home = |root: &PathBuf| home.as_ref().is_some_and(|home| home.starts_with(root));
        let working_root = working_dir.canonicalize().ok().filter(|root| !holds_home(root));
        let has_working_root = working_root.is_some();
        let extra = extra_roots.iter().filter(|root| root.is_absolute());
        let roots = extra.filter_map(|root| root.canonicalize().ok()).chain(working_root);

        // A missing file is judged by its nearest existing folder, so that outside the roots
        // nobody learns whether it exists.
        let path = working_dir.join(typed);
        let resolved = path.canonicalize();
        let place =
            path.ancestors().find_map(|place| place.canonicalize().ok()).unwrap_or_default();
        let root = roots.filter(|root| root.parent().is_some() && place.starts_with(root)).max();
        let Some(root) = root else {
            let message = "That path is outside the working folder and the other allowed folders. \
                           (A working folder that holds the home folder does not count.)";
            let copy = if has_working_root { "Copy it into the working folder. Or: " } else { "" };
            let error = Status::Forbidden.because(message, format!("{copy}{INLINE}"));
            return Err(error.blaming(Setting::AttachRoots));
        };
        resolved.map_err(|error| unreadable(typed, &error))?;
        let relative = place.strip_prefix(&root).unwrap_or(&place);
        let mut names = relative.iter().chain(typed.file_name());
        if let Some(name) = names.find(|name| looks_secret(&name.to_string_lossy())) {
            let message =
                format!("{name:?} is hidden or named like a key, so it is never attached.");
            return Err(Status::Forbidden.because(message, "Do not share secrets in a pod."));
        }
        read_regular(
            open_beneath(&root, relative).map_err(|error| unreadable(typed, &error))?,
            typed,
        )
    }
}

fn looks_secret(name: &str) -> bool {
    let name = name.to_lowercase();
    name.starts_with('.')
        || KEY_NAMES.contains(&name.trim_end_matches("_sk"))
        || name
            .rsplit_once('.')
            .is_some_and(|(_, extension)| SECRET_EXTENSIONS.contains(&extension))
}

/// Follows no link, so what is opened is the path that was checked, even if it changed since.
fn open_beneath(root: &Path, relative: &Path) -> io::Result<File> {
    let mut folder = Dir::open_ambient_dir(root, cap_std::ambient_authority())?;
    let mut parts = relative.components();
    let last = parts.next_back().unwrap_or(Component::CurDir);
    for part in parts {
        folder = folder.open_dir_nofollow(part)?;
    }
    open_without_following(&folder, last.as_ref())
}

pub(super) fn open_without_following(folder: &Dir, name: &Path) -> io::Result<File> {
    // Without `nonblock`, opening a FIFO would wait for a writer.
    folder.open_with(name, OpenOptions::new().read(true).follow(FollowSymlinks::No).nonblock(true))
}

fn read_regular(file: File, typed: &Path) -> Result<Vec<u8>> {
    let metadata = file.metadata().map_err(|error| unreadable(typed, &error))?;
    if !metadata.is_file() {
        let message = format!("{typed:?} is not a regular file.");
        return Err(Status::Invalid.because(message, "Name one file; zip a folder first."));
    }
    check_size(metadata.len())?;
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    let read = file.take(UPLOAD_LIMIT + 1).read_to_end(&mut bytes);
    read.map(|_| bytes).map_err(|error| unreadable(typed, &error))
}

fn unreadable(typed: &Path, error: &io::Error) -> ToolError {
    let is_absent = error.kind() == io::ErrorKind::NotFound;
    let status = if is_absent { Status::NotFound } else { Status::Invalid };
    status.because(format!("{typed:?} cannot be read: {error}."), "Check the path.")
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_link_swapped_in_after_the_check_is_not_followed() {
        let root = tempfile::tempdir().unwrap();
        std::fs::create_dir(root.path().join(".private")).unwrap();
        std::fs::write(root.path().join(".private/notes.txt"), "secret").unwrap();
        symlink(".private", root.path().join("folder")).unwrap();
        symlink(".private/notes.txt", root.path().join("file.txt")).unwrap();

        assert!(open_beneath(root.path(), Path::new(".private/notes.txt")).is_ok());
        assert!(open_beneath(root.path(), Path::new("folder/notes.txt")).is_err());
        assert!(open_beneath(root.path(), Path::new("file.txt")).is_err());
    }
}
