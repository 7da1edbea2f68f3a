//! Switches an agent that the Commonly CLI has already attached.

use anyhow::{bail, ensure};

use super::{Args, identity, note, program, say};
use crate::clients::{Obstacle, Seat};
use crate::settings::Connection;
use crate::settings::text::hide_tokens;

pub fn run(args: &Args) -> anyhow::Result<()> {
    let agent = args.attached_agent()?;
    ensure!(
        args.config.is_none() && args.name == "commonly",
        "commonly-cli takes neither --config nor --name: --agent names its file."
    );
    ensure!(!args.filters.inbox, "--inbox would take this agent's events from the Commonly CLI.");
    ensure!(!args.wake, "--wake is not needed: `commonly agent run` wakes this agent itself.");
    let (url, credential) = Connection::new(args.connection.clone()).read();
    let (url, token) = (url?.value, credential?.secret);
    let (seat, program) = (Seat::read(agent)?, program::path()?);
    let server = seat.server(&program, &args.server_flags()?)?;
    let path = seat.path().display();
    if !args.write {
        say(&hide_tokens(&format!("{server:#}")))?;
        note(&format!("Nothing was written. --write puts this in environment.mcp of {path}."));
        return Ok(());
    }

    let edit = seat.edit(server)?;
    let who = identity::confirm(&url, &token)?;
    match seat.obstacle(who.and_then(|who| who.is_narrowed)) {
        None => {}
        Some(obstacle @ Obstacle::MaybeNarrowed) if args.force => note(&obstacle.to_string()),
        Some(obstacle @ Obstacle::MaybeNarrowed) => {
            bail!("{obstacle} Nothing was written. With an older CLI, add --force.")
        }
        Some(obstacle) => bail!("{obstacle} Nothing was written."),
    }
    let state = if args.history()?.apply(&edit, None)? { "now" } else { "already" };
    let kind = if seat.is_public() { ", as a public seat" } else { "" };
    say(&format!("{path} {state} runs this server{kind}."))?;
    if seat.is_sandboxed() && !seat.runs_codex() {
        say(&format!("Its sandbox must be able to read {program}."))?;
    }
    Ok(say("Restart `commonly agent run`. --undo in place of --write takes it back.")?)
}
