//! `setup --undo`: takes back every change that `setup` made for one server, as seen from here.

use anyhow::ensure;

use super::{Args, Target, say};
use crate::clients::{Record, own_folder, project_root};

pub fn run(args: &Args) -> anyhow::Result<()> {
    let here = std::env::current_dir()?;
    let root = project_root(&here);
    let named = args.config.as_deref().map(std::path::absolute).transpose()?;
    let wanted = |record: &Record| match (&named, &record.project) {
        (Some(path), _) => record.path == *path,
        (None, Some(project)) => here.starts_with(project) || root == *project,
        (None, None) => true,
    };
    let restored = args.history()?.undo(wanted, args.force)?;
    ensure!(
        !restored.is_empty(),
        "there is nothing to undo here. Use the folder, --name and --config that --write had."
    );
    for path in restored {
        say(&format!("Took back setup's changes to {}.", path.display()))?;
    }
    let last = match args.target {
        // The kernel shows a token only once, and another entry may use the same file.
        Target::Client(_) => format!("Saved tokens stay in {}.", own_folder()?.display()),
        Target::CommonlyCli => "Restart `commonly agent run`.".into(),
    };
    Ok(say(&last)?)
}
