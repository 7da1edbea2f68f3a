//! The hooks through which Claude Code and Gemini CLI are woken, kept among the user's own.

use serde_json::{Map, Value, json};

use super::{Client, Document, Edit, Place};
use crate::settings::environment::claude_settings;
use crate::settings::{DEFAULT_SERVER_NAME, Problem};

/// In seconds. Claude Code's timers overflow at a little more.
const CLAUDE_TIMEOUT: u32 = 2_000_000;
/// Each event with its matcher. A hook is spent by one wake, so every pause starts another.
const CLAUDE_EVENTS: [(&str, Option<&str>); 5] = [
    ("SessionStart", Some("startup|resume|clear")),
    ("UserPromptSubmit", None),
    ("Stop", None),
    ("StopFailure", None),
    ("Notification", Some("idle_prompt")),
];
const GEMINI_EVENTS: [(&str, Option<&str>); 1] = [("AfterAgent", None)];

pub struct Hooks {
    client: Client,
    /// What follows the program in our hook's command. It tells ours from the user's.
    arguments: Vec<String>,
    pub document: Document,
}

impl Hooks {
    /// The hooks for the server `name` at `place`. Other clients need none.
    pub fn read(client: Client, place: &Place, name: &str) -> Result<Option<Self>, Problem> {
        let path = match (client, place.folder()) {
            (Client::Claude, Some(project)) => project.join(".claude/settings.local.json"),
            (Client::Claude, None) => claude_settings()?,
            (Client::Gemini, _) => place.path.clone(),
            _ => return Ok(None),
        };
        let mut arguments = vec!["hook".into(), client.to_string()];
        arguments.extend((name != DEFAULT_SERVER_NAME).then(|| format!("--server-name={name}")));
        Ok(Some(Self { client, arguments, document: Document::read(&path, client.format())? }))
    }

    /// A merge patch that leaves each event with one hook of ours, and all of the user's.
    pub fn patch(&self, program: &str) -> Result<Value, Problem> {
        let mut lists = Map::new();
        for (event, matcher) in self.events() {
            let mut groups = match &self.document.data["hooks"][event] {
                Value::Null => Vec::new(),
                Value::Array(groups) => groups.clone(),
                _ => {
                    let path = self.document.path.display();
                    let what = format!("{path} has a hooks.{event} that is not a list.");
                    return Err(Problem::new(what, "Correct it by hand, and run this again."));
                }
            };
            let hooks =
                groups.iter_mut().filter_map(|group| group.get_mut("hooks")?.as_array_mut());
            if let Some(ours) = hooks.flatten().find(|hook| self.is_ours(hook)) {
                json_patch::merge(ours, &self.hook(program));
            } else {
                let mut group = json!({ "hooks": [self.hook(program)] });
                matcher.iter().for_each(|matcher| group["matcher"] = json!(matcher));
                groups.push(group);
            }
            if self.document.data["hooks"][event].as_array() != Some(&groups) {
                lists.insert(event.to_string(), groups.into());
            }
        }
        Ok(json!({ "hooks": lists }))
    }

    pub fn edit(&self, program: &str) -> Result<Edit, Problem> {
        self.document.edit(&self.patch(program)?)
    }

    /// Whether every hook is there, and runs `program`.
    pub fn are_complete(&self, program: &str) -> bool {
        self.patch(program).is_ok_and(|patch| patch["hooks"] == json!({}))
    }

    /// The setting that turns all hooks off, if it does.
    pub fn off_switch(&self) -> Option<&'static str> {
        let data = &self.document.data;
        let switches = [
            ("disableAllHooks", data["disableAllHooks"] == true),
            ("hooksConfig.enabled", data["hooksConfig"]["enabled"] == false),
        ];
        switches.into_iter().find_map(|(name, is_off)| is_off.then_some(name))
    }

    fn events(&self) -> &'static [(&'static str, Option<&'static str>)] {
        if self.client == Client::Claude { &CLAUDE_EVENTS } else { &GEMINI_EVENTS }
    }

    /// `exec` makes the client the hook's parent, by which the hook finds its server.
    fn hook(&self, program: &str) -> Value {
        let command = format!("exec {} {}", shell_words::quote(program), self.arguments.join(" "));
        let mut hook = json!({ "type": "command", "command": command });
        if self.client == Client::Claude {
            (hook["asyncRewake"], hook["timeout"]) = (true.into(), CLAUDE_TIMEOUT.into());
        }
        hook
    }

    fn is_ours(&self, hook: &Value) -> bool {
        let words = shell_words::split(hook["command"].as_str().unwrap_or_default());
        matches!(words.as_deref(), Ok([exec, program, arguments @ ..])
            if exec == "exec" && program.contains(crate::NAME) && arguments == self.arguments)
    }
}
