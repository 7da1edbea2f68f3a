//! The flags that choose a kernel and a token.

use std::path::PathBuf;

#[derive(Debug, Default, Clone, clap::Args)]
#[command(next_help_heading = "Connection")]
pub struct ConnectionFlags {
    /// Take the URL and token from the Commonly CLI's file for this agent
    #[arg(long, value_name = "NAME", conflicts_with = "env_file")]
    pub agent: Option<String>,
    /// The kernel: a key saved by the Commonly CLI, or a URL [env: COMMONLY_API_URL]
    #[arg(long, value_name = "KEY|URL")]
    pub instance: Option<String>,
    /// Take the token from a .commonly-env file
    #[arg(long, value_name = "FILE")]
    pub env_file: Option<PathBuf>,
    /// Use an in-memory stand-in for the kernel; nothing is kept or sent anywhere
    #[arg(long, conflicts_with_all = ["agent", "instance", "env_file"])]
    pub sandbox: bool,
}
