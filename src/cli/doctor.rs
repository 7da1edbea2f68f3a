//! `doctor`: runs the checks that the flags ask for, and prints their report.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::error::ContextKind;
use clap::{CommandFactory, FromArgMatches};

use crate::doctor::{self, Finding, Report};
use crate::settings::{ConnectionFlags, FilterFlags, WakeFlags};

#[derive(clap::Args)]
pub struct Args {
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Check settings and files only, and contact nothing
    #[arg(long)]
    offline: bool,
    /// Check this OpenClaw gateway's config, and nothing else
    #[arg(long, value_name = "FILE")]
    #[arg(conflicts_with_all = ["agent", "instance", "env_file", "sandbox"])]
    gateway_config: Option<PathBuf>,
    /// A server's whole command line, which is how doctor checks a client's entry
    #[arg(last = true, hide = true)]
    server: Vec<String>,
    #[command(flatten)]
    connection: ConnectionFlags,
    #[command(flatten)]
    filters: FilterFlags,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let report = super::block_on(async {
        Ok(match &args.gateway_config {
            Some(path) => doctor::examine_gateway(path),
            None if args.server.is_empty() => {
                doctor::examine_machine(args.connection, args.filters, args.offline).await
            }
            None => Report::of("server", examine_server(&args.server, args.offline).await),
        })
    })?;
    super::print(&if args.json { format!("{:#}\n", report.json()) } else { report.to_string() })?;
    Ok(if report.has_failure() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

async fn examine_server(command_line: &[String], offline: bool) -> Vec<Finding> {
    let flags = super::Cli::command().try_get_matches_from(command_line).and_then(|matches| {
        Ok((
            ConnectionFlags::from_arg_matches(&matches)?,
            FilterFlags::from_arg_matches(&matches)?,
            WakeFlags::from_arg_matches(&matches)?,
        ))
    });
    match flags {
        Ok((connection, filters, wake)) => {
            doctor::examine_connection(connection, filters, wake, offline).await
        }
        Err(error) => {
            // Only a flag's name is safe to show.
            let culprit = error.get(ContextKind::InvalidArg).map(ToString::to_string);
            let flag = culprit.filter(|culprit| culprit.starts_with('-'));
            let what = format!(
                "The server would exit over {}.",
                flag.as_deref().unwrap_or("its arguments")
            );
            vec![Finding::fail(
                "arguments",
                what,
                "Correct `args`; commonly-mcp --help lists the flags.",
            )]
        }
    }
}
