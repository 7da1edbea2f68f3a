//! The default command: serves stdio, or HTTP with `--http`.

use std::process::ExitCode;

use tracing::level_filters::LevelFilter;

use super::{block_on, logging};
use crate::server::http::HttpFlags;
use crate::server::{bridge, http, stdio};
use crate::settings::{ConnectionFlags, FilterFlags, Settings, WakeFlags, WakeWay};

#[derive(clap::Args)]
pub struct Args {
    /// How logs are written to stderr; COMMONLY_MCP_LOG sets their level
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    log_format: logging::Format,
    #[command(flatten)]
    connection: ConnectionFlags,
    #[command(flatten)]
    filters: FilterFlags,
    #[command(flatten)]
    wake: WakeFlags,
    #[command(flatten)]
    http: HttpFlags,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    if let Some(address) = args.http.http {
        let settings = Settings::resolve(args.connection, &args.filters);
        logging::start(args.log_format, LevelFilter::INFO);
        let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build()?;
        runtime.block_on(http::serve(address, args.http, settings))?;
    } else {
        let (settings, wake) = Settings::with_wake(args.connection, args.filters, args.wake);
        logging::start(args.log_format, LevelFilter::WARN);
        match wake {
            Some(wake) if matches!(wake.way, WakeWay::CodexBridge { .. }) => {
                block_on(bridge::run(settings, wake))?;
            }
            _ => block_on(stdio::serve(settings, wake))?,
        }
    }
    Ok(ExitCode::SUCCESS)
}
