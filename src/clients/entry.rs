//! One server in a client's config: what it says, and the patch that points it at this program.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::Client;
use crate::settings::environment::{codex_folder_variable, proxy_variables_in_use};
use crate::settings::{DEFAULT_SERVER_NAME, Problem, TOKEN_VARIABLES};

pub const APPROVAL_MODE: &str = "default_tools_approval_mode";
const OFFICIAL_PACKAGE: &str = "@commonlyai/mcp";
/// Launchers that pass their variables on to the server. A container or a script may not.
const PLAIN_LAUNCHERS: [&str; 5] = ["npx", "node", "bunx", "pnpm", "cmd"];

pub struct Entry {
    pub client: Client,
    pub name: String,
    pub fields: Value,
}

impl Entry {
    pub fn new(client: Client, name: &str, fields: Value) -> Self {
        Self { client, name: name.into(), fields }
    }

    pub fn command(&self) -> Option<&str> {
        self.fields["command"].as_str()
    }

    pub fn args(&self) -> Vec<&str> {
        self.list("args").filter_map(Value::as_str).collect()
    }

    pub fn env(&self) -> impl Iterator<Item = (&str, &str)> {
        let env = self.fields["env"].as_object().into_iter().flatten();
        env.filter_map(|(name, value)| Some((name.as_str(), value.as_str()?)))
    }

    /// The variables that Codex is told to pass on.
    pub fn forwarded(&self) -> impl Iterator<Item = &str> {
        self.list("env_vars").filter_map(|item| item.as_str().or(item["name"].as_str()))
    }

    fn list(&self, key: &str) -> impl Iterator<Item = &Value> {
        self.fields[key].as_array().into_iter().flatten()
    }

    pub fn is_remote(&self) -> bool {
        ["url", "httpUrl"].iter().any(|key| self.fields.get(key).is_some())
    }

    pub fn concerns_commonly(&self) -> bool {
        self.name.to_lowercase().contains("commonly") || self.runs_a_commonly_server()
    }

    /// This one or the official one.
    pub fn runs_a_commonly_server(&self) -> bool {
        self.command().into_iter().chain(self.args()).any(names_the_server)
    }

    pub fn is_official(&self) -> bool {
        self.command().into_iter().chain(self.args()).any(names_the_official_package)
    }

    /// Whether it says what to start, and so hides an entry of its name in a wider scope.
    pub fn is_present(&self) -> bool {
        self.command().is_some() || self.is_remote() || !self.args().is_empty()
    }

    /// Whether the server gets just the flags and variables that this entry shows.
    pub fn is_started_plainly(&self) -> bool {
        let launcher = self.command().and_then(|command| Path::new(command).file_stem());
        launcher.is_some_and(|launcher| PLAIN_LAUNCHERS.iter().any(|plain| launcher == *plain))
            || self.command().is_some_and(names_the_server)
    }

    /// The arguments that are for the server, not for a launcher such as `npx`.
    pub fn server_args(&self) -> Vec<&str> {
        let words: Vec<_> = self.command().into_iter().chain(self.args()).collect();
        let Some(server) = words.iter().position(|word| names_the_server(word)) else {
            return Vec::new();
        };
        // The official server ignores flags that it does not know, and shares only these.
        let is_official = names_the_official_package(words[server]);
        words
            .into_iter()
            .skip(server + 1)
            .filter(|flag| !is_official || ["--channel", "--events"].contains(flag))
            .collect()
    }

    /// The value of one of the server's flags, written with `=` or as the next argument.
    pub fn flag_value(&self, flag: &str) -> Option<&str> {
        let args = self.server_args();
        args.iter().enumerate().find_map(|(index, arg)| match arg.strip_prefix(flag)? {
            "" => args.get(index + 1).copied(),
            rest => rest.strip_prefix('='),
        })
    }

    /// The name under which the server looks for its hooks, or for its thread in Codex.
    pub fn server_name(&self) -> &str {
        self.flag_value("--server-name").unwrap_or(DEFAULT_SERVER_NAME)
    }

    /// Refuses an entry whose arguments we do not know. They may be the only copy of a secret,
    /// or a limit such as --read-only.
    pub fn check_replaceable(&self) -> Result<(), Problem> {
        let is_known = self.is_started_plainly() && self.runs_a_commonly_server();
        let is_bare = self.args().is_empty() && self.concerns_commonly();
        let how = if self.is_remote() {
            "as a remote one"
        } else if self.command().is_some() && !is_known && !is_bare {
            "and runs something else"
        } else {
            return Ok(());
        };
        let what = format!("The server {:?} is already there, {how}.", self.name);
        Err(Problem::new(what, "Remove it, or give the new one another --name."))
    }

