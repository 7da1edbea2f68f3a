//! Reads and writes the files that a run is given.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::settings::text;

pub fn read_text(path: &Path) -> Result<String> {
    text::read_file(path).with_context(|| format!("cannot read {}", path.display()))
}

pub fn read_json(path: &Path) -> Result<Value> {
    serde_json::from_str(read_text(path)?.trim_end())
        .with_context(|| format!("{} is not valid JSON", path.display()))
}

/// Comes before any other check of a document, because a later format may have any shape.
pub fn check_format_version(version: &Value, newest: u64) -> Result<()> {
    ensure!(
        (1..=newest).any(|known| version.as_f64() == Some(known as f64)),
        "its formatVersion is {version}, and this program reads up to formatVersion {newest}"
    );
    Ok(())
}

pub fn append(path: &Path, text: &str) -> Result<()> {
    let file = OpenOptions::new().create(true).append(true).open(path);
    file.and_then(|mut file| file.write_all(text.as_bytes()))
        .with_context(|| format!("cannot write {}", path.display()))
}

/// A check that replaced its own baseline would pass the next time.
pub fn refuse_overwriting<'a>(
    output: &Path,
    inputs: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<()> {
    ensure!(
        !inputs.into_iter().any(|input| is_same_file(input, output)),
        "this run reads {}, so it will not write it; to accept a change, use `record`",
        output.display()
    );
    Ok(())
}

#[cfg(unix)]
fn is_same_file(one: &Path, other: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
    identity(one).is_some_and(|one| Some(one) == identity(other))
}

#[cfg(not(unix))]
fn is_same_file(one: &Path, other: &Path) -> bool {
    one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
}
