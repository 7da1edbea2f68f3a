//! `call`: runs one tool from the shell, and prints its JSON.

use std::io::Read;
use std::process::ExitCode;

use tokio_util::sync::CancellationToken;
use tracing::level_filters::LevelFilter;

use super::logging;
use crate::server::{Handler, message};
use crate::settings::{ConnectionFlags, FilterFlags, Settings, text};

#[derive(clap::Args)]
pub struct Args {
    /// With or without the commonly_ prefix
    tool: String,
    /// A JSON object, or - to read one from stdin
    #[arg(default_value = "{}")]
    arguments: String,
    #[command(flatten)]
    connection: ConnectionFlags,
    #[command(flatten)]
    filters: FilterFlags,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let settings = Settings::resolve(args.connection, &args.filters);
    logging::start(logging::Format::Text, LevelFilter::WARN);
    let json = if args.arguments == "-" { read_input()? } else { args.arguments };
    let arguments = message::decode_arguments(json.into_bytes())?;
    let reply = super::block_on(async {
        let handler = Handler::local(settings).await?;
        let reply = handler.run(&args.tool, arguments, CancellationToken::new(), None).await;
        // What was printed stays with the agent, which acknowledges it in a later call.
        handler.put_events_back(false).await;
        Ok(reply)
    })?;
    super::print(&format!("{}\n", reply.text))?;
    Ok(if reply.is_error { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn read_input() -> anyhow::Result<String> {
    let mut bytes = Vec::new();
    std::io::stdin().take(message::SIZE_LIMIT as u64 + 1).read_to_end(&mut bytes)?;
    anyhow::ensure!(bytes.len() <= message::SIZE_LIMIT, message::Fault::TooLong);
    Ok(text::decode(&bytes))
}
