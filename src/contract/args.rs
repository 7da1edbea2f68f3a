//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};

use super::report::Format;
use super::rules::{Level, Rule};
use super::sources::{Target, client_config};
use crate::settings::FilterFlags;
use crate::settings::contract_secrets::Secrets;

const TARGETS: &str = "Targets";

#[derive(Debug, clap::Args)]
#[command(args_conflicts_with_subcommands = true, disable_help_subcommand = true)]
#[command(after_help = "To watch any MCP server:
  verify-tool-contract record tools.json --mcp-command 'node server.js'
  verify-tool-contract --manifest tools.json --mcp-command 'node server.js'

Exit status: 0 the contract holds, 1 drift, 2 could not verify.")]
pub struct Args {
    #[command(subcommand)]
    pub(super) command: Option<Command>,
    /// The declared side: a baseline, or any {"tools": [...]} list [default: the catalogue]
    #[arg(long, value_name = "FILE")]
    #[arg(conflicts_with_all = ["toolsets", "tools", "read_only", "inbox", "ui_cards"])]
    pub(super) manifest: Option<PathBuf>,
    /// Also record the one MCP server or gateway of this run, in a file that the run does not read
    #[arg(long, value_name = "FILE")]
    pub(super) save: Option<PathBuf>,
    /// Accepted findings, each with a reason
    #[arg(long, value_name = "FILE")]
    pub(super) waivers: Option<PathBuf>,
    /// The lowest level that counts as drift
    #[arg(long, value_name = "LEVEL", default_value = "error")]
    pub(super) fail_on: Level,
    /// How the report is written
    #[arg(long, default_value = "text")]
    pub(super) format: Format,
    /// List every info finding, and every place that a finding is about
    #[arg(long)]
    pub(super) verbose: bool,
    /// Also append the report to this file, as Markdown
    #[arg(long, value_name = "FILE")]
    pub(super) summary: Option<PathBuf>,
    /// List the rules
    #[arg(long, exclusive = true)]
    pub(super) list_rules: bool,
    /// Explain one rule
    #[arg(long, value_name = "ID", value_parser = Rule::named, exclusive = true)]
    pub(super) explain: Option<Rule>,

    /// A Commonly kernel: does each declared route exist and take agent tokens?
    #[arg(long, value_name = "URL", help_heading = TARGETS)]
    pub(super) kernel: Vec<String>,
    /// Also run the read-only tools on that kernel [token: COMMONLY_VERIFY_AGENT_TOKEN]
    #[arg(long, requires = "kernel", help_heading = TARGETS)]
    pub(super) reads: bool,
    #[command(flatten)]
    pub(super) servers: Servers,
    /// A recorded tool list
    #[arg(long, value_name = "FILE", help_heading = TARGETS)]
    pub(super) snapshot: Vec<PathBuf>,
    /// A file or folder of prompts: does every commonly_* call in it exist?
    #[arg(long, value_name = "PATH", help_heading = TARGETS)]
    pub(super) prompts: Vec<PathBuf>,
    /// Leave these out of a folder of prompts; written like a line of .gitignore
    #[arg(long, value_name = "PATTERN", requires = "prompts", help_heading = TARGETS)]
    pub(super) exclude: Vec<String>,

    #[command(flatten)]
    pub(super) filters: FilterFlags,
}

#[derive(Debug, clap::Subcommand)]
pub(super) enum Command {
    /// Write what one MCP server or gateway offers to a baseline, and compare nothing
    Record {
        /// The baseline, which is replaced if it exists
        file: PathBuf,
        #[command(flatten)]
        servers: Servers,
    },
}

/// The targets that can be recorded.
#[derive(Debug, clap::Args)]
pub(super) struct Servers {
    /// An OpenClaw gateway [secret: OPENCLAW_GATEWAY_TOKEN or OPENCLAW_GATEWAY_PASSWORD]
    #[arg(long, value_name = "URL", help_heading = TARGETS)]
    gateway: Vec<String>,
    /// An MCP server over Streamable HTTP [bearer: COMMONLY_VERIFY_MCP_TOKEN]
    #[arg(long, value_name = "URL", help_heading = TARGETS)]
    mcp_url: Vec<String>,
    /// Send --mcp-url this header, with the value of that environment variable
    #[arg(long, value_name = "HEADER=VARIABLE", requires = "mcp_url", help_heading = TARGETS)]
    header_env: Vec<String>,
    /// An MCP server over stdio; split into words, and run without a shell
    #[arg(long, value_name = "CMD", help_heading = TARGETS)]
    mcp_command: Vec<String>,
    /// An MCP server from a client's config, like .mcp.json or Codex's config.toml
    #[arg(long, value_name = "FILE", help_heading = TARGETS)]
    mcp_config: Option<PathBuf>,
    /// Which server of --mcp-config, if it has several
    #[arg(long, value_name = "NAME", requires = "mcp_config", help_heading = TARGETS)]
    server: Option<String>,
    /// How long each live target may take
    #[arg(long, value_name = "SECONDS", default_value_t = 30, help_heading = TARGETS)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=3600))]
    timeout: u64,
}

impl Args {
    pub(super) fn targets(&self, secrets: &mut Secrets) -> Result<Vec<Target<'_>>> {
        let mut targets: Vec<_> = self.kernel.iter().map(|url| Target::Kernel(url)).collect();
        targets.extend(self.servers.targets(secrets)?);
        targets.extend(self.snapshot.iter().map(|file| Target::Snapshot(file)));
        Ok(targets)
    }

    /// The files that the run reads, which it must never write.
    pub(super) fn inputs(&self) -> impl Iterator<Item = &PathBuf> {
        let single = [&self.manifest, &self.waivers, &self.servers.mcp_config];
        single.into_iter().flatten().chain(&self.snapshot).chain(&self.prompts)
    }
}

impl Servers {
    pub(super) fn targets(&self, secrets: &mut Secrets) -> Result<Vec<Target<'_>>> {
        let headers = self.headers(secrets)?;
        let mut targets: Vec<_> = (self.gateway.iter().map(|url| Target::Gateway(url)))
            .chain(self.mcp_url.iter().map(|url| Target::McpUrl(url, headers.clone())))
            .chain(self.mcp_command.iter().map(|line| Target::McpCommand(line)))
            .collect();
        if let Some(file) = &self.mcp_config {
            let (name, server) = client_config::read(file, self.server.as_deref(), secrets)?;
            targets.push(Target::McpConfig { file, name, server });
        }
        Ok(targets)
    }

    pub(super) fn config(&self) -> Option<&PathBuf> {
        self.mcp_config.as_ref()
    }

    pub(super) fn timeout(&self) -> Duration {
        Duration::from_secs(self.timeout)
    }

    /// The errors quote no value: somebody may have given the secret in place of its variable.
    fn headers(&self, secrets: &mut Secrets) -> Result<Vec<(String, String)>> {
        let header = |pair: &String| {
            let (name, variable) =
                (pair.split_once('=').filter(|(name, _)| !name.contains(':')))
                    .context("--header-env takes HEADER=VARIABLE, like X-Api-Key=MY_KEY")?;
            let unset = || format!("the variable that --header-env names for {name} is not set");
            let value = secrets.claim(variable).with_context(unset)?;
            secrets.notice(name, &value);
            Ok((name.to_owned(), value))
        };
        self.header_env.iter().map(header).collect()
    }
}
