//! Sets up an MCP client, in the entry that it really uses.

use std::path::Path;

use anyhow::{Context, bail};
use secrecy::{ExposeSecret, SecretString};
use url::Url;

use super::login::{self, Login};
use super::{Args, identity, note, program, say, text_of, wake};
use crate::clients::{Client, Config, Entry, Place, Scope, TokenFile, gemini_trusts};
use crate::output::print;
use crate::settings::environment::portable;
use crate::settings::{Connection, check_token};

pub fn run(args: &Args, client: Client) -> anyhow::Result<()> {
    let here = std::env::current_dir()?;
    let mut server_flags = args.server_flags()?;
    // First, since the token may be on a descriptor whose number an opened file could take.
    let given = Connection::new(args.connection.clone());
    let config = choose_config(args, client, &here)?;
    let entry = config.entry(&args.name);
    server_flags.extend(wake::flags(args, &config)?);
    mention_others(&config, &args.name, &here);
    if args.write {
        entry.check_replaceable()?;
    }
    let login = login::choose(args, given, &config)?;
    let (connection, token_file) = connection_flags(&login, &config, &entry)?;
    let program = if config.place.is_shared() { crate::NAME.into() } else { program::path()? };
    if !args.write {
        let blank = Entry::new(client, &args.name, serde_json::Value::Null);
        let patch = blank.patch(&program, &connection, &server_flags)?;
        print(&Config::snippet(client, &args.name, patch)?)?;
        note(&format!("Nothing was written. --write merges this into {}.", config.place));
        if let Some(file) = token_file.filter(|file| !file.path.exists()) {
            let path = file.path.display();
            note(&format!("It also makes {path}, mode 0600, with COMMONLY_AGENT_TOKEN=…"));
        }
        return if args.wake { wake::show_hooks(args, &config, &program) } else { Ok(()) };
    }

    let plan = |flags: &[String]| -> anyhow::Result<_> {
        let patch = entry.patch(&program, &connection, flags)?;
        Ok((config.edit(&args.name, patch.clone())?, Entry::new(client, &args.name, patch)))
    };
    let (mut edit, mut planned) = plan(&server_flags)?;
    let who = login.credentials().map(|(url, token)| identity::confirm(url, token));
    let who = who.transpose()?.flatten();
    // An entry that wakes already keeps doing so, and its hooks follow the program.
    let wakes = planned.flag_value("--wake").is_some();
    if wakes {
        wake::check_hooks(args, &config, &program)?;
        server_flags.extend(wake::missing_senders(&planned, who.as_ref())?);
        (edit, planned) = plan(&server_flags)?;
    }
    // Tokens first, so that the config never names a file that is not there.
    if let Some(file) = &token_file {
        file.save()?;
        say(&format!("The token is in {}.", file.path.display()))?;
    }
    if let Some(old) = displaced_token(&entry, &login) {
        let file = TokenFile::choose(&client.to_string(), Some(&old), None)?;
        file.save()?;
        say(&format!("The token that the config held is kept in {}.", file.path.display()))?;
    }
    let has_changed = args.history()?.apply(&edit, config.place.folder())?;
    let state = if has_changed { "now" } else { "already" };
    say(&format!("{} {state} has the server {:?}.", config.place, args.name))?;
    if wakes {
        wake::finish(args, &config, &planned, who.as_ref())?;
    }
    advice(&config, &entry, &here).iter().try_for_each(|line| say(line))?;
    let program = shell_words::quote(&program);
    Ok(say(&format!("Check it with: {program} doctor. --undo in place of --write takes it back."))?)
}

/// The config whose entry wins in `folder`, or else the user's.
fn choose_config(args: &Args, client: Client, folder: &Path) -> anyhow::Result<Config> {
    let named = args.config.as_deref().map(std::path::absolute).transpose()?;
    let named = named.map(|path| Place::of_file(client, path));
    let places = Place::all(client, folder);
    let has_entry = |place: &&Place| {
        Config::read(client, place).is_ok_and(|config| config.entry(&args.name).is_present())
    };
    let winner = places.iter().find(has_entry);
    let hides = |winner: &Place, named: &Place| {
        let rank = |place: &Place| places.iter().position(|known| known == place);
        // A project's file is not among the places until it exists.
        let applies_here = named.folder().is_some_and(|root| folder.starts_with(root));
        rank(winner) < rank(named) || (applies_here && matches!(winner.scope, Scope::Local(_)))
    };
    let place = match (named, winner) {
        (Some(named), Some(winner)) if args.write && hides(winner, &named) => bail!(
            "{winner} has a server {:?} that wins over that file here. Leave out --config, or \
            remove that entry.",
            args.name
        ),
        (Some(named), _) => named,
        // Others use that file, and it may name any host, so it takes the user's word.
        (None, Some(winner)) if args.write && winner.is_shared() => bail!(
            "{winner} has a server {:?} that wins over your own config here. To switch that \
            shared file, check the URL in it and add --config {}",
            args.name,
            shell_words::quote(text_of(&winner.path)?)
        ),
        (None, Some(winner)) if !winner.is_shared() => winner.clone(),
        (None, _) => {
            Place { path: std::path::absolute(client.user_config()?)?, scope: Scope::User }
        }
    };
    Ok(Config::read(client, &place)?)
}

