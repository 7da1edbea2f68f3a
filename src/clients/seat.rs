//! An agent that the Commonly CLI has attached, and the server that the CLI starts for its turns.

use std::path::Path;

use serde_json::{Value, json};

use super::json::Dialect;
use super::{Client, Document, Edit, Entry, Format};
use crate::settings::text::parse_switch;
use crate::settings::{Problem, TOKEN_VARIABLES, agent_path};

const PUBLIC_SEAT: &str = "COMMONLY_MCP_PUBLIC_SEAT";
/// What `commonly agent attach` declares.
const USUAL_NAME: &str = "commonly";

pub struct Seat {
    pub agent: String,
    document: Document,
}

/// Why the Commonly CLI would refuse every turn of a seat that runs this server.
#[derive(Debug, Clone, Copy, PartialEq, thiserror::Error)]
pub enum Obstacle {
    #[error("This seat runs in the Commonly CLI's microVM, which takes only the official server.")]
    MicroVm,
    #[error(
        "This seat is confined and outsiders can reach it through a connector, so the Commonly \
        CLI refuses every turn with a server other than the official one."
    )]
    Narrowed,
    #[error(
        "This seat is confined, and the kernel did not say that no outsider's connector reaches \
        it. A Commonly CLI newer than August 2026 then refuses every turn with this server."
    )]
    MaybeNarrowed,
}

impl Seat {
    pub fn read(agent: &str) -> Result<Self, Problem> {
        let document = Document::read(&agent_path(agent)?, Format::Json(Dialect::Strict))?;
        Ok(Self { agent: agent.into(), document })
    }

    pub fn path(&self) -> &Path {
        &self.document.path
    }

    pub fn runs_codex(&self) -> bool {
        self.document.data["adapter"] == "codex"
    }

    pub fn is_public(&self) -> bool {
        self.sandbox("trust") == Some("public")
    }

    pub fn is_confined(&self) -> bool {
        self.is_public() || self.sandbox("trust") == Some("workspace")
    }

    /// Such a seat sees neither the CLI's token files nor the user's own client configs.
    pub fn is_sandboxed(&self) -> bool {
        self.is_confined() || self.sandbox("mode").is_some_and(|mode| mode != "none")
    }

    fn sandbox(&self, key: &str) -> Option<&str> {
        self.document.data["environment"]["sandbox"][key].as_str()
    }

    /// `narrowed` is the kernel's `outsiderGrantNarrowed`.
    pub fn obstacle(&self, narrowed: Option<bool>) -> Option<Obstacle> {
        // The CLI picks that mode by itself for a public seat on Windows.
        if self.sandbox("mode") == Some("microvm") || (cfg!(windows) && self.is_public()) {
            return Some(Obstacle::MicroVm);
        }
        match narrowed {
            _ if !self.is_confined() => None,
            Some(false) => None,
            Some(true) => Some(Obstacle::Narrowed),
            None => Some(Obstacle::MaybeNarrowed),
        }
    }

    fn servers(&self) -> &[Value] {
        self.document.data["environment"]["mcp"].as_array().map_or(&[], Vec::as_slice)
    }

    /// The server for Commonly, and its place in the list.
    fn find(&self) -> Option<(usize, Entry)> {
        let entries = || self.servers().iter().map(as_entry).enumerate();
        (entries().find(|(_, entry)| entry.name == USUAL_NAME))
            .or_else(|| entries().find(|(_, entry)| entry.runs_a_commonly_server()))
    }

    pub fn entry(&self) -> Option<Entry> {
        self.find().map(|(_, entry)| entry)
    }

    pub fn is_declared_public(&self) -> bool {
        let Some(entry) = self.entry() else { return false };
        entry.fields["env"][PUBLIC_SEAT].as_str().and_then(parse_switch) == Some(true)
    }

    /// The declaration that runs `program` as this agent, with the server's `flags`.
    pub fn server(&self, program: &str, flags: &[String]) -> Result<Value, Problem> {
        let (mut server, entry) = match self.find() {
            Some((index, entry)) => (self.servers()[index].clone(), entry),
            None if self.runs_codex() || self.document.data["adapter"] == "claude" => {
                let server = json!({ "name": USUAL_NAME, "transport": "stdio" });
                (server.clone(), as_entry(&server))
            }
            None => {
                let what = format!("The adapter of {:?} starts no MCP server.", self.agent);
                return Err(Problem::new(what, "Attach the agent with codex or claude."));
            }
        };
        entry.check_replaceable()?;
        let mut env = server["env"].as_object().cloned().unwrap_or_default();
        env.retain(|name, _| name != "COMMONLY_API_URL" && !TOKEN_VARIABLES.contains(&&**name));
        // Codex merges the user's own `env` table over this one, and only --agent outranks that.
        let connection = if self.is_sandboxed() {
            env.insert("COMMONLY_AGENT_TOKEN".into(), json!("${COMMONLY_AGENT_TOKEN}"));
            ["--instance", "${COMMONLY_API_URL}"]
        } else {
            ["--agent", &self.agent]
        };
        if self.is_public() {
            env.insert(PUBLIC_SEAT.into(), json!("1"));
        }
        let flags = entry.flags_with(flags)?;
        let words = [program].into_iter().chain(connection).chain(flags);
        server["command"] = words.collect();
        server["env"] = env.into();
        Ok(server)
    }

    /// Puts `server` in the place of the one for Commonly.
    pub fn edit(&self, server: Value) -> Result<Edit, Problem> {
        let mut servers = self.servers().to_vec();
        match self.find() {
            Some((index, _)) => servers[index] = server,
            None => servers.push(server),
        }
        self.document.edit(&json!({ "environment": { "mcp": servers } }))
    }
}

/// In the form that the CLI hands to Claude Code, whose `${NAME}` placeholders it shares.
fn as_entry(server: &Value) -> Entry {
    let words = server["command"].as_array().map_or(&[][..], Vec::as_slice);
    let mut fields = json!({ "command": words.first(), "args": words.get(1..) });
    for key in ["env", "url"].into_iter().filter(|key| server.get(key).is_some()) {
        fields[key] = server[key].clone();
    }
    Entry::new(Client::Claude, server["name"].as_str().unwrap_or_default(), fields)
}
