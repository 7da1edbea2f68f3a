//! `setup`: prints, writes or takes back the entry that connects a client to this server.

mod client;
mod identity;
mod login;
mod program;
mod seat;
mod undo;
mod wake;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, ensure};
use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use commonly_tools::kernel::{CONNECT_CODE_PREFIX, TOKEN_PREFIX};

use crate::clients::{Client, History};
use crate::settings::{ConnectionFlags, DEFAULT_SERVER_NAME, FilterFlags};

const COMMONLY_CLI: &str = "commonly-cli";

#[derive(clap::Args)]
#[command(after_help = "With no connection flag, the URL and token come from the entry that is \
    replaced. Otherwise the token comes from --agent, --env-file, COMMONLY_TOKEN_FD, \
    COMMONLY_TOKEN_FILE or COMMONLY_AGENT_TOKEN, or else from stdin or a hidden prompt, which \
    also take a connect code.")]
#[command(group = clap::ArgGroup::new("action").args(["write", "undo"]))]
pub struct Args {
    #[arg(value_name = "CLIENT", value_parser = target())]
    target: Target,
    /// Merge the entry into the client's config, and save the token in a private file
    #[arg(long)]
    write: bool,
    /// Restore what --write changed, and keep your later edits
    #[arg(long, conflicts_with_all = ["instance", "env_file", "sandbox", "FilterFlags"])]
    undo: bool,
    /// Undo even a value that you changed since; switch a confined seat under an older Commonly CLI
    #[arg(long, requires = "action")]
    force: bool,
    /// Let a mention from the agent's owner start a turn; for codex, claude and gemini
    #[arg(long, conflicts_with_all = ["undo", "read_only"])]
    wake: bool,
    /// Usernames or ids that may wake the agent beside its owner, or * for anyone
    #[arg(long, value_name = "WHO", requires = "wake")]
    wake_from: Vec<String>,
    /// What the client calls the server
    #[arg(long, default_value = DEFAULT_SERVER_NAME, value_parser = server_name)]
    name: String,
    /// Use this file, such as a project's, in place of the user's config
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    connection: ConnectionFlags,
    #[command(flatten)]
    filters: FilterFlags,
}

#[derive(Clone, Copy)]
enum Target {
    Client(Client),
    /// An agent that the Commonly CLI has attached.
    CommonlyCli,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let flags = &args.connection;
    let is_secret = |value: &String| {
        [TOKEN_PREFIX, CONNECT_CODE_PREFIX].iter().any(|prefix| value.starts_with(prefix))
    };
    ensure!(
        !flags.agent.iter().chain(&flags.instance).any(is_secret),
        "a token is never an argument. Leave it out, and setup asks for it."
    );
    match args.target {
        _ if args.undo => undo::run(args),
        Target::Client(client) => client::run(args, client),
        Target::CommonlyCli => seat::run(args),
    }?;
    Ok(ExitCode::SUCCESS)
}

impl Args {
    /// Every edit goes through this, so that `--undo` covers it.
    fn history(&self) -> anyhow::Result<History> {
        Ok(match self.target {
            Target::Client(client) => History::of(&client.to_string(), &self.name)?,
            Target::CommonlyCli => History::of(COMMONLY_CLI, self.attached_agent()?)?,
        })
    }

    fn attached_agent(&self) -> anyhow::Result<&str> {
        let agent = self.connection.agent.as_deref().map(str::trim);
        let agent = agent.filter(|name| !name.contains(['/', '\\']) && !name.starts_with('.'));
        agent.context("commonly-cli needs --agent NAME, an agent that the Commonly CLI attached.")
    }

    /// The flags that are passed on to the server.
    fn server_flags(&self) -> anyhow::Result<Vec<String>> {
        let FilterFlags { toolsets, tools, read_only, inbox, ui_cards, wakes: _ } = &self.filters;
        self.filters.selection()?;
        let cards = ui_cards.as_deref().map(std::path::absolute).transpose()?;
        let cards = cards.as_deref().map(text_of).transpose()?;
        let switches = [("--read-only", *read_only), ("--inbox", *inbox)];
        let mut flags =
            Vec::from_iter(switches.iter().filter(|(_, on)| *on).map(|(flag, _)| *flag));
        let lists = [("--toolsets", toolsets.as_deref()), ("--tools", tools.as_deref())];
        for (flag, value) in lists.into_iter().chain([("--ui-cards", cards)]) {
            flags.extend(value.into_iter().flat_map(|value| [flag, value]));
        }
        Ok(flags.into_iter().map(Into::into).collect())
    }
}

fn target() -> impl TypedValueParser<Value = Target> {
    let clients = Client::value_variants().iter().filter_map(ValueEnum::to_possible_value);
    PossibleValuesParser::new(clients.chain([COMMONLY_CLI.into()]))
        .map(|name| Client::from_str(&name, false).map_or(Target::CommonlyCli, Target::Client))
}

fn server_name(name: &str) -> Result<String, &'static str> {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
    let is_valid = !name.is_empty() && name.bytes().all(is_allowed);
    is_valid.then(|| name.into()).ok_or("clients take only letters, digits, - and _")
}

fn text_of(path: &Path) -> anyhow::Result<&str> {
    path.to_str().with_context(|| format!("a config cannot hold {path:?}, which is not UTF-8"))
}

fn say(line: &str) -> io::Result<()> {
    super::print(&format!("{line}\n"))
}

/// On stderr, so that stdout can be pasted.
fn note(line: &str) {
    let _ = writeln!(io::stderr(), "{line}");
}