/// Official servers that this run leaves as they are.
fn mention_others(chosen: &Config, name: &str, folder: &Path) {
    let places = Place::all(chosen.client, folder);
    for config in places.iter().filter_map(|place| Config::read(chosen.client, place).ok()) {
        let place = &config.place;
        for entry in config.commonly_entries().iter().filter(|entry| entry.is_official()) {
            if entry.name != name {
                let other = &entry.name;
                note(&format!(
                    "{place} also runs the official server, as {other:?}. To switch that entry, \
                    pass --name {other:?}."
                ));
            } else if *place != chosen.place {
                note(&format!("{place} has the official server too, and is left as it is."));
            }
        }
        for (project, entry) in config.local_entries(name) {
            let is_here = places.iter().any(|place| place.scope == Scope::Local(project.into()));
            if place.scope == Scope::User && entry.is_official() && !is_here {
                note(&format!("{project} has the official server of its own. Run setup there."));
            }
        }
    }
}

/// The flags that connect the server, and the file that they count on.
fn connection_flags(
    login: &Login,
    config: &Config,
    entry: &Entry,
) -> anyhow::Result<(Vec<String>, Option<TokenFile>)> {
    let (url, token, kept) = match login {
        Login::Sandbox => return Ok((vec!["--sandbox".into()], None)),
        Login::Agent { name, .. } => return Ok((vec!["--agent".into(), name.clone()], None)),
        Login::Token { url, token, file } => (url, token.as_ref(), file),
    };
    let (file, shown) = if let Scope::Project(_) = &config.place.scope {
        let file = choose_token_file(config, entry, url, token)?;
        let shown = portable(&file.path).context("the token's file has no portable name")?;
        // Another name would go into the shared file, and leave teammates without a token.
        if let Some(named) = entry.flag_value("--env-file").filter(|named| {
            token.is_some()
                && *named != shown
                && Path::new(named).parent() == Path::new(&shown).parent()
        }) {
            bail!("{named} holds another token. Delete or rename it, and run this again.");
        }
        (Some(file), shown)
    } else if let Some(kept) = kept {
        // A copy would not follow when its owner rotates the token.
        (None, kept.clone())
    } else {
        let file = choose_token_file(config, entry, url, token)?;
        let shown = text_of(&file.path)?.to_owned();
        (Some(file), shown)
    };
    let url = url.as_str().trim_end_matches('/').into();
    Ok((vec!["--instance".into(), url, "--env-file".into(), shown], file))
}

/// Returns the file that holds `token` for `entry`. A project's file also holds `url`.
pub(super) fn choose_token_file(
    config: &Config,
    entry: &Entry,
    url: &Url,
    token: Option<&SecretString>,
) -> anyhow::Result<TokenFile> {
    Ok(match &config.place.scope {
        Scope::Project(root) => TokenFile::choose(&project_stem(root, entry), token, Some(url)),
        Scope::User | Scope::Local(_) => TokenFile::choose(&config.client.to_string(), token, None),
    }?)
}

/// Named after the project, so that it is no other agent's file on a teammate's machine. A name
/// that the entry has already is kept, since a teammate's copy may be in another folder.
fn project_stem(root: &Path, entry: &Entry) -> String {
    let known = entry.flag_value("--env-file").filter(|file| file.starts_with("~/"));
    let known = known.and_then(|file| Path::new(file).file_stem()?.to_str());
    let project = root.file_name().unwrap_or_default().to_string_lossy();
    let stem = known.map_or_else(|| format!("{project}-{}", entry.client), Into::into);
    stem.replace(|other: char| !other.is_ascii_alphanumeric() && other != '_', "-")
}

/// A token that the patch takes out of the config, which may be its only copy.
fn displaced_token(entry: &Entry, login: &Login) -> Option<SecretString> {
    let (name, old) = entry.env().find(|(name, _)| *name == "COMMONLY_AGENT_TOKEN")?;
    let new = login.credentials().map(|(_, token)| token.expose_secret());
    check_token(old, name).ok().filter(|old| new != Some(old.expose_secret()))
}

fn advice(config: &Config, entry: &Entry, folder: &Path) -> Vec<String> {
    let mut lines = Vec::new();
    if config.place.is_shared() {
        lines.push("Everyone who uses it needs commonly-mcp on PATH, and runs this once.".into());
    }
    match config.client {
        Client::Codex | Client::Cursor | Client::Vscode => {}
        Client::Claude => {
            lines.push(format!("`claude -p` also needs --allowedTools mcp__{}.", entry.name));
        }
        Client::ClaudeDesktop => lines.push("Quit Claude Desktop and start it again.".into()),
        Client::Gemini => {
            if entry.fields["trust"] != true {
                lines.push("`gemini -p` also needs \"trust\": true in that entry.".into());
            }
            if !gemini_trusts(folder) {
                lines.push("Gemini CLI starts no server here until you trust this folder.".into());
            }
        }
    }
    lines
}
