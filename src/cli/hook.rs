//! `hook`: what Claude Code and Gemini CLI run to be woken.

use std::io::{self, Write};
use std::process::ExitCode;

use serde_json::json;

use crate::settings::{DEFAULT_SERVER_NAME, WakeClient};
use crate::wake::hook::relay;

/// To Claude Code this status means "start a turn", so a failure must never end with it.
const REWAKE: u8 = 2;

#[derive(clap::Args)]
pub struct Args {
    client: WakeClient,
    #[arg(long, default_value = DEFAULT_SERVER_NAME)]
    server_name: String,
}

pub fn run(args: &Args) -> ExitCode {
    let input = serde_json::from_reader(io::stdin().lock()).unwrap_or_default();
    match (args.client, relay::fetch(args.client, &args.server_name, &input)) {
        (WakeClient::Claude, Some(text)) => {
            let _ = io::stderr().write_all(text.as_bytes());
            ExitCode::from(REWAKE)
        }
        (_, Some(text)) => {
            let _ = super::print(&json!({ "decision": "block", "reason": text }).to_string());
            ExitCode::SUCCESS
        }
        (_, None) => ExitCode::SUCCESS,
    }
}
