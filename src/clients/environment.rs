//! Which variables each client hands to a server, and which placeholders it fills in.

use super::{Client, Entry};
use crate::settings::environment::{home, placeholder_value};

/// Why a value's final form is not known.
#[derive(Debug, PartialEq)]
pub enum Unexpanded {
    /// The client passes this placeholder on as it is.
    Literal,
    /// It names this variable, which is not set here.
    Unset(String),
    /// Only the running client knows, as with VS Code's `${input:…}`.
    Private,
}

impl Entry {
    /// Whether the client passes on its own variable `name`, one of ours or a proxy's.
    pub fn inherits(&self, name: &str) -> bool {
        match self.client {
            Client::Codex => self.forwarded().any(|forwarded| forwarded == name),
            Client::ClaudeDesktop => false,
            Client::Gemini => !name.contains("TOKEN"),
            Client::Claude | Client::Cursor | Client::Vscode => true,
        }
    }
}

impl Client {
    pub fn would_expand(self, text: &str) -> bool {
        !matches!(self, Self::Codex | Self::ClaudeDesktop) && self.first_placeholder(text).is_some()
    }

    /// `text` as the server would get it from a client started in this shell.
    pub fn expand(self, mut text: &str) -> Result<String, Unexpanded> {
        let mut expanded = String::new();
        while let Some((before, inside, after)) = self.first_placeholder(text) {
            expanded.extend([before, &self.value_of(inside)?]);
            text = after;
        }
        Ok(expanded + text)
    }

    /// What comes before, inside and after it.
    fn first_placeholder(self, text: &str) -> Option<(&str, &str, &str)> {
        text.match_indices('$').find_map(|(start, _)| {
            let (before, rest) = (&text[..start], &text[start + 1..]);
            if let Some(braced) = rest.strip_prefix('{') {
                return braced.split_once('}').map(|(inside, after)| (before, inside, after));
            }
            let after =
                rest.trim_start_matches(|next: char| next.is_ascii_alphanumeric() || next == '_');
            let name = &rest[..rest.len() - after.len()];
            (self == Self::Gemini && !name.is_empty()).then_some((before, name, after))
        })
    }

    fn value_of(self, placeholder: &str) -> Result<String, Unexpanded> {
        let lookup =
            |name: &str| placeholder_value(name).ok_or_else(|| Unexpanded::Unset(name.into()));
        match self {
            Self::Codex | Self::ClaudeDesktop => Err(Unexpanded::Literal),
            Self::Claude | Self::Gemini => match placeholder.split_once(":-") {
                Some((name, default)) => Ok(lookup(name).unwrap_or_else(|_| default.into())),
                None if placeholder.contains(':') => Err(Unexpanded::Literal),
                None => lookup(placeholder),
            },
            Self::Cursor | Self::Vscode => match placeholder.strip_prefix("env:") {
                Some(name) => lookup(name),
                None if placeholder == "userHome" => {
                    home().map(|home| home.display().to_string()).map_err(|_| Unexpanded::Private)
                }
                // The editors' own variables are in camel case; one in capitals lacks its `env:`.
                None if placeholder.starts_with(char::is_uppercase) => Err(Unexpanded::Literal),
                None => Err(Unexpanded::Private),
            },
        }
    }
}
