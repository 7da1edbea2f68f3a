//! Compares declared tools with what is really there: sources → rules → report.

mod args;
mod diff;
mod extras;
mod files;
mod finding;
mod list;
pub mod probe;
mod prompts;
mod reads;
mod record;
mod report;
mod rules;
mod schema;
mod sources;
mod verify;
mod waivers;

use std::process::ExitCode;

pub use args::Args;
use args::Command;
pub use diff::diff;
pub use finding::{Finding, Outcome};
pub use list::ToolList;
pub use report::Verdict;
pub use rules::{Level, Rule};

/// An `Err` means that the run could not do its job, and calls for exit status 2.
pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let (text, code) = if args.list_rules {
        (Rule::list(), ExitCode::SUCCESS)
    } else if let Some(rule) = args.explain {
        (rule.explain(), ExitCode::SUCCESS)
    } else if let Some(Command::Record { file, servers }) = &args.command {
        (block_on(record::record(file, servers))?, ExitCode::SUCCESS)
    } else {
        let report = block_on(verify::verify(&args))?;
        crate::output::print(&report.render(args.format, args.verbose))?;
        if let Some(summary) = &args.summary {
            files::append(summary, &report.render(report::Format::Markdown, args.verbose))?;
        }
        return Ok(report.verdict.into());
    };
    crate::output::print(&text)?;
    Ok(code)
}

/// Does not wait for whatever a late target left blocked.
fn block_on<T>(work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build()?;
    let outcome = runtime.block_on(work);
    runtime.shutdown_background();
    outcome
}
