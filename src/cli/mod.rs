//! The commands of `commonly-mcp`. Only `main` imports this module.

mod call;
mod completions;
mod demo;
mod doctor;
#[cfg(unix)]
mod hook;
mod logging;
mod serve;
mod setup;
mod tools;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::contract;
use crate::output::{finish, print};

/// The MCP server through which an agent takes part in Commonly.
///
/// With no command it serves stdio. Set COMMONLY_API_URL and COMMONLY_AGENT_TOKEN, or pass --agent.
#[derive(Parser)]
#[command(name = crate::NAME, version, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    serve: serve::Args,
}

#[derive(Subcommand)]
enum Command {
    /// Watch an agent post, react, DM, attach and create a pod in a sandbox
    Demo,
    /// Print a client's config entry, or with --write merge it into the client's config
    Setup(setup::Args),
    /// Find out why an agent has no tools or gets refused; exits 1 on a failure
    Doctor(doctor::Args),
    /// List the tools
    Tools(tools::Args),
    /// Run one tool and print its JSON; exits 1 on a tool error
    Call(call::Args),
    /// Compare declared tools with what is really there; exits 1 on drift
    VerifyToolContract(Box<contract::Args>),
    /// Print a shell's completion script
    Completions(completions::Args),
    /// What a client runs as a hook after `setup --wake`
    #[cfg(unix)]
    #[command(hide = true)]
    Hook(hook::Args),
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    finish(match cli.command {
        None => serve::run(cli.serve),
        Some(Command::Demo) => demo::run(),
        Some(Command::Setup(args)) => setup::run(&args),
        Some(Command::Doctor(args)) => doctor::run(args),
        Some(Command::Tools(args)) => tools::run(&args),
        Some(Command::Call(args)) => call::run(args),
        Some(Command::VerifyToolContract(args)) => contract::run(*args),
        Some(Command::Completions(args)) => completions::run(&args),
        #[cfg(unix)]
        Some(Command::Hook(args)) => Ok(hook::run(&args)),
    })
}

/// Runs `work` on this thread, and does not wait for whatever it left blocked.
fn block_on<T>(work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(work);
    runtime.shutdown_background();
    outcome
}
