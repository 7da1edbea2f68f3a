//! Pairs a token with its kernel. There is no default URL: a token goes only where the user said.

use std::sync::Arc;

use commonly_tools::Identity;
use commonly_tools::kernel::Token;
use secrecy::SecretString;
use url::Url;

use super::address::{endpoint, parse_url};
use super::cli_files;
use super::flags::ConnectionFlags;
use super::problem::Problem;
use super::text::tidy;
use super::token::{Credential, TokenSource};
use super::variables::variable;

/// A value, and the setting that it came from.
pub struct Sourced<T> {
    pub value: T,
    pub origin: String,
}

#[derive(Clone)]
pub struct Connection {
    flags: ConnectionFlags,
    token: TokenSource,
}

impl Connection {
    pub fn new(flags: ConnectionFlags) -> Self {
        Self { token: TokenSource::choose(&flags), flags }
    }

    /// The URL and the token. A file that holds both is read once, so they always belong together.
    pub fn read(&self) -> (Result<Sourced<Url>, Problem>, Result<Credential, Problem>) {
        let saved = self.token.read();
        (self.choose_url(saved.url), saved.credential)
    }

    pub fn url(&self) -> Result<Sourced<Url>, Problem> {
        self.read().0
    }

    /// Whether the token's own file names a kernel, which no flag or variable can then change.
    pub fn names_its_kernel(&self) -> bool {
        matches!(self.token.read().url, Ok(Some(_)))
    }

    /// Whether anything names a kernel, rightly or not.
    pub fn has_url_set(&self) -> bool {
        self.flags.instance.is_some()
            || self.names_its_kernel()
            || variable("COMMONLY_API_URL").is_some()
    }

    /// What a value of `--instance` stands for.
    pub fn url_of_instance(instance: &str) -> Result<Sourced<Url>, Problem> {
        match tidy(instance) {
            url if url.contains("://") => sourced(url, "--instance".into()),
            key => sourced(&cli_files::instance_url(key)?, format!("--instance {key}")),
        }
    }

    /// `saved` is the URL that was stored beside the token.
    fn choose_url(&self, saved: Result<Option<String>, Problem>) -> Result<Sourced<Url>, Problem> {
        let instance = self.flags.instance.as_deref().map(Self::url_of_instance).transpose()?;
        let saved = match saved {
            // The token's own problem already says that the file cannot be read.
            Err(_) if instance.is_some() && self.flags.agent.is_none() => None,
            saved => saved?,
        };
        if let Some(url) = saved {
            let own = sourced(&url, self.token.name())?;
            if instance.is_some_and(|instance| instance.value != own.value) {
                let what =
                    format!("{} belongs to {}, not to that --instance.", own.origin, own.value);
                return Err(Problem::new(what, "Leave out --instance."));
            }
            return Ok(own);
        }
        if let Some(instance) = instance {
            return Ok(instance);
        }
        let url = variable("COMMONLY_API_URL").ok_or_else(|| {
            let fix = "Set it to the kernel's address, or pass --instance or --agent.";
            Problem::new("COMMONLY_API_URL is not set.", fix).about_variables()
        })?;
        sourced(&url, "COMMONLY_API_URL".into())
    }

    /// With both the URL and the token wrong, the problem names both.
    pub fn identity(&self) -> Result<Arc<Identity>, Problem> {
        match self.read() {
            (Ok(url), Ok(credential)) => {
                let (connection, kernel) = (self.clone(), endpoint(url.value.clone()));
                let reload = move || connection.token_for(&url.value);
                Ok(Identity::new(kernel, Token::rotating(credential.secret, reload)))
            }
            (Err(url), Err(token)) if url.what != token.what => {
                let what = format!("{} {} {}", url.what, url.fix, token.what);
                let concerns_variables = url.concerns_variables || token.concerns_variables;
                Err(Problem { what, fix: token.fix, concerns_variables })
            }
            (Err(problem), _) | (_, Err(problem)) => Err(problem),
        }
    }

    /// The token as it is now, unless it is now meant for a kernel other than `kernel`.
    fn token_for(&self, kernel: &Url) -> Option<SecretString> {
        let (Ok(url), Ok(credential)) = self.read() else { return None };
        if url.value != *kernel {
            tracing::warn!("{} now names another kernel; restart to use it", url.origin);
            return None;
        }
        Some(credential.secret)
    }
}

fn sourced(url: &str, origin: String) -> Result<Sourced<Url>, Problem> {
    Ok(Sourced { value: parse_url(url, &origin)?, origin })
}
