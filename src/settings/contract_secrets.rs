//! The secrets of `verify-tool-contract`. Each goes only to its own kind of target, and none
//! reaches a report or a baseline.

use serde_json::Value;

use super::text::{HIDDEN, hide_tokens, parse_switch};
use super::variables::variable;

/// Not `COMMONLY_AGENT_TOKEN`, which would then go to any server that somebody checks.
pub const MCP_BEARER: &str = "COMMONLY_VERIFY_MCP_TOKEN";
/// For `--reads`. It has its own name for the same reason.
pub const AGENT_TOKEN: &str = "COMMONLY_VERIFY_AGENT_TOKEN";

/// Each variable, and the field of the gateway's `auth` that it fills.
const GATEWAY: [(&str, &str); 3] = [
    ("OPENCLAW_GATEWAY_TOKEN", "token"),
    ("CLAWDBOT_GATEWAY_TOKEN", "token"),
    ("OPENCLAW_GATEWAY_PASSWORD", "password"),
];

const SHORTEST: usize = 8;
const SECRET_WORDS: [&str; 10] = [
    "TOKEN",
    "KEY",
    "SECRET",
    "PASSWORD",
    "PASSWD",
    "PASSPHRASE",
    "PASS",
    "CREDENTIALS",
    "AUTHORIZATION",
    "COOKIE",
];
/// Fields of a tool list whose strings are identifiers that the contract is compared by.
const IDENTIFIER_FIELDS: [&str; 10] = [
    "name",
    "gatewayName",
    "type",
    "required",
    "enum",
    "const",
    "format",
    "$ref",
    "method",
    "path",
];

pub fn mcp_bearer() -> Option<String> {
    variable(MCP_BEARER)
}

pub fn agent_token() -> Option<String> {
    variable(AGENT_TOKEN)
}

/// The gateway's secrets that are set, each after the name of its field.
pub fn gateway_auth() -> impl Iterator<Item = (&'static str, String)> {
    GATEWAY.into_iter().filter_map(|(name, field)| Some((field, variable(name)?)))
}

/// The values that a run must not show.
#[derive(Default)]
pub struct Secrets {
    /// Longest first, so that hiding a part of one never leaves its rest in sight.
    values: Vec<String>,
    /// Secrets that may also be ordinary words, such as `postgres`. They are hidden only as whole
    /// words, and never in an identifier.
    short_values: Vec<String>,
    /// Short values that a config names, such as `prod`. They are hidden only in diagnostics.
    short_config_values: Vec<String>,
    withheld: Vec<String>,
}

impl Secrets {
    /// Ours, and any others that a started server inherits and might quote.
    pub fn of_environment() -> Self {
        let mut secrets = Self::default();
        for name in GATEWAY.into_iter().map(|(name, _)| name).chain([MCP_BEARER, AGENT_TOKEN]) {
            secrets.claim(name);
        }
        for (name, value) in std::env::vars_os() {
            secrets.notice(&name.to_string_lossy(), &value.to_string_lossy());
        }
        secrets
    }

    /// Reads a variable that is meant for one target. Started servers do not inherit it.
    pub fn claim(&mut self, name: &str) -> Option<String> {
        self.withheld.push(name.into());
        let value = variable(name)?;
        // A header may also carry a word like `prod`.
        if is_named_like_a_secret(name) || value.len() >= SHORTEST {
            self.add(&value);
        } else {
            add_short_value(&mut self.short_config_values, &value);
        }
        Some(value)
    }

    /// Reads a variable that a client's config names, which may or may not hold a secret.
    pub fn look_up(&mut self, name: &str) -> Option<String> {
        let value = variable(name)?;
        if is_ambiguous(&value) {
            add_short_value(&mut self.short_config_values, &value);
        } else {
            self.add(&value);
        }
        Some(value)
    }

    /// Hides the value of a variable or a header, if its name says that it is a secret.
    pub fn notice(&mut self, name: &str, value: &str) {
        let value = strip_scheme(value);
        if is_named_like_a_secret(name) && !is_ambiguous(value) {
            self.add(value);
        } else if name.rsplit(['_', '-']).next().is_some_and(is_named_like_a_secret) {
            // Only the last word counts here: `TOKEN_LIMIT=100` is a setting.
            add_short_value(&mut self.short_values, value);
        }
    }

    fn add(&mut self, value: &str) {
        self.values.extend(Some(strip_scheme(value).to_owned()).filter(|bare| !bare.is_empty()));
        self.values.sort_by_key(|value| std::cmp::Reverse(value.len()));
    }

    /// The variables that a started server must not inherit.
    pub fn withheld(&self) -> &[String] {
        &self.withheld
    }

    /// For text that may quote a secret: a command line, or a target's complaint.
    pub fn hide(&self, text: &str) -> String {
        let short_values = self.short_values.iter().chain(&self.short_config_values);
        short_values.fold(self.hide_long_values(text), |text, secret| hide_word(&text, secret))
    }

    fn hide_long_values(&self, text: &str) -> String {
        let hide = |text: String, secret: &String| text.replace(secret, HIDDEN);
        hide_tokens(&self.values.iter().fold(text.to_owned(), hide))
    }

    pub fn hide_in(&self, value: &mut Value) {
        self.hide_in_field(value, false);
    }

    fn hide_in_field(&self, value: &mut Value, is_identifier: bool) {
        match value {
            Value::String(text) => {
                let short_values = self.short_values.iter().filter(|_| !is_identifier);
                *text = short_values
                    .fold(self.hide_long_values(text), |text, secret| hide_word(&text, secret));
            }
            Value::Array(items) => {
                items.iter_mut().for_each(|item| self.hide_in_field(item, is_identifier));
            }
            Value::Object(fields) => {
                for (key, mut field) in std::mem::take(fields) {
                    self.hide_in_field(&mut field, IDENTIFIER_FIELDS.contains(&key.as_str()));
                    fields.insert(self.hide_long_values(&key), field);
                }
            }
            _ => {}
        }
    }
}

/// Whether `value` could occur by chance inside an identifier, as `1` or `postgres` could.
fn is_ambiguous(value: &str) -> bool {
    value.len() < SHORTEST || (value.len() < 16 && value.chars().all(char::is_alphabetic))
}

/// A server may quote a credential without its scheme.
fn strip_scheme(value: &str) -> &str {
    value.strip_prefix("Bearer ").or(value.strip_prefix("Basic ")).unwrap_or(value).trim()
}

/// Skips a switch such as `USE_API_KEY=1`, and keeps `values` sorted longest first.
fn add_short_value(values: &mut Vec<String>, value: &str) {
    if !value.is_empty() && parse_switch(value).is_none() {
        values.push(value.into());
        values.sort_by_key(|value| std::cmp::Reverse(value.len()));
    }
}

/// Hides each occurrence of `word` that is not part of a longer identifier.
fn hide_word(text: &str, word: &str) -> String {
    let is_identifier_part =
        |character: char| character.is_alphanumeric() || "_-".contains(character);
    let mut result = String::new();
    let mut offset = 0;
    for (start, _) in text.match_indices(word) {
        let end = start + word.len();
        if !text[..start].ends_with(is_identifier_part)
            && !text[end..].starts_with(is_identifier_part)
        {
            result += &text[offset..start];
            result += HIDDEN;
            offset = end;
        }
    }
    result + &text[offset..]
}

fn is_named_like_a_secret(name: &str) -> bool {
    let is_telling = |word: &str| SECRET_WORDS.iter().any(|end| word.ends_with(end));
    name.to_ascii_uppercase().split(['_', '-']).any(is_telling)
}