    /// A merge patch that makes this entry run `program` with `connection` and the other `flags`.
    ///
    /// The connection is in flags, not variables. Interactive Codex starts servers with the
    /// variables of whichever shell started its daemon. And `commonly agent run` replaces a Codex
    /// entry's arguments but merges its variables, and must not inherit this identity.
    pub fn patch(
        &self,
        program: &str,
        connection: &[String],
        flags: &[String],
    ) -> Result<Value, Problem> {
        self.check_replaceable()?;
        let ours = || connection.iter().map(String::as_str);
        if let Some(word) = ours().chain([program]).find(|word| self.client.would_expand(word)) {
            let what = format!("{} would read the $ in {word:?} as a variable.", self.client);
            return Err(Problem::new(what, "Use a path and a name without one."));
        }
        let mut patch = json!({});
        if matches!(self.client, Client::Claude | Client::Cursor | Client::Vscode) {
            patch["type"] = json!("stdio");
        }
        patch["command"] = json!(program);
        patch["args"] = ours().chain(self.flags_with(flags)?).collect();
        let superseded: Map<_, _> = (self.env())
            .filter(|(name, _)| *name == "COMMONLY_API_URL" || TOKEN_VARIABLES.contains(name))
            .map(|(name, _)| (name.into(), Value::Null))
            .collect();
        if !superseded.is_empty() {
            patch["env"] = superseded.into();
        }
        if self.client == Client::Codex {
            self.add_unattended_codex(&mut patch);
        }
        Ok(patch)
    }

    /// `new`, after the entry's own. A user's `--read-only` must outlive a second setup.
    pub(super) fn flags_with<'a>(&'a self, new: &'a [String]) -> Result<Vec<&'a str>, Problem> {
        let new: Vec<_> = new.iter().map(String::as_str).collect();
        let flags = [self.flags_beside(&new), new].concat();
        let rivals = ["--channel", "--events", "--wake", "--read-only"];
        let mut rivals = rivals.into_iter().filter(|flag| flags.contains(flag));
        if let (Some(one), Some(other)) = (rivals.next(), rivals.next()) {
            let what = format!("The entry has {one}, which excludes {other}.");
            return Err(Problem::new(what, "Remove one of them."));
        }
        Ok(flags)
    }

    /// The server's flags, but for the connection and those in `replaced`.
    pub fn flags_beside(&self, replaced: &[&str]) -> Vec<&str> {
        let (mut kept, mut args) = (Vec::new(), self.server_args().into_iter());
        while let Some(arg) = args.next() {
            let (flag, value) =
                arg.split_once('=').map_or((arg, None), |(flag, value)| (flag, Some(value)));
            let is_replaced = replaced.iter().any(|new| new.split('=').next() == Some(flag));
            match flag {
                "--agent" | "--instance" | "--env-file" => drop(value.or_else(|| args.next())),
                "--toolsets" | "--tools" | "--ui-cards" | "--wake" | "--wake-from"
                | "--server-name"
                    if is_replaced =>
                {
                    value.or_else(|| args.next());
                }
                "--read-only" | "--inbox" if is_replaced => {}
                "--sandbox" => {}
                _ => kept.push(arg),
            }
        }
        kept
    }

    /// Without these, `codex exec` starts with no tools, or refuses every write, and exits 0.
    fn add_unattended_codex(&self, patch: &mut Value) {
        for (key, default) in [("required", json!(true)), (APPROVAL_MODE, json!("approve"))] {
            if self.fields.get(key).is_none() {
                patch[key] = default;
            }
        }
        let wakes = patch["args"].as_array().is_some_and(|args| args.contains(&json!("--wake")));
        let needed: Vec<_> = proxy_variables_in_use()
            .chain(codex_folder_variable().filter(|_| wakes))
            .filter(|name| !self.forwarded().any(|known| known == *name))
            .map(Value::from)
            .collect();
        if !needed.is_empty() {
            patch["env_vars"] = self.list("env_vars").cloned().chain(needed).collect();
        }
    }
}

/// A program, script or package, with any version: `bin/commonly-mcp`, `@scope/commonly-mcp@1`.
fn names_the_server(word: &str) -> bool {
    let last = word.rsplit(['/', '\\']).next().unwrap_or_default();
    let is_version = |rest: &str| {
        rest.strip_prefix('-')
            .is_some_and(|rest| rest.starts_with(|first: char| first.is_ascii_digit()))
    };
    let rest = last.strip_prefix(crate::NAME);
    names_the_official_package(word)
        || rest.is_some_and(|rest| {
            rest.is_empty() || rest.starts_with(['@', '.', ':']) || is_version(rest)
        })
}

fn names_the_official_package(word: &str) -> bool {
    word.replace('\\', "/").contains(OFFICIAL_PACKAGE)
}
