//! Where `setup` keeps a token: a dotenv file for `--env-file`.
//!
//! A file is never overwritten. The kernel shows a token only once, and another config may still
//! pair the old file with another kernel.

use std::path::{Path, PathBuf};

use secrecy::{ExposeSecret, SecretString};
use url::Url;

use super::{own_folder, storage};
use crate::settings::Problem;
use crate::settings::text::read_file;

pub struct TokenFile {
    pub path: PathBuf,
    content: Option<SecretString>,
}

impl TokenFile {
    /// The file that already holds `token`, or else the first free name that starts with `stem`.
    ///
    /// With `kernel`, the file names it too, and the server then sends the token nowhere else.
    /// That is for an entry which other people can change.
    pub fn choose(
        stem: &str,
        token: Option<&SecretString>,
        kernel: Option<&Url>,
    ) -> Result<Self, Problem> {
        // Quoted where needed, so that a shell can read the file too.
        let line = |name: &str, value: &str| format!("{name}={}\n", shell_words::quote(value));
        let url = kernel.map(|url| line("COMMONLY_API_URL", url.as_str())).unwrap_or_default();
        let content = token.map(|token| line("COMMONLY_AGENT_TOKEN", token.expose_secret()) + &url);
        let folder = own_folder()?;
        let mut path = folder.join(format!("{stem}.env"));
        for number in 2.. {
            if !path.exists() || (content.is_some() && read_file(&path).ok() == content) {
                break;
            }
            path = folder.join(format!("{stem}-{number}.env"));
        }
        Ok(Self { path, content: content.map(Into::into) })
    }

    /// Fails if no token could be saved, and leaves nothing behind.
    pub fn check_writable() -> Result<(), Problem> {
        let folder = own_folder()?;
        let nearest = folder.ancestors().find(|path| path.exists()).unwrap_or(&folder);
        tempfile::tempfile_in(nearest).map(drop).map_err(|error| unsavable(&folder, &error))
    }

    pub fn save(&self) -> Result<(), Problem> {
        let Some(content) = &self.content else { return Ok(()) };
        let saved = if self.path.exists() {
            storage::make_private(&self.path)
        } else {
            storage::create(&self.path, content.expose_secret().as_bytes())
        };
        saved.map_err(|error| unsavable(&self.path, &error))
    }
}

fn unsavable(path: &Path, error: &std::io::Error) -> Problem {
    let what = format!("The token cannot be saved in {}: {error}.", path.display());
    Problem::new(what, "Make that folder writable, or use --agent.")
}
