//! Measures this server beside any other stdio MCP server, on loopback kernels.
//!
//! `cargo bench --bench compare -- --peer "node path/to/index.js" [SECTION]...`
//! CPU and memory are read from `/proc`, so it needs Linux.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod across;
mod client;
mod clients;
mod documents;
mod fleet;
mod headline;
mod jobs;
mod measure;
mod pods;
mod replay;
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../../tests/it/support/mod.rs"]
mod support;
mod wide;

use clap::{Parser, ValueEnum};

#[derive(Parser)]
struct Args {
    /// The command of the server to compare with; it gets COMMONLY_API_URL and COMMONLY_AGENT_TOKEN
    #[arg(long)]
    peer: Option<String>,
    /// Measure this build of ours, such as a packed release
    #[arg(long)]
    ours: Option<String>,
    /// Also time this npm launcher of ours
    #[arg(long)]
    launcher: Option<String>,
    /// A Python that has markitdown, to compare `read_file` with
    #[arg(long)]
    markitdown: Option<String>,
    /// Also read every file in this folder
    #[arg(long)]
    samples: Option<std::path::PathBuf>,
    /// All of them by default
    sections: Vec<Section>,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Section {
    Jobs,
    Clients,
    Headline,
    Tools,
    Large,
    Across,
    Documents,
    Commands,
    Fleet,
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let args = Args::parse();
    args.ours.iter().for_each(|path| client::OURS.set(path.clone()).unwrap());
    let words =
        |command: &Option<String>| command.as_deref().map(|line| shell_words::split(line).unwrap());
    for section in if args.sections.is_empty() { Section::value_variants() } else { &args.sections }
    {
        match section {
            Section::Jobs => jobs::run(words(&args.peer)).await,
            Section::Clients => clients::run(words(&args.peer)).await,
            Section::Headline => headline::run(words(&args.peer)).await,
            Section::Tools => wide::every_tool().await,
            Section::Large => wide::large_inputs().await,
            Section::Across => across::run().await,
            Section::Documents => {
                documents::run(args.markitdown.as_deref(), args.samples.as_deref()).await
            }
            Section::Commands => wide::commands(words(&args.launcher)).await,
            Section::Fleet => fleet::run().await,
        }
    }
}
