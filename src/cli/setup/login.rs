//! Settles which kernel and token the new entry gets. A token stays with the URL it came with.

use std::io::{self, IsTerminal, Read};

use anyhow::Context;
use commonly_tools::kernel::CONNECT_CODE_PREFIX;
use secrecy::SecretString;
use url::Url;

use super::client::choose_token_file;
use super::{Args, identity, note, text_of};
use crate::clients::{Config, Entry, Held, TokenFile};
use crate::settings::text::{decode, tidy};
use crate::settings::{Connection, check_token, is_token_set};

const LONGEST_INPUT: u64 = 4096;
const WHERE_FROM: &str = "Commonly's \"Connect your own agent\" page shows an agent's token \
    (cm_agent_…) or a connect code (cmc_…). `commonly agent init` and `commonly agent attach` \
    save a token too, for --env-file and --agent.";

pub enum Login {
    Sandbox,
    /// An agent of the Commonly CLI, whose file holds both.
    Agent {
        name: String,
        url: Url,
        token: SecretString,
    },
    /// Only `--write` needs the token.
    Token {
        url: Url,
        token: Option<SecretString>,
        /// The `--env-file` in which the entry has this token already.
        file: Option<String>,
    },
}

impl Login {
    pub fn credentials(&self) -> Option<(&Url, &SecretString)> {
        match self {
            Self::Agent { url, token, .. } | Self::Token { url, token: Some(token), .. } => {
                Some((url, token))
            }
            Self::Sandbox | Self::Token { token: None, .. } => None,
        }
    }
}

/// `given` is what the flags and this shell say.
pub fn choose(args: &Args, given: Connection, config: &Config) -> anyhow::Result<Login> {
    let replaced = &config.entry(&args.name);
    let flags = &args.connection;
    if flags.sandbox {
        return Ok(Login::Sandbox);
    }
    let (url, credential) = given.read();
    if let Some(name) = flags.agent.clone() {
        return Ok(Login::Agent { name, url: url?.value, token: credential?.secret });
    }
    let held = replaced.held();
    // A variable left in this shell must not turn a switch of servers into a switch of agents.
    let is_plain_switch = flags.instance.is_none() && flags.env_file.is_none();
    if let (true, Some(url), Some(token)) = (is_plain_switch, &held.url, &held.token) {
        note("The entry keeps its own token and URL. To give others, pass --instance URL.");
        let file = own_token_file(replaced)?;
        let (url, token) = (url.clone(), token.clone());
        return Ok(match held.agent {
            Some(name) => Login::Agent { name, url, token },
            None => Login::Token { url, token: Some(token), file },
        });
    }
    let url = match &held.url {
        Some(url) if !given.has_url_set() => url.clone(),
        _ => url?.value,
    };
    let token = match (is_token_set(flags), args.write) {
        (true, _) => Some(credential?.secret),
        (false, true) => Some(ask_for_token(&url, held, config, replaced)?),
        (false, false) => None,
    };
    Ok(Login::Token { url, token, file: None })
}

/// The entry's `--env-file`, in a form that works from any folder.
fn own_token_file(entry: &Entry) -> anyhow::Result<Option<String>> {
    if let Some(portable) = entry.flag_value("--env-file").filter(|file| file.starts_with("~/")) {
        return Ok(Some(portable.into()));
    }
    let Some(file) = entry.connection_flags().env_file else { return Ok(None) };
    Ok(Some(text_of(&std::path::absolute(file)?)?.into()))
}

/// No answer keeps the entry's token, if that is for the same kernel.
fn ask_for_token(
    url: &Url,
    held: Held,
    config: &Config,
    entry: &Entry,
) -> anyhow::Result<SecretString> {
    let kept = held.token.filter(|_| held.url.is_none_or(|old| old == *url));
    let (answer, origin) = if io::stdin().is_terminal() {
        note(WHERE_FROM);
        let or_keep = if kept.is_some() { "; Enter keeps the present one" } else { "" };
        let prompt = format!("Token or connect code for {url} (not shown{or_keep}): ");
        (rpassword::prompt_password(prompt)?, "What you typed")
    } else {
        let mut bytes = Vec::new();
        io::stdin().take(LONGEST_INPUT).read_to_end(&mut bytes)?;
        (decode(&bytes), "Standard input")
    };
    match tidy(&answer) {
        "" => kept.with_context(|| {
            format!("no token was given. Pipe it in, or set COMMONLY_AGENT_TOKEN. {WHERE_FROM}")
        }),
        code if code.starts_with(CONNECT_CODE_PREFIX) => {
            // A code expires, so its token must outlive whatever fails from here on.
            TokenFile::check_writable()?;
            let token = identity::redeem(url, &code.into())?;
            let file = choose_token_file(config, entry, url, Some(&token))?;
            file.save()?;
            note(&format!("The code is redeemed. Its token is kept in {}.", file.path.display()));
            Ok(token)
        }
        token => Ok(check_token(token, origin)?),
    }
}
