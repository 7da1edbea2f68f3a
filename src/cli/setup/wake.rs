//! `setup --wake`: the server's flags, whose mentions count, and the client's hooks.

use std::io::{self, IsTerminal, Write};

use anyhow::{bail, ensure};

use super::{Args, note, say};
use crate::clients::{Client, Config, Entry, Hooks};
use crate::doctor::{Who, wake_advice};
use crate::settings::{DEFAULT_SERVER_NAME, Senders};
use crate::wake::processes::CLI_WARNING;

/// The flags to add to the server's.
pub fn flags(args: &Args, config: &Config) -> anyhow::Result<Vec<String>> {
    if !args.wake {
        return Ok(Vec::new());
    }
    let client = config.client;
    ensure!(
        matches!(client, Client::Codex | Client::Claude | Client::Gemini),
        "--wake is for codex, claude and gemini. In {client}, use --inbox."
    );
    ensure!(cfg!(unix), "--wake needs Linux or macOS. Here, use --inbox.");
    ensure!(
        !config.place.is_shared(),
        "others use {}, and --wake would wake their clients unasked. Use your own config.",
        config.place
    );
    let mut flags = vec!["--wake".into(), client.to_string()];
    flags
        .extend((args.name != DEFAULT_SERVER_NAME).then(|| format!("--server-name={}", args.name)));
    flags.extend(senders_flag(client, &args.wake_from)?);
    Ok(flags)
}

/// Where the kernel names no owner and the entry names nobody, the person must.
pub fn missing_senders(entry: &Entry, who: Option<&Who>) -> anyhow::Result<Option<String>> {
    let is_named = entry.flag_value("--wake-from").is_some();
    if is_named || who.is_some_and(|who| who.has_owner) {
        return Ok(None);
    }
    let mut answer = String::new();
    if io::stdin().is_terminal() {
        note("The kernel names no owner of this agent. Whose mentions may start a turn here?");
        write!(io::stderr(), "Usernames or ids, with commas between: ")?;
        io::stdin().read_line(&mut answer)?;
    }
    match senders_flag(entry.client, &[answer])? {
        None => bail!(
            "the kernel names no owner, so nobody could wake this agent, and nothing was written. \
             Pass --wake-from with your username."
        ),
        flag => Ok(flag),
    }
}

fn senders_flag(client: Client, written: &[String]) -> anyhow::Result<Option<String>> {
    let names = Senders::beside_owner(written).others.join(",");
    ensure!(!client.would_expand(&names), "{client} would read that $ as a variable; give an id.");
    Ok((!names.is_empty()).then(|| format!("--wake-from={names}")))
}

pub fn show_hooks(args: &Args, config: &Config, program: &str) -> anyhow::Result<()> {
    if let Some(hooks) = Hooks::read(config.client, &config.place, &args.name)? {
        let (path, patch) = (hooks.document.path.display(), hooks.patch(program)?);
        note(&format!("It also merges this into {path}:\n{patch:#}"));
    }
    Ok(())
}

/// Fails now if the hooks could not be merged later, so that nothing is left half done.
pub fn check_hooks(args: &Args, config: &Config, program: &str) -> anyhow::Result<()> {
    let hooks = Hooks::read(config.client, &config.place, &args.name)?;
    hooks.map(|hooks| hooks.edit(program)).transpose()?;
    Ok(())
}

/// Call this after the entry is saved, since Gemini CLI keeps both in one file.
pub fn finish(
    args: &Args,
    config: &Config,
    entry: &Entry,
    who: Option<&Who>,
) -> anyhow::Result<()> {
    if let Some(hooks) = Hooks::read(config.client, &config.place, &args.name)? {
        let edit = hooks.edit(entry.command().unwrap_or_default())?;
        let has_changed = args.history()?.apply(&edit, config.place.folder())?;
        let state = if has_changed { "now" } else { "already" };
        say(&format!("{} {state} has the hooks.", edit.path().display()))?;
    }
    let owner = who.filter(|who| who.has_owner).map(|_| "its owner");
    let senders: Vec<_> = owner.into_iter().chain(entry.flag_value("--wake-from")).collect();
    say(&format!("In new windows, a mention from {} reaches it.", senders.join(" or ")))?;
    if who.is_some_and(|who| who.is_run_by_cli) {
        note(&format!("warning: {CLI_WARNING}."));
    }
    let saved = Config::read(config.client, &config.place)?.entry(&args.name);
    Ok(wake_advice(&saved, &config.place).iter().try_for_each(|line| say(line))?)
}
