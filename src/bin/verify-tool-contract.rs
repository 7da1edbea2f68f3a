//! The program `verify-tool-contract`: the subcommand of that name, on its own.

use std::process::ExitCode;

use clap::Parser;
use commonly_mcp::{contract, output};

/// Compares declared tools with what is really there, and changes nothing while it looks.
#[derive(Parser)]
#[command(name = "verify-tool-contract", version, arg_required_else_help = true)]
struct Cli {
    #[command(flatten)]
    args: contract::Args,
}

fn main() -> ExitCode {
    output::finish(contract::run(Cli::parse().args))
}
