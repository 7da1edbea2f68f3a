//! `tools`: lists the tools, as text, as the JSON manifest, or as the reference page.

use std::process::ExitCode;

use commonly_tools::Selection;

use crate::manifest;
use crate::settings::FilterFlags;

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, default_value = "text")]
    format: Format,
    /// The whole catalogue, whatever the filters say
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    filters: FilterFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let selection = if args.all { Selection::everything() } else { args.filters.selection()? };
    super::print(&match args.format {
        Format::Text => manifest::text(&selection),
        Format::Json => format!("{:#}\n", manifest::json(&selection, true)),
        Format::Markdown => manifest::markdown(&selection),
    })?;
    Ok(ExitCode::SUCCESS)
}
