//! The path by which a client starts this program, chosen to outlive an upgrade.

use std::path::{Path, PathBuf};

use super::{note, text_of};
use crate::settings::environment::{pnpm_home, search_path};

pub fn path() -> anyhow::Result<String> {
    let mut path = std::env::current_exe()?;
    if has_folder(&path, "_npx") || has_folder(&path, "dlx") {
        note("This copy is in a cache, which may be cleared. Install it, and run setup again.");
    } else if has_folder(&path, ".pnpm") || is_in_pnpm_home(&path) {
        match pnpm_launcher(&path) {
            Some(launcher) => path = launcher,
            None => note("pnpm removes this path in an upgrade. Run setup again after each."),
        }
    }
    Ok(text_of(&path)?.into())
}

/// pnpm's path to a program holds its version; the launcher that it makes for it stays put.
fn pnpm_launcher(program: &Path) -> Option<PathBuf> {
    let modules = program.ancestors().find(|folder| folder.ends_with("node_modules/.pnpm"));
    // A global install has such a folder too, but under a name that changes.
    if let Some(modules) = modules.filter(|_| !is_in_pnpm_home(program)) {
        return which::which_in(crate::NAME, Some(modules.with_file_name(".bin")), ".").ok();
    }
    let mut launchers = which::which_in_all(crate::NAME, search_path(), ".").ok()?;
    launchers.find(|launcher| is_in_pnpm_home(launcher) && !has_folder(launcher, "node_modules"))
}

fn is_in_pnpm_home(path: &Path) -> bool {
    pnpm_home().map_or_else(|| has_folder(path, "pnpm"), |home| path.starts_with(home))
}

fn has_folder(path: &Path, name: &str) -> bool {
    path.iter().any(|part| part == name)
}
