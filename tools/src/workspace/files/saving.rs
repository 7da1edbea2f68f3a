//! Saves a pod's file into `commonly-files/` in the working folder, and nowhere else.

use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use cap_fs_ext::DirExt;
use cap_std::fs::{Dir, OpenOptions};

use super::local::{FilePolicy, open_without_following};
use super::upload::content_type;
use crate::workspace::prelude::*;

const FOLDER: &str = "commonly-files";
const LONGEST_STEM: usize = 100;
/// A copy that the agent has changed is kept, and the next one gets a number.
const MOST_COPIES: usize = 100;

/// Saves `bytes` under a name made from the kernel's `stored` name and the owner's `name`.
pub async fn save(cx: &Context, stored: &str, name: &str, bytes: Vec<u8>) -> Result<PathBuf> {
    let FilePolicy::Local { working_dir, .. } = cx.options.files.clone() else {
        return Err(Status::Forbidden.because("This server is remote.", "Use commonly_read_file."));
    };
    let (place, name) = (working_dir.join(FOLDER), inert_name(stored, name));
    let saving = tokio::task::spawn_blocking(move || write_into(&working_dir, &name, &bytes));
    match saving.await.map_err(io::Error::other).flatten() {
        Ok(name) => Ok(place.join(name)),
        Err(error) => Err(Status::Invalid.because(
            format!("The file cannot be saved in {place:?}: {error}."),
            "That must be a real folder, not a link, where this server may write.",
        )),
    }
}

/// Tools load files such as `CLAUDE.md`, `x.instructions.md` and `conftest.py` unasked. No such
/// rule fits a number in front, a single dot, and one of the kernel's extensions.
fn inert_name(stored: &str, name: &str) -> (String, String) {
    let (stem, extension) = match name.rsplit_once('.') {
        Some((stem, extension)) if content_type(name).is_some() => (stem, extension.to_lowercase()),
        _ => (name, "bin".into()),
    };
    let digits: String = stored.chars().filter(char::is_ascii_digit).collect();
    let number = &digits[digits.len().saturating_sub(6)..];
    let plain = |letter: char| if letter.is_alphanumeric() { letter } else { '-' };
    let stem: String = stem[..stem.floor_char_boundary(LONGEST_STEM)].chars().map(plain).collect();
    (format!("{number:0>6}-{stem}"), extension)
}

fn write_into(
    working_dir: &Path,
    (stem, extension): &(String, String),
    bytes: &[u8],
) -> io::Result<String> {
    let root = Dir::open_ambient_dir(working_dir, cap_std::ambient_authority())?;
    is_new(root.create_dir(FOLDER))?;
    let folder = root.open_dir_nofollow(FOLDER)?;
    is_new(create(&folder, ".gitignore", b"*\n"))?;
    for copy in 1..=MOST_COPIES {
        let suffix = if copy == 1 { String::new() } else { format!("-{copy}") };
        let name = format!("{stem}{suffix}.{extension}");
        if is_new(create(&folder, &name, bytes))? || holds(&folder, &name, bytes) {
            return Ok(name);
        }
    }
    Err(io::Error::other(format!("it has {MOST_COPIES} changed copies of this file")))
}

fn is_new(created: io::Result<()>) -> io::Result<bool> {
    match created {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        created => created.map(|()| true),
    }
}

/// Fails if anything has that name, a link included.
fn create(folder: &Dir, name: &str, bytes: &[u8]) -> io::Result<()> {
    let mut file = folder.open_with(name, OpenOptions::new().write(true).create_new(true))?;
    file.write_all(bytes).inspect_err(|_| drop(folder.remove_file(name)))
}

fn holds(folder: &Dir, name: &str, bytes: &[u8]) -> bool {
    let mut there = Vec::new();
    let read = open_without_following(folder, Path::new(name))
        .and_then(|file| file.take(bytes.len() as u64 + 1).read_to_end(&mut there));
    read.is_ok() && there == bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_is_one_that_a_tool_would_load() {
        for (name, saved) in [
            ("CLAUDE.md", "222284-CLAUDE.md"),
            ("all.instructions.md", "222284-all-instructions.md"),
            ("../.mcp.json", "222284-----mcp.json"),
            ("conftest.py", "222284-conftest-py.bin"),
            (".json", "222284--json.bin"),
            ("会議メモ.TXT", "222284-会議メモ.txt"),
        ] {
            let (stem, extension) = inert_name("1798904034384-479222284.md", name);
            assert_eq!(format!("{stem}.{extension}"), saved);
        }
    }
}
