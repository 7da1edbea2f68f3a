//! Lists the text files under a path, less those that git ignores or the user excludes.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use ignore::overrides::OverrideBuilder;
use ignore::{Error, WalkBuilder};

use crate::contract::finding::Outcome;
use crate::settings::text;

const ALWAYS_EXCLUDED: [&str; 2] = [".git", "node_modules"];

/// An `Err` is a bad pattern. What cannot be listed goes into `outcome`.
pub fn text_files(root: &Path, excluded: &[String], outcome: &mut Outcome) -> Result<Vec<PathBuf>> {
    let mut patterns = OverrideBuilder::new(root);
    for pattern in ALWAYS_EXCLUDED.into_iter().chain(excluded.iter().map(String::as_str)) {
        patterns.add(&format!("!{}", pattern.trim_start_matches("./"))).context("--exclude")?;
    }
    // Only files of the project count, so that every machine reads the same prompts.
    let is_in_git = (root.canonicalize())
        .is_ok_and(|root| root.ancestors().any(|folder| folder.join(".git").exists()));
    let walk = WalkBuilder::new(root)
        .standard_filters(false)
        .git_ignore(true)
        .require_git(is_in_git)
        .parents(is_in_git)
        .overrides(patterns.build()?)
        .follow_links(true)
        .sort_by_file_name(Ord::cmp)
        .build();
    let (mut files, mut dead_links) = (Vec::new(), 0);
    for entry in walk {
        match entry {
            Ok(entry) if is_text_file(entry.path()) => files.push(entry.into_path()),
            Ok(_) => {}
            Err(error) if root.exists() && leads_nowhere(&error) => dead_links += 1,
            Err(error) => outcome.failures.push(error.to_string()),
        }
    }
    if dead_links > 0 {
        outcome.notes.push(format!("Links skipped, which dangle or loop: {dead_links}."));
    }
    Ok(files)
}

/// A file that cannot be read counts, so that reading it reports why.
fn is_text_file(path: &Path) -> bool {
    path.is_file()
        && !text::read_start(path, 1024).is_ok_and(|start| text::decode(&start).contains('\0'))
}

fn leads_nowhere(error: &Error) -> bool {
    match error {
        Error::Loop { .. } => true,
        Error::WithPath { path, .. } => path.is_symlink() && !path.exists(),
        Error::WithDepth { err, .. } => leads_nowhere(err),
        _ => false,
    }
}
